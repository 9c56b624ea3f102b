#pragma once
#include <kmlp/core/model_outputs.hpp>
#include <kmlp/detail/model/state.hpp>
#include <optional>
#include <vector>

namespace kmlp::detail {

/// Turns a classifier's outputs into probabilities, and those into a decision:
///
///     p_c = exp(slope s_c + offset_c) / sum_k exp(slope s_k + offset_k)
///
/// s_c is the logarithm of the model's own probability, or else its class score. With two classes
/// this is Platt scaling, and with more it is temperature scaling with a bias for each class.
struct Calibrator {
  std::vector<int> classes{};
  double slope = 1;
  std::vector<double> offsets{};
  /// With a threshold, a row is of the positive class if its probability is at least that high.
  int positive = 0;
  std::optional<double> threshold{};

  /// The outputs that `fit` and `probabilities` take.
  static constexpr OutputChoice needs{.class_scores = true};

  /// Finds the slope and the offsets with the least cross-entropy of `held_out`.
  void fit(const ModelOutputs& held_out, const std::vector<int>& truth,
           const SampleWeights& weights);

  /// A column for each of `classes`.
  [[nodiscard]] RowMatrix<double> probabilities(const ModelOutputs& outputs) const;

  /// The most probable classes, unless the threshold decides.
  [[nodiscard]] ColumnVector<int> labels(const RowMatrix<double>& probabilities) const;

  void save(const StateWriter& out) const;
  void load(const StateReader& in);

 private:
  /// s, in the columns of `classes`.
  [[nodiscard]] RowMatrix<double> evidence(const ModelOutputs& outputs) const;
  /// Writes ln p for one row of s, and `no_class_score` where s has that.
  void log_softmax(const double* s, double* log_p) const;
};

}  // namespace kmlp::detail

#ifndef KMLP_COMPILED
#include <kmlp/detail/uncertainty/calibrator.ipp>
#endif
