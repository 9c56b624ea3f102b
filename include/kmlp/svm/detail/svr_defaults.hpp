#pragma once
#include <algorithm>
#include <cmath>
#include <kmlp/detail/util/bulk.hpp>
#include <kmlp/detail/util/statistics.hpp>
#include <kmlp/svm/detail/neighbours.hpp>
#include <utility>
#include <vector>

/// What SVR measures in the targets to choose C and epsilon, after Cherkassky and Ma (2004). Its
/// loss is robust to a wild target, so these statistics must be too.
namespace kmlp::detail {

/// The examples but for those with a wild target: one that is far from the median, in terms of both
/// the spread of the targets and the height that the neighbours of such targets confirm. So a
/// narrow peak is kept, and a code such as 99999 is not.
template <class Scalar>
[[nodiscard]] std::vector<Example> without_wild_targets(std::vector<Example> examples,
                                                        const DualTask<Scalar>& task) {
  constexpr double wild_spreads = 20;
  constexpr Index most_probes = 200;
  std::vector<WeightedValue> targets;
  for (const Example& e : examples) targets.push_back({e.target, e.weight});
  const Bulk bulk = bulk_of(std::move(targets));
  const auto height = [&](const Example& e) { return std::abs(e.target - bulk.median); };
  std::vector<Index> suspects;
  for (Index i = 0; i < std::ssize(examples); ++i) {
    if (height(examples[i]) > wild_spreads * bulk.spread) suspects.push_back(i);
  }
  if (suspects.empty()) return examples;

  std::vector<WeightedValue> confirmed;
  for (const Neighbourhood& around : neighbourhoods(examples, suspects, most_probes, task)) {
    confirmed.push_back(
        {std::min(height(examples[around.nearest[0]]), height(examples[around.nearest[1]]))});
  }
  const double fence = wild_spreads * std::max(bulk.spread, weighted_quantile(confirmed, 0.5));
  std::erase_if(examples, [&](const Example& e) { return height(e) > fence; });
  return examples;
}

[[nodiscard]] inline ColumnSummary summarize_targets(Examples examples) {
  std::vector<double> targets;
  std::vector<double> weights;
  for (const Example& e : examples) {
    targets.push_back(e.target);
    weights.push_back(e.weight);
  }
  return summarize_columns<double>(targets, weights)[0];
}

/// An example's target minus the weighted mean of itself and its two nearest neighbours.
[[nodiscard]] inline WeightedValue neighbour_residual(Examples examples,
                                                      const Neighbourhood& around) {
  const Example& own = examples[around.at];
  double weight = own.weight;
  double sum = 0;
  for (const Index i : around.nearest) {
    if (i == around.at) continue;
    weight += examples[i].weight;
    sum += examples[i].weight * (own.target - examples[i].target);
  }
  return {sum / weight, own.weight};
}

/// epsilon = 3 s sqrt(ln n / n). The noise s^2 is m / (m - 1) times the mean squared residual of
/// 3-nearest-neighbour regression, with m = 3 n^(1/5).
///
/// On few rows those residuals are mostly signal, so epsilon is at most a quarter of the targets'
/// `deviation`. The tube then hides at most 1/16 of their variance.
template <class Scalar>
[[nodiscard]] double choose_epsilon(Examples examples, double deviation,
                                    const DualTask<Scalar>& task) {
  // The mean is taken over a sample of the rows, whose neighbours are still sought among all.
  constexpr Index most_probes = 2000;
  constexpr double neighbours = 3;
  constexpr double deviations = 3;
  constexpr double widest_tube = 0.25;
  constexpr double most_spreads = 5;  // Residuals are clipped there: at 5.75 s if they are normal.
  std::vector<WeightedValue> residuals;
  for (const Neighbourhood& around :
       neighbourhoods(examples, first_indices(std::ssize(examples)), most_probes, task))
    residuals.push_back(neighbour_residual(examples, around));
  if (residuals.empty() || deviation == 0) return 0;

  const Bulk bulk = bulk_of(residuals);
  const double largest = std::abs(bulk.median) + most_spreads * bulk.spread;
  double squared = 0;  // In units of the deviation, so that it cannot underflow.
  double weight = 0;
  for (const WeightedValue& residual : residuals) {
    const double size = std::min(std::abs(residual.value), largest) / deviation;
    squared += residual.weight * size * size;
    weight += residual.weight;
  }
  const auto n = static_cast<double>(examples.size());
  const double m = neighbours * std::pow(n, 0.2);
  return deviation * std::min(widest_tube, deviations * std::sqrt(m / (m - 1) * squared / weight *
                                                                  std::log(n) / n));
}

}  // namespace kmlp::detail
