#include <kmlp/neural/kernel_mlp.hpp>
#include <tuple>

#include "neural/plain_network.hpp"
#include "support/kernels.hpp"

namespace kmlp::test {
namespace {

/// -dE/dw by central differences of the plain forward pass, for the weights `matrix` of `plain`.
Matrix descent_by_differences(PlainNetwork plain, Matrix PlainNetwork::* matrix, const Vector& x,
                              const Vector& t) {
  constexpr double step = 1e-6;
  Matrix descent = plain.*matrix;
  for (Index i = 0; i < descent.size(); ++i) {
    double& weight = (plain.*matrix).data()[i];
    const double original = weight;
    const auto loss_at = [&](double value) {
      weight = value;
      return (t - plain.predict(x)).squaredNorm() / 2;
    };
    descent.data()[i] = (loss_at(original - step) - loss_at(original + step)) / (2 * step);
    weight = original;
  }
  return descent;
}

using Step = std::function<std::pair<Matrix, Matrix>(const KernelMLPOptions&, const PlainNetwork&,
                                                     const Vector&, const Vector&)>;

void check_step_is_gradient(const AnyKernel& k1, const AnyKernel& k2, const Step& step) {
  for (const Activation activation :
       {Activation::logistic, Activation::tanh, Activation::identity}) {
    INFO(k1.name() << ", " << k2.name() << ", activation " << static_cast<int>(activation));
    const PlainNetwork plain{
        k1, k2, activation, activation, random_matrix(5, 4, 1), random_matrix(2, 6, 2)};
    const Vector x = column({0.3, -0.8, 0.5});
    const Vector t = column({0.9, 0.1});
    KernelMLPOptions options = KernelMLPOptions::paper();
    options.learning_rate = 1;
    options.hidden_activation = activation;
    options.output_activation = activation;
    const auto [hidden, output] = step(options, plain, x, t);
    const Matrix expected = descent_by_differences(plain, &PlainNetwork::hidden, x, t);
    REQUIRE(expected.norm() > 1e-5);
    CHECK(distance(hidden - plain.hidden, expected) < 1e-8);
    CHECK(distance(output - plain.output,
                   descent_by_differences(plain, &PlainNetwork::output, x, t)) < 1e-8);
  }
}

template <class Input, class Hidden>
Step step_of(const Input& k1, const Hidden& k2) {
  return [=](const KernelMLPOptions& options, const PlainNetwork& plain, const Vector& x,
             const Vector& t) {
    KernelMLP net(k1, k2, options);
    net.set_weights(plain.hidden, plain.output);
    net.train_pattern(x, t);
    return std::pair{net.hidden_weights(), net.output_weights()};
  };
}

/// Trains `Net` and the plain network side by side, through every training call.
template <class Net>
void check_follows_plain(const auto& k1, const auto& k2, PlainNetwork plain) {
  const double tolerance = std::same_as<typename Net::Scalar, float> ? 2e-5 : 1e-13;
  const Matrix samples = random_matrix(12, plain.hidden.cols() - 1, 3);
  const Matrix targets = random_matrix(12, plain.output.rows(), 4).cwiseAbs();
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
    net.train_pattern(samples.row(row), targets.row(row));
    plain.train(samples.row(row), targets.row(row), 0.2);
    compare();
  }
  net.partial_fit(samples, targets);
  for (Index row = 0; row < samples.rows(); ++row) {
    plain.train(samples.row(row), targets.row(row), 0.2);
  }
  compare();
  CHECK(worst < tolerance);
  CHECK(distance(net.predict(samples).row(5).transpose(), plain.predict(samples.row(5))) <
        tolerance);
}

PlainNetwork plain_of(const AnyKernel& k1, const AnyKernel& k2, Index features, Index units,
                      Index outputs) {
  return {k1,
          k2,
          Activation::logistic,
          Activation::logistic,
          0.5 * random_matrix(units, features + 1, 1),
          0.3 * random_matrix(outputs, units + 1, 2)};
}

}  // namespace

TEST_CASE("Backpropagation equals central differences for all 25 kernel pairs") {
  for (const AnyKernel& k1 : five_kernels()) {
    for (const AnyKernel& k2 : five_kernels()) {
      const auto with_first = [&](const auto& input) {
        return k2.visit([&](const auto& hidden) { return step_of(input, hidden); });
      };
      check_step_is_gradient(k1, k2, k1.visit(with_first));
    }
  }
}

TEMPLATE_TEST_CASE("The tuned path equals the plain one step for step", "", float, double) {
  for (const AnyKernel& k1 : five_kernels()) {
    for (const AnyKernel& k2 : five_kernels()) {
      for (const Index units : {1, 3, 7, 8, 13, 21, 31, 38, 45, 75}) {
        INFO(k1.name() << ", " << k2.name() << ", " << units << " units");
        check_follows_plain<KernelMLP<AnyKernel, AnyKernel, TestType>>(
            k1, k2, plain_of(k1, k2, 1 + units % 6, units, 1 + units % 11));
      }
    }
  }
}

TEMPLATE_TEST_CASE("A kernel with two methods works in either place", "", float, double) {
  using Own = TwoMethods<AnyKernel>;
  for (const AnyKernel& k1 : five_kernels()) {
    for (const AnyKernel& k2 : five_kernels()) {
      const PlainNetwork plain = plain_of(k1, k2, 3, 10, 2);
      check_follows_plain<KernelMLP<Own, AnyKernel, TestType>>(Own{k1}, k2, plain);
      check_follows_plain<KernelMLP<AnyKernel, Own, TestType>>(k1, Own{k2}, plain);
    }
  }
}

TEST_CASE("With linear kernels the network is the textbook MLP") {
  Matrix w1 = random_matrix(6, 5, 1);
  Matrix w2 = random_matrix(3, 7, 2);
  KernelMLP<Linear, Linear> net(KernelMLPOptions::paper());
  net.set_weights(w1, w2);
  const auto sigmoid = [](const Vector& a) -> Vector { return 1 / (1 + (-a).array().exp()); };
  for (std::uint64_t seed = 0; seed < 50; ++seed) {
    const Vector sample = random_matrix(4, 1, seed);
    const Vector t = random_matrix(3, 1, seed + 100).cwiseAbs();
    const Vector x = PlainNetwork::with_one(sample);
    const Vector h = PlainNetwork::with_one(sigmoid(w1.lazyProduct(x)));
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
