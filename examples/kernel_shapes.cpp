// Draws what a small Kernel MLP learns with each of the five kernels on two-dimensional data.
// Usage: kernel_shapes [FILE.svg]
#include <cmath>
#include <cstdio>
#include <kmlp/extend/random.hpp>
#include <kmlp/kernels/logistic.hpp>
#include <kmlp/kernels/polynomial.hpp>
#include <kmlp/kernels/rbf.hpp>
#include <kmlp/kernels/tanh.hpp>
#include <kmlp/neural/kernel_mlp_classifier.hpp>
#include <kmlp/selection/metrics.hpp>
#include <numbers>
#include <string>

#include "support/plot.hpp"

namespace {

using namespace kmlp;

/// Class 1 is two separate clouds, and class 0 is a ring around both.
Dataset clouds_in_a_ring() {
  constexpr Index rows = 160;
  constexpr double noise = 0.17;
  extend::Random random{1};
  Dataset data{RowMatrix<double>(rows, 2), ColumnVector<double>(rows)};
  for (Index row = 0; row < rows; ++row) {
    const bool is_inside = row % 2 == 1;
    const double angle = random.uniform(0, 2 * std::numbers::pi);
    const double side = row % 4 == 1 ? -1 : 1;
    data.features(row, 0) =
        (is_inside ? 0.9 * side : 2 * std::cos(angle)) + noise * random.normal();
    data.features(row, 1) =
        (is_inside ? 0.3 * side : 1.4 * std::sin(angle)) + noise * random.normal();
    data.targets[row] = is_inside ? 1 : 0;
  }
  return data;
}

/// Shades where the model predicts class 1, with a strip for each run of cells in a grid's row.
void shade_class_one(const auto& model, plot::Panel& panel) {
  constexpr int half_width = 130;
  constexpr int half_height = 90;
  constexpr double cell = 0.025;
  for (int row = -half_height; row < half_height; ++row) {
    const double low = row * cell;
    const auto is_one = [&](int column) {
      return column < half_width && model.predict_one({column * cell, low + cell / 2}) == 1;
    };
    for (int column = -half_width; column < half_width; ++column) {
      const int first = column;
      while (is_one(column)) ++column;
      if (column == first) continue;
      panel.band({first * cell, column * cell}, {low, low}, {low + cell, low + cell},
                 {.colour = plot::red});
    }
  }
  const double right = half_width * cell;
  const double top = half_height * cell;
  panel.line({-right, right, right, -right, -right}, {-top, -top, top, top, -top},
             {.colour = plot::grey});
}

void draw_rows(const Dataset& data, plot::Panel& panel) {
  for (const int label : {0, 1}) {
    plot::Values x;
    plot::Values y;
    for (Index row = 0; row < data.rows(); ++row) {
      if (data.targets[row] != label) continue;
      x.push_back(data.features(row, 0));
      y.push_back(data.features(row, 1));
    }
    panel.points(x, y, {.colour = label == 1 ? plot::red : plot::blue, .size = 2});
  }
}

template <class Kernel>
plot::Panel learned_by(const std::string& title, const Dataset& data) {
  KernelMLPClassifier<Kernel> network({.hidden_units = 6});
  network.fit(data);
  std::printf("%-40s training accuracy %.3f\n", title.c_str(),
              accuracy(data.targets, network.predict(data)));
  plot::Panel panel({.title = title, .is_map = true});
  shade_class_one(network, panel);
  draw_rows(data, panel);
  return panel;
}

}  // namespace

int main(int argc, char** argv) try {
  const Dataset data = clouds_in_a_ring();
  plot::save_svg({learned_by<Linear>("Linear, with ReLU units", data),
                  learned_by<Polynomial>("Polynomial", data), learned_by<RBF>("RBF", data),
                  learned_by<Tanh>("Tanh", data), learned_by<Logistic>("Logistic", data)},
                 argc > 1 ? argv[1] : "kernel_shapes.svg", 3);
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
