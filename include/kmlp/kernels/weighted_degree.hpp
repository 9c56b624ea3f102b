#pragma once
#include <algorithm>
#include <cstdint>
#include <kmlp/core/error.hpp>
#include <string>
#include <string_view>

namespace kmlp {

/// Weighted-degree kernel (Rätsch and Sonnenburg, 2004), for aligned strings. It counts the equal
/// words that stand at the same place in both, and gives one of d <= `degree` bytes the weight
/// 2 (degree - d + 1) / (degree (degree + 1)). Positive semi-definite.
struct WeightedDegree {
  /// What it compares.
  using Sample = std::string;

  int degree = 3;  ///< At least 1.

  /// Where a run of r matches ends, the words of 1 .. min(r, degree) bytes match.
  [[nodiscard]] double value(std::string_view a, std::string_view b) const {
    const std::int64_t most = degree;
    std::int64_t run = 0;
    std::int64_t sum = 0;
    for (std::size_t i = 0; i < std::min(a.size(), b.size()); ++i) {
      run = std::min(run + 1, most) * static_cast<std::int64_t>(a[i] == b[i]);
      sum += run * (2 * most + 1 - run);
    }
    return static_cast<double>(sum) / static_cast<double>(most * (most + 1));
  }

  /// Its name in model files and messages.
  static constexpr std::string_view name = "weighted-degree";
  /// Lists the parameters by name, for files and searches.
  static void parameters(auto& self, auto&& visit) { visit("degree", self.degree); }
  /// Throws `InvalidParameter` for a value out of range.
  void validate() const { require_at_least("WeightedDegree::degree", degree, 1); }
};

}  // namespace kmlp
