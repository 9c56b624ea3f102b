#include <kmlp/kmlp.hpp>

#include "support/data.hpp"

namespace kmlp::test {

TEST_CASE("cross_validate equals fitting each fold by hand, at any thread count") {
  const Dataset data = example_data("wine");
  const Pipeline model(MinMaxScaler{}, KernelMLPClassifier<RBF>({.epochs = 40}));
  const CrossValidation result =
      cross_validate(model, data, {.folds = 4, .seed = 9, .threads = GENERATE(1, 3)});
  std::vector<double> scores;
  for (const Fold& fold : stratified_folds(data.targets, 4, 9)) {
    auto copy = model;
    copy.fit(subset(data, fold.train));
    const Dataset test = subset(data, fold.test);
    scores.push_back(accuracy(test.targets, copy.predict(test)));
    CHECK(result.predictions(fold.test[0], 0) == copy.predict(test)[0]);
  }
  CHECK(result.scores == scores);
  CHECK_THAT(result.mean, WithinRel((scores[0] + scores[1] + scores[2] + scores[3]) / 4, 1e-15));
  CHECK(result.mean > 0.9);
  CHECK_FALSE(model.is_fitted());
}

TEST_CASE("cross_validate takes a metric and splits of the user's own") {
  const Dataset data = smooth_problem(6);
  const KernelMLP<RBF> net({.epochs = 2});
  const CrossValidation result =
      cross_validate(net, data, {.metric = Metric::mae(), .splits = {{{0, 1, 2}, {4}}}});
  CHECK(result.mean == std::abs(result.predictions(4, 0) - data.targets[4]));
  CHECK(std::isnan(result.predictions(5, 0)));
  CHECK_ERROR(InvalidParameter, "both trains and tests on row 1",
              cross_validate(net, data, {.splits = {{{0, 1}, {1}}}}));
  CHECK_ERROR(InvalidParameter, "names row 6", cross_validate(net, data, {.splits = {{{0}, {6}}}}));
}

TEST_CASE("An error in a fold names the fold") {
  const Dataset data = read_csv(hard_case("10-rare-class.csv"));
  CHECK_ERROR(InvalidData, "fold 10 of 10: every row has the single class 0",
              cross_validate(KernelMLPClassifier<RBF>({.epochs = 1}), data, {.folds = 10}));
}

TEST_CASE("cross_validate reports progress and can be cancelled") {
  const Dataset data = smooth_problem(30);
  const KernelMLP<RBF> net({.epochs = 2});
  std::vector<double> fractions;
  const auto note = [&](const Progress& progress) { fractions.push_back(progress.fraction); };
  static_cast<void>(cross_validate(net, data, {.folds = 2}, {.progress = note}));
  CHECK(fractions == std::vector{0.5, 1.0});
  StopSource stop;
  stop.request_stop();
  CHECK_ERROR(Interrupted, "cancelled",
              cross_validate(net, data, {}, {.stop_token = stop.get_token()}));
}

}  // namespace kmlp::test
