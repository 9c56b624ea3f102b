#pragma once
#include <algorithm>
#include <array>
#include <kmlp/detail/gram/kernel_adapter.hpp>
#include <kmlp/detail/gram/kernel_gram.hpp>
#include <kmlp/detail/gram/solution.hpp>
#include <kmlp/detail/util/random.hpp>
#include <kmlp/svm/detail/example.hpp>
#include <kmlp/svm/detail/problem.hpp>
#include <optional>
#include <utility>
#include <vector>

/// The nearest neighbours of some training rows, from which SVR chooses its defaults.
namespace kmlp::detail {

/// k(w, x) = -|w - x|^2 / 2. The distance K_ii + K_jj - 2 K_ij that it induces is the squared
/// Euclidean one, free of cancellation.
struct HalfSquaredDistance {
  template <class W, class X, class Scalar = typename W::Scalar>
  [[nodiscard]] Scalar value(const W& w, const X& x) const {
    return -(w - x).squaredNorm() / 2;
  }
  template <class A, class Scalar = typename A::Scalar>
  [[nodiscard]] A from_squared_distance(const A& d2) const {
    return d2 * Scalar(-0.5);
  }
};

/// Positions among the examples. Where there are too few others, `at` stands in for a neighbour.
struct Neighbourhood {
  Index at = 0;
  std::array<Index, 2> nearest{};
};

/// `row` holds the kernel values of example `at`, and `diagonal` those of each example with itself.
template <class Scalar>
[[nodiscard]] Neighbourhood neighbourhood_of(Index at, const Scalar* row,
                                             const std::vector<Scalar>& diagonal) {
  std::array<std::pair<double, Index>, 2> nearest{{{unbounded, at}, {unbounded, at}}};
  for (Index i = 0; i < std::ssize(diagonal); ++i) {
    // K_ii + K_aa - 2 K_ai, without the K_aa that all share
    const double distance = diagonal[i] - 2 * row[i];
    if (!(distance < nearest[1].first) || i == at) continue;
    nearest[1] = {distance, i};
    if (distance < nearest[0].first) std::swap(nearest[0], nearest[1]);
  }
  return {at, {nearest[0].second, nearest[1].second}};
}

/// The neighbourhoods of a random sample of the `probes`, at most `most` of them, and fewer or none
/// if the fit is stopped. Neighbours are nearest in the features or, where there are none, by the
/// kernel.
template <class Scalar>
[[nodiscard]] std::vector<Neighbourhood> neighbourhoods(Examples examples,
                                                        std::vector<Index> probes, Index most,
                                                        const DualTask<Scalar>& task) {
  constexpr Index probes_between_checks = 64;
  constexpr Index values_per_task = 100'000;
  std::optional<KernelGram<Scalar>> euclidean;
  if (task.features != nullptr)
    euclidean.emplace(make_block_kernel<Scalar>(HalfSquaredDistance{}), *task.features);
  const GramSource<Scalar>& gram = euclidean ? *euclidean : task.gram;
  std::vector<Index> rows;
  std::vector<Scalar> diagonal;
  for (const Example& example : examples) {
    rows.push_back(example.row);
    diagonal.push_back(gram.diagonal(example.row));
  }
  Random{}.shuffle(probes);
  const Index wanted = std::min(std::ssize(probes), most);

  const auto columns = gram.columns(rows);
  std::vector<Neighbourhood> found;
  for (Index done = 0; done < wanted && !task.monitor.interruption(); done = std::ssize(found)) {
    const Index count = std::min(probes_between_checks, wanted - done);
    found.resize(static_cast<std::size_t>(done + count));
    task.team.for_each_range(
        count, 1 + values_per_task / columns->size(), [&](Index first, Index last) {
          std::vector<Scalar> row(static_cast<std::size_t>(columns->padded_size()));
          for (Index i = done + first; i < done + last; ++i) {
            columns->values({&rows[probes[i]], 1}, 0, columns->padded_size(), row.data(), 0);
            found[i] = neighbourhood_of(probes[i], row.data(), diagonal);
          }
        });
    task.monitor.report(0, 0, 0);
  }
  return found;
}

}  // namespace kmlp::detail
