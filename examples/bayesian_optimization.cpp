// Minimises a costly function by Bayesian optimisation, with a lower confidence bound.
#include <cmath>
#include <cstdio>
#include <kmlp/extend/random.hpp>
#include <kmlp/preprocessing/pipeline.hpp>
#include <kmlp/regression/gaussian_process.hpp>

using Point = Eigen::RowVector2d;

/// Branin's function on the unit square. Its least value is 0.398.
static double branin(const Point& u) {
  const double a = 15 * u[0] - 5;
  const double valley = 15 * u[1] - 0.129185 * a * a + 1.591549 * a - 6;
  return valley * valley + 9.602113 * std::cos(a) + 10;
}

int main() try {
  kmlp::extend::Random random{1};
  const auto draw = [&] { return Point{random.uniform(), random.uniform()}; };
  const Eigen::Matrix<double, 3, 2> first{{0.2, 0.2}, {0.5, 0.8}, {0.8, 0.4}};
  auto gp = kmlp::standardized(kmlp::GaussianProcess<>({.noise = 1e-6, .relearn_every = 1}));
  gp.fit(first, Eigen::Vector3d{branin(first.row(0)), branin(first.row(1)), branin(first.row(2))});

  const auto bound = [&](const Point& x) { return gp.predict_one(x) - 2 * gp.predict_std_one(x); };
  double least = branin(first.row(0));
  for (int evaluations = 4; evaluations <= 40; ++evaluations) {
    // The best of some random points, and then gradient descent on the bound.
    Point x = draw();
    for (int i = 0; i < 200; ++i)
      x = std::min(x, draw(), [&](const Point& a, const Point& b) { return bound(a) < bound(b); });
    for (double step = 0.05; step > 1e-4;) {
      const Point gradient = gp.input_gradient(x) - 2 * gp.std_gradient(x);
      const Point next = (x - step * gradient.normalized()).cwiseMax(0).cwiseMin(1);
      if (bound(next) < bound(x) - 1e-9) {
        x = next;
      } else {
        step /= 2;
      }
    }
    const double y = branin(x);
    gp.add_point(x, y);
    least = std::min(least, y);
    if (evaluations % 5 == 0) std::printf("after %d evaluations: %.3f\n", evaluations, least);
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
