// Gaussian processes that take one row after another.
#include <kmlp/kmlp.hpp>

#include "support/data.hpp"
#include "support/gradients.hpp"

namespace kmlp::test {
namespace {

/// Gives `online` the rows from `first` on, and compares it with `fresh` fitted on the last ones.
template <class Gp>
void check_window(Gp& online, Gp fresh, const Dataset& data, Index first, const Vector& weights) {
  for (Index row = first; row < data.rows(); ++row)
    online.add_point(data.features.row(row), data.targets[row], weights[row]);
  const Index n = online.options().window;
  REQUIRE(online.row_count() == n);
  fresh.fit(data.features.bottomRows(n), data.targets.tail(n), {weights.tail(n)});
  Matrix queries = random_matrix(20, data.features.cols(), 7);
  queries.row(0)
      .tail(queries.cols() - 1)
      .setZero();  // In a wide model, this takes the sparse path.
  CHECK(distance(online.predict(queries), fresh.predict(queries)) < 1e-8);
  CHECK(distance(online.predict_std(queries), fresh.predict_std(queries)) < 1e-8);
  CHECK(distance(online.predict_covariance(queries), fresh.predict_covariance(queries)) < 1e-8);
  CHECK_THAT(online.log_marginal_likelihood(), WithinRel(fresh.log_marginal_likelihood(), 1e-8));
  CHECK(distance(from_bytes<AnyModel>(to_bytes(online)).predict(queries), fresh.predict(queries)) <
        1e-8);
}

}  // namespace

TEST_CASE("A windowed Gaussian process equals a fresh fit on its rows") {
  const Index window = GENERATE(1, 2, 31, 32, 33, 70);
  const auto [name, features] = GENERATE(std::pair{"rbf", 3}, std::pair{"rbf", 30},
                                         std::pair{"linear", 3}, std::pair{"periodic", 3});
  CAPTURE(window, name, features);
  const Dataset data = smooth_problem(200, features);
  const Vector weights = random_matrix(200, 1, 3).array() + 2;
  GaussianProcess online(AnyKernel::named(name), {.noise = 0.01, .window = window});
  online.fit(data.features.topRows(1), data.targets.head(1), {weights.head(1)});
  check_window(online, GaussianProcess(AnyKernel::named(name), {.noise = 0.01}), data, 1, weights);
}

TEST_CASE("A window's rounding errors do not grow in 100000 updates") {
  const Dataset data = smooth_problem(100'040);
  const AnyKernel kernel = RBF{0.5};
  GaussianProcess online(kernel, {.noise = 1e-4, .window = 40});
  online.fit(data.features.topRows(40), data.targets.head(40));
  check_window(online, GaussianProcess(kernel, {.noise = 1e-4}), data, 40,
               Vector::Ones(data.rows()));
}

TEST_CASE("A window keeps the latest rows of a fit and of a block, and leaves copies alone") {
  const Dataset data = smooth_problem(60);
  const Matrix& x = data.features;
  const AnyKernel kernel = RBF{0.5};
  const auto fresh_at = [&](Index first) {
    GaussianProcess fresh(kernel, {.noise = 0.01});
    fresh.fit(x.middleRows(first, 20), data.targets.segment(first, 20));
    return fresh.predict(x);
  };
  GaussianProcess gp(kernel, {.noise = 0.01, .window = 20});
  gp.fit(x.topRows(30), data.targets.head(30));
  const auto copy = gp;
  gp.add_points(x.row(30), data.targets.segment(30, 1));
  CHECK(distance(gp.predict(x), fresh_at(11)) < 1e-10);
  CHECK(distance(copy.predict(x), fresh_at(10)) < 1e-10);
  gp.add_points(x.bottomRows(29), data.targets.tail(29));
  CHECK(distance(gp.predict(x), fresh_at(40)) < 1e-10);

  gp.add_point(x.row(0), 100, 0);
  CHECK_ERROR(InvalidData, "NaN", gp.add_point({0, nan, 0}, 1));
  CHECK_ERROR(InvalidData, "NaN", gp.add_point({0, 0, 0}, nan));
  CHECK_ERROR(InvalidData, "weights", gp.add_point({0, 0, 0}, 1, -1));
  CHECK_ERROR(InvalidData, "2 values", gp.add_point({0, 0}, 1));
  CHECK(distance(gp.predict(x), fresh_at(40)) < 1e-10);
}

TEST_CASE("A repeated row without noise gives a window the jitter that it needs") {
  const Dataset data = smooth_problem(10);
  GaussianProcess gp(AnyKernel(RBF{1}), {.noise = 0, .window = 10});
  gp.fit(data);
  gp.add_point(data.features.row(5), data.targets[5]);
  CHECK(gp.jitter() > 0);
  CHECK(distance(gp.predict(data.features.bottomRows(9)), data.targets.tail(9)) < 1e-5);
}

TEST_CASE("A Gaussian process that starts from one row learns an honest band") {
  Dataset data = smooth_problem(300, 2);
  detail::Random random{5};
  for (double& y : data.targets) y = 10 * y + 3 * random.normal();
  const auto coverage = [&](Index relearn_every) {
    GaussianProcess<> gp({.window = 60, .relearn_every = relearn_every});
    gp.fit(data.features.topRows(1), Vector::Constant(1, 0.01));
    double inside = 0;
    for (Index row = 1; row < data.rows(); ++row) {
      const auto x = data.features.row(row);
      const double error = data.targets[row] - gp.predict_one(x);
      if (row >= 50 && std::abs(error) < 1.96 * gp.predict_std_one(x, Noise::included)) ++inside;
      gp.add_point(x, data.targets[row]);
      if (row == 150) gp = from_bytes<GaussianProcess<>>(to_bytes(gp));
    }
    return inside / 250;
  };
  CHECK(coverage(0) < 0.1);
  CHECK_THAT(coverage(30), WithinAbs(0.95, 0.06));
}

TEST_CASE("Learning again gives the parameters of a fresh fit") {
  const Dataset data = smooth_problem(50);
  GaussianProcess<> online({.noise = 0.01, .window = 30});
  online.fit(data.features.topRows(2), data.targets.head(2));
  for (Index row = 2; row < 50; ++row) online.add_point(data.features.row(row), data.targets[row]);
  online.relearn();
  GaussianProcess<> fresh({.noise = 0.01});
  fresh.fit(data.features.bottomRows(30), data.targets.tail(30));
  CHECK(distance(online.predict(data.features), fresh.predict(data.features)) < 1e-12);
}

TEST_CASE("The gradient of a standard deviation follows central differences") {
  Dataset data = smooth_problem(30);
  data.targets = (data.targets.array() + 1).exp();
  data.features.col(1) *= 50;
  const Matrix x{{0.3, -20, 0.6}};
  const auto check = [&](auto gp) {
    gp.fit(data);
    for (const Noise noise : {Noise::excluded, Noise::included}) {
      const Matrix expected = differences_at(
          x, [&](const Matrix& rows) -> Matrix { return gp.predict_std(rows, noise); }, 1e-5);
      CHECK(distance(gp.std_gradient(x, noise), expected) < 1e-5 * expected.norm());
    }
  };
  check(GaussianProcess<>({.noise = 0.1, .max_iterations = 0}));
  check(standardized(GaussianProcess(AnyKernel(Polynomial{}), {.noise = 0.1})));
  check(with_log_target(GaussianProcess(AnyKernel(Matern52{}), {.noise = 0.1})));
}

TEST_CASE("A pipeline tells how many rows its Gaussian process holds") {
  auto gp = standardized(GaussianProcess(AnyKernel(RBF{1}), {.noise = 0.01, .window = 4}));
  gp.fit(column({1, 2, 3}), column({1, 4, 9}));
  CHECK(gp.row_count() == 3);
  gp.add_points(column({4, 5}), column({16, 25}));
  CHECK(gp.row_count() == 4);
}

}  // namespace kmlp::test
