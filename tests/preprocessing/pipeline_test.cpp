#include <kmlp/kmlp.hpp>

#include "support/data.hpp"

namespace kmlp::test {

TEST_CASE("A pipeline equals its steps applied by hand") {
  const Dataset data = example_data("wine");
  const KernelMLPClassifier<RBF> net({.epochs = 5});
  Pipeline pipeline(MinMaxScaler{}, net);
  pipeline.fit(data);

  MinMaxScaler scaler;
  scaler.fit(data.features);
  KernelMLPClassifier<RBF> by_hand = net;
  by_hand.fit(scaler.transform(data.features), data.targets);
  CHECK(pipeline.decision_function(data.features) ==
        by_hand.decision_function(scaler.transform(data.features)));
}

TEST_CASE("A standardized regressor follows a change of units") {
  const Dataset data = smooth_problem(50);
  auto model = standardized(KernelMLP<RBF>({.epochs = 10}));
  model.fit(data);
  const Matrix expected = 1000 * model.predict(data).array() - 7;
  const Matrix moved = 0.01 * data.features.array() + 40;
  model.fit(moved, 1000 * data.targets.array() - 7);
  CHECK(distance(model.predict(moved), expected) < 1e-6);
}

TEST_CASE("Class labels cannot be scaled") {
  Pipeline pipeline(MinMaxScaler{}, KernelMLPClassifier<RBF>{}, {TargetScaling::standard});
  CHECK_ERROR(InvalidParameter, "target_scaling", pipeline.fit(three_class_problem(20)));
}

}  // namespace kmlp::test
