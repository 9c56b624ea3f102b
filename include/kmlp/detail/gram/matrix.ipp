#pragma once
#include <algorithm>
#include <kmlp/detail/gram/matrix.hpp>
#include <kmlp/detail/util/checks.hpp>
#include <kmlp/detail/util/memory.hpp>

namespace kmlp::detail {

KMLP_INLINE void require_kernel_matrix(Index rows, double bytes_per_element) {
  require_memory(static_cast<double>(rows) * static_cast<double>(rows) * bytes_per_element,
                 concat("the kernel matrix of ", rows, " rows"),
                 "use NystroemRidge or a support vector machine, which need none; "
                 "docs/large-data.md compares the methods");
}

template <class Scalar>
void fill_rows(const GramColumns<Scalar>& columns, Rows rows, Index first, Index last, Scalar* out,
               Index stride) {
  for (Index row = 0; row < std::ssize(rows); row += tile_rows) {
    const Rows tile = rows.subspan(row, std::min(tile_rows, std::ssize(rows) - row));
    columns.values(tile, first, last, out + row * stride, stride);
  }
}

template <class Scalar>
SymmetricMatrix<Scalar> kernel_matrix(const GramSource<Scalar>& gram, Rows rows, ThreadTeam& team,
                                      FunctionRef<void()> check, Index skipped) {
  constexpr Index width = SymmetricMatrix<Scalar>::width;
  constexpr Index panels_per_task = 128 / width;
  require_kernel_matrix(std::ssize(rows), sizeof(Scalar) / 2.0);
  SymmetricMatrix<Scalar> k(std::ssize(rows));
  team.for_each_range(k.panels(), panels_per_task, [&](Index first, Index last) {
    for (Index p = std::max(first, skipped); p < last; ++p) {
      check();
      // K is symmetric, so a panel of its rows is laid out as a tile of as many of its columns.
      const Index depth = std::min((p + 1) * width, std::ssize(rows));
      const auto columns = gram.columns(rows.first(depth).subspan(p * width));
      fill_rows(*columns, rows.first(depth), 0, width, k.panel(p), width);
      std::fill(k.panel(p) + depth * width, k.panel(p + 1), Scalar{0});
      if (!all_finite(k.panel(p), depth * width)) throw_kernel_overflow();
    }
  });
  return k;
}

template <class Scalar>
RowMatrix<double> kernel_block(const GramColumns<Scalar>& columns, Rows rows, ThreadTeam& team,
                               FunctionRef<void()> check) {
  RowMatrix<Wide<Scalar>> block(std::ssize(rows), columns.size());
  team.for_each_range(block.rows(), tile_rows, [&](Index first, Index last) {
    check();
    RowMatrix<Scalar> tile(last - first, columns.padded_size());
    columns.values(rows.subspan(first, last - first), 0, tile.cols(), tile.data(), tile.cols());
    for (Index i = first; i < last; ++i)
      std::copy_n(&tile(i - first, 0), block.cols(), &block(i, 0));
  });
  if (!all_finite(block.data(), block.size())) throw_kernel_overflow();
  return block;
}

}  // namespace kmlp::detail
