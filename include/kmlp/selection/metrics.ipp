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

KMLP_INLINE Metric Metric::accuracy() {
  const auto of_columns = [](const MatrixView<double>& truth, const MatrixView<double>& predicted,
                             const SampleWeights& weights) {
    return kmlp::accuracy(truth.matrix(), predicted.matrix(), weights);
  };
  return {"accuracy", Goal::maximize, +of_columns};
}

KMLP_INLINE Metric Metric::r2() { return {"r2", Goal::maximize, kmlp::r2}; }
KMLP_INLINE Metric Metric::rmse() { return {"rmse", Goal::minimize, kmlp::rmse}; }
KMLP_INLINE Metric Metric::mae() { return {"mae", Goal::minimize, kmlp::mae}; }

}  // namespace kmlp
