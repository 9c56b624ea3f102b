// This file is compiled twice, header-only, and both copies go into one program.
#include "half.hpp"

#include <cmath>
#include <kmlp/kernels/rbf.hpp>
#include <kmlp/neural/kernel_mlp.hpp>
#include <kmlp/svm/svr.hpp>

namespace mixed_flags {
namespace {

/// sin(2 u) + v / 2 on a square grid of points (u, v), from -reach to reach.
kmlp::Dataset grid_problem(kmlp::Index side, double reach) {
  kmlp::Dataset data{.features = kmlp::RowMatrix<double>(side * side, 2),
                     .targets = kmlp::ColumnVector<double>(side * side)};
  const double step = 2 * reach / static_cast<double>(side - 1);
  for (kmlp::Index i = 0; i < side; ++i) {
    for (kmlp::Index j = 0; j < side; ++j) {
      const kmlp::Index row = i * side + j;
      const double u = step * static_cast<double>(i) - reach;
      const double v = step * static_cast<double>(j) - reach;
      data.features(row, 0) = u;
      data.features(row, 1) = v;
      data.targets[row] = std::sin(2 * u) + v / 2;
    }
  }
  return data;
}

double test_error(auto model) {
  const kmlp::Dataset train = grid_problem(11, 1);
  const kmlp::Dataset test = grid_problem(8, 0.9);
  model.fit(train.features, train.targets);
  const auto predicted = model.predict(test.features);
  double sum = 0;
  for (kmlp::Index row = 0; row < test.rows(); ++row)
    sum += std::pow(predicted(row, 0) - test.targets[row], 2);
  return std::sqrt(sum / static_cast<double>(test.rows()));
}

}  // namespace

#ifdef __AVX2__
Errors fit_with_avx2() {
#else
Errors fit_without_avx2() {
#endif
  using kmlp::RBF;
  return {.svr = test_error(kmlp::SVR(RBF{.gamma = 1}, {.c = 10, .epsilon = 0.01})),
          .network = test_error(kmlp::KernelMLP<RBF>({.hidden_units = 21, .epochs = 20}))};
}

}  // namespace mixed_flags
