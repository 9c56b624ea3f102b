#pragma once
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <kmlp/core/types.hpp>
#include <numbers>
#include <numeric>
#include <utility>
#include <vector>

namespace kmlp::detail {

/// SplitMix64 (Steele, Lea and Flood, 2014) with its own distributions, because those of the
/// standard library differ between implementations.
struct Random {
  std::uint64_t state = 0;

  void skip(Index draws) { state += static_cast<std::uint64_t>(draws) * 0x9e3779b97f4a7c15U; }

  std::uint64_t next() {
    skip(1);
    std::uint64_t z = state;
    z = (z ^ (z >> 30U)) * 0xbf58476d1ce4e5b9U;
    z = (z ^ (z >> 27U)) * 0x94d049bb133111ebU;
    return z ^ (z >> 31U);
  }

  /// In [0, 1).
  double uniform() { return static_cast<double>(next() >> 11U) * 0x1p-53; }
  double uniform(double low, double high) { return low + (high - low) * uniform(); }

  /// In 0 .. bound - 1. The bias is below bound / 2^53.
  Index below(Index bound) { return static_cast<Index>(uniform() * static_cast<double>(bound)); }

  /// Standard normal, by Box and Muller's transform.
  double normal() {
    const double radius = std::sqrt(-2 * std::log(1 - uniform()));
    return radius * std::cos(2 * std::numbers::pi * uniform());
  }

  template <class T>
  void shuffle(std::vector<T>& items) {
    for (Index i = std::ssize(items) - 1; i > 0; --i) std::swap(items[i], items[below(i + 1)]);
  }
};

/// 0, 1, ..., count - 1.
[[nodiscard]] inline std::vector<Index> first_indices(Index count) {
  std::vector<Index> indices(static_cast<std::size_t>(count));
  std::iota(indices.begin(), indices.end(), Index{0});
  return indices;
}

}  // namespace kmlp::detail
