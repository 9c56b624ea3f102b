#pragma once
#include <algorithm>
#include <kmlp/detail/gram/solution.hpp>
#include <kmlp/regression/detail/lambda_axes.hpp>
#include <memory>
#include <optional>
#include <span>
#include <vector>

namespace kmlp {
struct KernelRidgeOptions;
}  // namespace kmlp

namespace kmlp::detail {

template <class Scalar>
class Tridiagonal;

struct RidgeFittedValues {
  double lambda = 0;
  std::optional<RowMatrix<double>> left_out{};  ///< The leave-one-out residuals.

  static void fields(auto& self, auto&& visit) {
    visit("lambda", self.lambda);
    visit("left_out", self.left_out);
  }
};

/// The trainer of `KernelRidge`; see `extend::ExpansionModel`. The model's header includes the
/// definitions, since they need its options.
template <class Scalar>
struct RidgeTrainer {
  using Options = KernelRidgeOptions;
  using FittedValues = RidgeFittedValues;
  /// The reduced kernel matrix, which serves every lambda.
  using WarmStart = std::shared_ptr<const Tridiagonal<Scalar>>;

  static DualFit<FittedValues> train(const Options& options, const DualTask<Scalar>& task,
                                     WarmStart& warm_start);

  static void decide(const FittedValues& /*fitted_values*/, std::span<double> values, double* out) {
    std::copy(values.begin(), values.end(), out);
  }
  static bool accepts(const FittedValues& /*fitted_values*/, const DualSolution& solution) {
    return solution.is_one_group();
  }
  static std::vector<extend::SearchAxis> search_axes(const extend::ProblemScale& scale) {
    return lambda_axes(scale);
  }
};

}  // namespace kmlp::detail
