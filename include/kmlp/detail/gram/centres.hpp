#pragma once
#include <algorithm>
#include <cstdint>
#include <kmlp/detail/gram/solution.hpp>
#include <kmlp/detail/util/random.hpp>
#include <vector>

namespace kmlp::detail {

/// The `given` rows of the task, or else up to `count` random ones of positive weight.
template <class Scalar>
[[nodiscard]] std::vector<Index> choose_centres(const DualTask<Scalar>& task,
                                                const std::vector<Index>& given, Index count,
                                                std::uint64_t seed) {
  const Index rows = task.gram.size();
  for (const Index row : given) {
    if (row < 0 || row >= rows)
      throw InvalidParameter("rows names row ", row, ", but there are ", rows, " rows");
  }
  if (!given.empty()) return given;
  std::vector<Index> chosen = task.weights.positive_rows(rows);
  Random{seed}.shuffle(chosen);
  chosen.resize(std::min(std::ssize(chosen), count));
  std::sort(chosen.begin(), chosen.end());
  return chosen;
}

}  // namespace kmlp::detail
