#include <cmath>
#include <kmlp/detail/simd/vector_math.hpp>
#include <kmlp/detail/util/random.hpp>

#include "support/catch.hpp"

namespace kmlp::test {
namespace {

/// The largest error in units of epsilon, against long double, at arguments of every magnitude.
template <class Scalar>
double worst_error(const auto& tuned, const auto& exact, double low, double high) {
  detail::Random random{1};
  long double worst = 0;
  for (int trial = 0; trial < 20000; ++trial) {
    detail::Pack<Scalar> x;
    for (Scalar& lane : x) {
      lane = static_cast<Scalar>(random.uniform(low, high) * std::pow(random.uniform(), 12));
    }
    const detail::Pack<Scalar> y = tuned(x);
    for (Index lane = 0; lane < x.size(); ++lane) {
      const long double truth = exact(static_cast<long double>(x[lane]));
      if (std::abs(truth) > 1e-30L) worst = std::max(worst, std::abs(y[lane] / truth - 1));
    }
  }
  return static_cast<double>(worst) / std::numeric_limits<Scalar>::epsilon();
}

}  // namespace

TEMPLATE_TEST_CASE("Vector exp, tanh and logistic are right to the last digits", "", float,
                   double) {
  using P = detail::Pack<TestType>;
  CHECK(worst_error<TestType>(detail::exp_of_negative<P>, expl, -80, 0) < 1.5);
  CHECK(worst_error<TestType>(detail::tanh<P>, tanhl, -30, 30) < 3);
  const auto logistic = [](long double x) { return 1 / (1 + std::exp(-x)); };
  CHECK(worst_error<TestType>(detail::logistic<P>, logistic, -80, 80) < 3);
}

TEMPLATE_TEST_CASE("Vector functions saturate, and keep NaN", "", float, double) {
  const auto huge = detail::broadcast(std::numeric_limits<TestType>::infinity());
  const detail::Pack<TestType> minus_huge = -huge;
  CHECK(detail::exp_of_negative(minus_huge)[0] == 0);
  CHECK(detail::exp_of_negative(detail::broadcast<TestType>(-1e4))[0] == 0);
  CHECK(detail::exp_of_negative(detail::broadcast<TestType>(0))[0] == 1);
  CHECK(detail::tanh(huge)[0] == 1);
  CHECK(detail::tanh(minus_huge)[0] == -1);
  CHECK(detail::logistic(huge)[0] == 1);
  CHECK(std::isnormal(detail::logistic(minus_huge)[0]));
  CHECK(detail::logistic(minus_huge)[0] < 1e-37);

  const auto unknown = detail::broadcast(std::numeric_limits<TestType>::quiet_NaN());
  CHECK(std::isnan(detail::exp_of_negative(unknown)[0]));
  CHECK(std::isnan(detail::tanh(unknown)[0]));
  CHECK(std::isnan(detail::logistic(unknown)[0]));
}

TEMPLATE_TEST_CASE("No product of two flushed numbers is subnormal", "", float, double) {
  for (int exponent = 0; exponent > -1100; --exponent) {
    const TestType x = std::ldexp(TestType{-1.25}, exponent);
    const auto flushed = detail::flush_tiny<TestType>(x);
    REQUIRE((flushed == 0 || std::isnormal(flushed * flushed)));
    REQUIRE(std::abs(flushed - x) < 1e-18);
  }
}

TEST_CASE("power equals repeated multiplication") {
  double expected = 1;
  for (int exponent = 1; exponent <= 20; ++exponent) {
    expected *= -1.5;
    CHECK(detail::power(-1.5, exponent) == expected);
  }
}

}  // namespace kmlp::test
