#pragma once
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <kmlp/core/error.hpp>
#include <limits>
#include <string_view>

namespace kmlp::detail {

/// The machine's memory, or the limit of the process or its container if that is lower, in bytes.
[[nodiscard]] double memory_limit();

/// Refuses at once what could only end in swapping or in being killed.
void require_memory(double bytes, std::string_view what, std::string_view advice);

/// For a large matrix that is about to be filled: small pages would cost as much as filling it.
void prefer_huge_pages(void* data, std::size_t bytes);

}  // namespace kmlp::detail

#ifndef KMLP_COMPILED
#include <kmlp/detail/util/memory.ipp>
#endif
