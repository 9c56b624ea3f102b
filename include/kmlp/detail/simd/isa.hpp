#pragma once
#include <kmlp/detail/simd/layout.hpp>

/// KMLP_ISA names the instruction set of this source file. All code whose meaning depends on the
/// width of a register stands in `namespace kmlp::detail::inline KMLP_ISA`. Its symbols then differ
/// between files built with different -march flags, and the linker cannot swap one for another.
#if defined(EIGEN_VECTORIZE_AVX512)
#define KMLP_ISA simd512
#define KMLP_PACK_BYTES 64
#elif defined(EIGEN_VECTORIZE_AVX)
#define KMLP_ISA simd256
#define KMLP_PACK_BYTES 32
#else
#define KMLP_ISA simd128
#define KMLP_PACK_BYTES 16
#endif

namespace kmlp::detail::inline KMLP_ISA {

/// The size of a vector register, and the number of lanes in it.
inline constexpr int pack_bytes = KMLP_PACK_BYTES;
template <class Scalar>
inline constexpr Index pack_size = pack_bytes / static_cast<Index>(sizeof(Scalar));

}  // namespace kmlp::detail::inline KMLP_ISA
