#pragma once
#include <kmlp/core/statistics.hpp>
#include <kmlp/gram/kernel_gram.hpp>
#include <kmlp/svm/machine_memory.hpp>
#include <kmlp/svm/machines.hpp>
#include <kmlp/svm/noise.hpp>
#include <kmlp/svm/options.hpp>
#include <optional>
#include <span>

namespace kmlp::detail {

/// A LIBSVM model does not tell its C and epsilon, but may have the scale of its errors.
struct TubeFindings {
  std::optional<double> c{};
  std::optional<double> epsilon{};
  std::optional<double> laplace_scale{};

  static void fields(auto& self, auto&& visit) {
    visit("c", self.c);
    visit("epsilon", self.epsilon);
    visit("laplace_scale", self.laplace_scale);
  }
};

/// The `Method` of `SVR` and `NuSVR`: see `DualModel`.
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

}  // namespace kmlp::detail
