#pragma once
#include <algorithm>
#include <kmlp/detail/gram/centres.hpp>
#include <kmlp/detail/gram/matrix.hpp>
#include <kmlp/detail/util/heartbeat.hpp>
#include <kmlp/regression/detail/rbf_network_trainer.hpp>
#include <kmlp/regression/detail/spectral_ridge.hpp>
#include <kmlp/regression/rbf_network.hpp>
#include <utility>

namespace kmlp::detail {

/// The weighted mean of some vectors, and their scatter matrix sum_i w_i (x_i - mean)(x_i - mean)'.
template <class T>
struct RunningScatter {
  ColumnVector<T> mean;
  RowMatrix<T> scatter;
  T weight = 0;

  explicit RunningScatter(Index size)
      : mean(ColumnVector<T>::Zero(size)), scatter(RowMatrix<T>::Zero(size, size)) {}

  /// Adds the columns of `x`. Each block is centred on its own mean, so that nothing cancels (Chan,
  /// Golub and LeVeque, 1979).
  void add(RowMatrix<T> x, const ColumnVector<T>& weights, FunctionRef<void()> check) {
    const T added = weights.sum();
    const ColumnVector<T> own_mean = x.lazyProduct(weights) / added;
    x = (x.colwise() - own_mean) * weights.cwiseSqrt().asDiagonal();
    // S += the block's S + weight added / (weight + added) shift shift'
    const ColumnVector<T> shift = own_mean - mean;
    const T share = added / (weight + added);
    scatter += row_products(x, x, check) + weight * share * shift.lazyProduct(shift.transpose());
    mean += share * shift;
    weight += added;
  }
};

/// Of the vectors (the centres' kernel values, the targets) at the given rows.
template <class Scalar, class T = Wide<Scalar>>
[[nodiscard]] RunningScatter<T> scatter_of_responses(const DualTask<Scalar>& task, Rows rows,
                                                     const GramColumns<Scalar>& centres,
                                                     const Heartbeat& check) {
  constexpr Index block_rows = 1024;
  const Index size = centres.size();
  RunningScatter<T> sums(size + task.targets.cols());
  for (Index first = 0; first < std::ssize(rows); first += block_rows) {
    check.report(0, 0, static_cast<double>(first) / static_cast<double>(rows.size()));
    const Rows part = rows.subspan(first, std::min(block_rows, std::ssize(rows) - first));
    const RowMatrix<T> responses = kernel_block(centres, part, task.team, check);
    RowMatrix<T> x(sums.mean.size(), std::ssize(part));
    ColumnVector<T> weights(x.cols());
    x.topRows(size) = responses.transpose();
    for (Index i = 0; i < x.cols(); ++i) {
      for (Index o = 0; o < task.targets.cols(); ++o) x(size + o, i) = task.targets(part[i], o);
      weights[i] = task.weights[part[i]];
    }
    sums.add(std::move(x), weights, check);
  }
  return sums;
}

/// Linear ridge regression on the centres' kernel values. Centring them and the targets leaves the
/// intercept free of the penalty.
template <class Scalar>
auto RbfNetworkTrainer<Scalar>::train(const Options& options, const DualTask<Scalar>& task,
                                      WarmStart& /*warm_start*/) -> DualFit<FittedValues> {
  // An eigenvalue of P'P below this share of the largest comes from rounding.
  constexpr double rounding = std::same_as<Scalar, float> ? 1e-11 : 1e-14;
  DualSolution solution{choose_centres(task, options.rows, options.centres, options.seed)};
  const Index size = std::ssize(solution.rows);
  require_kernel_matrix(size, 5 * sizeof(double));
  const std::vector<Index> rows = task.weights.positive_rows(task.gram.size());
  const Heartbeat check(task.monitor, "the RBF network's fit");
  const auto sums = scatter_of_responses(task, rows, *task.gram.columns(solution.rows), check);

  const SpectralRidge<Wide<Scalar>> ridge(sums.scatter, size, rounding, check);
  const double lambda =
      options.lambda ? *options.lambda : ridge.cross_validated_lambda(std::ssize(rows));
  auto c = ridge.coefficients(lambda);
  if (!all_finite(c.data(), c.size()))
    throw NumericalError("the coefficients overflowed; scale the targets");
  // b = mean(y) - mean(kernel values)'c
  for (Index o = 0; o < c.cols(); ++o)
    solution.intercepts.push_back(sums.mean[size + o] - sums.mean.head(size).dot(c.col(o)));
  solution.coefficients = std::move(c);
  solution.make_one_group();
  return {std::move(solution), {.iterations = 1, .objective = ridge.objective(lambda)}, {lambda}};
}

}  // namespace kmlp::detail
