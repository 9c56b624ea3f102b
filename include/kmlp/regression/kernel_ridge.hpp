#pragma once
#include <kmlp/gram/dual_model.hpp>
#include <kmlp/regression/ridge_solver.hpp>
#include <optional>
#include <span>
#include <string_view>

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
};

/// Kernel ridge regression: minimises sum_i w_i |y_i - f(x_i)|^2 + lambda |f|^2, for one or more
/// outputs, by one linear solve.
template <class Kernel, class Scalar = double>
class KernelRidge
    : public detail::DualModel<KernelRidge<Kernel, Scalar>, Kernel, Scalar, KernelRidgeOptions> {
  using Base = detail::DualModel<KernelRidge, Kernel, Scalar, KernelRidgeOptions>;

 public:
  using typename Base::OneSample;
  using typename Base::Samples;
  static constexpr Task task = Task::regression;
  static constexpr std::string_view name = "KernelRidge";

  using Base::Base;
  using Base::fit;
  using Base::predict;

  /// There is no partial result, so cancellation or the time limit throws `Interrupted`.
  FitReport fit(const Samples& samples, const MatrixView<double>& targets,
                const FitControl& control = {}) {
    const detail::Monitor monitor(control);
    const KernelRidgeOptions& options = this->options();
    const SampleWeights& weights = control.sample_weights;
    Kernel kernel = this->begin_fit(samples, control);
    detail::check_targets(targets, samples.rows());
    if (options.leave_one_out && weights.positive_rows(samples.rows()).size() < 2) {
      throw InvalidData("leave_one_out needs at least two rows");
    }

    detail::ThreadTeam team(options.threads);
    const detail::KernelGram<Kernel, Scalar> gram(kernel, samples);
    detail::RidgeSolver<Scalar> solver(gram, targets, weights, options.intercept, team, monitor);
    const double lambda = options.lambda ? *options.lambda : solver.choose_lambda();
    detail::RidgeFit fit = solver.fit(lambda, options.leave_one_out);
    FitReport report = assess(fit.solution, gram, targets, weights, lambda);
    RowMatrix<double> left_out;
    if (options.leave_one_out) left_out = residuals_of_all_rows(fit, kernel, samples, targets);
    report.seconds = monitor.seconds();
    this->end_fit(std::move(kernel), samples, std::move(fit.solution), report);
    lambda_ = lambda;
    left_out_ = std::move(left_out);
    return report;
  }

  /// A row of outputs for each sample.
  [[nodiscard]] RowMatrix<Scalar> predict(const Samples& samples) const {
    return this->expansion().values(samples, this->options().threads);
  }

  /// For a model with one output.
  [[nodiscard]] Scalar predict_one(const OneSample& x) const {
    Scalar value = 0;
    predict_one(x, {&value, 1});
    return value;
  }

  /// For any number of outputs, which `outputs` must have room for exactly.
  void predict_one(const OneSample& x, std::span<Scalar> outputs) const {
    const Index count = this->expansion().outputs();
    if (std::ssize(outputs) != count) {
      throw InvalidData("the model has ", count,
                        " outputs; call predict_one(x, outputs) with a span of that size");
    }
    detail::SmallBuffer<double> buffer;
    double* values = buffer.reserve(count);
    this->expansion().evaluate_one(x, values);
    for (Scalar& output : outputs) output = static_cast<Scalar>(*values++);
  }

  /// A row for each of `support_rows()`, and a column for each output.
  [[nodiscard]] const RowMatrix<double>& coefficients() const {
    return this->solution().coefficients;
  }
  /// One for each output.
  [[nodiscard]] ColumnVector<double> intercepts() const {
    return VectorView<double>(this->solution().intercepts).vector();
  }
  /// The penalty that the fit used, whether given or chosen.
  [[nodiscard]] double lambda() const { return this->require_fitted(), lambda_; }

  /// For each training row, its targets minus the prediction of a model fitted without it.
  [[nodiscard]] const RowMatrix<double>& leave_one_out_residuals() const {
    this->require_fitted();
    if (left_out_.size() == 0) {
      throw InvalidParameter("leave_one_out_residuals needs a fit with the option leave_one_out");
    }
    return left_out_;
  }

 private:
  /// The objective is lambda c'y. Coefficients so large that rounding the kernel values moves the
  /// predictions by a hundredth of the targets' size are reported.
  static FitReport assess(const detail::DualSolution& solution,
                          const detail::GramSource<Scalar>& gram, const MatrixView<double>& targets,
                          const SampleWeights& weights, double lambda) {
    if (!detail::all_finite(solution.coefficients)) {
      throw NumericalError("the coefficients overflowed; raise lambda or scale the targets");
    }
    FitReport report{.iterations = 1};
    const auto outputs = detail::summarize_columns(targets, weights);
    for (Index o = 0; o < targets.cols(); ++o) {
      double noise = 0;
      for (Index i = 0; i < std::ssize(solution.rows); ++i) {
        const double c = solution.coefficients(i, o);
        report.objective += lambda * c * (targets(solution.rows[i], o) - solution.intercepts[o]);
        noise = std::hypot(noise, c * gram.diagonal(solution.rows[i]));
      }
      const double size =
          outputs[o].is_constant() ? std::abs(outputs[o].mean) : outputs[o].deviation;
      if (noise * std::numeric_limits<Scalar>::epsilon() > size / 100) {
        report.status = FitStatus::precision_limit;
      }
    }
    return report;
  }

  /// A row of weight 0 is left out already, so its residual is the ordinary one.
  RowMatrix<double> residuals_of_all_rows(const detail::RidgeFit& fit, const Kernel& kernel,
                                          const Samples& samples,
                                          const MatrixView<double>& targets) const {
    const std::vector<Index>& rows = fit.solution.rows;
    if (std::ssize(rows) == samples.rows()) return fit.left_out;
    const detail::KernelExpansion<Kernel, Scalar> model(kernel, {kernel, samples, rows},
                                                        fit.solution);
    RowMatrix<double> residuals = targets.matrix();
    model.evaluate(samples, this->options().threads, [&](Index row, const double* values) {
      for (Index o = 0; o < targets.cols(); ++o) residuals(row, o) -= values[o];
    });
    for (Index i = 0; i < std::ssize(rows); ++i) {
      std::copy_n(&fit.left_out(i, 0), targets.cols(), &residuals(rows[i], 0));
    }
    return residuals;
  }

  double lambda_ = 0;
  RowMatrix<double> left_out_;
};

template <class Kernel>
KernelRidge(Kernel, KernelRidgeOptions = {}) -> KernelRidge<detail::KernelFor<Kernel>>;

}  // namespace kmlp
