#pragma once
#include <cstdint>
#include <kmlp/core/folds.hpp>
#include <kmlp/core/model.hpp>
#include <kmlp/detail/model/regularization_path.hpp>
#include <kmlp/detail/util/function_ref.hpp>
#include <kmlp/detail/util/ranks.hpp>
#include <kmlp/selection/metrics.hpp>
#include <optional>
#include <vector>

namespace kmlp {

/// The options of `cross_validate`.
struct CrossValidationOptions {
  int folds = 5;                   ///< Stratified for a classifier, else plain.
  std::uint64_t seed = 0;          ///< Of the random choices.
  std::optional<Metric> metric{};  ///< Unset: R^2 for regression, else accuracy.
  std::vector<Fold> splits{};      ///< If given, these replace `folds`, `seed` and `repeats`.
  int threads = 0;  ///< For the folds and the fits within them together; 0 means all cores.
  int repeats = 1;  ///< So many sets of folds, each shuffled anew.
  bool class_scores = false;  ///< Whether to keep a classifier's, even if the metric needs none.
};

/// What `cross_validate` returns.
struct CrossValidation {
  /// One for each fold; NaN for a fold whose test rows all have the weight 0, or lack the classes
  /// that an area under a curve needs. If the test targets of a fold are all equal, R^2 measures
  /// every fold against the variance of all test rows.
  std::vector<double> scores{};
  /// Of `scores`. Where sample weights differ, a fold counts by the weight of its test rows.
  double mean = 0;
  double deviation =
      0;  ///< The standard deviation of `scores`, dividing by their number or weight.
  std::vector<FitReport> reports{};  ///< One for each fit.
  /// For each row, the prediction of the last fold that tested it; NaN if none did.
  RowMatrix<double> predictions{};
  double predict_seconds = 0;  ///< Summed over the folds.
  double pooled = 0;           ///< The metric of all out-of-fold predictions together.
  /// The other out-of-fold outputs, row by row as `predictions`, where the model has them.
  /// `ModelOutputs` describes each.
  std::vector<int> classes{};
  RowMatrix<double> class_scores{};         ///< As in `ModelOutputs`, for each row from its fold.
  RowMatrix<double> probabilities{};        ///< Likewise.
  RowMatrix<double> standard_deviations{};  ///< Likewise.
  RowMatrix<double> intervals{};            ///< Likewise.
  std::vector<Fold> folds{};                ///< One for each score.

  /// The rows that some fold tested, in rising order. Forward folds never test the first ones.
  [[nodiscard]] std::vector<Index> tested_rows() const;
  /// The outputs for those rows, which any other metric can score.
  [[nodiscard]] ModelOutputs tested_outputs() const;
};

namespace detail {

/// The folds that `options` and `control` ask for.
[[nodiscard]] std::vector<Fold> splits_for(Task task, const MatrixView<double>& targets,
                                           const CrossValidationOptions& options,
                                           const FitControl& control);

/// `metric`, or the default for `task`.
[[nodiscard]] Metric metric_for(Task task, const std::optional<Metric>& metric);

/// Calls `run_fold` for some model and its samples.
using FoldRunner = FunctionRef<FoldResult(const Fold&, const FitControl&, OutputChoice)>;

/// All of cross-validation but the model.
[[nodiscard]] CrossValidation run_cross_validation(const Ranks& ranks, Task task,
                                                   const MatrixView<double>& targets,
                                                   const CrossValidationOptions& options,
                                                   const FitControl& control, FoldRunner run);

template <Model M>
[[nodiscard]] CrossValidation cross_validate_on(const Ranks& ranks, const M& model,
                                                const typename M::Samples& samples,
                                                const MatrixView<double>& targets,
                                                const CrossValidationOptions& options,
                                                const FitControl& control) {
  check_training_samples(view_of(samples));
  check_targets(targets, samples.rows());
  const auto run = [&](const Fold& fold, const FitControl& inner, OutputChoice choice) {
    return run_fold(model, samples, targets, fold, inner, choice);
  };
  return run_cross_validation(ranks, M::task, targets, options, control, run);
}

}  // namespace detail

/// Fits a copy of `model` on each fold, several at once, and scores it on the rows left out. Sample
/// weights count in both, and the folds respect the groups or the time order in `control`.
/// Cancellation or the time limit throws `Interrupted`.
///
///     CrossValidation cv = cross_validate(standardized(SVR<RBF>{}), X, y, {.folds = 10});
///
/// `model` is any `Model` with `fit(X, y, control)` and `predict(X)`.
template <Model M>
[[nodiscard]] CrossValidation cross_validate(const M& model, const typename M::Samples& samples,
                                             const MatrixView<double>& targets,
                                             const CrossValidationOptions& options = {},
                                             const FitControl& control = {}) {
  return detail::cross_validate_on(detail::Ranks::alone(), model, samples, targets, options,
                                   control);
}

/// The same on a `Dataset`, with its weights and groups.
template <Model M, class Features>
[[nodiscard]] CrossValidation cross_validate(const M& model, const BasicDataset<Features>& data,
                                             const CrossValidationOptions& options = {},
                                             const FitControl& control = {}) {
  try {
    return cross_validate(detail::with_schema(model, data.schema), data.features,
                          data.all_targets(), options, detail::control_for(data, M::task, control));
  } catch (const Error& error) {
    detail::rethrow_with_labels(error, data.schema);
  }
}

}  // namespace kmlp

#ifndef KMLP_COMPILED
#include <kmlp/selection/cross_validate.ipp>
#endif
