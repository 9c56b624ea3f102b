#include <kmlp/kmlp.hpp>

#include "support/data.hpp"

namespace kmlp::test {

TEST_CASE("A pipeline equals its steps applied by hand") {
  const Dataset data = example_data("wine");
  const KernelMLPClassifier<RBF> net({.epochs = 5});
  Pipeline pipeline(MinMaxScaler{}, net);
  pipeline.fit(data);

  MinMaxScaler scaler;
  scaler.fit(data.features);
  KernelMLPClassifier<RBF> by_hand = net;
  by_hand.fit(scaler.transform(data.features), data.targets);
  CHECK(pipeline.decision_function(data.features) ==
        by_hand.decision_function(scaler.transform(data.features)));
}

TEST_CASE("A standardized regressor follows a change of units") {
  const Dataset data = smooth_problem(50);
  auto model = standardized(KernelMLP<RBF>({.epochs = 10}));
  model.fit(data);
  const Matrix expected = 1000 * model.predict(data).array() - 7;
  const Matrix moved = 0.01 * data.features.array() + 40;
  model.fit(moved, 1000 * data.targets.array() - 7);
  CHECK(distance(model.predict(moved), expected) < 1e-6);
}

TEST_CASE("Class labels cannot be scaled") {
  Pipeline pipeline(MinMaxScaler{}, KernelMLPClassifier<RBF>{}, {TargetScaling::standard});
  CHECK_ERROR(InvalidParameter, "target_scaling", pipeline.fit(three_class_problem(20)));
}

TEST_CASE("Scalers leave one-hot columns alone wherever there is a schema") {
  const Dataset data = read_csv(hard_case("16-towns-train.csv"));
  const auto leaves_towns = [&](const auto& scaler) {
    const Matrix scaled = scaler.transform(data.features);
    const Index towns = scaled.cols() - 2;
    CHECK(scaled(0, 0) != data.features(0, 0));
    return distance(scaled.rightCols(towns), data.features.rightCols(towns)) == 0;
  };
  const auto blank = standardized(KernelMLP<RBF>({.epochs = 1}));
  auto model = blank;
  model.partial_fit(data);
  CHECK(leaves_towns(model.transformer()));
  model.fit(data);
  CHECK(leaves_towns(model.transformer()));
  model.fit(data.features, data.targets);
  CHECK_FALSE(leaves_towns(model.transformer()));

  const BatchSource batches([&](const BatchSource::Visit& visit) { visit(data); }, data.schema);
  Pipeline nested(AnyScaler(MinMaxScaler{}), blank);
  nested.fit(batches);
  CHECK(leaves_towns(nested.transformer()));
  CHECK(leaves_towns(nested.model().transformer()));
  StandardScaler alone;
  alone.fit(batches);
  CHECK(leaves_towns(alone));
}

TEST_CASE("A column of 120 categories of noise does not drown two numbers, in folds either") {
  const Dataset data = read_csv(hard_case("16-towns-train.csv"));
  const Dataset test = read_csv(hard_case("16-towns-test.csv"));
  auto model = standardized(SVR<AnyKernel>{});
  CHECK(cross_validate(model, data, {.folds = 3}).mean > 0.85);
  CHECK(tune(model, data, {.grid = {{"c", {3}}}, .folds = 3}).best_score() > 0.85);
  model.fit(data);
  CHECK(r2(test.targets, model.predict(test)) > 0.9);
}

TEST_CASE("The time that a transformer takes counts against the last step's limit") {
  const FitControl control{.time_limit = std::chrono::hours(1)};
  const detail::Monitor clock(control);
  const double spent = clock.seconds();
  CHECK(detail::with_time_left(control, clock).time_limit.count() <= 3600 - spent);
}

}  // namespace kmlp::test
