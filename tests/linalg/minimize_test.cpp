#include <kmlp/linalg/minimize.hpp>

#include "support/catch.hpp"

namespace kmlp::test {

TEST_CASE("L-BFGS finds the floor of Rosenbrock's valley") {
  const auto valley = [](detail::Probe& p) {
    const double bend = p.x[1] - p.x[0] * p.x[0];
    p.value = 100 * bend * bend + (1 - p.x[0]) * (1 - p.x[0]);
    p.gradient = column({-400 * bend * p.x[0] - 2 * (1 - p.x[0]), 200 * bend});
  };
  const detail::Minimum found =
      detail::Minimizer(valley, {.tolerance = 1e-9}).run(column({-1.2, 1}));
  CHECK(found.status == FitStatus::converged);
  CHECK(found.iterations < 60);
  CHECK(distance(found.point.x, column({1, 1})) < 1e-8);
  CHECK(detail::Minimizer(valley, {.max_iterations = 3}).run(column({-1.2, 1})).status ==
        FitStatus::iteration_limit);
}

TEST_CASE("L-BFGS backs away from where a function is not defined") {
  const auto barrier = [](detail::Probe& p) {
    p.value = 10 * p.x[0] - std::log(p.x[0]);
    p.gradient = column({10 - 1 / p.x[0]});
  };
  detail::Minimizer minimizer(barrier, {.longest_step = 50});
  CHECK_THAT(minimizer.run(column({3})).point.x[0], WithinAbs(0.1, 1e-6));
  CHECK(minimizer.run(column({-3})).status == FitStatus::precision_limit);
}

}  // namespace kmlp::test
