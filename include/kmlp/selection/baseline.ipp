#pragma once
#include <kmlp/detail/util/statistics.hpp>
#include <kmlp/selection/baseline.hpp>

namespace kmlp {
namespace detail {

inline RowMatrix<double> repeated_row(const std::vector<double>& values, Index rows) {
  RowMatrix<double> matrix(rows, std::ssize(values));
  for (Index row = 0; row < rows; ++row) std::copy(values.begin(), values.end(), &matrix(row, 0));
  return matrix;
}

}  // namespace detail

KMLP_INLINE ModelOutputs constant_outputs(Task task, const MatrixView<double>& targets, Index rows,
                                          const SampleWeights& weights) {
  if (targets.size() == 0 || task == Task::transformation)
    throw InvalidData("a constant model needs targets to learn");
  require_at_least("rows", static_cast<double>(rows), 0);
  detail::check_targets(targets, targets.rows());
  weights.validate(targets.rows());
  if (task == Task::regression) {
    std::vector<double> means;
    for (const detail::ColumnSummary& y : detail::summarize_columns(targets, weights))
      means.push_back(y.mean);
    return {detail::repeated_row(means, rows)};
  }
  const std::vector<int> labels = detail::to_labels(targets.matrix());
  const std::vector<int> classes = detail::sorted_distinct(labels);
  std::vector<double> shares(classes.size());
  for (Index row = 0; row < targets.rows(); ++row)
    shares[detail::position_of(classes, labels[row])] += weights[row];
  const double total = weights.total(targets.rows());
  for (double& share : shares) share /= total;
  const int commonest = classes[detail::position_of_largest(shares.data(), std::ssize(shares))];
  // Equal scores keep the shares of different folds from passing for a ranking.
  return {detail::filled_matrix(rows, 1, commonest), classes,
          detail::filled_matrix(rows, std::ssize(classes), 0), detail::repeated_row(shares, rows)};
}

KMLP_INLINE CrossValidation cross_validate_constant(Task task, const MatrixView<double>& targets,
                                                    const CrossValidationOptions& options,
                                                    const FitControl& control) {
  const auto run = [&](const Fold& fold, const FitControl& inner, OutputChoice /*choice*/) {
    return detail::FoldResult{{},
                              constant_outputs(task, detail::take_rows(targets, fold.train),
                                               std::ssize(fold.test), inner.sample_weights),
                              0};
  };
  return detail::run_cross_validation(detail::Ranks::alone(), task, targets, options, control, run);
}

}  // namespace kmlp
