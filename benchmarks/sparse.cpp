// One fit of a support vector classifier on sparse rows, and its predictions.
#include <algorithm>
#include <array>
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

template <class Scalar, class Kernel>
auto measure_svc(Kernel kernel, const kmlp::SVCOptions& options, const SparseSplit& data,
                 benchmark::UserCounters& counters) {
  kmlp::SVC<Kernel, Scalar> model(kernel, options);
  kmlp::ColumnVector<int> predicted;
  counters["fit"] = seconds_for([&] { model.fit(data.train); });
  counters["predict"] = seconds_for([&] { predicted = model.predict(data.test); });
  counters["objective"] = model.report().objective;
  counters["score"] = kmlp::accuracy(data.test.targets, predicted);
  return model;
}

/// Its objective is the primal one, |w|^2 / 2 + C times the sum of the hinge losses.
template <class Scalar>
void measure_linear(const Request& request, const SparseSplit& data, double tolerance,
                    benchmark::UserCounters& counters) {
  const auto model = measure_svc<Scalar>(
      kmlp::Linear{}, {.c = request["c"], .tolerance = tolerance}, data, counters);
  // The dual objective is |w|^2 / 2 - sum |c_i|.
  double primal = model.report().objective + model.coefficients().cwiseAbs().sum();
  const auto f = model.decision_function(data.train.features);
  for (Index i = 0; i < f.rows(); ++i) {
    const double y = data.train.targets[i] == model.pairs()[0].first ? 1 : -1;
    primal += request["c"] * std::max(0.0, 1 - y * f(i, 0));
  }
  counters["objective"] = primal;
}

/// Solvers measure their tolerances differently. So each gets the loosest one at which its primal
/// objective is within 0.1% of what it reaches at the tightest.
void add_near_optimum(const std::string& name,
                      const std::function<void(double, benchmark::UserCounters&)>& measure) {
  constexpr double distance = 0.001;
  constexpr std::array tolerances{1.0,  0.5,   0.2,   0.1,   0.05,  0.02,
                                  0.01, 0.005, 0.002, 0.001, 0.0001};
  const auto objective = [&](double tolerance) -> double {
    benchmark::UserCounters counters;
    measure(tolerance, counters);
    return counters["objective"];
  };
  const double optimum = objective(tolerances.back());
  const double chosen = *std::find_if(
      tolerances.begin(), tolerances.end() - 1,
      [&](double tolerance) { return objective(tolerance) <= (1 + distance) * optimum; });
  std::ostringstream label;
  label << name << " at " << chosen;
  add(label.str().c_str(), [=](auto& counters) { measure(chosen, counters); });
}

void add_linear(const Request& request, const SparseSplit& data) {
  add_near_optimum("kmlp float", [&](double tolerance, auto& counters) {
    measure_linear<float>(request, data, tolerance, counters);
  });
  add_near_optimum("kmlp double", [&](double tolerance, auto& counters) {
    measure_linear<double>(request, data, tolerance, counters);
  });
  add("kmlp default at 0.001", [&](auto& counters) {
    measure_linear<double>(request, data, kmlp::SVCOptions{}.tolerance, counters);
  });
#ifdef KMLP_HAVE_LIBLINEAR
  add_near_optimum("LIBLINEAR", [&](double tolerance, auto& counters) {
    measure_liblinear(request, data, tolerance, counters);
  });
#endif
}

void add_rbf(const Request& request, const SparseSplit& data) {
  const kmlp::RBF kernel{request["gamma"]};
  const kmlp::SVCOptions options{.c = request["c"], .cache_mb = 1024};
  add("kmlp float",
      [=, &data](auto& counters) { measure_svc<float>(kernel, options, data, counters); });
  add("kmlp double",
      [=, &data](auto& counters) { measure_svc<double>(kernel, options, data, counters); });
#ifdef KMLP_HAVE_LIBSVM
  add("LIBSVM", [&](auto& counters) { measure_libsvm(request, data, counters); })->Repetitions(1);
#endif
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) try {
  benchmark::Initialize(&argc, argv);
  const bench::Request request(argc, argv);
  const auto data = bench::load_sparse(request);
  request.degree() == 1 ? bench::add_linear(request, data) : bench::add_rbf(request, data);
  benchmark::RunSpecifiedBenchmarks();
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
