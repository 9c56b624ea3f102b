#include <kmlp/detail/linalg/indefinite.hpp>
#include <limits>

#include "support/catch.hpp"

namespace kmlp::test {

// A = 1 1' - I has a zero diagonal, the eigenvalues n - 1 and -1, and A^-1 = 1 1' / (n - 1) - I.
TEST_CASE("The indefinite solver inverts a matrix that needs pivoting") {
  const int n = GENERATE(2, 5, 150);
  const detail::IndefiniteSolver<double> solver(n, [](Index i, Index j) { return i == j ? 0 : 1; });
  CHECK_FALSE(solver.is_singular(std::numeric_limits<double>::epsilon()));

  std::vector<double> b(n);
  std::vector<double> x(n);
  for (int i = 0; i < n; ++i) {
    b[i] = i;
    x[i] = n / 2.0 - i;
  }
  CHECK(distance(solver.solve(b), x) < 1e-11);

  detail::ThreadTeam team(2);
  CHECK(distance(solver.inverse_diagonal(team, [] {}), std::vector(n, 1.0 / (n - 1) - 1)) < 1e-12);
}

TEST_CASE("The indefinite solver calls a matrix singular by the precision of its elements") {
  // [[1, 1], [1, 1 - gap]] has the condition number 4 / gap.
  const auto is_singular = [](double gap, double epsilon) {
    const auto element = [&](Index i, Index j) { return i == 1 && j == 1 ? 1 - gap : 1; };
    return detail::IndefiniteSolver<double>(2, element).is_singular(epsilon);
  };
  CHECK(is_singular(0, std::numeric_limits<double>::epsilon()));
  CHECK(is_singular(1e-9, std::numeric_limits<float>::epsilon()));
  CHECK_FALSE(is_singular(1e-9, std::numeric_limits<double>::epsilon()));
}

}  // namespace kmlp::test
