#pragma once
#include <cstddef>
#include <kmlp/detail/util/config.hpp>

/// Memory for temporaries that are too large for the stack. Each thread keeps the blocks of up to a
/// megabyte that it has used, so that only its first call of a kind needs the heap.
namespace kmlp::detail {

inline constexpr std::size_t cache_line_bytes = 64;

/// The block starts on a cache line.
[[nodiscard]] void* borrow_memory(std::size_t bytes);
void return_memory(void* memory) noexcept;

}  // namespace kmlp::detail

#ifndef KMLP_COMPILED
#include <kmlp/detail/util/spare_memory.ipp>
#endif
