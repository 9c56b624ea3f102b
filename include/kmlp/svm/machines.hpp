#pragma once
#include <algorithm>
#include <kmlp/gram/solution.hpp>
#include <kmlp/svm/solver.hpp>
#include <optional>
#include <span>
#include <vector>

/// How each kind of support vector machine is posed as a `DualProblem`, and read from its result.
namespace kmlp::detail {

/// A training row as a machine sees it.
struct Example {
  Index row = 0;
  double target = 0;  ///< +1 or -1 for classification.
  double weight = 1;
  double start = 0;  ///< The coefficient of a warm start.
};

/// One function f(x) = sum_i c_i k(x_i, x) + b, with a coefficient for each example.
struct Machine {
  std::vector<double> coefficients{};
  double intercept = 0;
  FitReport report{};
  double epsilon = 0;  ///< Of the tube, in regression.
};

[[nodiscard]] inline SolverSettings solver_settings(const auto& options) {
  return {options.tolerance, options.shrinking, options.max_iterations.value_or(0)};
}

[[nodiscard]] inline double total_weight(std::span<const Example> examples, double side = 0) {
  double total = 0;
  for (const Example& example : examples) total += example.target * side >= 0 ? example.weight : 0;
  return total;
}

template <class Scalar>
struct MachineTrainer {
  const GramSource<Scalar>& gram;
  SolverSettings settings;
  ThreadTeam& team;
  RoundObserver observer;
  DualProblem* memory = nullptr;  ///< The last problem on the same rows, if a chain keeps it.

  /// 0 <= y_i c_i <= C w_i, and sum c = 0.
  [[nodiscard]] Machine classification(std::span<const Example> examples, double c) const {
    DualProblem problem;
    for (const Example& e : examples) {
      problem.variables.push_back(signed_variable(e, e.target, e.target * c * e.weight, 0));
    }
    return solve_plain(problem);
  }

  /// |c_i| <= C w_i, and sum c = 0.
  [[nodiscard]] Machine regression(std::span<const Example> examples, double c,
                                   double epsilon) const {
    DualProblem problem{.epsilon = epsilon};
    for (const Example& e : examples) {
      problem.variables.push_back({e.row, e.target, -c * e.weight, c * e.weight, 0, e.start});
    }
    return solve_plain(problem);
  }

  /// 0 <= c_i <= w_i, and sum c = nu sum w.
  [[nodiscard]] Machine one_class(std::span<const Example> examples, double nu) const {
    DualProblem problem{.sums = {nu * total_weight(examples), 0}};
    for (const Example& e : examples)
      problem.variables.push_back(signed_variable(e, 0, e.weight, 0));
    return solve_plain(problem);
  }

  /// c_i is split in a positive and a negative part, each of which sums to C nu sum w / 2. Their
  /// levels are the two edges of the tube.
  [[nodiscard]] Machine nu_regression(std::span<const Example> examples, double c,
                                      double nu) const {
    const double half = c * nu * total_weight(examples) / 2;
    DualProblem problem{.sums = {half, -half}};
    for (const int group : {0, 1}) {
      const double bound = group == 0 ? c : -c;
      for (const Example& e : examples) {
        problem.variables.push_back(signed_variable(e, e.target, bound * e.weight, group));
      }
    }
    const SolverResult result = solve(problem, settings);
    const auto [above, below] = result.levels;
    Machine machine{.intercept = (above + below) / 2,
                    .report = result.report,
                    .epsilon = std::max(0.0, (above - below) / 2)};
    for (std::size_t i = 0; i < examples.size(); ++i) {
      machine.coefficients.push_back(problem.variables[i].value +
                                     problem.variables[examples.size() + i].value);
    }
    return machine;
  }

  /// 0 <= y_i c_i <= w_i, and each class sums to nu sum w / 2. The result is scaled to margin 1.
  /// The examples with y = +1 must come first.
  [[nodiscard]] Machine nu_classification(std::span<const Example> examples, double nu) const {
    const double half = std::min(
        {nu * total_weight(examples) / 2, total_weight(examples, 1), total_weight(examples, -1)});
    double started = 0;
    for (const Example& e : examples) started += std::abs(e.start) / 2;
    DualProblem problem{.sums = {half, -half}};
    for (Example e : examples) {
      e.start *= started > 0 ? half / started : 0;
      problem.variables.push_back(signed_variable(e, 0, e.target * e.weight, e.target > 0 ? 0 : 1));
    }
    const SolverResult result = solve_to_margin(problem);
    const double margin = margin_of(result) > 0 ? margin_of(result) : 1;
    Machine machine{.intercept = (result.levels[0] + result.levels[1]) / (2 * margin),
                    .report = result.report};
    machine.report.objective /= margin * margin;
    for (const Variable& v : problem.variables) machine.coefficients.push_back(v.value / margin);
    return machine;
  }

 private:
  /// A variable between 0 and `bound`.
  static Variable signed_variable(const Example& e, double target, double bound, int group) {
    return {e.row, target, std::min(0.0, bound), std::max(0.0, bound), group, e.start};
  }

  static double margin_of(const SolverResult& result) {
    return (result.levels[1] - result.levels[0]) / 2;
  }

  SolverResult solve(DualProblem& problem, const SolverSettings& chosen) const {
    for (const Variable& v : problem.variables) {
      if (!std::isfinite(v.upper - v.lower)) throw InvalidParameter("c times a weight overflows");
    }
    if (memory != nullptr) problem.continue_from(std::exchange(*memory, {}));
    const SolverResult result = SmoSolver<Scalar>(gram, problem, chosen, team).solve(observer);
    if (memory != nullptr) *memory = problem;
    return result;
  }

  Machine solve_plain(DualProblem& problem) const {
    const SolverResult result = solve(problem, settings);
    Machine machine{
        .intercept = result.levels[0], .report = result.report, .epsilon = problem.epsilon};
    for (const Variable& v : problem.variables) machine.coefficients.push_back(v.value);
    return machine;
  }

  /// Scaling to margin 1 magnifies the gap too, so a narrow margin needs a tighter solve.
  SolverResult solve_to_margin(DualProblem& problem) const {
    SolverSettings tighter = settings;
    SolverResult result = solve(problem, tighter);
    while (result.report.converged() &&
           !(margin_of(result) > 0 && result.gap < settings.tolerance * margin_of(result))) {
      if (tighter.tolerance < 1e-9 * settings.tolerance) {
        throw InvalidParameter(
            "nu is too small for these classes, which leave no margin; raise it");
      }
      tighter.tolerance = std::clamp(0.9 * settings.tolerance * margin_of(result),
                                     tighter.tolerance / 100, tighter.tolerance / 2);
      const Index earlier = result.report.iterations;
      result = solve(problem, tighter);
      result.report.iterations += earlier;
    }
    return result;
  }
};

/// Passes a solver's progress on to `monitor`, never going backwards, and its interruptions back.
[[nodiscard]] inline RoundObserver observer_for(const Monitor& monitor) {
  return [&monitor, furthest = 0.0](const Progress& progress) mutable {
    furthest = std::max(furthest, progress.fraction);
    monitor.report(progress.iterations, progress.objective, furthest);
    return monitor.interruption();
  };
}

/// The rows of positive weight, starting from the coefficients of `start` if there is one.
[[nodiscard]] inline std::vector<Example> weighted_examples(Index rows,
                                                            const SampleWeights& weights,
                                                            const DualSolution* start) {
  std::vector<double> coefficients(static_cast<std::size_t>(rows));
  for (Index i = 0; start != nullptr && i < std::ssize(start->rows); ++i) {
    if (start->rows[i] < rows) coefficients[start->rows[i]] = start->coefficients(i, 0);
  }
  std::vector<Example> examples;
  for (const Index row : weights.positive_rows(rows)) {
    examples.push_back({.row = row, .weight = weights[row], .start = coefficients[row]});
  }
  return examples;
}

/// The examples whose coefficient is not 0.
[[nodiscard]] inline DualSolution support_of(const Machine& machine,
                                             std::span<const Example> examples) {
  DualSolution solution{.intercepts = {machine.intercept}};
  std::vector<double> coefficients;
  for (std::size_t i = 0; i < examples.size(); ++i) {
    if (machine.coefficients[i] == 0) continue;
    solution.rows.push_back(examples[i].row);
    coefficients.push_back(machine.coefficients[i]);
  }
  solution.coefficients = MatrixView<double>(coefficients).matrix();
  solution.make_one_group();
  return solution;
}

/// f(x) at the training rows `rows`.
template <class Scalar>
[[nodiscard]] std::vector<double> values_at(const Machine& machine,
                                            std::span<const Example> examples, Rows rows,
                                            const GramSource<Scalar>& gram, ThreadTeam& team) {
  const DualSolution support = support_of(machine, examples);
  const MatrixView<Scalar> weights(support.coefficients);
  const auto columns = gram.columns(rows);
  std::vector<double> values(static_cast<std::size_t>(columns->padded_size()), machine.intercept);
  columns->add_rows(support.rows, {weights.data(), support.rows.size()}, values.data(), team);
  values.resize(rows.size());
  return values;
}

}  // namespace kmlp::detail
