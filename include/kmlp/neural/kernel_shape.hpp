#pragma once
#include <algorithm>
#include <cmath>
#include <functional>
#include <kmlp/core/types.hpp>
#include <kmlp/neural/options.hpp>

namespace kmlp::detail {

/// How a kernel behaves, as its values along one line show. The start and the learning rates follow
/// from this, so they suit a user's kernel as they do a built-in one.
struct KernelShape {
  bool is_local = false;  ///< A function of w - x, so that w is a centre.
  bool is_linear = false;
  bool is_bounded = false;
  double at_zero = 0;  ///< The value at the distance, or the dot product, 0.
  double low = 0;      ///< The range of the values seen.
  double high = 0;
  double change = 1;  ///< A clear change of the value: 38% of the range, as in tanh(1), or else 1.
  double reach = 1;   ///< The distance, or the dot product, that brings it about.

  /// `value(a, b)` is k(a u, b u) for one unit vector u.
  explicit KernelShape(const std::function<double(double, double)>& value) : at_zero(value(0, 0)) {
    constexpr double far = 1e9;
    is_local = value(1, 1) == at_zero && value(far, far) == at_zero;
    const auto profile = [&](double r) {
      const double root = std::sqrt(std::abs(r));
      return is_local ? value(0, r) : value(root, std::copysign(root, r));
    };
    const auto change_at = [&](double r) {
      return (std::abs(profile(r) - at_zero) + std::abs(profile(-r) - at_zero)) / 2;
    };
    const double end = is_local ? far : far * far;
    const double growth = change_at(2 * end) / change_at(end);
    is_linear = !is_local && std::abs(growth - 2) < 0.01;
    low = high = at_zero;
    double near_range = 0;
    for (double at = 1 / end; at < end; at *= 3) {
      low = std::min({low, profile(at), profile(-at)});
      high = std::max({high, profile(at), profile(-at)});
      if (at < end / 100) near_range = high - low;
    }
    is_bounded = std::isfinite(high - low) && high > low && high - low <= 2 * near_range;
    if (is_bounded) change = 0.38 * (high - low);
    double r = 1 / end;
    while (r < end && !(change_at(r) >= change)) r *= 4;
    if (r >= end) return;
    for (double step = 2; step > 1.01; step = std::sqrt(step)) {
      if (change_at(r / step) >= change) r /= step;
    }
    reach = r;
  }

  /// A hidden layer must be neither linear nor free to overflow.
  [[nodiscard]] Activation activation() const {
    if (is_local || is_bounded) return Activation::identity;
    return is_linear ? Activation::relu : Activation::tanh;
  }
};

/// The shape of `kernel` on vectors of `size` elements.
template <class Scalar, class Kernel>
[[nodiscard]] KernelShape shape_of(const Kernel& kernel, Index size) {
  const auto along = [size](double length) -> ColumnVector<Scalar> {
    const double element = length / std::sqrt(static_cast<double>(size));
    return ColumnVector<Scalar>::Constant(size, static_cast<Scalar>(element));
  };
  return KernelShape([&](double a, double b) {
    const ColumnVector<Scalar> w = along(a);
    const ColumnVector<Scalar> x = along(b);
    return static_cast<double>(kernel.value(w, x));
  });
}

}  // namespace kmlp::detail
