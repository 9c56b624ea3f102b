#pragma once
#include <cmath>
#include <kmlp/detail/linalg/lbfgs.hpp>
#include <kmlp/extend/trainer.hpp>

namespace kmlp::extend {

/// The options of `minimize`.
struct MinimizeOptions {
  double tolerance = 1e-5;     ///< It has converged when no element of the gradient is larger,
  double least_decrease = 0;   ///< or when a step lowers the function by less than this.
  Index max_iterations = 200;  ///< Of L-BFGS.
  double longest_step = 1;     ///< No element of x changes by more in one step.
  /// The shares of the whole fit that are done before and after it, for the reported progress.
  double from = 0;
  double to = 1;  ///< Where that part ends.
};

/// What `minimize` returns.
template <class Real>
struct Minimum {
  ColumnVector<Real> x{};  ///< The best point found.
  FitReport report{};      ///< Its `objective` is f(x).
};

/// Minimises a smooth function by L-BFGS. `f(x, gradient)` returns the value and writes the
/// gradient. Where the function is not defined it may throw `NumericalError`, and the search backs
/// away. `Real` must be `double`.
template <class Real, class Function>
[[nodiscard]] Minimum<Real> minimize(const Function& f, const ColumnVector<Real>& start,
                                     const MinimizeOptions& options, const TrainingSet& data) {
  using Lbfgs = detail::Lbfgs<Real>;
  const auto evaluate = [&](typename Lbfgs::Point& point) {
    try {
      point.gradient = ColumnVector<Real>::Zero(point.x.size());
      point.value = f(point.x, point.gradient);
    } catch (const NumericalError&) {
      point.value = detail::huge<Real>;
    }
  };
  const auto observe = [&](const typename Lbfgs::Result& now) -> std::optional<FitStatus> {
    // The number of steps is not known, so each counts as a twentieth of what is left.
    data.report_progress(std::lerp(options.to, options.from, std::pow(0.95, now.iterations)));
    return std::nullopt;
  };
  auto result = Lbfgs::minimize(
      evaluate, start,
      {options.tolerance, options.max_iterations, options.longest_step, options.least_decrease},
      observe);
  return {std::move(result.point.x), {result.status, result.iterations, result.point.value}};
}

}  // namespace kmlp::extend
