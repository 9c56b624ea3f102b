#pragma once
#include <kmlp/detail/simd/pack.hpp>
#include <kmlp/detail/simd/vector_math.hpp>
#include <kmlp/neural/detail/workspace.hpp>
#include <limits>

namespace kmlp::detail::inline KMLP_ISA {

template <class Scalar>
struct ValueAndDerivative {
  Pack<Scalar> value;
  Pack<Scalar> derivative;
};

/// z(k) and z'(k), which is written as a function of z, as below equation (13) of the paper. A
/// softmax is no function of one unit, and is left to `apply_softmax`.
template <class Scalar>
[[nodiscard]] ValueAndDerivative<Scalar> activated(Activation activation, const Pack<Scalar>& k) {
  using P = Pack<Scalar>;
  if (activation == Activation::logistic) {
    const P z = flush_tiny<Scalar>(logistic(k));
    return {z, (Scalar(1) - z) * z};
  }
  if (activation == Activation::tanh) {
    const P z = flush_tiny<Scalar>(detail::tanh(k));
    return {z, Scalar(1) - z * z};
  }
  if (activation == Activation::relu) {
    // z' = 1 where z > 0. Any such z that `flush_tiny` leaves, times the largest number, is over 1.
    const P z = flush_tiny<Scalar, P>(k.max(Scalar(0)));
    return {z, (z * std::numeric_limits<Scalar>::max()).min(Scalar(1))};
  }
  return {flush_tiny<Scalar>(k), broadcast<Scalar>(1)};
}

/// Writes the activations and derivatives of the pack of units from `at` on, given their kernel's.
template <class Scalar>
void store_activations(const UnitSettings<Scalar>& settings, const ValueAndDerivative<Scalar>& k,
                       const UnitValues<Scalar>& units, Index at) {
  ValueAndDerivative<Scalar> z = activated(settings.activation, k.value);
  z.derivative = flush_tiny<Scalar, Pack<Scalar>>(k.derivative * z.derivative);
  // theta_0 = 1 and the padding is 0. Both get the derivative 0, so that neither learns.
  if (settings.is_unit != nullptr) {
    const Pack<Scalar> is_unit = load(settings.is_unit + at);
    z.value = z.value * is_unit + load(settings.is_bias + at);
    z.derivative *= is_unit;
  }
  store(units.activations() + at, z.value);
  store(units.derivatives() + at, z.derivative);
}

}  // namespace kmlp::detail::inline KMLP_ISA
