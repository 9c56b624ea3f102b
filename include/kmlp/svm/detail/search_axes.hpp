#pragma once
#include <kmlp/extend/search_space.hpp>

/// The default grids of the support vector machines' options, in powers of 4. docs/tuning.md lists
/// them. C multiplies kernel values to give outputs, so its unit is sd(y) / mean k(x, x).
namespace kmlp::detail {

[[nodiscard]] inline extend::SearchAxis c_axis(const extend::ProblemScale& scale,
                                               int highest_power) {
  return {.parameter = "c",
          .centre = scale.target_deviation / scale.kernel_size,
          .lowest_power = -1,
          .highest_power = highest_power};
}

/// The score changes little with epsilon, so it is not refined.
[[nodiscard]] inline extend::SearchAxis epsilon_axis(const extend::ProblemScale& scale) {
  constexpr double share_of_deviation = 0.1;
  return {.parameter = "epsilon",
          .centre = share_of_deviation * scale.target_deviation,
          .is_refined = false};
}

/// 0.0375, 0.15 and 0.6.
[[nodiscard]] inline extend::SearchAxis nu_axis() {
  return {.parameter = "nu", .centre = 0.15, .upper_bound = 1};
}

}  // namespace kmlp::detail
