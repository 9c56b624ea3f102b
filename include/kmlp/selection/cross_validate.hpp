#pragma once
#include <cmath>
#include <cstdint>
#include <kmlp/core/chain.hpp>
#include <kmlp/core/folds.hpp>
#include <kmlp/core/model.hpp>
#include <kmlp/core/threads.hpp>
#include <kmlp/selection/metrics.hpp>
#include <mutex>
#include <optional>
#include <vector>

namespace kmlp {

struct CrossValidationOptions {
  int folds = 5;  ///< Stratified for a classifier, else plain.
  std::uint64_t seed = 0;
  std::optional<Metric> metric{};  ///< Unset: R^2 for regression, else accuracy.
  std::vector<Fold> splits{};      ///< If given, these replace `folds` and `seed`.
  int threads = 0;                 ///< Folds that run at once; 0 means all cores.
};

struct CrossValidation {
  std::vector<double> scores{};  ///< One for each fold.
  double mean = 0;
  double deviation = 0;  ///< The standard deviation of `scores`, dividing by their number.
  std::vector<FitReport> reports{};
  /// For each row, the prediction of the last fold that tested it; NaN if none did.
  RowMatrix<double> predictions{};
  double predict_seconds = 0;  ///< Summed over the folds.
};

namespace detail {

inline void check_splits(const std::vector<Fold>& splits, Index rows) {
  for (Index i = 0; i < std::ssize(splits); ++i) {
    const Fold& fold = splits[i];
    if (fold.train.empty() || fold.test.empty()) {
      throw InvalidParameter("fold ", i, " has no training rows or no test rows");
    }
    std::vector<bool> trains(static_cast<std::size_t>(rows));
    const auto checked = [&](Index row) {
      if (row < 0 || row >= rows) {
        throw InvalidParameter("fold ", i, " names row ", row, ", but there are ", rows, " rows");
      }
      return row;
    };
    for (const Index row : fold.train) trains[checked(row)] = true;
    for (const Index row : fold.test) {
      if (trains[checked(row)]) {
        throw InvalidParameter("fold ", i, " both trains and tests on row ", row);
      }
    }
  }
}

[[nodiscard]] inline std::vector<Fold> splits_for(Task task, const MatrixView<double>& targets,
                                                  const CrossValidationOptions& options) {
  check_splits(options.splits, targets.rows());
  if (!options.splits.empty()) return options.splits;
  return task == Task::classification
             ? stratified_folds(targets.matrix(), options.folds, options.seed)
             : plain_folds(targets.rows(), options.folds, options.seed);
}

[[nodiscard]] inline Metric metric_for(Task task, const std::optional<Metric>& metric) {
  if (metric && !metric->score) throw InvalidParameter("the metric has no score function");
  return metric.value_or(task == Task::regression ? Metric::r2() : Metric::accuracy());
}

}  // namespace detail

/// Fits a copy of `model` on each fold, several at once, and scores it on the rows left out. Sample
/// weights count in both. Cancellation or the time limit throws `Interrupted`.
template <Model M>
[[nodiscard]] CrossValidation cross_validate(const M& model, const typename M::Samples& samples,
                                             const MatrixView<double>& targets,
                                             const CrossValidationOptions& options = {},
                                             const FitControl& control = {}) {
  detail::check_training_samples(samples);
  detail::check_targets(targets, samples.rows());
  const SampleWeights& weights = control.sample_weights;
  weights.validate(samples.rows());
  const std::vector<Fold> folds = detail::splits_for(M::task, targets, options);
  const Metric metric = detail::metric_for(M::task, options.metric);
  const detail::Monitor monitor(control);

  CrossValidation result{.scores = std::vector<double>(folds.size()),
                         .reports = std::vector<FitReport>(folds.size())};
  std::vector<RowMatrix<double>> predictions(folds.size());
  std::mutex mutex;
  Index finished = 0;
  detail::ThreadTeam(options.threads).for_each(std::ssize(folds), [&](Index i) {
    const Fold& fold = folds[i];
    try {
      detail::FoldResult outcome = detail::run_fold(
          model, samples, targets, fold, monitor.inner_control(weights.subset(fold.train)));
      result.reports[i] = outcome.report;
      predictions[i] = std::move(outcome.predicted);
      monitor.throw_if_interrupted("cross-validation");
      const std::scoped_lock lock(mutex);
      result.scores[i] = metric.score(detail::take_rows(targets, fold.test), predictions[i],
                                      weights.subset(fold.test));
      result.predict_seconds += outcome.predict_seconds;
      ++finished;
      monitor.report(finished, result.scores[i],
                     static_cast<double>(finished) / static_cast<double>(folds.size()));
    } catch (const Error& error) {
      error.rethrow_within(detail::concat("fold ", i + 1, " of ", folds.size()));
    }
  });

  detail::check_finite("the list of scores", MatrixView<double>(result.scores));
  const detail::ColumnSummary summary = detail::summarize_columns<double>(result.scores)[0];
  result.mean = summary.mean;
  result.deviation = summary.deviation;
  result.predictions.setConstant(targets.rows(), targets.cols(), std::nan(""));
  for (std::size_t i = 0; i < folds.size(); ++i) {
    const double* predicted = predictions[i].data();
    for (const Index row : folds[i].test) {
      std::copy_n(predicted, targets.cols(), &result.predictions(row, 0));
      predicted += targets.cols();
    }
  }
  return result;
}

template <Model M>
[[nodiscard]] CrossValidation cross_validate(const M& model, const Dataset& data,
                                             const CrossValidationOptions& options = {},
                                             const FitControl& control = {}) {
  detail::check_training_dataset(data, M::task);
  return cross_validate(model, data.features, data.targets, options,
                        detail::with_weights_of(data, control));
}

}  // namespace kmlp
