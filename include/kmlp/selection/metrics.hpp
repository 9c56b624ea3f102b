#pragma once
#include <functional>
#include <kmlp/core/views.hpp>
#include <kmlp/core/weights.hpp>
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

struct ConfusionMatrix {
  std::vector<int> classes{};  ///< Every label that occurs, in rising order.
  RowMatrix<Index> counts{};   ///< (i, j): rows of `classes[i]` predicted as `classes[j]`.
};

[[nodiscard]] ConfusionMatrix confusion_matrix(const VectorView<double>& truth,
                                               const VectorView<double>& predicted);

enum class Goal { maximize, minimize };

/// A score for cross-validation and searches. Any function of this shape will do.
struct Metric {
  std::string name{};
  Goal goal = Goal::maximize;
  std::function<double(const MatrixView<double>& truth, const MatrixView<double>& predicted,
                       const SampleWeights& weights)>
      score{};

  [[nodiscard]] static Metric accuracy();
  [[nodiscard]] static Metric r2();
  [[nodiscard]] static Metric rmse();
  [[nodiscard]] static Metric mae();
};

}  // namespace kmlp

#ifndef KMLP_COMPILED
#include <kmlp/selection/metrics.ipp>
#endif
