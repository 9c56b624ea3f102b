// One fit of a support vector classifier on sparse rows, and its predictions.
#include <kmlp/kernels/rbf.hpp>
#include <kmlp/svm/svc.hpp>
#include <sstream>

#include "workload.hpp"
#ifdef KMLP_HAVE_LIBSVM
#include "libsvm_peer.hpp"
#endif
#ifdef KMLP_HAVE_LIBLINEAR
#include "liblinear_peer.hpp"
#endif

namespace bench {
namespace {

using SparseSplit = BasicSplit<kmlp::SparseDataset>;

SparseSplit load_sparse(const Request& request) {
  if (request.name == "generated-text") return {documents(20'000, 1), documents(5'000, 2)};
  return {kmlp::read_sparse_libsvm(request.folder + "/a9a_train.libsvm", {.features = 123}),
          kmlp::read_sparse_libsvm(request.folder + "/a9a_test.libsvm", {.features = 123})};
}

template <class Scalar>
void measure_sparse(const Request& request, const SparseSplit& data,
                    benchmark::UserCounters& counters) {
  const auto measure_with = [&]<class Kernel>(Kernel kernel) {
    kmlp::SVC<Kernel, Scalar> model(kernel, {.c = request["c"], .cache_mb = 1024});
    kmlp::ColumnVector<int> predicted;
    counters["fit"] = seconds_for([&] { model.fit(data.train); });
    counters["predict"] = seconds_for([&] { predicted = model.predict(data.test); });
    counters["objective"] = model.report().objective;
    counters["score"] = kmlp::accuracy(data.test.targets, predicted);
  };
  request.degree() == 1 ? measure_with(kmlp::Linear{}) : measure_with(kmlp::RBF{request["gamma"]});
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) try {
  benchmark::Initialize(&argc, argv);
  const bench::Request request(argc, argv);
  const auto data = bench::load_sparse(request);
  bench::add("kmlp float",
             [&](auto& counters) { bench::measure_sparse<float>(request, data, counters); });
  bench::add("kmlp double",
             [&](auto& counters) { bench::measure_sparse<double>(request, data, counters); });
#ifdef KMLP_HAVE_LIBSVM
  if (request.degree() != 1)
    bench::add("LIBSVM", [&](auto& counters) {
      measure_libsvm(request, data, counters);
    })->Repetitions(1);
#endif
#ifdef KMLP_HAVE_LIBLINEAR
  for (const double tolerance : {0.1, 0.001}) {  // its own default, and kmlp's
    if (request.degree() != 1) break;
    std::ostringstream name;
    name << "LIBLINEAR -e " << tolerance;
    bench::add(name.str().c_str(), [&, tolerance](auto& counters) {
      measure_liblinear(request, data, tolerance, counters);
    });
  }
#endif
  benchmark::RunSpecifiedBenchmarks();
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
