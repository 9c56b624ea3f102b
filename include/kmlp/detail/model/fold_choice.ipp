#pragma once
#include <algorithm>
#include <kmlp/core/dataset.hpp>
#include <kmlp/detail/model/fold_choice.hpp>
#include <map>

namespace kmlp::detail {

KMLP_INLINE std::vector<Fold> choose_folds(Task task, const MatrixView<double>& targets, int folds,
                                           std::uint64_t seed, int repeats,
                                           const FitControl& control) {
  require_at_least("repeats", repeats, 1);
  check_groups(control.groups, targets.rows());
  if (control.in_time_order) {
    if (!control.groups.empty())
      throw InvalidParameter("folds can follow either groups or the order of time, but not both");
    if (repeats > 1)
      throw InvalidParameter("rows in time order have only one set of folds, so repeats must be 1");
    return forward_folds(targets.rows(), folds);
  }
  const auto deal = [&](std::uint64_t own_seed, bool is_first) {
    // Dealt out by size, groups would fall into the same folds in every repeat.
    if (!control.groups.empty()) return deal_groups(control.groups, folds, own_seed, is_first);
    if (task == Task::classification) return stratified_folds(targets.matrix(), folds, own_seed);
    return plain_folds(targets.rows(), folds, own_seed);
  };
  std::vector<Fold> all;
  Random seeds{seed};
  for (int repeat = 0; repeat < repeats; ++repeat) {
    for (Fold& fold : deal(repeat == 0 ? seed : seeds.next(), repeat == 0))
      all.push_back(std::move(fold));
  }
  return all;
}

KMLP_INLINE int folds_within_groups(int folds, const std::vector<double>& groups) {
  constexpr Index least_folds = 2;
  if (groups.empty()) return folds;
  check_finite("groups", MatrixView<double>(groups));
  const Index count = std::ssize(sorted_distinct(groups));
  return static_cast<int>(std::min<Index>(folds, std::max(least_folds, count)));
}

KMLP_INLINE std::vector<Fold> inner_folds(Task task, const MatrixView<double>& targets, int folds,
                                          std::uint64_t seed, const FitControl& control) {
  control.sample_weights.validate(targets.rows());
  check_groups(control.groups, targets.rows());
  const std::vector<Index> counted = control.sample_weights.positive_rows(targets.rows());
  const FitControl of_counted = Monitor(control).control_for_rows(counted);
  std::vector<Fold> result =
      choose_folds(task, take_rows(targets, counted), folds_within_groups(folds, of_counted.groups),
                   seed, 1, of_counted);
  // A fold without the only row of a class could be left with one class.
  std::map<double, Index> sizes;
  for (std::size_t i = 0; task == Task::classification && i < counted.size(); ++i)
    ++sizes[targets(counted[i], 0)];
  for (Fold& fold : result) {
    for (Index& row : fold.train) row = counted[row];
    for (Index& row : fold.test) row = counted[row];
    std::erase_if(fold.test, [&](Index row) {
      const bool is_alone = !sizes.empty() && sizes[targets(row, 0)] == 1;
      if (is_alone) fold.train.push_back(row);
      return is_alone;
    });
  }
  std::erase_if(result, [](const Fold& fold) { return fold.test.empty(); });
  return result;
}

}  // namespace kmlp::detail
