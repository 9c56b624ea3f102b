#pragma once
#include <kmlp/gram/cache.hpp>
#include <kmlp/gram/solution.hpp>
#include <kmlp/svm/problem.hpp>
#include <optional>
#include <utility>
#include <vector>

namespace kmlp::detail {

/// What a fit leaves for the next on the same rows.
template <class Scalar>
struct MachineMemory {
  std::optional<MaybeCached<Scalar>> cache;
  std::vector<DualProblem> problems;  ///< Solved, one for each machine.
  std::optional<double> noise_epsilon;
  double c = 0;

  const GramSource<Scalar>& gram(const DualTask<Scalar>& task, double cache_mb) {
    if (!cache) cache.emplace(task.gram, cache_mb);
    return cache->get();
  }

  /// Where `count` machines keep their solutions; null if no fit follows. One from a larger C is a
  /// poor start, and is dropped.
  DualProblem* problems_for(const DualTask<Scalar>& task, Index count, double next_c) {
    if (task.fits == 1) return nullptr;
    if (std::exchange(c, next_c) > next_c) problems.clear();
    problems.resize(static_cast<std::size_t>(count));
    return problems.data();
  }
};

}  // namespace kmlp::detail
