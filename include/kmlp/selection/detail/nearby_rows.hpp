#pragma once
#include <algorithm>
#include <cmath>
#include <kmlp/core/dataset.hpp>
#include <kmlp/detail/linalg/dense.hpp>
#include <kmlp/detail/util/random.hpp>
#include <kmlp/detail/util/threads.hpp>
#include <vector>

namespace kmlp::detail {

/// Makes up rows that could have come from the same source as some real ones, much as MUNGE does
/// (Bucilua, Caruana and Niculescu-Mizil, 2006). Each column of a new row lies near the values of a
/// real row and of one of its nearest neighbours. `T` is always `double`, as in linalg/dense.hpp.
template <class T>
class NearbyRows {
 public:
  /// Neighbours are found among the `scaled` rows. It borrows `rows`.
  NearbyRows(const RowMatrix<T>& rows, const RowMatrix<T>& scaled, const Schema& schema,
             ThreadTeam& team, FunctionRef<void()> check)
      : rows_(rows), neighbours_(rows.rows(), std::min(neighbour_count, rows.rows())) {
    find_neighbours(scaled, team, check);
    for (Index j = 0; j < rows.cols(); j += columns_.back().width) {
      const Index width = schema.columns.empty() ? 1 : schema.columns[columns_.size()].width();
      const auto values = rows.col(j).array();
      columns_.push_back(
          {j, width, values.minCoeff(), values.maxCoeff(), (values == values.round()).all()});
    }
  }

  void write_one(Random& random, T* out) const {
    const Index own = random.below(rows_.rows());
    const T* a = &rows_(own, 0);
    const T* b = &rows_(neighbours_(own, random.below(neighbours_.cols())), 0);

    for (const auto& [j, width, least, most, is_whole] : columns_) {
      if (width > 1) {
        std::copy_n((random.uniform() < 0.5 ? a : b) + j, width, out + j);
        continue;
      }
      // A normal distribution around the midpoint, within the column's range.
      const T value =
          std::clamp(a[j] + (0.5 + spread * random.normal()) * (b[j] - a[j]), least, most);
      out[j] = is_whole ? std::round(value) : value;
    }
  }

 private:
  // The results change little with either of these.
  static constexpr Index neighbour_count = 10;
  static constexpr T spread = 0.6;  ///< The standard deviation, over the two values' distance.

  /// A column of the user's table: a number, or the 0/1 features of a category.
  struct ColumnRange {
    Index first;
    Index width;
    T least;
    T most;
    bool is_whole;
  };

  void find_neighbours(const RowMatrix<T>& z, ThreadTeam& team, FunctionRef<void()> check) {
    constexpr Index rows_at_once = 64;
    const ColumnVector<T> norms = z.rowwise().squaredNorm();
    team.for_each_range(z.rows(), rows_at_once, [&](Index first, Index last) {
      check();
      const RowMatrix<T> dots = row_products<T>(z.middleRows(first, last - first), z);
      std::vector<std::pair<T, Index>> nearest;  // a heap with the furthest on top
      for (Index i = first; i < last; ++i, nearest.clear()) {
        for (Index other = 0; other < z.rows(); ++other) {
          // |z_i - z|^2 without |z_i|^2, which is the same for all
          const T distance = norms[other] - 2 * dots(i - first, other);
          if (std::ssize(nearest) == neighbours_.cols()) {
            if (distance >= nearest.front().first) continue;
            std::pop_heap(nearest.begin(), nearest.end());
            nearest.pop_back();
          }
          nearest.emplace_back(distance, other);
          std::push_heap(nearest.begin(), nearest.end());
        }
        std::sort(nearest.begin(), nearest.end());
        for (Index k = 0; k < neighbours_.cols(); ++k) neighbours_(i, k) = nearest[k].second;
      }
    });
  }

  const RowMatrix<T>& rows_;
  RowMatrix<Index> neighbours_;  ///< For each row, the nearest ones, itself among them.
  std::vector<ColumnRange> columns_;
};

}  // namespace kmlp::detail
