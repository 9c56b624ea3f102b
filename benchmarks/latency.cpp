// The time of one prediction, as a control loop sees it, beside fann_run and svm_predict.
// Usage: bench_latency FOLDER "" MODEL DATA NAME=VALUE...
#include <algorithm>
#include <kmlp/kmlp.hpp>

#include "workload.hpp"

#ifdef KMLP_HAVE_FANN
#include <floatfann.h>
#endif
#ifdef KMLP_HAVE_LIBSVM
#include "libsvm_peer.hpp"
#endif

namespace {

using kmlp::Index;

/// Times each call of `predict(row)` by itself. The clock's own median time is taken off.
void add_latency(const char* name, Index rows, const std::function<void(Index)>& predict) {
  const auto sorted_times = [rows](const std::function<void(Index)>& call) {
    constexpr double most_seconds = 0.3;
    constexpr Index most_calls = 100'000;
    std::vector<double> times;
    times.reserve(most_calls);
    double total = 0;
    while (total < most_seconds && std::ssize(times) < most_calls) {
      times.push_back(bench::seconds_for([&, row = std::ssize(times) % rows] { call(row); }));
      total += times.back();
    }
    std::sort(times.begin(), times.end());
    return times;
  };
  bench::add(name, [=](benchmark::UserCounters& counters) {
    const std::vector<double> idle = sorted_times([](Index /*row*/) {});
    const std::vector<double> times = sorted_times(predict);
    // The clock ticks too coarsely for a short call, so a quantile is the mean of those around it.
    const auto quantile = [](const std::vector<double>& sorted, double share, double half_width) {
      const auto at = [&](double q) {
        return sorted.begin() + static_cast<Index>(q * static_cast<double>(sorted.size()));
      };
      return std::accumulate(at(share - half_width), at(share + half_width), 0.0) /
             static_cast<double>(at(share + half_width) - at(share - half_width));
    };
    counters["median"] = quantile(times, 0.5, 0.25) - quantile(idle, 0.5, 0.25);
    counters["p99"] = quantile(times, 0.99, 0.002) - quantile(idle, 0.5, 0.25);
  });
}

/// The classifier bare, in a pipeline, and in an `AnyModel` that was loaded from that pipeline.
template <class M>
void add_three_forms(const M& unfitted, const bench::Split& data) {
  const auto pipeline = std::make_shared<kmlp::Pipeline<kmlp::StandardScaler, M>>(
      kmlp::StandardScaler({.unit_variance = false}), unfitted);
  pipeline->fit(data.train);
  const auto any = kmlp::from_bytes<kmlp::AnyModel>(kmlp::to_bytes(*pipeline));
  const kmlp::RowMatrix<double> raw = data.test.features;
  const kmlp::RowMatrix<float> scaled =
      pipeline->transformer().transform(raw).template cast<float>();
  add_latency("bare", raw.rows(), [=](Index i) {
    benchmark::DoNotOptimize(pipeline->model().predict_one(scaled.row(i)));
  });
  add_latency("pipeline", raw.rows(),
              [=](Index i) { benchmark::DoNotOptimize(pipeline->predict_one(raw.row(i))); });
  add_latency("AnyModel", raw.rows(),
              [=](Index i) { benchmark::DoNotOptimize(any.predict_one(raw.row(i))); });
}

/// Logistic units in both layers, which are FANN's sigmoids.
void add_network_latency(const bench::Workload& workload) {
  kmlp::KernelMLPOptions options = kmlp::KernelMLPOptions::paper();
  options.hidden_units = static_cast<int>(workload["units"]);
  options.epochs = 2;
  add_three_forms(kmlp::KernelMLPClassifier<kmlp::Linear, kmlp::Linear, float>(options),
                  workload.data);
#ifdef KMLP_HAVE_FANN
  const auto x =
      std::make_shared<kmlp::RowMatrix<float>>(workload.data.test.features.cast<float>());
  const std::set<double> classes(workload.data.train.targets.begin(),
                                 workload.data.train.targets.end());
  const std::shared_ptr<fann> net(fann_create_standard(3, static_cast<unsigned>(x->cols()),
                                                       static_cast<unsigned>(*options.hidden_units),
                                                       static_cast<unsigned>(classes.size())),
                                  fann_destroy);
  fann_set_activation_function_hidden(net.get(), FANN_SIGMOID);
  fann_set_activation_function_output(net.get(), FANN_SIGMOID);
  add_latency("peer", x->rows(),
              [=](Index i) { benchmark::DoNotOptimize(fann_run(net.get(), &(*x)(i, 0))); });
#endif
}

void add_svc_latency(const bench::Workload& workload) {
  add_three_forms(kmlp::SVC<kmlp::RBF, float>(kmlp::RBF{workload["gamma"]}, {.c = workload["c"]}),
                  workload.data);
#ifdef KMLP_HAVE_LIBSVM
  const auto machine = std::make_shared<bench::LibsvmMachine>(workload, workload.data.train);
  const auto queries = std::make_shared<bench::Nodes<svm_node>>(workload.data.test.features);
  add_latency("peer", workload.data.test.rows(),
              [=](Index i) { benchmark::DoNotOptimize(machine->predict(queries->pointers[i])); });
#endif
}

}  // namespace

int main(int argc, char** argv) try {
  benchmark::Initialize(&argc, argv);
  const bench::Workload workload(argc, argv);
  workload.model == "mlp" ? add_network_latency(workload) : add_svc_latency(workload);
  benchmark::RunSpecifiedBenchmarks();
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
