// How much work a machine does between two checks, counted in kernel values.
#include <kmlp/kmlp.hpp>

#include "support/data.hpp"

namespace kmlp::test {
namespace {

/// An RBF kernel on numbers, which counts its values.
struct TalliedKernel {
  using Sample = double;
  Index* count = nullptr;

  [[nodiscard]] double value(double a, double b) const {
    ++*count;
    return std::exp(-20 * (a - b) * (a - b));
  }
};

}  // namespace

TEST_CASE("Every phase of a machine reports its progress, and stops when the time is up") {
  constexpr Index rows = 700;
  const Matrix noise = random_matrix(rows, 2, 1);
  std::vector<double> x;
  std::vector<double> y;
  for (Index i = 0; i < rows; ++i) {
    x.push_back(noise(i, 0));
    y.push_back(noise(i, 0) + noise(i, 1) > 0 ? 1 : -1);
  }
  Index count = 0;
  const TalliedKernel kernel{&count};
  const auto check = [&](auto model) {
    // The cache is too small to help. A run without a limit passes through all phases, and the
    // others are stopped at their first, second and fourth check.
    for (const Index last_check : {0, 1, 2, 4}) {
      CAPTURE(model.name, last_check);
      Index checks = 0;
      Index longest = count = 0;
      FitControl control;
      control.progress = [&](const Progress& /*progress*/) {
        if (last_check > 0 && checks >= last_check) return;
        longest = std::max(longest, std::exchange(count, 0));
        if (++checks == last_check) control.time_limit = std::chrono::seconds(0);
      };
      const FitReport report = detail::fit_any(model, x, y, control);
      CHECK(report.status == (last_check == 0 ? FitStatus::converged : FitStatus::time_limit));
      CHECK(longest < 250 * rows);
      if (last_check > 0) CHECK(count < 10 * rows);
      CHECK_NOTHROW(model.predict_one(0.5));
    }
  };
  check(OneClassSVM(kernel, {.nu = 0.7, .tolerance = 0.1, .cache_mb = 1e-6, .threads = 1}));
  check(
      NuSVC(kernel,
            {.nu = 0.7, .probabilities = true, .tolerance = 0.1, .cache_mb = 1e-6, .threads = 1}));
  check(NuSVR(kernel, {.tolerance = 0.1, .cache_mb = 1e-6, .threads = 1}));
  check(SVR(kernel, {.tolerance = 0.1, .cache_mb = 1e-6, .threads = 1}));
}

}  // namespace kmlp::test
