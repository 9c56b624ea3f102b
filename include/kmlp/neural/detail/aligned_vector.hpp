#pragma once
#include <cstddef>
#include <kmlp/detail/simd/layout.hpp>
#include <new>
#include <vector>

namespace kmlp::detail {

/// Allocates on cache lines. Unlike Eigen's allocator, it does the same under all compiler flags.
template <class T>
struct CacheLineAllocator {
  using value_type = T;
  static constexpr std::align_val_t alignment{widest_pack_bytes};

  CacheLineAllocator() = default;
  template <class Other>
  CacheLineAllocator(const CacheLineAllocator<Other>& /*other*/) {}

  [[nodiscard]] T* allocate(std::size_t count) {
    return static_cast<T*>(::operator new(count * sizeof(T), alignment));
  }
  void deallocate(T* memory, std::size_t /*count*/) { ::operator delete(memory, alignment); }
  bool operator==(const CacheLineAllocator&) const = default;
};

/// Numbers that the tuned loops sweep over. No load of a whole pack straddles two cache lines.
template <class Scalar>
using AlignedVector = std::vector<Scalar, CacheLineAllocator<Scalar>>;

/// At least `size` zeros, and so many that they make whole packs on every processor.
template <class Scalar>
[[nodiscard]] AlignedVector<Scalar> aligned_zeros(Index size) {
  return AlignedVector<Scalar>(static_cast<std::size_t>(round_up(size, widest_pack<Scalar>)));
}

}  // namespace kmlp::detail
