#pragma once
#include <algorithm>
#include <cmath>
#include <kmlp/core/types.hpp>
#include <kmlp/detail/util/finite.hpp>
#include <kmlp/neural/detail/passes.hpp>
#include <kmlp/neural/options.hpp>
#include <vector>

namespace kmlp::detail {

/// How a kernel behaves, as its values along one line show. The initial weights and the learning
/// rates follow from this, so they suit a user's kernel as they do a built-in one.
struct KernelShape {
  bool is_local = false;  ///< Whether it is a function of w - x, so that w is a centre.
  bool is_linear = false;
  bool is_bounded = false;
  double at_zero = 0;  ///< The value at the distance, or the dot product, 0.
  double low = 0;      ///< The least and the greatest value seen.
  double high = 0;
  double change = 1;  ///< A clear change of the value: a share of a bounded range, or else 1.
  double reach = 1;   ///< The distance, or the dot product, that brings that change about.

  /// The default activation of hidden units, which must be neither linear nor free to overflow.
  [[nodiscard]] Activation activation() const {
    if (is_local || is_bounded) return Activation::identity;
    return is_linear ? Activation::relu : Activation::tanh;
  }
};

/// The constants of `shape_of`.
namespace shape_constants {
/// Vectors from 1 / longest to this long are tried. Their squares are still finite in `float`.
inline constexpr double longest = 1e9;
/// A linear kernel doubles when a large dot product does, to within this.
inline constexpr double linearity_tolerance = 0.01;
/// The ratio of one argument to the one before, when the range of the values is scanned.
inline constexpr double range_step = 3;
/// A kernel is bounded if the last factor of `tail` in its argument at most doubles its range.
inline constexpr double tail = 100;
/// tanh(1) - tanh(0) is this share of tanh's range, so the reach of tanh is 1.
inline constexpr double clear_change = 0.38;
/// The reach is bracketed in steps of this factor, and then bisected down to the second factor.
inline constexpr double reach_step = 4;
inline constexpr double reach_precision = 1.01;
}  // namespace shape_constants

/// The least r below `end` at which `change_at(r)` attains `change`, or 1 if there is none.
[[nodiscard]] double reach_of(const auto& change_at, double change, double end) {
  using namespace shape_constants;
  double r = 1 / end;
  while (r < end && !(change_at(r) >= change)) r *= reach_step;
  if (r >= end) return 1;
  for (double step = std::sqrt(reach_step); step > reach_precision; step = std::sqrt(step)) {
    if (change_at(r / step) >= change) r /= step;
  }
  return r;
}

/// The shape of the kernel that `kernel_value(w, x)` computes on arrays of `size` scalars.
template <class Scalar>
[[nodiscard]] KernelShape shape_of(const auto& kernel_value, Index size) {
  using namespace shape_constants;
  // k(a u, b u), for the unit vector u whose elements are all equal.
  std::vector<Scalar> w(size);
  std::vector<Scalar> x(size);
  const auto value = [&](double a, double b) -> double {
    const double root = std::sqrt(static_cast<double>(size));
    std::fill(w.begin(), w.end(), static_cast<Scalar>(a / root));
    std::fill(x.begin(), x.end(), static_cast<Scalar>(b / root));
    return kernel_value(w.data(), x.data());
  };

  KernelShape shape{.at_zero = value(0, 0)};
  shape.is_local = value(1, 1) == shape.at_zero && value(longest, longest) == shape.at_zero;

  // The kernel as a function of the signed distance, or of the dot product, r.
  const auto profile = [&](double r) {
    const double root = std::sqrt(std::abs(r));
    return shape.is_local ? value(0, r) : value(root, std::copysign(root, r));
  };
  const auto change_at = [&](double r) {
    return (std::abs(profile(r) - shape.at_zero) + std::abs(profile(-r) - shape.at_zero)) / 2;
  };
  const double end = shape.is_local ? longest : longest * longest;
  const double growth = change_at(2 * end) / change_at(end);
  shape.is_linear = !shape.is_local && std::abs(growth - 2) < linearity_tolerance;

  shape.low = shape.at_zero;
  shape.high = shape.at_zero;
  double range_before_tail = 0;
  for (double r = 1 / end; r < end; r *= range_step) {
    for (const double k : {profile(r), profile(-r)}) {
      shape.low = std::min(shape.low, k);
      shape.high = std::max(shape.high, k);
    }
    if (r < end / tail) range_before_tail = shape.high - shape.low;
  }
  const double range = shape.high - shape.low;
  shape.is_bounded = is_finite(range) && range > 0 && range <= 2 * range_before_tail;

  if (shape.is_bounded) shape.change = clear_change * range;
  shape.reach = reach_of(change_at, shape.change, end);
  return shape;
}

/// The shape of one of a network's kernels, on vectors of `size` elements.
template <class Scalar>
[[nodiscard]] KernelShape shape_of(const Passes<Scalar>& passes, KernelRole role, Index size) {
  return shape_of<Scalar>(
      [&](const Scalar* w, const Scalar* x) { return passes.kernel_value(role, w, x, size); },
      size);
}

}  // namespace kmlp::detail
