#pragma once
#include <kmlp/detail/gram/source.hpp>
#include <kmlp/detail/simd/dispatch.hpp>

namespace kmlp::detail {

template <class Scalar>
void GramColumns<Scalar>::whole_rows(Rows rows, Scalar* out, ThreadTeam& team) const {
  team.for_each_range(
      padded_size(), columns_per_task(std::ssize(rows)),
      [&](Index first, Index last) { values(rows, first, last, out + first, padded_size()); });
}

template <class Scalar>
void GramColumns<Scalar>::add_rows(Rows rows, std::span<const Scalar> weights, double* sums,
                                   ThreadTeam& team) const {
  team.for_each_range(
      padded_size(), columns_per_task(std::ssize(rows)), [&](Index first, Index last) {
        for_each_tile(rows, first, last,
                      [&](Index row, Index height, Index col, const Scalar* tile, Index stride) {
                        tuned<add_combination<Scalar>>(weights.subspan(row, height), tile, stride,
                                                       sums + col);
                      });
      });
}

template <class Scalar>
void GramColumns<Scalar>::for_each_tile(
    Rows rows, Index first, Index last,
    FunctionRef<void(Index, Index, Index, const Scalar*, Index)> take) const {
  alignas(widest_pack_bytes) std::array<Scalar, tile_rows * max_stretch>
      tile;  // NOLINT(*-member-init)
  for (Index col = first; col < last; col += stretch_) {
    const Index width = std::min(stretch_, last - col);
    for (Index row = 0; row < std::ssize(rows); row += tile_rows) {
      const Index height = std::min(tile_rows, std::ssize(rows) - row);
      values(rows.subspan(row, height), col, col + width, tile.data(), width);
      for (Index at = 0; at < width; at += panel_width<Scalar>)
        take(row, height, col + at, &tile[at], width);
    }
  }
}

KMLP_INLINE void throw_kernel_overflow() {
  throw NumericalError(
      "the kernel gave a value that is not finite; scale the features with standardized(), or "
      "lower the kernel's parameters");
}

}  // namespace kmlp::detail
