#pragma once
#include <atomic>
#include <chrono>
#include <cmath>
#include <condition_variable>
#include <exception>
#include <kmlp/detail/util/cgroups.hpp>
#include <kmlp/detail/util/threads.hpp>
#include <mutex>
#include <system_error>
#include <thread>
#include <utility>
#include <vector>

#ifdef __linux__
#include <sched.h>
#endif

namespace kmlp::detail {

KMLP_INLINE int usable_cores() {
  static const unsigned installed = std::thread::hardware_concurrency();
  double cores = installed;
#ifdef __linux__
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) cores = CPU_COUNT(&allowed);
#endif
  cores = std::min(cores, std::ceil(cgroup_limits().cores.value_or(cores)));
  return std::max(1, static_cast<int>(cores));
}

/// Whether this thread is running a task of some team.
inline thread_local bool is_inside_task = false;

/// The threads of a team besides the caller's, and the job that they share.
class ThreadTeam::Workers {
 public:
  Workers() = default;
  Workers(const Workers&) = delete;
  Workers& operator=(const Workers&) = delete;
  ~Workers() {
    closing_ = true;
    wake_all();
    for (std::thread& thread : threads_) thread.join();
  }

  /// Starts threads until there are `count`. Returns false if the system has no more.
  bool hire(Index count) {
    try {
      while (std::ssize(threads_) < count) threads_.emplace_back([this] { serve(); });
    } catch (const std::system_error&) {
      return false;
    }
    return true;
  }

  [[nodiscard]] int count() const { return static_cast<int>(threads_.size()); }

  /// The caller takes part, and returns when all tasks are done.
  void run(Index count, const FunctionRef<void(Index)>& task) {
    task_ = &task;
    count_ = count;
    failed_at_ = count;
    unfinished_ = count;
    unclaimed_ = count;
    wake_all();
    work();
    wait_until([this] { return unfinished_ == 0; });
    if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
  }

 private:
  void serve() {
    while (!closing_) {
      work();
      wait_until([this] { return unclaimed_ > 0 || closing_; });
    }
  }

  /// A thread reads the job only while it holds one of its tasks, so a late one does no harm.
  void work() {
    is_inside_task = true;
    for (Index left = unclaimed_; left > 0; left = unclaimed_) {
      if (!unclaimed_.compare_exchange_weak(left, left - 1)) continue;
      attempt(count_ - left);
      if (--unfinished_ == 0) wake_all();
    }
    is_inside_task = false;
  }

  void attempt(Index index) {
    try {
      if (index < failed_at_) (*task_)(index);
    } catch (...) {
      const std::scoped_lock lock(mutex_);
      if (index < failed_at_) {
        failed_at_ = index;
        failure_ = std::current_exception();
      }
    }
  }

  /// Spins for a millisecond, which is longer than the gap between a solver's jobs, and then
  /// sleeps.
  void wait_until(FunctionRef<bool()> ready) {
    constexpr int spins_between_yields = 2000;
    const auto give_up = std::chrono::steady_clock::now() + std::chrono::milliseconds(1);
    while (std::chrono::steady_clock::now() < give_up) {
      for (int spin = 0; spin < spins_between_yields; ++spin) {
        if (ready()) return;
      }
      std::this_thread::yield();
    }
    std::unique_lock lock(mutex_);
    ++sleepers_;
    wake_.wait(lock, ready);
    --sleepers_;
  }

  void wake_all() {
    if (sleepers_ == 0) return;
    const std::scoped_lock lock(mutex_);
    wake_.notify_all();
  }

  const FunctionRef<void(Index)>* task_ = nullptr;
  Index count_ = 0;
  std::atomic<Index> unclaimed_ = 0;
  std::atomic<Index> unfinished_ = 0;
  std::atomic<Index> failed_at_ = 0;
  std::atomic<int> sleepers_ = 0;
  std::atomic<bool> closing_ = false;
  std::exception_ptr failure_;
  std::mutex mutex_;
  std::condition_variable wake_;
  std::vector<std::thread> threads_;
};

/// That of this thread's tightest `ThreadLimit`, or 0.
inline thread_local int most_threads = 0;

KMLP_INLINE ThreadLimit::ThreadLimit(int threads) : outer_(most_threads) {
  require_at_least("threads", threads, 0);
  if (threads > 0) most_threads = outer_ > 0 ? std::min(outer_, threads) : threads;
}

KMLP_INLINE ThreadLimit::~ThreadLimit() { most_threads = outer_; }

KMLP_INLINE ThreadTeam::ThreadTeam(int threads) : size_(threads) {
  require_at_least("threads", threads, 0);
  if (is_inside_task) size_ = 1;
  if (most_threads > 0) size_ = std::min(size_ > 0 ? size_ : usable_cores(), most_threads);
}

KMLP_INLINE_DEFAULTED ThreadTeam::~ThreadTeam() = default;

KMLP_INLINE int ThreadTeam::size() const {
  if (size_ == 0) size_ = usable_cores();
  return size_;
}

KMLP_INLINE void ThreadTeam::for_each(Index count, FunctionRef<void(Index)> task) {
  if (count <= 1 || is_inside_task || size() == 1) {
    for (Index i = 0; i < count; ++i) task(i);
    return;
  }
  if (!workers_) workers_ = std::make_unique<Workers>();
  if (!workers_->hire(std::min<Index>(size_, count) - 1)) size_ = workers_->count() + 1;
  workers_->run(count, task);
}

KMLP_INLINE void ThreadTeam::for_each_range(Index count, Index piece,
                                            FunctionRef<void(Index, Index)> task) {
  for_each((count + piece - 1) / piece,
           [&](Index i) { task(i * piece, std::min(count, (i + 1) * piece)); });
}

}  // namespace kmlp::detail
