#pragma once
#include <algorithm>
#include <cmath>
#include <kmlp/core/weights.hpp>
#include <optional>
#include <vector>

namespace kmlp::detail {

/// A row's turn in an epoch. Weights are relative: 1 takes the plain step.
struct Visit {
  Index row;
  double weight;
};

/// The turns of one epoch. A row heavier than `unit`, or else the mean, gets several, since one
/// long step could overshoot.
[[nodiscard]] inline std::vector<Visit> visits_for(const SampleWeights& weights, Index rows,
                                                   std::optional<double> unit = {}) {
  const std::vector<Index> positive = weights.positive_rows(rows);
  const double mean = unit.value_or(weights.total(rows) / static_cast<double>(positive.size()));
  std::vector<Visit> visits;
  visits.reserve(positive.size());
  for (const Index row : positive) {
    const double weight = weights[row] / mean;
    const double turns = std::max(1.0, std::ceil(weight - 1e-6));
    visits.insert(visits.end(), static_cast<std::size_t>(turns), {row, weight / turns});
  }
  return visits;
}

}  // namespace kmlp::detail
