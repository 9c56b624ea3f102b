#pragma once
#include <algorithm>
#include <kmlp/detail/gram/ridge_fit.hpp>
#include <kmlp/detail/gram/ridge_solver.hpp>
#include <kmlp/detail/gram/rounding.hpp>
#include <utility>

namespace kmlp::detail {

/// The objective at its minimum, which is lambda c'(y - b).
template <class Scalar>
[[nodiscard]] double ridge_objective(const DualSolution& solution, const DualTask<Scalar>& task,
                                     double lambda) {
  double sum = 0;
  for (Index o = 0; o < task.targets.cols(); ++o) {
    for (Index i = 0; i < std::ssize(solution.rows); ++i) {
      sum += lambda * solution.coefficients(i, o) *
             (task.targets(solution.rows[i], o) - solution.intercepts[o]);
    }
  }
  return sum;
}

/// The leave-one-out residuals of all rows. A row of weight 0 is left out already, so its residual
/// is the ordinary one.
template <class Scalar>
[[nodiscard]] RowMatrix<double> all_left_out(const RidgeFit& fit, const DualTask<Scalar>& task) {
  const std::vector<Index>& rows = fit.solution.rows;
  if (std::ssize(rows) == task.gram.size()) return fit.left_out;
  RowMatrix<double> residuals =
      values_at(fit.solution, *task.gram.columns(first_indices(task.gram.size())));
  for (Index o = 0; o < residuals.cols(); ++o) {
    for (Index i = 0; i < residuals.rows(); ++i)
      residuals(i, o) = task.targets(i, o) - residuals(i, o);
    for (Index i = 0; i < std::ssize(rows); ++i) residuals(rows[i], o) = fit.left_out(i, o);
  }
  return residuals;
}

template <class Scalar>
DualFit<RidgeFittedValues> fit_ridge(const DualTask<Scalar>& task,
                                     std::optional<double> given_lambda, bool intercept,
                                     bool leave_one_out, RidgeWarmStart<Scalar>& warm_start) {
  if (leave_one_out && task.weights.positive_rows(task.gram.size()).size() < 2)
    throw InvalidData("leave_one_out needs at least two rows");
  RidgeSolver<Scalar> solver(task, intercept);
  const double lambda = given_lambda ? *given_lambda : solver.choose_lambda();
  const bool is_alone = task.fits == 1;
  RidgeFit fit = is_alone ? solver.fit(lambda, leave_one_out)
                          : solver.fit_among(task.fits, lambda, warm_start);

  const FitStatus status = is_swamped_by_rounding(fit.solution, task) ? FitStatus::precision_limit
                                                                      : FitStatus::converged;
  DualFit<RidgeFittedValues> result{
      .report = {.status = fit.status.value_or(status),
                 .iterations = 1,
                 .objective = ridge_objective(fit.solution, task, lambda)},
      .fitted_values = {lambda}};
  if (is_alone && leave_one_out) result.fitted_values.left_out = all_left_out(fit, task);
  result.solution = std::move(fit.solution);
  return result;
}

}  // namespace kmlp::detail
