#pragma once
#include <cstdint>
#include <kmlp/core/folds.hpp>
#include <kmlp/detail/model/state.hpp>
#include <kmlp/kernels/rbf.hpp>
#include <kmlp/preprocessing/robust_scalers.hpp>
#include <kmlp/regression/nystroem_ridge.hpp>
#include <optional>
#include <span>
#include <vector>

namespace kmlp::detail {

/// Out-of-fold predictions, with all that an `IntervalRule` learns from. Each has the same rows.
struct HeldOutErrors {
  std::optional<FeatureView<double>> features;  ///< Unset if the samples are not rows.
  RowMatrix<double> predicted;
  RowMatrix<double> truth;
  SampleWeights weights;
  std::vector<double> folds;  ///< The number of the fold that tested the row.
};

/// Normalised conformal prediction (Papadopoulos, Gammerman and Vovk, 2008):
///
///     f(x) + lower width(x) <= y <= f(x) + upper width(x)
///
/// A small ridge model rates the difficulty of x, and a rising curve turns that into the width.
/// `lower` and `upper` are quantiles of the held-out (y - f(x)) / width(x), so the interval may be
/// lopsided. `T` is always `double`, so that only a program which uses the class compiles it.
template <class T>
class IntervalRule {
 public:
  IntervalRule() = default;

  /// Unless it is `adaptive`, all rows get the same width.
  IntervalRule(const HeldOutErrors& errors, double level, bool adaptive, std::uint64_t seed,
               int threads, const Monitor& monitor);

  [[nodiscard]] double level() const { return level_; }

  /// The two ends around each of the model's predictions for these features.
  [[nodiscard]] RowMatrix<double> around(const MatrixView<double>& predicted,
                                         const std::optional<FeatureView<double>>& features) const;

  /// The same for one sample, without allocating. `features` is null if the sample is no row.
  void around_one(double predicted, const VectorView<double>* features,
                  std::span<double> ends) const;

  void save(const StateWriter& out) const;
  void load(const StateReader& in);

 private:
  /// Fits the model of difficulty, and returns its own out-of-fold values.
  std::vector<double> learn_difficulty(const HeldOutErrors& errors, std::uint64_t seed, int threads,
                                       const Monitor& monitor);
  /// The prediction, after the features if the model of difficulty sees them.
  [[nodiscard]] RowMatrix<double> clues(const MatrixView<double>& predicted,
                                        const std::optional<FeatureView<double>>& features) const;
  [[nodiscard]] RowMatrix<double> scaled(const RowMatrix<double>& clues) const;
  void write_ends(double predicted, double difficulty, double* ends) const;

  double level_ = 0;
  double lower_ = 0;
  double upper_ = 0;
  bool is_nonnegative_ = false;  ///< Whether all targets were, so that intervals end at 0.
  ColumnCurve widths_;           ///< With one point, there is no model of difficulty.
  bool sees_features_ = false;
  RankScaler scaler_;
  NystroemRidge<RBF, T> difficulty_;
};

/// The fewest held-out rows that have the quantiles for `level`.
[[nodiscard]] inline Index least_rows_for(double level) {
  constexpr double rounding = 1e-9;
  return static_cast<Index>(std::ceil(2 / (1 - level) - 1 - rounding));
}

}  // namespace kmlp::detail

#ifndef KMLP_COMPILED
#include <kmlp/detail/uncertainty/interval_rule.ipp>
#endif
