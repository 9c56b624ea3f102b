#pragma once
#include <algorithm>
#include <cstring>
#include <kmlp/detail/simd/pack.hpp>
#include <kmlp/detail/simd/vector_math.hpp>
#include <kmlp/detail/util/finite.hpp>
#include <kmlp/neural/detail/activations.hpp>
#include <kmlp/neural/detail/unit_function.hpp>

namespace kmlp::detail::inline KMLP_ISA {

template <class Scalar>
KMLP_TUNED void apply_activation(const UnitSettings<Scalar>& settings, UnitValues<Scalar> units) {
  for (Index at = 0; at < units.width; at += pack_size<Scalar>) {
    store_activations(settings, {load(units.activations() + at), load(units.derivatives() + at)},
                      units, at);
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
KMLP_TUNED void errors_to_deltas(Scalar ratio, UnitValues<Scalar> units) {
  for (Index at = 0; at < units.width; at += pack_size<Scalar>) {
    const Pack<Scalar> factor = load(units.derivatives() + at) * ratio;
    store(units.deltas() + at,
          flush_tiny<Scalar, Pack<Scalar>>(load(units.deltas() + at) * factor));
  }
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
