// The default search for a Gaussian process's hyperparameters, as the command sets it up.
#include <kmlp/kmlp.hpp>
#include <numbers>

#include "support/data.hpp"

namespace kmlp::test {
namespace {

auto default_process(const AnyKernel& kernel = RBF{}, const GaussianProcessOptions& options = {}) {
  using Kernel = Scaled<PerFeature<AnyKernel>>;
  return standardized(GaussianProcess<Kernel>(from_data(Kernel(1, {kernel})), options));
}

/// R^2 on the test file of a hard case.
double hard_case_score(auto& gp, const std::string& name) {
  gp.fit(read_csv(hard_case(name + "-train.csv")));
  const Dataset test = read_csv(hard_case(name + "-test.csv"));
  return r2(test.targets, gp.predict(test));
}

/// Random times in [0, 100], beside features that do not matter.
Dataset seasonal_series(Index rows, Index features, double period, double trend,
                        std::uint64_t seed) {
  Dataset data{random_matrix(rows, features, seed), Vector(rows)};
  const Matrix noise = random_matrix(rows, 1, seed + 50);
  for (Index row = 0; row < rows; ++row) {
    double& t = data.features(row, 0);
    t = 50 * (t + 1);
    data.targets[row] =
        std::sin(2 * std::numbers::pi * t / period) + trend * t + 0.1 * noise(row, 0);
  }
  return data;
}

}  // namespace

TEST_CASE("Hard case 17: a Gaussian process does not call a seasonal series noise") {
  auto gp = default_process();
  CHECK(hard_case_score(gp, "17-seasons") >= 0.99);
  CHECK_THAT(gp.model().log_marginal_likelihood(), WithinAbs(9.715, 0.01));
  CHECK(gp.report().converged());
}

TEST_CASE("A Gaussian process finds seasons beside a trend and idle features") {
  for (const Index features : {1, 3}) {
    for (const auto& [period, trend] : {std::pair{6.0, 0.0}, {9.0, 0.3}}) {
      CAPTURE(features, period, trend);
      auto gp = default_process();
      gp.fit(seasonal_series(160, features, period, trend, 1));
      // The season has the standard deviation 0.71, and the noise 0.058.
      const Dataset test = seasonal_series(200, features, period, trend, 2);
      CHECK(rmse(test.targets, gp.predict(test)) < 0.17);
    }
  }
}

TEST_CASE("A Gaussian process finds an unset period") {
  auto gp = default_process(Periodic{});
  CHECK(hard_case_score(gp, "17-seasons") >= 0.99);
  CHECK(hard_case_score(gp, "19-period") >= 0.99);
  for (const Index features : {1, 2}) {
    for (const double period : {1.7, 23.0}) {
      CAPTURE(features, period);
      gp.fit(seasonal_series(130, features, period, 0, 1));
      const Dataset test = seasonal_series(100, features, period, 0, 2);
      CHECK(rmse(test.targets, gp.predict(test)) < 0.1);
    }
  }
}

TEST_CASE("Hard case 18: many lengths for few rows give an honest band") {
  auto gp = default_process();
  CHECK(hard_case_score(gp, "18-many-features") >= 0.85);
  CHECK(gp.report().converged());
  const Dataset test = read_csv(hard_case("18-many-features-test.csv"));
  const Vector mean = gp.predict(test);
  const Vector spread = gp.predict_std(test, Noise::included);
  double covered = 0;
  for (Index row = 0; row < mean.size(); ++row)
    covered += std::abs(test.targets[row] - mean[row]) < 1.96 * spread[row] ? 1 : 0;
  CHECK(covered >= 0.9 * static_cast<double>(mean.size()));

  // The plain maximum is far higher, and no derivative is left there.
  auto plain = default_process(RBF{}, {.learn = Learn::all});
  hard_case_score(plain, "18-many-features");
  CHECK(plain.model().log_marginal_likelihood() > gp.model().log_marginal_likelihood() + 10);
  for (const auto& [path, slope] : plain.model().log_likelihood_gradient())
    CHECK(std::abs(slope) < 0.1);
}

TEST_CASE("The prior on the lengths still lets two features of thirty stand out") {
  Dataset data = smooth_problem(80, 30);
  const Matrix noise = random_matrix(80, 1, 7);
  for (Index row = 0; row < 80; ++row) data.targets[row] += 0.1 * noise(row, 0);
  auto gp = default_process();
  gp.fit(data);
  const Dataset test = smooth_problem(200, 30, 2);
  CHECK(r2(test.targets, gp.predict(test)) > 0.99);
}

}  // namespace kmlp::test
