// The optimality conditions, recomputed from each model's public numbers with plain kernel calls.
#include <kmlp/kmlp.hpp>

#include "support/data.hpp"
#include "support/kernels.hpp"
#include "support/reference.hpp"

namespace kmlp::test {
namespace {

struct Dual {
  Vector c;  ///< For every training row.
  Vector f;  ///< The function at every training row.
};

Dual dual_of(const auto& model, const Matrix& x) {
  const Vector coefficients = model.coefficients();
  const Matrix support = model.support_vectors().template cast<double>();
  Dual dual{Vector::Zero(x.rows()), Vector::Constant(x.rows(), model.intercept())};
  dual.f += plain_gram(model.kernel(), x, support).lazyProduct(coefficients);
  for (Index i = 0; i < coefficients.size(); ++i) dual.c[model.support_rows()[i]] = coefficients[i];
  return dual;
}

/// The largest violation of: a row short of its bound has no loss, and a row off zero has no slack.
/// `loss` is positive for a row on the wrong side, and `size` is |c_i|.
double violation(const Vector& loss, const Vector& size, const Vector& bound) {
  double worst = 0;
  for (Index i = 0; i < loss.size(); ++i) {
    if (size[i] < 0 || size[i] > bound[i] * (1 + 1e-12)) return infinity;
    if (size[i] < bound[i] * (1 - 1e-12)) worst = std::max(worst, loss[i]);
    if (size[i] > 0) worst = std::max(worst, -loss[i]);
  }
  return worst;
}

double margin_violation(const Dual& dual, const Vector& y, const Vector& bound) {
  CHECK_THAT(dual.c.sum(), WithinAbs(0, 1e-9 * bound.sum()));
  return violation(1 - y.array() * dual.f.array(), y.cwiseProduct(dual.c), bound);
}

double tube_violation(const Dual& dual, const Vector& y, const Vector& bound, double epsilon) {
  CHECK_THAT(dual.c.sum(), WithinAbs(0, 1e-9 * bound.sum()));
  const Eigen::ArrayXd miss = y - dual.f;
  const Eigen::ArrayXd side = (dual.c.array() == 0).select(miss.sign(), dual.c.array().sign());
  return violation(side * miss - epsilon, dual.c.cwiseAbs(), bound);
}

Dataset noisy_problem(Index rows, Index features, std::uint64_t seed) {
  Dataset data = smooth_problem(rows, features, seed);
  data.targets += 0.4 * random_matrix(rows, 1, seed + 100);
  return data;
}

Vector signs(const Vector& values) { return values.array().sign(); }

}  // namespace

TEST_CASE("Every machine meets its optimality conditions on random problems") {
  const auto seed = GENERATE(range<std::uint64_t>(0, 15));
  detail::Random random{seed};
  const Index rows = 20 + random.below(130);
  const Dataset data = noisy_problem(rows, 2 + random.below(6), seed);
  const Matrix& x = data.features;
  const Vector y = signs(data.targets);
  const Vector w = random_matrix(rows, 1, seed + 200).array() + 1.1;
  const AnyKernel kernel = five_kernels()[seed % 5];
  const double c = std::pow(10, random.uniform(-1, 1.5));
  const double nu = random.uniform(0.2, 0.6);
  const bool shrinking = seed % 2 == 0;
  constexpr double tolerance = 1e-6;
  CAPTURE(seed, kernel.name());

  SVC svc(kernel, {.c = c, .tolerance = tolerance, .shrinking = shrinking});
  REQUIRE(svc.fit(x, y, {w}).converged());
  CHECK(margin_violation(dual_of(svc, x), y, c * w) < tolerance);

  SVR svr(kernel, {.c = c, .epsilon = 0.2, .tolerance = tolerance, .shrinking = shrinking});
  REQUIRE(svr.fit(x, data.targets, {w}).converged());
  CHECK(tube_violation(dual_of(svr, x), data.targets, c * w, 0.2) < tolerance);

  OneClassSVM one(kernel, {.nu = nu, .tolerance = tolerance, .shrinking = shrinking});
  REQUIRE(one.fit(x, {w}).converged());
  const Dual region = dual_of(one, x);
  CHECK_THAT(region.c.sum(), WithinRel(nu * w.sum(), 1e-12));
  CHECK(violation(-region.f, region.c, w) < tolerance);

  if (seed % 5 > 2) return;  // without a positive kernel, the nu machines need have no margin
  NuSVR nu_svr(kernel, {.c = c, .nu = nu, .tolerance = tolerance, .shrinking = shrinking});
  REQUIRE(nu_svr.fit(x, data.targets, {w}).converged());
  const Dual tube = dual_of(nu_svr, x);
  CHECK(tube_violation(tube, data.targets, c * w, nu_svr.epsilon()) < 2 * tolerance);
  if (nu_svr.epsilon() > 1e-4) CHECK_THAT(tube.c.lpNorm<1>(), WithinRel(c * nu * w.sum(), 1e-9));

  NuSVC nu_svc(kernel, {.nu = 0.55, .tolerance = tolerance, .shrinking = shrinking});
  REQUIRE(nu_svc.fit(x, y, {w}).converged());
  const Dual margin = dual_of(nu_svc, x);
  CHECK(margin_violation(margin, y, margin.c.lpNorm<1>() / (0.55 * w.sum()) * w) < 2 * tolerance);
}

TEST_CASE("A problem larger than the working set is solved alike by any number of threads",
          "[large]") {
  const Dataset data = noisy_problem(2500, 3, 1);
  const Vector y = signs(data.targets);
  SVC<AnyKernel> serial(RBF{2}, {.c = 5, .threads = 1});
  SVC<AnyKernel> threaded(RBF{2}, {.c = 5, .threads = 3});
  REQUIRE(serial.fit(data.features, y).converged());
  threaded.fit(data.features, y);
  CHECK(margin_violation(dual_of(serial, data.features), y, Vector::Constant(2500, 5)) < 1e-3);
  CHECK(distance(serial.coefficients(), threaded.coefficients()) == 0);

  SVR<RBF, float> svr(RBF{2}, {.c = 5, .epsilon = 0.3});
  REQUIRE(svr.fit(data).converged());
  CHECK(tube_violation(dual_of(svr, data.features), data.targets, Vector::Constant(2500, 5), 0.3) <
        1e-3);
}

TEST_CASE("A machine that starts in float meets its optimality conditions in double", "[large]") {
  constexpr Index rows = 1100;
  const double tolerance = GENERATE(1e-3, 1e-9);
  // Far from the origin, and then in two clusters that float cannot hold both of.
  const auto [shift, shifted_rows] =
      GENERATE_COPY(std::pair{0.0, rows}, std::pair{1e9, rows}, std::pair{300.0, rows / 2},
                    std::pair{1e7, rows / 2});
  CAPTURE(tolerance, shift, shifted_rows);
  Dataset data = noisy_problem(rows, 2, 3);
  for (Index row = 0; row < shifted_rows; ++row) data.features(row, 0) += shift;
  const Matrix& x = data.features;
  const Vector y = signs(data.targets);
  const Vector bound = Vector::Constant(rows, 5);

  SVC<AnyKernel> svc(RBF{2}, {.c = 5, .tolerance = tolerance});
  REQUIRE(svc.fit(x, y).converged());
  CHECK(margin_violation(dual_of(svc, x), y, bound) < tolerance);
  SVR<AnyKernel> svr(Laplacian{0.5}, {.c = 5, .epsilon = 0.4, .tolerance = tolerance});
  REQUIRE(svr.fit(data).converged());
  CHECK(tube_violation(dual_of(svr, x), data.targets, bound, 0.4) < tolerance);
}

TEST_CASE("In float, a violation far smaller than the tube is not lost") {
  Dataset data = noisy_problem(200, 2, 3);
  data.targets *= 1000;
  SVR<RBF, float> svr(RBF{200}, {.c = 1, .epsilon = 400, .tolerance = 1e-5});
  REQUIRE(svr.fit(data).converged());
  CHECK(svr.report().iterations < 10'000);
}

TEST_CASE("The steps in float count towards the iteration limit", "[large]") {
  const Dataset data = noisy_problem(1100, 2, 3);
  SVR<AnyKernel> svr(RBF{2}, {.c = 5, .epsilon = 0.1, .tolerance = 1e-9});
  const Index needed = svr.fit(data).iterations;
  for (const Index limit : {Index{10}, needed - 1}) {
    SVR<AnyKernel> limited(RBF{2},
                           {.c = 5, .epsilon = 0.1, .tolerance = 1e-9, .max_iterations = limit});
    const FitReport report = limited.fit(data);
    CHECK(report.status == FitStatus::iteration_limit);
    CHECK(report.iterations == limit);
  }
}

TEST_CASE("Wide rows, whose kernel values are computed several rows at once, are solved alike") {
  const Dataset data = noisy_problem(150, 300, 2);
  const Vector y = signs(data.targets);
  SVC<AnyKernel> svc(RBF{0.01}, {.c = 5, .tolerance = 1e-6});
  REQUIRE(svc.fit(data.features, y).converged());
  const Dual dual = dual_of(svc, data.features);
  CHECK(margin_violation(dual, y, Vector::Constant(150, 5)) < 1e-6);
  CHECK(distance(svc.decision_function(data.features), dual.f) < 1e-12);
}

TEST_CASE("RBF results do not move when the data is shifted") {
  // Multiples of 1/64 survive the shift exactly. Wide rows of mostly zeros take the sparse product.
  const Index features = GENERATE(3, 40, 300);
  const double shift = GENERATE(8.0, 0x1p30);
  Dataset data = noisy_problem(120, features, 4);
  data.features = (64 * data.features).array().round() / 64;
  if (features > 3) data.features = (data.features.array().abs() > 0.8).select(data.features, 0);
  Matrix moved = data.features;
  moved.leftCols(2).array() += shift;
  const auto fit_and_predict = [&](auto model, const Matrix& x) {
    model.fit(x, data.targets);
    return Matrix(model.predict(x));
  };
  const SVR<AnyKernel> svr({.tolerance = 1e-10});
  const KernelRidge<AnyKernel> ridge({.lambda = 0.01});
  CHECK(distance(fit_and_predict(svr, moved), fit_and_predict(svr, data.features)) < 1e-8);
  CHECK(distance(fit_and_predict(ridge, moved), fit_and_predict(ridge, data.features)) < 1e-8);
}

}  // namespace kmlp::test
