#pragma once
#include <algorithm>
#include <cstring>
#include <kmlp/detail/simd/pack.hpp>
#include <kmlp/detail/simd/vector_math.hpp>
#include <kmlp/detail/util/finite.hpp>
#include <kmlp/neural/detail/activations.hpp>
#include <limits>

namespace kmlp::detail::inline KMLP_ISA {

template <class Scalar>
KMLP_TUNED void apply_activation(Activation activation, UnitValues<Scalar> units) {
  using P = Pack<Scalar>;
  // Each derivative is written as a function of z, as below equation (13) of the paper.
  const auto apply = [units](const auto& function, const auto& derivative) {
    for (Index at = 0; at < units.width; at += pack_size<Scalar>) {
      const P z = flush_tiny<Scalar>(function(load(units.activations() + at)));
      store(units.activations() + at, z);
      store(units.derivatives() + at,
            flush_tiny<Scalar, P>(load(units.derivatives() + at) * derivative(z)));
    }
  };
  switch (activation) {
    case Activation::logistic:  // z' = z (1 - z)
      return apply([](const P& k) { return logistic(k); },
                   [](const P& z) -> P { return (Scalar(1) - z) * z; });
    case Activation::tanh:  // z' = 1 - z^2
      return apply([](const P& k) { return detail::tanh(k); },
                   [](const P& z) -> P { return Scalar(1) - z * z; });
    case Activation::relu:
      // z' = 1 where z > 0. Any such z that `flush_tiny` leaves, times the largest number, is
      // over 1.
      return apply(
          [](const P& k) -> P { return k.max(Scalar(0)); },
          [](const P& z) -> P { return (z * std::numeric_limits<Scalar>::max()).min(Scalar(1)); });
    case Activation::identity:
    case Activation::softmax:
      return apply([](const P& k) { return k; }, [](const P&) { return broadcast<Scalar>(1); });
  }
}

template <class Scalar>
KMLP_TUNED void apply_softmax(Index count, UnitValues<Scalar> units) {
  Scalar* y = units.activations();
  const Scalar largest = *std::max_element(y, y + count);
  // A logit that has overflowed makes every output NaN, which all bits set are.
  for (Index i = 0; i < count; ++i) {
    if (is_finite(y[i])) continue;
    std::memset(y, 0xFF, static_cast<std::size_t>(count) * sizeof(Scalar));
    return;
  }

  // y_i = exp(k_i - largest) / sum_j exp(k_j - largest)
  for (Index at = 0; at < count; at += pack_size<Scalar>)
    store(y + at, exp_of_negative<Pack<Scalar>>((load(y + at) - largest).min(Scalar(0))));
  Scalar sum = 0;
  for (Index i = 0; i < count; ++i) sum += y[i];
  for (Index at = 0; at < count; at += pack_size<Scalar>) store<Scalar>(y + at, load(y + at) / sum);
}

template <class Scalar>
KMLP_TUNED void set_bias_and_padding(const Scalar* is_unit, const Scalar* is_bias,
                                     UnitValues<Scalar> units) {
  const auto mask = [&](Index at) {
    const Pack<Scalar> keep = load(is_unit + at);
    store<Scalar>(units.activations() + at,
                  load(units.activations() + at) * keep + load(is_bias + at));
    store<Scalar>(units.derivatives() + at, load(units.derivatives() + at) * keep);
  };
  // The bias lies in the first pack, and all padding in the last.
  mask(0);
  mask(units.width - pack_size<Scalar>);
}

template <class Scalar>
KMLP_TUNED void errors_to_deltas(Scalar ratio, UnitValues<Scalar> units) {
  for (Index at = 0; at < units.width; at += pack_size<Scalar>) {
    const Pack<Scalar> factor = load(units.derivatives() + at) * ratio;
    store(units.deltas() + at,
          flush_tiny<Scalar, Pack<Scalar>>(load(units.deltas() + at) * factor));
  }
}

template <class Scalar>
KMLP_TUNED void multiply_each(Scalar* values, const Scalar* factors, Index width) {
  for (Index at = 0; at < width; at += pack_size<Scalar>)
    store<Scalar>(values + at, load(values + at) * load(factors + at));
}

template <class Scalar>
KMLP_TUNED void add_products(const Scalar* a, const Scalar* b, Index width, Scalar* sums) {
  for (Index at = 0; at < width; at += pack_size<Scalar>)
    store<Scalar>(sums + at, load(sums + at) + load(a + at) * load(b + at));
}

template <class Scalar>
KMLP_TUNED Scalar padded_squared_norm(const Scalar* values, Index size) {
  return padded_dot(values, values, size);
}

}  // namespace kmlp::detail::inline KMLP_ISA
