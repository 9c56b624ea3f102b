#pragma once
#include <algorithm>
#include <kmlp/core/error.hpp>
#include <kmlp/core/types.hpp>
#include <kmlp/detail/util/function_ref.hpp>
#include <memory>

namespace kmlp::detail {

/// The cores that this thread may use now, given its affinity mask and its container's CPU quota.
[[nodiscard]] int usable_cores();

/// Threads that share the tasks of one `for_each` after another. They start on first use and wait
/// busily for a moment between jobs, so that a job of some microseconds still gains. Within a task,
/// any team works on one thread, so nested use does not oversubscribe.
class ThreadTeam {
 public:
  /// `threads` = 0 means all usable cores.
  explicit ThreadTeam(int threads);
  ThreadTeam(const ThreadTeam&) = delete;
  ThreadTeam& operator=(const ThreadTeam&) = delete;
  ~ThreadTeam();

  [[nodiscard]] int size() const;

  /// Runs `task(0)` .. `task(count - 1)`, started in that order. If tasks throw, the rest are
  /// skipped and the exception of the lowest index is rethrown.
  void for_each(Index count, FunctionRef<void(Index)> task);

  /// Runs `task(first, last)` over 0 .. count in pieces of `piece`.
  void for_each_range(Index count, Index piece, FunctionRef<void(Index, Index)> task);

 private:
  class Workers;
  mutable int size_;  ///< 0 until the cores are counted, which a small job never needs.
  std::unique_ptr<Workers> workers_;  ///< Null until a job is shared.
};

/// While it lives, no team that this thread makes has more than `threads`, unless that is 0.
class ThreadLimit {
 public:
  explicit ThreadLimit(int threads);
  ThreadLimit(const ThreadLimit&) = delete;
  ThreadLimit& operator=(const ThreadLimit&) = delete;
  ~ThreadLimit();

 private:
  int outer_;
};

/// How many rows make a task worth starting a thread for, at `cost` operations a row.
[[nodiscard]] inline Index rows_per_task(Index cost) {
  constexpr Index operations_per_task = 2'000'000;
  return std::max<Index>(1, operations_per_task / std::max<Index>(1, cost));
}

}  // namespace kmlp::detail

#ifndef KMLP_COMPILED
#include <kmlp/detail/util/threads.ipp>
#endif
