#pragma once
#include <algorithm>
#include <kmlp/core/types.hpp>

// Compilers stop inlining Eigen's expression templates in a large program, which slows a tuned loop
// several times over. KMLP_TUNED makes a function one piece of code wherever it is used.
#if defined(__GNUC__) && defined(__OPTIMIZE__)
#define KMLP_TUNED [[gnu::flatten, gnu::noinline]]
#define KMLP_UNROLL _Pragma("GCC unroll 16")
#else
#define KMLP_TUNED
#define KMLP_UNROLL
#endif

/// The unit of all tuned loops: a fixed-size Eigen array as wide as one vector register.
namespace kmlp::detail {

#if defined(EIGEN_VECTORIZE_AVX512)
inline constexpr int pack_bytes = 64;
#elif defined(EIGEN_VECTORIZE_AVX)
inline constexpr int pack_bytes = 32;
#else
inline constexpr int pack_bytes = 16;
#endif

template <class Scalar>
inline constexpr Index pack_size = pack_bytes / static_cast<Index>(sizeof(Scalar));

template <class Scalar>
using Pack = Eigen::Array<Scalar, pack_size<Scalar>, 1>;

[[nodiscard]] constexpr Index round_up(Index size, Index multiple) {
  return (size + multiple - 1) / multiple * multiple;
}

/// `size` rounded up to whole packs.
template <class Scalar>
[[nodiscard]] constexpr Index padded(Index size) {
  return round_up(size, pack_size<Scalar>);
}

template <class Scalar>
[[nodiscard]] Pack<Scalar> load(const Scalar* from) {
  return Eigen::Map<const Pack<Scalar>>(from);
}

template <class Scalar>
void store(Scalar* to, const Pack<Scalar>& pack) {
  Eigen::Map<Pack<Scalar>>{to} = pack;
}

template <class Scalar>
[[nodiscard]] Pack<Scalar> broadcast(Scalar value) {
  return Pack<Scalar>::Constant(value);
}

inline void prefetch([[maybe_unused]] const void* address) {
#ifdef __GNUC__
  __builtin_prefetch(address);
#endif
}

}  // namespace kmlp::detail
