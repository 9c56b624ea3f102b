#pragma once
#include <kmlp/gram/dual_model.hpp>
#include <kmlp/svm/tube_method.hpp>
#include <optional>
#include <string_view>

namespace kmlp {
namespace detail {

/// What `SVR` and `NuSVR` share.
template <class Derived, class Kernel, class Scalar, class Options>
class SupportRegression : public DualModel<Derived, Kernel, Scalar, TubeMethod<Scalar, Options>> {
  using Base = DualModel<Derived, Kernel, Scalar, TubeMethod<Scalar, Options>>;

 public:
  using typename Base::OneSample;
  using typename Base::Samples;
  static constexpr Task task = Task::regression;

  using Base::Base;
  using Base::fit;
  using Base::predict;

  FitReport fit(const Samples& samples, const VectorView<double>& targets,
                const FitControl& control = {}) {
    return this->train(nullptr, samples, targets, control);
  }

  /// As `fit`, but the solver starts from the coefficients that `start` has for the same rows.
  FitReport fit_from(const Derived& start, const Samples& samples,
                     const VectorView<double>& targets, const FitControl& control = {}) {
    return this->train(&start.solution(), samples, targets, control);
  }

  [[nodiscard]] ColumnVector<Scalar> predict(const Samples& samples) const {
    return this->expansion().template values<ColumnVector<Scalar>>(samples,
                                                                   this->options().threads);
  }

  [[nodiscard]] Scalar predict_one(const OneSample& x) const {
    return static_cast<Scalar>(this->value_of_one(x));
  }

  /// c_i for each support vector.
  [[nodiscard]] ColumnVector<double> coefficients() const { return this->solution().coefficients; }

  /// The values that the fit used, whether given or chosen.
  [[nodiscard]] double c() const { return known(this->findings().c); }
  [[nodiscard]] double epsilon() const { return known(this->findings().epsilon); }

  /// Of a LIBSVM model with probabilities: the scale of the Laplace distribution of its errors.
  [[nodiscard]] std::optional<double> laplace_scale() const {
    return this->findings().laplace_scale;
  }

 private:
  static double known(const std::optional<double>& value) {
    if (!value) throw InvalidParameter("a LIBSVM model file holds neither c nor epsilon");
    return *value;
  }
};

}  // namespace detail

/// Support vector regression: the flattest function that keeps the targets within a tube of
/// half-width epsilon, at a cost of C for each unit by which one leaves it.
template <class Kernel, class Scalar = double>
class SVR : public detail::SupportRegression<SVR<Kernel, Scalar>, Kernel, Scalar, SVROptions> {
 public:
  static constexpr std::string_view name = "SVR";
  using detail::SupportRegression<SVR, Kernel, Scalar, SVROptions>::SupportRegression;
};

/// Support vector regression that finds the tube's width from nu, the share of rows left outside.
template <class Kernel, class Scalar = double>
class NuSVR
    : public detail::SupportRegression<NuSVR<Kernel, Scalar>, Kernel, Scalar, NuSVROptions> {
 public:
  static constexpr std::string_view name = "NuSVR";
  using detail::SupportRegression<NuSVR, Kernel, Scalar, NuSVROptions>::SupportRegression;
};

template <class Kernel>
SVR(Kernel, SVROptions = {}) -> SVR<detail::KernelFor<Kernel>>;
template <class Kernel>
NuSVR(Kernel, NuSVROptions = {}) -> NuSVR<detail::KernelFor<Kernel>>;

}  // namespace kmlp
