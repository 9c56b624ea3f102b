#pragma once
#include <algorithm>
#include <cmath>
#include <kmlp/detail/util/labels.hpp>
#include <kmlp/regression/detail/rfm/calibration.hpp>

namespace kmlp::detail {

/// The output or target for class c, of `count` that lie `stride` apart. Two classes have only one.
inline double for_class(const double* values, Index count, Index c, Index stride = 1) {
  if (count > 1) return values[c * stride];
  return c == 1 ? values[0] : -values[0];
}

KMLP_INLINE void Calibration::probabilities(std::span<const double> f, std::span<double> p) const {
  const auto output = [&](Index c) { return for_class(f.data(), std::ssize(f), c); };
  const auto clipped = [&](Index c) { return std::max((output(c) + 1) / 2, least_clipped); };
  double largest = output(0);
  for (Index c = 1; c < std::ssize(p); ++c) largest = std::max(largest, output(c));
  double clipped_sum = 0;
  double soft_sum = 0;
  for (Index c = 0; c < std::ssize(p); ++c) {
    clipped_sum += clipped(c);
    soft_sum += p[c] = std::exp(sharpness * (output(c) - largest));
  }
  for (Index c = 0; c < std::ssize(p); ++c)
    p[c] = std::lerp(clipped(c) / clipped_sum, p[c] / soft_sum, softmax_share);
}

KMLP_INLINE RowMatrix<double> Calibration::probabilities(const RowMatrix<double>& outputs) const {
  RowMatrix<double> p(outputs.rows(), std::max<Index>(2, outputs.cols()));
  for (Index row = 0; row < p.rows(); ++row)
    probabilities(std::span(&outputs(row, 0), outputs.cols()), std::span(&p(row, 0), p.cols()));
  return p;
}

KMLP_INLINE void Calibration::chain(std::span<const double> f, std::span<double> gradients) const {
  // Both parts have the form p_c = a_c / sum a, so that dp_c = p_c (r_c df_c - sum_j p_j r_j df_j)
  // with r = d log a / df.
  const Index outputs = std::ssize(f);
  const Index classes = std::max<Index>(2, outputs);
  const Index features = std::ssize(gradients) / outputs;
  SmallBuffer<double> buffer;
  const std::span<double> room = buffer.span(3 * classes);
  const std::span<double> clipped = room.first(classes);
  const std::span<double> soft = room.subspan(classes, classes);
  const std::span<double> dp = room.last(classes);
  Calibration{sharpness, 0}.probabilities(f, clipped);
  Calibration{sharpness, 1}.probabilities(f, soft);
  for (Index k = 0; k < features; ++k) {
    const auto add_part = [&](double share, std::span<const double> p, const auto& r) {
      const auto relative_change = [&](Index c) {
        return r(for_class(f.data(), outputs, c)) * for_class(&gradients[k], outputs, c, features);
      };
      double mean = 0;
      for (Index j = 0; j < classes; ++j) mean += p[j] * relative_change(j);
      for (Index c = 0; c < classes; ++c) dp[c] += share * p[c] * (relative_change(c) - mean);
    };
    std::fill(dp.begin(), dp.end(), 0.0);
    add_part(1 - softmax_share, clipped,
             [](double f_c) { return f_c + 1 > 2 * least_clipped ? 1 / (f_c + 1) : 0; });
    add_part(softmax_share, soft, [this](double /*f_c*/) { return sharpness; });
    for (Index o = 0; o < outputs; ++o)
      gradients[o * features + k] = outputs == 1 ? dp[1] - dp[0] : dp[o];
  }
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
        r_d +=
            data.weights[row] *
            ((for_class(&data.targets(row, 0), data.targets.cols(), c) + 1) / 2 - clipped(i, c)) *
            d;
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
