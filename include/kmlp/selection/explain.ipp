#pragma once
#include <algorithm>
#include <kmlp/detail/util/random.hpp>
#include <kmlp/detail/util/statistics.hpp>
#include <kmlp/detail/util/threads.hpp>
#include <kmlp/selection/cross_validate.hpp>
#include <kmlp/selection/explain.hpp>
#include <mutex>

namespace kmlp::detail {

/// One of the user's columns, and where its features start.
struct PlacedColumn {
  Column column;
  Index first = 0;
};

inline std::vector<PlacedColumn> placed_columns(const Dataset& data) {
  check_schema(data);
  if (data.rows() == 0) throw InvalidData("the data has no rows to explain the model on");
  std::vector<PlacedColumn> placed;
  for (Index first = 0; first < data.features.cols(); first += placed.back().column.width()) {
    placed.push_back({data.schema.columns.empty() ? Column{concat(first + 1)}
                                                  : data.schema.columns[placed.size()],
                      first});
  }
  return placed;
}

/// Runs `task` for 0 .. count - 1 on all threads, and reports the progress.
inline void run_with_progress(Index count, int threads, const Monitor& monitor,
                              FunctionRef<void(Index)> task) {
  const ThreadLimit limit(threads);
  std::mutex mutex;
  Index finished = 0;
  ThreadTeam(threads).for_each(count, [&](Index i) {
    monitor.throw_if_interrupted("the explanation");
    task(i);
    const std::scoped_lock lock(mutex);
    ++finished;
    monitor.report(finished, 0, static_cast<double>(finished) / static_cast<double>(count));
  });
}

KMLP_INLINE Importances importances_of(const Explained& model, const Dataset& data,
                                       const ImportanceOptions& options,
                                       const FitControl& control) {
  require_at_least("repeats", options.repeats, 1);
  const std::vector<PlacedColumn> columns = placed_columns(data);
  if (data.targets.size() == 0 || model.task == Task::transformation)
    throw InvalidData("permutation importance needs targets to score the model on");
  const FitControl weighted = control_for(data, model.task, control);
  const SampleWeights& weights = weighted.sample_weights;
  weights.validate(data.rows());
  const Metric metric = metric_for(model.task, options.metric);
  std::mutex mutex;  // The user's metric is called by one thread at a time.
  const auto score_of = [&](const RowMatrix<double>& features) {
    const ModelOutputs outputs = model.outputs(features, metric.needs);
    const std::scoped_lock lock(mutex);
    return metric(data.all_targets(), outputs, weights);
  };
  const Monitor monitor(control);
  const ThreadLimit limit(options.threads);
  Importances result{metric.name, score_of(data.features)};

  // Rows of weight 0 lend no values. All columns get the same shuffles, which steadies their order.
  const std::vector<Index> rows = weights.positive_rows(data.rows());
  RowMatrix<double> losses(options.repeats, std::ssize(columns));
  run_with_progress(losses.size(), options.threads, monitor, [&](Index job) {
    const auto& [column, first] = columns[job % losses.cols()];
    Random seeds{options.seed};
    seeds.skip(job / losses.cols());
    std::vector<Index> donors = rows;
    Random{seeds.next()}.shuffle(donors);
    RowMatrix<double> shuffled = data.features;
    for (std::size_t i = 0; i < rows.size(); ++i)
      std::copy_n(&data.features(donors[i], first), column.width(), &shuffled(rows[i], first));
    const double score = score_of(shuffled);
    losses.data()[job] =
        metric.goal == Goal::maximize ? result.score - score : score - result.score;
  });

  const std::vector<ColumnSummary> summaries = summarize_columns<double>(losses);
  std::vector<Index> order = first_indices(losses.cols());
  std::sort(order.begin(), order.end(), [&](Index a, Index b) {
    return std::pair(-summaries[a].mean, a) < std::pair(-summaries[b].mean, b);
  });
  for (const Index i : order)
    result.columns.push_back({columns[i].column.name, summaries[i].mean, summaries[i].deviation});
  return result;
}

/// The middles of `points` slices of equally many values, or all distinct values if they are fewer.
inline std::vector<double> grid_of(std::vector<double> values, Index points) {
  std::vector<double> distinct = sorted_distinct(values);
  if (std::ssize(distinct) <= points) return distinct;
  std::sort(values.begin(), values.end());
  std::vector<double> grid;
  for (Index i = 0; i < points; ++i)
    grid.push_back(values[(2 * i + 1) * std::ssize(values) / (2 * points)]);
  return sorted_distinct(std::move(grid));
}

KMLP_INLINE PartialDependence dependence_of(const Explained& model, const Dataset& data,
                                            const std::string& column,
                                            const DependenceOptions& options,
                                            const FitControl& control) {
  require_at_least("points", options.points, 2);
  require_at_least("rows", static_cast<double>(options.rows), 1);
  std::vector<std::string> names;
  const std::vector<PlacedColumn> columns = placed_columns(data);
  for (const PlacedColumn& each : columns) names.push_back(each.column.name);
  if (position_of(names, column) < 0) {
    throw InvalidParameter("the model has no column ", in_quotes(column), "; its columns are ",
                           comma_list(names));
  }
  const PlacedColumn& placed = columns[position_of(names, column)];
  const SampleWeights weights = with_dataset_rows(control, data.weights, {}).sample_weights;
  weights.validate(data.rows());
  check_finite("X", MatrixView<double>(data.features));
  std::vector<Index> rows = weights.positive_rows(data.rows());

  PartialDependence result{.column = column, .categories = placed.column.categories};
  if (result.categories.empty()) {
    for (const Index row : rows) result.values.push_back(data.features(row, placed.first));
    result.values = grid_of(std::move(result.values), options.points);
  }
  Random{options.seed}.shuffle(rows);
  rows.resize(std::min(rows.size(), static_cast<std::size_t>(options.rows)));
  const RowMatrix<double> sample = take_rows(MatrixView<double>(data.features), rows);

  const Index points = std::ssize(result.values) + std::ssize(result.categories);
  std::vector<ModelOutputs> at_points(static_cast<std::size_t>(points));
  run_with_progress(points, options.threads, Monitor(control), [&](Index point) {
    RowMatrix<double> x = sample;
    for (Index row = 0; row < x.rows(); ++row) {
      std::fill_n(&x(row, placed.first), placed.column.width(), 0.0);
      if (result.categories.empty()) x(row, placed.first) = result.values[point];
      if (!result.categories.empty()) x(row, placed.first + point) = 1;
    }
    at_points[point] = model.outputs(x, {.probabilities = true});
  });

  const bool has_classes =
      model.task == Task::classification || model.task == Task::novelty_detection;
  result.are_probabilities = at_points[0].probabilities.cols() > 0;
  for (ModelOutputs& outputs : at_points) {
    if (!has_classes || outputs.probabilities.cols() > 0) continue;
    add_votes(outputs);
    outputs.probabilities = outputs.class_scores;
  }
  for (const ModelOutputs& outputs : at_points)
    result.classes.insert(result.classes.end(), outputs.classes.begin(), outputs.classes.end());
  result.classes = sorted_distinct(std::move(result.classes));
  result.means = RowMatrix<double>(
      points, has_classes ? std::ssize(result.classes) : at_points[0].predictions.cols());
  double* mean = result.means.data();
  for (ModelOutputs& given : at_points) {
    const ModelOutputs outputs = with_classes(std::move(given), result.classes);
    const RowMatrix<double>& values = has_classes ? outputs.probabilities : outputs.predictions;
    for (const ColumnSummary& output : summarize_columns<double>(values, weights.subset(rows)))
      *mean++ = output.mean;
  }
  return result;
}

}  // namespace kmlp::detail
