// How much work a fit does after a request to stop, which is counted and not timed.
#include <kmlp/detail/linalg/dense.hpp>
#include <kmlp/detail/linalg/indefinite.hpp>
#include <kmlp/kmlp.hpp>

#include "support/data.hpp"

namespace kmlp::test {
namespace {

struct EvaluationCount {
  Index done = 0;
  Index stop_at = -1;
  StopSource stop{};
};

/// A kernel of the first feature, which asks the fit to stop at one of its evaluations.
struct StoppingKernel {
  EvaluationCount* count = nullptr;
  double gamma = 30;

  [[nodiscard]] double value(const auto& w, const auto& x) const {
    if (++count->done == count->stop_at) count->stop.request_stop();
    return std::exp(-gamma * std::abs(w[0] - x[0]));
  }
  static void parameters(auto& self, auto&& visit) { visit("gamma", self.gamma); }
};

constexpr Index counted_rows = 520;

/// Wherever the request comes, `fit` may only finish the tile of kernel values that it has begun.
void check_evaluations_after_stop(
    detail::FunctionRef<FitReport(const StoppingKernel&, const FitControl&)> fit) {
  constexpr Index tile = 70 * counted_rows;
  for (const Index stop_at : {Index{1}, 3 * tile / 2, 3 * tile}) {
    CAPTURE(stop_at);
    EvaluationCount count{.stop_at = stop_at};
    try {
      const FitReport report = fit({&count}, {.stop_token = count.stop.get_token()});
      CHECK(report.status == FitStatus::cancelled);
    } catch (const Interrupted&) {
      SUCCEED();
    }
    CHECK(count.done >= stop_at);
    CHECK(count.done <= stop_at + tile);
  }
}

}  // namespace

TEST_CASE("A model that needs a whole kernel matrix stops within one tile of it") {
  const Dataset data = smooth_problem(counted_rows, 2);
  const Matrix& x = data.features;
  const Vector& y = data.targets;
  constexpr int all = counted_rows;
  using K = const StoppingKernel&;
  using C = const FitControl&;
  check_evaluations_after_stop(
      [&](K k, C c) { return GaussianProcess(k, {.threads = 1}).fit(x, y, c); });
  check_evaluations_after_stop(
      [&](K k, C c) { return KernelRidge(k, {.threads = 1}).fit(x, y, c); });
  check_evaluations_after_stop(
      [&](K k, C c) { return NystroemRidge(k, {.centres = all, .threads = 1}).fit(x, y, c); });
  check_evaluations_after_stop(
      [&](K k, C c) { return RBFNetwork(k, {.centres = all, .threads = 1}).fit(x, y, c); });
  check_evaluations_after_stop(
      [&](K k, C c) { return Nystroem(k, {.centres = all, .threads = 1}).fit(x, c); });
  check_evaluations_after_stop([&](K k, C c) { return KernelCCA(k, {.threads = 1}).fit(x, x, c); });
  for (const int components : {2, all}) {
    check_evaluations_after_stop(
        [&](K k, C c) { return KernelPCA(k, {.components = components, .threads = 1}).fit(x, c); });
  }
}

TEST_CASE("A Gaussian process that is stopped within a step keeps its best point at no cost") {
  constexpr Index rows = 200;
  constexpr Index matrix = rows * rows / 2;
  const Dataset data = smooth_problem(rows, 2);
  // A step takes one matrix for the likelihood, and two for the derivative by gamma.
  for (const Index stop_at : {3 * matrix / 2, 3 * matrix, 4 * matrix, 7 * matrix}) {
    CAPTURE(stop_at);
    EvaluationCount count{.stop_at = stop_at};
    GaussianProcess gp(StoppingKernel{&count}, {.learn = Learn::all, .threads = 1});
    CHECK(gp.fit(data, {.stop_token = count.stop.get_token()}).status == FitStatus::cancelled);
    CHECK(count.done <= stop_at + matrix / 2);

    GaussianProcess same(gp.kernel(), {.noise = gp.noise(), .threads = 1});
    same.fit(data);
    CHECK_THAT(gp.log_marginal_likelihood(), WithinAbs(same.log_marginal_likelihood(), 1e-9));
  }
}

TEST_CASE("A request to stop after the last kernel value still ends a decomposition") {
  const Dataset data = smooth_problem(64, 2);
  const auto check = [](const auto& fit) {
    EvaluationCount whole;
    fit(StoppingKernel{&whole}, FitControl{});
    EvaluationCount count{.stop_at = whole.done};
    CHECK_ERROR(Interrupted, "cancelled",
                fit(StoppingKernel{&count}, FitControl{.stop_token = count.stop.get_token()}));
  };
  const Matrix& x = data.features;
  using K = const StoppingKernel&;
  using C = const FitControl&;
  check([&](K k, C c) { return KernelPCA(k, {.threads = 1}).fit(x, c); });
  check([&](K k, C c) { return KernelCCA(k, {.threads = 1}).fit(x, x, c); });
  check([&](K k, C c) { return Nystroem(k, {.threads = 1}).fit(x, c); });
  check([&](K k, C c) { return RBFNetwork(k, {.threads = 1}).fit(x, data.targets, c); });
}

TEST_CASE("The dense solvers check often, in proportion to their size") {
  constexpr Index n = 200;
  Matrix a = random_matrix(n, n, 1);
  for (Index i = 0; i < n; ++i) {
    for (Index j = 0; j < i; ++j) a(j, i) = a(i, j);
  }
  Index checks = 0;
  const auto count = [&] { ++checks; };
  const auto pairs = detail::all_eigenpairs(a, count);
  CHECK(checks > n);
  // V A = diag(values) V, and V V' = I
  Matrix expected = pairs.vectors;
  for (Index i = 0; i < expected.size(); ++i) expected.data()[i] *= pairs.values[i / n];
  CHECK(distance(detail::product(pairs.vectors, a), expected) < 1e-12);
  CHECK(distance(detail::row_products(pairs.vectors, pairs.vectors), Matrix::Identity(n, n)) <
        1e-13);

  checks = 0;
  const detail::IndefiniteSolver<double> lu(n, [&](Index i, Index j) { return a(i, j); }, count);
  CHECK(checks >= n / 100);
  std::vector<double> unit(n);
  unit[7] = 1;
  CHECK(distance(lu.solve({&a(7, 0), &a(7, 0) + n}), unit) < 1e-10);
}

TEST_CASE("A large network stops within its start, its epoch and its final loss") {
  const Dataset data = smooth_problem(3000, 100);
  KernelMLP<AnyKernel, AnyKernel> net({.hidden_units = 2000, .epochs = 1, .threads = 1});
  StopSource stop;
  Index reports_after_stop = 0;
  const auto stop_once_training = [&](const Progress& progress) {
    if (stop.stop_requested()) ++reports_after_stop;
    if (progress.fraction > 0) stop.request_stop();
  };
  const FitControl control{.progress = stop_once_training, .stop_token = stop.get_token()};
  const FitReport report = net.fit(data, control);
  CHECK(report.status == FitStatus::cancelled);
  CHECK(net.patterns_seen() < 1500);
  CHECK(reports_after_stop == 0);  // The final loss reports before each round but the first.
  CHECK(report.objective > 0);
  CHECK_ERROR(Interrupted, "start was cancelled", net.fit(data, control));
}

}  // namespace kmlp::test
