#pragma once
#include <kmlp/core/statistics.hpp>
#include <kmlp/gram/cache.hpp>
#include <kmlp/gram/kernel_gram.hpp>
#include <kmlp/svm/findings.hpp>
#include <kmlp/svm/machines.hpp>
#include <kmlp/svm/noise.hpp>
#include <kmlp/svm/one_against_one.hpp>
#include <kmlp/svm/options.hpp>
#include <optional>
#include <span>

/// The `Method` of each support vector machine: see `DualModel`.
namespace kmlp::detail {

/// What a fit leaves for the next on the same rows.
template <class Scalar>
struct MachineMemory {
  std::optional<MaybeCached<Scalar>> cache;
  std::vector<DualProblem> problems;  ///< Solved, one for each machine.
  std::optional<double> noise_epsilon;
  double c = 0;

  const GramSource<Scalar>& gram(const DualTask<Scalar>& task, double cache_mb) {
    if (!cache) cache.emplace(task.gram, cache_mb);
    return cache->get();
  }

  /// Where `count` machines keep their solutions; null if no fit follows. One from a larger C is a
  /// poor start, and is dropped.
  DualProblem* problems_for(const DualTask<Scalar>& task, Index count, double next_c) {
    if (task.fits == 1) return nullptr;
    if (std::exchange(c, next_c) > next_c) problems.clear();
    problems.resize(static_cast<std::size_t>(count));
    return problems.data();
  }
};

template <class Scalar, class OptionsType>
struct TubeMethod {
  using Options = OptionsType;
  using Findings = TubeFindings;
  using Memory = MachineMemory<Scalar>;

  static DualFit<Findings> solve(const Options& options, const DualTask<Scalar>& task,

                                 Memory& memory) {
    const VectorView<double> targets(task.targets);
    const ColumnSummary y = summarize_columns(targets, task.weights)[0];
    std::vector<Example> examples = weighted_examples(targets.size(), task.weights, task.start);
    for (Example& example : examples) example.target = targets[example.row] - y.mean;
    const double c = options.c.value_or(y.is_constant() ? 1 : 3 * y.deviation);
    MachineTrainer<Scalar> trainer{memory.gram(task, options.cache_mb), solver_settings(options),
                                   task.team, observer_for(task.monitor),
                                   memory.problems_for(task, 1, c)};
    // The tolerance is in the units of y, and must not swallow targets that vary little.
    if (!y.is_constant()) trainer.settings.tolerance *= std::min(1.0, y.deviation);

    Machine machine;
    if constexpr (std::same_as<Options, NuSVROptions>) {
      machine = trainer.nu_regression(examples, c, options.nu);
    } else {
      if (!options.epsilon && !memory.noise_epsilon)
        memory.noise_epsilon = choose_epsilon(examples, task);
      machine = trainer.regression(examples, c,
                                   options.epsilon ? *options.epsilon : *memory.noise_epsilon);
    }
    machine.intercept += y.mean;
    return {support_of(machine, examples), machine.report, {c, machine.epsilon}};
  }

  static void decide(const Findings& /*findings*/, std::span<double> values, double* out) {
    *out = values[0];
  }
  static bool accepts(const Findings& /*findings*/, const DualSolution& solution) {
    return solution.has_one_output();
  }

 private:
  /// Neighbours are nearest in the features or, where there are none, by the kernel.
  static double choose_epsilon(std::span<const Example> examples, const DualTask<Scalar>& task) {
    if (task.features == nullptr) return epsilon_from_noise(examples, task.gram, task.team);
    const HalfSquaredDistance distance;
    return epsilon_from_noise<Scalar>(
        examples, KernelGram<HalfSquaredDistance, Scalar>(distance, *task.features), task.team);
  }
};

template <class Scalar, class OptionsType>
struct MarginMethod {
  using Options = OptionsType;
  using Findings = MarginFindings;
  using Memory = MachineMemory<Scalar>;

  static DualFit<Findings> solve(const Options& options, const DualTask<Scalar>& task,
                                 Memory& memory) {
    const ClassMembers classes = group_by_class(to_labels(task.targets), task.weights, options);
    const Index count = std::ssize(classes.order);
    const bool warm = task.start != nullptr && std::ssize(task.start->group_sizes) == count;
    double c = 0;
    if constexpr (requires { options.c; }) c = options.c;
    DualFit<Findings> fit = OneAgainstOne(memory.gram(task, options.cache_mb), classes, options,
                                          task.monitor, warm ? task.start : nullptr,
                                          memory.problems_for(task, count * (count - 1) / 2, c))
                                .train(task.team);
    for (const FitReport& part : fit.findings.pair_reports) add_report(fit.report, part);
    return fit;
  }

  static void decide(const Findings& findings, std::span<double> values, double* out) {
    *out = findings.voting.label(values.data());
  }

  static bool accepts(const Findings& findings, const DualSolution& solution) {
    const Voting& voting = findings.voting;
    const std::size_t pairs = solution.intercepts.size();
    return voting.count() > 0 && voting.classes == sorted_distinct(voting.order) &&
           voting.classes.size() == voting.order.size() &&
           solution.group_sizes.size() == voting.order.size() &&
           std::ssize(solution.intercepts) == voting.count() * (voting.count() - 1) / 2 &&
           solution.outputs == pair_outputs(voting.count()) &&
           findings.pair_reports.size() == pairs &&
           (voting.sigmoids.empty() || voting.sigmoids.size() == pairs);
  }
};

template <class Scalar>
struct RegionMethod {
  using Options = OneClassSVMOptions;
  using Findings = RegionFindings;
  using Memory = MachineMemory<Scalar>;

  static DualFit<Findings> solve(const Options& options, const DualTask<Scalar>& task,
                                 Memory& memory) {
    const auto examples = weighted_examples(task.gram.size(), task.weights, task.start);
    MachineTrainer<Scalar> trainer{memory.gram(task, options.cache_mb), solver_settings(options),
                                   task.team, observer_for(task.monitor),
                                   memory.problems_for(task, 1, 0)};
    // The function scales with the sum of the coefficients, and so must the tolerance.
    trainer.settings.tolerance *= std::min(1.0, options.nu * total_weight(examples));
    const Machine machine = trainer.one_class(examples, options.nu);
    return {support_of(machine, examples), machine.report};
  }

  static int side(double value) { return value > 0 ? 1 : -1; }
  static void decide(const Findings& /*findings*/, std::span<double> values, double* out) {
    *out = side(values[0]);
  }
  static bool accepts(const Findings& findings, const DualSolution& solution) {
    const std::size_t marks = findings.density_marks.size();
    return solution.has_one_output() && (marks == 0 || marks == RegionFindings::mark_count);
  }
};

}  // namespace kmlp::detail
