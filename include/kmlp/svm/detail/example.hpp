#pragma once
#include <kmlp/core/types.hpp>
#include <span>

namespace kmlp::detail {

/// A training row as a support vector machine sees it.
struct Example {
  Index row = 0;
  double target = 0;  ///< +1 or -1 in classification.
  double weight = 1;
  double start = 0;  ///< The coefficient of a warm start.
};

using Examples = std::span<const Example>;

[[nodiscard]] inline double total_weight(Examples examples) {
  double total = 0;
  for (const Example& example : examples) total += example.weight;
  return total;
}

/// Of the examples whose target is `label`, which is +1 or -1.
[[nodiscard]] inline double class_weight(Examples examples, double label) {
  double total = 0;
  for (const Example& example : examples) total += example.target == label ? example.weight : 0;
  return total;
}

}  // namespace kmlp::detail
