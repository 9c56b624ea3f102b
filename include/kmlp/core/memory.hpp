#pragma once
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <kmlp/core/error.hpp>
#include <limits>
#include <string_view>

#if __has_include(<sys/resource.h>) && __has_include(<unistd.h>)
#include <sys/resource.h>
#include <unistd.h>
#endif
#ifdef __linux__
#include <sys/mman.h>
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

/// For a large matrix that is about to be filled: small pages would cost as much as filling it.
inline void prefer_huge_pages([[maybe_unused]] void* data, [[maybe_unused]] std::size_t bytes) {
#ifdef MADV_HUGEPAGE
  constexpr std::size_t page = std::size_t{1} << 21U;
  const std::size_t skip = page - reinterpret_cast<std::uintptr_t>(data) % page;
  if (bytes > 16 * page)
    madvise(static_cast<char*>(data) + skip, (bytes - skip) / page * page, MADV_HUGEPAGE);
#endif
}

}  // namespace kmlp::detail
