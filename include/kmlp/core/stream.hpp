#pragma once
#include <functional>
#include <kmlp/core/batch_source.hpp>
#include <kmlp/core/control.hpp>
#include <kmlp/core/statistics.hpp>
#include <optional>
#include <vector>

namespace kmlp::detail {

/// Of the rows with a positive weight, on all ranks.
struct StreamSummary {
  Index rows = 0;
  std::vector<ColumnSummary> features{};
  std::vector<int> classes{};  ///< For classification.
};

/// A `BatchSource` as a fit reads it: each batch is checked, and each pass must be like the first.
class Stream {
 public:
  /// Where a batch starts among the rows of this rank: counting all, and those of positive weight.
  struct Position {
    Index row = 0;
    Index counted = 0;
    bool operator==(const Position&) const = default;
  };
  /// Told a batch, its rows of positive weight, and its position.
  using Visit = std::function<void(const Dataset&, std::span<const Index>, Position)>;

  Stream(const BatchSource& source, Task task, const FitControl& control)
      : source_(source), task_(task), monitor_(control) {
    if (!control.sample_weights.empty())
      throw InvalidData("batches bring their own weights, so the FitControl must have none");
  }

  /// `source` as one rank's share of the rows.
  [[nodiscard]] static BatchSource sharded(BatchSource source, const Ranks& ranks,
                                           Schema schema = {}) {
    source.ranks_ = &ranks;
    source.schema_ = std::move(schema);
    return source;
  }

  [[nodiscard]] const Ranks& ranks() const { return *source_.ranks_; }
  [[nodiscard]] const Monitor& monitor() const { return monitor_; }
  [[nodiscard]] const Schema& schema() const { return source_.schema(); }

  /// The same rows, each batch changed by `change`. It borrows this stream.
  [[nodiscard]] BatchSource mapped(std::function<Dataset(const Dataset&)> change) {
    const auto pass = [this, change = std::move(change)](const BatchSource::Visit& visit) {
      for_each([&](const Dataset& batch, auto, auto) { visit(change(batch)); }, true);
    };
    return sharded(BatchSource(pass), ranks());
  }

  void for_each(const Visit& visit, bool also_weightless = false) {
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

  /// The rows of the ranks before this one. With several ranks this may take a pass.
  [[nodiscard]] Position start() {
    if (ranks().size() == 1) return {};
    if (!end_) for_each([](auto&&...) {});
    const std::vector<Position> ends = ranks().join<Position>({*end_});
    Position sum;
    for (const Position& end : std::span(ends).first(ranks().rank()))
      sum = {sum.row + end.row, sum.counted + end.counted};
    return sum;
  }

  /// One pass, which `also` sees too.
  [[nodiscard]] StreamSummary summarize(const Visit& also = {}) {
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
    if (task_ == Task::classification)
      summary.classes = find_classes(ranks().join(summary.classes));
    return summary;
  }

 private:
  void check(const Dataset& batch, Index first_row) try {
    if (task_ == Task::regression && !source_.schema().labels.empty())
      throw InvalidData("the target holds text labels; use a classifier, not a regression model");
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
    if (!std::equal(own.columns.begin(), own.columns.end(), columns_->begin(), columns_->end(),
                    same))
      throw InvalidData("its columns differ from those before; use one schema for all");
  } catch (const Error& error) {
    error.rethrow_within(concat("the batch from row ", first_row));
  }

  static void merge(std::vector<ColumnSummary>& sums, std::span<const ColumnSummary> more) {
    sums.resize(more.size());
    for (std::size_t i = 0; i < more.size(); ++i) sums[i].merge(more[i]);
  }

  [[nodiscard]] std::vector<ColumnSummary> of_all_ranks(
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

  const BatchSource& source_;
  Task task_;
  Monitor monitor_;
  Index width_ = 0;
  std::optional<std::vector<Column>> columns_;
  std::optional<Position> end_;
};

}  // namespace kmlp::detail
