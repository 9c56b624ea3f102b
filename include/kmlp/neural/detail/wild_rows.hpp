#pragma once
#include <algorithm>
#include <kmlp/core/views.hpp>
#include <vector>

namespace kmlp::detail {

/// Removes from `rows` those in which some column has a wild value: one that lies beyond the range
/// of nearly all rows by 100 times that range. It would dominate the means and deviations from
/// which a network takes its start. A column that is nearly always the same has no wild values.
template <class Scalar>
void drop_wild_rows(const MatrixView<Scalar>& values, std::vector<Index>& rows) {
  constexpr double wild_ranges = 100;
  constexpr Index fewest_rows = 20;
  constexpr Index most_probes = 1000;        // The range is taken from so many rows, evenly spaced.
  constexpr Index probes_per_extreme = 100;  // It leaves out one in so many at each end.
  const Index count = std::ssize(rows);
  if (count < fewest_rows) return;

  const Index probes = std::min(count, most_probes);
  const Index extremes = 1 + probes / probes_per_extreme;
  std::vector<Index> kept = rows;
  std::vector<double> column(static_cast<std::size_t>(probes));
  for (Index j = 0; j < values.cols(); ++j) {
    for (Index i = 0; i < probes; ++i) column[i] = values(rows[i * count / probes], j);
    std::sort(column.begin(), column.end());
    const double low = column[extremes];
    const double high = column[probes - 1 - extremes];
    const double margin = wild_ranges * (high - low);
    if (margin == 0) continue;
    std::erase_if(kept, [&](Index row) {
      return values(row, j) < low - margin || values(row, j) > high + margin;
    });
  }
  if (std::ssize(kept) >= count / 2) rows = std::move(kept);
}

}  // namespace kmlp::detail
