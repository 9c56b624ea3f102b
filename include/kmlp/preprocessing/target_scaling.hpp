#pragma once
#include <kmlp/core/types.hpp>

namespace kmlp {

/// What a pipeline for regression trains its model on. It always predicts in the user's units.
enum class TargetScaling {
  none,
  standard,  ///< The standardised targets.
  /// The standardised ln y, or ln(1 + y) if a target is 0. This suits skewed targets such as prices
  /// and counts. Predictions then estimate the median, which lies below the mean.
  logarithmic,
};

namespace detail {

[[nodiscard]] constexpr TargetScaling usual_target_scaling(Task task) {
  return task == Task::regression || task == Task::correlation ? TargetScaling::standard
                                                               : TargetScaling::none;
}

}  // namespace detail
}  // namespace kmlp
