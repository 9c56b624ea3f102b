#pragma once
#include <cmath>
#include <cstdint>
#include <kmlp/core/chain.hpp>
#include <kmlp/core/folds.hpp>
#include <kmlp/core/model.hpp>
#include <kmlp/core/ranks.hpp>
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

/// `run(fold, control)` fits and predicts one fold.
[[nodiscard]] inline CrossValidation score_folds(
    const Ranks& ranks, Task task, const MatrixView<double>& targets,
    const CrossValidationOptions& options, const FitControl& control,
    const std::function<FoldResult(const Fold&, const FitControl&)>& run) {
  const SampleWeights& weights = control.sample_weights;
  weights.validate(targets.rows());
  const std::vector<Fold> folds = splits_for(task, targets, options);
  const Metric metric = metric_for(task, options.metric);
  const Monitor monitor(control);
  // Each rank takes a run of folds, so that joining their results keeps the order.
  const Index first = std::ssize(folds) * ranks.rank() / ranks.size();
  const Index count = std::ssize(folds) * (ranks.rank() + 1) / ranks.size() - first;
  struct Outcome {
    double score;
    FitReport report;
    double predict_seconds;
  };
  std::vector<Outcome> outcomes(static_cast<std::size_t>(count));
  std::vector<RowMatrix<double>> predictions(outcomes.size());
  std::mutex mutex;
  Index finished = 0;
  ThreadTeam(options.threads).for_each(count, [&](Index i) {
    const Fold& fold = folds[first + i];
    try {
      FoldResult result = run(fold, monitor.inner_control(weights.subset(fold.train)));
      monitor.throw_if_interrupted("cross-validation");
      const std::scoped_lock lock(mutex);
      outcomes[i] = {
          metric.score(take_rows(targets, fold.test), result.predicted, weights.subset(fold.test)),
          result.report, result.predict_seconds};
      predictions[i] = std::move(result.predicted);
      ++finished;
      monitor.report(finished, outcomes[i].score,
                     static_cast<double>(finished) / static_cast<double>(count));
    } catch (const Error& error) {
      error.rethrow_within(concat("fold ", first + i + 1, " of ", folds.size()));
    }
  });

  CrossValidation result;
  for (const Outcome& outcome : ranks.join(outcomes)) {
    result.scores.push_back(outcome.score);
    result.reports.push_back(outcome.report);
    result.predict_seconds += outcome.predict_seconds;
  }
  check_finite("the list of scores", MatrixView<double>(result.scores));
  const ColumnSummary summary = summarize_columns<double>(result.scores)[0];
  result.mean = summary.mean;
  result.deviation = summary.deviation;
  std::vector<double> values;
  for (const RowMatrix<double>& part : predictions)
    values.insert(values.end(), part.data(), part.data() + part.size());
  values = ranks.join(values);
  result.predictions.setConstant(targets.rows(), targets.cols(), std::nan(""));
  const double* predicted = values.data();
  for (const Fold& fold : folds) {
    for (const Index row : fold.test) {
      std::copy_n(predicted, targets.cols(), &result.predictions(row, 0));
      predicted += targets.cols();
    }
  }
  return result;
}

template <Model M>
[[nodiscard]] CrossValidation cross_validate_on(const Ranks& ranks, const M& model,
                                                const typename M::Samples& samples,
                                                const MatrixView<double>& targets,
                                                const CrossValidationOptions& options,
                                                const FitControl& control) {
  check_training_samples(samples);
  check_targets(targets, samples.rows());
  return score_folds(ranks, M::task, targets, options, control,
                     [&](const Fold& fold, const FitControl& inner) {
                       return run_fold(model, samples, targets, fold, inner);
                     });
}

}  // namespace detail

/// Fits a copy of `model` on each fold, several at once, and scores it on the rows left out. Sample
/// weights count in both. Cancellation or the time limit throws `Interrupted`.
template <Model M>
[[nodiscard]] CrossValidation cross_validate(const M& model, const typename M::Samples& samples,
                                             const MatrixView<double>& targets,
                                             const CrossValidationOptions& options = {},
                                             const FitControl& control = {}) {
  return detail::cross_validate_on(detail::Ranks::alone(), model, samples, targets, options,
                                   control);
}

template <Model M, class Features>
[[nodiscard]] CrossValidation cross_validate(const M& model, const BasicDataset<Features>& data,
                                             const CrossValidationOptions& options = {},
                                             const FitControl& control = {}) {
  return cross_validate(model, data.features, data.targets, options,
                        detail::control_for(data, M::task, control));
}

}  // namespace kmlp
