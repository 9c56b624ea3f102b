#pragma once
#include <algorithm>
#include <cmath>
#include <kmlp/detail/util/labels.hpp>
#include <kmlp/regression/detail/rfm/calibration.hpp>

namespace kmlp::detail {

inline constexpr double least_clipped_probability = 1e-6;

/// Class `column`'s output or target in a matrix that has only one for two classes.
inline double for_class(const RowMatrix<double>& values, Index row, Index column) {
  if (values.cols() > 1) return values(row, column);
  return column == 1 ? values(row, 0) : -values(row, 0);
}

KMLP_INLINE RowMatrix<double> Calibration::probabilities(const RowMatrix<double>& outputs) const {
  const Index classes = std::max<Index>(2, outputs.cols());
  RowMatrix<double> p(outputs.rows(), classes);
  std::vector<double> soft(static_cast<std::size_t>(classes));
  for (Index row = 0; row < p.rows(); ++row) {
    double largest = for_class(outputs, row, 0);
    for (Index c = 1; c < classes; ++c) largest = std::max(largest, for_class(outputs, row, c));
    double clipped_sum = 0;
    double soft_sum = 0;
    for (Index c = 0; c < classes; ++c) {
      const double f = for_class(outputs, row, c);
      clipped_sum += p(row, c) = std::max((f + 1) / 2, least_clipped_probability);
      soft_sum += soft[c] = std::exp(sharpness * (f - largest));
    }
    for (Index c = 0; c < classes; ++c)
      p(row, c) = std::lerp(p(row, c) / clipped_sum, soft[c] / soft_sum, softmax_share);
  }
  return p;
}

KMLP_INLINE RowMatrix<double> Calibration::chain(const RowMatrix<double>& outputs,
                                                 const RowMatrix<double>& gradients) const {
  // Both parts have the form p_c = a_c / sum a, so that dp_c = p_c (r_c df_c - sum_j p_j r_j df_j)
  // with r = d log a / df.
  const Index classes = std::max<Index>(2, outputs.cols());
  const RowMatrix<double> by_feature = gradients.transpose();
  RowMatrix<double> result = RowMatrix<double>::Zero(by_feature.rows(), classes);
  for (const bool is_soft : {false, true}) {
    const RowMatrix<double> p = Calibration{sharpness, is_soft ? 1.0 : 0.0}.probabilities(outputs);
    const double share = is_soft ? softmax_share : 1 - softmax_share;
    for (Index k = 0; k < result.rows(); ++k) {
      const auto relative_change = [&](Index c) {
        const double f = for_class(outputs, 0, c);
        const double r = is_soft                                 ? sharpness
                         : f + 1 > 2 * least_clipped_probability ? 1 / (f + 1)
                                                                 : 0;
        return r * for_class(by_feature, k, c);
      };
      double mean = 0;
      for (Index j = 0; j < classes; ++j) mean += p(0, j) * relative_change(j);
      for (Index c = 0; c < classes; ++c)
        result(k, c) += share * p(0, c) * (relative_change(c) - mean);
    }
  }
  return as_decision_values(std::move(result)).transpose();
}

KMLP_INLINE Calibration Calibration::fit(const HeldOut& held_out, const CountedRows& data) {
  constexpr int trials = 24;  // From 1/2 to 27, in steps of the fourth root of 2.
  const RowMatrix<double> clipped = Calibration{}.probabilities(held_out.predictions);
  Calibration best;
  double best_gain = 0;
  for (int trial = 0; trial < trials; ++trial) {
    const double sharpness = std::exp2(trial / 4.0) / 2;
    const RowMatrix<double> soft = Calibration{sharpness, 1}.probabilities(held_out.predictions);
    // With r = truth - clipped and d = soft - clipped, the share s lowers the Brier score by
    // 2 s r.d - s^2 d.d.
    double r_d = 0;
    double d_d = 0;
    for (Index i = 0; i < soft.rows(); ++i) {
      const Index row = held_out.rows[i];
      for (Index c = 0; c < soft.cols(); ++c) {
        const double d = soft(i, c) - clipped(i, c);
        r_d += data.weights[row] * ((for_class(data.targets, row, c) + 1) / 2 - clipped(i, c)) * d;
        d_d += data.weights[row] * d * d;
      }
    }
    const double share = d_d > 0 ? std::clamp(r_d / d_d, 0.0, 1.0) : 0;
    const double gain = share * (2 * r_d - share * d_d);
    if (gain <= best_gain) continue;
    best = {sharpness, share};
    best_gain = gain;
  }
  return best;
}

}  // namespace kmlp::detail
