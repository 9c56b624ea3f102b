// Trains a Kernel MLP with each of the five kernels on Landsat images of six kinds of soil: as the
// paper does, with kmlp's defaults, and with a learned input map.
#include <unistd.h>

#include <cstdio>
#include <exception>
#include <kmlp/io/csv.hpp>
#include <kmlp/kernels/logistic.hpp>
#include <kmlp/kernels/polynomial.hpp>
#include <kmlp/kernels/rbf.hpp>
#include <kmlp/kernels/tanh.hpp>
#include <kmlp/neural/kernel_mlp_classifier.hpp>
#include <kmlp/preprocessing/pipeline.hpp>
#include <kmlp/preprocessing/robust_scalers.hpp>
#include <kmlp/selection/metrics.hpp>
#include <string>

namespace {

using namespace kmlp;

/// Fits the model, and prints its accuracy on the test rows and the time that the fit took.
void print_cell(Model auto model, const Dataset& train, const Dataset& test) {
  // The percentage is written at the cursor, which then moves back for the result.
  const auto show = [](const Progress& progress) {
    std::printf("%15.0f%%\033[16D", 100 * progress.fraction);
    std::fflush(stdout);
  };
  FitControl control;
  if (isatty(STDOUT_FILENO) != 0) control.progress = show;
  const FitReport report = model.fit(train, control);
  std::printf("%11.3f %5.1f s", accuracy(test.targets, model.predict(test)), report.seconds);
}

/// `of_paper` has the paper's parameter. The other two networks choose their own.
template <class Kernel>
void print_row(const Kernel& of_paper, const Dataset& train, const Dataset& test) {
  using Network = KernelMLPClassifier<Kernel, Linear, float>;
  KernelMLPOptions paper = KernelMLPOptions::paper();
  paper.epochs = 2000;  // the paper runs 10000

  std::printf("%-10s", std::string(Kernel::name).c_str());
  print_cell(Pipeline(MinMaxScaler{}, Network(of_paper, paper)), train, test);
  print_cell(standardized(Network{}), train, test);
  print_cell(Pipeline(RobustScaler{}, Network(KernelMLPOptions::accurate())), train, test);
  std::printf("\n");
}

}  // namespace

int main() try {
  const Dataset train = read_csv(KMLP_EXAMPLE_DATA "/satimage_train.csv");
  const Dataset test = read_csv(KMLP_EXAMPLE_DATA "/satimage_test.csv");
  std::printf("Statlog Landsat Satellite (A. Srinivasan, UCI): %td training rows, %td test rows\n",
              train.rows(), test.rows());
  std::printf(
      "Test accuracy and time to fit. The protocol of the paper runs 2000 of its 10000 "
      "epochs.\n\n%-10s%19s%19s%19s\n",
      "kernel", "paper's protocol", "defaults", "accurate()");
  print_row(Linear{}, train, test);
  print_row(Polynomial{.degree = 3}, train, test);
  print_row(RBF{.gamma = 0.7}, train, test);
  print_row(Tanh{.gamma = 0.2}, train, test);
  print_row(Logistic{.gamma = 0.075}, train, test);
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
