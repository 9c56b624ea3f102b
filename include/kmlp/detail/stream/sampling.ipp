#pragma once
#include <algorithm>
#include <cmath>
#include <kmlp/detail/stream/sampling.hpp>
#include <kmlp/detail/util/finite.hpp>

namespace kmlp::detail {

KMLP_INLINE std::vector<Index> RowSampler::winners(const std::vector<double>& tickets,
                                                   Index count) {
  std::vector<Index> order = first_indices(std::ssize(tickets));
  if (count >= std::ssize(order)) return order;
  std::nth_element(order.begin(), order.begin() + count, order.end(), [&](Index a, Index b) {
    return std::pair{tickets[a], a} < std::pair{tickets[b], b};
  });
  order.resize(static_cast<std::size_t>(count));
  std::sort(order.begin(), order.end());
  return order;
}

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
    if (size() / 2 >= count_) keep_winners(column(ticket_field));
  }

  /// The ranks first agree on the winners, and then send only those.
  [[nodiscard]] StreamSample finish(StreamSummary summary, const Ranks& ranks) {
    width_ = head + std::ssize(summary.features);
    keep_winners(ranks.join(column(ticket_field)));
    records_ = ranks.join(records_);
    StreamSample sample{std::move(summary), dataset(), column(ticket_field)};
    for (const double number : column(number_field))
      sample.rows.push_back(static_cast<Index>(number));
    return sample;
  }

 private:
  /// A record has these fields, and then the row's features. An absent target is NaN.
  enum Field : Index { ticket_field, number_field, weight_field, target_field, head };

  [[nodiscard]] Index size() const { return std::ssize(records_) / width_; }

  [[nodiscard]] Dataset dataset() const {
    Dataset data{RowMatrix<double>(size(), width_ - head), ColumnVector<double>(size())};
    bool has_targets = true;
    bool has_weights = false;
    for (Index row = 0; row < size(); ++row) {
      const double* record = &records_[row * width_];
      std::copy(record + head, record + width_, data.features.data() + row * (width_ - head));
      data.targets.data()[row] = record[target_field];
      has_targets = has_targets && !is_nan(record[target_field]);
      has_weights = has_weights || record[weight_field] != 1;
    }
    if (!has_targets) data.targets = ColumnVector<double>();
    if (has_weights) data.weights = column(weight_field);
    return data;
  }

  [[nodiscard]] std::vector<double> column(Index col) const {
    std::vector<double> values;
    for (Index at = col; at < std::ssize(records_); at += width_) values.push_back(records_[at]);
    return values;
  }

  /// Drops the records that lose against `tickets`, which include their own.
  void keep_winners(const std::vector<double>& tickets) {
    highest_ = 0;
    for (const Index i : RowSampler::winners(tickets, count_))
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

KMLP_INLINE StreamSample sample_of(Stream& stream, RowSampler sampler, Index count) {
  Reservoir reservoir(count);
  const Stream::Position start = stream.start();
  const auto offer = [&](const Dataset& batch, std::span<const Index> rows, Stream::Position at) {
    const Index held = std::min(count, at.counted + std::ssize(rows));
    require_memory(40.0 * static_cast<double>(held * batch.features.cols()),
                   concat("a sample of ", count, " dense rows"),
                   "keep wide data sparse, in memory");
    for (const Index row : rows)
      reservoir.offer(sampler.ticket(start.counted + at.counted++), start.row + at.row + row, batch,
                      row);
  };
  return reservoir.finish(stream.summarize(offer), stream.ranks());
}

}  // namespace kmlp::detail
