// The gradients beyond the paper's, against central differences of the plain network's loss.
#include <kmlp/neural/kernel_mlp.hpp>

#include "neural/plain_network.hpp"
#include "support/kernels.hpp"

namespace kmlp::test {
namespace {

constexpr std::array learned_parts{&PlainNetwork::hidden, &PlainNetwork::output,
                                   &PlainNetwork::log_scales, &PlainNetwork::log_features};

/// Gives a plain network the scales that a network shows.
PlainNetwork with_scales(PlainNetwork plain, const Vector& of_units, const Vector& of_features) {
  for (Index h = 0; h < of_units.size(); ++h) {
    plain.log_scales(h, 0) = std::log(of_units[h]);
    for (Index j = 0; j < of_features.size(); ++j) plain.hidden(h, j + 1) /= of_features[j];
  }
  for (Index j = 0; j < of_features.size(); ++j)
    plain.log_features(j + 1, 0) = std::log(of_features[j]);
  return plain;
}

/// The plain network that has all the numbers which `net` shows of itself.
template <class Net>
PlainNetwork shown(const Net& net, const AnyKernel& k1, const AnyKernel& k2) {
  return with_scales({.k1 = PlainKernel(k1),
                      .k2 = PlainKernel(k2),
                      .hidden_activation = net.hidden_activation(),
                      .output_activation = net.output_activation(),
                      .hidden = net.hidden_weights(),
                      .output = net.output_weights(),
                      .gains = net.output_gains()},
                     net.distance_scales(), net.feature_scales());
}

/// Checks the change of one part against its negative gradient.
using StepCheck = void (*)(const Matrix& step, const Matrix& gradient);

/// Rows that sum to 1, which suit both losses.
Matrix soft_targets(Index rows) {
  Matrix targets = random_targets(rows, 3, 9);
  for (Index row = 0; row < rows; ++row) targets.row(row) /= targets.row(row).sum();
  return targets;
}

/// Starts a network from data, and calls `check` for each part after one step.
template <class Input, class Hidden>
void check_one_step(const AnyKernel& k1, const AnyKernel& k2, KernelMLPOptions options,
                    StepCheck check) {
  const Matrix samples = random_matrix(options.batch_size, 3, 1);
  const Matrix targets = soft_targets(options.batch_size);
  options.hidden_units = 11;
  options.epochs = 0;
  options.schedule = Schedule::constant;
  options.weight_decay = 0;
  for (const Activation activation : {Activation::softmax, Activation::identity}) {
    INFO(k1.name() << ", " << k2.name() << ", activation " << static_cast<int>(activation));
    options.output_activation = activation;
    KernelMLP<Input, Hidden> net(Input{k1}, Hidden{k2}, options);
    net.fit(random_matrix(30, 3, 2), soft_targets(30));
    net.set_weights(net.hidden_weights(), plus(net.output_weights(), 0.2, random_matrix(3, 12, 3)));
    const PlainNetwork before = shown(net, k1, k2);
    CHECK(distance(net.predict_one(samples.row(0)), before.predict(samples.data())) < 1e-12);
    const double loss = net.partial_fit(samples, targets).objective * options.batch_size;
    CHECK_THAT(loss, WithinRel(before.loss(samples, targets), 1e-12));
    const PlainNetwork after = shown(net, k1, k2);
    for (const auto part : learned_parts) {
      const bool has_widths = k1.name() == "rbf" && std::same_as<Input, AnyKernel>;
      if ((part == &PlainNetwork::log_scales || part == &PlainNetwork::log_features) &&
          !has_widths) {
        CHECK(largest_size(after.*part) == 0);
      } else {
        const Matrix gradient = before.by_differences(part, samples, targets);
        REQUIRE(gradient.norm() > 1e-5);
        check(plus(after.*part, -1, before.*part), gradient);
      }
    }
  }
}

void for_all_pairs(const KernelMLPOptions& options, StepCheck check) {
  for (const AnyKernel& k1 : five_kernels()) {
    for (const AnyKernel& k2 : five_kernels()) {
      check_one_step<AnyKernel, AnyKernel>(k1, k2, options, check);
      check_one_step<PlainKernel, AnyKernel>(k1, k2, options, check);
      check_one_step<AnyKernel, PlainKernel>(k1, k2, options, check);
    }
  }
}

}  // namespace

TEST_CASE("Softmax, relu, gains and widths follow central differences") {
  for_all_pairs({.learning_rate = 0.01}, [](const Matrix& step, const Matrix& gradient) {
    CHECK(distance(times(1 / 0.01, step), gradient) < 1e-7);
  });
}

TEST_CASE("Adam's first step on a batch follows central differences") {
  // After one step, the corrected moments are g and g^2. 70 rows make three shards.
  for_all_pairs({.learning_rate = 0.01, .batch_size = 70},
                [](const Matrix& step, const Matrix& gradient) {
                  Matrix expected = step;
                  for (Index i = 0; i < step.size(); ++i) {
                    const double g = gradient.data()[i];
                    if (std::abs(g) > 1e-3) expected.data()[i] = std::copysign(0.01, g);
                  }
                  CHECK(distance(step, expected) < 1e-8);
                });
}

TEST_CASE("Later steps of Adam weigh the sizes of the gradients") {
  const Matrix targets = soft_targets(40);
  for (const AnyKernel& kernel : five_kernels()) {
    KernelMLP<AnyKernel, AnyKernel> net(kernel, kernel,
                                        {.hidden_units = 70,
                                         .epochs = 0,
                                         .learning_rate = 0.01,
                                         .widths = Widths::fixed,
                                         .schedule = Schedule::constant,
                                         .weight_decay = 0,
                                         .batch_size = 40});
    net.fit(random_matrix(40, 2, 1), targets);
    net.set_weights(net.hidden_weights(), times(0.1, random_matrix(3, 71, 3)));
    std::vector<PlainNetwork> states{shown(net, kernel, kernel)};
    for (std::uint64_t seed : {1U, 2U}) {
      net.partial_fit(random_matrix(40, 2, seed), targets);
      states.push_back(shown(net, kernel, kernel));
    }
    for (const auto part : {&PlainNetwork::hidden, &PlainNetwork::output}) {
      const Matrix first = states[0].by_differences(part, random_matrix(40, 2, 1), targets);
      const Matrix second = states[1].by_differences(part, random_matrix(40, 2, 2), targets);
      const Matrix step = plus(states[2].*part, -1, states[1].*part);
      Matrix expected = step;
      for (Index i = 0; i < step.size(); ++i) {
        const double g1 = first.data()[i];
        const double g2 = second.data()[i];
        const double m = (0.09 * g1 + 0.1 * g2) / (1 - 0.9 * 0.9);
        const double v = (0.000999 * g1 * g1 + 0.001 * g2 * g2) / (1 - 0.999 * 0.999);
        // A smaller gradient is lost in the error of the differences.
        if (v > 1e-5) expected.data()[i] = 0.01 * m / std::sqrt(v);
      }
      CHECK(distance(step, expected) < 1e-6);
    }
  }
}

TEST_CASE("Weight decay is the gradient of its penalty, and spares biases and centres") {
  for (const AnyKernel& kernel : {AnyKernel(Tanh{}), AnyKernel(RBF{})}) {
    KernelMLP<AnyKernel, AnyKernel> net(
        kernel, Linear{},
        {.learning_rate = 0.01, .schedule = Schedule::constant, .weight_decay = 3});
    Matrix hidden = random_matrix(70, 3, 1);
    Matrix output = random_matrix(1, 71, 2);
    net.set_weights(hidden, output);
    const Matrix x{{0.3, -0.2}};
    net.partial_fit(x, net.predict(x));  // no error, so only the penalty acts
    output.rightCols(70) *= std::exp(-0.01 * 3);
    if (kernel.name() == "tanh") hidden.rightCols(2) *= std::exp(-0.01 * 3);
    CHECK(distance(net.hidden_weights(), hidden) < 1e-15);
    CHECK(distance(net.output_weights(), output) < 1e-15);
  }
}

TEST_CASE("The falling schedule ends a fit at 0, and thins the steps of a stream") {
  // With no hidden signal, the bias b alone learns: b += rate (1 - b).
  const auto network = [](int epochs) {
    return KernelMLP<AnyKernel, AnyKernel>(RBF{1e12}, Linear{},
                                           {.hidden_units = 1,
                                            .epochs = epochs,
                                            .learning_rate = 0.1,
                                            .initialization = Initialization::unit_length,
                                            .weight_decay = 0});
  };
  const Matrix x{{5}};
  auto start = network(0);
  start.fit(x, Matrix{{1}});
  auto net = network(4);
  net.fit(x, Matrix{{1}});
  double error = (1 - start.output_weights()(0, 0)) * 0.9 * 0.925 * 0.95 * 0.975;
  CHECK_THAT(1 - net.output_weights()(0, 0), WithinRel(error, 1e-12));
  net.train_pattern({5}, {1});
  error *= 1 - 0.1 / std::sqrt(1 + 4 / 10000.0);
  CHECK_THAT(1 - net.output_weights()(0, 0), WithinRel(error, 1e-12));
}

}  // namespace kmlp::test
