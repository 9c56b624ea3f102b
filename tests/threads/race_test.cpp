// Everything that runs on several threads, in a program of its own for ThreadSanitizer.
#include <kmlp/kmlp.hpp>
#include <thread>

#include "support/data.hpp"
#include "support/kernels.hpp"

namespace kmlp::test {
namespace {

/// Fits on three threads, and then predicts from three at once.
void check_concurrently(auto model, const Dataset& data) {
  int calls = 0;
  model.fit(data, {.progress = [&](const Progress&) { ++calls; }});
  CHECK(calls > 0);
  const Matrix expected = MatrixView<double>(model.predict(data.features)).matrix();
  std::array<double, 3> differences{};
  std::vector<std::thread> threads;
  threads.reserve(differences.size());
  for (double& difference : differences) {
    threads.emplace_back([&] {
      static_cast<void>(model.predict_one(data.features.row(0)));
      difference = distance(model.predict(data.features), expected);
    });
  }
  for (std::thread& thread : threads) thread.join();
  CHECK(differences == std::array<double, 3>{});
}

}  // namespace

TEST_CASE("Threaded fits and concurrent predictions agree") {
  check_concurrently(standardized(SVC<RBF>({.probabilities = true, .threads = 3})),
                     three_class_problem(400));
  check_concurrently(SVC<RBF>({.threads = 3}), three_class_problem(3000));
  check_concurrently(SVC(ValueOnly<RBF>{}, {.threads = 3}), three_class_problem(600));
  check_concurrently(KernelRidge<RBF>({.lambda = 0.1, .leave_one_out = true, .threads = 3}),
                     smooth_problem(600));
  check_concurrently(KernelMLP<RBF>({.epochs = 2, .batch_size = 128, .threads = 3}),
                     smooth_problem(3000));
  check_concurrently(NystroemRidge<RBF>({.centres = 60, .lambda = 0.1, .threads = 3}),
                     smooth_problem(3000));
  check_concurrently(SVC<Linear>({.threads = 3}), three_class_problem(5000));
  check_concurrently(GaussianProcess<RBF>({.max_iterations = 2, .threads = 3}),
                     smooth_problem(200));
}

TEST_CASE("A threaded search equals a serial one") {
  const auto best_on = [](int threads) {
    return tune(SVC(ValueOnly<RBF>{}), three_class_problem(200),
                {.grid = {{"c", {1, 10}}}, .threads = threads})
        .best_score();
  };
  CHECK(best_on(3) == best_on(1));
}

}  // namespace kmlp::test
