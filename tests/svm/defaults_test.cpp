// The machines' defaults on awkward tables.
#include <kmlp/kmlp.hpp>

#include "support/data.hpp"

namespace kmlp::test {
namespace {

double share_labelled(const ColumnVector<int>& labels, int label) {
  return static_cast<double>(std::count(labels.data(), labels.data() + labels.size(), label)) /
         static_cast<double>(labels.size());
}

}  // namespace

TEST_CASE("A wild target moves neither SVR's defaults nor its search") {
  Dataset data = read_csv(hard_case("20-wild-target-train.csv"));
  const Dataset test = read_csv(hard_case("20-wild-target-test.csv"));
  auto model = standardized(SVR<AnyKernel>{});
  CHECK(r2(test.targets, tune(model, data).best.predict(test)) > 0.98);

  double* wild = std::max_element(data.targets.data(), data.targets.data() + data.rows());
  for (const double value : {99999.0, 300.0, -1e30}) {
    CAPTURE(value);
    *wild = value;
    model.fit(data);
    CHECK(r2(test.targets, model.predict(test)) > 0.98);
    NuSVR<AnyKernel> unscaled;
    unscaled.fit(data);
    CHECK(r2(test.targets, unscaled.predict(test)) > 0.98);
  }
}

TEST_CASE("A narrow peak is not taken for wild targets") {
  const Matrix x = random_matrix(400, 1, 1);
  Vector y = random_matrix(400, 1, 2);
  for (Index i = 0; i < 400; ++i) y[i] += 1000 * std::exp(-400 * x(i, 0) * x(i, 0));
  SVR<AnyKernel> model(RBF{400});
  model.fit(x, y);
  CHECK(r2(y, model.predict(x)) > 0.99);
}

TEST_CASE("SVR's default tube leaves the signal in five rows") {
  const Dataset data = read_csv(hard_case("20-five-rows.csv"));
  auto model = standardized(SVR<AnyKernel>{});
  model.fit(data);
  CHECK(r2(data.targets, model.predict(data)) > 0.9);
}

TEST_CASE("At most the share nu of the training rows are novelties") {
  const auto check = [](const Matrix& x, double nu) {
    CAPTURE(x.rows(), nu);
    OneClassSVM<AnyKernel> model({.nu = nu});
    OneClassSVM<RBF, float> in_float({.nu = nu});
    model.fit(x);
    in_float.fit(x);
    CHECK(share_labelled(in_float.predict(x), -1) <= nu);
    const double share = share_labelled(model.predict(x), -1);
    CHECK(share <= nu);
    return share;
  };
  check(read_csv(hard_case("21-small-nu.csv"), {.target = ""}).features, 0.01);
  check(read_csv(hard_case("21-equal-rows.csv"), {.target = ""}).features, 0.5);
  for (const double nu : {0.002, 0.03, 0.2, 0.9})
    CHECK(check(random_matrix(300, 2, 5), nu) > nu - 0.05);
}

TEST_CASE("Class weights count in the calibration") {
  const Dataset data = read_csv(hard_case("23-rare-class-train.csv"));
  const Dataset test = read_csv(hard_case("23-rare-class-test.csv"));
  auto model = standardized(SVC<AnyKernel>(
      {.class_weighting = ClassWeighting::balanced, .probabilities = GENERATE(false, true)}));
  model.fit(data);
  const double share = share_labelled(model.predict(test), model.classes()[0]);
  CHECK_THAT(std::min(share, 1 - share) * static_cast<double>(test.rows()), WithinAbs(185, 65));
}

TEST_CASE("Nu-SVC advises a larger nu for classes that overlap, and a search passes them by") {
  const Dataset data = read_csv(hard_case("24-overlap.csv"));
  auto model = standardized(NuSVC<AnyKernel>(RBF{0.03125}, {.nu = 0.075}));
  CHECK_ERROR(InvalidParameter, "raise nu", model.fit(data));
  const auto search = tune(model, data, {.grid = {{"nu", {0.075, 0.2}}}});
  check_contains(search.candidates[0].error, "raise nu");
  CHECK(search.best.model().options().nu == 0.2);
}

}  // namespace kmlp::test
