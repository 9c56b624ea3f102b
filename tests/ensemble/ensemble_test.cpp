#include <kmlp/kmlp.hpp>

#include "contract/contract.hpp"
#include "support/gradients.hpp"

namespace kmlp::test {
namespace {

/// Predicts one feature, whatever it was fitted on.
struct FeatureEcho {
  using Samples = MatrixView<double>;
  static constexpr Task task = Task::regression;
  Index feature = 0;

  [[nodiscard]] bool is_fitted() const { return true; }
  [[nodiscard]] FitReport report() const { return {}; }
  void fit(const Samples& /*x*/, const Samples& /*y*/, const FitControl& /*control*/) const {}
  [[nodiscard]] Vector predict(const Samples& x) const { return x.matrix().col(feature); }
};

using RidgeMember = KernelRidge<AnyKernel>;

}  // namespace

TEST_CASE("The model contract holds for ensembles") {
  check_model_contract([](int threads) {
    return Ensemble({.folds = 2, .threads = threads}, RidgeMember(RBF{}, {.lambda = 0.1}),
                    RidgeMember(Linear{}, {.lambda = 0.1}));
  });
}

TEST_CASE("Stacking finds the best weights that are not negative and sum to 1") {
  const Matrix x = random_matrix(50, 3, 1);
  Ensemble model(FeatureEcho{0}, FeatureEcho{1}, FeatureEcho{2});
  model.fit(x, 0.25 * x.col(0) + 0.75 * x.col(2));
  CHECK(distance(model.weights(), column({0.25, 0, 0.75})) < 1e-9);
  model.fit(x, 3 * x.col(1) - 2 * x.col(0));
  CHECK(distance(model.weights(), column({0, 1, 0})) < 1e-9);

  // Rows count by their weights: v = sum of w y / sum of w, where the members predict 1 and 0.
  Ensemble pair({.folds = 2}, FeatureEcho{0}, FeatureEcho{1});
  pair.fit(Matrix{{1, 0}, {1, 0}, {1, 0}}, column({1, 0, 5}), {.sample_weights = {3, 1, 0}});
  CHECK(distance(pair.weights(), column({0.75, 0.25})) < 1e-12);

  Ensemble mean({.method = EnsembleMethod::average}, FeatureEcho{0}, FeatureEcho{1});
  mean.fit(x, x.col(0));
  CHECK(distance(mean.predict(x), (x.col(0) + x.col(1)) / 2) < 1e-15);
}

TEST_CASE("Stacking is not fooled by a member that only memorises its rows") {
  Dataset data = smooth_problem(150);
  data.targets += 0.3 * random_matrix(150, 1, 9);
  Ensemble model(RidgeMember(RBF{1000}, {.lambda = 1e-6}), RidgeMember(RBF{0.5}, {.lambda = 0.1}));
  model.fit(data);
  CHECK(model.weights()[1] > 0.9);
  check_input_gradient(model, Matrix{{0.3, -0.2, 0.6}});

  const auto loaded = from_bytes<AnyModel>(to_bytes(model));
  CHECK(distance(loaded.predict(data), model.predict(data)) == 0);
  CHECK(distance(loaded.input_gradient({0.3, 0, 0}), model.input_gradient({0.3, 0, 0})) == 0);
  CHECK((to_bytes(loaded) == to_bytes(model)));
  CHECK(std::get<1>(with_parameters(model, {{"1.lambda", 7}}).members()).options().lambda == 7);
}

TEST_CASE("An ensemble of classifiers averages probabilities and votes") {
  const Dataset data = three_class_problem(120);
  Ensemble model({.method = EnsembleMethod::average},
                 standardized(SVC<AnyKernel>({.probabilities = true})), SVC<AnyKernel>(Linear{}));
  model.fit(data);
  const auto& [calibrated, voter] = model.members();
  Matrix expected = calibrated.predict_proba(data) / 2;
  const ColumnVector<int> votes = voter.predict(data);
  for (Index row = 0; row < data.rows(); ++row)
    expected(row, detail::position_of(model.classes(), votes[row])) += 0.5;
  CHECK(distance(model.predict_proba(data), expected) < 1e-15);
  CHECK(accuracy(data.targets, model.predict(data)) > 0.85);

  const auto loaded = from_bytes<AnyModel>(to_bytes(model));
  CHECK(distance(loaded.predict_proba(data), model.predict_proba(data)) == 0);
  CHECK(distance(loaded.predict(data), model.predict(data)) == 0);
}

TEST_CASE("An ensemble names the member that fails") {
  Ensemble model(RidgeMember(), RidgeMember({.lambda = -1}));
  CHECK_ERROR(InvalidParameter, "member 1 of the ensemble: lambda", model.fit(smooth_problem(20)));
}

TEST_CASE("An ensemble takes a class that has a single row") {
  Vector labels = Vector::Zero(40);
  labels[17] = 1;
  const Matrix x = random_matrix(40, 2, 1);
  Ensemble model(SVC<AnyKernel>(RBF{100}, {.c = 100}), SVC<AnyKernel>(RBF{1000}, {.c = 100}));
  model.fit(x, labels);
  CHECK(accuracy(labels, model.predict(x)) == 1);
}

}  // namespace kmlp::test
