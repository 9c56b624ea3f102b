#include <kmlp/detail/linalg/cholesky.hpp>

#include "support/catch.hpp"

namespace kmlp::test {
namespace {

template <class Scalar>
auto factor_of(Index size, detail::FunctionRef<double(Index, Index)> element,
               const detail::CholeskyFactor<Scalar>* leading = nullptr) {
  auto matrix = detail::SymmetricMatrix<Scalar>::zero(size);
  for (Index i = 0; i < size; ++i) {
    for (Index j = 0; j <= i; ++j) matrix(i, j) = static_cast<Scalar>(element(i, j));
  }
  detail::ThreadTeam team(2);
  return detail::CholeskyFactor<Scalar>::of(std::move(matrix), team, [](double) {}, leading);
}

}  // namespace

// A_ij = r^|i - j| has L_ij = r^(i - j) sqrt(1 - r^2) for j > 0, and a tridiagonal inverse.
TEMPLATE_TEST_CASE("The Cholesky factor equals a known one, across panels and blocks", "", float,
                   double) {
  const Index size = GENERATE(2, 65, 600);
  constexpr double r = 0.97;
  const double allowed = 3000 * std::numeric_limits<TestType>::epsilon();
  const auto element = [](Index i, Index j) { return std::pow(r, std::abs(i - j)); };
  // It extends the factor of a leading square, which has no full panel unless that is large.
  const auto leading = factor_of<TestType>(GENERATE(false, true) ? size / 2 : 1, element);
  const auto found = factor_of<TestType>(size, element, &leading.value());
  REQUIRE(found);
  const detail::CholeskyFactor<TestType>& factor = *found;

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
  detail::ThreadTeam team(2);
  CHECK(distance(factor.inverse_diagonal(team, [] {}), inverse) < 30 * allowed);
  CHECK_THAT(factor.inverse(team)(size - 1, size - 2), WithinAbs(-r / (1 - r * r), 30 * allowed));
  CHECK_THAT(factor.log_determinant(),
             WithinRel(static_cast<double>(size - 1) * std::log(1 - r * r), allowed));
}

TEST_CASE("A singular or indefinite matrix has no Cholesky factor") {
  const double off_diagonal = GENERATE(1.0, 2.0);
  CHECK_FALSE(factor_of<double>(40, [&](Index i, Index j) { return i == j ? 1 : off_diagonal; }));
}

}  // namespace kmlp::test
