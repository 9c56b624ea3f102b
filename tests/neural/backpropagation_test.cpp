#include <kmlp/neural/kernel_mlp.hpp>
#include <span>

#include "neural/plain_network.hpp"
#include "support/kernels.hpp"

namespace kmlp::test {
namespace {

/// A built-in kernel under another name. The library holds no passes for it, so a network compiles
/// them for this very type, as it does for every kernel in a header-only build.
template <class Kernel>
struct Renamed : Kernel {};

template <class Kernel>
Renamed<Kernel> renamed() {
  for (const AnyKernel& kernel : five_kernels()) {
    if (const auto* held = kernel.get_if<Kernel>()) return {*held};
  }
  return {};
}

/// Checks that one step of `Net` at the rate 1 is the negative gradient of the plain network's
/// loss.
template <class Net>
void check_step_is_gradient(const auto& input, const auto& hidden, const AnyKernel& k1,
                            const AnyKernel& k2) {
  for (const Activation activation :
       {Activation::logistic, Activation::tanh, Activation::identity}) {
    INFO(k1.name() << ", " << k2.name() << ", activation " << static_cast<int>(activation));
    const PlainNetwork plain{PlainKernel(k1), PlainKernel(k2),        activation,
                             activation,      random_matrix(5, 4, 1), random_matrix(2, 6, 2)};
    const Matrix x{{0.3, -0.8, 0.5}};
    const Matrix t{{0.9, 0.1}};
    KernelMLPOptions options = KernelMLPOptions::paper();
    options.learning_rate = 1;
    options.hidden_activation = activation;
    options.output_activation = activation;
    Net net(input, hidden, options);
    net.set_weights(plain.hidden, plain.output);
    net.train_pattern(x, t);

    const Matrix for_hidden = plain.by_differences(&PlainNetwork::hidden, x, t);
    const Matrix for_output = plain.by_differences(&PlainNetwork::output, x, t);
    REQUIRE(for_hidden.norm() > 1e-5);
    CHECK(distance(net.hidden_weights(), plus(plain.hidden, 1, for_hidden)) < 1e-8);
    CHECK(distance(net.output_weights(), plus(plain.output, 1, for_output)) < 1e-8);
  }
}

template <class Input, class Hidden>
void check_typed_step_is_gradient() {
  const auto input = renamed<Input>();
  const auto hidden = renamed<Hidden>();
  check_step_is_gradient<KernelMLP<Renamed<Input>, Renamed<Hidden>>>(
      input, hidden, static_cast<const Input&>(input), static_cast<const Hidden&>(hidden));
}

/// Trains `Net` and the plain network side by side, through every training call.
template <class Net>
void check_follows_plain(const auto& k1, const auto& k2, PlainNetwork plain) {
  const double tolerance = std::same_as<typename Net::Scalar, float> ? 2e-5 : 1e-13;
  const Matrix samples = random_matrix(12, plain.hidden.cols() - 1, 3);
  const Matrix targets = random_targets(12, plain.output.rows(), 4);
  KernelMLPOptions options = KernelMLPOptions::paper();
  options.order = PatternOrder::given;
  Net net(k1, k2, options);
  net.set_weights(plain.hidden, plain.output);

  double worst = 0;
  const auto compare = [&] {
    worst = std::max({worst, distance(net.hidden_weights(), plain.hidden),
                      distance(net.output_weights(), plain.output)});
  };
  for (Index row = 0; row < samples.rows(); ++row) {
    net.train_pattern(std::span(row_of(samples, row), samples.cols()),
                      std::span(row_of(targets, row), targets.cols()));
    plain.train(row_of(samples, row), row_of(targets, row), 0.2);
    compare();
  }
  net.partial_fit(samples, targets);
  for (Index row = 0; row < samples.rows(); ++row)
    plain.train(row_of(samples, row), row_of(targets, row), 0.2);
  compare();
  CHECK(worst < tolerance);
  const auto predicted = net.predict(samples);
  CHECK(distance(std::span(&predicted(5, 0), predicted.cols()), plain.predict(row_of(samples, 5))) <
        tolerance);
}

/// Numbers of hidden units that fill from 1 to 9 packs, and so give every size of panel, both alone
/// and after another.
template <class Scalar>
std::vector<Index> units_for_every_panel() {
  std::vector<Index> units;
  for (Index packs = 1; packs <= 9; ++packs)
    units.push_back(packs * detail::pack_size<Scalar> - 1 - packs / 2 % 2);
  return units;
}

}  // namespace

TEST_CASE("Backpropagation equals central differences for all 25 kernel pairs") {
  for (const AnyKernel& k1 : five_kernels()) {
    for (const AnyKernel& k2 : five_kernels())
      check_step_is_gradient<KernelMLP<AnyKernel, AnyKernel>>(k1, k2, k1, k2);
  }
}

TEST_CASE("So it does with the passes compiled for each kernel's type, in either place") {
  // Each layer is a template on its own kernel alone, so five networks hold all ten layers.
  check_typed_step_is_gradient<Linear, Polynomial>();
  check_typed_step_is_gradient<Polynomial, RBF>();
  check_typed_step_is_gradient<RBF, Tanh>();
  check_typed_step_is_gradient<Tanh, Logistic>();
  check_typed_step_is_gradient<Logistic, Linear>();
}

TEST_CASE("A network of built-in kernel types keeps them in their places") {
  const RBF input{0.08};
  const Tanh hidden{0.7, -0.2};
  check_step_is_gradient<KernelMLP<RBF, Tanh>>(input, hidden, input, hidden);
}

TEMPLATE_TEST_CASE("The tuned path equals the plain one step for step", "", float, double) {
  using Net = KernelMLP<AnyKernel, AnyKernel, TestType>;
  const auto check = [](const AnyKernel& k1, const AnyKernel& k2, Index units) {
    INFO(k1.name() << ", " << k2.name() << ", " << units << " units");
    check_follows_plain<Net>(k1, k2, plain_of(k1, k2, 1 + units % 6, units, 1 + units % 11));
  };
  for (const AnyKernel& k1 : five_kernels()) {
    for (const AnyKernel& k2 : five_kernels()) {
      for (const Index units : {1, 3, 7, 8, 13, 21, 31, 38, 45, 75}) check(k1, k2, units);
    }
  }
  // The sweeps know only two forms of kernel.
  for (const AnyKernel& kernel : {AnyKernel(Tanh{0.3}), AnyKernel(RBF{0.02})}) {
    for (const Index units : units_for_every_panel<TestType>()) check(kernel, kernel, units);
  }
}

TEMPLATE_TEST_CASE("The tuned gradient of a batch equals the plain one", "", float, double) {
  // With 9 of each, the matrix products have a whole tile of 8 rows and a partial one.
  constexpr Index size = 9;
  const double tolerance = std::same_as<TestType, float> ? 2e-5 : 1e-13;
  const Matrix samples = random_matrix(size, size, 3);
  const Matrix targets = random_targets(size, size, 4);
  const MatrixView<TestType> x(samples);
  const MatrixView<TestType> t(targets);
  std::vector<detail::Visit> visits;
  visits.reserve(size);
  for (Index row = 0; row < size; ++row) visits.push_back({row, 1});

  for (const AnyKernel& kernel : {AnyKernel(Tanh{0.3}), AnyKernel(RBF{0.02})}) {
    for (const Index units : units_for_every_panel<TestType>()) {
      INFO(kernel.name() << ", " << units << " units");
      const PlainNetwork plain = plain_of(kernel, kernel, size, units, size);
      const auto passes = detail::make_passes<TestType>(kernel, kernel);
      detail::Network<TestType> network{{plain.hidden, Activation::logistic, passes->lanes()},
                                        {plain.output, Activation::logistic, passes->lanes()}};
      detail::Workspace<TestType> work(network, size);
      detail::NegativeGradient<TestType> gradient(network);
      const Widths widths = passes->has_widths() ? Widths::per_unit_and_feature : Widths::fixed;
      detail::StepBounds no_bounds;
      CHECK_THAT(passes->batch_gradient(network, {x, t}, visits, widths, no_bounds, work, gradient),
                 WithinRel(plain.loss(samples, targets), tolerance));

      Matrix for_hidden = zeros(units, size + 1);
      Matrix for_output = zeros(size, units + 1);
      for (Index row = 0; row < size; ++row) {
        const auto [hidden, output] =
            plain.by_backpropagation(row_of(samples, row), row_of(targets, row));
        for_hidden = plus(for_hidden, 1, hidden);
        for_output = plus(for_output, 1, output);
      }
      // The gradient is laid out as the weights are, so the layers can unpack it.
      network.hidden.weights = gradient.hidden;
      network.output.weights = gradient.output;
      CHECK(distance(network.hidden.weight_rows(), for_hidden) <
            tolerance * largest_size(for_hidden));
      CHECK(distance(network.output.weight_rows(), for_output) <
            tolerance * largest_size(for_output));
      if (!passes->has_widths()) continue;

      const double difference_error = std::max(tolerance * 1e-2, 1e-8);
      const Matrix for_features =
          plain.by_differences(&PlainNetwork::log_features, samples, targets);
      REQUIRE(largest_size(for_features) > 100 * difference_error);
      CHECK(distance(std::span<const TestType>(gradient.scales.features.data(), size),
                     std::span(for_features.data() + 1, size)) < difference_error);
    }
  }
}

TEMPLATE_TEST_CASE("A kernel with two methods works in either place", "", float, double) {
  for (const AnyKernel& k1 : five_kernels()) {
    for (const AnyKernel& k2 : five_kernels()) {
      const PlainNetwork plain = plain_of(k1, k2, 3, 10, 2);
      check_follows_plain<KernelMLP<PlainKernel, AnyKernel, TestType>>(PlainKernel(k1), k2, plain);
      check_follows_plain<KernelMLP<AnyKernel, PlainKernel, TestType>>(k1, PlainKernel(k2), plain);
    }
  }
}

TEST_CASE("With linear kernels the network is the textbook MLP") {
  Matrix w1 = random_matrix(6, 5, 1);
  Matrix w2 = random_matrix(3, 7, 2);
  KernelMLP<Linear, Linear> net(KernelMLPOptions::paper());
  net.set_weights(w1, w2);
  const auto sigmoid = [](const Vector& a) -> Vector { return 1 / (1 + (-a).array().exp()); };
  const auto with_one = [](const Vector& values) {
    Vector extended(values.size() + 1);
    extended << 1, values;
    return extended;
  };
  for (std::uint64_t seed = 0; seed < 50; ++seed) {
    const Vector sample = random_matrix(4, 1, seed);
    const Vector t = random_matrix(3, 1, seed + 100).cwiseAbs();
    const Vector x = with_one(sample);
    const Vector h = with_one(sigmoid(w1.lazyProduct(x)));
    const Vector y = sigmoid(w2.lazyProduct(h));
    const Vector delta2 = (t - y).array() * y.array() * (1 - y.array());
    const Vector delta1 = w2.transpose().lazyProduct(delta2).array() * h.array() * (1 - h.array());
    w2 += 0.2 * delta2.lazyProduct(h.transpose());
    w1 += 0.2 * delta1.tail(6).lazyProduct(x.transpose());
    REQUIRE_THAT(net.train_pattern(sample, t), WithinRel((t - y).squaredNorm() / 2, 1e-12));
  }
  CHECK(distance(net.hidden_weights(), w1) < 1e-13);
  CHECK(distance(net.output_weights(), w2) < 1e-13);
}

}  // namespace kmlp::test
