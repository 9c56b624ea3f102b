#pragma once
#include <array>
#include <cmath>
#include <kmlp/core/error.hpp>
#include <kmlp/detail/simd/vector_math.hpp>
#include <kmlp/kernels/concepts.hpp>

namespace kmlp {

/// Matérn kernel of smoothness nu = `twice_nu` / 2. With s = sqrt(2 nu) |w - x| / length,
///
///     nu = 3/2:  k = (1 + s) exp(-s)        nu = 5/2:  k = (1 + s + s^2 / 3) exp(-s)
///
/// Positive definite. Its functions have one derivative, or two, where RBF's have all.
template <int twice_nu>
  requires(twice_nu == 3 || twice_nu == 5)
struct Matern {
  double length = 1.0;  ///< Finite and > 0.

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
    const A s = scaled(d2);
    return polynomial(s) * detail::exp_of_negative<A>(-s);
  }
  /// -3 exp(-s) / (2 length^2), or -5 (1 + s) exp(-s) / (6 length^2).
  template <class A, class Scalar = typename A::Scalar>
  [[nodiscard]] A squared_distance_slope(const A& d2, const A& k) const {
    const A s = scaled(d2);
    const A slope = k / polynomial(s) * Scalar(-twice_nu / (2 * length * length));
    if constexpr (twice_nu == 3) return slope;
    return slope * (s + Scalar(1)) * Scalar(1.0 / 3);
  }
  /// Writes dk by each real parameter, in their order.
  template <class A, class Scalar = typename A::Scalar>
  void parameter_slopes(const A& d2, const A& k, A* out) const {
    out[0] = squared_distance_slope(d2, k) * d2 * Scalar(-2 / length);
  }

  /// Its name in model files and messages.
  static constexpr std::string_view name = twice_nu == 3 ? "matern32" : "matern52";
  /// Lists the parameters by name, for files and searches.
  static void parameters(auto& self, auto&& visit) { visit("length", self.length); }
  /// Those that `adapt` sets.
  static constexpr std::array adapted_parameters{"length"};
  /// Chooses the scale from the data.
  void adapt(const DataScale& scale) { length = std::sqrt(scale.variance); }
  /// Throws `InvalidParameter` for a value out of range.
  void validate() const { require_positive("Matern::length", length); }

 private:
  /// s, up to where exp(-s) is 0.
  template <class A, class Scalar = typename A::Scalar>
  [[nodiscard]] A scaled(const A& d2) const {
    return (d2.sqrt() * Scalar(std::sqrt(twice_nu) / length)).min(Scalar(1000));
  }
  template <class A, class Scalar = typename A::Scalar>
  [[nodiscard]] static A polynomial(const A& s) {
    if constexpr (twice_nu == 3) return s + Scalar(1);
    return (s * Scalar(1.0 / 3) + Scalar(1)) * s + Scalar(1);
  }
};

/// The Matérn kernel with nu = 3/2.
using Matern32 = Matern<3>;
/// The Matérn kernel with nu = 5/2.
using Matern52 = Matern<5>;

template <int twice_nu>
inline constexpr bool detail::falls_with_distance<Matern<twice_nu>> = true;

}  // namespace kmlp
