#pragma once
#include <algorithm>
#include <cmath>
#include <kmlp/core/views.hpp>
#include <kmlp/core/weights.hpp>
#include <kmlp/detail/util/finite.hpp>
#include <kmlp/detail/util/function_ref.hpp>
#include <kmlp/detail/util/sparse_rows.hpp>
#include <limits>
#include <vector>

namespace kmlp::detail {

/// Weighted statistics of one column, over the rows with a positive weight.
struct ColumnSummary {
  double mean = 0;
  double deviation = 0;  ///< Standard deviation, dividing by the total weight.
  double least = huge<double>;
  double most = -huge<double>;
  double weight = 0;

  /// Takes in the rows of `other`.
  void merge(const ColumnSummary& other);

  [[nodiscard]] double checked_range() const;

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
                                                           const SampleWeights& weights = {});

/// Calls `take(number, summary)` for each column that is not all zeros, in any order.
template <class Scalar>
void summarize_nonzero_columns(const SparseRows<Scalar>& values, const SampleWeights& weights,
                               FunctionRef<void(Index, const ColumnSummary&)> take);

}  // namespace kmlp::detail

#ifndef KMLP_COMPILED
#include <kmlp/detail/util/statistics.ipp>
#endif
