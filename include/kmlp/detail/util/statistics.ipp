#pragma once
#include <kmlp/detail/util/finite.hpp>
#include <kmlp/detail/util/statistics.hpp>
#include <unordered_map>

namespace kmlp::detail {

KMLP_INLINE void ColumnSummary::merge(const ColumnSummary& other) {
  if (!(other.weight > 0)) return;
  least = std::min(least, other.least);
  most = std::max(most, other.most);
  const double range = checked_range();
  const double share = other.weight / (weight + other.weight);
  const double shift = other.mean - mean;
  if (weight == 0) {
    deviation = other.deviation;
  } else if (range > 0) {
    // s^2 = (1 - p) s_1^2 + p s_2^2 + p (1 - p) (m_2 - m_1)^2, in units of the range
    const auto squared = [range](double size) { return size / range * (size / range); };
    deviation = range * std::sqrt((1 - share) * (squared(deviation) + share * squared(shift)) +
                                  share * squared(other.deviation));
  }
  mean += share * shift;
  weight += other.weight;
}

KMLP_INLINE double ColumnSummary::checked_range() const {
  if (!is_finite(most - least)) throw InvalidData("the range of a column overflows; rescale it");
  return most - least;
}

template <class Scalar>
std::vector<ColumnSummary> summarize_columns(const MatrixView<Scalar>& values,
                                             const SampleWeights& weights) {
  std::vector<ColumnSummary> columns(static_cast<std::size_t>(values.cols()));
  const double total = weights.total(values.rows());
  const auto for_each_value = [&](auto&& add) {
    for (Index row = 0; row < values.rows(); ++row) {
      const double share = weights[row] / total;
      if (share == 0) continue;
      const Scalar* value = values.row_data(row);
      for (ColumnSummary& column : columns) add(column, static_cast<double>(*value++), share);
    }
  };
  const auto position = [](const ColumnSummary& column, double x) {
    return column.most > column.least ? (x - column.least) / (column.most - column.least) : 0.0;
  };
  for_each_value([](ColumnSummary& column, double x, double /*share*/) {
    column.least = std::min(column.least, x);
    column.most = std::max(column.most, x);
  });
  for_each_value([&](ColumnSummary& column, double x, double share) {
    column.mean += share * position(column, x);
  });
  for_each_value([&](ColumnSummary& column, double x, double share) {
    const double residual = position(column, x) - column.mean;
    column.deviation += share * residual * residual;
  });
  for (ColumnSummary& column : columns) {
    const double range = column.checked_range();
    column.weight = total;
    column.mean = column.least + range * column.mean;
    column.deviation = range * std::sqrt(column.deviation);
  }
  return columns;
}

template <class Scalar>
void summarize_nonzero_columns(const SparseRows<Scalar>& values, const SampleWeights& weights,
                               FunctionRef<void(Index, const ColumnSummary&)> take) {
  struct Nonzeros {
    ColumnSummary summary;
    std::size_t count = 0;
  };
  const std::vector<Index> rows = weights.positive_rows(values.rows());
  std::unordered_map<int, Nonzeros> columns;
  for (const Index row : rows) {
    for (const auto [number, value] : values[row]) {
      Nonzeros& column = columns[number];
      column.summary.merge({value, 0, value, value, weights[row]});
      ++column.count;
    }
  }
  const double total = weights.total(values.rows());
  for (auto& [number, column] : columns) {
    const ColumnSummary zeros{0, 0, 0, 0, total - column.summary.weight};
    if (column.count < rows.size()) column.summary.merge(zeros);
    take(number, column.summary);
  }
}

}  // namespace kmlp::detail
