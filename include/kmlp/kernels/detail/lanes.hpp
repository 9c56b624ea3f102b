#pragma once
#include <cstddef>
#include <kmlp/core/parameters.hpp>
#include <kmlp/kernels/concepts.hpp>
#include <tuple>
#include <type_traits>

/// Kernel values, and their slopes by the parameters, for a pack of pairs at a time. This is the
/// vectorised path of the built-in kernels that have no fast form, such as RBF + Linear.
namespace kmlp::detail::inline KMLP_ISA {

/// A sample in each lane. Feature j is the pack at `data + j * stride`, or with no stride,
/// `data[j]` in all lanes.
template <class Scalar>
struct LaneSamples {
  const Scalar* data;
  Index stride = 0;

  [[nodiscard]] Pack<Scalar> operator[](Index j) const {
    return stride == 0 ? broadcast(data[j]) : load(data + j * stride);
  }
};

template <class Scalar>
struct Pairs {
  LaneSamples<Scalar> w;
  LaneSamples<Scalar> x;
  Index features;
};

/// Slopes are asked for by the address of a cursor, which each `double` parameter writes to and
/// advances. `nullptr` asks for none.
template <class Out>
inline constexpr bool wants_slopes = !std::is_null_pointer_v<Out>;

template <class K>
concept HasParameterSlopes = HasParameters<const K> && requires(const K& kernel, Pack<double> a) {
  kernel.parameter_slopes(a, a, &a);
};

/// The number of parameters of type `double`, which are those that have a slope.
[[nodiscard]] Index count_reals(const auto& owner) {
  using T = std::remove_cvref_t<decltype(owner)>;
  Index count = std::same_as<T, double> ? 1 : 0;
  if constexpr (requires {
                  requires std::same_as<typename T::value_type, double>;
                  owner.data();
                })
    count = std::ssize(owner);
  if constexpr (HasParameters<const T>) {
    Access::parameters(owner,
                       [&](std::string_view, const auto& part) { count += count_reals(part); });
  }
  return count;
}

/// The friend of the kernels that have `on_lanes`. A kernel with `Parts` has it if they all do.
struct Lanes {
  template <class K, bool with_slopes = false>
  [[nodiscard]] static consteval bool serve() {
    if constexpr (requires { typename K::Alternatives; }) {
      return true;
    } else if constexpr (requires { typename K::Parts; }) {
      return []<class... Parts>(const std::tuple<Parts...>*) {
        return (serve<Parts, with_slopes>() && ...);
      }(static_cast<const typename K::Parts*>(nullptr));
    } else if constexpr (value_form<K, double> != Form::general) {
      return !with_slopes || (HasParameterSlopes<K> && HasSlope<K, double>);
    } else {
      return requires(const K& kernel, const Pairs<double>& pairs) {
        kernel.on_lanes(pairs, nullptr);
      };
    }
  }

  template <class Scalar, class Out>
  [[nodiscard]] static Pack<Scalar> values(const auto& any, const Pairs<Scalar>& pairs,
                                           Out slopes) {
    return with_concrete(any, [&]<class K>(const K& kernel) -> Pack<Scalar> {
      constexpr Form form = value_form<K, Scalar>;
      if constexpr (form == Form::general) {
        return kernel.on_lanes(pairs, slopes);
      } else {
        Pack<Scalar> sums = broadcast<Scalar>(0);
        for (Index j = 0; j < pairs.features; ++j) sums += term<form>(pairs.w[j], pairs.x[j]);
        return from_sums(kernel, sums, slopes);
      }
    });
  }

  template <class P, class Out>
  [[nodiscard]] static P from_sums(const auto& kernel, const P& sums, [[maybe_unused]] Out slopes) {
    P k = value_from_sums(kernel, sums);
    if constexpr (wants_slopes<Out>) {
      kernel.parameter_slopes(sums, k, *slopes);
      *slopes += count_reals(kernel);
    }
    return k;
  }
};

}  // namespace kmlp::detail::inline KMLP_ISA
