#pragma once
#include <algorithm>
#include <kmlp/detail/util/bulk.hpp>
#include <kmlp/preprocessing/detail/column_curve.hpp>
#include <vector>

namespace kmlp::detail {

struct RatedError {
  double difficulty = 0;
  double size = 0;  ///< |y - f(x)|
  double weight = 1;
};

/// The typical size of an error as a rising function of the difficulty: isotonic regression, by
/// pooling adjacent violators, on bins of equally many rows. Its values are positive.
[[nodiscard]] inline ColumnCurve fit_width_curve(std::vector<RatedError> errors) {
  constexpr Index most_bins = 20;
  constexpr Index least_rows_per_bin = 25;
  constexpr double tame_share = 0.99;   // Larger errors are cut to this quantile.
  constexpr double least_width = 0.02;  // Of the largest.

  std::vector<WeightedValue> sizes;
  sizes.reserve(errors.size());
  for (const RatedError& error : errors) sizes.push_back({error.size, error.weight});
  const double largest_size = weighted_quantile(sizes, tame_share);
  std::sort(errors.begin(), errors.end(),
            [](const RatedError& a, const RatedError& b) { return a.difficulty < b.difficulty; });

  const auto pooled = [](const RatedError& a, const RatedError& b) {
    const double share = b.weight / (a.weight + b.weight);
    return RatedError{std::lerp(a.difficulty, b.difficulty, share),
                      std::lerp(a.size, b.size, share), a.weight + b.weight};
  };
  const Index rows = std::ssize(errors);
  const Index count = std::clamp<Index>(rows / least_rows_per_bin, 1, most_bins);
  std::vector<RatedError> bins;
  for (Index number = 0; number < count; ++number) {
    RatedError bin{.weight = 0};
    for (Index i = rows * number / count; i < rows * (number + 1) / count; ++i) {
      errors[i].size = std::min(errors[i].size, largest_size);
      bin = pooled(bin, errors[i]);
    }
    while (!bins.empty() &&
           (bins.back().size >= bin.size || bins.back().difficulty >= bin.difficulty)) {
      bin = pooled(bins.back(), bin);
      bins.pop_back();
    }
    bins.push_back(bin);
  }

  ColumnCurve curve;
  const double floor = bins.back().size > 0 ? least_width * bins.back().size : 1;
  for (const RatedError& bin : bins) {
    curve.knots.push_back(bin.difficulty);
    curve.values.push_back(bin.size + floor);
  }
  return curve;
}

}  // namespace kmlp::detail
