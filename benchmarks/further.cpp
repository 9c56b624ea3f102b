// One fit and the predictions of a further classifier, of k-means, of a Sammon map or of a sparse
// Gaussian process, in double. The parameter "setting" is the one option that the model is given.
#include <kmlp/kmlp.hpp>

#include "workload.hpp"

namespace bench {
namespace {

using benchmark::UserCounters;

template <class Model>
void measure_classifier(Model model, const Workload& w, UserCounters& counters) {
  kmlp::ColumnVector<int> predicted;
  counters["fit"] = seconds_for([&] { model.fit(w.data.train); });
  counters["predict"] = seconds_for([&] { predicted = model.predict(w.data.test.features); });
  counters["score"] = score(Model::task, w.data.test, predicted);
}

/// The score is the objective, which is better if it is lower.
template <class Model>
void measure_unsupervised(Model model, const Workload& w, UserCounters& counters) {
  counters["fit"] = seconds_for([&] { model.fit(w.data.train.features); });
  counters["score"] = model.report().objective;
}

void measure_sparse_gp(const Workload& w, UserCounters& counters) {
  constexpr double deviations_for_95_percent = 1.96;
  auto model = kmlp::standardized(kmlp::SparseGaussianProcess<>());
  kmlp::ColumnVector<double> mean;
  counters["fit"] = seconds_for([&] { model.fit(w.data.train); });
  counters["predict"] = seconds_for([&] { mean = model.predict(w.data.test.features); });
  counters["score"] = score(model.task, w.data.test, mean);
  const kmlp::ColumnVector<double> reach =
      deviations_for_95_percent * model.predict_std(w.data.test.features, kmlp::Noise::included);
  counters["coverage"] =
      ((mean - w.data.test.targets).array().abs() <= reach.array()).cast<double>().mean();
}

void measure(const Workload& w, UserCounters& counters) {
  using namespace kmlp;
  if (w.model == "sparse-gp") return measure_sparse_gp(w, counters);
  const kmlp::RBF kernel{w["gamma"]};
  const double setting = w["setting"];
  const auto count = static_cast<int>(setting);
  if (w.model == "fisher") measure_classifier(KernelFisher(kernel, {.mu = setting}), w, counters);
  if (w.model == "ridge")
    measure_classifier(KernelRidgeClassifier(kernel, {.lambda = setting, .intercept = false}), w,
                       counters);
  if (w.model == "neighbors")
    measure_classifier(KernelNeighbors(kernel, {.neighbors = count}), w, counters);
  if (w.model == "quadratic-bayes")
    measure_classifier(KernelQuadraticBayes(kernel, {.noise = setting}), w, counters);
  if (w.model == "gp") measure_classifier(GaussianProcessClassifier(setting * kernel), w, counters);
  if (w.model == "kmeans")
    measure_unsupervised(KernelKMeans(kernel, {.clusters = count}), w, counters);
  if (w.model == "sammon")
    measure_unsupervised(KernelSammon(kernel, {.components = count}), w, counters);
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) try {
  benchmark::Initialize(&argc, argv);
  const bench::Workload workload(argc, argv);
  bench::add("kmlp", [&](auto& counters) { bench::measure(workload, counters); });
  benchmark::RunSpecifiedBenchmarks();
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
