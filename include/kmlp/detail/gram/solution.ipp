#pragma once
#include <algorithm>
#include <kmlp/detail/gram/solution.hpp>
#include <kmlp/detail/simd/dispatch.hpp>
#include <numeric>

namespace kmlp::detail {

KMLP_INLINE void DualSolution::make_one_group() {
  group_sizes = {std::ssize(rows)};
  outputs = first_indices(coefficients.cols());
}

KMLP_INLINE RowMatrix<double> DualSolution::dense_coefficients() const {
  RowMatrix<double> dense(std::ssize(rows), std::ssize(intercepts));
  std::fill_n(dense.data(), dense.size(), 0.0);
  for_each_group([&](Index first, Index last, const Index* output) {
    for (Index i = first; i < last; ++i) {
      for (Index j = 0; j < coefficients.cols(); ++j) dense(i, output[j]) = coefficients(i, j);
    }
  });
  return dense;
}

KMLP_INLINE bool DualSolution::is_one_group() const {
  return group_sizes.size() == 1 && outputs == first_indices(std::ssize(intercepts));
}

KMLP_INLINE bool DualSolution::is_consistent() const {
  const auto all_below = [](const std::vector<Index>& values, Index limit) {
    return std::all_of(values.begin(), values.end(), [&](Index i) { return i >= 0 && i < limit; });
  };
  const Index size = std::ssize(rows);
  return coefficients.rows() == size && all_below(rows, std::numeric_limits<Index>::max()) &&
         !group_sizes.empty() && all_below(group_sizes, size + 1) &&
         std::accumulate(group_sizes.begin(), group_sizes.end(), Index{0}) == size &&
         std::ssize(outputs) == std::ssize(group_sizes) * coefficients.cols() &&
         all_below(outputs, std::ssize(intercepts));
}

KMLP_INLINE DualSolution DualSolution::read(const StateReader& in) {
  auto solution = in.get<DualSolution>("");
  in.require(solution.is_consistent(), "has parts that do not fit together");
  return solution;
}

template <class Scalar>
RowMatrix<double> values_at(const DualSolution& solution, const GramColumns<Scalar>& columns) {
  const Index outputs = std::ssize(solution.intercepts);
  RowMatrix<double> sums = RowMatrix<double>::Zero(outputs, columns.padded_size());
  RowMatrix<Scalar> weights(solution.coefficients.cols(), solution.coefficients.rows());
  for (Index j = 0; j < weights.rows(); ++j) {
    for (Index i = 0; i < weights.cols(); ++i)
      weights(j, i) = static_cast<Scalar>(solution.coefficients(i, j));
  }
  solution.for_each_group([&](Index first, Index last, const Index* output) {
    const auto add = [&](Index row, Index height, Index col, const Scalar* tile, Index stride) {
      for (Index j = 0; j < weights.rows(); ++j)
        tuned<add_combination<Scalar>>(std::span(&weights(j, first + row), height), tile, stride,
                                       &sums(output[j], col));
    };
    const Rows rows = Rows(solution.rows).subspan(first, last - first);
    if (!columns.is_factored()) return columns.for_each_tile(rows, 0, sums.cols(), add);
    ThreadTeam alone(1);
    for (Index j = 0; j < weights.rows() && first < last; ++j)
      columns.add_rows(rows, {&weights(j, first), rows.size()}, &sums(output[j], 0), alone);
  });
  RowMatrix<double> values(columns.size(), outputs);
  for (Index i = 0; i < values.rows(); ++i) {
    for (Index o = 0; o < outputs; ++o) values(i, o) = sums(o, i) + solution.intercepts[o];
  }
  check_predictions(values.data(), values.size());
  return values;
}

}  // namespace kmlp::detail
