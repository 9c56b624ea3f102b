#pragma once
#include <algorithm>
#include <cmath>

namespace kmlp::detail {

/// What short trial fits have shown. The training loss alone cannot set the weight decay, since it
/// falls furthest just when a network learns its rows by heart.
struct Overfitting {
  double held_out_loss = 0;  ///< The least on the rows that a trial did not see.
  double gap = 0;            ///< By how much the loss on those ended above that on the others.
  double relevance = 0;      ///< From 1 for few rows to 0 for many, where little decay is needed.

  /// The weight decay that this calls for, as a multiple of `LearningRates::most_decay`. The
  /// constants were chosen by cross-validation on small sets.
  [[nodiscard]] double decay_factor(double training_loss, double constant_loss,
                                    bool is_noise_overstated) const {
    if (gap <= 0) return 0;
    // The whole fit is longer than a trial, and so its gap is wider.
    constexpr double widening = 2;
    // The share of the targets that looks like noise.
    const double noise = std::min(held_out_loss, training_loss + widening * gap) / constant_loss;
    // A gap below this share of the loss may also be that of a network which is slow to start.
    constexpr double clear_gap = 0.1;
    constexpr double at_pure_noise = 8;
    constexpr double largest = 4;
    const double power = is_noise_overstated ? 6 : 4;
    return relevance * std::min(1.0, gap / (clear_gap * held_out_loss)) *
           std::min(largest, at_pure_noise * std::pow(noise, power));
  }
};

}  // namespace kmlp::detail
