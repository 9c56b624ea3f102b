#pragma once
#include <array>
#include <kmlp/core/error.hpp>
#include <kmlp/detail/simd/vector_math.hpp>
#include <kmlp/kernels/concepts.hpp>

namespace kmlp {

/// Polynomial kernel, k(w, x) = (gamma w.x + coef0)^degree. Positive semi-definite for coef0 >= 0.
struct Polynomial {
  int degree = 3;      ///< At least 1.
  double gamma = 1.0;  ///< Finite and > 0.
  double coef0 = 1.0;  ///< Finite.

  /// k(w, x).
  template <class W, class X, class Scalar = typename W::Scalar>
  [[nodiscard]] Scalar value(const W& w, const X& x) const {
    return detail::power(Scalar(gamma) * w.dot(x) + Scalar(coef0), degree);
  }
  /// dk/dw = degree gamma (gamma w.x + coef0)^(degree - 1) x.
  template <class W, class X, class Scalar = typename W::Scalar>
  [[nodiscard]] ColumnVector<Scalar> weight_gradient(const W& w, const X& x) const {
    const Scalar lower = degree == 1 ? 1 : Polynomial{degree - 1, gamma, coef0}.value(w, x);
    return Scalar(degree * gamma) * lower * x;
  }

  /// k for an array of dot products.
  template <class A, class Scalar = typename A::Scalar>
  [[nodiscard]] A from_dot_product(const A& dot) const {
    return detail::power<A>(dot * Scalar(gamma) + Scalar(coef0), degree);
  }
  /// dk by the dot product, given k.
  template <class A, class Scalar = typename A::Scalar>
  [[nodiscard]] A dot_product_slope(const A& dot, const A& /*k*/) const {
    if (degree == 1) return detail::filled<A>(Scalar(gamma));
    return Polynomial{degree - 1, gamma, coef0}.from_dot_product(dot) * Scalar(degree * gamma);
  }

  /// dk/dgamma and dk/dcoef0.
  template <class A, class Scalar = typename A::Scalar>
  void parameter_slopes(const A& dot, const A& k, A* out) const {
    out[1] = dot_product_slope(dot, k) * Scalar(1 / gamma);
    out[0] = out[1] * dot;
  }

  /// Its name in model files and messages.
  static constexpr std::string_view name = "polynomial";
  /// Lists the parameters by name, for files and searches.
  static void parameters(auto& self, auto&& visit) {
    visit("degree", self.degree);
    visit("gamma", self.gamma);
    visit("coef0", self.coef0);
  }
  /// Those that `adapt` sets.
  static constexpr std::array adapted_parameters{"gamma"};
  /// Chooses the scale from the data.
  void adapt(const DataScale& scale) { gamma = 1 / scale.dot_product; }
  /// Throws `InvalidParameter` for a value out of range.
  void validate() const {
    require_at_least("Polynomial::degree", degree, 1);
    require_positive("Polynomial::gamma", gamma);
    require_finite("Polynomial::coef0", coef0);
  }
};

}  // namespace kmlp
