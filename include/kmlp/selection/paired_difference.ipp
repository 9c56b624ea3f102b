#pragma once
#include <cmath>
#include <kmlp/detail/util/statistics.hpp>
#include <kmlp/selection/paired_difference.hpp>
#include <numbers>

namespace kmlp {
namespace detail {

/// P(|t| <= sqrt(nu) tan(theta)) for Student's t with nu degrees of freedom (Abramowitz and Stegun,
/// 26.7.3 and 26.7.4).
inline double student_central_mass(double theta, Index nu) {
  const bool is_odd = nu % 2 == 1;
  const double cosine = std::cos(theta);
  // Odd: cos + (2/3) cos^3 + (2 4 / 3 5) cos^5 + ...  Even: 1 + (1/2) cos^2 + (1 3 / 2 4) cos^4 +
  // ...
  double series = 0;
  double term = is_odd ? cosine : 1;
  for (Index power = is_odd ? 1 : 0; power <= nu - 2; power += 2) {
    series += term;
    term *= cosine * cosine * static_cast<double>(power + 1) / static_cast<double>(power + 2);
  }
  return is_odd ? 2 / std::numbers::pi * (theta + std::sin(theta) * series)
                : std::sin(theta) * series;
}

/// The t for which P(|T| <= t) = level, by bisection.
inline double student_critical_value(double level, Index nu) {
  constexpr int halvings = 60;
  double low = 0;
  double high = std::numbers::pi / 2;
  for (int i = 0; i < halvings; ++i) {
    const double middle = (low + high) / 2;
    (student_central_mass(middle, nu) < level ? low : high) = middle;
  }
  return std::sqrt(static_cast<double>(nu)) * std::tan(low);
}

}  // namespace detail

KMLP_INLINE PairedDifference paired_difference(const CrossValidation& first,
                                               const CrossValidation& second, double level) {
  detail::require_share("level", level);
  if (first.folds != second.folds || first.scores.size() != first.folds.size() ||
      second.scores.size() != second.folds.size())
    throw InvalidParameter("a paired difference needs two cross-validations on the same folds");
  std::vector<double> differences;
  double test_rows = 0;
  double training_rows = 0;
  for (std::size_t i = 0; i < first.folds.size(); ++i) {
    if (detail::is_nan(first.scores[i]) || detail::is_nan(second.scores[i])) continue;
    differences.push_back(first.scores[i] - second.scores[i]);
    test_rows += static_cast<double>(first.folds[i].test.size());
    training_rows += static_cast<double>(first.folds[i].train.size());
  }
  if (differences.size() < 2)
    throw InvalidParameter("a paired difference needs at least two folds with a score");

  // variance of the mean = (1 / J + n_test / n_train) s^2, for J folds with the sample variance s^2
  const auto folds = static_cast<double>(differences.size());
  const double deviation = detail::summarize_columns<double>(differences)[0].deviation;
  const double sample_variance = deviation * deviation * folds / (folds - 1);
  const double radius = detail::student_critical_value(level, std::ssize(differences) - 1) *
                        std::sqrt((1 / folds + test_rows / training_rows) * sample_variance);
  const double mean = first.mean - second.mean;
  return {mean, mean - radius, mean + radius};
}

}  // namespace kmlp
