#include <kmlp/detail/linalg/conjugate_gradients.hpp>
#include <kmlp/detail/linalg/dense.hpp>

#include "support/catch.hpp"

namespace kmlp::test {
namespace {

using Cg = detail::ConjugateGradients<double>;

/// Solves A x = b for each row b, with the preconditioner M^-1 = `m_inverse`.
Cg::Result solve_by_cg(const Matrix& a, const Matrix& m_inverse, const Matrix& b,
                       Index max_steps = 100) {
  const auto multiply = [&](const Matrix& p, Matrix& a_p) {
    a_p = detail::product(p, a);
    return std::optional<FitStatus>();
  };
  double reported = 0;
  const auto observe = [&](Index, double done) {
    CHECK((done >= reported && done <= 1));
    reported = done;
  };
  return Cg::solve(
      multiply, [&](const Matrix& r) { return detail::product(r, m_inverse); }, b,
      std::vector<double>(b.rows(), 1e-22), max_steps, observe);
}

Matrix diagonal_matrix(std::initializer_list<double> values) { return column(values).asDiagonal(); }

}  // namespace

// With 2 on the diagonal of A and -1 beside it, and i from 1, A x = 1 has x_i = i (n + 1 - i) / 2,
// and A x = e_n has x_i = i / (n + 1).
TEST_CASE("Conjugate gradients solve Poisson's equation in at most n steps") {
  constexpr int n = 20;
  Matrix a = 2 * Matrix::Identity(n, n);
  for (int i = 1; i < n; ++i) a(i, i - 1) = a(i - 1, i) = -1;
  Matrix b = Matrix::Zero(3, n);
  Matrix x = Matrix::Zero(3, n);
  b(1, n - 1) = 1;
  for (int i = 1; i <= n; ++i) {
    b(0, i - 1) = 1;
    x(0, i - 1) = i * (n + 1 - i) / 2.0;
    x(1, i - 1) = i / (n + 1.0);
  }
  const Cg::Result solved = solve_by_cg(a, Matrix::Identity(n, n), b);
  CHECK(solved.status == FitStatus::converged);
  CHECK(solved.steps == n);
  CHECK(distance(solved.solutions, x) < 1e-10);

  const Cg::Result early = solve_by_cg(a, Matrix::Identity(n, n), b, 3);
  CHECK(early.status == FitStatus::iteration_limit);
  CHECK(early.steps == 3);
  CHECK(distance(early.residuals, Matrix(b - detail::product(early.solutions, a))) < 1e-12);
}

TEST_CASE("Conjugate gradients take a step for each distinct eigenvalue of M^-1 A") {
  const Matrix a = diagonal_matrix({1, 2, 4, 8});
  const Matrix b = Matrix::Ones(1, 4);
  CHECK(solve_by_cg(a, Matrix::Identity(4, 4), b).steps == 4);
  CHECK(solve_by_cg(a, diagonal_matrix({1, 0.5, 0.25, 0.125}), b).steps == 1);
  const Cg::Result two = solve_by_cg(a, diagonal_matrix({1, 0.5, 1, 0.5}), b);
  CHECK(two.steps == 2);
  CHECK(distance(two.solutions, Matrix{{1, 0.5, 0.25, 0.125}}) < 1e-14);
}

TEST_CASE("Conjugate gradients say why they stop") {
  const Matrix identity = Matrix::Identity(2, 2);
  CHECK(solve_by_cg(diagonal_matrix({1, -2}), identity, Matrix::Ones(1, 2)).status ==
        FitStatus::precision_limit);
  CHECK_ERROR(NumericalError, "overflowed",
              solve_by_cg(identity, identity, Matrix::Constant(1, 2, 1e200)));
  const auto cancel = [](const Matrix&, Matrix&) { return std::optional(FitStatus::cancelled); };
  const Cg::Result stopped = Cg::solve(
      cancel, [](const Matrix& r) { return r; }, identity, {1e-9, 1e-9}, 9, [](Index, double) {});
  CHECK(stopped.status == FitStatus::cancelled);
  CHECK(distance(stopped.residuals, identity) == 0);
}

}  // namespace kmlp::test
