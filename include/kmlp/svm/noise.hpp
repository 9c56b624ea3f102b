#pragma once
#include <algorithm>
#include <array>
#include <cmath>
#include <kmlp/core/random.hpp>
#include <kmlp/svm/machines.hpp>
#include <span>
#include <vector>

/// The width of the tube, by the rule of Cherkassky and Ma (2004).
namespace kmlp::detail {

/// The kernel whose induced distance K_ii + K_jj - 2 K_ij is the Euclidean one, free of
/// cancellation.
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

/// The target of example `at` minus the weighted mean of itself and its two nearest neighbours.
/// `row` holds its kernel values, and `diagonal` those of each example with itself.
template <class Scalar>
[[nodiscard]] double neighbour_residual(std::span<const Example> examples, Index at,
                                        const Scalar* row, const std::vector<Scalar>& diagonal) {
  std::array<std::pair<double, Index>, 2> nearest{{{unbounded, at}, {unbounded, at}}};
  for (Index i = 0; i < std::ssize(examples); ++i) {
    const double distance = diagonal[i] - 2 * row[i];
    if (!(distance < nearest[1].first) || i == at) continue;
    nearest[1] = {distance, i};
    if (distance < nearest[0].first) std::swap(nearest[0], nearest[1]);
  }
  double weight = examples[at].weight;
  double sum = 0;
  for (const auto& [distance, i] : nearest) {
    if (i == at) continue;
    weight += examples[i].weight;
    sum += examples[i].weight * (examples[at].target - examples[i].target);
  }
  return sum / weight;
}

/// epsilon = 3 s sqrt(ln n / n). The noise s^2 is m / (m - 1) times the mean squared residual of
/// 3-nearest-neighbour regression, with m = 3 n^(1/5). Beyond 2000 rows that mean is taken over
/// 2000 of them, whose neighbours are still sought among all.
template <class Scalar>
[[nodiscard]] double epsilon_from_noise(std::span<const Example> examples,
                                        const GramSource<Scalar>& gram, ThreadTeam& team) {
  std::vector<Index> rows;
  std::vector<Scalar> diagonal;
  for (const Example& example : examples) {
    rows.push_back(example.row);
    diagonal.push_back(gram.diagonal(example.row));
  }
  std::vector<Index> probes = first_indices(std::ssize(examples));
  Random{}.shuffle(probes);
  probes.resize(std::min<std::size_t>(probes.size(), 2000));

  const auto columns = gram.columns(rows);
  std::vector<double> residuals(probes.size());
  team.for_each_range(std::ssize(probes), 256, [&](Index first, Index last) {
    std::vector<Scalar> row(static_cast<std::size_t>(columns->padded_size()));
    for (Index i = first; i < last; ++i) {
      columns->values({&rows[probes[i]], 1}, 0, columns->padded_size(), row.data(), 0);
      residuals[i] = neighbour_residual(examples, probes[i], row.data(), diagonal);
    }
  });
  double squared = 0;
  double weight = 0;
  for (std::size_t i = 0; i < probes.size(); ++i) {
    squared += examples[probes[i]].weight * residuals[i] * residuals[i];
    weight += examples[probes[i]].weight;
  }
  const auto n = static_cast<double>(examples.size());
  const double m = 3 * std::pow(n, 0.2);
  return 3 * std::sqrt(m / (m - 1) * squared / weight * std::log(n) / n);
}

}  // namespace kmlp::detail
