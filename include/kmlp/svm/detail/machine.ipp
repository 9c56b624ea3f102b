#pragma once
#include <algorithm>
#include <kmlp/detail/util/finite.hpp>
#include <kmlp/svm/detail/machine.hpp>
#include <kmlp/svm/detail/mixed_precision.hpp>
#include <utility>

namespace kmlp::detail {

/// A variable between 0 and `bound`, which may have either sign.
inline Variable signed_variable(const Example& e, double target, double bound, int group) {
  return {e.row, target, std::min(0.0, bound), std::max(0.0, bound), group, e.start};
}

/// rho of nu-SVC, whose two classes have the biases b - rho and b + rho.
inline double margin_of(const SolverResult& result) {
  return (result.biases[1] - result.biases[0]) / 2;
}

[[noreturn]] inline void throw_no_margin(double nu) {
  throw InvalidParameter(
      "nu is too small for these classes, which overlap and leave no margin at nu = ", nu,
      "; raise nu");
}

template <class Scalar>
Machine MachineTrainer<Scalar>::classification(Examples examples, double c) const {
  DualProblem problem;
  for (const Example& e : examples)
    problem.variables.push_back(signed_variable(e, e.target, e.target * c * e.weight, 0));
  return solve_one_group(problem);
}

template <class Scalar>
Machine MachineTrainer<Scalar>::nu_classification(Examples examples, double nu) const {
  // The last two keep the problem feasible if nu exceeds its limit by rounding.
  const double half = std::min(
      {nu * total_weight(examples) / 2, class_weight(examples, 1), class_weight(examples, -1)});
  // A warm start was scaled to the margin 1, and is scaled back to the sums.
  double half_of_start = 0;
  for (const Example& e : examples) half_of_start += std::abs(e.start) / 2;
  DualProblem problem{.sums = {half, -half}};
  for (Example e : examples) {
    e.start *= half_of_start > 0 ? half / half_of_start : 0;
    problem.variables.push_back(signed_variable(e, 0, e.target * e.weight, e.target > 0 ? 0 : 1));
  }
  const SolverResult result = solve_to_margin(problem, examples, nu);
  // Dividing c and b by rho gives the solution of C-SVC with C = 1 / rho.
  const double rho = margin_of(result) > 0 ? margin_of(result) : 1;
  Machine machine{.intercept = (result.biases[0] + result.biases[1]) / (2 * rho),
                  .report = result.report};
  machine.report.objective /= rho * rho;
  for (const Variable& v : problem.variables) machine.coefficients.push_back(v.value / rho);
  return machine;
}

template <class Scalar>
Machine MachineTrainer<Scalar>::regression(Examples examples, double c, double epsilon) const {
  DualProblem problem{.epsilon = epsilon};
  for (const Example& e : examples)
    problem.variables.push_back({e.row, e.target, -c * e.weight, c * e.weight, 0, e.start});
  return solve_one_group(problem);
}

template <class Scalar>
Machine MachineTrainer<Scalar>::nu_regression(Examples examples, double c, double nu) const {
  const double half = c * nu * total_weight(examples) / 2;
  DualProblem problem{.sums = {half, -half}};
  for (const int group : {0, 1}) {
    const double bound = group == 0 ? c : -c;
    for (const Example& e : examples)
      problem.variables.push_back(signed_variable(e, e.target, bound * e.weight, group));
  }
  const SolverResult result = solve(problem, settings);
  // The biases of the two groups are the edges of the tube, b + epsilon and b - epsilon.
  const auto [above, below] = result.biases;
  Machine machine{.intercept = (above + below) / 2,
                  .report = result.report,
                  .epsilon = std::max(0.0, (above - below) / 2)};
  for (std::size_t i = 0; i < examples.size(); ++i) {
    machine.coefficients.push_back(problem.variables[i].value +
                                   problem.variables[examples.size() + i].value);
  }
  return machine;
}

template <class Scalar>
Machine MachineTrainer<Scalar>::one_class(Examples examples, double nu) const {
  DualProblem problem{.sums = {nu * total_weight(examples), 0}};
  for (const Example& e : examples) problem.variables.push_back(signed_variable(e, 0, e.weight, 0));

  // f varies over the data by about sum c times the kernel's spread. The tolerance must not swallow
  // that.
  SolverSettings scaled = settings;
  scaled.tolerance *= std::min(1.0, problem.sums[0] * std::min(1.0, kernel_spread(examples)));
  const SolverResult result = solve(problem, scaled);

  // f(x_t) = b - F_t, so b > m puts every row with c_t < w_t inside. With LIBSVM's b, the mean of
  // F_t on the boundary, about half of the rows there fall outside. The clearance covers the
  // rounding of a prediction, and takes a little of what is left of the tolerance.
  constexpr double roundings = 4;
  constexpr double share_of_rest = 0.01;
  const double clearance =
      roundings * result.kernel_rounding * std::max(problem.sums[0], problem.path_length) +
      share_of_rest * std::clamp(scaled.tolerance - result.violation, 0.0, scaled.tolerance);
  Machine machine{.intercept = std::max(result.biases[0], result.max_up + clearance),
                  .report = result.report};
  for (const Variable& v : problem.variables) machine.coefficients.push_back(v.value);
  return machine;
}

/// The mean of |K_00 + K_ii - 2 K_0i|, the squared distance from the first example in the kernel's
/// feature space, or 1 if that is 0. It is small where the kernel is nearly constant.
template <class Scalar>
double MachineTrainer<Scalar>::kernel_spread(Examples examples) const {
  std::vector<Index> rows;
  for (const Example& e : examples) rows.push_back(e.row);
  const auto columns = gram.exact().columns(rows);
  std::vector<double> values(static_cast<std::size_t>(columns->padded_size()));
  const Scalar one = 1;
  columns->add_rows({rows.data(), 1}, {&one, 1}, values.data(), team);
  double sum = 0;
  for (std::size_t i = 0; i < rows.size(); ++i)
    sum += std::abs(values[0] + gram.exact().diagonal(rows[i]) - 2 * values[i]);
  if (!is_finite(sum)) throw_kernel_overflow();
  return sum > 0 ? sum / static_cast<double>(rows.size()) : 1;
}

template <class Scalar>
SolverResult MachineTrainer<Scalar>::solve(DualProblem& problem,
                                           const SolverSettings& chosen) const {
  for (const Variable& v : problem.variables) {
    if (!is_finite(v.upper - v.lower)) throw InvalidParameter("c times a weight overflows");
  }
  if (warm_start != nullptr) problem.continue_from(std::exchange(*warm_start, {}));
  const SolverResult result = solve_in_mixed_precision(gram, problem, chosen, team, observer);
  if (warm_start != nullptr) *warm_start = problem;
  return result;
}

template <class Scalar>
Machine MachineTrainer<Scalar>::solve_one_group(DualProblem& problem) const {
  const SolverResult result = solve(problem, settings);
  Machine machine{
      .intercept = result.biases[0], .report = result.report, .epsilon = problem.epsilon};
  for (const Variable& v : problem.variables) machine.coefficients.push_back(v.value);
  return machine;
}

/// Dividing by the margin rho magnifies the violation too, so this solves until m - M is below rho
/// times the tolerance.
///
/// If nu is less than the share of the rows in which the classes overlap, rho tends to 0 and the
/// equivalent C to infinity. SMO then takes millions of steps, and only a larger nu helps.
template <class Scalar>
SolverResult MachineTrainer<Scalar>::solve_to_margin(DualProblem& problem, Examples examples,
                                                     double nu) const {
  constexpr double narrow_margin = 1e-4;       // In units: C is then above 10^4 on scaled data.
  constexpr double narrowest_margin = 1e-9;    // Below it, the classes are taken to have none.
  constexpr double clear_margin = 100;         // In rounding errors.
  constexpr Index trial_steps_per_row = 1000;  // What a search spends on a narrow margin.
  constexpr double reserve = 0.9;              // The next solve may narrow the margin a little.
  constexpr double least_tightening = 2;
  constexpr double most_tightening = 100;
  // rho is proportional to the weights and to the kernel's spread.
  const double unit =
      kernel_spread(examples) * total_weight(examples) / static_cast<double>(examples.size());
  const auto is_narrow = [&](const SolverResult& solved) {
    return margin_of(solved) + solved.finest_tolerance < narrow_margin * unit;
  };
  const bool chooses_limit = settings.max_iterations == 0;
  SolverSettings tighter = settings;
  SolverResult result = solve(problem, tighter);
  while (result.report.converged()) {
    const double goal = settings.tolerance * margin_of(result);
    if (goal > 0 && std::max(result.violation, result.finest_tolerance) < goal) break;
    if (tighter.tolerance < narrowest_margin * settings.tolerance * std::min(1.0, unit))
      throw_no_margin(nu);
    tighter.tolerance = std::clamp(reserve * goal, tighter.tolerance / most_tightening,
                                   tighter.tolerance / least_tightening);
    const bool is_hurried = chooses_limit && settings.is_trial && is_narrow(result);
    tighter.max_iterations =
        is_hurried ? trial_steps_per_row * std::ssize(examples) : settings.max_iterations;
    const Index earlier_steps = result.report.iterations;
    result = solve(problem, tighter);
    result.report.iterations += earlier_steps;

    const FitStatus status = result.report.status;
    const bool has_run_out = status == FitStatus::iteration_limit && chooses_limit;
    const bool is_lost = status == FitStatus::precision_limit &&
                         margin_of(result) < clear_margin * result.finest_tolerance;
    if ((has_run_out || is_lost) && is_narrow(result)) throw_no_margin(nu);
  }
  return result;
}

KMLP_INLINE std::optional<FitStatus> MonitorObserver::operator()(const Progress& progress) const {
  furthest_ = std::max(furthest_, progress.fraction);
  monitor_.report(progress.iterations, progress.objective, furthest_);
  return monitor_.interruption();
}

KMLP_INLINE std::vector<Example> weighted_examples(Index rows, const SampleWeights& weights,
                                                   const DualSolution* start) {
  std::vector<double> coefficients(static_cast<std::size_t>(rows));
  for (Index i = 0; start != nullptr && i < std::ssize(start->rows); ++i) {
    if (start->rows[i] < rows) coefficients[start->rows[i]] = start->coefficients(i, 0);
  }
  std::vector<Example> examples;
  for (const Index row : weights.positive_rows(rows))
    examples.push_back({.row = row, .weight = weights[row], .start = coefficients[row]});
  return examples;
}

KMLP_INLINE DualSolution support_of(const Machine& machine, Examples examples) {
  DualSolution solution{.intercepts = {machine.intercept}};
  std::vector<double> coefficients;
  for (std::size_t i = 0; i < examples.size(); ++i) {
    if (machine.coefficients[i] == 0) continue;
    solution.rows.push_back(examples[i].row);
    coefficients.push_back(machine.coefficients[i]);
  }
  solution.coefficients = RowMatrix<double>(std::ssize(coefficients), 1);
  std::copy(coefficients.begin(), coefficients.end(), solution.coefficients.data());
  solution.make_one_group();
  return solution;
}

}  // namespace kmlp::detail
