#pragma once
#include <kmlp/extend/search_space.hpp>
#include <vector>

namespace kmlp::detail {

/// The default grid of `lambda`: 4^-6 to 4^2 times the mean of k(x, x).
[[nodiscard]] inline std::vector<extend::SearchAxis> lambda_axes(
    const extend::ProblemScale& scale) {
  return {
      {.parameter = "lambda", .centre = scale.kernel_size, .lowest_power = -6, .highest_power = 2}};
}

}  // namespace kmlp::detail
