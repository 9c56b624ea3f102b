#include <atomic>
#include <kmlp/svm/svc.hpp>

#include "support/data.hpp"

namespace kmlp::test {
namespace {

/// An RBF kernel with no fast path, so that a solver caches its values. It counts them.
struct CountingKernel {
  std::atomic<Index>* count = nullptr;

  [[nodiscard]] double value(const auto& w, const auto& x) const {
    ++*count;
    double squared_distance = 0;
    for (Index k = 0; k < w.size(); ++k) squared_distance += (w[k] - x[k]) * (w[k] - x[k]);
    return std::exp(-squared_distance);
  }
};

}  // namespace

TEST_CASE("A cache that evicts rows changes the work of a fit, but not its result") {
  constexpr Index rows = 200;
  constexpr double too_small_mb = 1e-6;  // The cache then holds its minimum of 32 rows.
  const Dataset data = three_class_problem(rows);
  std::atomic<Index> count = 0;

  SVC roomy(CountingKernel{&count}, {.c = 3});
  REQUIRE(roomy.fit(data).converged());
  const Index roomy_count = count.exchange(0);
  SVC tight(CountingKernel{&count}, {.c = 3, .cache_mb = too_small_mb});
  REQUIRE(tight.fit(data).converged());

  // Each support vector's row passes through the cache, and only an evicted row is computed again.
  CHECK(tight.support_rows().size() > 32);
  CHECK(roomy_count <= rows * (rows + 1));
  CHECK(count > roomy_count);
  CHECK(tight.report().iterations == roomy.report().iterations);
  CHECK(distance(tight.coefficients(), roomy.coefficients()) == 0);
  CHECK(distance(tight.intercepts(), roomy.intercepts()) == 0);
}

}  // namespace kmlp::test
