#pragma once
#include <algorithm>
#include <cmath>
#include <kmlp/detail/util/checks.hpp>
#include <kmlp/detail/util/finite.hpp>
#include <kmlp/detail/util/function_ref.hpp>
#include <limits>
#include <numeric>
#include <optional>
#include <vector>

namespace kmlp::detail {

/// The equations of kernel ridge regression for one output, given any way to apply A^-1:
///
///     A c + b 1 = y,   1'c = 0        or, without an intercept,   A c = y.
class RidgeSystem {
 public:
  using Vector = std::vector<double>;
  using Operator = FunctionRef<Vector(const Vector&)>;

  struct Solution {
    Vector c;
    double b = 0;
  };

  RidgeSystem(Operator apply_inverse, std::size_t size, bool intercept)
      : apply_inverse_(apply_inverse),
        intercept_(intercept),
        u_(intercept ? apply_inverse(Vector(size, 1)) : Vector(size)),
        u_sum_(intercept ? sum(u_) : 1) {}

  [[nodiscard]] Solution solve(Vector y) const {
    const double mean = set_mean_aside(y);
    // v = A^-1 y,  b = 1'v / 1'u,  c = v - b u
    Vector c = apply_inverse_(y);
    const double b = intercept_ ? sum(c) / u_sum_ : 0;
    for (std::size_t i = 0; i < c.size(); ++i) c[i] -= b * u_[i];
    return {std::move(c), mean + b};
  }

  /// Iterative refinement, for an A^-1 that comes from a factor in float, while `multiply` gives
  /// A c in double. The result is as accurate as that of a factor in double. It is empty if the
  /// steps shrink too slowly, because A is ill-conditioned.
  [[nodiscard]] std::optional<Solution> solve_by_refinement(Vector y, Operator multiply) const {
    // The first solution has some relative error e, and one in double would have e times this
    // ratio. A step leaves e times its own size, so a step of this relative size is the last.
    constexpr double last_step =
        std::numeric_limits<double>::epsilon() / std::numeric_limits<float>::epsilon();
    constexpr double least_shrinking = 10;

    const double mean = set_mean_aside(y);
    Solution x = solve(y);
    for (double size_before = largest_size(x.c);;) {
      // r = y - A c - b 1
      Vector r = multiply(x.c);
      for (std::size_t i = 0; i < r.size(); ++i) r[i] = y[i] - r[i] - x.b;
      if (!all_finite(r.data(), std::ssize(r))) return std::nullopt;

      // (c, b) += the solution for the targets r
      const Solution step = solve(std::move(r));
      for (std::size_t i = 0; i < y.size(); ++i) x.c[i] += step.c[i];
      x.b += step.b;

      const double size = largest_size(step.c);
      if (size <= last_step * largest_size(x.c)) return Solution{std::move(x.c), mean + x.b};
      if (least_shrinking * size > size_before) return std::nullopt;
      size_before = size;
    }
  }

  /// A fit without row i would miss its target by c_i over this: (A^-1)_ii - u_i^2 / 1'u.
  [[nodiscard]] double leave_one_out_divisor(std::size_t i, double inverse_diagonal) const {
    return inverse_diagonal - u_[i] * u_[i] / u_sum_;
  }

 private:
  [[nodiscard]] static double sum(const Vector& v) {
    return std::accumulate(v.begin(), v.end(), 0.0);
  }

  [[nodiscard]] static double largest_size(const Vector& v) {
    double largest = 0;
    for (const double value : v) largest = std::max(largest, std::abs(value));
    return largest;
  }

  /// Subtracts and returns what the intercept can take, so that a large offset costs no digits.
  double set_mean_aside(Vector& y) const {
    const double mean = intercept_ ? sum(y) / static_cast<double>(y.size()) : 0;
    for (double& target : y) target -= mean;
    return mean;
  }

  Operator apply_inverse_;
  bool intercept_;
  Vector u_;      ///< A^-1 1. Without an intercept, u = 0 makes the formulas hold too.
  double u_sum_;  ///< 1'u
};

}  // namespace kmlp::detail
