#pragma once
#include <algorithm>
#include <kmlp/detail/stream/stream.hpp>

namespace kmlp::detail {

KMLP_INLINE Stream::Stream(const BatchSource& source, Task task, const FitControl& control)
    : source_(source), task_(task), monitor_(control) {
  if (!control.sample_weights.empty())
    throw InvalidData("batches bring their own weights, so the FitControl must have none");
}

KMLP_INLINE BatchSource Stream::sharded(BatchSource source, const Ranks& ranks, Schema schema) {
  source.ranks_ = &ranks;
  source.schema_ = std::move(schema);
  return source;
}

KMLP_INLINE BatchSource Stream::mapped(std::function<Dataset(const Dataset&)> change) {
  const auto pass = [this, change = std::move(change)](const BatchSource::Visit& visit) {
    for_each([&](const Dataset& batch, auto, auto) { visit(change(batch)); }, true);
  };
  return sharded(BatchSource(pass), ranks());
}

KMLP_INLINE void Stream::for_each(const Visit& visit, bool also_weightless) {
  Position at;
  source_.for_each([&](const Dataset& batch) {
    monitor_.throw_if_interrupted("reading the batches");
    if (batch.rows() == 0) return;
    check(batch, at.row);
    const std::vector<Index> rows = batch.weights.positive_rows(batch.rows());
    if (also_weightless || !rows.empty()) visit(batch, rows, at);
    at = {at.row + batch.rows(), at.counted + std::ssize(rows)};
  });
  if (end_ && at != *end_) {
    throw InvalidData("the batches changed between two passes, from ", end_->row, " rows to ",
                      at.row, "; every pass must start again from the first row");
  }
  end_ = at;
}

KMLP_INLINE Stream::Position Stream::start() {
  if (ranks().size() == 1) return {};
  if (!end_) for_each([](auto&&...) {});
  const std::vector<Position> ends = ranks().join<Position>({*end_});
  Position sum;
  for (const Position& end : std::span(ends).first(ranks().rank()))
    sum = {sum.row + end.row, sum.counted + end.counted};
  return sum;
}

KMLP_INLINE StreamSummary Stream::summarize(const Visit& also) {
  StreamSummary summary;
  for_each([&](const Dataset& batch, std::span<const Index> rows, Position at) {
    merge(summary.features, summarize_columns<double>(batch.features, batch.weights));
    if (task_ == Task::classification) {
      const std::vector<int> labels = to_labels(batch.targets);
      for (const Index row : rows) summary.classes.push_back(labels[row]);
      summary.classes = sorted_distinct(std::move(summary.classes));
    }
    if (also) also(batch, rows, at);
  });
  for (const Position& end : ranks().join<Position>({*end_})) summary.rows += end.counted;
  if (summary.rows == 0) throw InvalidData("the batches hold no rows of positive weight");
  summary.features = of_all_ranks(summary.features);
  if (task_ == Task::classification) summary.classes = find_classes(ranks().join(summary.classes));
  return summary;
}

KMLP_INLINE void Stream::check(const Dataset& batch, Index first_row) {
  try {
    check_batch(batch);
  } catch (const Error& error) {
    error.rethrow_within(concat("the batch from row ", first_row));
  }
}

KMLP_INLINE void Stream::check_batch(const Dataset& batch) {
  if (task_ == Task::regression && !source_.schema().labels.empty())
    throw InvalidData("the target holds text labels; use a classifier, not a regression model");
  if (batch.more_targets.size() > 0)
    throw InvalidData("a batch can have one target, but this has several");
  check_training_samples(MatrixView<double>(batch.features));
  if (has_targets(task_) || batch.targets.size() > 0)
    check_targets<double>(batch.targets, batch.rows());
  batch.weights.validate_each(batch.rows());
  if (width_ == 0) width_ = batch.features.cols();
  if (batch.features.cols() != width_)
    throw InvalidData("X has ", batch.features.cols(), " columns, but had ", width_, " before");
  const Schema& own = batch.schema;
  if (!own.labels.empty() && own.labels != source_.schema().labels)
    throw InvalidData("its text labels are not those of the BatchSource; give that the schema");
  if (!columns_) columns_ = own.columns;
  const auto same = [](const Column& a, const Column& b) {
    return a.name == b.name && a.categories == b.categories;
  };
  if (!std::equal(own.columns.begin(), own.columns.end(), columns_->begin(), columns_->end(), same))
    throw InvalidData("its columns differ from those before; use one schema for all");
}

KMLP_INLINE void Stream::merge(std::vector<ColumnSummary>& sums,
                               std::span<const ColumnSummary> more) {
  sums.resize(more.size());
  for (std::size_t i = 0; i < more.size(); ++i) sums[i].merge(more[i]);
}

KMLP_INLINE std::vector<ColumnSummary> Stream::of_all_ranks(
    const std::vector<ColumnSummary>& own) const {
  std::vector<Index> widths = sorted_distinct(ranks().join<Index>({std::ssize(own)}));
  std::erase(widths, 0);
  if (widths.size() > 1)
    throw InvalidData("the ranks' rows have different numbers of columns: ", comma_list(widths));
  const std::vector<ColumnSummary> all = ranks().join(own);
  std::vector<ColumnSummary> merged;
  for (Index at = 0; at < std::ssize(all); at += widths[0])
    merge(merged, std::span(all).subspan(at, widths[0]));
  return merged;
}

}  // namespace kmlp::detail
