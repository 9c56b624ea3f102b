// One fit or one search of a dual model, and its predictions.
#include <kmlp/kmlp.hpp>

#include "workload.hpp"

#ifdef KMLP_HAVE_LIBSVM
#include "libsvm_peer.hpp"
#endif

namespace bench {
namespace {

template <kmlp::Model Model>
void measure(Model model, const Split& data, benchmark::UserCounters& counters) {
  using Scalar = typename Model::Scalar;
  const kmlp::RowMatrix<Scalar> train = data.train.features.cast<Scalar>();
  const kmlp::RowMatrix<Scalar> test = data.test.features.cast<Scalar>();
  decltype(model.predict(test)) predicted;
  counters["fit"] = seconds_for([&] { model.fit(train, data.train.targets); });
  counters["predict"] = seconds_for([&] { predicted = model.predict(test); });
  counters["predict_one"] = seconds_for([&] {
    for (Index row = 0; row < test.rows(); ++row) {
      benchmark::DoNotOptimize(model.predict_one(test.row(row)));
    }
  });
  counters["unconverged"] = model.report().converged() ? 0 : 1;
  counters["objective"] = model.report().objective;
  counters["score"] = score(Model::task, data.test, predicted);
}

/// A grid search with 5 folds, and the refit.
template <kmlp::Model Model>
void measure_search(const Model& model, const Workload& w, benchmark::UserCounters& counters) {
  kmlp::SearchOptions options;
  for (const auto& [name, values] : w.parameters) {
    if (name != "scaled") options.grid.push_back({name, values});
  }
  const auto measure_on = [&](const auto& searched) {
    const auto result = tune(searched, w.data.train, options);
    counters["fit"] = result.seconds;
    counters["objective"] = result.best_score();
    counters["score"] = score(Model::task, w.data.test, result.best.predict(w.data.test));
  };
  using Scaler =
      std::conditional_t<kmlp::Classifier<Model>, kmlp::MinMaxScaler, kmlp::StandardScaler>;
  w.parameters.contains("scaled") ? measure_on(kmlp::Pipeline(Scaler{}, model)) : measure_on(model);
}

template <class Scalar>
void measure_kmlp(const Workload& w, benchmark::UserCounters& counters) {
  using kmlp::RBF;
  const RBF kernel{w["gamma"]};
  if (w.model == "search-svc") {
    measure_search(kmlp::SVC<RBF, Scalar>(), w, counters);
  } else if (w.model == "search-svr") {
    measure_search(kmlp::SVR<RBF, Scalar>(), w, counters);
  } else if (w.model == "svc" && w.degree() > 0) {
    const auto other = w.degree() == 1 ? kmlp::AnyKernel(kmlp::Linear{})
                                       : kmlp::Polynomial{w.degree(), w["gamma"]};
    measure(kmlp::SVC<kmlp::AnyKernel, Scalar>(other, {.c = w["c"], .cache_mb = 1024}), w.data,
            counters);
  } else if (w.model == "nystroem") {
    const kmlp::NystroemRidgeOptions options{.centres = static_cast<int>(w["centres"]),
                                             .lambda = w["lambda"]};
    measure(kmlp::NystroemRidge<RBF, Scalar>(kernel, options), w.data, counters);
  } else if (w.model == "svc") {
    measure(kmlp::SVC<RBF, Scalar>(kernel, {.c = w["c"], .cache_mb = 1024}), w.data, counters);
  } else if (w.model == "svr") {
    const kmlp::SVROptions options{.c = w["c"], .epsilon = w["epsilon"], .cache_mb = 1024};
    measure(kmlp::SVR<RBF, Scalar>(kernel, options), w.data, counters);
  } else {
    const kmlp::KernelRidgeOptions options{.lambda = w["lambda"], .intercept = false};
    measure(kmlp::KernelRidge<RBF, Scalar>(kernel, options), w.data, counters);
  }
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) try {
  benchmark::Initialize(&argc, argv);
  const bench::Workload workload(argc, argv);
  bench::add("kmlp float", [&](auto& counters) { bench::measure_kmlp<float>(workload, counters); });
  bench::add("kmlp double",
             [&](auto& counters) { bench::measure_kmlp<double>(workload, counters); });
#ifdef KMLP_HAVE_LIBSVM
  if (workload.model == "svc" || workload.model == "svr") {
    bench::add("LIBSVM", [&](auto& counters) {
      measure_libsvm(workload, workload.data, counters);
    })->Repetitions(1);
  }
#endif
  benchmark::RunSpecifiedBenchmarks();
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
