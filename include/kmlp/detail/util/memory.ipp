#pragma once
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <kmlp/detail/util/cgroups.hpp>
#include <kmlp/detail/util/memory.hpp>
#include <limits>

#if __has_include(<sys/resource.h>) && __has_include(<unistd.h>)
#include <sys/resource.h>
#include <unistd.h>
#endif
#ifdef __linux__
#include <sys/mman.h>
#endif

namespace kmlp::detail {

KMLP_INLINE double memory_limit() {
  double bytes = cgroup_limits().memory_bytes.value_or(std::numeric_limits<double>::max());
#if defined(RLIMIT_AS) && defined(_SC_PHYS_PAGES)
  const long pages = sysconf(_SC_PHYS_PAGES);
  if (pages > 0)
    bytes =
        std::min(bytes, static_cast<double>(pages) * static_cast<double>(sysconf(_SC_PAGESIZE)));
  for (const auto resource : {RLIMIT_AS, RLIMIT_DATA}) {
    rlimit limit{};
    if (getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY)
      bytes = std::min(bytes, static_cast<double>(limit.rlim_cur));
  }
#endif
  return bytes;
}

KMLP_INLINE void require_memory(double bytes, std::string_view what, std::string_view advice) {
  constexpr double megabyte = 0x1p20;
  constexpr double usable_share = 0.9;  // The program and its data need the rest.
  if (bytes < megabyte || bytes < usable_share * memory_limit()) return;
  const auto megabytes = [](double size) { return std::llround(size / megabyte); };
  throw OutOfMemory(what, " needs ", megabytes(bytes), " MB, but this process may use ",
                    megabytes(memory_limit()), " MB; ", advice);
}

KMLP_INLINE void prefer_huge_pages([[maybe_unused]] void* data,
                                   [[maybe_unused]] std::size_t bytes) {
#ifdef MADV_HUGEPAGE
  constexpr std::size_t page = std::size_t{1} << 21U;
  const std::size_t skip = page - reinterpret_cast<std::uintptr_t>(data) % page;
  if (bytes > 16 * page)
    madvise(static_cast<char*>(data) + skip, (bytes - skip) / page * page, MADV_HUGEPAGE);
#endif
}

}  // namespace kmlp::detail
