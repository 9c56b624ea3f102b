#include <kmlp/detail/linalg/tridiagonal.hpp>

#include "support/catch.hpp"

namespace kmlp::test {

TEMPLATE_TEST_CASE("One tridiagonal form solves for every shift", "", float, double) {
  const Index size = GENERATE(1, 2, 45);
  // The eigenvalues of this matrix lie between 1/3 and 3.
  const auto element = [](Index i, Index j) { return std::pow(0.5, std::abs(i - j)); };
  const detail::Tridiagonal<TestType> form(size, element, [] {});
  for (const double shift : {0.0, 7.0}) {
    std::vector<double> first_column(size);
    for (Index i = 0; i < size; ++i) first_column[i] = element(i, 0);
    first_column[0] += shift;
    CHECK(distance(form.solve(form.pivots(shift).value(), first_column), Vector::Unit(size, 0)) <
          100 * std::numeric_limits<TestType>::epsilon());
  }
  CHECK_FALSE(form.pivots(-1));
}

}  // namespace kmlp::test
