#pragma once
#include <algorithm>
#include <array>
#include <cmath>
#include <kmlp/core/weights.hpp>
#include <kmlp/detail/gram/source.hpp>
#include <kmlp/detail/linalg/symmetric_matrix.hpp>
#include <kmlp/detail/simd/dispatch.hpp>
#include <kmlp/detail/simd/panels.hpp>
#include <kmlp/detail/simd/tile_products.hpp>
#include <kmlp/detail/util/function_ref.hpp>
#include <vector>

namespace kmlp::detail {

/// Z = [K_nM 1]: the kernel values of some rows against M centres, and a column for the intercept,
/// which is 0 if there is none. W holds the rows' weights.
///
/// Z is never held, but computed in tiles of `tile_depth` rows. Sums are in double, and in an order
/// that does not depend on the threads.
template <class Scalar>
struct DesignMatrix {
  const GramColumns<Scalar>& centres;
  Rows rows;
  const SampleWeights& weights;
  bool intercept;
  ThreadTeam& team;
  FunctionRef<void()> check;  ///< May throw to stop.

  using Vectors = RowMatrix<Wide<Scalar>>;

  /// The length of the vectors that meet Z.
  [[nodiscard]] static Index padded_width(Index centres) {
    return whole_panels<Scalar>(centres + 1);
  }

  /// Adds Z'W Z v to each row of `sums`, for that row v of `vectors`.
  void add_normal_products(const Vectors& vectors, Vectors& sums) const {
    add_transposed_products(sums, [&](const Scalar* tile, Rows, Index output) {
      return tuned<tile_times<Scalar>>(tile, vectors.cols(), &vectors(output, 0));
    });
  }

  /// Adds Z'W y to row o of `sums`, where y is column o of `targets` minus `offsets[o]`.
  void add_target_products(const MatrixView<double>& targets, const std::vector<double>& offsets,
                           Vectors& sums) const {
    add_transposed_products(sums, [&](const Scalar*, Rows its_rows, Index output) {
      TileVector y{};
      for (std::size_t i = 0; i < its_rows.size(); ++i)
        y[i] = targets(its_rows[i], output) - offsets[output];
      return y;
    });
  }

  /// Subtracts Z'W Z from `matrix`. It subtracts so as to share the Cholesky factor's tuned loop.
  void subtract_normal_matrix(SymmetricMatrix<double>& matrix) const {
    constexpr Index width = panel_width<double>;
    constexpr Index depth = 128;  // The rows of Z in one update.
    // B = W^1/2 Z for those rows. Row p of `b` is a panel of its columns.
    Vectors b(matrix.panels(), depth * width);
    std::vector<const double*> columns(static_cast<std::size_t>(matrix.padded_size()));
    for (Index j = 0; j < matrix.padded_size(); ++j) columns[j] = &b(j / width, j % width);

    for (Index first = 0; first < std::ssize(rows); first += depth) {
      const Rows part = rows.subspan(first, std::min(depth, std::ssize(rows) - first));
      team.for_each_range(std::ssize(part), depth / 4, [&](Index from, Index to) {
        Index k = from;
        for_each_tile(part.subspan(from, to - from), [&](const Tile& tile, Rows its_rows) {
          for (Index i = 0; i < std::ssize(its_rows); ++i, ++k) {
            const double root = std::sqrt(weights[its_rows[i]]);
            for (Index j = 0; j < matrix.padded_size(); ++j)
              b(j / width, k * width + j % width) = without_tiny(root * tile(i, j));
          }
        });
      });
      // matrix -= B'B, with the longest panels first
      team.for_each(matrix.panels(), [&](Index from_end) {
        const Index p = matrix.panels() - 1 - from_end;
        tuned<panel_sums<Form::dot_product, Write::subtract, width, Wide<Scalar>>>(
            std::span(columns).first((p + 1) * width), &b(p, 0), std::ssize(part), matrix.panel(p),
            width);
      });
    }
  }

 private:
  using Tile = RowMatrix<Scalar>;
  using TileVector = std::array<double, tile_depth>;  ///< A number for each row of a tile.

  /// Products of smaller numbers would be subnormal, and slow.
  static double without_tiny(double value) { return std::abs(value) < 1e-150 ? 0 : value; }

  /// Adds Z'W u to row o of `sums`, where `part_of_u(tile, its rows, o)` gives u tile by tile.
  void add_transposed_products(
      Vectors& sums, FunctionRef<TileVector(const Scalar*, Rows, Index)> part_of_u) const {
    // Each task has sums of its own, so there are few, and none is too short to be worth it.
    constexpr Index most_tasks = 64;
    constexpr Index least_rows = 256;
    const Index count = std::ssize(rows);
    const Index piece = round_up(std::max(least_rows, count / most_tasks + 1), tile_depth);
    std::vector<Vectors> parts(static_cast<std::size_t>((count + piece - 1) / piece));
    team.for_each_range(count, piece, [&](Index first, Index last) {
      Vectors part = Vectors::Zero(sums.rows(), sums.cols());
      for_each_tile(rows.subspan(first, last - first), [&](const Tile& tile, Rows its_rows) {
        for (Index output = 0; output < part.rows(); ++output) {
          TileVector u = part_of_u(tile.data(), its_rows, output);
          for (std::size_t i = 0; i < u.size(); ++i)
            u[i] *= i < its_rows.size() ? weights[its_rows[i]] : 0;
          tuned<add_tile_rows<Scalar>>(tile.data(), tile.cols(), u, &part(output, 0));
        }
      });
      parts[first / piece] = std::move(part);
    });
    for (const Vectors& part : parts) sums += part;
  }

  /// Calls `take(tile, its rows)` for the tiles of Z at `some` rows. In the last tile, what lies
  /// past those rows is finite but has no meaning.
  void for_each_tile(Rows some, FunctionRef<void(const Tile&, Rows)> take) const {
    const Index m = centres.size();
    Tile tile = Tile::Zero(tile_depth, padded_width(m));
    for (Index first = 0; first < std::ssize(some); first += tile_depth) {
      check();
      const Rows part = some.subspan(first, std::min<Index>(tile_depth, std::ssize(some) - first));
      for (Index col = 0; col < centres.padded_size(); col += max_stretch) {
        const Index end = std::min(col + max_stretch, centres.padded_size());
        centres.values(part, col, end, &tile(0, col), tile.cols());
      }
      for (Index i = 0; i < tile_depth; ++i) {
        std::fill_n(&tile(i, m), tile.cols() - m, Scalar{0});
        tile(i, m) = intercept ? 1 : 0;
      }
      take(tile, part);
    }
  }
};

}  // namespace kmlp::detail
