#pragma once
#include <array>
#include <cmath>
#include <kmlp/core/error.hpp>
#include <kmlp/detail/simd/vector_math.hpp>
#include <kmlp/kernels/concepts.hpp>

namespace kmlp {

/// Rational quadratic kernel, k(w, x) = (1 + u)^-alpha with u = |w - x|^2 / (2 alpha length^2): a
/// mixture of RBFs of many widths. Positive definite.
struct RationalQuadratic {
  double length = 1.0;  ///< Finite and > 0.
  double alpha = 1.0;   ///< Finite and > 0. The larger, the nearer to one RBF.

  /// k(w, x).
  template <class W, class X, class Scalar = typename W::Scalar>
  [[nodiscard]] Scalar value(const W& w, const X& x) const {
    return detail::value_at(*this, (w - x).squaredNorm());
  }
  /// dk/dw.
  template <class W, class X, class Scalar = typename W::Scalar>
  [[nodiscard]] ColumnVector<Scalar> weight_gradient(const W& w, const X& x) const {
    return 2 * detail::slope_at(*this, (w - x).squaredNorm()) * (w - x);
  }

  /// k for an array of squared distances.
  template <class A, class Scalar = typename A::Scalar>
  [[nodiscard]] A from_squared_distance(const A& d2) const {
    return detail::exp_of_negative<A>(scaled(d2).log1p() * Scalar(-alpha));
  }
  /// dk by the squared distance, given k.
  template <class A, class Scalar = typename A::Scalar>
  [[nodiscard]] A squared_distance_slope(const A& d2, const A& k) const {
    return k / (scaled(d2) + Scalar(1)) * Scalar(-0.5 / (length * length));
  }
  /// Writes dk by each real parameter, in their order.
  template <class A, class Scalar = typename A::Scalar>
  void parameter_slopes(const A& d2, const A& k, A* out) const {
    const A u = scaled(d2);
    out[0] = squared_distance_slope(d2, k) * d2 * Scalar(-2 / length);
    out[1] = k * (u / (u + Scalar(1)) - u.log1p());
  }

  /// Its name in model files and messages.
  static constexpr std::string_view name = "rational-quadratic";
  /// Lists the parameters by name, for files and searches.
  static void parameters(auto& self, auto&& visit) {
    visit("length", self.length);
    visit("alpha", self.alpha);
  }
  /// Those that `adapt` sets.
  static constexpr std::array adapted_parameters{"length"};
  /// Chooses the scale from the data.
  void adapt(const DataScale& scale) { length = std::sqrt(scale.variance / 2); }
  /// Throws `InvalidParameter` for a value out of range.
  void validate() const {
    require_positive("RationalQuadratic::length", length);
    require_positive("RationalQuadratic::alpha", alpha);
  }

 private:
  template <class A, class Scalar = typename A::Scalar>
  [[nodiscard]] A scaled(const A& d2) const {
    return d2 * Scalar(0.5 / (alpha * length * length));
  }
};

template <>
inline constexpr bool detail::falls_with_distance<RationalQuadratic> = true;

}  // namespace kmlp
