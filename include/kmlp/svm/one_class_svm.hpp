#pragma once
#include <kmlp/extend/expansion_model.hpp>
#include <kmlp/svm/detail/one_class_trainer.hpp>
#include <kmlp/svm/detail/only_column.hpp>
#include <kmlp/svm/options.hpp>
#include <span>
#include <string_view>

namespace kmlp {

/// Novelty detection after Schoelkopf et al. (2001): a function that is positive on a small region
/// which holds all but a share nu of the training rows.
///
///     OneClassSVM<RBF> model({.nu = 0.05});
///     model.fit(X);
///     bool is_novel = model.predict_one(x) < 0;
///
/// `extend::ExpansionModel` supplies `options()`, `kernel()`, `support_vectors()`,
/// `support_rows()`, `intercept()`, `linear_weights()` and `report()`.
template <class Kernel, class Scalar = double>
class OneClassSVM : public extend::ExpansionModel<OneClassSVM<Kernel, Scalar>, Kernel, Scalar,
                                                  detail::OneClassTrainer<Scalar>> {
  using Base = extend::ExpansionModel<OneClassSVM, Kernel, Scalar, detail::OneClassTrainer<Scalar>>;

 public:
  using typename Base::OneSample;
  using typename Base::Samples;
  /// Its name in model files and messages.
  static constexpr std::string_view name = "OneClassSVM";
  /// What it learns.
  static constexpr Task task = Task::novelty_detection;

  /// `OneClassSVM()` and `OneClassSVM(options)` choose the kernel's scale from the data.
  /// `OneClassSVM(kernel, options)` uses the kernel as it is.
  using Base::Base;

  /// The Jacobian of `decision_function` at one sample, with a column for each feature.
  using Base::input_gradient;

  /// These also take a `Dataset`, whose columns are matched by name.
  using Base::decision_function;
  using Base::fit;
  using Base::predict;
  using Base::predict_proba;

  /// Fits from scratch, without targets. If it throws, the model stays as it was.
  FitReport fit(const Samples& samples, const FitControl& control = {}) {
    return this->train(samples, control);
  }

  /// As `fit`, but the solver starts from the coefficients that `start` has for the same rows.
  FitReport fit_from(const OneClassSVM& start, const Samples& samples,
                     const FitControl& control = {}) {
    return this->train_from(&start.solution(), samples, std::span<const double>{}, control);
  }

  /// For each sample, +1 if it is like the training data and -1 if it is a novelty.
  [[nodiscard]] ColumnVector<int> predict(const Samples& samples) const {
    return this->labels(samples);
  }

  /// The same for one sample, without allocating.
  [[nodiscard]] int predict_one(const OneSample& x) const { return this->label_of_one(x); }

  /// One column, positive inside the region.
  [[nodiscard]] RowMatrix<Scalar> decision_function(const Samples& samples) const {
    return this->outputs(samples);
  }
  /// Writes those of one sample.
  void decision_function_one(const OneSample& x, std::span<Scalar> values) const {
    this->outputs_of_one(x, values);
  }

  /// True only of a model that LIBSVM trained with probabilities.
  [[nodiscard]] bool has_probabilities() const {
    return this->is_fitted() && !this->fitted_values().density_marks.empty();
  }

  /// Two columns, for the labels -1 and +1. Throws `InvalidParameter` unless `has_probabilities()`.
  [[nodiscard]] RowMatrix<Scalar> predict_proba(const Samples& samples) const {
    this->fitted_values().require_probabilities();
    RowMatrix<Scalar> result(samples.rows(), 2);
    const auto convert = [&](Index row, const double* value) {
      const double inside = this->fitted_values().probability_inside(*value);
      result(row, 0) = static_cast<Scalar>(1 - inside);
      result(row, 1) = static_cast<Scalar>(inside);
    };
    this->expansion().evaluate(samples, this->options().threads, convert);
    return result;
  }
  /// Writes those of one sample.
  void predict_proba_one(const OneSample& x, std::span<Scalar> probabilities) const {
    this->fitted_values().require_probabilities();
    detail::check_room(std::ssize(probabilities), 2);
    const double inside = this->fitted_values().probability_inside(this->output_of_one(x));
    probabilities[0] = static_cast<Scalar>(1 - inside);
    probabilities[1] = static_cast<Scalar>(inside);
  }

  /// c_i for each support vector.
  [[nodiscard]] ColumnVector<double> coefficients() const {
    return detail::only_column(this->solution().coefficients);
  }
};

/// Deduces the template arguments.
template <class Kernel>
OneClassSVM(Kernel, OneClassSVMOptions = {}) -> OneClassSVM<detail::KernelFor<Kernel>>;

}  // namespace kmlp
