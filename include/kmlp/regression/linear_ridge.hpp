#pragma once
#include <kmlp/gram/solution.hpp>
#include <kmlp/linalg/conjugate_gradients.hpp>
#include <vector>

namespace kmlp::detail {

/// Solves (F F' + lambda / w) c = b on `rows` by conjugate gradients, without the kernel matrix.
/// A prediction is off by no more than the residual.
template <class Scalar>
[[nodiscard]] ConjugateGradients::Result solve_factored(const DualTask<Scalar>& task, Rows rows,
                                                        double lambda, const std::vector<double>& b,
                                                        ThreadTeam& team) {
  using Vectors = ConjugateGradients::Vectors;
  const GramFactor<Scalar>& factor = *task.gram.factor();
  const Index size = std::ssize(rows);
  const auto multiply = [&](const Vectors& c, Vectors& product) -> std::optional<FitStatus> {
    task.monitor.throw_if_interrupted("the ridge fit");
    std::vector<double> w = factor.origin();
    for (Index i = 0; i < size; ++i) factor.add(rows[i], c(0, i), w);
    team.for_each_range(size, 2048, [&](Index first, Index last) {
      for (Index i = first; i < last; ++i)
        product(0, i) = factor.dot(rows[i], w) + lambda / task.weights[rows[i]] * c(0, i);
    });
    return std::nullopt;
  };
  // With the weights as the preconditioner, all but `width` eigenvalues are the same.
  const auto weighted = [&](Vectors r) {
    for (Index i = 0; i < size; ++i) r(0, i) *= task.weights[rows[i]];
    return r;
  };
  const Vectors right = Eigen::Map<const Vectors>(b.data(), 1, size);
  const double whole = right.row(0).dot(weighted(right).row(0));
  const ConjugateGradients solver{multiply, weighted, [](Index, double) {}, 20'000};
  auto result = solver.solve(right, {1e-24 * whole});

  // The running residual drifts by rounding, so the true one decides.
  Vectors left = right;
  multiply(result.solutions, left);
  left -= right;
  const bool is_solved = left.row(0).dot(weighted(left).row(0)) <= 1e-12 * whole;
  if (is_solved || result.status == FitStatus::converged)
    result.status = is_solved ? FitStatus::converged : FitStatus::precision_limit;
  return result;
}

}  // namespace kmlp::detail
