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
                 "use fewer rows, float, or a support vector machine");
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
template <class Scalar>
[[nodiscard]] Cholesky<Scalar> kernel_triangle(const GramSource<Scalar>& gram, Rows rows,
                                               ThreadTeam& team,
                                               const std::function<void()>& check) {
  constexpr Index width = panel_width<Scalar>;
  require_kernel_matrix(std::ssize(rows), sizeof(Scalar) / 2.0);
  Cholesky<Scalar> triangle(std::ssize(rows));
  const auto columns = gram.columns(rows);
  team.for_each_range(triangle.panels(), 256 / width, [&](Index first, Index last) {
    check();
    for (Index p = first; p < last; ++p) {
      const Index depth = std::min((p + 1) * width, std::ssize(rows));
      fill_rows(*columns, rows.first(depth), p * width, (p + 1) * width, triangle.panel(p), width);
      std::fill(triangle.panel(p) + depth * width, triangle.panel(p + 1), Scalar{0});
      if (!all_finite(triangle.panel(p), depth * width)) throw_kernel_overflow();
    }
  });
  return triangle;
}

}  // namespace kmlp::detail
