#pragma once
#include <cmath>
#include <kmlp/core/error.hpp>
#include <kmlp/detail/simd/vector_math.hpp>
#include <kmlp/kernels/detail/lanes.hpp>
#include <numbers>

namespace kmlp {

/// Periodic kernel, the product over the features of exp(-2 sin^2(pi (w_j - x_j) / period) /
/// length^2). Positive semi-definite.
struct Periodic {
  double length = 1.0;  ///< Finite and > 0. The shorter, the more detail within a period.
  double period = 1.0;  ///< Finite and > 0.

  /// k(w, x).
  template <class W, class X, class Scalar = typename W::Scalar>
  [[nodiscard]] Scalar value(const W& w, const X& x) const {
    const auto sines = ((w - x).array() * Scalar(std::numbers::pi / period)).sin();
    return std::exp(sines.square().sum() * Scalar(-2 / (length * length)));
  }
  /// dk/dw_j = -2 pi k sin(2 pi (w_j - x_j) / period) / (period length^2).
  template <class W, class X, class Scalar = typename W::Scalar>
  [[nodiscard]] ColumnVector<Scalar> weight_gradient(const W& w, const X& x) const {
    const double turn = 2 * std::numbers::pi / period;
    return ((w - x).array() * Scalar(turn)).sin() *
           (value(w, x) * Scalar(-turn / (length * length)));
  }

  /// Its name in model files and messages.
  static constexpr std::string_view name = "periodic";
  /// Lists the parameters by name, for files and searches.
  static void parameters(auto& self, auto&& visit) {
    visit("length", self.length);
    visit("period", self.period);
  }
  /// Throws `InvalidParameter` for a value out of range.
  void validate() const {
    require_positive("Periodic::length", length);
    require_positive("Periodic::period", period);
  }

 private:
  friend detail::Lanes;

  template <class Scalar, class Out, class P = detail::Pack<Scalar>>
  [[nodiscard]] P on_lanes(const detail::Pairs<Scalar>& pairs, [[maybe_unused]] Out slopes) const {
    P squares = detail::filled<P>(0);
    P by_period = detail::filled<P>(0);
    for (Index j = 0; j < pairs.features; ++j) {
      const P angle = (pairs.w[j] - pairs.x[j]) * Scalar(std::numbers::pi / period);
      squares += angle.sin().square();
      if constexpr (detail::wants_slopes<Out>) by_period += angle * (angle + angle).sin();
    }
    const auto factor = Scalar(2 / (length * length));
    P k = detail::exp_of_negative<P>(squares * -factor);
    if constexpr (detail::wants_slopes<Out>) {
      *(*slopes)++ = k * squares * (2 * factor / Scalar(length));
      *(*slopes)++ = k * by_period * (factor / Scalar(period));
    }
    return k;
  }
};

}  // namespace kmlp
