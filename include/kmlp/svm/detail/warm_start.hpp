#pragma once
#include <kmlp/detail/gram/solution.hpp>
#include <memory>
#include <optional>

namespace kmlp::detail {

struct DualProblem;
template <class Scalar>
class SolverGram;

/// What one fit of a regularisation path leaves for the next, on the same rows.
template <class Scalar>
class SvmWarmStart {
 public:
  SvmWarmStart();
  SvmWarmStart(const SvmWarmStart&) = delete;
  SvmWarmStart& operator=(const SvmWarmStart&) = delete;
  ~SvmWarmStart();

  /// The task's kernel matrix, as the solver reads it. For `group_of`, see `CachedGram`.
  [[nodiscard]] const SolverGram<Scalar>& gram(const DualTask<Scalar>& task, double cache_mb,
                                               std::span<const int> group_of = {});

  /// Where `count` machines keep their solutions; null if no fit follows. A solution for a larger
  /// C than `next_c` is a poor start, and is dropped.
  [[nodiscard]] DualProblem* problems_for(const DualTask<Scalar>& task, Index count, double next_c);

  /// The epsilon that SVR chose from the noise in the targets.
  std::optional<double> noise_epsilon;

 private:
  struct Kept;
  std::unique_ptr<Kept> kept_;
};

}  // namespace kmlp::detail

#ifndef KMLP_COMPILED
#include <kmlp/svm/detail/warm_start.ipp>
#endif
