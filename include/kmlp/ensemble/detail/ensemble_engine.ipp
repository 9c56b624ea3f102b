#pragma once
#include <algorithm>
#include <kmlp/detail/util/threads.hpp>
#include <kmlp/ensemble/detail/shared_progress.hpp>
#include <kmlp/ensemble/ensemble.hpp>
#include <map>

namespace kmlp::detail {

/// Folds of the rows that count, by their numbers among all rows.
inline std::vector<Fold> folds_for_stacking(const EnsembleOptions& options, Task task,
                                            const MatrixView<double>& targets,
                                            const std::vector<Index>& counted) {
  std::vector<Fold> folds =
      task == Task::classification
          ? stratified_folds(take_rows(targets, counted), options.folds, options.seed)
          : plain_folds(std::ssize(counted), options.folds, options.seed);
  // The only row of a class is never held out, since a member could then be left with one class.
  std::map<double, Index> sizes;
  for (std::size_t i = 0; task == Task::classification && i < counted.size(); ++i)
    ++sizes[targets(counted[i], 0)];
  for (Fold& fold : folds) {
    for (Index& row : fold.train) row = counted[row];
    for (Index& row : fold.test) row = counted[row];
    std::erase_if(fold.test, [&](Index row) {
      const bool is_alone = !sizes.empty() && sizes[targets(row, 0)] == 1;
      if (is_alone) fold.train.push_back(row);
      return is_alone;
    });
  }
  return folds;
}

KMLP_INLINE EnsembleFit fit_ensemble(const EnsembleOptions& options, Task task,
                                     const MemberCalls& members, const MatrixView<double>& targets,
                                     const FitControl& control) {
  const Monitor monitor(control);
  const SampleWeights& weights = control.sample_weights;
  options.validate();
  weights.validate(targets.rows());
  Blend blend = Blend::equal(members.count);
  if (task == Task::classification) blend.classes = find_classes(to_labels(targets), weights);
  std::vector<Fold> folds;
  if (options.method == EnsembleMethod::stack)
    folds = folds_for_stacking(options, task, targets, weights.positive_rows(targets.rows()));

  // Each member is fitted on all rows, and on each fold. Rows of weight 0 keep their true outputs.
  const RowMatrix<double> truth = blend.truth(targets);
  std::vector<RowMatrix<double>> held_out(folds.empty() ? 0 : blend.weights.size(), truth);
  std::vector<FitReport> reports(blend.weights.size());
  const Index fits = members.count * (1 + std::ssize(folds));
  SharedProgress progress(monitor, fits);
  const auto run = [&](Index fit) {
    const Index member = fit % members.count;
    if (fit < members.count) {
      reports[member] = members.fit(member, progress.control_for(fit, weights));
      return;
    }
    const Fold& fold = folds[fit / members.count - 1];
    const RowMatrix<double> outputs = members.try_on_fold(
        member, fold, blend, progress.control_for(fit, weights.subset(fold.train)));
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
