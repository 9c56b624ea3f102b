#pragma once
#include <algorithm>
#include <cmath>
#include <functional>
#include <kmlp/core/error.hpp>
#include <kmlp/detail/util/checks.hpp>
#include <vector>

namespace kmlp::detail {

/// A rising function that a scaler applies after its `ColumnScale`: smooth clipping if it has a
/// limit, straight lines through points if it has those, and otherwise the identity.
struct ColumnCurve {
  double limit = 0;
  std::vector<double> knots{};   ///< Rising. Beyond them the function is constant.
  std::vector<double> values{};  ///< Rising, one for each knot.

  [[nodiscard]] double apply(double z) const {
    // z / sqrt(1 + (z / limit)^2)
    if (limit > 0) return is_finite(z * z) ? z / stretch(z) : std::copysign(limit, z);
    return knots.empty() ? z : interpolate(knots, values, z);
  }

  [[nodiscard]] double undo(double u) const {
    if (limit == 0) return knots.empty() ? u : interpolate(values, knots, u);
    if (std::abs(u) >= limit)
      throw InvalidData("the scaled value ", u, " is not within the scaler's limit of ", limit);
    return u / std::sqrt(1 - (u / limit) * (u / limit));
  }

  /// The derivative of `apply`. At a knot it is that of the line to its right.
  [[nodiscard]] double slope(double z) const {
    if (limit > 0) return std::pow(stretch(z), -3);
    if (knots.empty()) return 1;
    const Index i = first_above(knots, z);
    if (i == 0 || i == std::ssize(knots)) return 0;
    return (values[i] - values[i - 1]) / (knots[i] - knots[i - 1]);
  }

  [[nodiscard]] bool is_valid() const {
    const auto rises = [](const std::vector<double>& v) {
      return all_finite(v) && std::adjacent_find(v.begin(), v.end(), std::greater<>{}) == v.end();
    };
    return is_finite(limit) && limit >= 0 && knots.size() == values.size() && rises(knots) &&
           rises(values);
  }

  static void fields(auto& self, auto&& visit) {
    visit("limit", self.limit);
    visit("knots", self.knots);
    visit("values", self.values);
  }

 private:
  [[nodiscard]] double stretch(double z) const { return std::sqrt(1 + (z / limit) * (z / limit)); }

  [[nodiscard]] static Index first_above(const std::vector<double>& rising, double x) {
    return std::upper_bound(rising.begin(), rising.end(), x) - rising.begin();
  }

  [[nodiscard]] static double interpolate(const std::vector<double>& from,
                                          const std::vector<double>& to, double x) {
    const Index i = first_above(from, x);
    if (i == 0) return to.front();
    if (i == std::ssize(from)) return to.back();
    return std::lerp(to[i - 1], to[i], (x - from[i - 1]) / (from[i] - from[i - 1]));
  }
};

}  // namespace kmlp::detail
