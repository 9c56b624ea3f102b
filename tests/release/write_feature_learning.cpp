// Trains the models that learn their own features, and writes each with its outputs into the folder
// given. It made tests/data/feature-learning. No test runs it, and it replaces no file.
#include <filesystem>
#include <iostream>
#include <string>

#include "release/fixtures.hpp"

namespace kmlp::release {
namespace {

void write_feature_learning(const std::string& folder) {
  const auto write = [&](const std::string& name, auto model, const Problem<Matrix>& problem) {
    const std::string stem = folder + "/" + name;
    if (std::filesystem::exists(stem + ".kmlp")) return;
    model.fit(problem.samples, problem.targets);
    save(model, stem + ".kmlp");
    Outputs outputs{{"predict", in_double(model.predict(problem.queries))}};
    if constexpr (Classifier<decltype(model)>)
      outputs["predict_proba"] = in_double(model.predict_proba(problem.queries));
    write_outputs(outputs, stem + ".txt");
  };
  using K = AnyKernel;
  const Problems problems = make_problems();
  const KernelMLPOptions mapped{.hidden_units = 11,
                                .epochs = 20,
                                .curve_pieces = 4,
                                .linear_map = true,
                                .map_rank = 2,
                                .linear_path = true};
  write("mapped_mlp", Pipeline(RobustScaler{}, KernelMLP<K, K>(RBF{}, Linear{}, mapped)),
        problems.regression);
  write("rfm", Pipeline(RankScaler{}, RecursiveFeatureMachine<>({.local_rows = 20})),
        problems.regression);
  write("rfm_classifier", RecursiveFeatureMachineClassifier<>({.metric_shape = MetricShape::full}),
        problems.classes);
  write("ensemble", Ensemble(SVR<K>(), KernelRidge<K>()), problems.regression);
  write("auto_regressor", AutoRegressor({.networks = 1}), problems.regression);
  write("auto_classifier", AutoClassifier({.networks = 1}), problems.classes);
}

}  // namespace
}  // namespace kmlp::release

int main(int argc, char** argv) try {
  if (argc != 2) throw kmlp::InvalidParameter("give the folder to write into");
  kmlp::release::write_feature_learning(argv[1]);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
