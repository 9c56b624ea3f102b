#pragma once
#include <array>
#include <cstddef>
#include <functional>
#include <kmlp/detail/simd/layout.hpp>
#include <kmlp/detail/util/spare_memory.hpp>
#include <new>
#include <utility>
#include <vector>

namespace kmlp::detail {

/// Memory for the temporaries of one call. It lies on the stack, and what does not fit there in the
/// thread's spare memory.
class Arena {
 public:
  Arena() {}  // NOLINT(*-member-init, *-equals-default): filling would cost more than the use
  Arena(const Arena&) = delete;
  Arena& operator=(const Arena&) = delete;
  ~Arena() = default;

  [[nodiscard]] void* allocate(std::size_t bytes) {
    if (bytes >= bytes_.size() - used_) return borrow_memory(bytes);
    const std::size_t lines = (bytes + cache_line_bytes - 1) / cache_line_bytes;
    return bytes_.data() + std::exchange(used_, used_ + lines * cache_line_bytes);
  }

  void deallocate(void* memory) const {
    const std::less<const void*> is_before;
    if (is_before(memory, bytes_.data()) || !is_before(memory, bytes_.data() + bytes_.size()))
      return_memory(memory);
  }

 private:
  /// Enough for a pattern's values in 512 hidden units.
  alignas(cache_line_bytes) std::array<std::byte, 32768> bytes_;
  std::size_t used_ = 0;
};

/// Allocates on cache lines, from an arena or else from the heap. Unlike Eigen's allocator, it does
/// the same under all compiler flags.
template <class T>
struct CacheLineAllocator {
  using value_type = T;
  static constexpr std::align_val_t alignment{widest_pack_bytes};

  CacheLineAllocator(Arena* source = nullptr) : arena(source) {}
  template <class Other>
  CacheLineAllocator(const CacheLineAllocator<Other>& other) : arena(other.arena) {}

  [[nodiscard]] T* allocate(std::size_t count) {
    const std::size_t bytes = count * sizeof(T);
    return static_cast<T*>(arena ? arena->allocate(bytes) : ::operator new(bytes, alignment));
  }
  void deallocate(T* memory, std::size_t /*count*/) {
    arena ? arena->deallocate(memory) : ::operator delete(memory, alignment);
  }
  bool operator==(const CacheLineAllocator&) const = default;

  Arena* arena;
};

/// Numbers that the tuned loops sweep over. No load of a whole pack straddles two cache lines.
template <class Scalar>
using AlignedVector = std::vector<Scalar, CacheLineAllocator<Scalar>>;

/// At least `size` zeros, and so many that they make whole packs on every processor.
template <class Scalar>
[[nodiscard]] AlignedVector<Scalar> aligned_zeros(Index size, Arena* arena = nullptr) {
  return AlignedVector<Scalar>(static_cast<std::size_t>(round_up(size, widest_pack<Scalar>)),
                               arena);
}

}  // namespace kmlp::detail
