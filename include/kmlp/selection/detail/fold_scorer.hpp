#pragma once
#include <kmlp/core/folds.hpp>
#include <kmlp/detail/util/statistics.hpp>
#include <kmlp/selection/metrics.hpp>
#include <vector>

namespace kmlp::detail {

/// How cross-validation and searches score each fold, and combine the folds.
class FoldScorer {
 public:
  /// `targets` and `weights` are those of all rows. It borrows them, and the folds.
  FoldScorer(Task task, Metric metric, const std::vector<Fold>& folds,
             const MatrixView<double>& targets, const SampleWeights& weights);

  [[nodiscard]] const Metric& metric() const { return metric_; }
  [[nodiscard]] const std::vector<int>& classes() const { return classes_; }

  /// `outputs` with a column for each class of all rows, since a fold's model may know fewer.
  [[nodiscard]] ModelOutputs aligned(ModelOutputs outputs) const;

  /// The score of aligned `outputs` on the fold's test rows, or NaN if the fold does not count.
  [[nodiscard]] double score(Index fold, const ModelOutputs& outputs) const;

  /// Whether a fold cannot be scored alone, so that `shares_of_pooled` must replace all scores.
  [[nodiscard]] bool pools() const { return pools_; }

  /// Jackknife pseudo-values: for each fold, what it adds to the score of all these predictions
  /// together, in the metric's units. Their mean is that score.
  [[nodiscard]] std::vector<double> shares_of_pooled(const MatrixView<double>& predicted) const;

  /// The mean and the deviation of one score for each fold.
  [[nodiscard]] ColumnSummary summarize(const std::vector<double>& scores) const;

  /// The score of all predictions together. They are those of one fold after another.
  [[nodiscard]] double pooled(const ModelOutputs& outputs) const;

  /// The fold's part of the mean squared error over all test rows, or NaN if `predicted` is not
  /// shaped like the targets.
  [[nodiscard]] double squared_error_part(Index fold, const RowMatrix<double>& predicted) const;

 private:
  [[nodiscard]] std::vector<ColumnSummary> summarize_targets(const std::vector<Index>& rows) const;
  [[nodiscard]] bool leaves_r2_undefined(Index fold) const;
  [[nodiscard]] bool leaves_ranking_undefined(Index fold) const;
  [[nodiscard]] std::size_t count_classes(const std::vector<Index>& rows) const;

  Metric metric_;
  const std::vector<Fold>& folds_;
  const MatrixView<double>& targets_;
  const SampleWeights& weights_;
  std::vector<int> classes_;          ///< Empty in regression.
  std::vector<Index> test_rows_;      ///< Of one fold after another.
  std::vector<double> test_weights_;  ///< The total of each fold, or 0 if it does not count.
  double total_weight_ = 0;
  bool are_weights_equal_ = true;
  bool pools_ = false;
  /// The targets of all test rows, if R^2 must take its variance from them. Otherwise empty.
  std::vector<ColumnSummary> common_targets_;
};

}  // namespace kmlp::detail

#ifndef KMLP_COMPILED
#include <kmlp/selection/detail/fold_scorer.ipp>
#endif
