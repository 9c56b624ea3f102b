#include <kmlp/kmlp.hpp>
#include <numbers>

#include "support/data.hpp"
#include "support/files.hpp"
#include "support/forms.hpp"

namespace kmlp::test {

TEST_CASE("RobustScaler follows its formula, whatever the size of one wild cell") {
  // Winsorised, the column is 2, 2, 3, ..., 9, 9, whose variance is 6.65.
  RobustScaler scaler;
  const double wild = GENERATE(10.0, 1e6, 1e300);
  scaler.fit(column({1, 2, 3, 4, 5, 6, 7, 8, 9, wild}));
  const double z = (8 - 5.5) / std::sqrt(6.65);
  const Matrix scaled = scaler.transform(column({5.5, 8, 1e300}));
  CHECK(distance(scaled, column({0, z / std::sqrt(1 + z * z / 9), 3})) < 1e-14);
  CHECK(distance(scaler.inverse_transform(scaled.topRows(2)), column({5.5, 8})) < 1e-14);
  CHECK_ERROR(InvalidData, "limit of 3", scaler.inverse_transform(column({3})));
  CHECK_ERROR(InvalidParameter, "limit", RobustScaler({.limit = 0}).fit(column({1, 2})));
}

TEST_CASE("RankScaler gives equal values their mean rank, and interpolates between") {
  RankScaler scaler;
  scaler.fit(column({10, 0, 1000, 10}));  // The ranks are 1/8, 1/2 and 7/8.
  const Matrix ranks = column({1.0 / 8, 1.0 / 8, 5.0 / 16, 0.5, 7.0 / 8, 7.0 / 8});
  const Matrix scaled = scaler.transform(column({-5, 0, 5, 10, 1000, 1e9}));
  CHECK(distance(scaled, Matrix((ranks.array() - 0.5) * std::sqrt(12.0))) < 1e-14);
  CHECK(distance(scaler.inverse_transform(scaled), column({0, 0, 5, 10, 1000, 1000})) < 1e-10);

  const Matrix skewed = (5 * random_matrix(5000, 1, 1)).array().exp();
  scaler.fit(skewed);
  CHECK_THAT(scaler.transform(skewed).mean(), WithinAbs(0, 1e-3));
  CHECK_THAT(scaler.transform(skewed).squaredNorm() / 5000, WithinAbs(1, 1e-3));
}

TEMPLATE_TEST_CASE("Quantile scalers keep the rules of the others", "", RobustScaler, RankScaler) {
  SECTION("Constant columns become 0, and tiny ones stay features") {
    const Matrix samples = read_csv(hard_case("05-constant-columns.csv")).features;
    TestType scaler;
    scaler.fit(samples);
    CHECK(scaler.transform(samples).leftCols(2).cwiseAbs().maxCoeff() < 1e-12);
    CHECK(scaler.transform(samples)(6, 2) > 1);
  }
  SECTION("A weight of k equals k copies") {
    TestType weighted;
    TestType copied;
    weighted.fit(column({1, 5, 7, 1000}), {.sample_weights = {3, 1, 2, 0}});
    copied.fit(column({1, 1, 1, 5, 7, 7}));
    CHECK(distance(weighted.transform(column({2, 6})), copied.transform(column({2, 6}))) < 1e-14);
  }
  SECTION("A pipeline leaves one-hot columns alone, and opens as an AnyModel") {
    const Dataset data = read_csv(hard_case("16-towns-train.csv"));
    Pipeline model(TestType{}, SVR<RBF>{});
    model.fit(data);
    const Matrix scaled = model.transformer().transform(data.features);
    Index first = 0;
    for (const Column& described : data.schema.columns) {
      const Index width = described.width();
      const bool is_same =
          scaled.middleCols(first, width) == data.features.middleCols(first, width);
      CHECK(is_same == !described.categories.empty());
      first += width;
    }
    const auto loaded = from_bytes<AnyModel>(to_bytes(model));
    CHECK(distance(loaded.predict(data), model.predict(data)) == 0);
    CHECK(loaded.summary().steps[0] == TestType::name);
    const Folder folder;
    CHECK_ERROR(InvalidParameter, "cannot hold", export_libsvm(model, folder / "m", folder / "r"));
  }
  SECTION("Batches give the same scaler") {
    const Dataset data = smooth_problem(300);
    TestType whole;
    TestType streamed;
    whole.fit(data.features);
    streamed.fit(batches_of(data, 70));
    CHECK(distance(whole.transform(data.features), streamed.transform(data.features)) == 0);
  }
}

}  // namespace kmlp::test
