#pragma once
#include <functional>
#include <kmlp/core/model_outputs.hpp>
#include <kmlp/core/views.hpp>
#include <kmlp/core/weights.hpp>
#include <kmlp/selection/class_metrics.hpp>
#include <string>
#include <vector>

/// Scores. Each takes the true values first, then the predictions, then optional row weights.
/// Shapes that differ, or values that are not finite, throw `InvalidData`.
namespace kmlp {

/// The share of labels that are right.
[[nodiscard]] double accuracy(const VectorView<double>& truth, const VectorView<double>& predicted,
                              const SampleWeights& weights = {});

/// Root mean squared error, over all outputs.
[[nodiscard]] double rmse(const MatrixView<double>& truth, const MatrixView<double>& predicted,
                          const SampleWeights& weights = {});

/// Mean absolute error, over all outputs.
[[nodiscard]] double mae(const MatrixView<double>& truth, const MatrixView<double>& predicted,
                         const SampleWeights& weights = {});

/// R^2 = 1 - mean squared error / variance of the true values, averaged over the outputs.
[[nodiscard]] double r2(const MatrixView<double>& truth, const MatrixView<double>& predicted,
                        const SampleWeights& weights = {});

/// What `interval_score` returns.
struct IntervalScore {
  double coverage = 0;  ///< The share of the true values that lie within their intervals.
  double width = 0;     ///< The mean width.
};

/// `intervals` has the lower and the upper end for each row.
[[nodiscard]] IntervalScore interval_score(const VectorView<double>& truth,
                                           const MatrixView<double>& intervals,
                                           const SampleWeights& weights = {});

/// How often each class was taken for each.
struct ConfusionMatrix {
  std::vector<int> classes{};  ///< Every label that occurs, in rising order.
  RowMatrix<Index> counts{};   ///< (i, j): rows of `classes[i]` predicted as `classes[j]`.
};

/// Counts the rows by their true and their predicted label.
[[nodiscard]] ConfusionMatrix confusion_matrix(const VectorView<double>& truth,
                                               const VectorView<double>& predicted);

/// Whether a higher or a lower score is better.
enum class Goal { maximize, minimize };

/// A score for cross-validation and searches. One of your own sets either `score`, which sees the
/// predictions, or `score_outputs`, which also sees the outputs that `needs` names.
///
///     const Metric cost{.name = "cost", .goal = Goal::minimize, .score = my_cost};
///     auto tuned = tune(SVC<RBF>{}, X, labels, {.metric = Metric::roc_auc()});
struct Metric {
  std::string name{};          ///< As results show it.
  Goal goal = Goal::maximize;  ///< Which way is better.
  /// Computes it from the predictions.
  std::function<double(const MatrixView<double>& truth, const MatrixView<double>& predicted,
                       const SampleWeights& weights)>
      score{};
  /// Takes the place of `score`. In a fold, the outputs have a column for each class of all rows.
  std::function<double(const MatrixView<double>& truth, const ModelOutputs& outputs,
                       const SampleWeights& weights)>
      score_outputs{};
  OutputChoice needs{};  ///< What `score_outputs` needs besides the predictions.
  /// For a metric of labels that misleads on rows which lack a class, as F1 does. If any fold lacks
  /// one, the predictions of all folds are scored together.
  bool needs_every_class = false;

  /// The score of `outputs`. Throws `InvalidParameter` if they lack what the metric needs.
  [[nodiscard]] double operator()(const MatrixView<double>& truth, const ModelOutputs& outputs,
                                  const SampleWeights& weights = {}) const;

  /// Each has the name of its function, which says what it computes.
  [[nodiscard]] static Metric accuracy();
  /// R^2.
  [[nodiscard]] static Metric r2();
  /// The root mean squared error.
  [[nodiscard]] static Metric rmse();
  /// The mean absolute error.
  [[nodiscard]] static Metric mae();
  /// The mean recall of the classes.
  [[nodiscard]] static Metric balanced_accuracy();
  /// Matthews's correlation coefficient.
  [[nodiscard]] static Metric matthews_correlation();
  /// The agreement of two clusterings.
  [[nodiscard]] static Metric adjusted_rand_index();
  /// These take their `classes` from the outputs. Their names also show the other options.
  [[nodiscard]] static Metric precision(const ClassMetricOptions& options = {});
  /// The share of a class's rows that are found.
  [[nodiscard]] static Metric recall(const ClassMetricOptions& options = {});
  /// The harmonic mean of precision and recall.
  [[nodiscard]] static Metric f1(const ClassMetricOptions& options = {});
  /// The area under the ROC curve.
  [[nodiscard]] static Metric roc_auc(const ClassMetricOptions& options = {});
  /// The area under the curve of precision and recall.
  [[nodiscard]] static Metric average_precision(const ClassMetricOptions& options = {});
  /// The cross-entropy of the probabilities.
  [[nodiscard]] static Metric log_loss(const ClassMetricOptions& options = {});
  /// Their mean squared error.
  [[nodiscard]] static Metric brier_score(const ClassMetricOptions& options = {});
};

}  // namespace kmlp

#ifndef KMLP_COMPILED
#include <kmlp/selection/metrics.ipp>
#endif
