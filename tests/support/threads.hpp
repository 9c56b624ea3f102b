#pragma once
#include <cstdint>
#include <ctime>
#include <functional>

namespace kmlp::test {

inline std::int64_t nanoseconds_of(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return time.tv_sec * 1'000'000'000 + time.tv_nsec;
}

/// Whether a second thread ran during `action`. The process then has used more processor time than
/// this thread. The clocks are read in such an order that one thread alone never gives `true`.
inline bool uses_another_thread(const std::function<void()>& action) {
  const std::int64_t thread_before = nanoseconds_of(CLOCK_THREAD_CPUTIME_ID);
  const std::int64_t process_before = nanoseconds_of(CLOCK_PROCESS_CPUTIME_ID);
  action();
  const std::int64_t process_after = nanoseconds_of(CLOCK_PROCESS_CPUTIME_ID);
  const std::int64_t thread_after = nanoseconds_of(CLOCK_THREAD_CPUTIME_ID);
  return process_after - process_before > thread_after - thread_before;
}

}  // namespace kmlp::test
