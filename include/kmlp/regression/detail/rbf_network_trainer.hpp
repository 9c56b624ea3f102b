#pragma once
#include <algorithm>
#include <kmlp/detail/gram/solution.hpp>
#include <kmlp/extend/search_space.hpp>
#include <span>
#include <vector>

namespace kmlp {
struct RBFNetworkOptions;
}  // namespace kmlp

namespace kmlp::detail {

struct RbfNetworkFittedValues {
  double lambda = 0;

  static void fields(auto& self, auto&& visit) { visit("lambda", self.lambda); }
};

/// The trainer of `RBFNetwork`; see `extend::ExpansionModel`. The model's header includes the
/// definitions, since they need its options.
template <class Scalar>
struct RbfNetworkTrainer {
  using Options = RBFNetworkOptions;
  using FittedValues = RbfNetworkFittedValues;
  struct WarmStart {};

  static DualFit<FittedValues> train(const Options& options, const DualTask<Scalar>& task,
                                     WarmStart& warm_start);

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
