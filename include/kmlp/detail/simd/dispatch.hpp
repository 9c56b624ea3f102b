#pragma once
#include <kmlp/detail/simd/isa.hpp>

/// Every tuned loop is called as `tuned<loop>(arguments)`.
///
/// In a header-only build that is a plain call. `kmlp::compiled` holds the loops of
/// `compiled/loops/table.hpp` for several instruction sets, and the call goes to the widest version
/// that the processor can run. Any other loop, such as that of a user's kernel, runs as it is.
namespace kmlp::detail {

#ifdef KMLP_COMPILED

/// A pointer to a function of any type.
using AnyLoop = void (*)();

[[nodiscard]] AnyLoop version_for_processor(AnyLoop loop);
/// The size of a vector register in those versions.
[[nodiscard]] int tuned_pack_bytes();

template <auto loop>
struct Dispatcher;

template <class Result, class... Arguments, Result (*loop)(Arguments...)>
struct Dispatcher<loop> {
  Result operator()(Arguments... arguments) const {
    static const auto chosen =
        reinterpret_cast<decltype(loop)>(version_for_processor(reinterpret_cast<AnyLoop>(loop)));
    return chosen(arguments...);
  }
};

template <auto loop>
inline constexpr Dispatcher<loop> tuned{};

#else

template <auto loop>
inline constexpr auto tuned = loop;

inline namespace KMLP_ISA {
[[nodiscard]] constexpr int tuned_pack_bytes() { return pack_bytes; }
}  // namespace KMLP_ISA

#endif

inline namespace KMLP_ISA {

/// The number of lanes in a register of the tuned loops. It is a multiple of `pack_size`.
template <class Scalar>
[[nodiscard]] Index tuned_lanes() {
  return tuned_pack_bytes() / static_cast<Index>(sizeof(Scalar));
}

}  // namespace KMLP_ISA
}  // namespace kmlp::detail
