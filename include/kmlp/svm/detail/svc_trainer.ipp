#pragma once
#include <kmlp/detail/util/labels.hpp>
#include <kmlp/svm/detail/one_against_one.hpp>
#include <kmlp/svm/detail/pair_records.hpp>
#include <kmlp/svm/detail/search_axes.hpp>
#include <kmlp/svm/detail/svc_trainer.hpp>

namespace kmlp::detail {

KMLP_INLINE bool SvcFittedValues::belong_to(const DualSolution& solution) const {
  const Index count = voting.count();
  const Index pairs = count * (count - 1) / 2;
  return count > 0 && voting.classes == sorted_distinct(voting.order) &&
         std::ssize(voting.classes) == count && std::ssize(solution.group_sizes) == count &&
         std::ssize(solution.intercepts) == pairs && solution.outputs == pair_outputs(count) &&
         std::ssize(pair_reports) == pairs &&
         (voting.sigmoids.empty() || std::ssize(voting.sigmoids) == pairs);
}

KMLP_INLINE void SvcFittedValues::save(const StateWriter& out) const {
  out("voting", voting);
  save_pair_records(out.at("pair_reports"), pair_reports);
}

KMLP_INLINE void SvcFittedValues::load(const StateReader& in) {
  in("voting", voting);
  pair_reports = load_pair_records<FitReport>(in.at("pair_reports"));
}

template <class Scalar, class Options>
DualFit<SvcFittedValues> SvcTrainer<Scalar, Options>::train(const Options& options,
                                                            const DualTask<Scalar>& task,
                                                            WarmStart& warm_start) {
  ClassifierSettings settings{.solver = SolverSettings::of(options, task),
                              .probabilities = options.probabilities,
                              .seed = options.seed};
  if constexpr (std::same_as<Options, NuSVCOptions>) {
    settings.nu = options.nu;
  } else {
    settings.c = options.c;
  }
  const ClassMembers classes = group_by_class(to_labels(task.targets), task.weights,
                                              options.class_weights, options.class_weighting);
  require_memory_for_pairs(classes);
  OneAgainstOne<Scalar> pairs(task, classes, settings, warm_start);
  pairs.train();

  DualFit<SvcFittedValues> fit{.solution = pairs.take_solution()};
  fit.fitted_values = {{classes.order, sorted_distinct(classes.order), pairs.take_sigmoids()},
                       pairs.take_reports()};
  for (const FitReport& report : fit.fitted_values.pair_reports) {
    fit.report.status = std::max(fit.report.status, report.status);  // The worst.
    fit.report.iterations += report.iterations;
    fit.report.objective += report.objective;
  }
  return fit;
}

template <class Scalar, class Options>
std::vector<extend::SearchAxis> SvcTrainer<Scalar, Options>::search_axes(
    const extend::ProblemScale& scale) {
  return {std::same_as<Options, NuSVCOptions> ? nu_axis() : c_axis(scale, /*highest_power*/ 4)};
}

}  // namespace kmlp::detail
