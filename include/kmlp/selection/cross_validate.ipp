#pragma once
#include <algorithm>
#include <cmath>
#include <kmlp/detail/util/statistics.hpp>
#include <kmlp/detail/util/threads.hpp>
#include <kmlp/selection/cross_validate.hpp>
#include <kmlp/selection/detail/fold_scorer.hpp>
#include <mutex>

namespace kmlp::detail {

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

KMLP_INLINE std::vector<Fold> splits_for(Task task, const MatrixView<double>& targets,
                                         const CrossValidationOptions& options) {
  check_splits(options.splits, targets.rows());
  if (task == Task::classification && targets.cols() != 1)
    throw InvalidData("a classifier takes one column of labels, but there are ", targets.cols());
  if (!options.splits.empty()) return options.splits;
  return task == Task::classification
             ? stratified_folds(targets.matrix(), options.folds, options.seed)
             : plain_folds(targets.rows(), options.folds, options.seed);
}

KMLP_INLINE Metric metric_for(Task task, const std::optional<Metric>& metric) {
  if (metric && !metric->score) throw InvalidParameter("the metric has no score function");
  return metric.value_or(task == Task::regression ? Metric::r2() : Metric::accuracy());
}

/// What the ranks tell each other of a fold, besides its predictions.
struct FoldScore {
  double score = 0;
  FitReport report{};
  double predict_seconds = 0;
  Index outputs = 0;  ///< The columns of its predictions, which need not be those of the targets.
};

/// The predictions of one fold after another, from all ranks.
inline RowMatrix<double> joined_predictions(const Ranks& ranks, const std::vector<FoldScore>& folds,
                                            const std::vector<RowMatrix<double>>& own) {
  const Index outputs = folds[0].outputs;
  for (const FoldScore& fold : folds) {
    if (fold.outputs == outputs && outputs > 0) continue;
    throw InvalidData("the model gave ", outputs, " outputs in one fold and ", fold.outputs,
                      " in another; cross-validation needs the same positive number in all");
  }
  std::vector<double> values;
  for (const RowMatrix<double>& part : own)
    values.insert(values.end(), part.data(), part.data() + part.size());
  values = ranks.join(values);
  RowMatrix<double> joined(std::ssize(values) / outputs, outputs);
  std::copy(values.begin(), values.end(), joined.data());
  return joined;
}

/// The `joined` predictions in the order of the data's `rows`.
inline RowMatrix<double> out_of_fold_predictions(const std::vector<Fold>& folds, Index rows,
                                                 const RowMatrix<double>& joined) {
  RowMatrix<double> predictions(rows, joined.cols());
  std::fill_n(predictions.data(), predictions.size(), std::nan(""));
  const double* next = joined.data();
  for (const Fold& fold : folds) {
    for (const Index row : fold.test) {
      std::copy_n(next, joined.cols(), &predictions(row, 0));
      next += joined.cols();
    }
  }
  return predictions;
}

KMLP_INLINE CrossValidation
run_cross_validation(const Ranks& ranks, Task task, const MatrixView<double>& targets,
                     const CrossValidationOptions& options, const FitControl& control,
                     FunctionRef<FoldResult(const Fold&, const FitControl&)> run) {
  const SampleWeights& weights = control.sample_weights;
  weights.validate(targets.rows());
  const std::vector<Fold> folds = splits_for(task, targets, options);
  const FoldScorer scorer(metric_for(task, options.metric), folds, targets, weights);
  const ThreadLimit thread_limit(options.threads);
  const Monitor monitor(control);

  // Each rank takes consecutive folds, so that joining their results keeps the order.
  const Index first = std::ssize(folds) * ranks.rank() / ranks.size();
  const Index count = std::ssize(folds) * (ranks.rank() + 1) / ranks.size() - first;
  std::vector<FoldScore> scores(static_cast<std::size_t>(count));
  std::vector<RowMatrix<double>> predictions(scores.size());
  std::mutex mutex;  // The user's metric and callback are called by one thread at a time.
  Index finished = 0;
  ThreadTeam(options.threads).for_each(count, [&](Index i) {
    const Fold& fold = folds[first + i];
    try {
      FoldResult result = run(fold, monitor.inner_control(weights.subset(fold.train)));
      monitor.throw_if_interrupted("cross-validation");
      const std::scoped_lock lock(mutex);
      scores[i] = {scorer.score(first + i, result.predicted), result.report, result.predict_seconds,
                   result.predicted.cols()};
      predictions[i] = std::move(result.predicted);
      ++finished;
      monitor.report(finished, scores[i].score,
                     static_cast<double>(finished) / static_cast<double>(count));
    } catch (const Error& error) {
      error.rethrow_within(concat("fold ", first + i + 1, " of ", folds.size()));
    }
  });

  CrossValidation result;
  scores = ranks.join(scores);
  for (const FoldScore& fold : scores) {
    result.scores.push_back(fold.score);
    result.reports.push_back(fold.report);
    result.predict_seconds += fold.predict_seconds;
  }
  const ColumnSummary summary = scorer.summarize(result.scores);
  result.mean = summary.mean;
  result.deviation = summary.deviation;
  const RowMatrix<double> joined = joined_predictions(ranks, scores, predictions);
  result.predictions = out_of_fold_predictions(folds, targets.rows(), joined);
  result.pooled = scorer.pooled(joined);
  return result;
}

}  // namespace kmlp::detail
