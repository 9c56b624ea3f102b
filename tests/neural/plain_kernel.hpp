#pragma once
#include <cmath>
#include <kmlp/kernels/any_kernel.hpp>

namespace kmlp::test {

/// One of the paper's five kernels, written out from Table I with its misprints corrected. It takes
/// only the parameters from the library's kernel.
///
/// It is also a kernel policy that has nothing but `value` and `weight_gradient`.
class PlainKernel {
 public:
  explicit PlainKernel(const AnyKernel& kernel) {
    if (const auto* polynomial = kernel.get_if<Polynomial>()) {
      *this = {Kind::polynomial, polynomial->gamma, polynomial->coef0, polynomial->degree};
    } else if (const auto* rbf = kernel.get_if<RBF>()) {
      *this = {Kind::rbf, rbf->gamma, 0, 1};
    } else if (const auto* tanh = kernel.get_if<Tanh>()) {
      *this = {Kind::tanh, tanh->gamma, tanh->coef0, 1};
    } else if (const auto* logistic = kernel.get_if<Logistic>()) {
      *this = {Kind::logistic, logistic->gamma, logistic->coef0, 1};
    }
  }

  /// k(w, x).
  template <class Scalar>
  [[nodiscard]] double at(const Scalar* w, const Scalar* x, Index size) const {
    const double a = argument(w, x, size);
    if (kind_ == Kind::rbf) return std::exp(-a);
    if (kind_ == Kind::tanh) return std::tanh(a);
    if (kind_ == Kind::logistic) return 1 / (1 + std::exp(-a));
    return std::pow(a, degree_);
  }

  /// sum += factor dk(w, x)/dw.
  template <class Scalar>
  void add_gradient(const Scalar* w, const Scalar* x, Index size, double factor,
                    Scalar* sum) const {
    const double k = at(w, x, size);
    double slope = -2 * k;
    if (kind_ == Kind::tanh) slope = 1 - k * k;
    if (kind_ == Kind::logistic) slope = k * (1 - k);
    if (kind_ == Kind::polynomial) slope = degree_ * std::pow(argument(w, x, size), degree_ - 1);
    for (Index j = 0; j < size; ++j) {
      const Scalar direction = kind_ == Kind::rbf ? w[j] - x[j] : x[j];
      sum[j] += static_cast<Scalar>(factor * gamma_ * slope * static_cast<double>(direction));
    }
  }

  template <class Scalar>
  [[nodiscard]] double value(const ColumnVector<Scalar>& w, const ColumnVector<Scalar>& x) const {
    return at(w.data(), x.data(), w.size());
  }
  template <class Scalar>
  [[nodiscard]] ColumnVector<Scalar> weight_gradient(const ColumnVector<Scalar>& w,
                                                     const ColumnVector<Scalar>& x) const {
    ColumnVector<Scalar> gradient(w.size());
    std::fill_n(gradient.data(), w.size(), Scalar{0});
    add_gradient(w.data(), x.data(), w.size(), 1, gradient.data());
    return gradient;
  }

 private:
  enum class Kind { polynomial, rbf, tanh, logistic };

  PlainKernel(Kind kind, double gamma, double coef0, int degree)
      : kind_(kind), gamma_(gamma), coef0_(coef0), degree_(degree) {}

  /// gamma |w - x|^2, or gamma w.x + coef0.
  template <class Scalar>
  [[nodiscard]] double argument(const Scalar* w, const Scalar* x, Index size) const {
    double sum = 0;
    for (Index j = 0; j < size; ++j)
      sum += static_cast<double>(kind_ == Kind::rbf ? (w[j] - x[j]) * (w[j] - x[j]) : w[j] * x[j]);
    return gamma_ * sum + coef0_;
  }

  // These values give the linear kernel.
  Kind kind_ = Kind::polynomial;
  double gamma_ = 1;
  double coef0_ = 0;
  int degree_ = 1;
};

}  // namespace kmlp::test
