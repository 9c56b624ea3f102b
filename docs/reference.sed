# What Doxygen sees of a header. Lines are emptied and not removed, so that their numbers hold.

# These are no names of their own: friends, inherited overloads, and plain copies and destructors.
s/^ *friend detail::.*//
s/^ *using (typename )?(Base|Workers)::.*//
s/^ *(virtual )?~[A-Za-z]+\(\) = default;$//
s/^ *([A-Za-z]+)(\(|& operator=\()(const )?\1&&?\) (noexcept )?= (default|delete);$//
/The rest of the protected part is for the library/,/^ private:/{/^ private:/!s/.*//}

# Two bases appear as public classes, so that the models list the members that they inherit.
s/detail::(Wrapper|MachineModel)/\1/g
/^namespace kmlp::detail \{$/,${
  /^template <class Scalar/,/^}$/s/.*//
  /^ protected:/,/^};/{/^};/!s/.*//}
  s/^namespace kmlp::detail/namespace kmlp/
}
