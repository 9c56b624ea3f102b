#pragma once
#include <algorithm>
#include <cmath>
#include <kmlp/detail/linalg/lbfgs.hpp>
#include <kmlp/detail/uncertainty/calibrator.hpp>

namespace kmlp::detail {

KMLP_INLINE RowMatrix<double> Calibrator::evidence(const ModelOutputs& outputs) const {
  RowMatrix<double> s = outputs.class_scores;
  for (Index i = 0; i < outputs.probabilities.size(); ++i) {
    if (s.data()[i] != no_class_score)
      s.data()[i] = std::log(std::max(outputs.probabilities.data()[i], least_probability));
  }
  return in_columns_of(s, outputs.classes, classes, no_class_score);
}

KMLP_INLINE void Calibrator::log_softmax(const double* s, double* log_p) const {
  const Index count = std::ssize(classes);
  for (Index c = 0; c < count; ++c)
    log_p[c] = s[c] == no_class_score ? no_class_score : slope * s[c] + offsets[c];
  const double largest = log_p[position_of_largest(log_p, count)];
  double sum = 0;
  for (Index c = 0; c < count; ++c)
    sum += s[c] == no_class_score ? 0 : std::exp(log_p[c] - largest);
  for (Index c = 0; c < count; ++c) {
    if (s[c] != no_class_score) log_p[c] -= largest + std::log(sum);
  }
}

/// The mean gap between a row's highest and lowest score, or 1 if there is none.
inline double typical_gap(const RowMatrix<double>& s) {
  double sum = 0;
  for (Index row = 0; row < s.rows(); ++row) {
    const double highest = s(row, position_of_largest(&s(row, 0), s.cols()));
    double lowest = highest;
    for (Index c = 0; c < s.cols(); ++c) {
      if (s(row, c) != no_class_score) lowest = std::min(lowest, s(row, c));
    }
    sum += highest - lowest;
  }
  return sum > 0 ? sum / static_cast<double>(s.rows()) : 1;
}

KMLP_INLINE void Calibrator::fit(const ModelOutputs& held_out, const std::vector<int>& truth,
                                 const SampleWeights& weights) {
  const RowMatrix<double> s = evidence(held_out);
  const Index count = s.cols();
  const auto n = static_cast<double>(s.rows());
  const double total_weight = weights.total(s.rows());
  const double unit = typical_gap(s);
  // By Laplace's rule of succession, n right answers leave a chance of 1 / (n + 2) of a wrong one.
  // The targets t give the other classes that much, which keeps the slope finite.
  const double doubt = 1 / (n + 2);
  // A normal prior keeps the offsets of many small classes from following their noise.
  const double prior_variance = count == 2 ? 1e4 : 4;

  // x is the offsets, and then ln(slope unit). The slope stays positive, and so keeps the ranking.
  const auto adopt = [&](const ColumnVector<double>& x) {
    offsets.assign(x.data(), x.data() + count);
    slope = std::exp(x[count]) / unit;
  };
  std::vector<double> log_p(classes.size());
  const auto cross_entropy = [&](Lbfgs<double>::Point& point) {
    adopt(point.x);
    point.value = 0;
    point.gradient = point.x;
    point.gradient[count] = 0;
    for (Index c = 0; c < count; ++c) {
      point.value += offsets[c] * offsets[c] / (2 * prior_variance * n);
      point.gradient[c] = offsets[c] / (prior_variance * n);
    }
    for (Index row = 0; row < s.rows(); ++row) {
      const Index own = position_of(classes, truth[row]);
      if (own < 0 || s(row, own) == no_class_score) continue;  // Its fold lacked the class.
      const Index rivals = count - 1 - std::count(&s(row, 0), &s(row, 0) + count, no_class_score);
      const double share = weights[row] / total_weight;
      log_softmax(&s(row, 0), log_p.data());
      for (Index c = 0; c < count && rivals > 0; ++c) {
        if (s(row, c) == no_class_score) continue;
        // E = -sum_c t_c ln p_c, and dE / d(slope s_c + offset_c) = p_c - t_c
        const double t = c == own ? 1 - doubt : doubt / static_cast<double>(rivals);
        const double delta = share * (std::exp(log_p[c]) - t);
        point.value -= share * t * log_p[c];
        point.gradient[c] += delta;
        point.gradient[count] += delta * slope * (s(row, c) - s(row, own));
      }
    }
  };
  ColumnVector<double> start(count + 1);
  std::fill_n(start.data(), start.size(), 0.0);
  const auto result =
      Lbfgs<double>::minimize(cross_entropy, start, {.tolerance = 1e-8, .max_iterations = 500});
  adopt(result.point.x);
}

KMLP_INLINE RowMatrix<double> Calibrator::probabilities(const ModelOutputs& outputs) const {
  const RowMatrix<double> s = evidence(outputs);
  RowMatrix<double> p(s.rows(), s.cols());
  for (Index row = 0; row < s.rows(); ++row) log_softmax(&s(row, 0), &p(row, 0));
  for (double& value : std::span(p.data(), p.size())) value = std::exp(value);
  check_predictions(p.data(), p.size());
  return p;
}

KMLP_INLINE void Calibrator::calibrate(std::span<double> scores, bool are_probabilities,
                                       std::span<double> p) const {
  if (are_probabilities) {
    for (double& score : scores) score = std::log(std::max(score, least_probability));
  }
  SmallBuffer<double> buffer;
  const std::span<double> s = buffer.span(std::ssize(classes));
  in_places_of(scores, scorer->classes(), classes, no_class_score, s);
  log_softmax(s.data(), p.data());
  for (double& value : p) value = std::exp(value);
  check_predictions(p.data(), std::ssize(p));
}

KMLP_INLINE int Calibrator::decide(std::span<double> p) const {
  if (threshold) {
    // The positive class wins or loses outright, and the others keep their order.
    double& of_positive = p[position_of(classes, positive)];
    of_positive = of_positive >= *threshold ? 2 : -1;
  }
  return winning_class(classes, p.data(), std::ssize(p));
}

KMLP_INLINE ColumnVector<int> Calibrator::labels(const RowMatrix<double>& probabilities) const {
  RowMatrix<double> p = probabilities;
  ColumnVector<int> result(p.rows());
  for (Index row = 0; row < p.rows(); ++row) result[row] = decide(std::span(&p(row, 0), p.cols()));
  return result;
}

KMLP_INLINE void Calibrator::save(const StateWriter& out) const {
  out("classes", classes);
  out("slope", slope);
  out("offsets", offsets);
  out("positive", positive);
  out("threshold", threshold);
}

KMLP_INLINE void Calibrator::load(const StateReader& in) {
  in("classes", classes);
  in("slope", slope);
  in("offsets", offsets);
  in("positive", positive);
  in("threshold", threshold);
  in.require(classes.size() >= 2 && sorted_distinct(classes) == classes &&
                 offsets.size() == classes.size() && all_finite(offsets) && is_finite(slope) &&
                 (!threshold || position_of(classes, positive) >= 0),
             "has parts that do not fit together");
}

}  // namespace kmlp::detail
