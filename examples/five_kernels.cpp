// Trains the paper's network with each of the five kernels on Landsat images of six kinds of soil.
#include <cstdio>
#include <exception>
#include <kmlp/kmlp.hpp>
#include <string>

namespace {

using namespace kmlp;

template <class Kernel>
double train_and_test(const Kernel& kernel, const Dataset& train, const Dataset& test) {
  KernelMLPOptions options = KernelMLPOptions::paper();
  options.epochs = 2000;  // the paper runs 10000
  Pipeline model(MinMaxScaler{}, KernelMLPClassifier<Kernel, Linear, float>(kernel, options));

  const std::string name(Kernel::name);
  const auto show = [&](const Progress& progress) {
    if (progress.iterations % 100 != 0) return;
    std::fprintf(stderr, "\r%-10s %3.0f%%  loss %.4f", name.c_str(), 100 * progress.fraction,
                 progress.objective);
  };
  const FitReport report = model.fit(train, {.progress = show});
  std::fprintf(stderr, "  %.1f s\n", report.seconds);
  return accuracy(test.targets, model.predict(test));
}

}  // namespace

int main() try {
  const Dataset train = read_csv(KMLP_EXAMPLE_DATA "/satimage_train.csv");
  const Dataset test = read_csv(KMLP_EXAMPLE_DATA "/satimage_test.csv");
  std::printf("Statlog Landsat Satellite (A. Srinivasan, UCI): %td training rows, %td test rows\n",
              train.rows(), test.rows());
  std::fflush(stdout);

  const std::array accuracies{train_and_test(Linear{}, train, test),
                              train_and_test(Polynomial{.degree = 3}, train, test),
                              train_and_test(RBF{.gamma = 0.7}, train, test),
                              train_and_test(Tanh{.gamma = 0.2}, train, test),
                              train_and_test(Logistic{.gamma = 0.075}, train, test)};

  std::printf("\n%-14s", "kernel");
  for (const char* name : {"linear", "polynomial", "rbf", "tanh", "logistic"}) {
    std::printf("%12s", name);
  }
  std::printf("\n%-14s", "test accuracy");
  for (const double value : accuracies) std::printf("%12.4f", value);
  std::printf("\n");
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
