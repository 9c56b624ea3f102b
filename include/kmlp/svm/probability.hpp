#pragma once
#include <algorithm>
#include <array>
#include <cmath>
#include <kmlp/core/views.hpp>
#include <kmlp/svm/machines.hpp>
#include <span>

/// From decision values to probabilities.
namespace kmlp::detail {

/// P(first class of a pair | f) = 1 / (1 + exp(slope f + offset)).
struct Sigmoid {
  double slope = 0;
  double offset = 0;

  [[nodiscard]] double operator()(double value) const {
    return 1 / (1 + std::exp(slope * value + offset));
  }

  static void fields(auto& self, auto&& visit) {
    visit("slope", self.slope);
    visit("offset", self.offset);
  }
};

/// Platt's (1999) fit to smoothed targets, by Newton's method with backtracking. The slope is never
/// positive, so the probabilities cannot run against the decision values.
[[nodiscard]] inline Sigmoid fit_sigmoid(std::span<const Example> examples,
                                         std::span<const double> values) {
  const double positive = total_weight(examples, 1);
  const double negative = total_weight(examples, -1);
  const auto smoothed = [&](const Example& e) {
    return e.target > 0 ? (positive + 1) / (positive + 2) : 1 / (negative + 2);
  };
  const auto cross_entropy = [&](const Sigmoid& s) {
    double sum = 0;
    for (std::size_t i = 0; i < examples.size(); ++i) {
      const double z = s.slope * values[i] + s.offset;
      sum += examples[i].weight *
             (smoothed(examples[i]) * z - std::min(z, 0.0) + std::log1p(std::exp(-std::abs(z))));
    }
    return sum;
  };

  const Sigmoid flat{0, std::log((negative + 1) / (positive + 1))};
  Sigmoid sigmoid = flat;
  double loss = cross_entropy(sigmoid);
  for (int iteration = 0; iteration < 100; ++iteration) {
    std::array<double, 2> gradient{};
    std::array<double, 3> hessian{1e-12, 0, 1e-12};
    for (std::size_t i = 0; i < examples.size(); ++i) {
      const double f = values[i];
      const double p = sigmoid(f);
      const double pull = examples[i].weight * (smoothed(examples[i]) - p);
      const double bend = examples[i].weight * p * (1 - p);
      gradient = {gradient[0] + pull * f, gradient[1] + pull};
      hessian = {hessian[0] + bend * f * f, hessian[1] + bend * f, hessian[2] + bend};
    }
    const double determinant = hessian[0] * hessian[2] - hessian[1] * hessian[1];
    Sigmoid step{(hessian[2] * gradient[0] - hessian[1] * gradient[1]) / determinant,
                 (hessian[0] * gradient[1] - hessian[1] * gradient[0]) / determinant};
    const double before = loss;
    for (int halving = 0; halving < 30 && loss == before; ++halving) {
      const Sigmoid trial{sigmoid.slope - step.slope, sigmoid.offset - step.offset};
      const double trial_loss = cross_entropy(trial);
      if (trial_loss < loss) std::tie(sigmoid, loss) = std::pair{trial, trial_loss};
      step = {step.slope / 2, step.offset / 2};
    }
    if (before - loss <= 1e-13 * before) break;
  }
  return sigmoid.slope <= 0 ? sigmoid : flat;
}

/// Room for a number for each pair of classes, without allocation up to 64 classes.
using PairBuffer = SmallBuffer<double, 2048>;

/// The probabilities p of `count` classes that best fit those of the pairs, r_ab = P(a | a or b),
/// by the second method of Wu, Lin and Weng (2004): minimise sum (r_ba p_a - r_ab p_b)^2 = p'Qp
/// with sum p = 1. `pairs` holds r_ab for a < b.
inline void couple_pairs(const double* pairs, Index count, double* p) {
  if (count == 2) {
    p[0] = pairs[0];
    p[1] = 1 - pairs[0];
    return;
  }
  SmallBuffer<double, 4096> buffer;
  double* q = buffer.reserve(count * count);
  const auto at = [&](Index a, Index b) -> double& { return q[a * count + b]; };
  // Q + 11' has the same minimiser, and is positive definite. p is then its inverse times 1,
  // scaled.
  std::fill_n(q, count * count, 1.0);
  for (Index a = 0; a < count; ++a) {
    for (Index b = a + 1; b < count; ++b) {
      const double r = std::clamp(*pairs++, 1e-7, 1 - 1e-7);
      at(a, a) += (1 - r) * (1 - r);
      at(b, b) += r * r;
      at(a, b) -= r * (1 - r);
    }
  }
  std::fill_n(p, count, 1.0);
  for (Index a = 0; a < count; ++a) {  // Gaussian elimination on the upper triangle
    for (Index b = a + 1; b < count; ++b) {
      const double factor = at(a, b) / at(a, a);
      for (Index k = b; k < count; ++k) at(b, k) -= factor * at(a, k);
      p[b] -= factor * p[a];
    }
  }
  double sum = 0;
  for (Index a = count - 1; a >= 0; --a) {
    for (Index b = a + 1; b < count; ++b) p[a] -= at(a, b) * p[b];
    p[a] = std::max(0.0, p[a] / at(a, a));
    sum += p[a];
  }
  for (Index a = 0; a < count; ++a) p[a] /= sum;
}

}  // namespace kmlp::detail
