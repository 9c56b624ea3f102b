#include <kmlp/kmlp.hpp>

#include "support/data.hpp"
#include "support/every_model.hpp"
#include "support/gradients.hpp"

namespace kmlp::test {

TEST_CASE("The input gradient of every expansion follows central differences") {
  const auto check = []<class M>(M model) {
    INFO(M::name);
    model.fit(problem_for(M::task, 40, 1));
    check_input_gradient(model, Matrix{{0.3, -0.2, 0.6}});
  };
  check(SVC<RBF>());
  check(SVR<RBF>());
  check(OneClassSVM<RBF>());
  check(KernelRidge<RBF>({.lambda = 0.1}));
  check(GaussianProcess<>({.restarts = 0, .max_iterations = 3}));
  check(KernelPCA<RBF>({.components = 2}));
  check(KernelCCA<RBF>());
  for (const char* name : {"linear", "polynomial", "matern32", "periodic", "laplacian-l1"})
    check(KernelRidge<AnyKernel>(AnyKernel::named(name), {.lambda = 0.1}));
}

TEST_CASE("A pipeline's input gradient is in the user's units, also as an AnyModel") {
  Dataset data = smooth_problem(60);
  data.features.col(1) = 100 * data.features.col(1).array() + 500;
  data.targets *= 1000;
  const Matrix x{{0.3, 480, 0.6}};
  for (const AnyScaler& scaler :
       std::vector<AnyScaler>{StandardScaler{}, MinMaxScaler{}, RobustScaler{}, RankScaler{}}) {
    INFO(scaler.name());
    Pipeline model(scaler, KernelRidge<AnyKernel>({.lambda = 0.1}), {TargetScaling::standard});
    model.fit(data);
    check_input_gradient(model, x);
    CHECK(distance(from_bytes<AnyModel>(to_bytes(model)).input_gradient(x),
                   model.input_gradient(x)) == 0);
  }
  Pipeline deep(KernelPCA<RBF>({.components = 4}), KernelRidge<RBF>({.lambda = 0.1}));
  deep.fit(smooth_problem(60));
  check_input_gradient(deep, Matrix{{0.3, -0.2, 0.6}});
}

TEST_CASE("Behind Fisher's discriminant, the gradient passes through its projections") {
  // With two classes there are as many decision values as projections, but on another scale.
  const bool has_two_classes = GENERATE(true, false);
  Dataset data = three_class_problem(60);
  if (has_two_classes) data.targets = (data.targets.array() == data.targets[0]).cast<double>();
  Pipeline model(KernelFisher<RBF>({.mu = 0.1}), KernelRidgeClassifier<RBF>({.lambda = 0.1}));
  model.fit(data);
  check_input_gradient(model, data.features.topRows(1));
}

TEST_CASE(
    "Where a logarithmic target is clipped at 0, the gradients are those of the clipped one") {
  // Beyond x = 2, the fit of ln(1 + y) undershoots 0.
  auto model = with_log_target(GaussianProcess(RBF{.gamma = 1}, {.noise = 1e-4}));
  model.fit(column({0, 1, 2, 4}), column({9, 9, 0, 0}));
  const Matrix clipped{{2.5}};
  REQUIRE(model.predict_one(clipped) == 0);
  CHECK(model.input_gradient(clipped)(0, 0) == 0);
  const auto deviations = [&](const Matrix& x) -> Matrix { return model.predict_std(x); };
  for (const Matrix& x : {clipped, Matrix{{1.4}}})
    CHECK(distance(model.std_gradient(x), differences_at(x, deviations, 1e-5)) < 1e-6);
}

TEST_CASE("A model of LIBSVM's has a gradient by features that it has never seen") {
  const auto model = import_libsvm<SVC<AnyKernel>>(hard_case("11-three-class.model"));
  const Matrix wide = random_matrix(1, model.feature_count() + 3, 1);
  check_input_gradient(model, wide);
  check_input_gradient(model, wide.leftCols(1));
}

}  // namespace kmlp::test
