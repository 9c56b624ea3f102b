#pragma once
#include <algorithm>
#include <cmath>
#include <vector>

/// Where most values lie, in terms that a few wild ones cannot move.
namespace kmlp::detail {

struct WeightedValue {
  double value = 0;
  double weight = 1;
};

/// The least value that has this `share` of the weight at or below it, or 0 if there are none.
/// Sorts `values`.
[[nodiscard]] inline double weighted_quantile(std::vector<WeightedValue>& values, double share) {
  std::sort(values.begin(), values.end(),
            [](const WeightedValue& a, const WeightedValue& b) { return a.value < b.value; });
  double missing = 0;
  for (const WeightedValue& item : values) missing += item.weight;
  missing *= share;
  for (const WeightedValue& item : values) {
    missing -= item.weight;
    if (missing <= 0) return item.value;
  }
  return values.empty() ? 0 : values.back().value;
}

struct Bulk {
  double median = 0;
  /// The upper quartile of the distances from the median: 1.15 sd for normal values. Distances of 0
  /// do not count, so values that are mostly equal have a spread too.
  double spread = 0;
};

[[nodiscard]] inline Bulk bulk_of(std::vector<WeightedValue> values) {
  const double median = weighted_quantile(values, 0.5);
  for (WeightedValue& item : values) item.value = std::abs(item.value - median);
  std::erase_if(values, [](const WeightedValue& item) { return item.value == 0; });
  return {median, weighted_quantile(values, 0.75)};
}

}  // namespace kmlp::detail
