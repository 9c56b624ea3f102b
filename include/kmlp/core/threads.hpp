#pragma once
#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdio>
#include <exception>
#include <kmlp/core/error.hpp>
#include <kmlp/core/types.hpp>
#include <mutex>
#include <system_error>
#include <thread>
#include <utility>
#include <vector>

#ifdef __linux__
#include <sched.h>
#endif

namespace kmlp::detail {

/// The cores that this process may use, given its affinity mask and its container's CPU quota.
[[nodiscard]] inline int usable_cores() {
  static const int cores = [] {
    auto count = static_cast<long>(std::thread::hardware_concurrency());
#ifdef __linux__
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) count = CPU_COUNT(&allowed);
    if (std::FILE* file = std::fopen("/sys/fs/cgroup/cpu.max", "r")) {
      std::array<char, 64> buffer{};
      const std::string_view line(buffer.data(), std::fread(buffer.data(), 1, buffer.size(), file));
      std::fclose(file);
      const std::size_t space = line.find(' ');  // "quota period\n", or "max period\n"
      const auto quota = parse_number<long>(line.substr(0, space));
      const auto period = parse_number<long>(line.substr(space + 1, line.size() - space - 2));
      if (quota && period && *period > 0) count = std::min(count, (*quota - 1) / *period + 1);
    }
#endif
    return static_cast<int>(std::max(count, 1L));
  }();
  return cores;
}

/// Threads that share the tasks of one `for_each` after another. They start on first use and wait
/// busily for a moment between jobs, so that a job of some microseconds still gains. A team made
/// inside another team's task has one member, so nested use does not oversubscribe.
class ThreadTeam {
 public:
  /// `threads` = 0 means all usable cores.
  explicit ThreadTeam(int threads) : size_(threads == 0 ? usable_cores() : threads) {
    require_at_least("threads", threads, 0);
    if (inside_task()) size_ = 1;
  }
  ThreadTeam(const ThreadTeam&) = delete;
  ThreadTeam& operator=(const ThreadTeam&) = delete;

  ~ThreadTeam() {
    closing_ = true;
    wake_all();
    for (std::thread& worker : workers_) worker.join();
  }

  [[nodiscard]] int size() const { return size_; }

  /// Runs `task(0)` .. `task(count - 1)`, started in that order. If tasks throw, the rest are
  /// skipped and the exception of the lowest index is rethrown.
  template <class Task>
  void for_each(Index count, const Task& task) {
    if (size_ == 1 || count <= 1) {
      for (Index i = 0; i < count; ++i) task(i);
      return;
    }
    run(count, &task, [](const void* erased, Index i) { (*static_cast<const Task*>(erased))(i); });
  }

  /// Runs `task(first, last)` over 0 .. count in pieces of `piece`.
  template <class Task>
  void for_each_range(Index count, Index piece, const Task& task) {
    for_each((count + piece - 1) / piece,
             [&](Index i) { task(i * piece, std::min(count, (i + 1) * piece)); });
  }

 private:
  static bool& inside_task() {
    thread_local bool inside = false;
    return inside;
  }

  void run(Index count, const void* task, void (*call)(const void*, Index)) {
    hire(std::min<Index>(size_, count) - 1);
    task_ = task;
    call_ = call;
    count_ = count;
    failed_at_ = count;
    unfinished_ = count;
    unclaimed_ = count;
    wake_all();
    work();
    wait_until([this] { return unfinished_ == 0; });
    if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
  }

  void hire(Index workers) {
    try {
      while (std::ssize(workers_) < workers) {
        workers_.emplace_back([this] {
          while (!closing_) {
            work();
            wait_until([this] { return unclaimed_ > 0 || closing_; });
          }
        });
      }
    } catch (const std::system_error&) {  // no more threads to be had: go on with fewer
      size_ = static_cast<int>(workers_.size()) + 1;
    }
  }

  /// A thread reads the job only while it holds one of its tasks, so a late one does no harm.
  void work() {
    inside_task() = true;
    for (Index left = unclaimed_; left > 0; left = unclaimed_) {
      if (!unclaimed_.compare_exchange_weak(left, left - 1)) continue;
      attempt(count_ - left);
      if (--unfinished_ == 0) wake_all();
    }
    inside_task() = false;
  }

  void attempt(Index index) {
    try {
      if (index < failed_at_) call_(task_, index);
    } catch (...) {
      const std::scoped_lock lock(mutex_);
      if (index < failed_at_) {
        failed_at_ = index;
        failure_ = std::current_exception();
      }
    }
  }

  void wait_until(const auto& ready) {
    const auto give_up = std::chrono::steady_clock::now() + std::chrono::milliseconds(1);
    while (std::chrono::steady_clock::now() < give_up) {
      for (int spin = 0; spin < 2000; ++spin) {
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

  int size_;
  const void* task_ = nullptr;
  void (*call_)(const void*, Index) = nullptr;
  Index count_ = 0;
  std::atomic<Index> unclaimed_ = 0;
  std::atomic<Index> unfinished_ = 0;
  std::atomic<Index> failed_at_ = 0;
  std::atomic<int> sleepers_ = 0;
  std::atomic<bool> closing_ = false;
  std::exception_ptr failure_;
  std::mutex mutex_;
  std::condition_variable wake_;
  std::vector<std::thread> workers_;
};

/// How many rows make a task worth starting a thread for, at `cost` operations a row.
[[nodiscard]] inline Index rows_per_task(Index cost) {
  constexpr Index operations_per_task = 2'000'000;
  return std::max<Index>(1, operations_per_task / std::max<Index>(1, cost));
}

}  // namespace kmlp::detail
