#pragma once
#include <kmlp/extend/expansion_model.hpp>
#include <kmlp/regression/detail/ridge_trainer.hpp>
#include <optional>
#include <span>
#include <string_view>

namespace kmlp {

/// The options of `KernelRidge`.
struct KernelRidgeOptions {
  /// The penalty, not multiplied by the number of rows. Unset: the least leave-one-out error.
  std::optional<double> lambda{};
  bool intercept = true;       ///< An unpenalised constant term.
  bool leave_one_out = false;  ///< Keep `leave_one_out_residuals()`, which doubles the time.
  int threads = 0;             ///< 0 means all cores.

  /// Throws `InvalidParameter` for a value out of range.
  void validate() const {
    if (lambda) require_at_least("lambda", *lambda, 0);
    require_at_least("threads", threads, 0);
  }

  /// Lists the members by name, for files and searches.
  static void fields(auto& self, auto&& visit) {
    visit("lambda", self.lambda);
    visit("intercept", self.intercept);
    visit("leave_one_out", self.leave_one_out);
    visit("threads", self.threads);
  }
};

/// Kernel ridge regression. It minimises sum_i w_i |y_i - f(x_i)|^2 + lambda |f|^2 over the
/// functions f(x) = sum_i c_i k(x_i, x) + b, for one or more outputs, by one linear solve.
///
///     KernelRidge model(RBF{.gamma = 0.5}, {.lambda = 0.1});
///     model.fit(X, y);
///     RowMatrix<double> predicted = model.predict(X_new);
///
/// Time grows with rows^3 and memory with rows^2; `NystroemRidge` takes more rows.
///
/// From its base it also has `options`, `kernel`, `report`, `support_rows`, `support_vectors`,
/// `intercepts` and the other accessors of an expansion.
template <class Kernel, class Scalar = double>
class KernelRidge : public extend::ExpansionModel<KernelRidge<Kernel, Scalar>, Kernel, Scalar,
                                                  detail::RidgeTrainer<Scalar>> {
  using Base = extend::ExpansionModel<KernelRidge, Kernel, Scalar, detail::RidgeTrainer<Scalar>>;

 public:
  using typename Base::OneSample;
  using typename Base::Samples;
  /// What it learns.
  static constexpr Task task = Task::regression;
  /// Its name in model files and messages.
  static constexpr std::string_view name = "KernelRidge";

  /// Takes nothing, the options, or a kernel and the options.
  using Base::Base;

  /// The Jacobian of `predict` at one sample, with a column for each feature.
  using Base::input_gradient;

  /// These also take a `Dataset`.
  using Base::fit;
  using Base::predict;

  /// `targets` has a column for each output. There is no partial result, so cancellation or the
  /// time limit throws `Interrupted`.
  FitReport fit(const Samples& samples, const MatrixView<double>& targets,
                const FitControl& control = {}) {
    return this->train(samples, targets, control);
  }

  /// A row of outputs for each sample.
  [[nodiscard]] RowMatrix<Scalar> predict(const Samples& samples) const {
    return this->outputs(samples);
  }

  /// The prediction for one sample, of a model with one output.
  [[nodiscard]] Scalar predict_one(const OneSample& x) const {
    return static_cast<Scalar>(this->output_of_one(x));
  }

  /// The same for any number of outputs, which `outputs` must have room for exactly.
  void predict_one(const OneSample& x, std::span<Scalar> outputs) const {
    this->outputs_of_one(x, outputs);
  }

  /// c: a row for each of `support_rows()`, and a column for each output.
  [[nodiscard]] const RowMatrix<double>& coefficients() const {
    return this->solution().coefficients;
  }

  /// The penalty that the fit used, whether given or chosen.
  [[nodiscard]] double lambda() const { return this->fitted_values().lambda; }

  /// For each training row, its targets minus the prediction of a model fitted without it. Throws
  /// `InvalidParameter` unless the option `leave_one_out` was set.
  [[nodiscard]] const RowMatrix<double>& leave_one_out_residuals() const {
    if (!this->fitted_values().left_out)
      throw InvalidParameter("leave_one_out_residuals needs a fit with the option leave_one_out");
    return *this->fitted_values().left_out;
  }
};

/// Deduces the template arguments.
template <class Kernel>
KernelRidge(Kernel, KernelRidgeOptions = {}) -> KernelRidge<detail::KernelFor<Kernel>>;

}  // namespace kmlp
