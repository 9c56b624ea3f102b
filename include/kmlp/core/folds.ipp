#pragma once
#include <algorithm>
#include <kmlp/core/folds.hpp>
#include <map>

namespace kmlp::detail {

KMLP_INLINE void check_fold_count(int folds, Index items, std::string_view what) {
  require_at_least("folds", folds, 2);
  if (folds > items) {
    throw InvalidParameter("folds is ", folds, ", but there are only ", items, " ", what);
  }
}

/// The positions of `keys` from the least to the greatest, with equal ones in their order.
KMLP_INLINE std::vector<Index> rising_order(const std::vector<Index>& keys) {
  std::vector<Index> order = first_indices(std::ssize(keys));
  std::sort(order.begin(), order.end(),
            [&](Index a, Index b) { return keys[a] != keys[b] ? keys[a] < keys[b] : a < b; });
  return order;
}

/// Row `i` is tested in fold `fold_of_row[i]`, and trains the others.
KMLP_INLINE std::vector<Fold> folds_from_assignment(const std::vector<Index>& fold_of_row,
                                                    int folds) {
  std::vector<Fold> result(static_cast<std::size_t>(folds));
  for (Index row = 0; row < std::ssize(fold_of_row); ++row) {
    for (Index fold = 0; fold < folds; ++fold) {
      (fold == fold_of_row[row] ? result[fold].test : result[fold].train).push_back(row);
    }
  }
  return result;
}

KMLP_INLINE std::vector<Fold> deal_folds(const std::vector<int>& labels, int folds,
                                         std::uint64_t seed) {
  check_fold_count(folds, std::ssize(labels), "rows");
  std::vector<Index> order = first_indices(std::ssize(labels));
  Random{seed}.shuffle(order);
  std::vector<Index> shuffled_labels;
  shuffled_labels.reserve(order.size());
  for (const Index row : order) shuffled_labels.push_back(labels[row]);
  std::vector<Index> fold_of_row(order.size());
  Index dealt = 0;
  for (const Index i : rising_order(shuffled_labels)) fold_of_row[order[i]] = dealt++ % folds;
  return folds_from_assignment(fold_of_row, folds);
}

KMLP_INLINE std::vector<Fold> deal_groups(const VectorView<double>& groups, int folds,
                                          std::uint64_t seed, bool largest_first) {
  check_finite("groups", groups);
  std::map<double, Index> sizes_by_name;
  for (Index row = 0; row < groups.size(); ++row) ++sizes_by_name[groups[row]];
  check_fold_count(folds, std::ssize(sizes_by_name), "groups");
  std::vector<double> names;
  names.reserve(sizes_by_name.size());
  for (const auto& [name, size] : sizes_by_name) names.push_back(name);
  Random{seed}.shuffle(names);
  std::vector<Index> negated_sizes;
  negated_sizes.reserve(names.size());
  for (const double name : names) negated_sizes.push_back(largest_first ? -sizes_by_name[name] : 0);

  std::map<double, Index> fold_of_group;
  std::vector<Index> sizes(static_cast<std::size_t>(folds));
  for (const Index group : rising_order(negated_sizes)) {
    const auto smallest = std::min_element(sizes.begin(), sizes.end());
    *smallest += sizes_by_name[names[group]];
    fold_of_group[names[group]] = smallest - sizes.begin();
  }
  std::vector<Index> fold_of_row(static_cast<std::size_t>(groups.size()));
  for (Index row = 0; row < groups.size(); ++row) fold_of_row[row] = fold_of_group[groups[row]];
  return folds_from_assignment(fold_of_row, folds);
}

}  // namespace kmlp::detail

namespace kmlp {

KMLP_INLINE std::vector<Fold> plain_folds(Index rows, int folds, std::uint64_t seed) {
  detail::check_fold_count(folds, rows, "rows");
  return detail::deal_folds(std::vector<int>(static_cast<std::size_t>(rows)), folds, seed);
}

KMLP_INLINE std::vector<Fold> stratified_folds(const VectorView<double>& labels, int folds,
                                               std::uint64_t seed) {
  return detail::deal_folds(detail::to_labels(labels), folds, seed);
}

KMLP_INLINE std::vector<Fold> grouped_folds(const VectorView<double>& groups, int folds,
                                            std::uint64_t seed) {
  return detail::deal_groups(groups, folds, seed, /*largest_first*/ true);
}

KMLP_INLINE std::vector<Fold> forward_folds(Index rows, int folds, Index gap) {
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
