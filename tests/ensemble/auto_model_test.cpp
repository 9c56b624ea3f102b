#include <kmlp/kmlp.hpp>

#include "contract/contract.hpp"
#include "support/gradients.hpp"

namespace kmlp::test {
namespace {

/// Six features in units of their own. The probability of class 1 is a logistic function of the
/// first two, which `chances` receives.
Dataset noisy_classes(Index rows, std::uint64_t seed, Vector& chances) {
  Dataset data{random_matrix(rows, 6, seed), Vector(rows)};
  chances.resize(rows);
  detail::Random random{seed + 100};
  for (Index row = 0; row < rows; ++row) {
    chances[row] = 1 / (1 + std::exp(-3 * data.features(row, 0) + 2 * data.features(row, 1)));
    data.targets[row] = random.uniform(0, 1) < chances[row] ? 1 : 0;
    for (Index j = 0; j < 6; ++j)
      data.features(row, j) = (data.features(row, j) + 5) * std::pow(10, j - 2);
  }
  return data;
}

}  // namespace

TEST_CASE("The model contract holds for AutoRegressor") {
  check_model_contract(
      [](int threads) { return AutoRegressor({.networks = 2, .threads = threads}); });
}

TEST_CASE("The model contract holds for AutoClassifier") {
  check_model_contract(
      [](int threads) { return AutoClassifier({.networks = 2, .threads = threads}); });
}

TEST_CASE("AutoClassifier finds the true probabilities, and the features that matter") {
  Vector chances;
  AutoClassifier model({.networks = 2});
  model.fit(noisy_classes(1000, 1, chances));
  const Dataset test = noisy_classes(500, 2, chances);
  CHECK(rmse(chances, model.predict_proba(test).col(1)) < 0.06);

  const std::vector<double>& shares = model.feature_importances();
  CHECK_THAT(std::accumulate(shares.begin(), shares.end(), 0.0), WithinAbs(1, 1e-9));
  CHECK((shares[0] > shares[1] && shares[0] + shares[1] > 0.9));
  double total = 0;
  for (const EnsembleMember& member : model.members()) total += member.weight;
  CHECK_THAT(total, WithinAbs(1, 1e-9));

  const auto any = from_bytes<AnyModel>(to_bytes(model));
  CHECK(distance(any.predict_proba(test), model.predict_proba(test)) == 0);
  CHECK(any.summary().feature_importances == shares);
  CHECK(any.summary().members.size() == model.members().size());
}

TEST_CASE("Importances are the shares of the variance, for a category as for a number") {
  // The variances of the three terms are 1/3, 2/3 and 0.
  Matrix x = random_matrix(400, 3, 1);
  Vector y(400);
  for (Index row = 0; row < 400; ++row) {
    x(row, 1) = static_cast<double>(row % 2);
    y[row] = x(row, 0) + std::sqrt(8.0 / 3) * x(row, 1);
  }
  AutoRegressor model({.networks = 1});
  model.fit(x, y);
  CHECK(distance(model.feature_importances(), column({1.0 / 3, 2.0 / 3, 0})) < 0.05);
}

TEST_CASE("The automatic models honour weights") {
  // Each sample has two targets, of which the larger counts three times as much.
  const Matrix x = random_matrix(150, 1, 1).replicate(2, 1);
  Vector y = Vector::Zero(300);
  y.tail(150).setOnes();
  const FitControl control{.sample_weights = Vector(2 * y.array() + 1)};
  AutoRegressor regressor({.networks = 1});
  regressor.fit(x, y, control);
  CHECK_THAT(regressor.predict(x).mean(), WithinAbs(0.75, 0.03));
  AutoClassifier classifier({.networks = 1});
  classifier.fit(x, y, control);
  CHECK_THAT(classifier.predict_proba(x).col(1).mean(), WithinAbs(0.75, 0.03));
}

TEST_CASE("The automatic models' input gradients follow central differences") {
  // They compute in float, and their kernels and curves have many small corners.
  constexpr double step = 2e-3;
  constexpr double tolerance = 0.1;
  constexpr Index rows = 150;
  const Matrix samples = random_matrix(rows, 3, 1);
  const Matrix noise = random_matrix(rows, 1, 2);
  const Matrix x{{0.31, -0.22, 0.13}};
  Matrix targets(rows, 2);
  for (Index row = 0; row < rows; ++row) {
    targets(row, 0) = 10 * (samples(row, 0) + samples(row, 1) + noise(row, 0) / 2);
    targets(row, 1) = 5 * (samples(row, 2) - noise(row, 0) / 2);
  }
  AutoRegressor regressor({.networks = 2});
  regressor.fit(samples, targets);
  check_input_gradient(regressor, x, step, tolerance);

  for (const double second_border : {100.0, 6.0}) {
    Vector labels(rows);
    for (Index row = 0; row < rows; ++row)
      labels[row] = targets(row, 0) < 0 ? 0 : targets(row, 0) < second_border ? 1 : 2;
    AutoClassifier classifier({.networks = 2});
    classifier.fit(samples, labels);
    check_input_gradient(classifier, x, step, tolerance);
  }
}

TEST_CASE("A stopped automatic model is the best so far") {
  const Dataset data = smooth_problem(300);
  const Dataset test = smooth_problem(100, 3, 2);
  for (const double done : {0.05, 0.3, 0.8}) {
    CAPTURE(done);
    StopSource stop;
    const auto watch = [&](const Progress& progress) {
      if (progress.fraction > done) stop.request_stop();
    };
    AutoRegressor model({.threads = 1});
    CHECK(model.fit(data, {.progress = watch, .stop_token = stop.get_token()}).status ==
          FitStatus::cancelled);
    CHECK(r2(test.targets, from_bytes<AutoRegressor>(to_bytes(model)).predict(test)) > 0.9);
  }
}

TEST_CASE("The automatic models take tiny, constant and wild data") {
  AutoRegressor regressor;
  regressor.fit(Matrix{{1, 5}, {2, 5}}, column({7, 7}));
  CHECK_THAT(regressor.predict_one({1.5, 9}), WithinAbs(7, 1e-6));
  regressor.fit(Matrix::Constant(20, 2, 3), Vector::LinSpaced(20, 0, 1));
  CHECK_THAT(regressor.predict_one({3, 3}), WithinAbs(0.5, 0.05));
  CHECK_ERROR(InvalidData, "two rows", regressor.fit(Matrix{{1}}, column({1})));

  Dataset data = smooth_problem(200);
  data.features(3, 1) = 1e30;
  data.targets[8] = 99999;
  regressor.fit(data);
  const Dataset test = smooth_problem(100, 3, 2);
  CHECK(r2(test.targets, regressor.predict(test)) > 0.95);

  // One class has a single row, which no network may hold out.
  Vector labels = Vector::Zero(40);
  labels[17] = 4;
  AutoClassifier classifier({.networks = 9});
  classifier.fit(random_matrix(40, 2, 1), labels);
  CHECK(classifier.classes() == std::vector{0, 4});
  CHECK(classifier.predict_proba(random_matrix(40, 2, 2)).col(0).mean() > 0.9);
}

}  // namespace kmlp::test
