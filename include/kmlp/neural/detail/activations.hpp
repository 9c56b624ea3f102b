#pragma once
#include <kmlp/detail/simd/isa.hpp>
#include <kmlp/neural/detail/workspace.hpp>
#include <kmlp/neural/options.hpp>

/// The tuned loops over the units of a layer. Each `width` is a whole number of packs.
namespace kmlp::detail::inline KMLP_ISA {

/// Replaces each kernel value k by z(k), and multiplies its derivative by z'(k).
template <class Scalar>
void apply_activation(Activation activation, UnitValues<Scalar> units);

/// Replaces the first `count` kernel values k by exp(k) over the sum of these.
template <class Scalar>
void apply_softmax(Index count, UnitValues<Scalar> units);

/// Sets theta_0 = 1 and the padding to 0, and gives both the derivative 0, so that neither learns.
template <class Scalar>
void set_bias_and_padding(const Scalar* is_unit, const Scalar* is_bias, UnitValues<Scalar> units);

/// deltas *= ratio derivatives.
template <class Scalar>
void errors_to_deltas(Scalar ratio, UnitValues<Scalar> units);

/// values *= factors, element by element.
template <class Scalar>
void multiply_each(Scalar* values, const Scalar* factors, Index width);

/// sums += a b, element by element.
template <class Scalar>
void add_products(const Scalar* a, const Scalar* b, Index width, Scalar* sums);

/// |values|^2, for `size` values that are padded with zeros to whole packs.
template <class Scalar>
[[nodiscard]] Scalar padded_squared_norm(const Scalar* values, Index size);

}  // namespace kmlp::detail::inline KMLP_ISA

#ifndef KMLP_COMPILED
#include <kmlp/neural/detail/activations.ipp>
#endif
