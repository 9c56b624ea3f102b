#include <kmlp/kmlp.hpp>

#include "support/data.hpp"
#include "support/kernels.hpp"

namespace kmlp::test {

TEST_CASE("Huge kernel values are not reported as converged, and scaling cures them") {
  const Dataset data = read_csv(hard_case("01-poly-unscaled.csv"));
  const Polynomial kernel{2, 0.5, 0};
  const FitReport raw = SVC<AnyKernel>(kernel, {.tolerance = 1e-6}).fit(data);
  CHECK_FALSE(raw.converged());
  check_contains(std::string(describe(raw.status)), "scale the features");

  Pipeline scaled(MinMaxScaler({0, 1}), SVC<AnyKernel>(kernel, {.c = 100, .tolerance = 1e-6}));
  CHECK(scaled.fit(data).converged());
  CHECK(distance(scaled.decision_function(data.features),
                 column({-1.6490, -1, -1.1122, 3.1455, -1, 1, 1, 0.5907})) < 1e-3);
}

TEST_CASE("An offset of 1.7e9 and the size of the cache change nothing in SVR") {
  const auto [file, offset] =
      GENERATE(std::pair{"02-offset-near.csv", 0.0}, std::pair{"02-offset-far.csv", 1.7e9});
  const double cache_mb = GENERATE(1e-6, 4096.0, 1e6);
  const auto check = [data = read_csv(hard_case(file)), at = offset](auto model) {
    model.fit(data);
    CHECK(distance(model.predict(column({at + 7, at + 16, at + 29})),
                   column({0.98270, -0.05169, -0.46518})) < 1e-3);
  };
  const SVROptions options{.c = 10, .epsilon = 0.01, .tolerance = 1e-6, .cache_mb = cache_mb};
  check(SVR<AnyKernel>(RBF{0.02}, options));
  check(SVR(ValueOnly<RBF>{{0.02}}, options));
}

TEST_CASE("A model without support vectors is fitted, and predicts the middle of the targets") {
  SVR<AnyKernel> model(RBF{}, {.c = 1, .epsilon = 0.1});
  model.fit(read_csv(hard_case("03-no-support-vectors.csv")));
  CHECK(model.support_rows().empty());
  CHECK(distance(model.predict(column({0, 9})), column({2.06, 2.06})) < 1e-9);
  CHECK_THAT(model.predict_one({1}), WithinAbs(2.06, 1e-9));
}

TEST_CASE("A class of weight 0 drops out, and row numbers stay") {
  const Dataset data = read_csv(hard_case("04-weights.csv"));
  SVC<AnyKernel> by_row(RBF{0.5});
  SVC<AnyKernel> by_class(RBF{0.5}, {.class_weights = {{1, 0}}});
  by_row.fit(data, {{0, 0, 0, 1, 1, 1, 1, 1, 1}});
  by_class.fit(data);
  for (const auto& model : {by_row, by_class}) {
    CHECK(distance(model.predict(data), column({2, 2, 3, 2, 2, 2, 3, 3, 3})) == 0);
    CHECK(std::ranges::min(model.support_rows()) >= 3);
    CHECK(distance(model.support_vectors(), subset(data, model.support_rows()).features) == 0);
  }
}

TEST_CASE("An indefinite kernel ends with finite values") {
  const Dataset data = read_csv(hard_case("09-sigmoid.csv"));
  SVC<AnyKernel> model(Tanh{1, -1}, {.tolerance = 1e-6});
  CHECK(model.fit(data).converged());
  CHECK(model.decision_function(data.features).allFinite());
}

TEST_CASE("Too few rows to cross-validate still give probabilities that agree with the labels") {
  const SVC<AnyKernel> blank(Linear{}, {.probabilities = true});
  auto model = blank;
  const Dataset few = read_csv(hard_case("10-few-rows.csv"));
  model.fit(few);
  CHECK(distance(model.predict(few), column({0, 1})) == 0);
  CHECK(model.predict_proba(few.features).diagonal().minCoeff() > 0.5);

  const Dataset rare = read_csv(hard_case("10-rare-class.csv"));
  CHECK_ERROR(InvalidData, "of 10: every row has the single class 0",
              cross_validate(blank, rare, {.folds = 10}));
  CHECK_ERROR(InvalidData, "single class 0", model.fit(subset(rare, detail::first_indices(9))));
}

TEST_CASE("The order of the rows does not change the sign of a decision value") {
  SVC<AnyKernel> model(Linear{}, {.c = 10, .tolerance = 1e-6});
  model.fit(read_libsvm(hard_case(GENERATE("11-order-a.libsvm", "11-order-b.libsvm"))));
  CHECK_THAT(model.decision_function(Matrix{{2}})(0, 0), WithinAbs(2, 1e-3));
}

}  // namespace kmlp::test
