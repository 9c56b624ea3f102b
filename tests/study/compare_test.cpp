#include <kmlp/kmlp.hpp>

#include "support/data.hpp"

namespace kmlp::test {

TEST_CASE("A paired difference follows Nadeau and Bengio") {
  // Student's t at 97.5%, for 1, 4 and 9 degrees of freedom.
  const auto [folds, t] =
      GENERATE(std::pair(2, 12.706204736), std::pair(5, 2.776445105), std::pair(10, 2.262157163));
  CrossValidation first{.folds = plain_folds(100, folds)};
  CrossValidation second = first;
  for (int i = 0; i < folds; ++i) {
    first.scores.push_back(i == 0 ? 1 : 0);
    second.scores.push_back(0);
  }
  // The differences have the mean 1 / J, and the sample variance 1 / J.
  first.mean = 1.0 / folds;
  const double radius = t * std::sqrt((1.0 / folds + 1.0 / (folds - 1)) / folds);
  const PairedDifference difference = paired_difference(first, second);
  CHECK_THAT(difference.lower, WithinAbs(first.mean - radius, 1e-8));
  CHECK_THAT(difference.upper, WithinAbs(first.mean + radius, 1e-8));
  CHECK_FALSE(difference.is_significant());
  second.folds = plain_folds(100, folds, 1);
  CHECK_ERROR(InvalidParameter, "same folds", paired_difference(first, second));
}

TEST_CASE("The constant model predicts the training rows' mean or commonest class") {
  CHECK(constant_outputs(Task::regression, column({1, 2, 6}), 2, {1, 1, 2}).predictions(1, 0) ==
        3.75);
  const ModelOutputs outputs =
      constant_outputs(Task::classification, column({4, 4, 9}), 1, {1, 1, 6});
  CHECK(outputs.predictions(0, 0) == 9);
  CHECK(distance(outputs.probabilities, Matrix{{0.25, 0.75}}) == 0);
  const CrossValidation cv =
      cross_validate_constant(Task::regression, column({1, 2, 6}), {.folds = 3});
  CHECK(distance(cv.predictions, column({4, 3.5, 1.5})) < 1e-15);
}

TEST_CASE("A comparison ranks models on the same folds, beside its baselines") {
  Dataset data = smooth_problem(150);
  data.targets += data.features.col(2).cwiseAbs2();
  const auto ridge = standardized(KernelRidge<RBF>{});
  double fraction = 0;
  const auto progress = [&](const Progress& now) {
    CHECK(now.fraction >= fraction);
    fraction = now.fraction;
  };
  const Comparison result =
      compare({{"broken", SVR<RBF>({.c = -1})}, {"ridge", ridge}}, data,
              {.metric = Metric::rmse(), .threads = 1}, {.progress = progress});
  CHECK(fraction == 1);
  std::vector<std::string> names;
  names.reserve(result.models.size());
  for (const ComparedModel& model : result.models) names.push_back(model.name);
  REQUIRE(names ==
          std::vector<std::string>{"ridge", "linear baseline", "constant baseline", "broken"});
  CHECK(result.models[0].cv.scores ==
        cross_validate(ridge, data, {.folds = 10, .metric = Metric::rmse()}).scores);
  CHECK(result.models[0].from_best.upper == 0);
  CHECK(result.models[1].from_best.lower > 0);
  CHECK(result.models[1].is_baseline);
  check_contains(result.models[3].error, "c must");
  const auto least_squares = cross_validate(KernelRidge<Linear>({.lambda = 1e-6}), data,
                                            {.folds = 10, .metric = Metric::rmse()});
  CHECK_THAT(result.models[1].cv.mean, WithinRel(least_squares.mean, 0.01));

  CHECK_ERROR(InvalidParameter, "broken: fold 1", compare({{"broken", SVR<RBF>({.c = -1})}}, data));
  CHECK_ERROR(InvalidParameter, "\"svc\" is not",
              compare({{"ridge", ridge}, {"svc", SVC<RBF>{}}}, data));
  StopSource stop;
  stop.request_stop();
  CHECK_ERROR(Interrupted, "cancelled",
              compare({{"ridge", ridge}}, data, {}, {.stop_token = stop.get_token()}));
}

TEST_CASE("A comparison of classifiers gives its baselines what the metric needs") {
  const Dataset data = three_class_problem(120);
  const Comparison result = compare({{"svc", Calibrated(SVC<RBF>({.c = 10}))}}, data.features,
                                    data.targets, {.folds = 3, .metric = Metric::log_loss()});
  REQUIRE(result.models.size() == 3);
  CHECK(result.models[1].error.empty());
  double entropy = 0;
  for (const double label : {-2, 3, 7}) {
    const double share = (data.targets.array() == label).cast<double>().mean();
    entropy -= share * std::log(share);
  }
  CHECK_THAT(result.models[2].cv.mean, WithinAbs(entropy, 0.01));
}

}  // namespace kmlp::test
