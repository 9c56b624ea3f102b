#pragma once
#include <kmlp/core/statistics.hpp>
#include <kmlp/regression/ridge_solver.hpp>
#include <optional>
#include <span>

namespace kmlp {

struct KernelRidgeOptions {
  /// The penalty, not multiplied by the number of rows. Unset: the least leave-one-out error.
  std::optional<double> lambda{};
  bool intercept = true;       ///< An unpenalised constant term.
  bool leave_one_out = false;  ///< Keep `leave_one_out_residuals()`, which doubles the time.
  int threads = 0;             ///< 0 means all cores.

  void validate() const {
    if (lambda) require_at_least("lambda", *lambda, 0);
    require_at_least("threads", threads, 0);
  }

  static void fields(auto& self, auto&& visit) {
    visit("lambda", self.lambda);
    visit("intercept", self.intercept);
    visit("leave_one_out", self.leave_one_out);
    visit("threads", self.threads);
  }
};

namespace detail {

struct RidgeFindings {
  double lambda = 0;
  std::optional<RowMatrix<double>> left_out{};

  static void fields(auto& self, auto&& visit) {
    visit("lambda", self.lambda);
    visit("left_out", self.left_out);
  }
};

/// Whether the coefficients are so large that rounding the kernel values moves the predictions by a
/// hundredth of the targets' size.
template <class Scalar>
[[nodiscard]] bool is_swamped_by_rounding(const DualSolution& solution,
                                          const DualTask<Scalar>& task) {
  if (!all_finite(solution.coefficients)) {
    throw NumericalError("the coefficients overflowed; raise lambda or scale the targets");
  }
  const auto outputs = summarize_columns(task.targets, task.weights);
  for (Index o = 0; o < task.targets.cols(); ++o) {
    double noise = 0;
    for (Index i = 0; i < std::ssize(solution.rows); ++i)
      noise = std::hypot(noise, solution.coefficients(i, o) * task.gram.diagonal(solution.rows[i]));
    const double size = outputs[o].is_constant() ? std::abs(outputs[o].mean) : outputs[o].deviation;
    if (noise * std::numeric_limits<Scalar>::epsilon() > size / 100) return true;
  }
  return false;
}

/// See `DualModel`.
template <class Scalar>
struct RidgeMethod {
  using Options = KernelRidgeOptions;
  using Findings = RidgeFindings;
  using Memory = std::optional<Tridiagonal<Scalar>>;

  static DualFit<Findings> solve(const Options& options, const DualTask<Scalar>& task,
                                 Memory& memory) {
    if (options.leave_one_out && task.weights.positive_rows(task.gram.size()).size() < 2) {
      throw InvalidData("leave_one_out needs at least two rows");
    }
    RidgeSolver<Scalar> solver(task, options.intercept);
    const double lambda = options.lambda ? *options.lambda : solver.choose_lambda();
    const bool is_alone = task.fits == 1;
    RidgeFit fit = is_alone ? solver.fit(lambda, options.leave_one_out)
                            : solver.fit_among(task.fits, lambda, memory);
    const FitStatus status = is_swamped_by_rounding(fit.solution, task) ? FitStatus::precision_limit
                                                                        : FitStatus::converged;
    DualFit<Findings> result{
        .report = {fit.status.value_or(status), 1, objective(fit.solution, task, lambda)},
        .findings = {lambda}};

    if (is_alone && options.leave_one_out)
      result.findings.left_out = residuals_of_all_rows(fit, task);
    result.solution = std::move(fit.solution);
    return result;
  }

  static void decide(const Findings& /*findings*/, std::span<double> values, double* out) {
    std::copy(values.begin(), values.end(), out);
  }
  static bool accepts(const Findings& /*findings*/, const DualSolution& solution) {
    return solution.is_one_group();
  }

 private:
  /// lambda c'y.
  static double objective(const DualSolution& solution, const DualTask<Scalar>& task,
                          double lambda) {
    double sum = 0;
    for (Index o = 0; o < task.targets.cols(); ++o) {
      for (Index i = 0; i < std::ssize(solution.rows); ++i)
        sum += lambda * solution.coefficients(i, o) *
               (task.targets(solution.rows[i], o) - solution.intercepts[o]);
    }
    return sum;
  }

  /// A row of weight 0 is left out already, so its residual is the ordinary one.
  static RowMatrix<double> residuals_of_all_rows(const RidgeFit& fit,
                                                 const DualTask<Scalar>& task) {
    const std::vector<Index>& rows = fit.solution.rows;
    if (std::ssize(rows) == task.gram.size()) return fit.left_out;
    RowMatrix<double> residuals =
        task.targets.matrix() -
        values_at(fit.solution, *task.gram.columns(first_indices(task.gram.size())));
    for (Index i = 0; i < std::ssize(rows); ++i) {
      std::copy_n(&fit.left_out(i, 0), residuals.cols(), &residuals(rows[i], 0));
    }
    return residuals;
  }
};

}  // namespace detail
}  // namespace kmlp
