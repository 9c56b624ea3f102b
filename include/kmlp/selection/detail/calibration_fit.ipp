#pragma once
#include <algorithm>
#include <kmlp/detail/util/bulk.hpp>
#include <kmlp/selection/detail/calibration_fit.hpp>
#include <numeric>

namespace kmlp::detail {

KMLP_INLINE Calibrator start_calibration(const CalibrationOptions& options,
                                         const MatrixView<double>& targets,
                                         const SampleWeights& weights) {
  options.validate();
  weights.validate(targets.rows());
  Calibrator calibration{find_classes(to_labels(targets.matrix()), weights)};
  if (options.threshold_metric) {
    const Metric& metric = *options.threshold_metric;
    if (!metric.score && !metric.score_outputs)
      throw InvalidParameter("threshold_metric has no function; a model file keeps only its name");
    if (metric.needs.class_scores || metric.needs.probabilities)
      throw InvalidParameter("the metric ", metric.name, " does not depend on a threshold");
  }
  if (!options.threshold && !options.recall && !options.threshold_metric) return calibration;
  const auto positive = positive_class({.positive = options.positive}, calibration.classes);
  if (!positive)
    throw InvalidParameter("a threshold among more than two classes needs the option `positive`");
  calibration.positive = *positive;
  return calibration;
}

/// Chooses a threshold on the held-out probabilities of the positive class.
class ThresholdChoice {
 public:
  ThresholdChoice(const Calibrator& calibration, const ModelOutputs& held_out,
                  const RowMatrix<double>& truth, const SampleWeights& weights)
      : calibration_(calibration),
        probabilities_(calibration.probabilities(held_out)),
        truth_(truth),
        weights_(weights) {
    const Index column = position_of(calibration.classes, calibration.positive);
    for (Index row = 0; row < truth.rows(); ++row) {
      all_.push_back(probabilities_(row, column));
      if (truth(row, 0) == calibration.positive) positives_.push_back({all_.back(), weights[row]});
    }
    all_ = sorted_distinct(std::move(all_));
    if (positives_.empty()) {
      throw InvalidData("no fold could test a row of class ", calibration.positive,
                        ", so there is nothing to choose its threshold by");
    }
  }

  /// A new positive row is as likely to fall into any of the n + 1 gaps between the n known ones.
  /// So at most floor((1 - recall) (n + 1)) - 1 of those may be missed.
  [[nodiscard]] double for_recall(double recall) {
    constexpr double rounding = 1e-9;
    const auto n = static_cast<double>(positives_.size());
    return below(weighted_quantile(positives_, ((1 - recall) * (n + 1) - 1 + rounding) / n));
  }

  /// Only a threshold just below a positive row can be best. Of equal ones, the highest wins.
  [[nodiscard]] double for_metric(const Metric& metric) {
    constexpr std::size_t most_candidates = 500;
    std::vector<double> values;
    values.reserve(positives_.size());
    for (const WeightedValue& positive : positives_) values.push_back(positive.value);
    values = sorted_distinct(std::move(values));
    const auto merit = [&](double threshold) {
      calibration_.threshold = threshold;
      const ModelOutputs decided{copy_of(calibration_.labels(probabilities_)),
                                 calibration_.classes};
      return (metric.goal == Goal::maximize ? 1 : -1) * metric(truth_, decided, weights_);
    };
    double best = below(values[0]);
    double best_merit = merit(best);
    const auto consider = [&](double threshold) {
      const double own = merit(threshold);
      if (own < best_merit) return;
      best = threshold;
      best_merit = own;
    };
    const std::size_t step = 1 + values.size() / most_candidates;
    for (std::size_t i = step; i < values.size(); i += step) consider(below(values[i]));
    if (all_.back() < 1) consider(std::midpoint(all_.back(), 1.0));
    return best;
  }

 private:
  /// Halfway to the next lower probability of any row.
  [[nodiscard]] double below(double probability) const {
    const auto at = std::lower_bound(all_.begin(), all_.end(), probability);
    return std::midpoint(probability, at == all_.begin() ? 0 : *(at - 1));
  }

  Calibrator calibration_;
  RowMatrix<double> probabilities_;
  const RowMatrix<double>& truth_;
  const SampleWeights& weights_;
  std::vector<double> all_;  ///< The distinct probabilities of the positive class, rising.
  std::vector<WeightedValue> positives_;
};

KMLP_INLINE void finish_calibration(Calibrator& calibration, const CalibrationOptions& options,
                                    const OutOfFold& held_out, const MatrixView<double>& targets,
                                    const SampleWeights& weights) {
  const RowMatrix<double> truth = take_rows(targets, held_out.rows);
  const SampleWeights own = weights.subset(held_out.rows);
  const bool is_balanced = options.class_weighting == ClassWeighting::balanced;
  calibration.fit(held_out.outputs, to_labels(truth),
                  is_balanced ? balanced_weights(truth, own) : own);
  calibration.threshold = options.threshold;
  if (options.recall || options.threshold_metric) {
    ThresholdChoice choice(calibration, held_out.outputs, truth, own);
    calibration.threshold = options.recall ? choice.for_recall(*options.recall)
                                           : choice.for_metric(*options.threshold_metric);
  }
}

}  // namespace kmlp::detail
