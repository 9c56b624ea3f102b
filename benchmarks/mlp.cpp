// The time to learn one pattern under the paper's protocol, beside FANN.
// Usage: bench_mlp FOLDER [FOLDER OF FASHION-MNIST]
#include <benchmark/benchmark.h>

#include <algorithm>
#include <filesystem>
#include <kmlp/kmlp.hpp>
#include <memory>
#include <numeric>
#include <random>
#include <set>

#ifdef KMLP_HAVE_FANN
#include <floatfann.h>
#endif

#include "../examples/paper_table.hpp"
#include "fashion.hpp"

namespace {

using namespace kmlp;

/// Patterns learned in one timed stretch, and before the stretches that count as late.
constexpr Index stretch = 100'000;
constexpr Index long_training = 10'000'000;

struct Problem {
  std::string name;
  RowMatrix<float> samples;
  RowMatrix<float> targets;  ///< 1-of-c.

  [[nodiscard]] int epochs_for(Index patterns) const {
    return static_cast<int>(std::max<Index>(16, patterns / samples.rows()));
  }
};

/// The real set if the folder has it, else one of its shape with a random linear rule.
Problem make_problem(const std::filesystem::path& folder, const std::string& name, Index features,
                     Index classes) {
  Dataset data{RowMatrix<double>::Random(5000, features), ColumnVector<double>(5000)};
  const RowMatrix<double> scores =
      data.features.lazyProduct(RowMatrix<double>::Random(features, classes).eval());
  for (Index row = 0; row < data.rows(); ++row) {
    Index largest = 0;
    scores.row(row).maxCoeff(&largest);
    data.targets[row] = static_cast<double>(largest);
  }
  std::string label = name + "-shaped";
  for (const std::string& file : {name + "_train.csv", name + ".csv"}) {
    if (!exists(folder / file)) continue;
    data = read_csv(folder / file);
    label = name;
  }
  MinMaxScaler scaler;
  scaler.fit(data.features);
  Problem problem{label, scaler.transform(data.features).cast<float>(),
                  RowMatrix<float>::Zero(data.rows(), classes)};
  const std::set<double> labels(data.targets.begin(), data.targets.end());
  for (Index row = 0; row < data.rows(); ++row) {
    problem.targets(row, std::distance(labels.begin(), labels.find(data.targets[row]))) = 1;
  }
  return problem;
}

/// Times `learn`, which takes `patterns` steps and returns the mean loss.
void add(
    const std::string& name, Index patterns, const std::function<double()>& learn,
    const std::function<void()>& prepare = [] {}) {
  const auto body = [=](benchmark::State& state) {
    prepare();
    for ([[maybe_unused]] const auto iteration : state) state.counters["loss"] = learn();
    state.counters["patterns"] = static_cast<double>(patterns);
  };
  benchmark::RegisterBenchmark(name.c_str(), body)->Iterations(1)->Unit(benchmark::kNanosecond);
}

KernelMLPOptions paper_protocol(int epochs) {
  KernelMLPOptions options = KernelMLPOptions::paper();
  options.epochs = epochs;
  options.tolerance = 0;
  options.threads = 1;
  return options;
}

template <class Scalar, class Kernel>
void add_kmlp(const Problem& problem, const Kernel& kernel) {
  struct Fixture {
    RowMatrix<Scalar> samples;
    RowMatrix<Scalar> targets;
    KernelMLP<Kernel, Linear, Scalar> early;
    KernelMLP<Kernel, Linear, Scalar> late;
  };
  const int epochs = problem.epochs_for(stretch);
  const KernelMLPOptions options = paper_protocol(epochs);
  const KernelMLPOptions late_options = paper_protocol(
      std::min(*KernelMLPOptions::paper().epochs, problem.epochs_for(long_training)));
  const auto f = std::make_shared<Fixture>(Fixture{
      problem.samples.cast<Scalar>(), problem.targets.cast<Scalar>(),
      decltype(Fixture::early)(kernel, options), decltype(Fixture::late)(kernel, late_options)});

  const std::string name = problem.name + (std::same_as<Scalar, float> ? "/float/" : "/double/") +
                           std::string(Kernel::name);
  const Index patterns = epochs * problem.samples.rows();
  add(name + "/early", patterns, [f] { return f->early.fit(f->samples, f->targets).objective; });
  const auto go_on = [f, epochs] {
    for (int epoch = 0; epoch < epochs; ++epoch) f->late.partial_fit(f->samples, f->targets);
    return f->late.report().objective;
  };
  add(name + "/late", patterns, go_on, [f] {
    if (!f->late.is_fitted()) f->late.fit(f->samples, f->targets);
  });
}

template <class Scalar>
void add_five_kernels(const Problem& problem, const PaperRow& paper) {
  const auto& p = paper.parameter;
  add_kmlp<Scalar>(problem, Linear{});
  add_kmlp<Scalar>(problem, Polynomial{.degree = static_cast<int>(p[1])});
  add_kmlp<Scalar>(problem, RBF{p[2]});
  add_kmlp<Scalar>(problem, Tanh{p[3]});
  add_kmlp<Scalar>(problem, Logistic{p[4]});
}

/// Ten folds of `cross_validate` on one core.
void add_folds(const Problem& problem) {
  constexpr int folds = 10;
  const int epochs = problem.epochs_for(stretch / 2);
  const KernelMLP<Linear, Linear, float> network(Linear{}, paper_protocol(epochs));
  add(problem.name + "/float/linear/folds", (folds - 1) * problem.samples.rows() * epochs, [=] {
    return cross_validate(network, problem.samples, problem.targets, {.folds = folds, .threads = 1})
        .mean;
  });
}

/// A wide network, with the default learning rates.
template <class Kernel>
void add_fashion(const std::filesystem::path& folder) {
  constexpr int epochs = 5;
  const Dataset train = bench::fashion_images(folder, "train", 10'000);
  const Dataset test = bench::fashion_images(folder, "t10k", 5'000);
  const RowMatrix<float> samples = train.features.cast<float>();
  const auto body = [=](benchmark::State& state) {
    KernelMLPClassifier<Kernel, Linear, float> network(
        {.hidden_units = 256, .epochs = epochs, .batch_size = 1, .threads = 1});
    for ([[maybe_unused]] const auto iteration : state) network.fit(samples, train.targets);
    state.counters["patterns"] = static_cast<double>(epochs * train.rows());
    state.counters["score"] = accuracy(test.targets, network.predict(test.features));
  };
  const std::string name = "fashion/" + std::string(Kernel::name);
  benchmark::RegisterBenchmark(name.c_str(), body)->Iterations(1)->Unit(benchmark::kNanosecond);
}

/// The same network in FANN: its sigmoid of steepness 0.5 is the logistic function.
void add_fann([[maybe_unused]] const Problem& given) {
#ifdef KMLP_HAVE_FANN
  const int epochs = given.epochs_for(stretch);
  const std::string name = given.name + "/fann/linear/early";
  add(name, epochs * given.samples.rows(), [problem = given, epochs]() mutable {
    const auto features = static_cast<unsigned>(problem.samples.cols());
    const auto outputs = static_cast<unsigned>(problem.targets.cols());
    fann* net = fann_create_standard(3, features, 2 * (features + 1), outputs);
    fann_set_training_algorithm(net, FANN_TRAIN_INCREMENTAL);
    fann_set_train_error_function(net, FANN_ERRORFUNC_LINEAR);
    fann_set_activation_function_hidden(net, FANN_SIGMOID);
    fann_set_activation_function_output(net, FANN_SIGMOID);
    fann_set_learning_rate(net, 0.2F);
    std::vector<Index> order(problem.samples.rows());
    std::iota(order.begin(), order.end(), 0);
    std::mt19937_64 random;
    for (int epoch = 0; epoch < epochs; ++epoch) {
      fann_reset_MSE(net);
      std::shuffle(order.begin(), order.end(), random);
      for (const Index i : order) fann_train(net, &problem.samples(i, 0), &problem.targets(i, 0));
    }
    const double loss = fann_get_MSE(net) * static_cast<double>(outputs) / 2;
    fann_destroy(net);
    return loss;
  });
#endif
}

}  // namespace

int main(int argc, char** argv) try {
  benchmark::Initialize(&argc, argv);
  const std::filesystem::path folder = argc > 1 ? argv[1] : ".";
  const std::map<std::string_view, std::pair<Index, Index>> shapes{
      {"shuttle", {9, 7}}, {"pendigits", {16, 10}}, {"satimage", {36, 6}}, {"sonar", {60, 2}}};
  for (const PaperRow& paper : paper_table) {
    if (!shapes.contains(paper.data_set)) continue;
    const auto [features, classes] = shapes.at(paper.data_set);
    const Problem problem = make_problem(folder, std::string(paper.data_set), features, classes);
    add_fann(problem);
    add_five_kernels<float>(problem, paper);
    add_five_kernels<double>(problem, paper);
    add_folds(problem);
  }
  if (argc > 2) {
    add_fashion<Linear>(argv[2]);
    add_fashion<RBF>(argv[2]);
  }
  benchmark::RunSpecifiedBenchmarks();
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
