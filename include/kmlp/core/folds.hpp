#pragma once
#include <algorithm>
#include <cstdint>
#include <kmlp/core/error.hpp>
#include <kmlp/core/views.hpp>
#include <kmlp/detail/util/labels.hpp>
#include <kmlp/detail/util/random.hpp>
#include <map>
#include <vector>

namespace kmlp {

/// The row numbers of one split.
struct Fold {
  std::vector<Index> train{};  ///< The rows to fit on.
  std::vector<Index> test{};   ///< The rows to score on.

  /// Compares all members.
  bool operator==(const Fold&) const = default;
};

namespace detail {

/// Shuffles the rows, groups them by label, and deals them out like cards.
[[nodiscard]] std::vector<Fold> deal_folds(const std::vector<int>& labels, int folds,
                                           std::uint64_t seed);

/// Shuffles the groups, and deals each to the fold with the fewest rows.
[[nodiscard]] std::vector<Fold> deal_groups(const VectorView<double>& groups, int folds,
                                            std::uint64_t seed, bool largest_first);

}  // namespace detail

/// Shuffled folds whose sizes differ by at most one.
[[nodiscard]] std::vector<Fold> plain_folds(Index rows, int folds, std::uint64_t seed = 0);

/// Shuffled folds in which the counts of each class, too, differ by at most one.
[[nodiscard]] std::vector<Fold> stratified_folds(const VectorView<double>& labels, int folds,
                                                 std::uint64_t seed = 0);

/// Folds that keep each group whole. `groups` has a number for each row. Groups are dealt out
/// from the largest down, each to the fold with the fewest rows.
[[nodiscard]] std::vector<Fold> grouped_folds(const VectorView<double>& groups, int folds,
                                              std::uint64_t seed = 0);

/// For rows in order of time. The last `folds` blocks of rows / (folds + 1) rows are tested, each
/// after training on all rows before it but the last `gap`.
[[nodiscard]] std::vector<Fold> forward_folds(Index rows, int folds, Index gap = 0);

}  // namespace kmlp

#ifndef KMLP_COMPILED
#include <kmlp/core/folds.ipp>
#endif
