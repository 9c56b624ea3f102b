#pragma once
#include <functional>
#include <kmlp/core/batch_source.hpp>
#include <kmlp/core/control.hpp>
#include <kmlp/detail/util/statistics.hpp>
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

  Stream(const BatchSource& source, Task task, const FitControl& control);

  /// `source` as one rank's share of the rows.
  [[nodiscard]] static BatchSource sharded(BatchSource source, const Ranks& ranks,
                                           Schema schema = {});

  [[nodiscard]] const Ranks& ranks() const { return *source_.ranks_; }
  [[nodiscard]] const Monitor& monitor() const { return monitor_; }
  [[nodiscard]] const Schema& schema() const { return source_.schema(); }

  /// The same rows, each batch changed by `change`. It borrows this stream.
  [[nodiscard]] BatchSource mapped(std::function<Dataset(const Dataset&)> change);

  void for_each(const Visit& visit, bool also_weightless = false);

  /// The rows of the ranks before this one. With several ranks this may take a pass.
  [[nodiscard]] Position start();

  /// One pass, which `also` sees too.
  [[nodiscard]] StreamSummary summarize(const Visit& also = {});

 private:
  void check(const Dataset& batch, Index first_row);

  void check_batch(const Dataset& batch);

  static void merge(std::vector<ColumnSummary>& sums, std::span<const ColumnSummary> more);

  [[nodiscard]] std::vector<ColumnSummary> of_all_ranks(
      const std::vector<ColumnSummary>& own) const;

  const BatchSource& source_;
  Task task_;
  Monitor monitor_;
  Index width_ = 0;
  std::optional<std::vector<Column>> columns_;
  std::optional<Position> end_;
};

}  // namespace kmlp::detail

#ifndef KMLP_COMPILED
#include <kmlp/detail/stream/stream.ipp>
#endif
