#pragma once
#include <algorithm>
#include <cmath>
#include <kmlp/core/error.hpp>
#include <limits>
#include <string_view>

#if __has_include(<sys/resource.h>) && __has_include(<unistd.h>)
#include <sys/resource.h>
#include <unistd.h>
#endif

namespace kmlp::detail {

/// The machine's memory, or the process's limit if that is lower, in bytes.
[[nodiscard]] inline double memory_limit() {
  double bytes = std::numeric_limits<double>::infinity();
#if defined(RLIMIT_AS) && defined(_SC_PHYS_PAGES)
  const long pages = sysconf(_SC_PHYS_PAGES);
  if (pages > 0) bytes = static_cast<double>(pages) * static_cast<double>(sysconf(_SC_PAGESIZE));
  rlimit limit{};
  if (getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY) {
    bytes = std::min(bytes, static_cast<double>(limit.rlim_cur));
  }
#endif
  return bytes;
}

/// Refuses at once what could only end in swapping or in being killed.
inline void require_memory(double bytes, std::string_view what, std::string_view advice) {
  if (bytes < 0x1p20 || bytes < 0.9 * memory_limit()) return;
  const auto megabytes = [](double size) { return std::llround(size / 0x1p20); };
  throw OutOfMemory(what, " needs ", megabytes(bytes), " MB, but this process may use ",
                    megabytes(memory_limit()), " MB; ", advice);
}

}  // namespace kmlp::detail
