#pragma once
#include <kmlp/extend/expansion_model.hpp>
#include <kmlp/svm/detail/only_column.hpp>
#include <kmlp/svm/detail/svr_trainer.hpp>
#include <kmlp/svm/options.hpp>
#include <optional>
#include <string_view>

namespace kmlp {

/// Support vector regression: the flattest function f(x) = sum_i c_i k(x_i, x) + b that keeps the
/// targets within a tube of half-width epsilon, at a cost of C for each unit by which one leaves
/// it.
///
///     SVR<RBF> model({.c = 10, .epsilon = 0.1});
///     model.fit(X, y);
///     ColumnVector<double> predicted = model.predict(X_new);
///
/// `extend::ExpansionModel` supplies `options()`, `kernel()`, `support_vectors()`,
/// `support_rows()`, `intercept()`, `linear_weights()` and `report()`.
template <class Kernel, class Scalar = double>
class SVR : public extend::ExpansionModel<SVR<Kernel, Scalar>, Kernel, Scalar,
                                          detail::SvrTrainer<Scalar, SVROptions>> {
  using Base = extend::ExpansionModel<SVR, Kernel, Scalar, detail::SvrTrainer<Scalar, SVROptions>>;

 public:
  using typename Base::OneSample;
  using typename Base::Samples;
  /// Its name in model files and messages.
  static constexpr std::string_view name = "SVR";
  /// What it learns.
  static constexpr Task task = Task::regression;
  /// The option along which a search starts each fit from the one before.
  static constexpr std::string_view warm_start_parameter = "c";

  /// `SVR()` and `SVR(options)` choose the kernel's scale from the data. `SVR(kernel, options)`
  /// uses the kernel as it is.
  using Base::Base;

  /// The Jacobian of `predict` at one sample, with a column for each feature.
  using Base::input_gradient;

  /// These also take a `Dataset`, whose columns are matched by name.
  using Base::fit;
  using Base::predict;

  /// Fits from scratch, with one target for each sample. If it throws, the model stays as it was.
  FitReport fit(const Samples& samples, const VectorView<double>& targets,
                const FitControl& control = {}) {
    return this->train(samples, targets, control);
  }

  /// As `fit`, but the solver starts from the coefficients that `start` has for the same rows.
  FitReport fit_from(const SVR& start, const Samples& samples, const VectorView<double>& targets,
                     const FitControl& control = {}) {
    return this->train_from(&start.solution(), samples, targets, control);
  }

  /// f(x) for each sample.
  [[nodiscard]] ColumnVector<Scalar> predict(const Samples& samples) const {
    return detail::only_column(this->outputs(samples));
  }

  /// f(x) for one sample, without allocating.
  [[nodiscard]] Scalar predict_one(const OneSample& x) const {
    return static_cast<Scalar>(this->output_of_one(x));
  }

  /// c_i for each support vector.
  [[nodiscard]] ColumnVector<double> coefficients() const {
    return detail::only_column(this->solution().coefficients);
  }

  /// The C that the fit used, whether given or chosen. A model from LIBSVM throws
  /// `InvalidParameter`.
  [[nodiscard]] double c() const { return detail::SvrFittedValues::known(this->fitted_values().c); }

  /// The epsilon that the fit used, whether given or chosen. A model from LIBSVM throws
  /// `InvalidParameter`.
  [[nodiscard]] double epsilon() const {
    return detail::SvrFittedValues::known(this->fitted_values().epsilon);
  }

  /// Of a LIBSVM model with probabilities: the scale of the Laplace distribution of its errors.
  [[nodiscard]] std::optional<double> laplace_scale() const {
    return this->fitted_values().laplace_scale;
  }
};

/// Support vector regression that finds the tube's width from nu, the largest share of the rows
/// that may lie outside it (Schoelkopf et al., 2000).
///
///     NuSVR<RBF> model({.nu = 0.2});
///     model.fit(X, y);
///     double half_width = model.epsilon();
///
/// `extend::ExpansionModel` supplies `options()`, `kernel()`, `support_vectors()`,
/// `support_rows()`, `intercept()`, `linear_weights()` and `report()`.
template <class Kernel, class Scalar = double>
class NuSVR : public extend::ExpansionModel<NuSVR<Kernel, Scalar>, Kernel, Scalar,
                                            detail::SvrTrainer<Scalar, NuSVROptions>> {
  using Base =
      extend::ExpansionModel<NuSVR, Kernel, Scalar, detail::SvrTrainer<Scalar, NuSVROptions>>;

 public:
  using typename Base::OneSample;
  using typename Base::Samples;
  /// Its name in model files and messages.
  static constexpr std::string_view name = "NuSVR";
  /// What it learns.
  static constexpr Task task = Task::regression;
  /// The option along which a search starts each fit from the one before.
  static constexpr std::string_view warm_start_parameter = "c";

  /// `NuSVR()` and `NuSVR(options)` choose the kernel's scale from the data. `NuSVR(kernel,
  /// options)` uses the kernel as it is.
  using Base::Base;

  /// The Jacobian of `predict` at one sample, with a column for each feature.
  using Base::input_gradient;

  /// These also take a `Dataset`, whose columns are matched by name.
  using Base::fit;
  using Base::predict;

  /// Fits from scratch, with one target for each sample. If it throws, the model stays as it was.
  FitReport fit(const Samples& samples, const VectorView<double>& targets,
                const FitControl& control = {}) {
    return this->train(samples, targets, control);
  }

  /// As `fit`, but the solver starts from the coefficients that `start` has for the same rows.
  FitReport fit_from(const NuSVR& start, const Samples& samples, const VectorView<double>& targets,
                     const FitControl& control = {}) {
    return this->train_from(&start.solution(), samples, targets, control);
  }

  /// f(x) for each sample.
  [[nodiscard]] ColumnVector<Scalar> predict(const Samples& samples) const {
    return detail::only_column(this->outputs(samples));
  }

  /// f(x) for one sample, without allocating.
  [[nodiscard]] Scalar predict_one(const OneSample& x) const {
    return static_cast<Scalar>(this->output_of_one(x));
  }

  /// c_i for each support vector.
  [[nodiscard]] ColumnVector<double> coefficients() const {
    return detail::only_column(this->solution().coefficients);
  }

  /// The C that the fit used, whether given or chosen. A model from LIBSVM throws
  /// `InvalidParameter`.
  [[nodiscard]] double c() const { return detail::SvrFittedValues::known(this->fitted_values().c); }

  /// Half the width of the tube that the fit found. A model from LIBSVM throws `InvalidParameter`.
  [[nodiscard]] double epsilon() const {
    return detail::SvrFittedValues::known(this->fitted_values().epsilon);
  }

  /// Of a LIBSVM model with probabilities: the scale of the Laplace distribution of its errors.
  [[nodiscard]] std::optional<double> laplace_scale() const {
    return this->fitted_values().laplace_scale;
  }
};

/// Deduces the template arguments.
template <class Kernel>
SVR(Kernel, SVROptions = {}) -> SVR<detail::KernelFor<Kernel>>;
/// Deduces the template arguments.
template <class Kernel>
NuSVR(Kernel, NuSVROptions = {}) -> NuSVR<detail::KernelFor<Kernel>>;

}  // namespace kmlp
