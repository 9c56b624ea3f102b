#pragma once
#include <kmlp/decomposition/detail/component_finder.hpp>
#include <kmlp/decomposition/detail/pca_trainer.hpp>
#include <kmlp/decomposition/kernel_pca.hpp>
#include <numeric>
#include <utility>

namespace kmlp::detail {

template <class Scalar>
auto PcaTrainer<Scalar>::train(const Options& options, const DualTask<Scalar>& task,
                               WarmStart& /*warm_start*/) -> DualFit<FittedValues> {
  const Heartbeat check(task.monitor, "the eigendecomposition");
  Components found =
      ComponentFinder<Scalar>(task.gram, task.weights, task.team, check).find(options.components);
  // The objective is the variance that the components leave unexplained.
  const std::vector<double>& eigenvalues = found.statistics.eigenvalues;
  const double explained = std::accumulate(eigenvalues.begin(), eigenvalues.end(), 0.0);
  const FitReport report{.iterations = 1, .objective = found.statistics.trace - explained};
  return {std::move(found.solution), report, std::move(found.statistics)};
}

template <class Scalar>
bool PcaTrainer<Scalar>::accepts(const FittedValues& fitted_values, const DualSolution& solution) {
  return solution.is_one_group() && all_positive(fitted_values.eigenvalues) &&
         all_positive(fitted_values.weights) &&
         fitted_values.eigenvalues.size() == solution.intercepts.size() &&
         fitted_values.weights.size() == solution.rows.size();
}

}  // namespace kmlp::detail
