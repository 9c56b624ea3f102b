#pragma once
#include <algorithm>
#include <cstdint>
#include <kmlp/core/random.hpp>
#include <kmlp/core/weights.hpp>
#include <vector>

namespace kmlp::detail {

/// The `given` rows, or else up to `count` random ones of positive weight.
[[nodiscard]] inline std::vector<Index> choose_rows(const std::vector<Index>& given, Index count,
                                                    const SampleWeights& weights, Index rows,
                                                    std::uint64_t seed) {
  for (const Index row : given) {
    if (row < 0 || row >= rows)
      throw InvalidParameter("rows names row ", row, ", but there are ", rows, " rows");
  }
  if (!given.empty()) return given;
  std::vector<Index> chosen = weights.positive_rows(rows);
  Random{seed}.shuffle(chosen);
  chosen.resize(std::min(std::ssize(chosen), count));
  std::sort(chosen.begin(), chosen.end());
  return chosen;
}

}  // namespace kmlp::detail
