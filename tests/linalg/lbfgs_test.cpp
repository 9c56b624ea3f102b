#include <kmlp/detail/linalg/lbfgs.hpp>

#include "support/catch.hpp"

namespace kmlp::test {

using Lbfgs = detail::Lbfgs<double>;

TEST_CASE("L-BFGS finds the floor of Rosenbrock's valley") {
  const auto valley = [](Lbfgs::Point& p) {
    const double bend = p.x[1] - p.x[0] * p.x[0];
    p.value = 100 * bend * bend + (1 - p.x[0]) * (1 - p.x[0]);
    p.gradient = column({-400 * bend * p.x[0] - 2 * (1 - p.x[0]), 200 * bend});
  };
  const Lbfgs::Result found = Lbfgs::minimize(valley, column({-1.2, 1}), {.tolerance = 1e-9});
  CHECK(found.status == FitStatus::converged);
  CHECK(found.iterations < 60);
  CHECK(distance(found.point.x, column({1, 1})) < 1e-8);
  CHECK(Lbfgs::minimize(valley, column({-1.2, 1}), {.max_iterations = 3}).status ==
        FitStatus::iteration_limit);
}

TEST_CASE("L-BFGS backs away from where a function is not defined") {
  const auto barrier = [](Lbfgs::Point& p) {
    p.value = 10 * p.x[0] - std::log(p.x[0]);
    p.gradient = column({10 - 1 / p.x[0]});
  };
  const detail::LbfgsOptions options{.longest_step = 50};
  CHECK_THAT(Lbfgs::minimize(barrier, column({3}), options).point.x[0], WithinAbs(0.1, 1e-6));
  CHECK(Lbfgs::minimize(barrier, column({-3}), options).status == FitStatus::precision_limit);
}

}  // namespace kmlp::test
