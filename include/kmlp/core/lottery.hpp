#pragma once
#include <algorithm>
#include <cstdint>
#include <kmlp/core/random.hpp>
#include <kmlp/core/stream.hpp>
#include <vector>

namespace kmlp {
namespace detail {

/// Each row that counts has a random ticket in [0, 1), which depends only on its number among
/// those. The rows with the lowest tickets are a sample that is the same however the rows are cut
/// into batches or shards.
struct Lottery {
  std::uint64_t seed = 0;

  [[nodiscard]] double ticket(Index counted) const {
    Random random{Random{seed}.next()};
    random.skip(counted);
    return random.uniform();
  }

  /// The positions of the `count` lowest tickets, in rising order.
  [[nodiscard]] static std::vector<Index> winners(const std::vector<double>& tickets, Index count) {
    std::vector<Index> order = first_indices(std::ssize(tickets));
    if (count >= std::ssize(order)) return order;
    std::nth_element(order.begin(), order.begin() + count, order.end(), [&](Index a, Index b) {
      return std::pair{tickets[a], a} < std::pair{tickets[b], b};
    });
    order.resize(static_cast<std::size_t>(count));
    std::sort(order.begin(), order.end());
    return order;
  }
};

/// The winners of a `Lottery` among the rows of a stream, in their order.
struct StreamSample {
  StreamSummary summary{};  ///< Of the whole stream.
  Dataset data{};
  std::vector<double> tickets{};
  std::vector<Index> rows{};
};

/// Holds the rows that may still win, in memory for twice the winners.
class Reservoir {
 public:
  explicit Reservoir(Index count) : count_(count) {}

  /// `number` is that of the row in the whole stream.
  void offer(double ticket, Index number, const Dataset& batch, Index row) {
    if (ticket > highest_) return;
    width_ = head + batch.features.cols();
    records_.insert(records_.end(), {ticket, static_cast<double>(number), batch.weights[row],
                                     batch.targets.size() > 0 ? batch.targets[row] : std::nan("")});
    const double* features = &batch.features(row, 0);
    records_.insert(records_.end(), features, features + batch.features.cols());
    if (table().rows() / 2 >= count_) keep_winners(column(0));
  }

  /// The ranks first agree on the winners, and then send only those.
  [[nodiscard]] StreamSample finish(StreamSummary summary, const Ranks& ranks) {
    width_ = head + std::ssize(summary.features);
    keep_winners(ranks.join(column(0)));
    records_ = ranks.join(records_);
    StreamSample sample{std::move(summary),
                        {table().rightCols(width_ - head), table().col(3), column(2)},
                        column(0)};
    if (sample.data.targets.hasNaN()) sample.data.targets.resize(0);
    if ((table().col(2).array() == 1).all()) sample.data.weights = {};
    for (const double number : column(1)) sample.rows.push_back(static_cast<Index>(number));
    return sample;
  }

 private:
  /// A record is a ticket, a row's number, its weight and its target, and then its features.
  static constexpr Index head = 4;

  [[nodiscard]] Eigen::Map<const RowMatrix<double>> table() const {
    return {records_.data(), std::ssize(records_) / width_, width_};
  }

  [[nodiscard]] std::vector<double> column(Index col) const {
    std::vector<double> values;
    for (Index at = col; at < std::ssize(records_); at += width_) values.push_back(records_[at]);
    return values;
  }

  /// Drops the records that lose against `tickets`, which include their own.
  void keep_winners(const std::vector<double>& tickets) {
    highest_ = 0;
    for (const Index i : Lottery::winners(tickets, count_))
      highest_ = std::max(highest_, tickets[i]);
    std::vector<double> kept;
    for (auto record = records_.begin(); record != records_.end(); record += width_) {
      if (*record <= highest_) kept.insert(kept.end(), record, record + width_);
    }
    records_ = std::move(kept);
  }

  Index count_;
  Index width_ = head;
  double highest_ = 1;
  std::vector<double> records_;
};

/// Takes one pass.
[[nodiscard]] inline StreamSample sample_of(Stream& stream, Lottery lottery, Index count) {
  Reservoir reservoir(count);
  const Stream::Position start = stream.start();
  const auto offer = [&](const Dataset& batch, std::span<const Index> rows, Stream::Position at) {
    const Index held = std::min(count, at.counted + std::ssize(rows));
    require_memory(40.0 * static_cast<double>(held * batch.features.cols()),
                   concat("a sample of ", count, " dense rows"),
                   "keep wide data sparse, in memory");
    for (const Index row : rows)
      reservoir.offer(lottery.ticket(start.counted + at.counted++), start.row + at.row + row, batch,
                      row);
  };
  return reservoir.finish(stream.summarize(offer), stream.ranks());
}

}  // namespace detail

/// `count` random rows of positive weight, or all if there are fewer, in their order. It takes one
/// pass.
[[nodiscard]] inline Dataset sample_rows(const BatchSource& source, Index count,
                                         std::uint64_t seed = 0) {
  require_at_least("count", static_cast<double>(count), 1);
  const FitControl control;
  detail::Stream stream(source, Task::transformation, control);
  Dataset sample = detail::sample_of(stream, {seed}, count).data;
  sample.schema = source.schema();
  return sample;
}

}  // namespace kmlp
