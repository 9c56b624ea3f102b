// Trains the further methods, formulas and wrappers, and writes each with its outputs into the
// folder given. It made tests/data/further-methods. No test runs it, and it replaces no file.
#include <filesystem>
#include <iostream>
#include <string>

#include "release/fixtures.hpp"

namespace kmlp::release {
namespace {

void write_further_methods(const std::string& folder) {
  const auto write = [&]<class M>(const std::string& name, M model, const auto& problem) {
    const std::string stem = folder + "/" + name;
    if (std::filesystem::exists(stem + ".kmlp")) return;
    detail::fit_any(model, problem.samples, problem.targets, {});
    save(model, stem + ".kmlp");
    const auto saved = load<AnyModel>(stem + ".kmlp");
    Outputs outputs{{"predict", saved.predict(problem.queries)}};
    if (saved.has_probabilities()) {
      outputs["predict_proba"] = saved.predict_proba(problem.queries);
    } else if (Classifier<M>) {
      outputs["decision_function"] = saved.decision_function(problem.queries);
    }
    if (saved.has_standard_deviations())
      outputs["predict_std"] = saved.predict_std(problem.queries);
    write_outputs(outputs, stem + ".txt");
  };
  const Problems problems = make_problems();
  write("fisher", KernelFisher<RBF>(), problems.classes);
  write("ridge_classifier", KernelRidgeClassifier<RBF>(), problems.classes);
  write("neighbors", KernelNeighbors<RBF>(), problems.classes);
  write("quadratic_bayes", KernelQuadraticBayes<RBF>({.noise = 0.01}), problems.classes);
  write("gp_classifier", GaussianProcessClassifier(4.0 * RBF{}), problems.classes);
  write("sparse_gp", SparseGaussianProcess<>({.inducing = 12, .noise = 0.1}), problems.regression);
  write("kmeans", KernelKMeans<RBF>({.clusters = 3}), problems.regression);
  write("sammon", KernelSammon<RBF>(), problems.regression);
  write("cca", standardized(KernelCCA<RBF>()), problems.regression);
  write("formula", SVR(from_data(KernelFormula::parse("rbf + 2 * linear * rbf"))),
        problems.regression);
  write("calibrated", Calibrated(SVC<RBF>()), problems.classes);
  Problem<Matrix> positive = problems.regression;
  positive.targets = positive.targets.array().abs() + 1;
  write("conformal", Conformal(with_log_target(SVR<RBF>())), positive);
  write("windowed_gp", GaussianProcess<RBF>({.window = 15, .relearn_every = 50}),
        problems.regression);
  write("classifier_ensemble", Ensemble(KernelFisher<RBF>(), SVC<RBF>()), problems.classes);
  Problem<Matrix> two_classes = problems.classes;
  two_classes.targets = (two_classes.targets.array() == two_classes.targets(0, 0)).cast<double>();
  write("threshold", Calibrated(SVC<RBF>(), {.recall = 0.9}), two_classes);
  const KernelMLPOptions mapped{
      .hidden_units = 5, .epochs = 20, .curve_pieces = 4, .linear_map = true};
  write("float_mapped_classifier",
        Pipeline(RobustScaler{}, KernelMLPClassifier<Linear, Linear, float>(mapped)),
        problems.classes);
  const Problem<Matrix>& plain = problems.regression;
  write("text", KernelRidge(KernelFormula::parse("spectrum"), {.lambda = 1}),
        Problem<SparseRowMatrix<double>>{text_rows(spelled(plain.samples)), plain.targets,
                                         text_rows(spelled(plain.queries))});
}

}  // namespace
}  // namespace kmlp::release

int main(int argc, char** argv) try {
  if (argc != 2) throw kmlp::InvalidParameter("give the folder to write into");
  kmlp::release::write_further_methods(argv[1]);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
