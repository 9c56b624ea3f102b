#pragma once
#include <algorithm>
#include <kmlp/detail/util/random.hpp>
#include <kmlp/regression/detail/rfm/feature_machine.hpp>
#include <numeric>
#include <vector>

namespace kmlp::detail {

/// How much the outputs f depend on each feature, as shares of the sum. This is Sobol's total
/// effect,
///
///     T_j = E |f(x with x_j = a) - f(x with x_j = b)|^2 / 2
///
/// over random rows x, and values a and b from two others. Unlike a gradient, it treats a category
/// and a number alike. `f` maps rows to rows.
[[nodiscard]] inline std::vector<double> total_effects(
    const CountedRows& data, FunctionRef<RowMatrix<double>(const RowMatrix<double>&)> f,
    std::uint64_t seed) {
  constexpr Index pairs_in_all = 2000;
  constexpr Index fewest_pairs = 4;
  // Only unequal values need a prediction, so a rare category can be given many draws.
  constexpr Index most_draws = 2000;
  const Index features = data.features.cols();
  const Index pairs = std::max(fewest_pairs, pairs_in_all / features);

  Random random{seed};
  std::vector<double> cumulative(static_cast<std::size_t>(data.size()));
  for (Index row = 0; row < data.size(); ++row) cumulative[row] = data.weights[row];
  std::partial_sum(cumulative.begin(), cumulative.end(), cumulative.begin());
  const auto draw_row = [&] {
    const double at = random.uniform(0, cumulative.back());
    return std::upper_bound(cumulative.begin(), cumulative.end() - 1, at) - cumulative.begin();
  };

  std::vector<double> effects(static_cast<std::size_t>(features));
  RowMatrix<double> probes(2 * pairs, features);
  for (Index j = 0; j < features; ++j) {
    Index filled = 0;
    Index draws = 0;
    for (; filled < probes.rows() && draws < most_draws; ++draws) {
      const double a = data.features(draw_row(), j);
      const double b = data.features(draw_row(), j);
      if (a == b) continue;
      const double* x = &data.features(draw_row(), 0);
      for (const double value : {a, b}) {
        std::copy_n(x, features, &probes(filled, 0));
        probes(filled++, j) = value;
      }
    }
    if (filled == 0) continue;
    const RowMatrix<double> y = f(take_rows(MatrixView<double>(probes), first_indices(filled)));
    for (Index row = 0; row < filled; row += 2) {
      for (Index o = 0; o < y.cols(); ++o)
        effects[j] += std::pow(y(row, o) - y(row + 1, o), 2) / static_cast<double>(2 * draws);
    }
  }
  const double sum = std::accumulate(effects.begin(), effects.end(), 0.0);
  for (double& effect : effects) effect = sum > 0 ? effect / sum : 0;
  return effects;
}

}  // namespace kmlp::detail
