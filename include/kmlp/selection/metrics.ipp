#pragma once
#include <algorithm>
#include <cmath>
#include <kmlp/detail/util/checks.hpp>
#include <kmlp/detail/util/labels.hpp>
#include <kmlp/detail/util/statistics.hpp>
#include <kmlp/selection/metrics.hpp>
#include <utility>

namespace kmlp {
namespace detail {

inline void check_scored(const MatrixView<double>& truth, const MatrixView<double>& predicted,
                         const SampleWeights& weights) {
  if (truth.rows() != predicted.rows() || truth.cols() != predicted.cols()) {
    throw InvalidData("the true values are ", truth.rows(), " x ", truth.cols(),
                      ", but the predictions ", predicted.rows(), " x ", predicted.cols());
  }
  if (truth.size() == 0) throw InvalidData("there are no values to score");
  check_finite("the vector of true values", truth);
  check_finite("the vector of predictions", predicted);
  weights.validate(truth.rows());
}

/// The weighted mean over rows, and plain mean over columns, of `loss(difference, column)`.
template <class Loss>
[[nodiscard]] double mean_loss(const MatrixView<double>& truth, const MatrixView<double>& predicted,
                               const SampleWeights& weights, Loss loss) {
  check_scored(truth, predicted, weights);
  double sum = 0;
  for (Index row = 0; row < truth.rows(); ++row) {
    for (Index col = 0; col < truth.cols(); ++col) {
      sum += weights[row] * loss(truth(row, col) - predicted(row, col), col);
    }
  }
  return sum / (weights.total(truth.rows()) * static_cast<double>(truth.cols()));
}

/// The `Metric` for a function of the true and the predicted labels.
template <auto function>
[[nodiscard]] Metric label_metric(std::string name, bool needs_every_class = true) {
  return {std::move(name),
          Goal::maximize,
          +[](const MatrixView<double>& truth, const MatrixView<double>& predicted,
              const SampleWeights& weights) {
            return function(truth.matrix(), predicted.matrix(), weights);
          },
          {},
          {},
          needs_every_class};
}

using ClassMetric = double (*)(const VectorView<double>&, const MatrixView<double>&,
                               const SampleWeights&, const ClassMetricOptions&);

template <auto function>
double of_one_column(const VectorView<double>& truth, const MatrixView<double>& predicted,
                     const SampleWeights& weights, const ClassMetricOptions& options) {
  return function(truth, predicted.matrix(), weights, options);
}

/// The `Metric` for a function with options, which is given the output that it `needs`.
KMLP_INLINE Metric class_metric(std::string name, Goal goal, ClassMetric function,
                                const ClassMetricOptions& options, OutputChoice needs = {}) {
  const auto score = [=](const MatrixView<double>& truth, const MatrixView<double>& values,
                         const SampleWeights& weights) {
    return function(truth.matrix(), values, weights, options);
  };
  const auto score_outputs = [=](const MatrixView<double>& truth, const ModelOutputs& outputs,
                                 const SampleWeights& weights) {
    ClassMetricOptions completed = options;
    if (!outputs.classes.empty()) completed.classes = outputs.classes;
    const RowMatrix<double>& values = needs.probabilities  ? outputs.probabilities
                                      : needs.class_scores ? outputs.class_scores
                                                           : outputs.predictions;
    return function(truth.matrix(), values, weights, completed);
  };
  // A checkpoint tells metrics apart by their names.
  if (options.positive) name += concat(" of class ", *options.positive);
  constexpr std::array averages{"macro ", "weighted ", "micro "};
  if (options.average) name.insert(0, averages.at(static_cast<std::size_t>(*options.average)));
  return {std::move(name), goal,  score,
          score_outputs,   needs, !needs.class_scores && !needs.probabilities};
}

}  // namespace detail

KMLP_INLINE double accuracy(const VectorView<double>& truth, const VectorView<double>& predicted,
                            const SampleWeights& weights) {
  // Both calls throw unless all values are labels.
  static_cast<void>(detail::to_labels(truth));
  static_cast<void>(detail::to_labels(predicted));
  return detail::mean_loss(truth, predicted, weights,
                           [](double error, Index) { return error == 0 ? 1.0 : 0.0; });
}

KMLP_INLINE double rmse(const MatrixView<double>& truth, const MatrixView<double>& predicted,
                        const SampleWeights& weights) {
  return std::sqrt(detail::mean_loss(truth, predicted, weights,
                                     [](double error, Index) { return error * error; }));
}

KMLP_INLINE double mae(const MatrixView<double>& truth, const MatrixView<double>& predicted,
                       const SampleWeights& weights) {
  return detail::mean_loss(truth, predicted, weights,
                           [](double error, Index) { return std::abs(error); });
}

KMLP_INLINE double r2(const MatrixView<double>& truth, const MatrixView<double>& predicted,
                      const SampleWeights& weights) {
  detail::check_scored(truth, predicted, weights);
  const std::vector<detail::ColumnSummary> outputs = detail::summarize_columns(truth, weights);
  for (const detail::ColumnSummary& output : outputs) {
    if (output.is_constant()) {
      throw InvalidData("R^2 is undefined, since all ", truth.rows(),
                        " true values are equal; score with rmse or mae");
    }
  }
  return 1 - detail::mean_loss(truth, predicted, weights, [&](double error, Index col) {
           const double relative = error / outputs[col].deviation;
           return relative * relative;
         });
}

KMLP_INLINE IntervalScore interval_score(const VectorView<double>& truth,
                                         const MatrixView<double>& intervals,
                                         const SampleWeights& weights) {
  if (intervals.rows() != truth.size() || intervals.cols() != 2) {
    throw InvalidData("the intervals of ", truth.size(), " values must be ", truth.size(),
                      " x 2, but are ", intervals.rows(), " x ", intervals.cols());
  }
  detail::check_scored(truth, truth, weights);
  detail::check_finite("the matrix of intervals", intervals);
  IntervalScore sums;
  for (Index row = 0; row < truth.size(); ++row) {
    if (intervals(row, 0) <= truth[row] && truth[row] <= intervals(row, 1))
      sums.coverage += weights[row];
    sums.width += weights[row] * (intervals(row, 1) - intervals(row, 0));
  }
  const double total = weights.total(truth.size());
  return {sums.coverage / total, sums.width / total};
}

KMLP_INLINE ConfusionMatrix confusion_matrix(const VectorView<double>& truth,
                                             const VectorView<double>& predicted) {
  detail::check_scored(truth, predicted, {});
  std::vector<int> all = detail::to_labels(truth);
  for (const int label : detail::to_labels(predicted)) all.push_back(label);
  ConfusionMatrix result{.classes = detail::sorted_distinct(std::move(all))};
  result.counts = RowMatrix<Index>(std::ssize(result.classes), std::ssize(result.classes));
  std::fill_n(result.counts.data(), result.counts.size(), 0);
  for (Index row = 0; row < truth.size(); ++row) {
    ++result.counts(detail::position_of(result.classes, truth[row]),
                    detail::position_of(result.classes, predicted[row]));
  }
  return result;
}

KMLP_INLINE double Metric::operator()(const MatrixView<double>& truth, const ModelOutputs& outputs,
                                      const SampleWeights& weights) const {
  const auto require = [&](bool is_needed, const RowMatrix<double>& part, std::string_view what) {
    if (is_needed && part.cols() == 0) throw InvalidParameter("the metric ", name, " needs ", what);
  };
  require(needs.class_scores, outputs.class_scores, "the class scores of a classifier");
  require(needs.probabilities, outputs.probabilities,
          "probabilities, which the model lacks; `Calibrated` gives them to any classifier");
  require(needs.standard_deviations, outputs.standard_deviations,
          "standard deviations, which the model lacks");
  require(needs.intervals, outputs.intervals,
          "intervals, which the model lacks; `Conformal` gives them to any regressor");
  if (score_outputs) return score_outputs(truth, outputs, weights);
  if (!score) throw InvalidParameter("the metric has no score function");
  return score(truth, outputs.predictions, weights);
}

KMLP_INLINE Metric Metric::accuracy() {
  return detail::label_metric<kmlp::accuracy>("accuracy", /*needs_every_class*/ false);
}
KMLP_INLINE Metric Metric::r2() { return {"r2", Goal::maximize, kmlp::r2}; }
KMLP_INLINE Metric Metric::rmse() { return {"rmse", Goal::minimize, kmlp::rmse}; }
KMLP_INLINE Metric Metric::mae() { return {"mae", Goal::minimize, kmlp::mae}; }

KMLP_INLINE Metric Metric::balanced_accuracy() {
  return detail::label_metric<kmlp::balanced_accuracy>("balanced_accuracy");
}

KMLP_INLINE Metric Metric::matthews_correlation() {
  return detail::label_metric<kmlp::matthews_correlation>("matthews_correlation");
}

KMLP_INLINE Metric Metric::adjusted_rand_index() {
  return detail::label_metric<kmlp::adjusted_rand_index>("adjusted_rand_index",
                                                         /*needs_every_class*/ false);
}

KMLP_INLINE Metric Metric::precision(const ClassMetricOptions& options) {
  return detail::class_metric("precision", Goal::maximize, detail::of_one_column<kmlp::precision>,
                              options);
}

KMLP_INLINE Metric Metric::recall(const ClassMetricOptions& options) {
  return detail::class_metric("recall", Goal::maximize, detail::of_one_column<kmlp::recall>,
                              options);
}

KMLP_INLINE Metric Metric::f1(const ClassMetricOptions& options) {
  return detail::class_metric("f1", Goal::maximize, detail::of_one_column<kmlp::f1>, options);
}

KMLP_INLINE Metric Metric::roc_auc(const ClassMetricOptions& options) {
  return detail::class_metric("roc_auc", Goal::maximize, kmlp::roc_auc, options,
                              {.class_scores = true});
}

KMLP_INLINE Metric Metric::average_precision(const ClassMetricOptions& options) {
  return detail::class_metric("average_precision", Goal::maximize, kmlp::average_precision, options,
                              {.class_scores = true});
}

KMLP_INLINE Metric Metric::log_loss(const ClassMetricOptions& options) {
  return detail::class_metric("log_loss", Goal::minimize, kmlp::log_loss, options,
                              {.probabilities = true});
}

KMLP_INLINE Metric Metric::brier_score(const ClassMetricOptions& options) {
  return detail::class_metric("brier_score", Goal::minimize, kmlp::brier_score, options,
                              {.probabilities = true});
}

}  // namespace kmlp
