// Moves noisy points back to their curve, by kernel PCA and pre-images. Usage: denoise [FILE.svg]
#include <cstdio>
#include <kmlp/decomposition/kernel_pca.hpp>
#include <kmlp/kernels/rbf.hpp>
#include <random>

#include "support/plot.hpp"

namespace {

using Points = kmlp::RowMatrix<double>;

plot::Panel show(const char* title, const Points& points) {
  const double error = std::sqrt((points.rowwise().norm().array() - 1).square().mean());
  std::printf("%-28s %.3f from the circle\n", title, error);
  plot::Panel panel({.title = title, .x_label = "x", .y_label = "y", .is_map = true});
  panel.points({points.col(0).begin(), points.col(0).end()},
               {points.col(1).begin(), points.col(1).end()}, {.size = 2});
  return panel;
}

}  // namespace

int main(int argc, char** argv) try {
  std::mt19937 random(1);
  std::normal_distribution<double> noise(0, 0.12);
  Points noisy(400, 2);
  double angle = 0;
  for (auto point : noisy.rowwise()) {
    angle += 2 * std::numbers::pi / 400;
    point << std::cos(angle) + noise(random), std::sin(angle) + noise(random);
  }

  kmlp::KernelPCA pca(kmlp::RBF{.gamma = 2}, {.components = 6});
  pca.fit(noisy);
  const auto clean = pca.pre_images(pca.transform(noisy));
  plot::save_svg({show("Noisy points", noisy), show("Pre-images of 6 components", clean.samples)},
                 argc > 1 ? argv[1] : "denoise.svg", 2);
  std::printf("mean distance left in feature space: %.3f\n", clean.distances.mean());
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
