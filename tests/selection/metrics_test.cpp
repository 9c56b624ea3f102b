#include <kmlp/selection/metrics.hpp>

#include "support/catch.hpp"

namespace kmlp::test {

TEST_CASE("Regression metrics follow their formulas") {
  const Vector truth = column({1, 2, 3, 6});  // variance 3.5
  const Vector predicted = column({1, 3, 1, 7});
  CHECK(mae(truth, predicted) == 1);
  CHECK_THAT(rmse(truth, predicted), WithinRel(std::sqrt(1.5), 1e-15));
  CHECK_THAT(r2(truth, predicted), WithinRel(1 - 1.5 / 3.5, 1e-15));
  CHECK(mae(truth, predicted, {0, 1, 3, 0}) == 1.75);
  CHECK_THAT(r2(Matrix{{0, 0}, {2, 20}}, Matrix{{0, 10}, {2, 10}}), WithinRel(0.5, 1e-15));
}

TEST_CASE("Accuracy and the confusion matrix count labels") {
  const std::vector<int> truth{5, 5, -1, 2};
  const std::vector<int> predicted{5, 2, -1, 9};
  CHECK(accuracy(truth, predicted) == 0.5);
  const ConfusionMatrix confusion = confusion_matrix(truth, predicted);
  CHECK(confusion.classes == std::vector{-1, 2, 5, 9});
  CHECK(distance(confusion.counts,
                 Matrix{{1, 0, 0, 0}, {0, 0, 0, 1}, {0, 1, 1, 0}, {0, 0, 0, 0}}) == 0);
}

TEST_CASE("Metrics refuse what has no score") {
  CHECK_ERROR(InvalidData, "2 x 1", rmse(column({1, 2}), column({1})));
  CHECK_ERROR(InvalidData, "no values", mae(Vector(), Vector()));
  CHECK_ERROR(InvalidData, "NaN", mae(column({1}), column({nan})));
  CHECK_ERROR(InvalidData, "undefined", r2(column({2, 2}), column({1, 2})));
  CHECK_ERROR(InvalidData, "not an int", accuracy({1, 0}, {0.9, 0.1}));
}

}  // namespace kmlp::test
