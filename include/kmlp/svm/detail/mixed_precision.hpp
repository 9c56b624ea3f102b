#pragma once
#include <algorithm>
#include <cmath>
#include <kmlp/svm/detail/smo_solver.hpp>
#include <kmlp/svm/detail/solver_gram.hpp>

namespace kmlp::detail {

/// Whether the problem's bounds and targets are of a size that float can square and sum.
[[nodiscard]] inline bool suits_float(const DualProblem& problem) {
  constexpr double limit = 1e12;
  double widest_range = 0;
  for (const Variable& v : problem.variables) {
    if (std::abs(v.target) > limit) return false;
    widest_range = std::max(widest_range, v.upper - v.lower);
  }
  return widest_range < limit && widest_range > 1 / limit;
}

/// Solves a problem in double at little more than the cost of float, if there is a rough kernel
/// matrix. A first solver finds the solution as nearly as float allows. A second starts from there,
/// computes in double the residuals that matter, and goes on until the stopping rule holds for
/// them.
template <class Scalar>
SolverResult solve_in_mixed_precision(const SolverGram<Scalar>& gram, DualProblem& problem,
                                      SolverSettings settings, ThreadTeam& team,
                                      RoundObserver observer) {
  if constexpr (std::same_as<Scalar, double>) {
    if (gram.rough() != nullptr && suits_float(problem)) {
      const SolverResult first =
          SmoSolver<float>(*gram.rough(), problem, settings, team, observer).solve_roughly();
      const double error = first.kernel_rounding * problem.path_length;
      problem.error_of_products = gram.roundings() * error;
      const FitStatus status = first.report.status;
      if (status != FitStatus::converged && status != FitStatus::precision_limit) return first;
      // A search keeps only the score of a trial, which a harmless error does not change.
      if (settings.is_trial && status == FitStatus::converged &&
          is_harmless(error, settings.tolerance))
        return first;
      settings.earlier_steps = first.report.iterations;
    }
  }
  return SmoSolver<Scalar>(gram.exact(), problem, settings, team, observer).solve();
}

}  // namespace kmlp::detail
