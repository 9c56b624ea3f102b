#pragma once
#include <algorithm>
#include <cmath>
#include <kmlp/svm/detail/example.hpp>
#include <kmlp/svm/detail/voting.hpp>
#include <span>

namespace kmlp::detail {

/// Platt scaling (1999): the `Sigmoid` p_i = 1 / (1 + exp(A f_i + B)) that is most likely, given
/// the decision values f_i of examples with known classes. It is found by Newton's method with
/// backtracking, as Lin, Lin and Weng (2007) advise.
class PlattScaling {
 public:
  PlattScaling(Examples examples, std::span<const double> values)
      : examples_(examples),
        values_(values),
        positives_(class_weight(examples, 1)),
        negatives_(class_weight(examples, -1)) {}

  /// A is never positive, so the probabilities cannot run against the decision values.
  [[nodiscard]] Sigmoid fit() const {
    // The start is the prior: A = 0 and B = log((N- + 1) / (N+ + 1)).
    const Sigmoid prior{0, std::log((negatives_ + 1) / (positives_ + 1))};
    Sigmoid sigmoid = prior;
    double loss = cross_entropy(sigmoid);
    for (int iteration = 0; iteration < max_iterations; ++iteration) {
      const double last_loss = loss;
      // The step is halved until the loss falls.
      Sigmoid step = newton_step(sigmoid);
      for (int halving = 0; halving < max_halvings; ++halving) {
        const Sigmoid trial{sigmoid.slope - step.slope, sigmoid.offset - step.offset};
        const double trial_loss = cross_entropy(trial);
        if (trial_loss < loss) {
          sigmoid = trial;
          loss = trial_loss;
          break;
        }
        step = {step.slope / 2, step.offset / 2};
      }
      if (last_loss - loss <= least_relative_decrease * last_loss) break;
    }
    return sigmoid.slope <= 0 ? sigmoid : prior;
  }

 private:
  static constexpr int max_iterations = 100;  ///< As in LIBSVM.
  static constexpr double sigma = 1e-12;      ///< As in LIBSVM; it keeps H positive definite.
  static constexpr int max_halvings = 30;     ///< Down to 1e-9 of the Newton step.
  static constexpr double least_relative_decrease = 1e-13;  ///< About the rounding of the loss.

  /// Platt's smoothed target: t = (N+ + 1) / (N+ + 2) for y = +1, and 1 / (N- + 2) for y = -1.
  [[nodiscard]] double smoothed_target(const Example& example) const {
    return example.target > 0 ? (positives_ + 1) / (positives_ + 2) : 1 / (negatives_ + 2);
  }

  /// The sum of -w (t log p + (1 - t) log(1 - p)).
  [[nodiscard]] double cross_entropy(const Sigmoid& sigmoid) const {
    double sum = 0;
    for (std::size_t i = 0; i < examples_.size(); ++i) {
      // With z = A f + B, a term is w (t z - min(z, 0) + log(1 + exp(-|z|))), which cannot
      // overflow.
      const double z = sigmoid.slope * values_[i] + sigmoid.offset;
      const double t = smoothed_target(examples_[i]);
      sum += examples_[i].weight * (t * z - std::min(z, 0.0) + std::log1p(std::exp(-std::abs(z))));
    }
    return sum;
  }

  /// H^-1 g, for the gradient g and the Hessian H of the loss in (A, B).
  [[nodiscard]] Sigmoid newton_step(const Sigmoid& sigmoid) const {
    double g_a = 0;
    double g_b = 0;
    double h_aa = sigma;
    double h_ab = 0;
    double h_bb = sigma;
    for (std::size_t i = 0; i < examples_.size(); ++i) {
      const double f = values_[i];
      const double p = sigmoid(f);
      // g += w (t - p) (f, 1)
      const double first_derivative = examples_[i].weight * (smoothed_target(examples_[i]) - p);
      g_a += first_derivative * f;
      g_b += first_derivative;
      // H += w p (1 - p) (f, 1)(f, 1)'
      const double second_derivative = examples_[i].weight * p * (1 - p);
      h_aa += second_derivative * f * f;
      h_ab += second_derivative * f;
      h_bb += second_derivative;
    }
    const double determinant = h_aa * h_bb - h_ab * h_ab;
    return {(h_bb * g_a - h_ab * g_b) / determinant, (h_aa * g_b - h_ab * g_a) / determinant};
  }

  Examples examples_;
  std::span<const double> values_;
  double positives_;  ///< N+, the total weight of the class +1.
  double negatives_;  ///< N-
};

}  // namespace kmlp::detail
