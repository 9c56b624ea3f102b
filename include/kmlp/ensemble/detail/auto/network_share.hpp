#pragma once
#include <algorithm>
#include <cmath>
#include <kmlp/core/weights.hpp>
#include <kmlp/detail/util/finite.hpp>

namespace kmlp::detail {

/// The weight s of the networks in (1 - s) machines + s networks, from their held-out outputs.
///
/// The least-squares weight is noisy where the rows are few, so this is its posterior mean under a
/// normal prior. The constants are empirical: they were chosen on the tables of docs/choosing.md.
[[nodiscard]] inline double network_share(const RowMatrix<double>& machines,
                                          const RowMatrix<double>& networks,
                                          const RowMatrix<double>& truth,
                                          const SampleWeights& weights) {
  constexpr double prior_mean = 0.5;
  constexpr double prior_variance = 0.25 * 0.25;
  // A held-out output is that of one network, and the mean of them all does better.
  constexpr double bonus = 0.1;
  constexpr double least_share = 0.05;  // A smaller one is not worth the time in prediction.

  // With d = networks - machines, this is w_i d_i . (truth - machines - s d)_i.
  const auto pull = [&](Index i, double s) {
    double sum = 0;
    for (Index o = 0; o < truth.cols(); ++o) {
      const double d = networks(i, o) - machines(i, o);
      sum += d * (truth(i, o) - machines(i, o) - s * d);
    }
    return weights[i] * sum;
  };
  // At the least-squares weight, the pulls sum to 0.
  double at_zero = 0;
  double curvature = 0;
  for (Index i = 0; i < truth.rows(); ++i) {
    at_zero += pull(i, 0);
    curvature += pull(i, 0) - pull(i, 1);
  }
  if (!is_greater(curvature, 0.0)) return 0;
  const double estimate = at_zero / curvature;
  // Its sandwich variance, and a term for the bias of few rows, whose held-out outputs flatter the
  // machines.
  constexpr double rows_for_unit_bias = 100;
  double variance = std::pow(rows_for_unit_bias / static_cast<double>(truth.rows()), 2);
  for (Index i = 0; i < truth.rows(); ++i) variance += std::pow(pull(i, estimate) / curvature, 2);

  const double share =
      std::lerp(prior_mean, estimate + bonus, prior_variance / (prior_variance + variance));
  return is_greater(share, least_share) ? std::min(share, 1.0) : 0;
}

}  // namespace kmlp::detail
