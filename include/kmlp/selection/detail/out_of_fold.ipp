#pragma once
#include <algorithm>
#include <kmlp/detail/model/fold_choice.hpp>
#include <kmlp/detail/util/threads.hpp>
#include <kmlp/selection/detail/out_of_fold.hpp>

namespace kmlp::detail {

KMLP_INLINE OutOfFold run_out_of_fold(const HoldOutPlan& plan, const MatrixView<double>& targets,
                                      const Monitor& monitor, FoldRunner run,
                                      FunctionRef<FitReport(const FitControl&)> fit_all) {
  const ThreadLimit limit(plan.threads);
  const CrossValidationOptions options{
      .metric = Metric::mae(),  // It is defined on any fold, and is not used.
      .splits = inner_folds(plan.task, targets, plan.folds, plan.seed, monitor.control()),
      .threads = plan.threads};
  std::vector<double> fold_of_row(static_cast<std::size_t>(targets.rows()));
  Index tested = 0;
  for (std::size_t number = 0; number < options.splits.size(); ++number) {
    for (const Index row : options.splits[number].test)
      fold_of_row[row] = static_cast<double>(number);
    tested += std::ssize(options.splits[number].test);
  }
  if (tested < plan.least_rows) {
    throw InvalidData(plan.purpose, " needs at least ", plan.least_rows,
                      " rows to hold out, but there are ", tested);
  }

  const double share_of_folds = plan.folds / (plan.folds + 1.0);
  const CrossValidation cv =
      run_cross_validation(Ranks::alone(), plan.task, targets, options,
                           monitor.control_for_stage(0, share_of_folds), run);
  OutOfFold result{cv.tested_rows(),
                   {},
                   cv.tested_outputs(),
                   fit_all(monitor.control_for_stage(share_of_folds, 1))};
  // The outputs of the folds do not describe a model that was cut short.
  monitor.throw_if_interrupted("the fit on all rows");
  result.folds = groups_of(fold_of_row, result.rows);
  for (const FitReport& report : cv.reports)
    result.report.status = std::max(result.report.status, report.status);
  return result;
}

}  // namespace kmlp::detail
