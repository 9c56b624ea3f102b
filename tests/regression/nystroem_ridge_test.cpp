#include <kmlp/kmlp.hpp>

#include "contract/contract.hpp"
#include "support/forms.hpp"
#include "support/reference.hpp"

namespace kmlp::test {

TEST_CASE("The model contract holds for the Nyström models") {
  check_model_contract(
      [](int threads) { return NystroemRidge<RBF>({.centres = 50, .threads = threads}); });
  check_model_contract([](int threads) {
    return NystroemRidgeClassifier<RBF, float>({.centres = 50, .threads = threads});
  });
}

TEST_CASE("With every row a centre, Nyström ridge is kernel ridge") {
  const Dataset data = smooth_problem(150);
  const Matrix queries = random_matrix(30, 3, 9);
  const bool intercept = GENERATE(false, true);
  NystroemRidge model(RBF{0.7}, {.lambda = 0.05, .intercept = intercept, .tolerance = 1e-10});
  KernelRidge exact(RBF{0.7}, {.lambda = 0.05, .intercept = intercept});
  CHECK(model.fit(data).converged());
  exact.fit(data);
  CHECK(distance(model.predict(queries), exact.predict(queries)) < 1e-7);
  CHECK_THAT(model.report().objective, WithinRel(exact.report().objective, 1e-8));
}

TEST_CASE("Nyström ridge solves its normal equations, to within its tolerance") {
  const Dataset data = smooth_problem(4000);
  Matrix targets(4000, 2);
  targets << data.targets, data.features.col(2).array().abs() + 100;
  const Vector weights = random_matrix(4000, 1, 3).array() + 1;
  NystroemRidge model(RBF{2}, {.centres = 64, .lambda = 0.3, .tolerance = 1e-11});
  const FitReport report = model.fit(data.features, targets, {weights});
  CHECK(report.converged());
  CHECK(report.iterations > 3);

  const Matrix centres = model.support_vectors();
  const Matrix pulls = weights.asDiagonal() * (targets - model.predict(data.features));
  const Matrix penalty =
      0.3 * plain_gram(RBF{2}, centres, centres).lazyProduct(model.coefficients());
  CHECK(distance(plain_gram(RBF{2}, centres, data.features).lazyProduct(pulls), penalty) < 1e-7);
  CHECK(pulls.colwise().sum().norm() < 1e-7);

  NystroemRidge<RBF> rough(RBF{2}, {.centres = 64, .lambda = 0.3});
  rough.fit(data.features, targets, {weights});
  CHECK(rmse(model.predict(data.features), rough.predict(data.features), weights) < 1e-3);
  CHECK(with_parameters(model, {{"max_iterations", 1}}).fit(data).status ==
        FitStatus::iteration_limit);
  CHECK_ERROR(NumericalError, "not positive semi-definite", NystroemRidge(Tanh{3, -1}).fit(data));
}

TEST_CASE("A Nyström fit from batches equals the one in memory") {
  const Index size = GENERATE(1, 1800);
  const auto check = [&](auto model, Index rows) {
    Dataset data = three_class_problem(rows);
    data.weights = (random_matrix(rows, 1, 4).array() + 0.9).max(0);
    if (model.task == Task::classification) {
      data.targets = (data.targets.array() / 4 + 0.75).floor();
      data.schema.labels = {"a", "b", "c"};
    }
    auto streamed = model;
    model.fit(data);
    streamed.fit(batches_of(data, size));
    CHECK(streamed.model().support_rows() == model.model().support_rows());
    CHECK_THAT(streamed.model().lambda(), WithinRel(model.model().lambda(), 1e-9));
    CHECK(distance(streamed.predict(data), model.predict(data)) < 1e-6);
  };
  check(standardized(NystroemRidge<RBF>({.centres = 40})), 200);
  check(standardized(NystroemRidge<RBF>({.centres = 40, .lambda = 0.1})), 4000);
  check(
      Pipeline(MinMaxScaler{}, NystroemRidgeClassifier<RBF, float>({.centres = 40, .lambda = 0.1})),
      4000);
}

TEST_CASE("Faulty batches are refused") {
  Dataset data = smooth_problem(100);
  NystroemRidge<RBF> model;
  int passes = 0;
  const BatchSource once([&](const BatchSource::Visit& visit) {
    if (passes++ == 0) visit(data);
  });
  CHECK_ERROR(InvalidData, "changed between two passes", model.fit(once));
  CHECK_ERROR(InvalidData, "no rows", model.fit(once));
  CHECK_ERROR(InvalidData, "own weights", model.fit(batches_of(data, 30), {Vector::Ones(100)}));
  data.features(64, 1) = nan;
  CHECK_ERROR(InvalidData, "batch from row 60: X holds NaN at row 4",
              model.fit(batches_of(data, 30)));
  CHECK_FALSE(model.is_fitted());
}

TEST_CASE("A Nyström fit that is cancelled after its first pass keeps its progress") {
  const Dataset data = smooth_problem(3000);
  StopSource stop;
  const auto progress = [&](const Progress& p) {
    if (p.iterations == 2) stop.request_stop();
  };
  NystroemRidge<RBF> model({.centres = 50, .lambda = 0.1, .tolerance = 1e-12});
  CHECK(model.fit(data, {.progress = progress, .stop_token = stop.get_token()}).status ==
        FitStatus::cancelled);
  CHECK(r2(data.targets, model.predict(data)) > 0.9);
}

}  // namespace kmlp::test
