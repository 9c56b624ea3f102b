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

/// Takes one pass, and memory for twice the sample.
[[nodiscard]] inline StreamSample sample_of(Stream& stream, Lottery lottery, Index count) {
  // A record is a ticket, a row's number, its weight, its target, and its features.
  constexpr Index head = 4;
  Index width = head;
  std::vector<double> records;
  double highest = 1;
  const auto table = [&] {
    return Eigen::Map<const RowMatrix<double>>(records.data(), std::ssize(records) / width, width);
  };
  const auto column = [&](Index col) {
    std::vector<double> values;
    for (Index at = col; at < std::ssize(records); at += width) values.push_back(records[at]);
    return values;
  };
  const auto keep = [&](const std::vector<Index>& chosen) {
    const auto kept = take_rows(MatrixView<double>(table()), chosen);
    records.assign(kept.data(), kept.data() + kept.size());
  };
  const auto keep_winners = [&] {
    keep(Lottery::winners(column(0), count));
    if (table().rows() == count) highest = table().col(0).maxCoeff();
  };

  const Stream::Position start = stream.start();
  StreamSample sample{stream.summarize([&](const Dataset& batch, auto rows, Stream::Position at) {
    width = head + batch.features.cols();
    require_memory(40.0 * static_cast<double>(width) *
                       static_cast<double>(std::min(count, at.counted + std::ssize(rows))),
                   concat("a sample of ", count, " dense rows"),
                   "keep wide data sparse, in memory");
    for (const Index row : rows) {
      const double ticket = lottery.ticket(start.counted + at.counted++);
      if (ticket > highest) continue;
      records.insert(records.end(),
                     {ticket, static_cast<double>(start.row + at.row + row), batch.weights[row],
                      batch.targets.size() > 0 ? batch.targets[row] : std::nan("")});
      records.insert(records.end(), &batch.features(row, 0),
                     &batch.features(row, 0) + width - head);
      if (std::ssize(records) / (2 * width) >= count) keep_winners();
    }
  })};
  width = head + std::ssize(sample.summary.features);
  // The ranks first agree on the winners, and then send only those.
  const std::vector<double> tickets = stream.ranks().join(column(0));
  highest = 0;
  for (const Index i : Lottery::winners(tickets, count)) highest = std::max(highest, tickets[i]);
  const std::vector<double> own = column(0);
  keep(Lottery::winners(
      own, std::count_if(own.begin(), own.end(), [&](double t) { return t <= highest; })));
  records = stream.ranks().join(records);
  keep_winners();
  sample.data = {table().rightCols(width - head), table().col(3), column(2)};
  if (sample.data.targets.hasNaN()) sample.data.targets.resize(0);
  if ((table().col(2).array() == 1).all()) sample.data.weights = {};
  sample.tickets = column(0);
  for (const double row : column(1)) sample.rows.push_back(static_cast<Index>(row));
  return sample;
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
