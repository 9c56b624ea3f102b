#pragma once
#include <algorithm>
#include <kmlp/svm/machine_memory.hpp>
#include <kmlp/svm/machines.hpp>
#include <kmlp/svm/options.hpp>
#include <span>
#include <vector>

namespace kmlp::detail {

struct RegionFindings {
  static constexpr std::size_t mark_count = 10;
  /// Of a LIBSVM model with probabilities: the decision values at which they step up by a tenth.
  std::vector<double> density_marks{};

  [[nodiscard]] double probability_inside(double value) const {
    if (value < density_marks.front()) return 0.001;
    if (value >= density_marks.back()) return 0.999;
    const auto above = std::find_if(density_marks.begin(), density_marks.end(),
                                    [&](double mark) { return value < mark; });
    return static_cast<double>(above - density_marks.begin()) / mark_count;
  }

  static void fields(auto& self, auto&& visit) { visit("density_marks", self.density_marks); }
};

/// The `Method` of `OneClassSVM`: see `DualModel`.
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
