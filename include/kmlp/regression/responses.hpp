#pragma once
#include <algorithm>
#include <kmlp/core/control.hpp>
#include <kmlp/gram/source.hpp>
#include <kmlp/linalg/cholesky.hpp>
#include <kmlp/linalg/tile_products.hpp>
#include <vector>

namespace kmlp::detail {

/// Z, the kernel values of some rows against m centres, with a column m for the intercept. It is
/// computed a few rows at a time, and never held. Sums are in double, and in an order that does not
/// depend on the threads.
template <class Scalar>
struct Responses {
  const GramColumns<Scalar>& centres;
  Rows rows;
  const SampleWeights& weights;
  bool intercept;
  ThreadTeam& team;
  const Monitor& monitor;

  /// The length of the vectors that meet Z.
  [[nodiscard]] static Index padded_width(Index centres) {
    return whole_panels<Scalar>(centres + 1);
  }

  /// Each row of `sums` += Z'W Z v, for that row v of `vectors`.
  void add_normal_products(const RowMatrix<double>& vectors, RowMatrix<double>& sums) const {
    add_products(sums, [&](const Scalar* tile, Rows, Index output) {
      return tile_times(tile, vectors.cols(), &vectors(output, 0));
    });
  }

  /// Row o of `sums` += Z'W y, where y is `target(row, o)`.
  void add_target_products(const auto& target, RowMatrix<double>& sums) const {
    add_products(sums, [&](const Scalar*, Rows part, Index output) {
      std::array<double, tile_depth> y{};
      for (std::size_t i = 0; i < part.size(); ++i) y[i] = target(part[i], output);
      return y;
    });
  }

  /// The lower triangle -= Z'W Z.
  void subtract_scatter(Cholesky<double>& triangle) const {
    constexpr Index width = panel_width<double>;
    constexpr Index depth = 128;
    RowMatrix<double> panels(triangle.panels(), depth * width);
    std::vector<const double*> columns;
    for (Index j = 0; j < triangle.padded_size(); ++j)
      columns.push_back(&panels(j / width, j % width));
    for (Index first = 0; first < std::ssize(rows); first += depth) {
      const Rows part = rows.subspan(first, std::min(depth, std::ssize(rows) - first));
      team.for_each_range(std::ssize(part), depth / 4, [&](Index from, Index to) {
        for_each_tile(part.subspan(from, to - from), [&](const RowMatrix<Scalar>& tile, Rows some) {
          for (Index i = 0; i < std::ssize(some); ++i, ++from) {
            const double root = std::sqrt(weights[some[i]]);
            for (Index j = 0; j < triangle.padded_size(); ++j)
              panels(j / width, from * width + j % width) = without_tiny(root * tile(i, j));
          }
        });
      });
      team.for_each(triangle.panels(), [&](Index from_end) {
        const Index p = triangle.panels() - 1 - from_end;
        panel_sums<Form::dot_product, Write::subtract, width, double>(
            std::span(columns).first((p + 1) * width), &panels(p, 0), std::ssize(part),
            triangle.panel(p), width);
      });
    }
  }

 private:
  /// Products of smaller numbers would be subnormal, and slow.
  static double without_tiny(double value) { return std::abs(value) < 1e-150 ? 0 : value; }

  /// Calls `take(tile, its rows)`. What lies past those rows is finite, and of no meaning.
  void for_each_tile(Rows some, const auto& take) const {
    const Index size = centres.size();
    RowMatrix<Scalar> tile = RowMatrix<Scalar>::Zero(tile_depth, padded_width(size));
    for (Index first = 0; first < std::ssize(some); first += tile_depth) {
      monitor.throw_if_interrupted("the Nyström fit");
      const Rows part = some.subspan(first, std::min<Index>(tile_depth, std::ssize(some) - first));
      for (Index col = 0; col < centres.padded_size(); col += max_stretch) {
        centres.values(part, col, std::min(col + max_stretch, centres.padded_size()), &tile(0, col),
                       tile.cols());
      }
      for (Index i = 0; i < tile_depth; ++i) {
        std::fill_n(&tile(i, size), tile.cols() - size, Scalar{0});
        tile(i, size) = intercept ? 1 : 0;
      }
      take(tile, part);
    }
  }

  /// Row o of `sums` += Z'W u, where `factors(tile, its rows, o)` gives u.
  void add_products(RowMatrix<double>& sums, const auto& factors) const {
    const Index count = std::ssize(rows);
    const Index piece = round_up(std::max<Index>(256, count / 64 + 1), tile_depth);
    std::vector<RowMatrix<double>> parts(static_cast<std::size_t>((count + piece - 1) / piece));
    team.for_each_range(count, piece, [&](Index first, Index last) {
      RowMatrix<double>& own = parts[first / piece];
      own.setZero(sums.rows(), sums.cols());
      for_each_tile(rows.subspan(first, last - first),
                    [&](const RowMatrix<Scalar>& tile, Rows part) {
                      for (Index output = 0; output < own.rows(); ++output) {
                        std::array<double, tile_depth> u = factors(tile.data(), part, output);
                        for (std::size_t i = 0; i < u.size(); ++i)
                          u[i] *= i < part.size() ? weights[part[i]] : 0;
                        add_tile_rows(tile.data(), tile.cols(), u, &own(output, 0));
                      }
                    });
    });
    for (const RowMatrix<double>& part : parts) sums += part;
  }
};

}  // namespace kmlp::detail
