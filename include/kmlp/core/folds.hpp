#pragma once
#include <algorithm>
#include <cstdint>
#include <kmlp/core/error.hpp>
#include <kmlp/core/labels.hpp>
#include <kmlp/core/random.hpp>
#include <kmlp/core/views.hpp>
#include <map>
#include <vector>

namespace kmlp {

/// The row numbers of one split.
struct Fold {
  std::vector<Index> train{};
  std::vector<Index> test{};

  bool operator==(const Fold&) const = default;
};

namespace detail {

inline void check_fold_count(int folds, Index items, std::string_view what) {
  require_at_least("folds", folds, 2);
  if (folds > items) {
    throw InvalidParameter("folds is ", folds, ", but there are only ", items, " ", what);
  }
}

/// Row `i` is tested in fold `fold_of_row[i]`, and trains the others.
[[nodiscard]] inline std::vector<Fold> folds_from_assignment(const std::vector<Index>& fold_of_row,
                                                             int folds) {
  std::vector<Fold> result(static_cast<std::size_t>(folds));
  for (Index row = 0; row < std::ssize(fold_of_row); ++row) {
    for (Index fold = 0; fold < folds; ++fold) {
      (fold == fold_of_row[row] ? result[fold].test : result[fold].train).push_back(row);
    }
  }
  return result;
}

/// Shuffles the rows, groups them by label, and deals them out like cards.
[[nodiscard]] inline std::vector<Fold> deal_folds(const std::vector<int>& labels, int folds,
                                                  std::uint64_t seed) {
  check_fold_count(folds, std::ssize(labels), "rows");
  std::vector<Index> order = first_indices(std::ssize(labels));
  Random{seed}.shuffle(order);
  detail::sort_stably(order, [&](Index a, Index b) { return labels[a] < labels[b]; });
  std::vector<Index> fold_of_row(order.size());
  for (Index i = 0; i < std::ssize(order); ++i) fold_of_row[order[i]] = i % folds;
  return folds_from_assignment(fold_of_row, folds);
}

}  // namespace detail

/// Shuffled folds whose sizes differ by at most one.
[[nodiscard]] inline std::vector<Fold> plain_folds(Index rows, int folds, std::uint64_t seed = 0) {
  detail::check_fold_count(folds, rows, "rows");
  return detail::deal_folds(std::vector<int>(static_cast<std::size_t>(rows)), folds, seed);
}

/// Shuffled folds in which the counts of each class, too, differ by at most one.
[[nodiscard]] inline std::vector<Fold> stratified_folds(const VectorView<double>& labels, int folds,
                                                        std::uint64_t seed = 0) {
  return detail::deal_folds(detail::to_labels(labels), folds, seed);
}

/// Folds that keep each group whole. `groups` has a number for each row. Groups are dealt out
/// from the largest down, each to the fold with the fewest rows.
[[nodiscard]] inline std::vector<Fold> grouped_folds(const VectorView<double>& groups, int folds,
                                                     std::uint64_t seed = 0) {
  std::map<double, std::vector<Index>> members;
  detail::check_finite("groups", groups);
  for (Index row = 0; row < groups.size(); ++row) members[groups[row]].push_back(row);
  detail::check_fold_count(folds, std::ssize(members), "groups");
  std::vector<const std::vector<Index>*> order;
  order.reserve(members.size());
  for (const auto& [group, rows] : members) order.push_back(&rows);
  detail::Random{seed}.shuffle(order);
  detail::sort_stably(order, [](auto* a, auto* b) { return a->size() > b->size(); });
  std::vector<Index> sizes(static_cast<std::size_t>(folds));
  std::vector<Index> fold_of_row(static_cast<std::size_t>(groups.size()));
  for (const std::vector<Index>* rows : order) {
    const auto smallest = std::min_element(sizes.begin(), sizes.end());
    *smallest += std::ssize(*rows);
    for (const Index row : *rows) fold_of_row[row] = smallest - sizes.begin();
  }
  return detail::folds_from_assignment(fold_of_row, folds);
}

/// For rows in order of time. The last `folds` blocks of rows / (folds + 1) rows are tested, each
/// after training on all rows before it but the last `gap`.
[[nodiscard]] inline std::vector<Fold> forward_folds(Index rows, int folds, Index gap = 0) {
  require_at_least("folds", folds, 1);
  require_at_least("gap", static_cast<double>(gap), 0);
  const Index block = rows / (Index{folds} + 1);
  if (block < 1 || rows - folds * block <= gap) {
    throw InvalidParameter("the ", rows, " rows are too few for ", folds, " folds with a gap of ",
                           gap);
  }
  std::vector<Fold> result;
  for (Index first = rows - folds * block; first < rows; first += block) {
    result.push_back({detail::first_indices(first - gap), detail::first_indices(block)});
    for (Index& row : result.back().test) row += first;
  }
  return result;
}

}  // namespace kmlp
