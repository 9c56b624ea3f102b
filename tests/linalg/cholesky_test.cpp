#include <kmlp/linalg/cholesky.hpp>

#include "support/data.hpp"

namespace kmlp::test {
namespace {

template <class Scalar>
detail::Cholesky<Scalar> triangle_of(Index size, const auto& element) {
  detail::Cholesky<Scalar> triangle(size);
  std::fill(triangle.panel(0), triangle.panel(triangle.panels()), Scalar{0});
  for (Index i = 0; i < size; ++i) {
    for (Index j = 0; j <= i; ++j) triangle(i, j) = static_cast<Scalar>(element(i, j));
  }
  return triangle;
}

}  // namespace

// A_ij = r^|i - j| has L_ij = r^(i - j) sqrt(1 - r^2) for j > 0, and a tridiagonal inverse.
TEMPLATE_TEST_CASE("The Cholesky factor equals a known one, across panels and blocks", "", float,
                   double) {
  const Index size = GENERATE(2, 65, 600);
  constexpr double r = 0.97;
  const double allowed = 3000 * std::numeric_limits<TestType>::epsilon();
  const auto element = [](Index i, Index j) { return std::pow(r, std::abs(i - j)); };
  auto factor = triangle_of<TestType>(size, element);
  detail::ThreadTeam team(2);
  REQUIRE(factor.factor(team, [](double) {}));

  double worst = 0;
  for (Index i = 0; i < size; ++i) {
    for (Index j = 0; j <= i; ++j) {
      const double expected = element(i, j) * (j > 0 ? std::sqrt(1 - r * r) : 1);
      worst = std::max(worst, std::abs(factor(i, j) - expected));
    }
  }
  CHECK(worst < allowed);

  std::vector<double> last_column(size);
  for (Index i = 0; i < size; ++i) last_column[i] = element(i, size - 1);
  CHECK(distance(factor.solve(last_column), Vector::Unit(size, size - 1)) < allowed);

  Vector inverse = Vector::Constant(size, (1 + r * r) / (1 - r * r));
  inverse[0] = inverse[size - 1] = 1 / (1 - r * r);
  CHECK(distance(factor.inverse_diagonal(team, [] {}), inverse) < 30 * allowed);
}

TEST_CASE("A singular or indefinite matrix has no Cholesky factor") {
  const double off_diagonal = GENERATE(1.0, 2.0);
  auto matrix =
      triangle_of<double>(40, [&](Index i, Index j) { return i == j ? 1 : off_diagonal; });
  detail::ThreadTeam team(1);
  CHECK_FALSE(matrix.factor(team, [](double) {}));
}

}  // namespace kmlp::test
