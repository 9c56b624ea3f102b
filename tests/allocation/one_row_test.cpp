// The calls for one sample give what those for many give, and allocate nothing.
#include <kmlp/kmlp.hpp>

#include "allocation/heap.hpp"
#include "support/data.hpp"
#include "support/every_model.hpp"

namespace kmlp::test {
namespace {

/// `write` fills a span of the size of `expected`. Its very first call must not allocate, unless
/// the model is `large`, and so needs memory that the thread keeps.
template <class Number>
void check_one_row_call(const char* call, const MatrixView<double>& expected, bool large,
                        detail::FunctionRef<void(std::span<Number>)> write) {
  INFO(call);
  std::vector<Number> values(expected.size());
  if (large) write(values);
  CHECK(heap::allocations_in([&] { write(values); }) == 0);
  const double size = std::max(1.0, expected.matrix().cwiseAbs().maxCoeff());
  CHECK(distance(values, std::span(expected.data(), expected.size())) < 1e-4 * size);
}

template <class M>
void check_one_row_calls(const M& model, const Matrix& x, bool large = false) {
  using Number = detail::ModelScalar<M>;
  using Span = std::span<Number>;
  const auto check = [&](const char* call, const auto& expected, const auto& write) {
    check_one_row_call<Number>(call, expected, large, write);
  };
  if constexpr (requires(Span out) { model.predict_one(x, out); }) {
    check("predict_one", model.predict(x), [&](Span out) { model.predict_one(x, out); });
  } else {
    check("predict_one", model.predict(x),
          [&](Span out) { out[0] = static_cast<Number>(model.predict_one(x)); });
  }
  // An `AnyModel` has every call, and throws in those that its model lacks.
  const auto works = [](const auto& call) {
    return message_of<InvalidParameter>(call) == "(nothing was thrown)";
  };
  if constexpr (requires { model.predict_proba(x); }) {
    if (model.has_probabilities())
      check("predict_proba_one", model.predict_proba(x),
            [&](Span out) { model.predict_proba_one(x, out); });
  }
  if constexpr (requires { model.decision_function(x); }) {
    if (works([&] { static_cast<void>(model.decision_function(x)); }))
      check("decision_function_one", model.decision_function(x),
            [&](Span out) { model.decision_function_one(x, out); });
  }
  if constexpr (requires { model.predict_std(x); }) {
    if (works([&] { static_cast<void>(model.predict_std(x)); })) {
      check("predict_std_one", model.predict_std(x, Noise::included),
            [&](Span out) { out[0] = model.predict_std_one(x, Noise::included); });
    }
  }
  if constexpr (requires { model.predict_interval(x); }) {
    if (model.has_intervals()) {
      check_one_row_call<double>(
          "predict_interval_one", model.predict_interval(x), large,
          [&](std::span<double> out) { model.predict_interval_one(x, out); });
    }
  }
  if constexpr (requires { model.transform(x); })
    check("transform_one", model.transform(x), [&](Span out) { model.transform_one(x, out); });
  if constexpr (detail::Differentiable<M>) {
    if (works([&] { static_cast<void>(model.input_gradient(x)); }))
      check("input_gradient", model.input_gradient(x),
            [&](Span out) { model.input_gradient(x, out); });
  }
}

/// Fits the model, and checks it as it is and as an `AnyModel` from its file.
template <class M>
void check_one_row_calls_of(M model, Index rows = 40, bool large = false) {
  const Dataset data = problem_for(M::task, rows, 1);
  const Matrix x{{0.3, -0.2, 0.6}};
  model.fit(data);
  check_one_row_calls(model, x, large);
  if constexpr (M::name != "Nystroem") {
    INFO("as an AnyModel");
    check_one_row_calls(from_bytes<AnyModel>(to_bytes(model)), x, large);
  }
}

}  // namespace

TEST_CASE("No call for one sample allocates, in any model, pipeline or AnyModel") {
  for_every_model([]<class M>(const char* name, const M& model) {
    INFO(name);
    check_one_row_calls_of(model);
    if constexpr (M::name != "Nystroem") check_one_row_calls_of(standardized(model));
  });
}

TEST_CASE("No call for one sample allocates in models that are made of others") {
  const KernelRidge<RBF> ridge({.lambda = 0.1});
  const KernelMLPClassifier<RBF> network({.hidden_units = 4, .epochs = 3});
  check_one_row_calls_of(AutoRegressor({.networks = 1}));
  check_one_row_calls_of(AutoClassifier({.networks = 1}));
  check_one_row_calls_of(RecursiveFeatureMachineClassifier<RBF, float>(
      {.metric_shape = MetricShape::full, .rounds = 1}));
  check_one_row_calls_of(
      Ensemble({.method = EnsembleMethod::average}, ridge, standardized(SVR<RBF>())));
  check_one_row_calls_of(Ensemble({.method = EnsembleMethod::average}, network, SVC<RBF>()));
  check_one_row_calls_of(Calibrated(standardized(SVC<RBF>()), {.positive = 1, .threshold = 0.1}));
  check_one_row_calls_of(Calibrated(network));
  check_one_row_calls_of(Conformal(ridge));
  check_one_row_calls_of(standardized(Conformal(ridge)), 400);
  check_one_row_calls_of(Tuned(ridge, {.grid = {{"lambda", {0.1, 1}}}}));

  Dataset data = problem_for(Task::regression, 40, 1);
  data.targets.array() += 3;
  Pipeline deep(standardized(KernelPCA<RBF>({.components = 4})),
                with_log_target(GaussianProcess<>({.max_iterations = 1})));
  deep.fit(data);
  check_one_row_calls(deep, data.features.topRows(1));
}

TEST_CASE("No call for one sample allocates, with any built-in kernel") {
  const Dataset data = problem_for(Task::regression, 40, 1);
  for (const char* name :
       {"linear", "polynomial", "tanh", "matern52", "periodic", "laplacian-l1"}) {
    INFO(name);
    const AnyKernel kernel = AnyKernel::named(name);
    check_one_row_calls_of(KernelRidge<KernelFormula, float>(kernel, {.lambda = 10}));
    KernelMLPOptions options = KernelMLPOptions::accurate();
    options.epochs = 2;
    auto network = standardized(
        KernelMLP<AnyKernel, AnyKernel, float>(from_data(kernel), from_data(kernel), options));
    check_one_row_calls_of(network);
    // The input map takes a step after every 64 patterns, also in a model that was just loaded.
    network.fit(data);
    network = from_bytes<decltype(network)>(to_bytes(network));
    const auto stream = [&] {
      for (Index i = 0; i < 130; ++i)
        network.train_pattern(data.features.row(i % 40), data.targets[i % 40]);
    };
    CHECK(heap::allocations_in(stream) == 0);
  }
  check_one_row_calls_of(KernelRidge<KernelFormula, float>(
      KernelFormula::parse("rbf + 2 * periodic * linear"), {.lambda = 1}));
}

TEST_CASE("Wide rows and large models allocate only in a thread's first call") {
  const Dataset wide = three_class_problem(30, 1500);
  const auto check = [&](auto model) {
    model.fit(wide);
    check_one_row_calls(model, wide.features.topRows(1), /*large*/ true);
  };
  check(standardized(SVC<RBF>({.probabilities = true})));
  check(standardized(
      KernelMLPClassifier<RBF>({.hidden_units = 1200, .epochs = 1, .linear_map = true})));
  check_one_row_calls_of(GaussianProcess<>({.noise = 0.1, .max_iterations = 0}), 2100,
                         /*large*/ true);
}

TEST_CASE("A full window moves on without allocating") {
  const Dataset data = problem_for(Task::regression, 200, 1);
  auto gp = standardized(GaussianProcess<>({.max_iterations = 5, .window = 50}));
  gp.fit(data.features.topRows(50), data.targets.head(50));
  std::array<double, 3> gradient{};
  const auto stream = [&] {
    for (Index row = 50; row < data.rows(); ++row) {
      gp.std_gradient(data.features.row(row), gradient);
      gp.add_point(data.features.row(row), data.targets[row]);
    }
  };
  CHECK(heap::allocations_in(stream) == 0);
}

TEST_CASE("A span of the wrong size is refused") {
  auto model = standardized(SVC<RBF>({.probabilities = true}));
  model.fit(problem_for(Task::classification, 40, 1));
  std::vector<double> room(6);
  const Matrix x{{0.3, -0.2, 0.6}};
  CHECK_ERROR(InvalidData, "3 outputs, but the span has room for 6",
              model.predict_proba_one(x, room));
  CHECK_ERROR(InvalidData, "3 outputs, but the span has room for 6",
              model.decision_function_one(x, room));
  CHECK_ERROR(InvalidData, "3 x 3 values, but the span has room for 6",
              model.input_gradient(x, room));
  CHECK_ERROR(InvalidData, "room for 4", model.input_gradient(x, std::span(room).first(4)));
}

}  // namespace kmlp::test
