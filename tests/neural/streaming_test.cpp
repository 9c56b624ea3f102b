#include <kmlp/kmlp.hpp>

#include "support/forms.hpp"

namespace kmlp::test {

TEST_CASE("A fit from batches is partial_fit on each") {
  const Dataset data = three_class_problem(600);
  const BatchSource source = batches_of(data, 250);
  KernelMLPClassifier<AnyKernel, AnyKernel> net({.epochs = 10});
  auto by_hand = net;
  CHECK(net.fit(source).iterations == 10);
  for (int epoch = 0; epoch < 10; ++epoch)
    source.for_each(
        [&](const Dataset& batch) { by_hand.partial_fit(batch.features, batch.targets); });
  CHECK(distance(net.output_weights(), by_hand.output_weights()) == 0);
  CHECK(accuracy(data.targets, net.predict(data)) > 0.9);

  CHECK_ERROR(Interrupted, "ran out of time",
              net.fit(source, {.time_limit = std::chrono::seconds(0)}));
  CHECK(distance(net.output_weights(), by_hand.output_weights()) == 0);
}

TEST_CASE("Sample weights count across batches") {
  // Rows that all look alike, so that the best answer is the weighted mean of their targets.
  Dataset data{Matrix::Ones(400, 1), Vector::Zero(400)};
  Vector weights = Vector::Ones(400);
  for (Index row = 0; row < 400; ++row) {
    if (row / 10 % 2 != 0) continue;
    data.targets[row] = 1;
    weights[row] = 9;
  }
  data.weights = weights;
  KernelMLP<AnyKernel, AnyKernel> net(Linear{}, Linear{},
                                      {.hidden_units = 2, .epochs = 20, .learning_rate = 0.001});
  net.fit(batches_of(data, 10));
  CHECK_THAT(net.predict_one({1})[0], WithinAbs(0.9, 0.03));
}

TEST_CASE("A pipeline streams raw rows into its network") {
  Dataset raw = smooth_problem(60);
  raw.features = 100 * raw.features.array() + 1000;
  raw.targets = 50 * raw.targets.array() - 7;
  raw.schema.columns = {{"a"}, {"b"}, {"c"}};
  auto pipeline = standardized(KernelMLP<AnyKernel, AnyKernel>({.hidden_units = 8}));
  auto by_hand = pipeline.model();
  CHECK_ERROR(NotFitted, "call partial_fit", pipeline.train_pattern(raw.features.row(0), 1));
  pipeline.partial_fit(raw);
  pipeline.partial_fit(
      Dataset{raw.features.rowwise().reverse(), raw.targets, {}, {{{"c"}, {"b"}, {"a"}}}});
  pipeline.train_pattern(raw.features.row(5), raw.targets[5]);

  const Matrix x = pipeline.transformer().transform(raw.features);
  const Matrix y = pipeline.target_scaler().transform(raw.targets);
  CHECK_THAT(y.squaredNorm(), WithinRel(60.0, 1e-12));
  by_hand.partial_fit(x, y);
  by_hand.partial_fit(x, y);
  by_hand.train_pattern(x.row(5), y.row(5));
  CHECK(distance(pipeline.model().hidden_weights(), by_hand.hidden_weights()) == 0);
  std::array<double, 1> output{};
  pipeline.predict_one(raw.features.row(2), output);
  CHECK_THAT(output[0], WithinRel(pipeline.predict(raw)(2, 0), 1e-12));
}

TEST_CASE("A first pattern that is plainly not standardised is refused") {
  KernelMLP<AnyKernel, AnyKernel> net;
  CHECK_ERROR(InvalidData, "begin with partial_fit", net.train_pattern({80, 95}, 1));
  net.train_pattern({1.5, -2}, 1);
  CHECK(net.patterns_seen() == 1);
}

TEST_CASE("The type of a standardized model makes a standardized model") {
  using Standardized = decltype(standardized(KernelMLP<AnyKernel, AnyKernel>{}));
  CHECK(Standardized{}.options().target_scaling == TargetScaling::standard);
}

}  // namespace kmlp::test
