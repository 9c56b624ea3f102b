// How well the Kernel MLP, or the automatic model, learns one data set. The model argument names a
// study.
#include <kmlp/kmlp.hpp>

#include "workload.hpp"

namespace bench {
namespace {

using kmlp::AnyKernel;
using Splits = std::vector<Split>;

constexpr std::array kernel_names{"linear", "polynomial", "rbf", "tanh", "logistic"};

/// `train(data)` returns a fitted model. The score is the mean over the splits, and times are sums.
void add_model(const std::string& name, const Splits& splits, const auto& train) {
  add(name.c_str(), [&splits, train](benchmark::UserCounters& counters) {
    for (const Split& split : splits) {
      std::optional<decltype(train(split.train))> model;
      counters["fit"] += seconds_for([&] { model.emplace(train(split.train)); });
      decltype(model->predict(split.test.features)) predicted;
      double least = std::numeric_limits<double>::infinity();
      for (int run = 0; run < 5; ++run) {
        least =
            std::min(least, seconds_for([&] { predicted = model->predict(split.test.features); }));
      }
      counters["predict"] += least;
      counters["score"] +=
          score(model->task, split.test, predicted) / static_cast<double>(splits.size());
    }
  });
}

template <kmlp::Model Model>
auto fitting(const Model& blank) {
  return [blank](const Dataset& data) {
    Model model = blank;
    model.fit(data);
    return model;
  };
}

template <template <class, class, class> class Net, template <class, class> class Machine>
void add_study(const std::string& study, const Splits& splits,
               const std::map<std::string, double>& svm) {
  using Default = Net<kmlp::RBF, kmlp::Linear, double>;
  const auto named = [](const char* name) { return from_data(AnyKernel::named(name)); };
  if (study == "defaults") {
    add_model("rbf", splits, fitting(Default({.threads = 1})));
  } else if (study == "auto") {
    add_model("auto", splits, fitting(kmlp::AutoModel<Default::task>()));
  } else if (study == "tuned") {
    add_model("tuned", splits, [](const Dataset& data) { return tune(Default(), data).best; });
  } else if (study == "kernels") {
    using Any = Net<AnyKernel, AnyKernel, double>;
    for (const auto& [name, widths] : {std::pair{"rbf 0.001, fixed", kmlp::Widths::fixed},
                                       {"rbf 0.001, per_layer", kmlp::Widths::per_layer}})
      add_model(name, splits, fitting(Default(kmlp::RBF{0.001}, {.widths = widths})));
    for (const std::string name : kernel_names) {
      if (name != "rbf") add_model(name, splits, fitting(Any(named(name.c_str()), kmlp::Linear{})));
      if (name != "linear")
        add_model("rbf, " + name, splits, fitting(Any(named("rbf"), named(name.c_str()))));
    }
  } else {
    using Fast = Net<AnyKernel, AnyKernel, float>;
    add_model("SVM", splits, fitting(with_parameters(Machine<kmlp::RBF, float>(), svm)));
    for (const std::string name : {"rbf", "linear"}) {
      for (const int units : {128, 512, 1024}) {
        for (const int batch : {1, 128}) {
          const Fast net(
              named(name.c_str()), kmlp::Linear{},
              {.hidden_units = units, .epochs = 100, .weight_decay = 0, .batch_size = batch});
          add_model(name + "/" + std::to_string(units) + "/" + std::to_string(batch), splits,
                    fitting(net));
        }
      }
    }
  }
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) try {
  benchmark::Initialize(&argc, argv);
  const bench::Request request(argc, argv);
  const bench::Splits splits = request.model == "cost"
                                   ? bench::Splits{bench::load(request.folder, request.name)}
                                   : bench::standardized_splits(request.folder, request.name);
  for (std::size_t i = 0; i < splits.size(); ++i)
    bench::write_for_peers(splits[i], request.prefix + std::to_string(i));
  std::map<std::string, double> svm;
  for (const auto& [name, values] : request.parameters) svm[name] = values.front();
  if (bench::is_regression(request.name)) {
    bench::add_study<kmlp::KernelMLP, kmlp::SVR>(request.model, splits, svm);
  } else {
    bench::add_study<kmlp::KernelMLPClassifier, kmlp::SVC>(request.model, splits, svm);
  }
  benchmark::RunSpecifiedBenchmarks();
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
