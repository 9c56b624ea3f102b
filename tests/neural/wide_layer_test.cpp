// A wide hidden layer meets its patterns in blocks, which must change nothing but rounding.
#include <kmlp/neural/kernel_mlp.hpp>

#include "neural/plain_network.hpp"
#include "support/kernels.hpp"

namespace kmlp::test {
namespace {

/// With 170 units, every instruction set has an odd number of packs in float or in double.
constexpr Index wide_units = 170;
constexpr Index wide_features = 150;
/// Two whole blocks, and then a short one whose size is no multiple of a tile.
constexpr Index wide_layer_rows = 75;

template <class Scalar>
using WideNet = KernelMLP<AnyKernel, AnyKernel, Scalar>;

template <class Scalar>
WideNet<Scalar> trained_in_blocks(const AnyKernel& k1, const PlainNetwork& start,
                                  const Matrix& samples, const Matrix& targets, double eta) {
  KernelMLPOptions options = KernelMLPOptions::paper();
  options.order = PatternOrder::given;
  options.learning_rate = eta;
  WideNet<Scalar> net(k1, Linear{}, options);
  net.set_weights(start.hidden, start.output);
  const detail::HiddenLayer<Scalar> layer(start.hidden, Activation::logistic,
                                          detail::tuned_lanes<Scalar>());
  REQUIRE(detail::PatternBlock<Scalar>::pays(layer, wide_layer_rows % detail::patterns_per_block));
  net.partial_fit(samples, targets);
  return net;
}

}  // namespace

TEMPLATE_TEST_CASE("Delayed steps equal the plain network's, pattern by pattern", "", float,
                   double) {
  const double tolerance = std::same_as<TestType, float> ? 1e-5 : 1e-13;
  const Matrix samples = random_matrix(wide_layer_rows, wide_features, 3);
  const Matrix targets = random_targets(wide_layer_rows, 3, 4);
  constexpr double eta =
      0.5;  // At twice this rate the training is chaotic, and magnifies rounding.
  for (const AnyKernel& k1 : {AnyKernel(Tanh{0.2}), AnyKernel(RBF{0.01})}) {
    INFO(k1.name());
    const PlainNetwork start = plain_of(k1, Linear{}, wide_features, wide_units, 3);
    const auto net = trained_in_blocks<TestType>(k1, start, samples, targets, eta);
    PlainNetwork plain = start;
    for (Index row = 0; row < wide_layer_rows; ++row)
      plain.train(row_of(samples, row), row_of(targets, row), eta);
    REQUIRE(distance(plain.hidden, start.hidden) > 20 * tolerance);
    CHECK(distance(net.hidden_weights(), plain.hidden) < tolerance);
    CHECK(distance(net.output_weights(), plain.output) < tolerance);

    plain.hidden = net.hidden_weights().template cast<double>();
    plain.output = net.output_weights().template cast<double>();
    const auto predicted = net.predict(samples);
    for (const Index row : {Index{0}, Index{40}, wide_layer_rows - 1}) {
      const std::span outputs(&predicted(row, 0), 3);
      CHECK(distance(outputs, plain.predict(row_of(samples, row))) < tolerance);
      CHECK(distance(outputs, net.predict_one(std::span(row_of(samples, row), wide_features))) ==
            0);
    }
  }
}

TEST_CASE("Delayed steps of centres lose no digits far from the origin") {
  // A feature near 2^30 keeps 2^-22. Expanding its square would leave nothing of a distance.
  constexpr double shift = 0x1p30;
  const AnyKernel k1 = RBF{0.01};
  const Matrix samples = random_matrix(wide_layer_rows, wide_features, 3);
  const Matrix targets = random_targets(wide_layer_rows, 3, 4);
  const PlainNetwork start = plain_of(k1, Linear{}, wide_features, wide_units, 3);
  Matrix far_samples = samples;
  PlainNetwork far_start = start;
  for (Index row = 0; row < wide_layer_rows; ++row) far_samples(row, 0) += shift;
  for (Index h = 0; h < wide_units; ++h) far_start.hidden(h, 1) += shift;

  const auto close = trained_in_blocks<double>(k1, start, samples, targets, 0.5);
  const auto distant = trained_in_blocks<double>(k1, far_start, far_samples, targets, 0.5);
  Matrix moved_back = distant.hidden_weights();
  for (Index h = 0; h < wide_units; ++h) moved_back(h, 1) -= shift;
  CHECK(distance(moved_back, close.hidden_weights()) < 0x1p-20);
  CHECK(distance(distant.output_weights(), close.output_weights()) < 1e-7);
}

TEST_CASE("Learned widths move alike in blocks and pattern by pattern") {
  const Matrix samples = random_matrix(128, wide_features, 3);
  const Matrix targets = random_targets(128, 3, 4);
  const AnyKernel k1 = RBF{0.01};
  const PlainNetwork start = plain_of(k1, Linear{}, wide_features, wide_units, 3);
  KernelMLPOptions options = KernelMLPOptions::paper();
  options.order = PatternOrder::given;
  options.widths = Widths::per_unit;
  WideNet<double> in_blocks(k1, Linear{}, options);
  in_blocks.set_weights(start.hidden, start.output);
  WideNet<double> in_turn = in_blocks;
  in_blocks.partial_fit(samples, targets);
  for (Index row = 0; row < samples.rows(); ++row) {
    in_turn.train_pattern(std::span(row_of(samples, row), wide_features),
                          std::span(row_of(targets, row), 3));
  }
  REQUIRE(distance(in_turn.distance_scales(), std::vector<double>(wide_units, 1)) > 1e-4);
  CHECK(distance(in_blocks.distance_scales(), in_turn.distance_scales()) < 1e-12);
  CHECK(distance(in_blocks.hidden_weights(), in_turn.hidden_weights()) < 1e-12);
}

}  // namespace kmlp::test
