#pragma once
#include <array>
#include <cmath>
#include <kmlp/core/error.hpp>
#include <kmlp/detail/simd/vector_math.hpp>
#include <kmlp/kernels/concepts.hpp>

namespace kmlp {

/// Radial basis function (Gaussian) kernel, k(w, x) = exp(-gamma |w - x|^2). Positive definite.
struct RBF {
  double gamma = 1.0;  ///< Inverse squared width; finite and > 0.

  /// The kernel exp(-|w - x|^2 / (2 sigma^2)).
  [[nodiscard]] static RBF from_sigma(double sigma) {
    require_positive("RBF::from_sigma: sigma", sigma);
    return {.gamma = 1 / (2 * sigma * sigma)};
  }

  /// k(w, x).
  template <class W, class X, class Scalar = typename W::Scalar>
  [[nodiscard]] Scalar value(const W& w, const X& x) const {
    return std::exp(Scalar(-gamma) * (w - x).squaredNorm());
  }
  /// dk/dw = -2 gamma k (w - x).
  template <class W, class X, class Scalar = typename W::Scalar>
  [[nodiscard]] ColumnVector<Scalar> weight_gradient(const W& w, const X& x) const {
    return Scalar(-2 * gamma) * value(w, x) * (w - x);
  }

  /// k for an array of squared distances.
  template <class A, class Scalar = typename A::Scalar>
  [[nodiscard]] A from_squared_distance(const A& d2) const {
    return detail::exp_of_negative<A>(d2 * Scalar(-gamma));
  }
  /// dk by the squared distance, given k.
  template <class A, class Scalar = typename A::Scalar>
  [[nodiscard]] A squared_distance_slope(const A& /*d2*/, const A& k) const {
    return k * Scalar(-gamma);
  }

  /// dk/dgamma.
  template <class A>
  void parameter_slopes(const A& d2, const A& k, A* out) const {
    out[0] = -k * d2;
  }

  /// Its name in model files and messages.
  static constexpr std::string_view name = "rbf";
  /// Lists the parameters by name, for files and searches.
  static void parameters(auto& self, auto&& visit) { visit("gamma", self.gamma); }
  /// Those that `adapt` sets.
  static constexpr std::array adapted_parameters{"gamma"};
  /// Chooses the scale from the data.
  void adapt(const DataScale& scale) { gamma = 1 / scale.variance; }
  /// Throws `InvalidParameter` for a value out of range.
  void validate() const { require_positive("RBF::gamma", gamma); }
};

template <>
inline constexpr bool detail::falls_with_distance<RBF> = true;

}  // namespace kmlp
