#pragma once
#include <kmlp/core/types.hpp>
#include <kmlp/detail/simd/pack.hpp>
#include <string_view>

namespace kmlp {

/// Linear kernel, k(w, x) = w.x. With it a Kernel MLP is the ordinary multilayer perceptron.
struct Linear {
  /// k(w, x).
  template <class W, class X, class Scalar = typename W::Scalar>
  [[nodiscard]] Scalar value(const W& w, const X& x) const {
    return w.dot(x);
  }
  /// dk/dw = x.
  template <class W, class X, class Scalar = typename W::Scalar>
  [[nodiscard]] ColumnVector<Scalar> weight_gradient(const W& /*w*/, const X& x) const {
    return x;
  }

  /// k for an array of dot products.
  template <class A>
  [[nodiscard]] A from_dot_product(const A& dot) const {
    return dot;
  }
  /// dk by the dot product, given k.
  template <class A>
  [[nodiscard]] A dot_product_slope(const A& /*dot*/, const A& /*k*/) const {
    return detail::filled<A>(1);
  }

  /// Writes dk by each real parameter, in their order.
  template <class A>
  void parameter_slopes(const A& /*dot*/, const A& /*k*/, A* /*out*/) const {}

  /// Its name in model files and messages.
  static constexpr std::string_view name = "linear";
  /// Lists the parameters by name, for files and searches.
  static void parameters(auto& /*self*/, auto&& /*visit*/) {}
};

}  // namespace kmlp
