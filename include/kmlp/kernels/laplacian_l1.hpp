#pragma once
#include <algorithm>
#include <array>
#include <cmath>
#include <kmlp/core/error.hpp>
#include <kmlp/detail/simd/vector_math.hpp>
#include <kmlp/kernels/detail/lanes.hpp>

namespace kmlp {

/// Laplacian kernel of the L1 distance, k(w, x) = exp(-gamma sum_j |w_j - x_j|), which scikit-learn
/// calls "laplacian". Positive definite. It is a product over the features, and so suits targets
/// that have steps along single features.
struct LaplacianL1 {
  double gamma = 1.0;  ///< Inverse width; finite and > 0.

  /// k(w, x).
  template <class W, class X, class Scalar = typename W::Scalar>
  [[nodiscard]] Scalar value(const W& w, const X& x) const {
    return std::exp(Scalar(-gamma) * (w - x).cwiseAbs().sum());
  }
  /// dk/dw_j = -gamma k sign(w_j - x_j), and 0 where they are equal.
  template <class W, class X, class Scalar = typename W::Scalar>
  [[nodiscard]] ColumnVector<Scalar> weight_gradient(const W& w, const X& x) const {
    return (w - x).cwiseSign() * (Scalar(-gamma) * value(w, x));
  }

  /// Its name in model files and messages.
  static constexpr std::string_view name = "laplacian-l1";
  /// Lists the parameters by name, for files and searches.
  static void parameters(auto& self, auto&& visit) { visit("gamma", self.gamma); }
  /// Those that `adapt` sets.
  static constexpr std::array adapted_parameters{"gamma"};
  /// For features of equal spread, this is 1 over the sum of their standard deviations.
  void adapt(const DataScale& scale) {
    const auto features = static_cast<double>(std::max<std::size_t>(1, scale.deviations.size()));
    gamma = 1 / std::sqrt(features * scale.variance);
  }
  /// Throws `InvalidParameter` for a value out of range.
  void validate() const { require_positive("LaplacianL1::gamma", gamma); }

 private:
  friend detail::Lanes;

  template <class Scalar, class Out, class P = detail::Pack<Scalar>>
  [[nodiscard]] P on_lanes(const detail::Pairs<Scalar>& pairs, [[maybe_unused]] Out slopes) const {
    P distance = detail::filled<P>(0);
    for (Index j = 0; j < pairs.features; ++j) distance += (pairs.w[j] - pairs.x[j]).abs();
    P k = detail::exp_of_negative<P>(distance * Scalar(-gamma));
    if constexpr (detail::wants_slopes<Out>) *(*slopes)++ = -k * distance;
    return k;
  }
};

}  // namespace kmlp
