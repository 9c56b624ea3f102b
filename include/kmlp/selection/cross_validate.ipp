#pragma once
#include <algorithm>
#include <array>
#include <cmath>
#include <kmlp/detail/model/fold_choice.hpp>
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
                                         const CrossValidationOptions& options,
                                         const FitControl& control) {
  check_groups(control.groups, targets.rows());
  check_splits(options.splits, targets.rows());
  if (task == Task::classification && targets.cols() != 1)
    throw InvalidData("a classifier takes one column of labels, but there are ", targets.cols());
  if (!options.splits.empty()) return options.splits;
  return choose_folds(task, targets, options.folds, options.seed, options.repeats, control);
}

KMLP_INLINE Metric metric_for(Task task, const std::optional<Metric>& metric) {
  if (metric && !metric->score && !metric->score_outputs)
    throw InvalidParameter("the metric has no score function");
  if (!metric && task == Task::clustering) return Metric::adjusted_rand_index();
  return metric.value_or(task == Task::regression ? Metric::r2() : Metric::accuracy());
}

/// What the ranks tell each other of a fold, besides its outputs.
struct FoldScore {
  double score = 0;
  FitReport report{};
  double predict_seconds = 0;
  std::array<Index, output_parts.size()> widths{};  ///< The columns of each of its outputs.
};

/// The outputs of one fold after another, from all ranks. A part that some fold lacks stays empty.
inline ModelOutputs joined_outputs(const Ranks& ranks, const std::vector<FoldScore>& folds,
                                   const std::vector<ModelOutputs>& own) {
  ModelOutputs joined;
  for (std::size_t part = 0; part < output_parts.size(); ++part) {
    Index width = folds[0].widths[part];
    for (const FoldScore& fold : folds) {
      if (fold.widths[part] == width && width > 0) continue;
      if (output_parts[part] == &ModelOutputs::predictions) {
        throw InvalidData("the model gave ", width, " outputs in one fold and ", fold.widths[part],
                          " in another; cross-validation needs the same positive number in all");
      }
      width = 0;
    }
    if (width == 0) continue;
    std::vector<double> values;
    for (const ModelOutputs& outputs : own) {
      const RowMatrix<double>& matrix = outputs.*output_parts[part];
      values.insert(values.end(), matrix.data(), matrix.data() + matrix.size());
    }
    values = ranks.join(values);
    RowMatrix<double>& matrix = joined.*output_parts[part];
    matrix = RowMatrix<double>(std::ssize(values) / width, width);
    std::copy(values.begin(), values.end(), matrix.data());
  }
  return joined;
}

/// The `joined` values in the order of the data's `rows`.
inline RowMatrix<double> in_row_order(const std::vector<Fold>& folds, Index rows,
                                      const RowMatrix<double>& joined) {
  if (joined.cols() == 0) return {};
  RowMatrix<double> ordered = filled_matrix(rows, joined.cols(), std::nan(""));
  const double* next = joined.data();
  for (const Fold& fold : folds) {
    for (const Index row : fold.test) {
      std::copy_n(next, joined.cols(), &ordered(row, 0));
      next += joined.cols();
    }
  }
  return ordered;
}

KMLP_INLINE CrossValidation run_cross_validation(const Ranks& ranks, Task task,
                                                 const MatrixView<double>& targets,
                                                 const CrossValidationOptions& options,
                                                 const FitControl& control, FoldRunner run) {
  const SampleWeights& weights = control.sample_weights;
  weights.validate(targets.rows());
  const std::vector<Fold> folds = splits_for(task, targets, options, control);
  const FoldScorer scorer(task, metric_for(task, options.metric), folds, targets, weights);
  const ThreadLimit thread_limit(options.threads);
  const Monitor monitor(control);
  OutputChoice choice = OutputChoice::all();
  choice.class_scores = options.class_scores || scorer.metric().needs.class_scores;

  // Each rank takes consecutive folds, so that joining their results keeps the order.
  const Index first = std::ssize(folds) * ranks.rank() / ranks.size();
  const Index count = std::ssize(folds) * (ranks.rank() + 1) / ranks.size() - first;
  std::vector<FoldScore> scores(static_cast<std::size_t>(count));
  std::vector<ModelOutputs> outputs(scores.size());
  std::mutex mutex;  // The user's metric and callback are called by one thread at a time.
  Index finished = 0;
  ThreadTeam(options.threads).for_each(count, [&](Index i) {
    const Fold& fold = folds[first + i];
    try {
      FoldResult result = run(fold, monitor.control_for_rows(fold.train), choice);
      monitor.throw_if_interrupted("cross-validation");
      outputs[i] = scorer.aligned(std::move(result.outputs));
      const std::scoped_lock lock(mutex);
      scores[i] = {scorer.score(first + i, outputs[i]), result.report, result.predict_seconds};
      for (std::size_t part = 0; part < output_parts.size(); ++part)
        scores[i].widths[part] = (outputs[i].*output_parts[part]).cols();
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
  ModelOutputs joined = joined_outputs(ranks, scores, outputs);
  if (scorer.pools()) result.scores = scorer.shares_of_pooled(joined.predictions);
  const ColumnSummary summary = scorer.summarize(result.scores);
  result.mean = summary.mean;
  result.deviation = summary.deviation;
  joined.classes = scorer.classes();
  result.pooled = scorer.pooled(joined);
  result.classes = joined.classes;
  result.predictions = in_row_order(folds, targets.rows(), joined.predictions);
  result.class_scores = in_row_order(folds, targets.rows(), joined.class_scores);
  result.probabilities = in_row_order(folds, targets.rows(), joined.probabilities);
  result.standard_deviations = in_row_order(folds, targets.rows(), joined.standard_deviations);
  result.intervals = in_row_order(folds, targets.rows(), joined.intervals);
  result.folds = folds;
  return result;
}

}  // namespace kmlp::detail

namespace kmlp {

KMLP_INLINE std::vector<Index> CrossValidation::tested_rows() const {
  std::vector<Index> rows;
  for (const Fold& fold : folds) rows.insert(rows.end(), fold.test.begin(), fold.test.end());
  return detail::sorted_distinct(std::move(rows));
}

KMLP_INLINE ModelOutputs CrossValidation::tested_outputs() const {
  const std::vector<Index> rows = tested_rows();
  const auto tested = [&](const MatrixView<double>& part) {
    return part.cols() == 0 ? RowMatrix<double>() : detail::take_rows(part, rows);
  };
  return {tested(predictions),         classes,
          tested(class_scores),        tested(probabilities),
          tested(standard_deviations), tested(intervals)};
}

}  // namespace kmlp
