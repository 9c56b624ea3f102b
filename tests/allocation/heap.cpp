#include "allocation/heap.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdlib>
#include <new>

namespace {

constexpr long no_allocation = -1;
std::atomic<long> allocation_count = 0;
std::atomic<long> failing_allocation = no_allocation;

std::atomic<bool> holds_blocks = false;
std::atomic<std::size_t> held_count = 0;
std::array<void*, 1U << 20U> held_blocks;

bool may_allocate() { return allocation_count++ != failing_allocation; }

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): the linker chooses these names
extern "C" {
void* __real_malloc(std::size_t size);
void* __real_calloc(std::size_t count, std::size_t size);
void* __real_realloc(void* memory, std::size_t size);
void* __real_aligned_alloc(std::size_t alignment, std::size_t size);
void __real_free(void* memory);

void* __wrap_malloc(std::size_t size) { return may_allocate() ? __real_malloc(size) : nullptr; }
void* __wrap_calloc(std::size_t count, std::size_t size) {
  return may_allocate() ? __real_calloc(count, size) : nullptr;
}
void* __wrap_realloc(void* memory, std::size_t size) {
  return may_allocate() ? __real_realloc(memory, size) : nullptr;
}
void* __wrap_aligned_alloc(std::size_t alignment, std::size_t size) {
  return may_allocate() ? __real_aligned_alloc(alignment, size) : nullptr;
}
void __wrap_free(void* memory) {
  if (holds_blocks && memory != nullptr) {
    held_blocks.at(held_count++) = memory;
  } else {
    __real_free(memory);
  }
}
}
// NOLINTEND(readability-identifier-naming)

#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC diagnostic ignored "-Wmismatched-new-delete"
#endif

void* operator new(std::size_t size) {
  if (void* memory = std::malloc(size)) return memory;
  throw std::bad_alloc();
}
void* operator new(std::size_t size, std::align_val_t alignment) {
  const auto unit = static_cast<std::size_t>(alignment);
  if (void* memory = std::aligned_alloc(unit, (size / unit + 1) * unit)) return memory;
  throw std::bad_alloc();
}
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t) noexcept { std::free(memory); }
void operator delete(void* memory, std::align_val_t) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t, std::align_val_t) noexcept { std::free(memory); }

namespace kmlp::test::heap {

long allocations() { return allocation_count; }

void fail_after(long count) { failing_allocation = allocation_count + count; }

bool stop_failing() { return failing_allocation.exchange(no_allocation) < allocation_count; }

void hold_freed_blocks() { holds_blocks = true; }

bool release_freed_blocks() {
  holds_blocks = false;
  void** const first = held_blocks.data();
  void** const last = first + held_count.exchange(0);
  std::sort(first, last);
  void** const last_distinct = std::unique(first, last);
  std::for_each(first, last_distinct, __real_free);
  return last_distinct != last;
}

}  // namespace kmlp::test::heap
