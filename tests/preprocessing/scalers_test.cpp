#include <kmlp/preprocessing/scalers.hpp>

#include "support/data.hpp"

namespace kmlp::test {

TEST_CASE("Hard case 05: constant columns stay finite and tiny ones stay features") {
  const Matrix samples = read_csv(hard_case("05-constant-columns.csv")).features;
  MinMaxScaler min_max({.lower = 0, .upper = 1});
  StandardScaler standard;
  min_max.fit(samples);
  standard.fit(samples);
  const Matrix ranged = min_max.transform(samples);
  const Matrix centred = standard.transform(samples);
  REQUIRE(ranged.cols() == 4);
  REQUIRE(centred.cols() == 4);
  CHECK(ranged.leftCols(2).cwiseAbs().maxCoeff() < 1e-12);
  CHECK(centred.leftCols(2).cwiseAbs().maxCoeff() < 1e-12);
  CHECK(distance(ranged.col(2), Vector::LinSpaced(7, 0, 1)) < 1e-12);
  CHECK(distance(centred.col(2), Vector::LinSpaced(7, -1.5, 1.5)) < 1e-12);
}

TEST_CASE("Scalers work at every magnitude") {
  const double unit = GENERATE(1e-200, 1.0, 1e200);
  const double third = unit / 3;
  const Matrix samples{{unit, third}, {3 * unit, std::nextafter(third, infinity)}};
  StandardScaler scaler;
  scaler.fit(samples);
  CHECK(distance(scaler.transform(samples), Matrix{{-1, 0}, {1, 0}}) < 1e-12);
}

TEST_CASE("MinMaxScaler maps the extremes to [-1, 1], does not clip, and can be undone") {
  MinMaxScaler scaler;
  scaler.fit(column({2, 4, 10}));
  CHECK(distance(scaler.transform(column({2, 6, 10, 14})), column({-1, 0, 1, 2})) == 0);
  CHECK(distance(scaler.inverse_transform(column({-1, 2})), column({2, 14})) == 0);
}

TEST_CASE("For a scaler a weight of k equals k copies of the row") {
  StandardScaler weighted;
  StandardScaler copied;
  weighted.fit(column({1, 5, 1000}), {.sample_weights = {3, 1, 0}});
  copied.fit(column({1, 1, 1, 5}));
  CHECK(distance(weighted.transform(column({5})), copied.transform(column({5}))) < 1e-15);
  CHECK_THAT(weighted.columns()[0].unit, WithinRel(std::sqrt(3.0), 1e-15));
}

TEST_CASE("Scalers name bad input") {
  StandardScaler scaler;
  CHECK_ERROR(NotFitted, "not fitted", scaler.transform(column({1})));
  CHECK_ERROR(InvalidData, "NaN at row 1", scaler.fit(column({1, nan})));
  scaler.fit(column({1, 2}));
  CHECK_ERROR(InvalidData, "2 columns", scaler.transform(Matrix{{1, 2}}));
  CHECK_ERROR(InvalidParameter, "upper - lower", MinMaxScaler({1, 1}).fit(column({1, 2})));
}

}  // namespace kmlp::test
