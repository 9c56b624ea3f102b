#pragma once
#include <algorithm>
#include <cmath>
#include <kmlp/core/sparse.hpp>
#include <kmlp/core/views.hpp>
#include <kmlp/core/weights.hpp>
#include <limits>
#include <unordered_map>
#include <vector>

namespace kmlp::detail {

/// Weighted statistics of one column, over the rows with a positive weight.
struct ColumnSummary {
  double mean = 0;
  double deviation = 0;  ///< Standard deviation, dividing by the total weight.
  double least = std::numeric_limits<double>::infinity();
  double most = -std::numeric_limits<double>::infinity();
  double weight = 0;

  /// Takes in the rows of `other`.
  void merge(const ColumnSummary& other) {
    if (!(other.weight > 0)) return;
    least = std::min(least, other.least);
    most = std::max(most, other.most);
    const double range = checked_range();
    const double share = other.weight / (weight + other.weight);
    const double shift = other.mean - mean;
    if (weight == 0) {
      deviation = other.deviation;
    } else if (range > 0) {
      const auto squared = [range](double size) { return size / range * (size / range); };
      deviation = range * std::sqrt((1 - share) * (squared(deviation) + share * squared(shift)) +
                                    share * squared(other.deviation));
    }
    mean += share * shift;
    weight += other.weight;
  }

  [[nodiscard]] double checked_range() const {
    if (!std::isfinite(most - least))
      throw InvalidData("the range of a column overflows; rescale it");
    return most - least;
  }

  /// Whether the values differ by no more than rounding. The test is relative, so a column of
  /// 1e-18, 2e-18, ... is a real feature.
  [[nodiscard]] bool is_constant() const {
    const double size = std::max(std::abs(least), std::abs(most));
    return most - least <= 4 * std::numeric_limits<double>::epsilon() * size;
  }
};

/// Moments are taken of (x - least) / (most - least), which neither cancels for columns far from
/// zero nor overflows or underflows when squared.
template <class Scalar>
[[nodiscard]] std::vector<ColumnSummary> summarize_columns(const MatrixView<Scalar>& values,
                                                           const SampleWeights& weights = {}) {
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

/// Calls `take(number, summary)` for each column that is not all zeros, in any order.
template <class Scalar>
void summarize_nonzero_columns(const SparseRows<Scalar>& values, const SampleWeights& weights,
                               const auto& take) {
  const std::vector<Index> rows = weights.positive_rows(values.rows());
  std::unordered_map<int, std::pair<ColumnSummary, std::size_t>> columns;  // with their nonzeros
  for (const Index row : rows) {
    for (const auto [number, value] : values[row]) {
      auto& [column, count] = columns[number];
      column.merge({value, 0, value, value, weights[row]});
      ++count;
    }
  }
  const double total = weights.total(values.rows());
  for (auto& [number, item] : columns) {
    auto& [column, count] = item;
    if (count < rows.size()) column.merge({0, 0, 0, 0, total - column.weight});
    take(number, column);
  }
}

}  // namespace kmlp::detail
