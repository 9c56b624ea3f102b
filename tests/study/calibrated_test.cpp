#include <kmlp/kmlp.hpp>

#include "contract/contract.hpp"

namespace kmlp::test {
namespace {

/// Two normal classes whose means are 2 apart, so that ln(p / (1 - p)) = 2 x - 2 + ln(odds).
Dataset normal_classes(Index rows, double positive_share, std::uint64_t seed) {
  detail::Random random{seed};
  Dataset data{Matrix(rows, 1), Vector(rows)};
  for (Index row = 0; row < rows; ++row) {
    data.targets[row] = random.uniform() < positive_share ? 1 : 0;
    data.features(row, 0) = 2 * data.targets[row] + random.normal();
  }
  return data;
}

double posterior(double x, double odds) { return 1 / (1 + std::exp(2 - 2 * x) / odds); }

}  // namespace

TEST_CASE("A calibrated classifier keeps the contract") {
  check_model_contract([](int threads) {
    return Calibrated(SVC<RBF>({.c = 10, .threads = threads}), {.folds = 3, .threads = threads});
  });
}

TEST_CASE("Calibration recovers the posterior of two normal classes") {
  const Dataset data = normal_classes(4000, 0.1, 1);
  const Vector x = column({-1, 0.5, 1, 2, 3});
  const auto check = [&](auto model, double odds) {
    model.fit(data);
    const Matrix p = model.predict_proba(x);
    for (Index i = 0; i < x.size(); ++i)
      CHECK_THAT(p(i, 1), WithinAbs(posterior(x[i], odds), 0.04));
    const auto any = from_bytes<AnyModel>(to_bytes(model));
    CHECK(distance(any.predict_proba(x), p) == 0);
    CHECK(distance(any.predict(x), model.predict(x)) == 0);
    CHECK((to_bytes(any) == to_bytes(model)));
  };
  // Its class weights mislead the machine, and the calibration undoes that.
  const SVC<Linear> svc({.class_weighting = ClassWeighting::balanced});
  check(Calibrated(svc), 1.0 / 9);
  check(Calibrated(svc, {.class_weighting = ClassWeighting::balanced}), 1);
  check(Calibrated(KernelMLPClassifier<Linear>(
            {.hidden_units = 8, .epochs = 10, .class_weighting = ClassWeighting::balanced})),
        1.0 / 9);
}

TEST_CASE("Forty separate classes of five rows get confident probabilities") {
  const Matrix centres = 10 * random_matrix(40, 6, 1);
  const auto draw = [&](std::uint64_t seed) {
    Dataset data{0.3 * random_matrix(200, 6, seed), Vector(200)};
    for (Index row = 0; row < 200; ++row) {
      data.targets[row] = static_cast<double>(row % 40);
      data.features.row(row) += centres.row(row % 40);
    }
    return data;
  };
  Calibrated model(standardized(SVC<RBF>{}));
  model.fit(draw(2));
  const Dataset test = draw(3);
  CHECK(accuracy(test.targets, model.predict(test)) == 1);
  CHECK(model.predict_proba(test).rowwise().maxCoeff().mean() > 0.95);
}

TEST_CASE("A threshold finds the recall or the metric that it was chosen for") {
  const Dataset data = normal_classes(3000, 0.1, 2);
  const Dataset test = normal_classes(20000, 0.1, 3);
  const auto fitted = [&](const CalibrationOptions& options) {
    Calibrated model(SVC<Linear>({.class_weighting = ClassWeighting::balanced}), options);
    model.fit(data);
    return model;
  };
  // Of 300 positive rows, the standard error of a recall of 0.9 is 0.017.
  const auto sensitive = fitted({.recall = 0.9});
  CHECK_THAT(recall(test.targets, sensitive.predict(test)), WithinAbs(0.9, 0.05));
  CHECK(sensitive.positive_class() == 1);
  const auto specific = fitted({.positive = 0, .recall = 0.999});
  CHECK(recall(test.targets, specific.predict(test), {}, {.positive = 0}) > 0.997);

  // The best balanced accuracy is Phi(1) = 0.841, at x = 1.
  const auto even = fitted({.threshold_metric = Metric::balanced_accuracy()});
  CHECK_THAT(balanced_accuracy(test.targets, even.predict(test)), WithinAbs(0.841, 0.015));
  const auto any = from_bytes<AnyModel>(to_bytes(even));
  CHECK(any.summary().threshold == even.threshold());
  CHECK(distance(any.predict(test), even.predict(test)) == 0);
  CHECK_ERROR(InvalidParameter, "keeps only its name",
              from_bytes<Calibrated<SVC<Linear>>>(to_bytes(even)).fit(data));

  const auto given = fitted({.threshold = 0.3});
  CHECK(distance(given.predict(test),
                 (given.predict_proba(test).col(1).array() >= 0.3).cast<double>()) == 0);
  CHECK_ERROR(InvalidParameter, "only one of the three", fitted({.threshold = 0.3, .recall = 0.9}));
  CHECK_ERROR(InvalidParameter, "does not depend on a threshold",
              fitted({.threshold_metric = Metric::roc_auc()}));
  CHECK_ERROR(InvalidParameter, "needs the option `positive`",
              Calibrated(SVC<RBF>{}, {.recall = 0.9}).fit(three_class_problem(30)));
}

TEST_CASE("Calibration takes strings, and a class of one row") {
  std::vector<std::string> words;
  std::vector<int> labels;
  for (int i = 0; i < 30; ++i) {
    words.push_back((i % 2 == 0 ? "aaaab" : "ccccd") + std::to_string(i));
    labels.push_back(i % 2);
  }
  words.emplace_back("zzzz");
  labels.push_back(9);
  Calibrated model(SVC<Spectrum>(Spectrum{2}));
  model.fit(words, labels);
  CHECK(model.classes() == std::vector{0, 1, 9});
  CHECK(model.predict_one("aaaa") == 0);
  CHECK(model.predict_one("cccc") == 1);
}

TEST_CASE("Balanced weights give each class the same total") {
  const SampleWeights weights = balanced_weights({4, 4, 4, 7}, {1, 1, 4, 2});
  CHECK(distance(column({weights[0], weights[2], weights[3]}), column({4.0 / 6, 16.0 / 6, 4})) <
        1e-15);
}

}  // namespace kmlp::test
