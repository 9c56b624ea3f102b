#pragma once
#include <kmlp/detail/simd/forms.hpp>
#include <kmlp/detail/simd/isa.hpp>
#include <span>

namespace kmlp::detail {

/// What `panel_sums` does with its results.
enum class Write {
  assign,
  resume,    ///< It goes on from the sums that are there.
  subtract,  ///< It subtracts them from what is there.
};

}  // namespace kmlp::detail

/// The tuned matrix products behind kernel blocks, predictions and the Cholesky factorisation. For
/// panels, see `layout.hpp`.
namespace kmlp::detail::inline KMLP_ISA {

/// For each row r and each vector v of the panel, writes their dot product or squared distance to
/// `out[r * stride + v]`. Both have `depth` elements, and those of a row lie `step` apart.
template <Form form, Write write = Write::assign, Index step = 1, class Scalar>
void panel_sums(std::span<const Scalar* const> rows, const Scalar* panel, Index depth, Scalar* out,
                Index stride);

/// `panel_sums` to the same bits, for a panel of any depth: all rows meet one stretch of it, which
/// stays in the first-level cache, before the next. It advances the pointers in `rows`.
template <Form form, class Scalar>
void deep_panel_sums(std::span<const Scalar*> rows, const Scalar* panel, Index depth, Scalar* out,
                     Index stride);

/// sums[v] += the sum over r of weights[r] * rows[r * stride + v], for one panel's width.
template <class Scalar>
void add_combination(std::span<const Scalar> weights, const Scalar* rows, Index stride,
                     double* sums);

/// sums[v] += the sum over r of weights[r] * rows[r][v], for a `width` of whole panels.
template <class Scalar>
void add_scattered_rows(std::span<const Scalar> weights, const Scalar* const* rows, Index width,
                        double* sums);

/// sums[places[r]] += row r of `rows` times x, for each r. Both vectors have `size` elements, and
/// are read on for up to `widest_pack` more, whose products must be 0.
template <class Scalar>
void add_dot_products(const Scalar* rows, Index stride, const Scalar* x, Index size,
                      std::span<const Index> places, double* sums);

}  // namespace kmlp::detail::inline KMLP_ISA

#ifndef KMLP_COMPILED
#include <kmlp/detail/simd/panels.ipp>
#endif
