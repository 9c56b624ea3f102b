#pragma once
#include <kmlp/detail/util/spare_memory.hpp>
#include <limits>
#include <new>
#include <utility>

namespace kmlp::detail {

/// It stands before the memory that is lent.
struct alignas(cache_line_bytes) BlockHeader {
  std::size_t bytes;
  BlockHeader* next;

  static void release(BlockHeader* block) noexcept {
    ::operator delete(block, std::align_val_t{cache_line_bytes});
  }
};

/// The blocks of this thread that are not in use, the smallest first. They are never more than were
/// in use at one time. The list has no destructor, so it still serves while the thread ends.
struct SpareBlocks {
  BlockHeader* smallest;
  bool is_closed;

  [[nodiscard]] static SpareBlocks& of_this_thread() noexcept {
    thread_local SpareBlocks blocks{};
    struct Closer {
      ~Closer() {
        blocks.is_closed = true;
        while (blocks.smallest != nullptr)
          BlockHeader::release(std::exchange(blocks.smallest, blocks.smallest->next));
      }
    };
    thread_local const Closer closer;
    return blocks;
  }
};

inline constexpr std::size_t largest_spare_bytes = 1U << 20U;

KMLP_INLINE void* borrow_memory(std::size_t bytes) {
  if (bytes > std::numeric_limits<std::size_t>::max() / 2) throw std::bad_alloc();
  BlockHeader** link = &SpareBlocks::of_this_thread().smallest;
  if (*link != nullptr && bytes <= largest_spare_bytes) {
    while ((*link)->bytes < bytes && (*link)->next != nullptr) link = &(*link)->next;
    BlockHeader* block = std::exchange(*link, (*link)->next);
    if (block->bytes >= bytes) return block + 1;
    BlockHeader::release(block);  // The new one takes its place.
  }
  void* memory = ::operator new(sizeof(BlockHeader) + bytes, std::align_val_t{cache_line_bytes});
  return new (memory) BlockHeader{bytes, nullptr} + 1;
}

KMLP_INLINE void return_memory(void* memory) noexcept {
  BlockHeader* block = static_cast<BlockHeader*>(memory) - 1;
  SpareBlocks& spare = SpareBlocks::of_this_thread();
  if (block->bytes > largest_spare_bytes || spare.is_closed) return BlockHeader::release(block);
  BlockHeader** link = &spare.smallest;
  while (*link != nullptr && (*link)->bytes < block->bytes) link = &(*link)->next;
  block->next = std::exchange(*link, block);
}

}  // namespace kmlp::detail
