#pragma once
#include <kmlp/detail/gram/solution.hpp>
#include <kmlp/svm/detail/example.hpp>
#include <kmlp/svm/detail/problem.hpp>
#include <kmlp/svm/detail/solver_settings.hpp>
#include <vector>

/// How each kind of support vector machine is posed as a `DualProblem`, and read from its solution.
namespace kmlp::detail {

/// One function f(x) = sum_i c_i k(x_i, x) + b, with a coefficient for each example.
struct Machine {
  std::vector<double> coefficients{};
  double intercept = 0;
  FitReport report{};
  double epsilon = 0;  ///< Half the width of the tube, in regression.
};

struct SolverResult;
template <class Scalar>
class SolverGram;

/// The five formulations of LIBSVM. w_i is the weight of example i.
template <class Scalar>
struct MachineTrainer {
  const SolverGram<Scalar>& gram;
  SolverSettings settings;
  ThreadTeam& team;
  RoundObserver observer;
  /// The last problem on the same rows, which the solve starts from and replaces. May be null.
  DualProblem* warm_start = nullptr;

  /// C-SVC: 0 <= y_i c_i <= C w_i, and sum c = 0.
  [[nodiscard]] Machine classification(Examples examples, double c) const;

  /// nu-SVC: 0 <= y_i c_i <= w_i, and each class sums to nu sum w / 2. The result is scaled to the
  /// margin 1. The examples with y = +1 must come first.
  [[nodiscard]] Machine nu_classification(Examples examples, double nu) const;

  /// epsilon-SVR: |c_i| <= C w_i, and sum c = 0.
  [[nodiscard]] Machine regression(Examples examples, double c, double epsilon) const;

  /// nu-SVR: c_i is split in a positive and a negative part, each of which sums to C nu sum w / 2.
  [[nodiscard]] Machine nu_regression(Examples examples, double c, double nu) const;

  /// The one-class SVM: 0 <= c_i <= w_i, and sum c = nu sum w. Only rows with c_i = w_i can have
  /// f(x_i) <= 0, so they are at most the share nu.
  [[nodiscard]] Machine one_class(Examples examples, double nu) const;

 private:
  SolverResult solve(DualProblem& problem, const SolverSettings& chosen) const;
  Machine solve_one_group(DualProblem& problem) const;
  SolverResult solve_to_margin(DualProblem& problem, Examples examples, double nu) const;
  [[nodiscard]] double kernel_spread(Examples examples) const;
};

/// A `RoundObserver` that passes a solver's progress on to `monitor`, never going backwards, and
/// its interruptions back.
class MonitorObserver {
 public:
  explicit MonitorObserver(const Monitor& monitor) : monitor_(monitor) {}
  std::optional<FitStatus> operator()(const Progress& progress) const;

 private:
  const Monitor& monitor_;
  mutable double furthest_ = 0;
};

/// The rows of positive weight, starting from the coefficients of `start` if there is one.
[[nodiscard]] std::vector<Example> weighted_examples(Index rows, const SampleWeights& weights,
                                                     const DualSolution* start);

/// The examples whose coefficient is not 0.
[[nodiscard]] DualSolution support_of(const Machine& machine, Examples examples);

}  // namespace kmlp::detail

#ifndef KMLP_COMPILED
#include <kmlp/svm/detail/machine.ipp>
#endif
