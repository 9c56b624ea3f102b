#pragma once
#include <algorithm>
#include <array>
#include <kmlp/core/control.hpp>
#include <kmlp/detail/gram/source.hpp>
#include <kmlp/detail/model/state.hpp>
#include <kmlp/detail/util/checks.hpp>
#include <kmlp/detail/util/random.hpp>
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
  void make_one_group();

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
  [[nodiscard]] RowMatrix<double> dense_coefficients() const;

  /// As `make_one_group` leaves it.
  [[nodiscard]] bool is_one_group() const;

  [[nodiscard]] bool has_one_output() const {
    return intercepts.size() == 1 && outputs.size() == 1;
  }

  [[nodiscard]] bool is_consistent() const;

  /// Refuses a file whose lists do not fit together.
  [[nodiscard]] static DualSolution read(const StateReader& in);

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
  bool is_trial = false;  ///< Whether a search is only trying the options, and can do without them.
};

/// What it returns. `FittedValues` are what the model keeps besides the function.
template <class FittedValues>
struct DualFit {
  DualSolution solution{};
  FitReport report{};
  FittedValues fitted_values{};
};

/// f(x) at the training rows that are `columns`: a row for each, and a column for each output.
template <class Scalar>
[[nodiscard]] RowMatrix<double> values_at(const DualSolution& solution,
                                          const GramColumns<Scalar>& columns);

}  // namespace kmlp::detail

#ifndef KMLP_COMPILED
#include <kmlp/detail/gram/solution.ipp>
#endif
