#include <kmlp/kmlp.hpp>
#include <kmlp/regression/detail/rfm/row_gradients.hpp>

#include "contract/contract.hpp"
#include "support/gradients.hpp"
#include "support/kernels.hpp"

namespace kmlp::test {
namespace {

using AnyMachine = RecursiveFeatureMachine<AnyKernel>;

/// Ten features, of which the target depends only on x_0 + x_1.
Dataset ridge_function(Index rows, std::uint64_t seed) {
  Dataset data{random_matrix(rows, 10, seed), Vector(rows)};
  for (Index row = 0; row < rows; ++row)
    data.targets[row] = std::sin(3 * (data.features(row, 0) + data.features(row, 1)));
  return data;
}

}  // namespace

TEST_CASE("The model contract holds for recursive feature machines") {
  check_model_contract([](int threads) {
    return AnyMachine(from_data(Laplacian{}),
                      {.rounds = 2, .metric_rows = 150, .threads = threads});
  });
  check_model_contract([](int threads) {
    return RecursiveFeatureMachineClassifier<AnyKernel, float>({.rounds = 2, .threads = threads});
  });
}

TEST_CASE("Without rounds, a recursive feature machine is kernel ridge regression") {
  const Matrix x = random_matrix(60, 3, 1);
  const Matrix y = random_matrix(60, 2, 2);
  const Vector weights = random_matrix(60, 1, 3).array() + 1.2;
  for (const AnyKernel& kernel : five_kernels()) {
    AnyMachine machine(kernel, {.rounds = 0, .lambda = 0.3, .metric_rows = 20});
    KernelRidge<AnyKernel> ridge(kernel, {.lambda = 0.3});
    machine.fit(x, y, {weights});
    ridge.fit(x, y, {weights});
    CHECK(distance(machine.predict(-x), ridge.predict(-x)) < 1e-9);
    CHECK(distance(machine.metric(), Matrix::Identity(3, 3)) == 0);
  }
}

TEST_CASE("The tuned gradients at the training rows equal those from weight_gradient") {
  Matrix z = random_matrix(37, 4, 1);
  z.col(3) = z.col(3).array().round();  // Ties, where the L1 distance has a kink.
  const Matrix c = random_matrix(37, 2, 2);
  std::vector<AnyKernel> kernels = five_kernels();
  kernels.insert(kernels.end(), {Laplacian{0.7}, LaplacianL1{0.4}, Matern32{}, Periodic{}});
  for (const AnyKernel& kernel : kernels) {
    INFO(kernel.name());
    Matrix expected = Matrix::Zero(2 * z.rows(), 4);
    for (Index i = 0; i < z.rows(); ++i) {
      for (Index j = 0; j < z.rows(); ++j) {
        const Vector dk = kernel.weight_gradient(Vector(z.row(i)), Vector(z.row(j)));
        for (Index o = 0; o < 2 && j != i; ++o) expected.row(2 * i + o) += c(j, o) * dk.transpose();
      }
    }
    detail::ThreadTeam team(1);
    const auto gradient = detail::make_kernel_gradient<double>(kernel);
    const Matrix found = detail::RowGradients<double>(gradient, z, c).of_first(37, team, [] {});
    CHECK(distance(found * c.cwiseAbs().maxCoeff(), expected) < 1e-12);
  }
}

TEST_CASE("The metric finds the features, and the direction, on which the target depends") {
  const Dataset train = ridge_function(400, 1);
  const Dataset test = ridge_function(200, 2);
  for (const char* name : {"laplacian", "laplacian-l1", "rbf", "matern32"}) {
    INFO(name);
    AnyMachine diagonal(from_data(AnyKernel::named(name)), {.metric_shape = MetricShape::diagonal});
    diagonal.fit(train);
    CHECK(diagonal.feature_importances()[0] + diagonal.feature_importances()[1] > 0.9);
    CHECK(r2(test.targets, diagonal.predict(test)) > 0.9);
  }
  // The gradient is always a multiple of (1, 1, 0, ...), so M has four equal elements and no other.
  AnyMachine machine(from_data(Laplacian{}));
  machine.fit(train);
  REQUIRE(machine.metric_shape() == MetricShape::full);
  Matrix expected = Matrix::Zero(10, 10);
  expected.topLeftCorner(2, 2).setOnes();
  CHECK(distance(machine.metric() / machine.metric()(0, 0), expected) < 0.05);
  CHECK(r2(test.targets, machine.predict(test)) > 0.99);
  check_input_gradient(machine, test.features.row(0), 1e-6, 1e-4);
}

TEST_CASE("A kernel with only a value and a gradient learns the metric of its fast form") {
  const Dataset data = smooth_problem(40);
  const RecursiveFeatureMachineOptions options{.metric_shape = MetricShape::full, .rounds = 2};
  RecursiveFeatureMachine own(TwoMethods<Laplacian>{{0.5}}, options);
  AnyMachine built_in(Laplacian{0.5}, options);
  own.fit(data);
  built_in.fit(data);
  CHECK(built_in.report().iterations > 0);
  CHECK(distance(own.metric(), built_in.metric()) < 1e-8);
}

TEST_CASE("Local fits are about as good as one exact fit, and are saved whole") {
  const Dataset train = smooth_problem(1200, 3, 1);
  const Dataset test = smooth_problem(300, 3, 2);
  AnyMachine local(from_data(Laplacian{}), {.metric_rows = 100, .local_rows = 100});
  AnyMachine exact(from_data(Laplacian{}), {.metric_rows = 100});
  local.fit(train);
  exact.fit(train);
  CHECK(distance(local.predict(test), exact.predict(test)) > 0);
  CHECK(rmse(test.targets, local.predict(test)) < 0.01);
  CHECK(distance(from_bytes<AnyModel>(to_bytes(local)).predict(test), local.predict(test)) == 0);
  check_input_gradient(local, test.features.row(0), 1e-6, 1e-4);

  // Rows that are all equal cannot be told apart by a cut, and must still be divided.
  local.fit(Matrix::Ones(500, 2), train.targets.head(500));
  CHECK_THAT(local.predict_one({1, 1}), WithinAbs(0, 0.5));
}

TEST_CASE("A recursive feature machine's probabilities are calibrated") {
  // The second class has the probability (1 + x_0) / 2.
  const Matrix x = random_matrix(1500, 2, 1);
  const Vector labels = (random_matrix(1500, 1, 2).array() < x.col(0).array()).cast<double>();
  RecursiveFeatureMachineClassifier<AnyKernel, float> model(from_data(Laplacian{}),
                                                            {.metric_rows = 300});
  model.fit(x, labels);
  const Matrix expected{{0.8, 0.2}, {0.5, 0.5}, {0.2, 0.8}};
  CHECK(distance(model.predict_proba(Matrix{{-0.6, 0}, {0, 0}, {0.6, 0}}), expected) < 0.07);

  // Where the classes do not overlap, it is nearly certain.
  model.fit(three_class_problem(400));
  CHECK(model.predict_proba(Matrix{{0.7, 0.5, 0}})(0, 1) > 0.99);
}

TEST_CASE("A recursive feature machine that is stopped keeps its best round") {
  const Dataset data = ridge_function(300, 1);
  StopSource stop;
  const auto stop_later = [&](const Progress& progress) {
    if (progress.iterations == 3) stop.request_stop();
  };
  AnyMachine machine(from_data(Laplacian{}), {.metric_rows = 200});
  const FitControl control{.progress = stop_later, .stop_token = stop.get_token()};
  CHECK(machine.fit(data, control).status == FitStatus::cancelled);
  CHECK(machine.report().iterations > 0);
  CHECK(r2(data.targets, machine.predict(data)) > 0.5);
}

TEST_CASE("A recursive feature machine names bad options, and takes degenerate data") {
  const Dataset data = smooth_problem(20);
  CHECK_ERROR(InvalidParameter, "rounds", AnyMachine({.rounds = -1}).fit(data));
  CHECK_ERROR(InvalidParameter, "metric_rows", AnyMachine({.metric_rows = 1}).fit(data));
  CHECK_ERROR(InvalidData, "two rows", AnyMachine().fit(Matrix{{1, 2}}, column({1})));
  AnyMachine machine;
  machine.fit(data.features, Vector::Constant(20, 7));
  CHECK_THAT(machine.predict_one({0, 0, 0}), WithinAbs(7, 1e-12));
}

TEST_CASE("Local fits on equal rows that are sorted by their targets predict the mean") {
  AnyMachine machine(Laplacian{}, {.rounds = 0, .lambda = 1, .metric_rows = 50, .local_rows = 200});
  machine.fit(Matrix::Constant(600, 2, 3), Vector::LinSpaced(600, 0, 1));
  CHECK_THAT(machine.predict_one({3, 3}), WithinAbs(0.5, 0.06));
}

}  // namespace kmlp::test
