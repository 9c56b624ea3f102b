#pragma once
#include <algorithm>
#include <array>
#include <cstddef>
#include <kmlp/core/types.hpp>
#include <kmlp/detail/util/spare_memory.hpp>
#include <memory>
#include <span>
#include <type_traits>

namespace kmlp::detail {

/// Room for numbers. Up to the size of an ordinary sample it lies in the object, and beyond that in
/// the thread's spare memory.
template <class Scalar, std::size_t capacity = 1024>
class SmallBuffer {
  static_assert(std::is_trivially_destructible_v<Scalar>);

 public:
  SmallBuffer() {}  // NOLINT(*-member-init, *-equals-default): filling would cost more than the use
  SmallBuffer(const SmallBuffer&) = delete;
  SmallBuffer& operator=(const SmallBuffer&) = delete;
  ~SmallBuffer() {
    if (large_ != nullptr) return_memory(large_);
  }

  /// The numbers are not filled. A later call takes the place of this one.
  [[nodiscard]] Scalar* reserve(Index size) {
    if (size <= std::ssize(small_)) return small_.data();
    void* memory = borrow_memory(static_cast<std::size_t>(size) * sizeof(Scalar));
    if (large_ != nullptr) return_memory(large_);
    large_ = memory;
    auto* numbers = static_cast<Scalar*>(memory);
    std::uninitialized_default_construct_n(numbers, size);
    return numbers;
  }

  [[nodiscard]] std::span<Scalar> span(Index size) {
    return {reserve(size), static_cast<std::size_t>(size)};
  }

  [[nodiscard]] std::span<Scalar> zeros(Index size) {
    const std::span<Scalar> numbers = span(size);
    std::fill(numbers.begin(), numbers.end(), Scalar{});
    return numbers;
  }

 private:
  void* large_ = nullptr;
  std::array<Scalar, capacity> small_;
};

}  // namespace kmlp::detail
