#pragma once
#include <algorithm>
#include <array>
#include <kmlp/core/checks.hpp>
#include <kmlp/core/control.hpp>
#include <kmlp/core/random.hpp>
#include <kmlp/gram/source.hpp>
#include <numeric>
#include <vector>

namespace kmlp::detail {

/// The numbers of f_o(x) = sum_i c_io k(x_i, x) + b_o, for one or more outputs o.
///
/// The samples come in groups. Each sample has `coefficients.cols()` coefficients, and its group
/// says which output each of them feeds. Regression has one group. One-against-one classification
/// has a group for each class, which feeds the pairs of that class.
struct DualSolution {
  std::vector<Index> rows{};         ///< The training rows x_i, group by group.
  RowMatrix<double> coefficients{};  ///< A row for each of `rows`.
  std::vector<double> intercepts{};
  std::vector<Index> group_sizes{};
  std::vector<Index> outputs{};  ///< For each group, the output of each column of `coefficients`.

  /// Puts all rows in one group, whose column o feeds output o.
  void make_one_group() {
    group_sizes = {std::ssize(rows)};
    outputs = first_indices(coefficients.cols());
  }

  /// Calls `action(first row, last row, the group's outputs)` for each group.
  void for_each_group(const auto& action) const {
    Index first = 0;
    const Index* group_outputs = outputs.data();
    for (const Index size : group_sizes) {
      action(first, first + size, group_outputs);
      first += size;
      group_outputs += coefficients.cols();
    }
  }

  /// c_io, with a column for every output.
  [[nodiscard]] RowMatrix<double> dense_coefficients() const {
    RowMatrix<double> dense = RowMatrix<double>::Zero(std::ssize(rows), std::ssize(intercepts));
    for_each_group([&](Index first, Index last, const Index* output) {
      for (Index i = first; i < last; ++i) {
        for (Index j = 0; j < coefficients.cols(); ++j) dense(i, output[j]) = coefficients(i, j);
      }
    });
    return dense;
  }

  /// As `make_one_group` leaves it.
  [[nodiscard]] bool is_one_group() const {
    return group_sizes.size() == 1 && outputs == first_indices(std::ssize(intercepts));
  }

  [[nodiscard]] bool has_one_output() const {
    return intercepts.size() == 1 && outputs.size() == 1;
  }

  [[nodiscard]] bool is_consistent() const {
    const auto all_below = [](const std::vector<Index>& values, Index limit) {
      return std::all_of(values.begin(), values.end(),
                         [&](Index i) { return i >= 0 && i < limit; });
    };
    const Index size = std::ssize(rows);
    return coefficients.rows() == size && all_below(rows, std::numeric_limits<Index>::max()) &&
           !group_sizes.empty() && all_below(group_sizes, size + 1) &&
           std::reduce(group_sizes.begin(), group_sizes.end()) == size &&
           std::ssize(outputs) == std::ssize(group_sizes) * coefficients.cols() &&
           all_below(outputs, std::ssize(intercepts));
  }

  static void fields(auto& self, auto&& visit) {
    visit("rows", self.rows);
    visit("coefficients", self.coefficients);
    visit("intercepts", self.intercepts);
    visit("group_sizes", self.group_sizes);
    visit("outputs", self.outputs);
  }
};

/// What the solver of a dual model is given.
template <class Scalar>
struct DualTask {
  const GramSource<Scalar>& gram;
  const MatrixView<double>& targets;
  const SampleWeights& weights;  ///< Rows of weight 0 take no part.
  ThreadTeam& team;
  const Monitor& monitor;
  const DualSolution* start = nullptr;  ///< Coefficients to start from.
  Index fits = 1;                       ///< How many fits on this task follow one another.
  const FeatureView<Scalar>* features = nullptr;  ///< The samples, if they are rows of numbers.
};

/// What it returns. `Findings` are what the model keeps besides the function.
template <class Findings>
struct DualFit {
  DualSolution solution{};
  FitReport report{};
  Findings findings{};
};

/// f(x) at the training rows that are `columns`: a row for each, and a column for each output.
template <class Scalar>
[[nodiscard]] RowMatrix<double> values_at(const DualSolution& solution,
                                          const GramColumns<Scalar>& columns) {
  const Index outputs = std::ssize(solution.intercepts);
  RowMatrix<double> sums = RowMatrix<double>::Zero(outputs, columns.padded_size());
  const RowMatrix<Scalar> weights = solution.coefficients.transpose().template cast<Scalar>();
  solution.for_each_group([&](Index first, Index last, const Index* output) {
    const auto add = [&](Index row, Index height, Index col, const Scalar* tile, Index stride) {
      for (Index j = 0; j < weights.rows(); ++j)
        add_combination(std::span(&weights(j, first + row), height), tile, stride,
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
