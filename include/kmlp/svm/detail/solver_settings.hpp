#pragma once
#include <kmlp/core/control.hpp>
#include <kmlp/detail/util/function_ref.hpp>
#include <optional>

namespace kmlp::detail {

/// The options that all support vector machines share.
struct SolverSettings {
  double tolerance = 0;  ///< The solver stops when the violation m - M is below it.
  bool shrinking = true;
  Index max_iterations = 0;  ///< 0 means max(10^7, 100 x variables).
  double cache_mb = 0;
  bool is_trial = false;    ///< As in `DualTask`.
  Index earlier_steps = 0;  ///< Those that another solver has taken on this problem.

  [[nodiscard]] static SolverSettings of(const auto& options, const auto& task) {
    return {options.tolerance, options.shrinking, options.max_iterations.value_or(0),
            options.cache_mb, task.is_trial};
  }
};

/// Told the state of a solve before each round, and between the pieces of any long work. It answers
/// with the reason to stop, if there is one.
using RoundObserver = FunctionRef<std::optional<FitStatus>(const Progress&)>;

}  // namespace kmlp::detail
