#pragma once
#include <algorithm>
#include <cmath>
#include <concepts>
#include <functional>
#include <kmlp/core/checks.hpp>
#include <kmlp/core/labels.hpp>
#include <kmlp/core/statistics.hpp>
#include <kmlp/core/weights.hpp>
#include <string>
#include <utility>
#include <vector>

/// Scores. Each takes the true values first, then the predictions, then optional row weights.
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

}  // namespace detail

/// The share of labels that are right.
[[nodiscard]] inline double accuracy(const VectorView<double>& truth,
                                     const VectorView<double>& predicted,
                                     const SampleWeights& weights = {}) {
  static_cast<void>(detail::to_labels(truth));
  static_cast<void>(detail::to_labels(predicted));
  return detail::mean_loss(truth, predicted, weights,
                           [](double error, Index) { return error == 0 ? 1.0 : 0.0; });
}

/// Root mean squared error, over all outputs.
[[nodiscard]] inline double rmse(const MatrixView<double>& truth,
                                 const MatrixView<double>& predicted,
                                 const SampleWeights& weights = {}) {
  return std::sqrt(detail::mean_loss(truth, predicted, weights,
                                     [](double error, Index) { return error * error; }));
}

/// Mean absolute error, over all outputs.
[[nodiscard]] inline double mae(const MatrixView<double>& truth,
                                const MatrixView<double>& predicted,
                                const SampleWeights& weights = {}) {
  return detail::mean_loss(truth, predicted, weights,
                           [](double error, Index) { return std::abs(error); });
}

/// R^2 = 1 - mean squared error / variance of the true values, averaged over the outputs.
[[nodiscard]] inline double r2(const MatrixView<double>& truth, const MatrixView<double>& predicted,
                               const SampleWeights& weights = {}) {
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

struct ConfusionMatrix {
  std::vector<int> classes{};  ///< Every label that occurs, in rising order.
  RowMatrix<Index> counts{};   ///< (i, j): rows of `classes[i]` predicted as `classes[j]`.
};

[[nodiscard]] inline ConfusionMatrix confusion_matrix(const VectorView<double>& truth,
                                                      const VectorView<double>& predicted) {
  detail::check_scored(truth, predicted, {});
  std::vector<int> all = detail::to_labels(truth);
  for (const int label : detail::to_labels(predicted)) all.push_back(label);
  ConfusionMatrix result{.classes = detail::sorted_distinct(std::move(all))};
  result.counts.setZero(std::ssize(result.classes), std::ssize(result.classes));
  for (Index row = 0; row < truth.size(); ++row) {
    ++result.counts(detail::position_of(result.classes, truth[row]),
                    detail::position_of(result.classes, predicted[row]));
  }
  return result;
}

enum class Goal { maximize, minimize };

/// A score for cross-validation and searches. Any function of this shape will do.
struct Metric {
  std::string name{};
  Goal goal = Goal::maximize;
  std::function<double(const MatrixView<double>& truth, const MatrixView<double>& predicted,
                       const SampleWeights& weights)>
      score{};

  [[nodiscard]] static Metric accuracy() {
    return {"accuracy", Goal::maximize, [](auto& truth, auto& predicted, auto& weights) {
              return kmlp::accuracy(truth.matrix(), predicted.matrix(), weights);
            }};
  }
  [[nodiscard]] static Metric r2() { return {"r2", Goal::maximize, kmlp::r2}; }
  [[nodiscard]] static Metric rmse() { return {"rmse", Goal::minimize, kmlp::rmse}; }
  [[nodiscard]] static Metric mae() { return {"mae", Goal::minimize, kmlp::mae}; }
};

}  // namespace kmlp
