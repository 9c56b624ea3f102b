#include <kmlp/selection/metrics.hpp>

#include "support/reference.hpp"

namespace kmlp::test {
namespace {

struct MadeUpOutputs {
  MadeUpOutputs(const std::string& name, std::vector<int> classes) {
    const Expected table("metrics/" + name + "_outputs");
    truth = table["truth"];
    weights = table["weight"];
    Matrix p(truth.size(), std::ssize(classes));
    for (Index c = 0; c < p.cols(); ++c) p.col(c) = table["p" + std::to_string(c + 1)];
    outputs = {table["predicted"], std::move(classes), p, p};
  }
  Vector truth;
  SampleWeights weights;
  ModelOutputs outputs;
};

}  // namespace

TEST_CASE("A classifier's metrics equal scikit-learn's, with ties, weights and many classes") {
  const bool is_binary = GENERATE(true, false);
  const std::string name = is_binary ? "two" : "four";
  const MadeUpOutputs made(name, is_binary ? std::vector{-1, 1} : std::vector{-3, 0, 2, 7});
  const Expected expected("metrics/" + name + "_scores");
  const auto check = [&](const Metric& metric, const std::string& key) {
    CAPTURE(name, key);
    CHECK_THAT(metric(made.truth, made.outputs), WithinAbs(expected.of(key, "plain")[0], 1e-12));
    const Matrix& values = metric.needs.probabilities || metric.needs.class_scores
                               ? made.outputs.probabilities
                               : made.outputs.predictions;
    CHECK_THAT(metric.score(made.truth, values, made.weights),
               WithinAbs(expected.of(key, "weighted")[0], 1e-12));
  };
  check(Metric::balanced_accuracy(), "balanced_accuracy");
  check(Metric::matthews_correlation(), "matthews_correlation");
  const ClassMetricOptions first{.positive = made.outputs.classes[0]};
  for (const auto make : {Metric::log_loss, Metric::brier_score}) {
    check(make({}), make({}).name);
    check(make(first), make({}).name + " first");
  }
  for (const auto make : {Metric::precision, Metric::recall, Metric::f1, Metric::roc_auc,
                          Metric::average_precision}) {
    const std::string stem = make({}).name;
    check(make({}), stem + (is_binary ? " last" : " macro"));
    check(make(first), stem + " first");
    check(make({.average = Average::macro}), stem + " macro");
    check(make({.average = Average::weighted}), stem + " weighted");
    check(make({.average = Average::micro}), stem + " micro");
  }

  const ClassReport report = class_report(made.truth, made.outputs.predictions, made.weights)[0];
  CHECK_THAT(report.recall, WithinAbs(expected.of("recall first", "weighted")[0], 1e-12));
  CHECK_THAT(report.precision, WithinAbs(expected.of("precision first", "weighted")[0], 1e-12));

  const ClassMetricOptions last{.positive = made.outputs.classes.back()};
  const Expected roc("metrics/" + name + "_roc");
  const auto points = roc_curve(made.truth, made.outputs.class_scores, made.weights, last);
  REQUIRE(std::ssize(points) == roc["true"].size());
  for (Index i = 0; i < std::ssize(points); ++i) {
    const auto [threshold, false_rate, true_rate] = points[i];
    CHECK(distance(column({threshold, false_rate, true_rate}),
                   column({roc["threshold"][i], roc["false"][i], roc["true"][i]})) < 1e-12);
  }
  const Expected reliability("metrics/" + name + "_calibration");
  const auto bins = calibration_curve(made.truth, made.outputs.probabilities, {}, last, 8);
  REQUIRE(std::ssize(bins) == reliability["observed"].size());
  for (Index i = 0; i < std::ssize(bins); ++i) {
    CHECK(distance(column({bins[i].predicted, bins[i].observed}),
                   column({reliability["predicted"][i], reliability["observed"][i]})) < 1e-12);
  }
}

TEST_CASE("One column of scores stands for the larger of two labels") {
  const Vector truth = column({3, 3, 8, 8});
  const Vector p = column({0.1, 0.4, 0.35, 0.8});  // Three of the four pairs are in order.
  CHECK(roc_auc(truth, p) == 0.75);
  CHECK(roc_auc(truth, p, {}, {.positive = 3}) == 0.75);
  CHECK_THAT(average_precision(truth, p), WithinAbs((1 + 2.0 / 3) / 2, 1e-15));
  CHECK_THAT(log_loss(truth, p), WithinAbs(-std::log(0.9 * 0.6 * 0.35 * 0.8) / 4, 1e-15));
  CHECK_THAT(brier_score(truth, p), WithinAbs((0.01 + 0.16 + 0.4225 + 0.04) / 4, 1e-15));
}

TEST_CASE("A metric keeps its meaning on rows that lack a class") {
  // Class 1 has the F1 2/3, and class 0 has 4/5. With the classes 0, 1 and 2 the score is their
  // mean.
  const Vector truth = column({0, 0, 1, 1});
  const Vector predicted = column({0, 0, 0, 1});
  CHECK_THAT(f1(truth, predicted), WithinAbs(2.0 / 3, 1e-15));
  CHECK_THAT(Metric::f1()(truth, {predicted, {0, 1, 2}}), WithinAbs((2.0 / 3 + 0.8) / 2, 1e-15));
  CHECK(recall({0, 0}, {0, 0}, {}, {.classes = {0, 1}}) == 0);
  CHECK(matthews_correlation(truth, {1, 1, 1, 1}) == 0);
  CHECK(balanced_accuracy({0, 1, 5}, {0, 0, 0}, {1, 1, 0}) == 0.5);
}

TEST_CASE("A classifier's metrics refuse what has no score") {
  const Vector truth = column({0, 1, 2});
  CHECK_ERROR(InvalidData, "only class 0 occurs", recall({0, 0}, {0, 0}));
  CHECK_ERROR(InvalidData, "3 true labels, but 2", f1(truth, {0, 1}));
  CHECK_ERROR(InvalidParameter, "class 5 does not occur", f1(truth, truth, {}, {.positive = 5}));
  CHECK_ERROR(InvalidParameter, "not both", f1(truth, truth, {}, {1, Average::macro}));
  CHECK_ERROR(InvalidData, "1 columns of scores for the 3 classes", roc_auc(truth, truth));
  CHECK_ERROR(InvalidData, "needs two classes", roc_auc({1, 1}, column({0.2, 0.7})));
  CHECK_ERROR(InvalidData, "no row is of that class",
              roc_auc({0, 0}, column({0.2, 0.7}), {}, {.classes = {0, 1}}));
  CHECK_ERROR(InvalidData, "no probabilities", log_loss({0, 1}, column({-1.5, 2})));
  CHECK_ERROR(InvalidData, "NaN", roc_auc({0, 1}, column({nan, 2})));
  CHECK_ERROR(InvalidParameter, "needs probabilities", Metric::log_loss()(truth, {truth}));
}

TEST_CASE("An interval's score counts its ends as inside") {
  const auto [coverage, width] =
      interval_score({1, 2, 9}, Matrix{{1, 3}, {0, 2}, {0, 8}}, {1, 1, 2});
  CHECK(coverage == 0.5);
  CHECK(width == 5);
}

}  // namespace kmlp::test
