#pragma once
#include <cmath>
#include <kmlp/decomposition/detail/nystroem_trainer.hpp>
#include <kmlp/decomposition/nystroem.hpp>
#include <kmlp/detail/gram/centres.hpp>
#include <kmlp/detail/gram/matrix.hpp>
#include <kmlp/detail/linalg/dense.hpp>
#include <kmlp/detail/util/heartbeat.hpp>
#include <limits>
#include <utility>

namespace kmlp::detail {

/// K^-1/2, of a kernel matrix whose values have the relative error `epsilon`. Directions that are
/// lost in rounding, as with equal landmarks, are left out.
template <class T>
[[nodiscard]] RowMatrix<T> inverse_square_root(const RowMatrix<T>& k, T epsilon,
                                               FunctionRef<void()> check) {
  constexpr T margin = 16;
  // K = V' diag(d) V
  auto [d, v] = all_eigenpairs(k, check);
  const T rounding = margin * epsilon * d.cwiseAbs().sum();
  if (d[d.size() - 1] < -margin * rounding) {
    throw NumericalError(
        "the kernel is not positive semi-definite on the landmarks, so it has no Nyström "
        "features; use LandmarkFeatures::raw");
  }
  // K^-1/2 = B'B, with B = diag(d^-1/4) V
  for (Index i = 0; i < d.size(); ++i) v.row(i) *= d[i] > rounding ? std::pow(d[i], -0.25) : 0;
  return product<T>(v.transpose(), v, check);
}

/// The features are C k(x), where k(x) holds the kernel values against the landmarks, and C is the
/// identity or K^-1/2.
template <class Scalar>
auto NystroemTrainer<Scalar>::train(const Options& options, const DualTask<Scalar>& task,
                                    WarmStart& /*warm_start*/) -> DualFit<FittedValues> {
  using T = Wide<Scalar>;
  const Heartbeat check(task.monitor, "the Nyström fit");
  check.report(0, 0, 0);
  check();
  DualSolution solution{choose_centres(task, options.rows, options.centres, options.seed)};
  const Index size = std::ssize(solution.rows);
  require_kernel_matrix(size, 4 * sizeof(double));
  if (options.features == LandmarkFeatures::whitened) {
    solution.coefficients = inverse_square_root<T>(
        kernel_block(*task.gram.columns(solution.rows), solution.rows, task.team, check),
        std::numeric_limits<Scalar>::epsilon(), check);
  } else {
    solution.coefficients = RowMatrix<T>::Identity(size, size);
  }
  solution.intercepts.resize(solution.rows.size());
  solution.make_one_group();
  return {std::move(solution), {.iterations = 1}};
}

}  // namespace kmlp::detail
