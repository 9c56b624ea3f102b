#pragma once
#include <kmlp/detail/gram/source.hpp>
#include <kmlp/detail/linalg/symmetric_matrix.hpp>
#include <kmlp/detail/util/function_ref.hpp>

/// Whole kernel matrices, for the models that need one.
namespace kmlp::detail {

/// Throws `OutOfMemory` if rows x rows elements of that size cannot fit.
void require_kernel_matrix(Index rows, double bytes_per_element);

/// Writes K(rows[r], column c) to `out[r * stride + c - first]`, for any number of rows.
template <class Scalar>
void fill_rows(const GramColumns<Scalar>& columns, Rows rows, Index first, Index last, Scalar* out,
               Index stride);

/// The kernel matrix of `rows`. Its squares on the diagonal are filled on both sides, and its
/// padding is 0. The first `skipped` panels are left unfilled. `check` may throw to stop.
template <class Scalar>
[[nodiscard]] SymmetricMatrix<Scalar> kernel_matrix(const GramSource<Scalar>& gram, Rows rows,
                                                    ThreadTeam& team, FunctionRef<void()> check,
                                                    Index skipped = 0);

/// K(rows[r], column c), in double.
template <class Scalar>
[[nodiscard]] RowMatrix<double> kernel_block(const GramColumns<Scalar>& columns, Rows rows,
                                             ThreadTeam& team,
                                             FunctionRef<void()> check = NoCheck{});

}  // namespace kmlp::detail

#ifndef KMLP_COMPILED
#include <kmlp/detail/gram/matrix.ipp>
#endif
