#pragma once
#include <kmlp/detail/gram/solution.hpp>
#include <kmlp/detail/linalg/conjugate_gradients.hpp>
#include <vector>

namespace kmlp::detail {

struct IterativeSolution {
  std::vector<double> x;
  FitStatus status = FitStatus::converged;
};

/// Solves (K + lambda W^-1) x = b on `rows` for the linear kernel, where K = F F' and F holds the
/// samples. Conjugate gradients need only products with F, so K is never formed. A prediction is
/// off by no more than the residual.
template <class Scalar>
[[nodiscard]] IterativeSolution solve_linear_ridge(const DualTask<Scalar>& task, Rows rows,
                                                   double lambda, const std::vector<double>& b,
                                                   ThreadTeam& team, FunctionRef<void()> check) {
  using Solver = ConjugateGradients<Wide<Scalar>>;
  using Vectors = typename Solver::Vectors;
  // Squared residuals, over that at x = 0: the one it aims at, and the one that counts as solved.
  constexpr double aim = 1e-24;
  constexpr double enough = 1e-12;
  constexpr Index max_steps = 20'000;
  constexpr Index rows_in_task = 2048;

  const GramFactor<Scalar>& f = *task.gram.factor();
  const Index n = std::ssize(rows);
  // A x = F (F'x) + lambda W^-1 x
  const auto multiply = [&](const Vectors& x, Vectors& a_x) -> std::optional<FitStatus> {
    check();
    std::vector<double> f_x = f.origin();
    for (Index i = 0; i < n; ++i) f.add(f[rows[i]], x(0, i), f_x);
    team.for_each_range(n, rows_in_task, [&](Index first, Index last) {
      for (Index i = first; i < last; ++i)
        a_x(0, i) = f.dot(f[rows[i]], f_x) + lambda / task.weights[rows[i]] * x(0, i);
    });
    return std::nullopt;
  };
  // With M^-1 = W, all eigenvalues of M^-1 A equal lambda, but for as many as there are features.
  const auto precondition = [&](Vectors r) {
    for (Index i = 0; i < n; ++i) r(0, i) *= task.weights[rows[i]];
    return r;
  };
  const auto squared_norm = [&](const Vectors& r) { return r.row(0).dot(precondition(r).row(0)); };

  const Vectors right = Eigen::Map<const Vectors>(b.data(), 1, n);
  const double initial = squared_norm(right);
  const auto result = Solver::solve(multiply, precondition, right, {aim * initial}, max_steps,
                                    [](Index, double) {});

  // The solver's running residual drifts by rounding, so the true one, A x - b, decides.
  Vectors residual = right;
  multiply(result.solutions, residual);
  residual -= right;
  IterativeSolution solution{{result.solutions.data(), result.solutions.data() + n}, result.status};
  if (squared_norm(residual) <= enough * initial) {
    solution.status = FitStatus::converged;
  } else if (result.status == FitStatus::converged) {
    solution.status = FitStatus::precision_limit;
  }
  return solution;
}

}  // namespace kmlp::detail
