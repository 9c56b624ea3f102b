#pragma once
#include <kmlp/detail/simd/isa.hpp>
#include <kmlp/neural/detail/workspace.hpp>
#include <kmlp/neural/options.hpp>

/// The tuned loops over the units of a layer. Each `width` is a whole number of packs.
namespace kmlp::detail::inline KMLP_ISA {

/// Replaces each kernel value k by z(k), and multiplies its derivative by z'(k).
template <class Scalar>
void apply_activation(const UnitSettings<Scalar>& settings, UnitValues<Scalar> units);

/// Replaces the first `count` kernel values k by exp(k) over the sum of these.
template <class Scalar>
void apply_softmax(Index count, UnitValues<Scalar> units);

/// deltas *= ratio derivatives.
template <class Scalar>
void errors_to_deltas(Scalar ratio, UnitValues<Scalar> units);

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
