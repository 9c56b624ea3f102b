#pragma once
#include <algorithm>
#include <kmlp/detail/util/statistics.hpp>
#include <kmlp/svm/detail/machine.hpp>
#include <kmlp/svm/detail/search_axes.hpp>
#include <kmlp/svm/detail/svr_defaults.hpp>
#include <kmlp/svm/detail/svr_trainer.hpp>

namespace kmlp::detail {

KMLP_INLINE double SvrFittedValues::known(const std::optional<double>& value) {
  if (!value) throw InvalidParameter("a LIBSVM model file holds neither c nor epsilon");
  return *value;
}

template <class Scalar>
[[nodiscard]] std::vector<Example> examples_with_targets(const DualTask<Scalar>& task) {
  const VectorView<double> targets(task.targets);
  std::vector<Example> examples = weighted_examples(targets.size(), task.weights, task.start);
  for (Example& example : examples) example.target = targets[example.row];
  return examples;
}

template <class Scalar, class Options>
DualFit<SvrFittedValues> SvrTrainer<Scalar, Options>::train(const Options& options,
                                                            const DualTask<Scalar>& task,
                                                            WarmStart& warm_start) {
  std::vector<Example> examples = examples_with_targets(task);
  const std::vector<Example> ordinary = without_wild_targets(examples, task);
  const ColumnSummary y = summarize_targets(ordinary);

  // The solver sees centred targets, so that a large mean costs no digits.
  for (Example& example : examples) example.target -= y.mean;

  // Unset, C = 3 sd(y), by the rule of Cherkassky and Ma (2004).
  constexpr double c_per_deviation = 3;
  const double c = options.c.value_or(y.is_constant() ? 1 : c_per_deviation * y.deviation);

  // The tolerance is in the units of y, and must not swallow targets that vary little.
  SolverSettings settings = SolverSettings::of(options, task);
  if (!y.is_constant()) settings.tolerance *= std::min(1.0, y.deviation);

  const MonitorObserver observer(task.monitor);
  const MachineTrainer<Scalar> trainer{warm_start.gram(task, settings.cache_mb), settings,
                                       task.team, observer, warm_start.problems_for(task, 1, c)};
  Machine machine;
  if constexpr (std::same_as<Options, NuSVROptions>) {
    machine = trainer.nu_regression(examples, c, options.nu);
  } else if (options.epsilon) {
    machine = trainer.regression(examples, c, *options.epsilon);
  } else {
    if (!warm_start.noise_epsilon)
      warm_start.noise_epsilon = choose_epsilon(ordinary, y.deviation, task);
    machine = trainer.regression(examples, c, *warm_start.noise_epsilon);
  }
  machine.intercept += y.mean;
  return {support_of(machine, examples), machine.report, {c, machine.epsilon}};
}

template <class Scalar, class Options>
ColumnSummary SvrTrainer<Scalar, Options>::summarize_for_search(
    const BlockKernelPtr<Scalar>& kernel, const AnySamples<Scalar>& samples,
    const MatrixView<double>& targets, const SampleWeights& weights) {
  const KernelGram<Scalar> gram(kernel, samples);
  const FitControl control;
  const Monitor monitor(control);
  ThreadTeam alone(1);
  const DualTask<Scalar> task{gram, targets, weights, alone, monitor, nullptr, 1, gram.features()};
  return summarize_targets(without_wild_targets(examples_with_targets(task), task));
}

template <class Scalar, class Options>
std::vector<extend::SearchAxis> SvrTrainer<Scalar, Options>::search_axes(
    const extend::ProblemScale& scale) {
  return {c_axis(scale, /*highest_power*/ 3),
          std::same_as<Options, NuSVROptions> ? nu_axis() : epsilon_axis(scale)};
}

}  // namespace kmlp::detail
