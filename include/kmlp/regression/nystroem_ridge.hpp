#pragma once
#include <cstdint>
#include <kmlp/core/batch_source.hpp>
#include <kmlp/extend/expansion_model.hpp>
#include <kmlp/regression/detail/nystroem_ridge_trainer.hpp>
#include <optional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

namespace kmlp {

/// The options of `NystroemRidge` and its classifier.
struct NystroemRidgeOptions {
  int centres = 1000;  ///< So many random training rows, or all if there are fewer.
  /// The penalty, not multiplied by the number of rows. Unset: the least leave-one-out error of the
  /// exact model on 1500 random rows.
  std::optional<double> lambda{};
  bool intercept = true;  ///< An unpenalised constant term.

  /// How far the training predictions may lie from those of the optimum, over sd(y).
  double tolerance = 1e-3;
  Index max_iterations = 200;  ///< Each is a pass over the rows.
  std::uint64_t seed = 0;      ///< Of the random choices.
  int threads = 0;             ///< 0 means all cores.

  /// Throws `InvalidParameter` for a value out of range.
  void validate() const {
    require_at_least("centres", centres, 1);
    if (lambda) require_at_least("lambda", *lambda, 0);
    require_positive("tolerance", tolerance);
    require_at_least("max_iterations", static_cast<double>(max_iterations), 1);
    require_at_least("threads", threads, 0);
  }

  /// Lists the members by name, for files and searches.
  static void fields(auto& self, auto&& visit) {
    visit("centres", self.centres);
    visit("lambda", self.lambda);
    visit("intercept", self.intercept);
    visit("seed", self.seed);
    visit("tolerance", self.tolerance);
    visit("max_iterations", self.max_iterations);
    visit("threads", self.threads);
  }
};

/// Kernel ridge regression for any number of rows: `KernelRidge`'s objective, over the kernel
/// functions of some random rows, its centres. The solver is Falkon (Rudi, Carratino and Rosasco,
/// 2017). Time grows with rows x centres, and memory with centres^2.
///
///     NystroemRidge<RBF> model({.centres = 2000});
///     model.fit(X, y);
///     RowMatrix<double> predicted = model.predict(X_new);
///
/// From its base it also has `options`, `kernel`, `report`, `support_rows`, `support_vectors`,
/// `intercepts` and the other accessors of an expansion.
template <class Kernel, class Scalar = double>
class NystroemRidge
    : public extend::ExpansionModel<NystroemRidge<Kernel, Scalar>, Kernel, Scalar,
                                    detail::NystroemRidgeTrainer<Scalar, Task::regression>> {
  using Base = extend::ExpansionModel<NystroemRidge, Kernel, Scalar,
                                      detail::NystroemRidgeTrainer<Scalar, Task::regression>>;

 public:
  using typename Base::OneSample;
  using typename Base::Samples;
  /// What it learns.
  static constexpr Task task = Task::regression;
  /// Its name in model files and messages.
  static constexpr std::string_view name = "NystroemRidge";

  /// Takes nothing, the options, or a kernel and the options.
  using Base::Base;

  /// The Jacobian of `predict` at one sample, with a column for each feature.
  using Base::input_gradient;

  /// These also take a `Dataset`.
  using Base::fit;
  using Base::predict;

  /// `targets` has a column for each output. Cancellation or the time limit throws `Interrupted`
  /// until the first iteration, and later ends the fit with a usable model.
  FitReport fit(const Samples& samples, const MatrixView<double>& targets,
                const FitControl& control = {}) {
    return this->train(samples, targets, control);
  }

  /// The same model, from rows that need not fit in memory. Each iteration reads them once.
  FitReport fit(const BatchSource& source, const FitControl& control = {})
    requires detail::OnFeatures<Kernel>
  {
    auto [kernel, result] = detail::NystroemRidgeTrainer<Scalar, task>::train_on_batches(
        this->options(), this->kernel_setting(), source, control);
    return this->keep(std::move(kernel), std::move(result.centres), std::move(result.fit),
                      source.schema());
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
};

/// `NystroemRidge` on the targets +1 for a row's class and -1 for the others. The largest output
/// wins.
///
///     NystroemRidgeClassifier<RBF> model({.centres = 2000});
///     model.fit(X, labels);
///     ColumnVector<int> predicted = model.predict(X_new);
template <class Kernel, class Scalar = double>
class NystroemRidgeClassifier
    : public extend::ExpansionModel<NystroemRidgeClassifier<Kernel, Scalar>, Kernel, Scalar,
                                    detail::NystroemRidgeTrainer<Scalar, Task::classification>> {
  using Base = extend::ExpansionModel<NystroemRidgeClassifier, Kernel, Scalar,
                                      detail::NystroemRidgeTrainer<Scalar, Task::classification>>;

 public:
  using typename Base::OneSample;
  using typename Base::Samples;
  /// What it learns.
  static constexpr Task task = Task::classification;
  /// Its name in model files and messages.
  static constexpr std::string_view name = "NystroemRidgeClassifier";
  static constexpr bool shares_work = false;  ///< A search fits each candidate by itself.

  /// Takes nothing, the options, or a kernel and the options.
  using Base::Base;

  /// The Jacobian of `decision_function` at one sample, with a column for each feature.
  using Base::input_gradient;

  /// These also take a `Dataset`.
  using Base::decision_function;
  using Base::fit;
  using Base::predict;

  /// The labels are whole numbers. It stops as `NystroemRidge::fit` does.
  FitReport fit(const Samples& samples, const VectorView<double>& labels,
                const FitControl& control = {}) {
    return this->train(samples, labels, control);
  }

  /// The same model, from rows that need not fit in memory. Each iteration reads them once.
  FitReport fit(const BatchSource& source, const FitControl& control = {})
    requires detail::OnFeatures<Kernel>
  {
    auto [kernel, result] = detail::NystroemRidgeTrainer<Scalar, task>::train_on_batches(
        this->options(), this->kernel_setting(), source, control);
    return this->keep(std::move(kernel), std::move(result.centres), std::move(result.fit),
                      source.schema());
  }

  /// The label of each sample.
  [[nodiscard]] ColumnVector<int> predict(const Samples& samples) const {
    return this->labels(samples);
  }

  /// The label of one sample.
  [[nodiscard]] int predict_one(const OneSample& x) const { return this->label_of_one(x); }

  /// A column for each of `classes()`, or with two classes one that is positive for the larger
  /// label.
  [[nodiscard]] RowMatrix<Scalar> decision_function(const Samples& samples) const {
    return this->outputs(samples);
  }
  /// Writes those of one sample.
  void decision_function_one(const OneSample& x, std::span<Scalar> values) const {
    this->outputs_of_one(x, values);
  }

  /// The labels in rising order.
  [[nodiscard]] const std::vector<int>& classes() const { return this->fitted_values().classes; }

  /// A row for each of `support_rows()`, and a column for each of `decision_function`.
  [[nodiscard]] const RowMatrix<double>& coefficients() const {
    return this->solution().coefficients;
  }

  /// The penalty that the fit used, whether given or chosen.
  [[nodiscard]] double lambda() const { return this->fitted_values().lambda; }
};

/// Deduces the template arguments.
template <class Kernel>
NystroemRidge(Kernel, NystroemRidgeOptions = {}) -> NystroemRidge<detail::KernelFor<Kernel>>;
/// Deduces the template arguments.
template <class Kernel>
NystroemRidgeClassifier(Kernel, NystroemRidgeOptions = {})
    -> NystroemRidgeClassifier<detail::KernelFor<Kernel>>;

}  // namespace kmlp

#ifndef KMLP_COMPILED
#include <kmlp/regression/detail/nystroem_ridge_trainer.ipp>
#endif
