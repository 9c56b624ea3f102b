#pragma once
#include <algorithm>
#include <functional>
#include <kmlp/core/checks.hpp>
#include <kmlp/core/memory.hpp>
#include <kmlp/gram/source.hpp>
#include <kmlp/linalg/cholesky.hpp>

/// Whole kernel matrices, for the models that need one.
namespace kmlp::detail {

inline void require_kernel_matrix(Index rows, double bytes_per_element) {
  require_memory(static_cast<double>(rows) * static_cast<double>(rows) * bytes_per_element,
                 concat("the kernel matrix of ", rows, " rows"),
                 "use NystroemRidge or a support vector machine, which need none; "
                 "docs/large-data.md compares the methods");
}

/// Writes K(rows[r], column c) to `out[r * stride + c - first]`, for any number of rows.
template <class Scalar>
void fill_rows(const GramColumns<Scalar>& columns, Rows rows, Index first, Index last, Scalar* out,
               Index stride) {
  for (Index row = 0; row < std::ssize(rows); row += tile_rows) {
    columns.values(rows.subspan(row, std::min(tile_rows, std::ssize(rows) - row)), first, last,
                   out + row * stride, stride);
  }
}

/// The lower triangle of the kernel matrix of `rows`, ready to factor. `check` may throw to stop.
/// The first `skipped` panels are left for the caller to fill.
template <class Scalar>
[[nodiscard]] Cholesky<Scalar> kernel_triangle(const GramSource<Scalar>& gram, Rows rows,
                                               ThreadTeam& team, const std::function<void()>& check,
                                               Index skipped = 0) {
  constexpr Index width = panel_width<Scalar>;
  require_kernel_matrix(std::ssize(rows), sizeof(Scalar) / 2.0);
  Cholesky<Scalar> triangle(std::ssize(rows));
  team.for_each_range(
      triangle.panels(), std::max<Index>(1, 128 / width), [&](Index first, Index last) {
        check();
        for (Index p = std::max(first, skipped); p < last; ++p) {
          const Index depth = std::min((p + 1) * width, std::ssize(rows));
          const auto columns = gram.columns(rows.first(depth).subspan(p * width));
          fill_rows(*columns, rows.first(depth), 0, width, triangle.panel(p), width);
          std::fill(triangle.panel(p) + depth * width, triangle.panel(p + 1), Scalar{0});
          if (!all_finite(triangle.panel(p), depth * width)) throw_kernel_overflow();
        }
      });
  return triangle;
}

/// K(rows[r], columns[c]) in double.
template <class Scalar>
[[nodiscard]] RowMatrix<double> kernel_block(const GramColumns<Scalar>& columns, Rows rows,
                                             ThreadTeam& team) {
  RowMatrix<double> block(std::ssize(rows), columns.size());
  team.for_each_range(block.rows(), tile_rows, [&](Index first, Index last) {
    RowMatrix<Scalar> tile(last - first, columns.padded_size());
    columns.values(rows.subspan(first, last - first), 0, tile.cols(), tile.data(), tile.cols());
    for (Index i = first; i < last; ++i)
      std::copy_n(&tile(i - first, 0), block.cols(), &block(i, 0));
  });
  if (!all_finite(block)) throw_kernel_overflow();
  return block;
}

}  // namespace kmlp::detail
