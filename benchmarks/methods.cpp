// One fit of a Gaussian process or of kernel PCA, and its predictions.
#include <kmlp/decomposition/kernel_pca.hpp>
#include <kmlp/regression/gaussian_process.hpp>

#include "workload.hpp"

namespace bench {
namespace {

void measure_gp(const Workload& w, benchmark::UserCounters& counters) {
  const kmlp::PerFeature kernel(kmlp::RBF::from_sigma(1));
  kmlp::GaussianProcess gp(1.0 * kernel,
                           {.noise = w["noise"], .learn = kmlp::Learn::all, .fixed = {"gamma"}});
  kmlp::ColumnVector<double> predicted;
  counters["fit"] = seconds_for([&] { gp.fit(w.data.train); });
  counters["predict"] = seconds_for([&] { predicted = gp.predict(w.data.test.features); });
  counters["objective"] = gp.log_marginal_likelihood();
  counters["score"] = score(gp.task, w.data.test, predicted);
}

/// The objective is the sum of the eigenvalues, and the score the mean size of a test projection.
template <class Scalar>
void measure_pca(const Workload& w, benchmark::UserCounters& counters) {
  kmlp::KernelPCA<kmlp::RBF, Scalar> pca(kmlp::RBF{w["gamma"]},
                                         {.components = static_cast<int>(w["components"])});
  kmlp::RowMatrix<Scalar> projections;
  counters["fit"] = seconds_for([&] { pca.fit(w.data.train.features); });
  counters["predict"] = seconds_for([&] { projections = pca.transform(w.data.test.features); });
  counters["objective"] = std::reduce(pca.eigenvalues().begin(), pca.eigenvalues().end());
  counters["score"] = projections.cwiseAbs().mean();
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) try {
  benchmark::Initialize(&argc, argv);
  const bench::Workload workload(argc, argv);
  if (workload.model == "gp") {
    bench::add("kmlp double", [&](auto& counters) { bench::measure_gp(workload, counters); });
  } else {
    bench::add("kmlp float",
               [&](auto& counters) { bench::measure_pca<float>(workload, counters); });
    bench::add("kmlp double",
               [&](auto& counters) { bench::measure_pca<double>(workload, counters); });
  }
  benchmark::RunSpecifiedBenchmarks();
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
