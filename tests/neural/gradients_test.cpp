// The gradients beyond the paper's, against central differences of a loss that is written out here.
#include <kmlp/neural/kernel_mlp.hpp>

#include "support/data.hpp"
#include "support/kernels.hpp"

namespace kmlp::test {
namespace {

/// What a network shows of itself, and its equations as the manual gives them.
struct Shown {
  AnyKernel k1;
  AnyKernel k2;
  Activation hidden_activation;
  bool is_softmax;
  Matrix hidden;
  Matrix output;
  Matrix log_scales;
  Matrix log_features;  ///< Each moves the centres along, so `hidden` is in the units of the data.
  Matrix gains;

  [[nodiscard]] Vector predict(const Vector& sample) const {
    Vector x(sample.size() + 1);
    x << 1, sample;
    Vector theta = Vector::Ones(hidden.rows() + 1);
    for (Index h = 0; h < hidden.rows(); ++h) {
      const Vector root = (log_features.array() + log_scales(h, 0) / 2).exp();
      const double k = k1.value(Vector(root.cwiseProduct(hidden.row(h).transpose())),
                                Vector(root.cwiseProduct(x)));
      theta[h + 1] = hidden_activation == Activation::relu   ? std::max(k, 0.0)
                     : hidden_activation == Activation::tanh ? std::tanh(k)
                                                             : k;
    }
    Vector y(output.rows());
    for (Index i = 0; i < y.size(); ++i)
      y[i] = gains(i, 0) * k2.value(Vector(output.row(i)), theta) + gains(i, 1);
    if (!is_softmax) return y;
    return y.array().exp() / y.array().exp().sum();
  }

  [[nodiscard]] double loss(const Matrix& samples, const Matrix& targets) const {
    double sum = 0;
    for (Index row = 0; row < samples.rows(); ++row) {
      const Vector y = predict(samples.row(row));
      const Vector t = targets.row(row);
      sum += is_softmax ? -t.dot(y.array().log().matrix()) : (t - y).squaredNorm() / 2;
    }
    return sum;
  }

  [[nodiscard]] Matrix descent(Matrix Shown::* part, const Matrix& samples,
                               const Matrix& targets) const {
    constexpr double step = 1e-6;
    Matrix result = this->*part;
    for (Index i = 0; i < result.size(); ++i) {
      const auto loss_at = [&](double shift) {
        Shown moved = *this;
        (moved.*part).data()[i] += shift;
        return moved.loss(samples, targets);
      };
      result.data()[i] = (loss_at(-step) - loss_at(step)) / (2 * step);
    }
    return result;
  }
};

constexpr std::array learned_parts{&Shown::hidden, &Shown::output, &Shown::log_scales,
                                   &Shown::log_features};

template <class Net>
Shown shown(const Net& net, const AnyKernel& k1, const AnyKernel& k2) {
  Vector features(net.feature_count() + 1);
  features << 1, net.feature_scales();
  return {k1,
          k2,
          net.hidden_activation(),
          net.output_activation() == Activation::softmax,
          net.hidden_weights() * features.cwiseInverse().asDiagonal(),
          net.output_weights(),
          net.distance_scales().array().log(),
          features.array().log(),
          net.output_gains()};
}

/// Rows that sum to 1, which suit both losses.
Matrix soft_targets(Index rows) {
  Matrix targets = random_matrix(rows, 3, 9).cwiseAbs();
  for (Index row = 0; row < rows; ++row) targets.row(row) /= targets.row(row).sum();
  return targets;
}

/// Starts a network from data, and calls `check(step, descent)` for each part after one step.
template <class Input, class Hidden>
void check_one_step(const AnyKernel& k1, const AnyKernel& k2, KernelMLPOptions options,
                    const auto& check) {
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
    net.set_weights(net.hidden_weights(), net.output_weights() + 0.2 * random_matrix(3, 12, 3));
    const Shown before = shown(net, k1, k2);
    CHECK(distance(net.predict_one(samples.row(0)), before.predict(samples.row(0))) < 1e-12);
    const double loss = net.partial_fit(samples, targets).objective * options.batch_size;
    CHECK_THAT(loss, WithinRel(before.loss(samples, targets), 1e-12));
    const Shown after = shown(net, k1, k2);
    for (const auto part : learned_parts) {
      const bool has_widths = k1.name() == "rbf" && std::same_as<Input, AnyKernel>;
      if ((part == &Shown::log_scales || part == &Shown::log_features) && !has_widths) {
        CHECK((after.*part).isZero(0));
      } else {
        const Matrix descent = before.descent(part, samples, targets);
        REQUIRE(descent.norm() > 1e-5);
        check(after.*part - before.*part, descent);
      }
    }
  }
}

void for_all_pairs(const KernelMLPOptions& options, const auto& check) {
  using Own = TwoMethods<AnyKernel>;
  for (const AnyKernel& k1 : five_kernels()) {
    for (const AnyKernel& k2 : five_kernels()) {
      check_one_step<AnyKernel, AnyKernel>(k1, k2, options, check);
      check_one_step<Own, AnyKernel>(k1, k2, options, check);
      check_one_step<AnyKernel, Own>(k1, k2, options, check);
    }
  }
}

}  // namespace

TEST_CASE("Softmax, relu, gains and widths follow central differences") {
  for_all_pairs({.learning_rate = 0.01}, [](const Matrix& step, const Matrix& descent) {
    CHECK(distance(step / 0.01, descent) < 1e-7);
  });
}

TEST_CASE("Adam's first step on a batch follows central differences") {
  // After one step, the corrected moments are g and g^2. 70 rows make three shards.
  for_all_pairs(
      {.learning_rate = 0.01, .batch_size = 70}, [](const Matrix& step, const Matrix& descent) {
        const auto is_clear = descent.array().abs() > 1e-3;
        CHECK(distance(is_clear.select(step, 0), is_clear.select(0.01 * descent.cwiseSign(), 0)) <
              1e-8);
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
    net.set_weights(net.hidden_weights(), 0.1 * random_matrix(3, 71, 3));
    std::vector<Shown> states{shown(net, kernel, kernel)};
    for (std::uint64_t seed : {1U, 2U}) {
      net.partial_fit(random_matrix(40, 2, seed), targets);
      states.push_back(shown(net, kernel, kernel));
    }
    for (const auto part : {&Shown::hidden, &Shown::output}) {
      const Eigen::ArrayXXd g1 = states[0].descent(part, random_matrix(40, 2, 1), targets);
      const Eigen::ArrayXXd g2 = states[1].descent(part, random_matrix(40, 2, 2), targets);
      const Eigen::ArrayXXd mean = (0.09 * g1 + 0.1 * g2) / (1 - 0.9 * 0.9);
      const Eigen::ArrayXXd square = (0.000999 * g1 * g1 + 0.001 * g2 * g2) / (1 - 0.999 * 0.999);
      const auto is_clear = square > 1e-5;
      const Eigen::ArrayXXd step = states[2].*part - states[1].*part;
      CHECK(distance(is_clear.select(step, 0), is_clear.select(0.01 * mean / square.sqrt(), 0)) <
            1e-6);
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
