#pragma once
// One small instance of every model, for the tests that treat them all alike. It needs no Catch2.
#include <kmlp/detail/util/random.hpp>
#include <kmlp/kmlp.hpp>
#include <string>

namespace kmlp::test {

/// Three features in [-1, 1]. The target is a smooth function of them, or its class out of three.
inline Dataset problem_for(Task task, Index rows, std::uint64_t seed) {
  detail::Random random{seed};
  Dataset data{.features = RowMatrix<double>(rows, 3), .targets = ColumnVector<double>(rows)};
  for (Index row = 0; row < rows; ++row) {
    for (Index j = 0; j < 3; ++j) data.features(row, j) = random.uniform(-1, 1);
    if (task == Task::classification) {
      data.targets[row] = static_cast<double>(row % 3);
      data.features(row, row % 3) += 1.5;
    } else {
      data.targets[row] = std::sin(2 * data.features(row, 0)) + data.features(row, 1) / 2 +
                          random.uniform(-0.1, 0.1);
    }
  }
  return data;
}

/// The most telling output that the model has, as one list.
template <class M>
std::vector<double> outputs_of_any_model(const M& model, const RowMatrix<double>& x) {
  const auto outputs = [&] {
    if constexpr (M::name == "KernelNeighbors") {
      return model.predict_proba(x);
    } else if constexpr (Classifier<M> || M::task == Task::novelty_detection) {
      return model.decision_function(x);
    } else {
      return model.predict(x);
    }
  }();
  return {outputs.data(), outputs.data() + outputs.size()};
}

/// Calls `visit(name, unfitted model)`.
void for_every_model(const auto& visit) {
  visit("SVC", SVC<RBF>({.probabilities = true}));
  visit("NuSVC", NuSVC<RBF>());
  visit("SVR", SVR<RBF>());
  visit("NuSVR", NuSVR<RBF>());
  visit("OneClassSVM", OneClassSVM<RBF>());
  visit("KernelRidge", KernelRidge<RBF>({.leave_one_out = true}));
  visit("NystroemRidge", NystroemRidge<RBF>({.centres = 8}));
  visit("NystroemRidgeClassifier", NystroemRidgeClassifier<RBF>({.centres = 8}));
  visit("RBFNetwork", RBFNetwork<RBF>({.centres = 5}));
  visit("GaussianProcess", GaussianProcess<>({.restarts = 0, .max_iterations = 3}));
  visit("KernelPCA", KernelPCA<RBF>({.components = 2}));
  visit("KernelCCA", KernelCCA<RBF>());
  visit("Nystroem", Nystroem<RBF>({.centres = 5}));
  visit("KernelMLP", KernelMLP<RBF>({.hidden_units = 4, .epochs = 3}));
  visit("KernelMLPClassifier", KernelMLPClassifier<RBF>({.hidden_units = 4, .epochs = 3}));
  visit("KernelPerceptron", KernelPerceptron<RBF>({.epochs = 3}));
  visit("KernelAdaline", KernelAdaline<RBF>({.epochs = 3}));
  visit("KernelMLP with an input map", KernelMLP<RBF>({.hidden_units = 4,
                                                       .epochs = 2,
                                                       .curve_pieces = 2,
                                                       .linear_map = true,
                                                       .linear_path = true}));
  visit("RecursiveFeatureMachine", RecursiveFeatureMachine<RBF>({.rounds = 1, .lambda = 0.1}));
  visit("KernelFisher", KernelFisher<RBF>({.mu = 0.1}));
  visit("KernelRidgeClassifier", KernelRidgeClassifier<RBF>({.lambda = 0.1}));
  visit("KernelNeighbors", KernelNeighbors<RBF>());
  visit("KernelQuadraticBayes", KernelQuadraticBayes<RBF>({.noise = 0.1}));
  visit("GaussianProcessClassifier", GaussianProcessClassifier<>({.max_iterations = 0}));
  visit("SparseGaussianProcess", SparseGaussianProcess<>({.inducing = 5, .max_iterations = 1}));
  visit("KernelKMeans", KernelKMeans<RBF>({.clusters = 2, .starts = 2}));
  visit("KernelSammon", KernelSammon<RBF>({.max_iterations = 2}));
  visit("Pipeline", standardized(KernelMLP<RBF>({.hidden_units = 4, .epochs = 3})));
}

}  // namespace kmlp::test
