#include <kmlp/kmlp.hpp>

#include "contract/contract.hpp"
#include "neural/plain_network.hpp"
#include "support/gradients.hpp"
#include "support/kernels.hpp"

namespace kmlp::test {
namespace {

using MappedNet = KernelMLP<AnyKernel, AnyKernel>;

KernelMLPOptions small_accurate(std::optional<int> rank = {}) {
  KernelMLPOptions options = KernelMLPOptions::accurate();
  options.hidden_units = 9;
  options.epochs = 30;
  options.curve_pieces = 5;
  options.map_rank = rank;
  return options;
}

/// u(x), as `FeatureCurve` documents it.
double along(const FeatureCurve& curve, double x) {
  if (curve.knots.empty()) return x;
  if (x <= curve.knots.front()) return curve.values.front() + x - curve.knots.front();
  if (x >= curve.knots.back()) return curve.values.back() + x - curve.knots.back();
  const auto k = std::upper_bound(curve.knots.begin(), curve.knots.end(), x) - curve.knots.begin();
  return std::lerp(curve.values[k - 1], curve.values[k],
                   (x - curve.knots[k - 1]) / (curve.knots[k] - curve.knots[k - 1]));
}

}  // namespace

TEST_CASE("A network with an input map predicts as the map and the weights that it shows") {
  const Dataset data = smooth_problem(120, 4);
  const Matrix queries = times(1.3, random_matrix(20, 4, 7));
  for (const int rank : {2, 4}) {
    MappedNet net(Tanh{}, Linear{}, small_accurate(rank));
    net.fit(data);
    const InputMap map = net.input_map();
    REQUIRE(distance(map.matrix, Matrix::Identity(4, 4)) > 0.01);
    const PlainNetwork plain{.k1 = PlainKernel(Tanh{}),
                             .k2 = PlainKernel(Linear{}),
                             .hidden_activation = net.hidden_activation(),
                             .output_activation = net.output_activation(),
                             .hidden = net.hidden_weights(),
                             .output = net.output_weights(),
                             .gains = net.output_gains()};
    for (Index row = 0; row < queries.rows(); ++row) {
      Vector z = map.origin;
      double shortcut = 0;
      for (Index j = 0; j < 4; ++j) {
        const double v = along(map.curves[j], queries(row, j)) - map.origin[j];
        for (Index i = 0; i < 4; ++i) z[i] += map.matrix(i, j) * v;
        shortcut += map.linear_path(0, j) * v;
      }
      CHECK_THAT(net.predict_one(queries.row(row))[0],
                 WithinAbs(plain.predict(z.data())[0] + shortcut, 1e-10));
    }
  }
}

TEST_CASE("A network's input gradient follows central differences") {
  const Matrix x{{0.31, -0.22, 0.53}};
  for (const AnyKernel& kernel : five_kernels()) {
    for (const KernelMLPOptions& options :
         {KernelMLPOptions{.hidden_units = 9, .epochs = 9}, small_accurate(2)}) {
      INFO(kernel.name() << ", pieces " << options.curve_pieces);
      auto net = standardized(MappedNet(kernel, Tanh{}, options));
      net.fit(smooth_problem(60));
      check_input_gradient(net, x);
      KernelMLPClassifier<AnyKernel, AnyKernel> classifier(kernel, Linear{}, options);
      classifier.fit(three_class_problem(60));
      check_input_gradient(classifier, x);
    }
  }
}

TEST_CASE("The input map learns steps that the units alone cannot, also in batches") {
  const auto stairs = [](Index rows, std::uint64_t seed) {
    Dataset data{random_matrix(rows, 3, seed), Vector(rows)};
    for (Index row = 0; row < rows; ++row)
      data.targets[row] =
          std::fmod(std::floor(4 * data.features(row, 0) + 4), 2) + data.features(row, 1);
    return data;
  };
  const Dataset test = stairs(500, 2);
  for (const AnyKernel& kernel : five_kernels()) {
    for (const int batch : {1, 32}) {
      INFO(kernel.name() << ", batch " << batch);
      const auto error_with = [&](KernelMLPOptions options) {
        options.hidden_units = 3;
        options.epochs = 60;
        options.threads = 1;
        options.batch_size = batch;
        MappedNet net(from_data(AnyKernel::named(kernel.name())), Linear{}, options);
        net.fit(stairs(1000, 1));
        return rmse(test.targets, net.predict(test));
      };
      CHECK(error_with(KernelMLPOptions::accurate()) < 0.6 * error_with({}));
    }
  }
}

TEST_CASE("The model contract holds for networks with an input map") {
  check_model_contract([](int threads) {
    KernelMLPOptions options = small_accurate(2);
    options.threads = threads;
    return MappedNet(from_data(RBF{}), Linear{}, options);
  });
}

TEST_CASE("A saved network with an input map is whole, and goes on learning") {
  const Dataset data = smooth_problem(100);
  MappedNet net(RBF{}, Linear{}, small_accurate());
  net.fit(data);
  for (Index row = 0; row < 10; ++row)
    net.train_pattern(data.features.row(row), {data.targets[row]});
  auto loaded = from_bytes<MappedNet>(to_bytes(net));
  CHECK(distance(loaded.predict(data), net.predict(data)) == 0);
  loaded.partial_fit(data);
  CHECK(distance(loaded.input_map().matrix, net.input_map().matrix) > 0);
  CHECK(r2(data.targets, loaded.predict(data)) > 0.95);
  CHECK_ERROR(InvalidParameter, "only with linear_map", MappedNet({.map_rank = 2}).fit(data));
}

}  // namespace kmlp::test
