#include "support/reference.hpp"

#include <kmlp/kmlp.hpp>

namespace kmlp::test {
namespace {

constexpr double tight = 1e-8;

template <class M>
void check_against_reference(M model, const std::string& name, const std::string& input) {
  CAPTURE(name);
  const ReferenceInput data(input);
  const Expected summary("svm/summary");
  REQUIRE(model.fit(data.train).converged());
  Matrix values;
  if constexpr (Regressor<M>) {
    values = model.predict(data.test.features);
  } else {
    values = model.decision_function(data.test.features);
  }
  CHECK(distance(values, Expected("svm/" + name + "_test")["value_refined"]) < 1e-6);
  CHECK_THAT(model.intercept(), WithinAbs(summary.of(name, "intercept_refined")[0], 1e-6));
  CHECK_THAT(model.report().objective, WithinAbs(summary.of(name, "objective")[0], 1e-6));
  if constexpr (requires { model.options().nu, model.epsilon(); }) {
    CHECK_THAT(model.epsilon(), WithinAbs(summary.of(name, "found_epsilon")[0], 1e-6));
  }

  const Expected support("svm/" + name + "_coef");
  Vector difference = Vector::Zero(data.train.rows());
  const Vector rows = support["row"];
  const Vector expected = support["coef_refined"];
  const Vector found = model.coefficients();
  REQUIRE(found.size() == rows.size());
  for (Index i = 0; i < rows.size(); ++i) {
    difference[static_cast<Index>(rows[i])] += expected[i];
    difference[model.support_rows()[i]] -= found[i];
  }
  // Coefficients are less well determined than the function, by the kernel's condition number.
  CHECK(difference.cwiseAbs().maxCoeff() < 1e-5);
  CHECK(distance(model.support_vectors(), subset(data.train, model.support_rows()).features) == 0);
}

}  // namespace

TEST_CASE("Support vector regression equals the reference") {
  using Machine = SVR<AnyKernel>;
  check_against_reference(Machine(RBF{0.1}, {1, 0.1, tight}), "svr_rbf", "diabetes");
  check_against_reference(Machine(Linear{}, {1, 0.1, tight}), "svr_linear", "diabetes");
  check_against_reference(Machine(Polynomial{3, 0.1, 1}, {0.5, 0.2, tight}), "svr_poly",
                          "diabetes");
  check_against_reference(NuSVR<AnyKernel>(RBF{0.1}, {1, 0.4, tight}), "nusvr_rbf", "diabetes");
}

TEST_CASE("Two-class and one-class machines equal the reference") {
  const auto svc = [](const AnyKernel& kernel, double c, std::map<int, double> weights = {}) {
    return SVC(kernel, {.c = c, .class_weights = std::move(weights), .tolerance = tight});
  };
  const std::string cancer = "breast_cancer";
  check_against_reference(svc(RBF{0.1}, 10), "svc_rbf", cancer);
  check_against_reference(svc(Linear{}, 1), "svc_linear", cancer);
  check_against_reference(svc(Polynomial{3, 0.1, 1}, 1), "svc_poly", cancer);
  check_against_reference(svc(Tanh{0.02, -1}, 10), "svc_sigmoid", cancer);
  check_against_reference(svc(RBF{0.1}, 2, {{-1, 0.5}, {1, 3}}), "svc_rbf_weighted", cancer);
  check_against_reference(svc(RBF{0.15}, 2), "svc_rbf_sonar", "sonar");
  check_against_reference(NuSVC<AnyKernel>(RBF{0.05}, {.nu = 0.4, .tolerance = tight}), "nusvc_rbf",
                          "sonar");
  check_against_reference(OneClassSVM<AnyKernel>(RBF{0.2}, {0.1, tight}), "oneclass_rbf", cancer);
}

TEST_CASE("One against one equals the reference") {
  const auto [input, gamma, c] =
      GENERATE(std::tuple{"wine", 0.2, 2.0}, std::tuple{"glass", 1.0, 10.0});
  const std::string name = std::string("multiclass_") + input;
  const ReferenceInput data(input);
  SVC<AnyKernel> model(RBF{gamma}, {.c = c, .tolerance = tight});
  model.fit(data.train);
  const Expected expected("svm/" + name + "_test");
  const Expected summary("svm/summary_multiclass");
  const Matrix values = model.decision_function(data.test.features);
  Index pair = 0;
  for (const auto& [a, b] : model.pairs()) {
    CHECK(distance(values.col(pair), expected[detail::concat("refined_", a, "_", b)]) < 1e-6);
    CHECK_THAT(model.pair_reports()[pair].objective,
               WithinAbs(summary.of(name, "objective")[pair], 1e-6));
    ++pair;
  }
  CHECK(distance(model.intercepts(), summary.of(name, "intercept_refined")) < 1e-6);
  CHECK(distance(model.predict(data.test), expected["label"]) == 0);
  CHECK(static_cast<double>(model.support_rows().size()) ==
        summary.of(name, "n_sv_whole_model")[0]);
}

}  // namespace kmlp::test
