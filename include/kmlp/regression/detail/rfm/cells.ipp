#pragma once
#include <algorithm>
#include <cmath>
#include <kmlp/detail/util/random.hpp>
#include <kmlp/regression/detail/rfm/cells.hpp>
#include <numeric>
#include <utility>

namespace kmlp::detail {

/// A cell borrows one row from its neighbours for so many of its own.
inline constexpr Index own_rows_per_borrowed = 4;

template <class Scalar>
[[nodiscard]] double height_along(const std::vector<double>& normal, const Scalar* z) {
  return std::inner_product(normal.begin(), normal.end(), z, 0.0);
}

/// The rows of a cell that is still being cut.
template <class Scalar>
struct Region {
  /// A row, after how far it lies beyond the cell's cuts or along the next one.
  using Ranked = std::pair<double, Index>;

  std::vector<Index> own;
  std::vector<Ranked> borrowed{};

  /// The direction in which the own rows vary most, by the power method on some of them.
  [[nodiscard]] std::vector<double> principal_axis(const MatrixView<Scalar>& z) const {
    constexpr int iterations = 10;
    constexpr Index sampled_rows = 2000;
    Random random;
    std::vector<double> axis(static_cast<std::size_t>(z.cols()));
    for (double& element : axis) element = random.normal();
    for (int iteration = 0; iteration < iterations; ++iteration) {
      // The difference d of two random rows has twice their covariance C, so C v ~ sum d (d.v).
      std::vector<double> next(axis.size());
      for (Index pair = 0; pair < sampled_rows; ++pair) {
        const Scalar* a = z.row_data(own[random.below(std::ssize(own))]);
        const Scalar* b = z.row_data(own[random.below(std::ssize(own))]);
        const double along = height_along(axis, a) - height_along(axis, b);
        for (Index k = 0; k < z.cols(); ++k) next[k] += along * (a[k] - b[k]);
      }
      const double length = std::sqrt(height_along(next, next.data()));
      for (Index k = 0; k < z.cols() && length > 0; ++k) axis[k] = next[k] / length;
    }
    return axis;
  }

  /// Sets `cut`, and returns the regions below and above it.
  [[nodiscard]] std::pair<Region, Region> halve(const MatrixView<Scalar>& z, Cut& cut) const {
    cut.normal = principal_axis(z);
    std::vector<Ranked> heights;
    for (const Index row : own)
      heights.emplace_back(height_along(cut.normal, z.row_data(row)), row);
    std::sort(heights.begin(), heights.end());
    const auto middle = heights.begin() + std::ssize(heights) / 2;
    cut.threshold = std::midpoint((middle - 1)->first, middle->first);
    const std::span<const Ranked> below(heights.begin(), middle);
    const std::span<const Ranked> above(middle, heights.end());
    return {side(z, cut, below, above, 1), side(z, cut, above, below, -1)};
  }

 private:
  /// The region of the rows `inside`. Heights times `outward` grow away from it.
  [[nodiscard]] Region side(const MatrixView<Scalar>& z, const Cut& cut,
                            std::span<const Ranked> inside, std::span<const Ranked> outside,
                            double outward) const {
    Region half;
    for (const Ranked& ranked : inside) half.own.push_back(ranked.second);
    for (const auto& [height, row] : outside)
      half.borrowed.emplace_back(outward * (height - cut.threshold), row);
    for (const auto& [earlier, row] : borrowed) {
      const double beyond = outward * (height_along(cut.normal, z.row_data(row)) - cut.threshold);
      half.borrowed.emplace_back(std::max(earlier, beyond), row);
    }
    std::sort(half.borrowed.begin(), half.borrowed.end());
    half.borrowed.resize(inside.size() / own_rows_per_borrowed);
    return half;
  }
};

template <class Scalar>
std::vector<Cell> CellTree<Scalar>::divide(const MatrixView<Scalar>& z, Index most_rows,
                                           FunctionRef<void()> check) {
  std::vector<Region<Scalar>> regions{{first_indices(z.rows())}};
  // The last region of a level is the largest.
  while (std::ssize(regions.back().own) + std::ssize(regions.back().borrowed) > most_rows) {
    std::vector<Region<Scalar>> halves;
    for (const Region<Scalar>& region : regions) {
      check();
      auto [below, above] = region.halve(z, cuts.emplace_back());
      halves.push_back(std::move(below));
      halves.push_back(std::move(above));
    }
    regions = std::move(halves);
  }
  std::vector<Cell> cells;
  for (const Region<Scalar>& region : regions) {
    cells.push_back({region.own, std::ssize(region.own)});
    for (const auto& ranked : region.borrowed) cells.back().rows.push_back(ranked.second);
  }
  return cells;
}

template <class Scalar>
Index CellTree<Scalar>::cell_of(const Scalar* z) const {
  Index node = 0;
  while (node < std::ssize(cuts))
    node = 2 * node + (height_along(cuts[node].normal, z) > cuts[node].threshold ? 2 : 1);
  return node - std::ssize(cuts);
}

}  // namespace kmlp::detail
