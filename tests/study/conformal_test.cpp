#include <kmlp/kmlp.hpp>

#include "contract/contract.hpp"

namespace kmlp::test {
namespace {

/// The noise has the standard deviation 0.1 where the second feature is negative, and else 1.
Dataset two_noise_levels(Index rows, std::uint64_t seed) {
  detail::Random random{seed};
  Dataset data{random_matrix(rows, 2, seed + 100), Vector(rows)};
  for (Index row = 0; row < rows; ++row)
    data.targets[row] =
        data.features(row, 0) + (data.features(row, 1) < 0 ? 0.1 : 1) * random.normal();
  return data;
}

/// ln y = 1 + 2 x
Dataset exponential_growth(Index rows) {
  const Matrix x = random_matrix(rows, 1, 4);
  return {x, (1 + 2 * x.col(0).array()).exp()};
}

}  // namespace

TEST_CASE("A conformal regressor keeps the contract") {
  check_model_contract([](int threads) {
    return Conformal(KernelRidge<RBF>({.threads = threads}), {.folds = 3, .threads = threads});
  });
}

TEST_CASE("Intervals hold their level, and are wider where the noise is larger") {
  const Dataset test = two_noise_levels(10000, 2);
  Conformal model(standardized(SVR<Linear>{}), {.level = 0.9});
  model.fit(two_noise_levels(1500, 1));
  const Matrix ends = model.predict_interval(test);
  CHECK_THAT(interval_score(test.targets, ends).coverage, WithinAbs(0.9, 0.025));

  // The ideal widths are 2 x 1.645 times the noise.
  const Vector is_noisy = (test.features.col(1).array() > 0.3).cast<double>();
  const Vector is_quiet = (test.features.col(1).array() < -0.3).cast<double>();
  CHECK_THAT(interval_score(test.targets, ends, is_noisy).width, WithinRel(3.29, 0.15));
  CHECK(interval_score(test.targets, ends, is_quiet).width < 0.6);
  CHECK_THAT(interval_score(test.targets, ends, is_noisy).coverage, WithinAbs(0.9, 0.05));

  const auto any = from_bytes<AnyModel>(to_bytes(model));
  CHECK(any.summary().interval_level == 0.9);
  CHECK(distance(any.predict_interval(test), ends) == 0);
  CHECK(distance(AnyModel(model).predict_interval(test), ends) == 0);
  CHECK((to_bytes(any) == to_bytes(model)));
  for (Index row = 0; row < 20; ++row) {
    std::array<double, 2> own{};
    model.predict_interval_one(test.features.row(row), own);
    CHECK(distance(own, ends.row(row).transpose()) < 1e-9);
    any.predict_interval_one(test.features.row(row), own);
    CHECK(distance(own, ends.row(row).transpose()) < 1e-9);
  }
  CHECK_ERROR(InvalidParameter, "has no intervals", AnyModel(model.model()).predict_interval(test));
}

TEST_CASE("Plain intervals are order statistics of the out-of-fold residuals") {
  const Dataset data = two_noise_levels(39, 3);
  const KernelRidge<Linear> ridge({.lambda = 1});
  Conformal model(ridge, {.level = 0.8, .adaptive = false});
  model.fit(data);
  Vector residuals = data.targets - cross_validate(ridge, data).predictions.col(0);
  std::sort(residuals.begin(), residuals.end());
  // Each end leaves out 0.1 of the 40 gaps.
  const Matrix ends = model.predict_interval(data.features.topRows(1));
  const double predicted = model.predict_one(data.features.row(0));
  CHECK_THAT(ends(0, 0) - predicted, WithinAbs(residuals[3], 1e-12));
  CHECK_THAT(ends(0, 1) - predicted, WithinAbs(residuals[35], 1e-12));

  CHECK_ERROR(InvalidData, "at least 199 rows", Conformal(ridge, {.level = 0.99}).fit(data));
  CHECK_ERROR(InvalidParameter, "as 0.9 does", Conformal(ridge, {.level = 90}).fit(data));
  CHECK_ERROR(InvalidData, "one target", Conformal(ridge).fit(data.features, data.features));
}

TEST_CASE("A logarithmic target answers in the user's units") {
  const Dataset data = exponential_growth(50);
  auto model = with_log_target(KernelRidge<Linear>({.lambda = 1e-9}));
  model.fit(data);
  CHECK(model.log_shift() == 0);
  CHECK_THAT(model.predict_one({2.0}), WithinRel(std::exp(5.0), 1e-6));
  CHECK_THAT(model.input_gradient({2.0})(0, 0), WithinRel(2 * std::exp(5.0), 1e-6));
  const auto any = from_bytes<AnyModel>(to_bytes(model));
  CHECK(distance(any.predict(data), model.predict(data)) == 0);
  CHECK((to_bytes(any) == to_bytes(model)));
  CHECK(tune(model, data, {.grid = {{"lambda", {1e-6, 10}}}}).best_score() > 0.99999);

  Dataset counts = data;
  counts.features(0, 0) = -0.5;
  counts.features = counts.features.cwiseMax(-0.5);
  counts.targets = (1 + 2 * counts.features.col(0).array()).exp() - 1;
  model.fit(counts);
  CHECK(model.log_shift() == 1);
  CHECK_THAT(model.predict_one({2.0}), WithinRel(std::exp(5.0) - 1, 1e-6));
  CHECK(model.predict_one({-3.0}) == 0);
  counts.targets[3] = -2;
  CHECK_ERROR(InvalidData, "cannot be negative, but one is -2", model.fit(counts));

  auto svr = with_log_target(SVR<RBF>{});
  svr.fit(data);
  CHECK_ERROR(InvalidParameter, "logarithmic target", export_libsvm(svr, "unused", "unused.range"));
}

TEST_CASE("A logarithmic target carries over to batches, deviations and intervals") {
  Dataset data = exponential_growth(200);
  auto streamed = with_log_target(NystroemRidge<Linear>({.lambda = 1e-9, .tolerance = 1e-8}));
  streamed.fit(BatchSource([&](const BatchSource::Visit& visit) { visit(data); }, {}));
  CHECK_THAT(streamed.predict_one({1.0}), WithinRel(std::exp(3.0), 1e-4));

  data.targets.array() *= (0.3 * random_matrix(200, 1, 5).col(0).array()).exp();
  const Dataset logs{data.features, data.targets.array().log()};
  auto gp = with_log_target(GaussianProcess<RBF>{});
  auto plain = standardized(GaussianProcess<RBF>{});
  gp.fit(data);
  plain.fit(logs);
  const Vector expected = plain.predict_std(logs).array() * gp.predict(data).col(0).array();
  CHECK(distance(gp.predict_std(data), expected) < 1e-5);
  CHECK(distance(gp.predict_covariance(data.features).diagonal().cwiseSqrt(), expected) < 1e-5);

  // The noise is even over a factor of exp(+-0.3), of which 0.9 lies within exp(+-0.27).
  auto ratios = with_log_target(Conformal(KernelRidge<Linear>{}, {.adaptive = false}));
  ratios.fit(data);
  const Matrix ends = from_bytes<AnyModel>(to_bytes(ratios)).predict_interval(column({1}));
  CHECK(distance(ends.array().log(), Matrix{{2.73, 3.27}}) < 0.05);
}

}  // namespace kmlp::test
