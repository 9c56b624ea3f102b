#pragma once
#include <kmlp/extend/expansion_model.hpp>
#include <kmlp/svm/detail/svc_trainer.hpp>
#include <kmlp/svm/options.hpp>
#include <string_view>
#include <utility>
#include <vector>

namespace kmlp {

/// The support vector classifier: the widest margin between two classes, at a cost of C for each
/// unit by which a row violates it. More classes are trained one against one.
///
///     SVC<RBF> model({.c = 10});
///     model.fit(X, labels);
///     ColumnVector<int> predicted = model.predict(X_new);
///
/// `extend::ExpansionModel` supplies `options()`, `kernel()`, `support_vectors()`,
/// `support_rows()`, `intercepts()`, `linear_weights()` and `report()`.
template <class Kernel, class Scalar = double>
class SVC : public extend::ExpansionModel<SVC<Kernel, Scalar>, Kernel, Scalar,
                                          detail::SvcTrainer<Scalar, SVCOptions>> {
  using Base = extend::ExpansionModel<SVC, Kernel, Scalar, detail::SvcTrainer<Scalar, SVCOptions>>;

 public:
  using typename Base::OneSample;
  using typename Base::Samples;
  /// Its name in model files and messages.
  static constexpr std::string_view name = "SVC";
  /// What it learns.
  static constexpr Task task = Task::classification;
  /// The option along which a search starts each fit from the one before.
  static constexpr std::string_view warm_start_parameter = "c";

  /// `SVC()` and `SVC(options)` choose the kernel's scale from the data. `SVC(kernel, options)`
  /// uses the kernel as it is.
  using Base::Base;

  /// The Jacobian of `decision_function` at one sample, with a column for each feature.
  using Base::input_gradient;

  /// These also take a `Dataset`, whose columns are matched by name.
  using Base::decision_function;
  using Base::fit;
  using Base::predict;
  using Base::predict_proba;

  /// Fits from scratch. The labels are any whole numbers. If it throws, the model stays as it was.
  FitReport fit(const Samples& samples, const VectorView<double>& labels,
                const FitControl& control = {}) {
    return this->train(samples, labels, control);
  }

  /// As `fit`, but the solver starts from the coefficients that `start` has for the same rows.
  FitReport fit_from(const SVC& start, const Samples& samples, const VectorView<double>& labels,
                     const FitControl& control = {}) {
    return this->train_from(&start.solution(), samples, labels, control);
  }

  /// For each sample, the class with the most votes or, with `probabilities`, the most probable.
  [[nodiscard]] ColumnVector<int> predict(const Samples& samples) const {
    return this->labels(samples);
  }

  /// The same for one sample, without allocating.
  [[nodiscard]] int predict_one(const OneSample& x) const { return this->label_of_one(x); }

  /// A column for each of `pairs()`, positive for the pair's first class.
  [[nodiscard]] RowMatrix<Scalar> decision_function(const Samples& samples) const {
    return this->outputs(samples);
  }
  /// Writes those of one sample.
  void decision_function_one(const OneSample& x, std::span<Scalar> values) const {
    this->outputs_of_one(x, values);
  }

  /// A column for each of `classes()`. Throws `InvalidParameter` unless `has_probabilities()`.
  [[nodiscard]] RowMatrix<Scalar> predict_proba(const Samples& samples) const {
    return detail::class_probabilities<Scalar>(this->expansion(), this->fitted_values().voting,
                                               samples, this->options().threads);
  }
  /// Writes those of one sample.
  void predict_proba_one(const OneSample& x, std::span<Scalar> probabilities) const {
    detail::class_probabilities_of_one(this->expansion(), this->fitted_values().voting, x,
                                       probabilities);
  }

  /// Whether the model was fitted with the option `probabilities`.
  [[nodiscard]] bool has_probabilities() const {
    return this->is_fitted() && !this->fitted_values().voting.sigmoids.empty();
  }

  /// The labels in rising order.
  [[nodiscard]] const std::vector<int>& classes() const {
    return this->fitted_values().voting.classes;
  }

  /// The labels of each machine. With two classes the larger comes first, else the smaller.
  [[nodiscard]] std::vector<std::pair<int, int>> pairs() const {
    return this->fitted_values().voting.pairs();
  }

  /// c_i = y_i alpha_i: a row for each support vector and a column for each pair.
  [[nodiscard]] RowMatrix<double> coefficients() const {
    return this->solution().dense_coefficients();
  }

  /// One for each pair. `report()` holds their sums, and their worst status.
  [[nodiscard]] const std::vector<FitReport>& pair_reports() const {
    return this->fitted_values().pair_reports;
  }
};

/// The support vector classifier with nu in the place of C: the largest share of the rows that may
/// violate the margin (Schoelkopf et al., 2000).
///
///     NuSVC<RBF> model({.nu = 0.1});
///     model.fit(X, labels);
///     ColumnVector<int> predicted = model.predict(X_new);
///
/// `extend::ExpansionModel` supplies `options()`, `kernel()`, `support_vectors()`,
/// `support_rows()`, `intercepts()`, `linear_weights()` and `report()`.
template <class Kernel, class Scalar = double>
class NuSVC : public extend::ExpansionModel<NuSVC<Kernel, Scalar>, Kernel, Scalar,
                                            detail::SvcTrainer<Scalar, NuSVCOptions>> {
  using Base =
      extend::ExpansionModel<NuSVC, Kernel, Scalar, detail::SvcTrainer<Scalar, NuSVCOptions>>;

 public:
  using typename Base::OneSample;
  using typename Base::Samples;
  /// Its name in model files and messages.
  static constexpr std::string_view name = "NuSVC";
  /// What it learns.
  static constexpr Task task = Task::classification;

  /// `NuSVC()` and `NuSVC(options)` choose the kernel's scale from the data. `NuSVC(kernel,
  /// options)` uses the kernel as it is.
  using Base::Base;

  /// The Jacobian of `decision_function` at one sample, with a column for each feature.
  using Base::input_gradient;

  /// These also take a `Dataset`, whose columns are matched by name.
  using Base::decision_function;
  using Base::fit;
  using Base::predict;
  using Base::predict_proba;

  /// Fits from scratch. The labels are any whole numbers. If it throws, the model stays as it was.
  FitReport fit(const Samples& samples, const VectorView<double>& labels,
                const FitControl& control = {}) {
    return this->train(samples, labels, control);
  }

  /// As `fit`, but the solver starts from the coefficients that `start` has for the same rows.
  FitReport fit_from(const NuSVC& start, const Samples& samples, const VectorView<double>& labels,
                     const FitControl& control = {}) {
    return this->train_from(&start.solution(), samples, labels, control);
  }

  /// For each sample, the class with the most votes or, with `probabilities`, the most probable.
  [[nodiscard]] ColumnVector<int> predict(const Samples& samples) const {
    return this->labels(samples);
  }

  /// The same for one sample, without allocating.
  [[nodiscard]] int predict_one(const OneSample& x) const { return this->label_of_one(x); }

  /// A column for each of `pairs()`, positive for the pair's first class.
  [[nodiscard]] RowMatrix<Scalar> decision_function(const Samples& samples) const {
    return this->outputs(samples);
  }
  /// Writes those of one sample.
  void decision_function_one(const OneSample& x, std::span<Scalar> values) const {
    this->outputs_of_one(x, values);
  }

  /// A column for each of `classes()`. Throws `InvalidParameter` unless `has_probabilities()`.
  [[nodiscard]] RowMatrix<Scalar> predict_proba(const Samples& samples) const {
    return detail::class_probabilities<Scalar>(this->expansion(), this->fitted_values().voting,
                                               samples, this->options().threads);
  }
  /// Writes those of one sample.
  void predict_proba_one(const OneSample& x, std::span<Scalar> probabilities) const {
    detail::class_probabilities_of_one(this->expansion(), this->fitted_values().voting, x,
                                       probabilities);
  }

  /// Whether the model was fitted with the option `probabilities`.
  [[nodiscard]] bool has_probabilities() const {
    return this->is_fitted() && !this->fitted_values().voting.sigmoids.empty();
  }

  /// The labels in rising order.
  [[nodiscard]] const std::vector<int>& classes() const {
    return this->fitted_values().voting.classes;
  }

  /// The labels of each machine. With two classes the larger comes first, else the smaller.
  [[nodiscard]] std::vector<std::pair<int, int>> pairs() const {
    return this->fitted_values().voting.pairs();
  }

  /// c_i = y_i alpha_i: a row for each support vector and a column for each pair.
  [[nodiscard]] RowMatrix<double> coefficients() const {
    return this->solution().dense_coefficients();
  }

  /// One for each pair. `report()` holds their sums, and their worst status.
  [[nodiscard]] const std::vector<FitReport>& pair_reports() const {
    return this->fitted_values().pair_reports;
  }
};

/// Deduces the template arguments.
template <class Kernel>
SVC(Kernel, SVCOptions = {}) -> SVC<detail::KernelFor<Kernel>>;
/// Deduces the template arguments.
template <class Kernel>
NuSVC(Kernel, NuSVCOptions = {}) -> NuSVC<detail::KernelFor<Kernel>>;

}  // namespace kmlp
