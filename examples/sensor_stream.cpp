// Tracks a sensor whose response drifts, with a Kernel MLP and with a windowed Gaussian process.
// Each model predicts a reading before it learns from it.
#include <cmath>
#include <cstdio>
#include <kmlp/extend/random.hpp>
#include <kmlp/neural/kernel_mlp.hpp>
#include <kmlp/preprocessing/pipeline.hpp>
#include <kmlp/regression/gaussian_process.hpp>

namespace {

using namespace kmlp;

constexpr Index calibration_rows = 200;
constexpr Index rows_per_report = 2000;
constexpr Index total_rows = calibration_rows + 5 * rows_per_report;

/// A voltage and a temperature give a pressure, with a gain that grows as the sensor ages.
Dataset simulate_sensor() {
  extend::Random random{1};
  Dataset data{RowMatrix<double>(total_rows, 2), ColumnVector<double>(total_rows)};
  for (Index t = 0; t < total_rows; ++t) {
    const double volts = data.features(t, 0) = random.uniform(0, 5);
    const double celsius = data.features(t, 1) = random.uniform(10, 40);
    const double gain = 1 + 0.3 * static_cast<double>(t) / total_rows;
    data.targets[t] = 100 * gain * std::tanh(volts / 3) - 0.5 * celsius + random.normal();
  }
  return data;
}

}  // namespace

int main() try {
  const Dataset data = simulate_sensor();
  const auto first_rows = data.features.topRows(calibration_rows);
  const auto first_targets = data.targets.head(calibration_rows);

  // A constant learning rate keeps the network following the drift.
  auto network = standardized(KernelMLP<RBF>({.hidden_units = 32, .schedule = Schedule::constant}));
  auto gp = standardized(GaussianProcess<>({.window = 100, .relearn_every = 1000}));
  network.fit(first_rows, first_targets);
  gp.fit(first_rows, first_targets);
  const auto frozen = gp;

  std::printf("RMSE, where the noise alone is 1\n%8s%12s%12s%12s%16s\n", "readings", "frozen",
              "Kernel MLP", "window", "in its 95% band");
  for (Index start = calibration_rows; start < total_rows; start += rows_per_report) {
    Eigen::Array3d squares = Eigen::Array3d::Zero();
    double inside = 0;
    for (Index t = start; t < start + rows_per_report; ++t) {
      const auto x = data.features.row(t);
      const double y = data.targets[t];
      double of_network = 0;
      network.predict_one(x, {&of_network, 1});
      const Eigen::Array3d errors(frozen.predict_one(x) - y, of_network - y, gp.predict_one(x) - y);
      squares += errors.square();
      if (std::abs(errors[2]) < 1.96 * gp.predict_std_one(x, Noise::included)) ++inside;
      network.train_pattern(x, y);
      gp.add_point(x, y);
    }
    const Eigen::Array3d rmse = (squares / rows_per_report).sqrt();
    std::printf("%8td%12.2f%12.2f%12.2f%16.3f\n", start + rows_per_report, rmse[0], rmse[1],
                rmse[2], inside / rows_per_report);
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
