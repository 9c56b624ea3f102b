#pragma once
#include <array>
#include <cstdint>
#include <kmlp/core/error.hpp>
#include <kmlp/core/types.hpp>
#include <optional>

namespace kmlp {

/// The form of a feature machine's metric.
enum class MetricShape {
  diagonal,  ///< A scale for each feature.
  full,      ///< Also their linear combinations.
};
/// The names of the values, in their order.
[[nodiscard]] constexpr auto enumerator_names(MetricShape /*any*/) {
  return std::array{"diagonal", "full"};
}

/// The options of `RecursiveFeatureMachine` and its classifier.
struct RecursiveFeatureMachineOptions {
  /// Unset: both are learned, and the better one is kept; with over 500 features, `diagonal`.
  std::optional<MetricShape> metric_shape{};
  int rounds = 8;  ///< The most updates of each shape of metric. With 0 it stays the identity.
  /// The penalty, not multiplied by the number of rows. Unset: the least held-out error.
  std::optional<double> lambda{};
  Index metric_rows = 1500;  ///< The metric is learned on at most so many random rows.
  Index local_rows =
      8000;  ///< With more rows, the last fit is split into local ones of at most so many.
  std::uint64_t seed = 0;  ///< Of the random choices.
  int threads = 0;         ///< 0 means all cores.

  /// Throws `InvalidParameter` for a value out of range.
  void validate() const {
    if (metric_shape && metric_shape != MetricShape::diagonal && metric_shape != MetricShape::full)
      throw InvalidParameter("metric_shape must be diagonal or full");
    require_at_least("rounds", rounds, 0);
    if (lambda) require_at_least("lambda", *lambda, 0);
    require_at_least("metric_rows", static_cast<double>(metric_rows), 2);
    require_at_least("local_rows", static_cast<double>(local_rows), 10);
    require_at_least("threads", threads, 0);
  }

  /// Lists the members by name, for files and searches.
  static void fields(auto& self, auto&& visit) {
    visit("metric_shape", self.metric_shape);
    visit("rounds", self.rounds);
    visit("lambda", self.lambda);
    visit("metric_rows", self.metric_rows);
    visit("local_rows", self.local_rows);
    visit("seed", self.seed);
    visit("threads", self.threads);
  }
};

}  // namespace kmlp
