#pragma once
#include <array>
#include <cstddef>
#include <kmlp/core/types.hpp>
#include <memory>

namespace kmlp::detail {

/// Room for numbers that takes no allocation up to the size of an ordinary sample.
template <class Scalar, std::size_t capacity = 256>
class SmallBuffer {  // NOLINT(*-member-init): filling the array would cost more than its use
 public:
  [[nodiscard]] Scalar* reserve(Index size) {
    if (size <= std::ssize(small_)) return small_.data();
    large_.reset(new Scalar[static_cast<std::size_t>(size)]);  // not filled either
    return large_.get();
  }

 private:
  std::array<Scalar, capacity> small_;
  std::unique_ptr<Scalar[]> large_;  // NOLINT(*-avoid-c-arrays)
};

}  // namespace kmlp::detail
