#pragma once
#include <kmlp/svm/detail/machine.hpp>
#include <kmlp/svm/detail/one_class_trainer.hpp>
#include <kmlp/svm/detail/search_axes.hpp>

namespace kmlp::detail {

KMLP_INLINE void OneClassFittedValues::require_probabilities() const {
  if (density_marks.empty())
    throw InvalidParameter("predict_proba needs a one-class model that LIBSVM trained with -b 1");
}

KMLP_INLINE double OneClassFittedValues::probability_inside(double value) const {
  // What LIBSVM answers beyond its first and last marks.
  constexpr double least_probability = 0.001;
  constexpr double largest_probability = 0.999;
  if (value < density_marks.front()) return least_probability;
  if (value >= density_marks.back()) return largest_probability;
  std::size_t passed = 0;
  while (value >= density_marks[passed]) ++passed;
  return static_cast<double>(passed) / mark_count;
}

template <class Scalar>
DualFit<OneClassFittedValues> OneClassTrainer<Scalar>::train(const Options& options,
                                                             const DualTask<Scalar>& task,
                                                             WarmStart& warm_start) {
  const std::vector<Example> examples =
      weighted_examples(task.gram.size(), task.weights, task.start);

  const SolverSettings settings = SolverSettings::of(options, task);
  const MonitorObserver observer(task.monitor);
  const MachineTrainer<Scalar> trainer{warm_start.gram(task, settings.cache_mb), settings,
                                       task.team, observer, warm_start.problems_for(task, 1, 0)};
  const Machine machine = trainer.one_class(examples, options.nu);
  return {support_of(machine, examples), machine.report};
}

template <class Scalar>
std::vector<extend::SearchAxis> OneClassTrainer<Scalar>::search_axes(
    const extend::ProblemScale& /*scale*/) {
  return {nu_axis()};
}

}  // namespace kmlp::detail
