#pragma once
#include <algorithm>
#include <kmlp/core/error.hpp>
#include <kmlp/core/pack.hpp>
#include <kmlp/core/vector_math.hpp>
#include <kmlp/kernels/concepts.hpp>
#include <kmlp/neural/options.hpp>
#include <limits>

/// What the units of a layer compute from their sums, a pack of units at a time.
namespace kmlp::detail {

/// Calls `action.operator()<form>(concrete kernel)` with the form that backpropagation can use.
template <class Scalar>
decltype(auto) with_gradient_form(const auto& kernel, const auto& action) {
  return with_concrete(kernel, [&]<class K>(const K& concrete) {
    return action.template operator()<gradient_form<K, Scalar>>(concrete);
  });
}

template <class Kernel, class Scalar>
[[nodiscard]] ColumnVector<Scalar> checked_gradient(const Kernel& kernel,
                                                    const ColumnVector<Scalar>& w,
                                                    const ColumnVector<Scalar>& x) {
  ColumnVector<Scalar> gradient = kernel.weight_gradient(w, x);
  if (gradient.size() != w.size()) {
    throw InvalidParameter("the kernel's weight_gradient returned ", gradient.size(),
                           " values for ", w.size(), " weights");
  }
  return gradient;
}

/// A layer's working values for one pattern, or for a block of them, each padded to whole packs.
template <class Scalar>
struct UnitState {
  explicit UnitState(Index width = 0, Index patterns = 1, Index features = 0)
      : storage_(RowMatrix<Scalar>::Zero(4 * patterns, width)), rooms_(2, features) {}

  [[nodiscard]] Index width() const { return storage_.cols(); }
  /// From the values of one pattern to those of the next.
  [[nodiscard]] Index stride() const { return 4 * width(); }
  void select(Index pattern) { offset_ = pattern * stride(); }

  /// Dot products or squared distances.
  [[nodiscard]] Scalar* sums() { return storage_.data() + offset_; }
  /// The units' outputs.
  [[nodiscard]] Scalar* values() { return sums() + width(); }
  /// The factor that turns an error at the output into the step g of `sweeps.hpp`.
  [[nodiscard]] Scalar* slopes() { return sums() + 2 * width(); }
  /// First the errors times the learning rate, then the steps g.
  [[nodiscard]] Scalar* steps() { return sums() + 3 * width(); }

  /// Two rooms for a sample.
  [[nodiscard]] Scalar* room(Index i) { return &rooms_(i, 0); }

 private:
  RowMatrix<Scalar> storage_;
  RowMatrix<Scalar> rooms_;
  Index offset_ = 0;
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
    case Activation::relu:
      return apply(
          [](const P& k) -> P { return k.max(Scalar(0)); },
          // 1 for any z > 0 that `flush_tiny` leaves
          [](const P& z) -> P { return (z * std::numeric_limits<Scalar>::max()).min(Scalar(1)); });
    case Activation::identity:
    case Activation::softmax:
      return apply([](const P& k) { return k; }, [](const P&) { return broadcast<Scalar>(1); });
  }
}

/// values = exp(values) / their sum, over the first `count`.
template <class Scalar>
KMLP_TUNED void apply_softmax(Index count, UnitState<Scalar>& units) {
  Scalar* values = units.values();
  const Scalar largest = *std::max_element(values, values + count);
  Scalar poison = 0;  // NaN if a value has overflowed
  for (Index i = 0; i < count; ++i) poison += 0 * values[i];
  for (Index at = 0; at < count; at += pack_size<Scalar>) {
    store(values + at, exp_of_negative<Pack<Scalar>>((load(values + at) - largest).min(Scalar(0))));
  }
  Scalar sum = poison;
  for (Index i = 0; i < count; ++i) sum += values[i];
  for (Index at = 0; at < count; at += pack_size<Scalar>)
    store<Scalar>(values + at, load(values + at) / sum);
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

template <class Scalar>
KMLP_TUNED void multiply(Scalar* values, const Scalar* factors, Index width) {
  for (Index at = 0; at < width; at += pack_size<Scalar>) {
    store<Scalar>(values + at, load(values + at) * load(factors + at));
  }
}

/// steps *= ratio slopes.
template <class Scalar>
KMLP_TUNED void errors_to_steps(Scalar ratio, UnitState<Scalar>& units) {
  const Index width = units.width();
  const Scalar* slopes = units.slopes();
  Scalar* steps = units.steps();
  for (Index at = 0; at < width; at += pack_size<Scalar>) {
    store(steps + at,
          flush_tiny<Scalar, Pack<Scalar>>(load(steps + at) * (load(slopes + at) * ratio)));
  }
}

/// totals += steps sums.
template <class Scalar>
KMLP_TUNED void add_width_steps(UnitState<Scalar>& units, Scalar* totals) {
  const Index width = units.width();
  const Scalar* sums = units.sums();
  const Scalar* steps = units.steps();
  for (Index at = 0; at < width; at += pack_size<Scalar>) {
    store<Scalar>(totals + at, load(totals + at) + load(steps + at) * load(sums + at));
  }
}

}  // namespace kmlp::detail
