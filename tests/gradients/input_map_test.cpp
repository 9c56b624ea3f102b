// This file compiles parts of the network's engine without optimisation, and the linker may prefer
// those copies to the library's. So it is not in one program with the tests that train networks.
#include <kmlp/kmlp.hpp>
#include <kmlp/neural/detail/learner.hpp>
#include <kmlp/neural/detail/map/initial_map.hpp>

#include "neural/plain_network.hpp"
#include "support/kernels.hpp"

namespace kmlp::test {
namespace {

/// A network with four features, three outputs, and random weights in all parts of its map.
detail::Learner<double> random_learner(const detail::SharedPasses<double>& passes,
                                       Activation output_activation, int rank) {
  detail::Learner<double> learner(
      {{random_matrix(7, 5, 1), Activation::tanh, passes->lanes()},
       {times(0.5, random_matrix(3, 8, 2)), output_activation, passes->lanes()}},
      passes);
  const detail::DataStatistics<double> data(random_matrix(40, 4, 3), random_matrix(40, 3, 4), {},
                                            40, 0);
  detail::Random random;
  const KernelMLPOptions options{
      .curve_pieces = 5, .linear_map = true, .map_rank = rank, .linear_path = true};
  auto map = detail::initial_map(data, options, random, detail::NoCheck{});
  for (auto* part : map.weights.parts()) {
    for (Index i = 0; i < part->rows(); ++i) {
      for (Index j = 0; j < part->cols(); ++j) part->row(i)[j] = random.uniform(-0.3, 0.3);
    }
  }
  learner.add_map(std::move(map), {});
  learner.rates = {.pattern = {.output = 0.02, .hidden = 0.05}, .widths = Widths::fixed};
  return learner;
}

void check_map_gradient(const detail::Learner<double>& start) {
  const Matrix samples = random_matrix(5, 4, 5);
  const Matrix targets{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}, {0.5, 0.5, 0}, {0, 0.3, 0.7}};
  const detail::Patterns<double> patterns{MatrixView<double>(samples), MatrixView<double>(targets)};
  const std::vector<detail::Visit> visits{{0, 1}, {1, 0.5}, {2, 1}, {3, 0.25}, {4, 1}};

  detail::Learner<double> probe = start;
  const auto check = [&](detail::MapWeights<double>& gradient,
                         std::span<const detail::Visit> used) {
    const auto loss_with = [&](double& weight, double change) {
      const double original = std::exchange(weight, weight + change);
      std::vector<double> losses(used.size());
      probe.passes->losses(probe.network, patterns, used, probe.workspace, losses.data());
      weight = original;
      return std::accumulate(losses.begin(), losses.end(), 0.0);
    };
    constexpr double step = 1e-5;
    for (std::size_t part = 0; part < gradient.part_count; ++part) {
      auto& weights = *probe.network.map.weights.parts()[part];
      Matrix expected(weights.rows(), weights.cols());
      Matrix actual = expected;
      for (Index i = 0; i < weights.rows(); ++i) {
        for (Index j = 0; j < weights.cols(); ++j) {
          double& weight = weights.row(i)[j];
          expected(i, j) = (loss_with(weight, -step) - loss_with(weight, step)) / (2 * step);
          actual(i, j) = gradient.parts()[part]->row(i)[j];
        }
      }
      if (weights.empty()) continue;
      CAPTURE(part, used.size());
      REQUIRE(largest_size(expected) > 1e-5);
      CHECK(distance(actual, expected) < 1e-6 * largest_size(expected) + 1e-9);
    }
  };

  detail::Learner<double> by_pattern = start;
  by_pattern.train(patterns, visits, 1, 1);
  check(by_pattern.deferred.map, std::span(visits).first(1));

  detail::NegativeGradient<double> of_batch(probe.network);
  detail::Workspace<double> work(probe.network, std::ssize(visits));
  probe.passes->batch_gradient(probe.network, patterns, visits, Widths::fixed, probe.bounds, work,
                               of_batch);
  check(of_batch.map, visits);
}

}  // namespace

TEST_CASE("The input map's gradients follow central differences, per pattern and in batches") {
  for (const AnyKernel& kernel : five_kernels()) {
    for (const Activation activation : {Activation::identity, Activation::softmax}) {
      for (const int rank : {2, 4}) {
        INFO(kernel.name() << ", activation " << static_cast<int>(activation) << ", rank " << rank);
        const AnyKernel hidden = rank == 2 ? AnyKernel(Tanh{}) : AnyKernel(Linear{});
        check_map_gradient(
            random_learner(detail::make_passes<double>(kernel, hidden), activation, rank));
        check_map_gradient(random_learner(detail::make_passes<double>(PlainKernel(kernel), hidden),
                                          activation, rank));
      }
    }
  }
}

}  // namespace kmlp::test
