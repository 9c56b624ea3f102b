#pragma once
#include <algorithm>
#include <kmlp/detail/model/fold_choice.hpp>
#include <kmlp/detail/util/threads.hpp>
#include <kmlp/ensemble/detail/shared_progress.hpp>
#include <kmlp/ensemble/ensemble.hpp>

namespace kmlp::detail {

KMLP_INLINE EnsembleFit fit_ensemble(const EnsembleOptions& options, Task task,
                                     const MemberCalls& members, const MatrixView<double>& targets,
                                     const FitControl& control) {
  const Monitor monitor(control);
  const SampleWeights& weights = control.sample_weights;
  options.validate();
  weights.validate(targets.rows());
  check_groups(control.groups, targets.rows());
  Blend blend = Blend::equal(members.count);
  if (task == Task::classification) blend.classes = find_classes(to_labels(targets), weights);
  std::vector<Fold> folds;
  if (options.method == EnsembleMethod::stack)
    folds = inner_folds(task, targets, options.folds, options.seed, control);

  // Each member is fitted on all rows, and on each fold. Rows of weight 0 keep their true outputs.
  const RowMatrix<double> truth = blend.truth(targets);
  std::vector<RowMatrix<double>> held_out(folds.empty() ? 0 : blend.weights.size(), truth);
  std::vector<FitReport> reports(blend.weights.size());
  const Index fits = members.count * (1 + std::ssize(folds));
  SharedProgress progress(monitor, fits);
  const auto run = [&](Index fit) {
    const Index member = fit % members.count;
    if (fit < members.count) {
      reports[member] =
          members.fit(member, progress.control_for_rows(fit, first_indices(targets.rows())));
      return;
    }
    const Fold& fold = folds[fit / members.count - 1];
    const RowMatrix<double> outputs =
        members.try_on_fold(member, fold, blend, progress.control_for_rows(fit, fold.train));
    if (outputs.cols() != truth.cols())
      throw InvalidData("it predicts ", outputs.cols(), " outputs for ", truth.cols(), " targets");
    for (Index i = 0; i < outputs.rows(); ++i)
      std::copy_n(&outputs(i, 0), truth.cols(), &held_out[member](fold.test[i], 0));
  };
  const ThreadLimit limit(options.threads);
  ThreadTeam(options.threads).for_each(fits, [&](Index fit) {
    try {
      run(fit);
    } catch (const Error& error) {
      error.rethrow_within(concat("member ", fit % members.count, " of the ensemble"));
    }
    monitor.throw_if_interrupted("the ensemble");
    progress.report(fit, 1);
  });

  FitReport report{.iterations = fits};
  if (!folds.empty()) {
    blend.weights = stacking_weights(held_out, truth, weights);
    report.objective =
        mean_squared_distance(blend.mean([&](Index i) { return held_out[i]; }), truth, weights);
  }
  for (const FitReport& of_member : reports)
    report.status = std::max(report.status, of_member.status);
  report.seconds = monitor.seconds();
  return {std::move(blend), report};
}

}  // namespace kmlp::detail
