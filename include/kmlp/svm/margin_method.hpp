#pragma once
#include <kmlp/svm/machine_memory.hpp>
#include <kmlp/svm/machines.hpp>
#include <kmlp/svm/one_against_one.hpp>
#include <kmlp/svm/options.hpp>
#include <span>

namespace kmlp::detail {

/// The `Method` of `SVC` and `NuSVC`: see `DualModel`.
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

}  // namespace kmlp::detail
