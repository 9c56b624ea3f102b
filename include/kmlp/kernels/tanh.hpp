#pragma once
#include <array>
#include <cmath>
#include <kmlp/core/error.hpp>
#include <kmlp/detail/simd/vector_math.hpp>
#include <kmlp/kernels/concepts.hpp>

namespace kmlp {

/// Hyperbolic tangent kernel, k(w, x) = tanh(gamma w.x + coef0), which LIBSVM calls sigmoid.
/// Not positive semi-definite.
struct Tanh {
  double gamma = 1.0;  ///< Finite and > 0.
  double coef0 = 0.0;  ///< Finite.

  /// k(w, x).
  template <class W, class X, class Scalar = typename W::Scalar>
  [[nodiscard]] Scalar value(const W& w, const X& x) const {
    return std::tanh(Scalar(gamma) * w.dot(x) + Scalar(coef0));
  }
  /// dk/dw = gamma (1 - k^2) x.
  template <class W, class X, class Scalar = typename W::Scalar>
  [[nodiscard]] ColumnVector<Scalar> weight_gradient(const W& w, const X& x) const {
    const Scalar k = value(w, x);
    return Scalar(gamma) * (1 - k * k) * x;
  }

  /// k for an array of dot products.
  template <class A, class Scalar = typename A::Scalar>
  [[nodiscard]] A from_dot_product(const A& dot) const {
    return detail::tanh<A>(dot * Scalar(gamma) + Scalar(coef0));
  }
  /// dk by the dot product, given k.
  template <class A, class Scalar = typename A::Scalar>
  [[nodiscard]] A dot_product_slope(const A& /*dot*/, const A& k) const {
    return (Scalar(1) - k * k) * Scalar(gamma);
  }

  /// dk/dgamma and dk/dcoef0.
  template <class A, class Scalar = typename A::Scalar>
  void parameter_slopes(const A& dot, const A& k, A* out) const {
    out[1] = dot_product_slope(dot, k) * Scalar(1 / gamma);
    out[0] = out[1] * dot;
  }

  /// Its name in model files and messages.
  static constexpr std::string_view name = "tanh";
  /// Lists the parameters by name, for files and searches.
  static void parameters(auto& self, auto&& visit) {
    visit("gamma", self.gamma);
    visit("coef0", self.coef0);
  }
  /// Those that `adapt` sets.
  static constexpr std::array adapted_parameters{"gamma"};
  /// Chooses the scale from the data.
  void adapt(const DataScale& scale) { gamma = 1 / scale.dot_product; }
  /// Throws `InvalidParameter` for a value out of range.
  void validate() const {
    require_positive("Tanh::gamma", gamma);
    require_finite("Tanh::coef0", coef0);
  }
};

}  // namespace kmlp
