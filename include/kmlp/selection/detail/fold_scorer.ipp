#pragma once
#include <algorithm>
#include <cmath>
#include <kmlp/core/dataset.hpp>
#include <kmlp/detail/util/finite.hpp>
#include <kmlp/selection/detail/fold_scorer.hpp>
#include <utility>

namespace kmlp::detail {

KMLP_INLINE FoldScorer::FoldScorer(Task task, Metric metric, const std::vector<Fold>& folds,
                                   const MatrixView<double>& targets, const SampleWeights& weights)
    : metric_(std::move(metric)), folds_(folds), targets_(targets), weights_(weights) {
  for (const Fold& fold : folds) {
    double weight = 0;
    for (const Index row : fold.test) {
      test_rows_.push_back(row);
      weight += weights[row];
      are_weights_equal_ = are_weights_equal_ && weights[row] == weights[test_rows_[0]];
    }
    test_weights_.push_back(weight);
    total_weight_ += weight;
  }
  if (total_weight_ == 0) throw InvalidData("the weights of all test rows are 0");
  if (task == Task::classification &&
      std::all_of(targets.data(), targets.data() + targets.size(), is_label))
    classes_ = sorted_distinct(to_labels(targets.matrix()));
  if (task == Task::novelty_detection) classes_ = {-1, 1};
  for (Index fold = 0; fold < std::ssize(folds); ++fold) {
    if (!leaves_ranking_undefined(fold)) continue;
    test_weights_[fold] = 0;
    are_weights_equal_ = false;
  }
  if (metric_.needs_every_class && !classes_.empty()) {
    const std::size_t all = count_classes(test_rows_);
    for (Index fold = 0; fold < std::ssize(folds); ++fold)
      pools_ = pools_ || (test_weights_[fold] > 0 && count_classes(folds[fold].test) < all);
  }
  if (*std::max_element(test_weights_.begin(), test_weights_.end()) == 0) {
    throw InvalidData("the metric ", metric_.name,
                      " is undefined, since no fold tests rows both of the class and of the rest; "
                      "use fewer folds or another metric");
  }
  for (Index fold = 0; fold < std::ssize(folds) && common_targets_.empty(); ++fold) {
    if (leaves_r2_undefined(fold)) common_targets_ = summarize_targets(test_rows_);
  }
  for (const ColumnSummary& y : common_targets_) {
    if (!y.is_constant()) continue;
    throw InvalidData("R^2 is undefined, since all ", test_rows_.size(),
                      " true values are equal; score with rmse or mae");
  }
}

KMLP_INLINE std::vector<ColumnSummary> FoldScorer::summarize_targets(
    const std::vector<Index>& rows) const {
  return summarize_columns<double>(take_rows(targets_, rows), weights_.subset(rows));
}

KMLP_INLINE bool FoldScorer::leaves_r2_undefined(Index fold) const {
  if (metric_.name != "r2" || test_weights_[fold] == 0) return false;
  const std::vector<Index>& rows = folds_[fold].test;
  bool is_constant = false;
  for (const ColumnSummary& y : summarize_targets(rows)) is_constant |= y.is_constant();
  if (!is_constant) return false;
  try {  // A user's metric of that name may have its own answer.
    const RowMatrix<double> truth = take_rows(targets_, rows);
    return !is_finite(metric_(truth, {truth}, weights_.subset(rows)));
  } catch (const InvalidData&) {
    return true;
  }
}

/// An area under a curve needs both kinds of row, which a small fold or a group may lack.
KMLP_INLINE bool FoldScorer::leaves_ranking_undefined(Index fold) const {
  if (!metric_.needs.class_scores || classes_.empty() || test_weights_[fold] == 0) return false;
  const std::vector<Index>& rows = folds_[fold].test;
  const RowMatrix<double> truth = take_rows(targets_, rows);
  ModelOutputs perfect{truth, classes_};
  add_votes(perfect);
  perfect.probabilities = perfect.class_scores;
  try {
    return !is_finite(metric_(truth, perfect, weights_.subset(rows)));
  } catch (const InvalidData&) {
    return true;
  }
}

KMLP_INLINE std::size_t FoldScorer::count_classes(const std::vector<Index>& rows) const {
  std::vector<double> labels;
  for (const Index row : rows) {
    if (weights_[row] > 0) labels.push_back(targets_(row, 0));
  }
  return sorted_distinct(std::move(labels)).size();
}

KMLP_INLINE std::vector<double> FoldScorer::shares_of_pooled(
    const MatrixView<double>& predicted) const {
  const RowMatrix<double> truth = take_rows(targets_, test_rows_);
  const ModelOutputs outputs{copy_of(predicted), classes_};
  std::vector<double> weights;
  for (const Index row : test_rows_) weights.push_back(weights_[row]);
  const double whole = metric_(truth, outputs, weights);

  // With J folds, and s_j the score without fold j: share_j = whole + (J - 1) (mean(s) - s_j)
  std::vector<double> shares;
  double counted = 0;
  Index first = 0;
  for (std::size_t fold = 0; fold < folds_.size(); first += std::ssize(folds_[fold++].test)) {
    std::vector<double> others = weights;
    std::fill_n(others.begin() + first, folds_[fold].test.size(), 0.0);
    shares.push_back(test_weights_[fold] == 0 ? std::nan("") : metric_(truth, outputs, others));
    if (test_weights_[fold] > 0) ++counted;
  }
  const double mean = summarize(shares).mean;
  for (double& share : shares) share = whole + (counted - 1) * (mean - share);
  return shares;
}

KMLP_INLINE ModelOutputs FoldScorer::aligned(ModelOutputs outputs) const {
  if (classes_.empty()) return outputs;
  return with_classes(std::move(outputs), classes_);
}

KMLP_INLINE double FoldScorer::score(Index fold, const ModelOutputs& outputs) const {
  const RowMatrix<double>& predicted = outputs.predictions;
  const std::vector<Index>& rows = folds_[fold].test;
  if (predicted.rows() != std::ssize(rows))
    throw InvalidData("the model gave ", predicted.rows(), " predictions for ", rows.size(),
                      " rows");
  if (test_weights_[fold] == 0) return std::nan("");
  if (pools_) return 0;
  if (common_targets_.empty() || predicted.cols() != targets_.cols()) {
    const double score = metric_(take_rows(targets_, rows), outputs, weights_.subset(rows));
    if (!is_finite(score)) throw NumericalError("the metric gave ", score);
    return score;
  }
  // R^2 = 1 - the fold's mean squared error / the variance of all test rows
  check_finite("the vector of predictions", MatrixView<double>(predicted));
  double sum = 0;
  for (Index i = 0; i < predicted.rows(); ++i) {
    for (Index col = 0; col < predicted.cols(); ++col) {
      const double error =
          (targets_(rows[i], col) - predicted(i, col)) / common_targets_[col].deviation;
      sum += weights_[rows[i]] * error * error;
    }
  }
  return 1 - sum / (test_weights_[fold] * static_cast<double>(predicted.cols()));
}

KMLP_INLINE ColumnSummary FoldScorer::summarize(const std::vector<double>& scores) const {
  // With one variance for all folds, their weighted mean is the R^2 of all predictions.
  if (are_weights_equal_ && common_targets_.empty()) return summarize_columns<double>(scores)[0];
  std::vector<double> numbers = scores;
  for (std::size_t fold = 0; fold < numbers.size(); ++fold) {
    if (test_weights_[fold] == 0) numbers[fold] = 0;
  }
  return summarize_columns<double>(numbers, test_weights_)[0];
}

KMLP_INLINE double FoldScorer::pooled(const ModelOutputs& outputs) const {
  return metric_(take_rows(targets_, test_rows_), outputs, weights_.subset(test_rows_));
}

KMLP_INLINE double FoldScorer::squared_error_part(Index fold,
                                                  const RowMatrix<double>& predicted) const {
  if (predicted.cols() != targets_.cols()) return std::nan("");
  const std::vector<Index>& rows = folds_[fold].test;
  double sum = 0;
  for (Index i = 0; i < predicted.rows(); ++i) {
    for (Index col = 0; col < predicted.cols(); ++col) {
      const double error = targets_(rows[i], col) - predicted(i, col);
      sum += weights_[rows[i]] * error * error;
    }
  }
  return sum / (total_weight_ * static_cast<double>(predicted.cols()));
}

}  // namespace kmlp::detail
