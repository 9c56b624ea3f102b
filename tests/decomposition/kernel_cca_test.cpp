#include <kmlp/kmlp.hpp>

#include "support/data.hpp"
#include "support/reference.hpp"

namespace kmlp::test {
namespace {

using AnyCCA = KernelCCA<AnyKernel>;

void check_scores(const AnyCCA& cca, const Matrix& both, Index first_columns,
                  const std::string& name) {
  Matrix scores(both.rows(), 6);
  scores << cca.transform(both.leftCols(first_columns)),
      cca.transform_second(both.rightCols(both.cols() - first_columns));
  CHECK(distance(scores, read_csv(reference_path(name), {.target = ""}).features) < 1e-7);
}

}  // namespace

TEST_CASE("Kernel CCA equals the reference values") {
  const ReferenceInput wine("wine");
  const Matrix linnerud = read_csv(reference_path("inputs/linnerud"), {.target = ""}).features;
  for (const auto& [form, regularization] :
       {std::pair<std::string, CCARegularization>{"ridge", CCARegularization::ridge},
        {"squared", CCARegularization::squared}}) {
    AnyCCA linear(Linear{}, Linear{}, {3, 1e-6, regularization});
    linear.fit(linnerud.leftCols(3), linnerud.rightCols(3));
    CHECK(distance(linear.correlations(),
                   Expected("kcca/kcca_linear_" + form + "_correlations")["rho"]) < 1e-7);
    check_scores(linear, linnerud, 3, "kcca/kcca_linear_" + form + "_train");

    AnyCCA rbf(RBF{0.5}, {3, 0.5, regularization});
    rbf.fit(wine.train.features.leftCols(6), wine.train.features.rightCols(7));
    CHECK(distance(rbf.correlations(), Expected("kcca/kcca_rbf_" + form + "_correlations")["rho"]) <
          1e-7);
    check_scores(rbf, wine.train.features, 6, "kcca/kcca_rbf_" + form + "_train");
    check_scores(from_bytes<AnyCCA>(to_bytes(rbf)), wine.test.features, 6,
                 "kcca/kcca_rbf_" + form + "_test");
  }
}

TEST_CASE("Hard case 08 for kernel CCA") {
  const Dataset data = read_csv(hard_case("08-low-rank.csv"));
  AnyCCA cca(Linear{}, Linear{}, {.kappa = 1e-6});
  cca.fit(data.features, data.targets);
  CHECK(cca.correlations().size() == 1);
  CHECK_THAT(cca.transform(data.features).cwiseProduct(cca.transform_second(data.targets)).mean(),
             WithinAbs(0.93574, 1e-4));
}

TEST_CASE("Kernel CCA takes weights, names bad input, and keeps its state after it") {
  Dataset data = smooth_problem(21);
  data.features.row(20) = data.features.row(0);
  data.targets[20] = data.targets[0];
  Vector weights = Vector::Ones(21);
  weights[0] = 2;
  weights[20] = 0;
  AnyCCA cca;
  CHECK_ERROR(NotFitted, "not fitted", cca.transform(data.features));
  cca.fit(data.features, data.targets);
  const Matrix expected = cca.transform(data.features);
  cca.fit(data.features, data.targets, {weights});
  CHECK_ERROR(InvalidData, "second has 5", cca.fit(data.features, data.targets.head(5)));
  CHECK_ERROR(InvalidData, "second view", cca.fit(data.features, data.targets * nan));
  CHECK_ERROR(Interrupted, "time",
              cca.fit(data.features, data.targets, {.time_limit = std::chrono::seconds(0)}));
  CHECK_ERROR(InvalidParameter, "kappa", AnyCCA({.kappa = -1}).fit(data.features, data.targets));
  CHECK(distance(cca.transform(data.features), expected) < 1e-8);
}

TEST_CASE("In a pipeline, kernel CCA correlates with the targets") {
  const Pipeline model(AnyCCA({.components = 1}), RBFNetwork({.centres = 10}));
  const auto result =
      tune(model, smooth_problem(80), {.grid = {{"kappa", {0.01, 1000}}}, .folds = 3});
  CHECK(result.best.transformer().options().kappa == 0.01);
  CHECK(result.best_score() > 0.98);
}

}  // namespace kmlp::test
