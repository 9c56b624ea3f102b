#include <kmlp/kmlp.hpp>

#include "support/data.hpp"

namespace kmlp::test {
namespace {

using StreamNetwork = KernelMLP<AnyKernel, AnyKernel>;

Dataset noisy_stream(Index rows, std::uint64_t seed) {
  Dataset data = smooth_problem(rows, 3, seed);
  const Matrix noise = random_matrix(rows, 1, seed + 100);
  for (Index row = 0; row < rows; ++row) data.targets[row] += 0.1 * noise(row, 0);
  return data;
}

double error_on_stream(const StreamNetwork& net) {
  const Dataset test = noisy_stream(1000, 9);
  const Matrix predicted = net.predict(test.features);
  double sum = 0;
  for (Index row = 0; row < 1000; ++row) sum += std::pow(predicted(row, 0) - test.targets[row], 2);
  return std::sqrt(sum / 1000);
}

}  // namespace

TEST_CASE("One wild target or feature leaves a stream's network as good as it would have been") {
  const Dataset first = noisy_stream(4000, 1);
  const Dataset later = noisy_stream(2000, 2);
  for (const AnyKernel& kernel :
       std::vector<AnyKernel>{RBF{}, Linear{}, Polynomial{}, Tanh{}, Logistic{}}) {
    for (const int batch_size : {1, 16}) {
      StreamNetwork trained(from_data(kernel), Linear{},
                            {.hidden_units = 32, .batch_size = batch_size});
      trained.partial_fit(first);
      const auto error_after = [&](const Dataset& rows) {
        StreamNetwork net = trained;
        net.partial_fit(rows);
        return error_on_stream(net);
      };
      const double clean_error = error_after(later);
      for (const double wild : {50.0, -9999.0, 1e9}) {
        CAPTURE(clean_error, batch_size, wild);
        Dataset spoilt = later;
        spoilt.targets[0] = wild;
        CHECK(error_after(spoilt) < 1.1 * clean_error);
        spoilt = later;
        spoilt.features(0, 1) = wild;
        CHECK(error_after(spoilt) < 1.1 * clean_error);
      }
    }
  }
}

TEST_CASE("A saved network keeps the bounds on its steps") {
  StreamNetwork net({.hidden_units = 32});
  net.partial_fit(noisy_stream(4000, 1));
  auto loaded = from_bytes<StreamNetwork>(to_bytes(net));
  const double before = error_on_stream(net);
  CHECK(net.train_pattern({0.1, 0.2, 0.3}, 9999) > 4e7);  // The loss itself is not bounded.
  loaded.train_pattern({0.1, 0.2, 0.3}, 9999);
  CHECK(error_on_stream(net) < 1.1 * before);
  CHECK((to_bytes(loaded) == to_bytes(net)));
}

TEST_CASE("A wild value among the first rows does not spoil a network's start") {
  const auto error_after = [](const Dataset& first) {
    StreamNetwork net({.hidden_units = 32});
    net.partial_fit(first);
    net.partial_fit(noisy_stream(10000, 2));
    return error_on_stream(net);
  };
  Dataset first = noisy_stream(300, 1);
  const double clean_error = error_after(first);
  first.targets[7] = 1e9;
  first.features(20, 0) = 9999;
  CHECK(error_after(first) < 1.5 * clean_error);  // The centres are other rows now.
}

TEST_CASE("The limit on a pattern's size follows a lasting change, and not a rare one") {
  detail::RunningLimit lasting{1};
  detail::RunningLimit rare{1};
  double lasting_factor = 0;
  double rare_factor = 0;
  // Each large value multiplies the limit by 1 + 35 / 500, and 1.07^210 is above 1e6.
  for (int pattern = 1; pattern <= 210; ++pattern) lasting_factor = lasting.admit(1e6);
  for (int pattern = 1; pattern <= 10000; ++pattern)
    rare_factor = rare.admit(pattern % 100 == 0 ? 1e6 : 0.001);
  CHECK(lasting_factor == 1);
  CHECK(rare_factor == 1e-6);
}

TEST_CASE("A given learning rate takes the whole step, however wild the target") {
  StreamNetwork net(RBF{}, Linear{},
                    {.hidden_units = 4, .learning_rate = 0.01, .schedule = Schedule::constant});
  net.partial_fit(noisy_stream(50, 1));
  const double bias = net.output_weights()(0, 0);
  const double error = 9999 - net.predict_one({0, 0, 0})[0];
  net.train_pattern({0, 0, 0}, 9999);
  CHECK_THAT(net.output_weights()(0, 0) - bias, WithinRel(0.01 * error, 1e-12));
}

}  // namespace kmlp::test
