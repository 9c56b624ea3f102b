#pragma once
#include <kmlp/detail/simd/isa.hpp>
#include <kmlp/detail/util/finite.hpp>
#include <kmlp/detail/util/sparse_rows.hpp>

namespace kmlp::detail {

/// With sparse rows, a squared distance is computed as |x|^2 + |z|^2 - 2 x.z. Below this share of
/// |x|^2 + |z|^2 it has lost more than four bits, and must be subtracted directly instead.
inline constexpr double least_trusted_share = 1.0 / 16;

template <class Scalar>
[[nodiscard]] bool is_cancelled(Scalar squared_distance, Scalar squared_norms) {
  return is_nan(squared_distance) || squared_distance < squared_norms * Scalar(least_trusted_share);
}

}  // namespace kmlp::detail

/// The tuned loops for samples that are mostly zeros.
namespace kmlp::detail::inline KMLP_ISA {

/// Writes the dot products of a sparse row x with `width` vectors z that lie side by side, as in a
/// panel. `width` is whole panels.
template <class Scalar>
void sparse_dots(Entries<Scalar> x, const Scalar* vectors, Index width, Scalar* out);

/// Turns each x.z of `values` into |x - z|^2, given |x|^2 and each |z|^2. `size` is whole panels.
/// Returns whether any result `is_cancelled`.
template <class Scalar>
[[nodiscard]] bool dots_to_distances(Scalar x_norm, const Scalar* z_norms, Scalar* values,
                                     Index size);

/// `sparse_dots` and then `dots_to_distances` for one panel, in one pass.
template <class Scalar>
[[nodiscard]] bool sparse_distances(Entries<Scalar> x, Scalar x_norm, const Scalar* panel,
                                    const Scalar* z_norms, Scalar* out);

}  // namespace kmlp::detail::inline KMLP_ISA

#ifndef KMLP_COMPILED
#include <kmlp/detail/simd/sparse_products.ipp>
#endif
