#pragma once
#include <algorithm>
#include <kmlp/detail/gram/ridge_fit.hpp>
#include <kmlp/extend/search_space.hpp>
#include <memory>
#include <optional>
#include <span>
#include <vector>

namespace kmlp {
struct KernelRidgeOptions;
}  // namespace kmlp

namespace kmlp::detail {

/// The trainer of `KernelRidge`; see `extend::ExpansionModel`.
template <class Scalar>
struct RidgeTrainer {
  using Options = KernelRidgeOptions;
  using FittedValues = RidgeFittedValues;
  using WarmStart = RidgeWarmStart<Scalar>;

  static DualFit<FittedValues> train(const std::same_as<Options> auto& options,
                                     const DualTask<Scalar>& task, WarmStart& warm_start) {
    return fit_ridge(task, options.lambda, options.intercept, options.leave_one_out, warm_start);
  }

  static void decide(const FittedValues& /*fitted_values*/, std::span<double> values, double* out) {
    std::copy(values.begin(), values.end(), out);
  }
  static bool accepts(const FittedValues& /*fitted_values*/, const DualSolution& solution) {
    return solution.is_one_group();
  }
  static std::vector<extend::SearchAxis> search_axes(const extend::ProblemScale& scale) {
    return {extend::lambda_axis(scale)};
  }
};

}  // namespace kmlp::detail
