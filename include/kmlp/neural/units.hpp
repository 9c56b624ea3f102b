#pragma once
#include <kmlp/core/pack.hpp>
#include <kmlp/core/vector_math.hpp>
#include <kmlp/kernels/concepts.hpp>
#include <kmlp/neural/options.hpp>

/// What the units of a layer compute from their sums, a pack of units at a time.
namespace kmlp::detail {

/// A layer's working values for one pattern, each padded to whole packs.
template <class Scalar>
struct UnitState {
  explicit UnitState(Index width = 0) : storage_(RowMatrix<Scalar>::Zero(4, width)) {}

  [[nodiscard]] Index width() const { return storage_.cols(); }
  /// Dot products or squared distances.
  [[nodiscard]] Scalar* sums() { return storage_.data(); }
  /// The units' outputs.
  [[nodiscard]] Scalar* values() { return sums() + width(); }
  /// The factor that turns an error at the output into the step g of `sweeps.hpp`.
  [[nodiscard]] Scalar* slopes() { return sums() + 2 * width(); }
  /// First the errors times the learning rate, then the steps g.
  [[nodiscard]] Scalar* steps() { return sums() + 3 * width(); }

 private:
  RowMatrix<Scalar> storage_;
};

/// values = f(sums), and its slopes.
template <class Kernel, class Scalar>
KMLP_TUNED void apply_kernel(const Kernel& given, UnitState<Scalar>& units) {
  const Kernel kernel = given;  // a copy that the stores cannot alias
  constexpr Scalar factor = DistanceKernel<Kernel, Scalar> ? 2 : 1;
  const Index width = units.width();
  const Scalar* sums = units.sums();
  Scalar* values = units.values();
  Scalar* slopes = units.slopes();
  for (Index at = 0; at < width; at += pack_size<Scalar>) {
    const Pack<Scalar> sum = load(sums + at);
    const Pack<Scalar> value = value_from_sums(kernel, sum);
    store(values + at, value);
    store(slopes + at,
          flush_tiny<Scalar, Pack<Scalar>>(slope_from_sums(kernel, sum, value) * factor));
  }
}

/// values = z(values), with the slopes multiplied by z'.
template <class Scalar>
KMLP_TUNED void apply_activation(Activation activation, UnitState<Scalar>& units) {
  using P = Pack<Scalar>;
  const Index width = units.width();
  Scalar* values = units.values();
  Scalar* slopes = units.slopes();
  const auto apply = [&](const auto& function, const auto& derivative) {
    for (Index at = 0; at < width; at += pack_size<Scalar>) {
      const P z = flush_tiny<Scalar>(function(load(values + at)));
      store(values + at, z);
      store(slopes + at, flush_tiny<Scalar, P>(load(slopes + at) * derivative(z)));
    }
  };
  switch (activation) {
    case Activation::logistic:
      return apply([](const P& k) { return logistic(k); },
                   [](const P& z) -> P { return (Scalar(1) - z) * z; });
    case Activation::tanh:
      return apply([](const P& k) { return detail::tanh(k); },
                   [](const P& z) -> P { return Scalar(1) - z * z; });
    case Activation::identity:
      return apply([](const P& k) { return k; }, [](const P&) { return broadcast<Scalar>(1); });
  }
}

/// Makes the hidden layer's first value the constant 1 and its padding 0, and keeps both still.
/// `is_unit` is 1 for real units and `is_bias` for the first; both are 0 elsewhere.
template <class Scalar>
KMLP_TUNED void apply_bias(const Scalar* is_unit, const Scalar* is_bias, UnitState<Scalar>& units) {
  const auto mend = [&](Index at) {
    const Pack<Scalar> keep = load(is_unit + at);
    store<Scalar>(units.values() + at, load(units.values() + at) * keep + load(is_bias + at));
    store<Scalar>(units.slopes() + at, load(units.slopes() + at) * keep);
  };
  mend(0);
  mend(units.width() - pack_size<Scalar>);
}

/// steps *= slopes.
template <class Scalar>
KMLP_TUNED void errors_to_steps(UnitState<Scalar>& units) {
  const Index width = units.width();
  const Scalar* slopes = units.slopes();
  Scalar* steps = units.steps();
  for (Index at = 0; at < width; at += pack_size<Scalar>) {
    store(steps + at, flush_tiny<Scalar, Pack<Scalar>>(load(steps + at) * load(slopes + at)));
  }
}

}  // namespace kmlp::detail
