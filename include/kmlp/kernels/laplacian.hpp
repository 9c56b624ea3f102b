#pragma once
#include <array>
#include <cmath>
#include <kmlp/core/error.hpp>
#include <kmlp/detail/simd/vector_math.hpp>
#include <kmlp/kernels/concepts.hpp>
#include <limits>

namespace kmlp {

/// Laplacian kernel, k(w, x) = exp(-gamma |w - x|) with the Euclidean distance. Positive definite.
struct Laplacian {
  double gamma = 1.0;  ///< Inverse width; finite and > 0.

  /// k(w, x).
  template <class W, class X, class Scalar = typename W::Scalar>
  [[nodiscard]] Scalar value(const W& w, const X& x) const {
    return std::exp(Scalar(-gamma) * (w - x).norm());
  }
  /// dk/dw = -gamma k (w - x) / |w - x|, and 0 at the peak.
  template <class W, class X, class Scalar = typename W::Scalar>
  [[nodiscard]] ColumnVector<Scalar> weight_gradient(const W& w, const X& x) const {
    const Scalar r = (w - x).norm();
    return (r > 0 ? Scalar(-gamma) * value(w, x) / r : 0) * (w - x);
  }

  /// k for an array of squared distances.
  template <class A, class Scalar = typename A::Scalar>
  [[nodiscard]] A from_squared_distance(const A& d2) const {
    return detail::exp_of_negative<A>(d2.sqrt() * Scalar(-gamma));
  }
  /// dk by the squared distance, given k.
  template <class A, class Scalar = typename A::Scalar>
  [[nodiscard]] A squared_distance_slope(const A& d2, const A& k) const {
    return k * Scalar(-gamma / 2) * (d2.sqrt() / d2.max(std::numeric_limits<Scalar>::min()));
  }
  /// Writes dk by each real parameter, in their order.
  template <class A>
  void parameter_slopes(const A& d2, const A& k, A* out) const {
    out[0] = -k * d2.sqrt();
  }

  /// Its name in model files and messages.
  static constexpr std::string_view name = "laplacian";
  /// Lists the parameters by name, for files and searches.
  static void parameters(auto& self, auto&& visit) { visit("gamma", self.gamma); }
  /// Those that `adapt` sets.
  static constexpr std::array adapted_parameters{"gamma"};
  /// Chooses the scale from the data.
  void adapt(const DataScale& scale) { gamma = 1 / std::sqrt(scale.variance); }
  /// Throws `InvalidParameter` for a value out of range.
  void validate() const { require_positive("Laplacian::gamma", gamma); }
};

template <>
inline constexpr bool detail::falls_with_distance<Laplacian> = true;

}  // namespace kmlp
