// Draws clusters that plain k-means cannot separate: clusters [FILE.svg]
#include <cstdio>
#include <kmlp/kmlp.hpp>
#include <numbers>

#include "support/charts.hpp"

namespace {

using namespace kmlp;

/// A disc within a ring. The targets say which of the two a row belongs to.
Dataset disc_and_ring() {
  constexpr Index rows = 400;
  extend::Random random{1};
  Dataset data{RowMatrix<double>(rows, 2), ColumnVector<double>(rows)};
  for (Index row = 0; row < rows; ++row) {
    const bool is_ring = row % 2 == 1;
    const double radius = is_ring ? random.uniform(2.6, 3.2) : std::sqrt(random.uniform());
    const double angle = random.uniform(0, 2 * std::numbers::pi);
    data.features.row(row) << radius * std::cos(angle), radius * std::sin(angle);
    data.targets[row] = is_ring ? 1 : 0;
  }
  return data;
}

plot::Panel draw_clusters(const std::string& title, auto model, const Dataset& data) {
  model.fit(data.features);
  const ColumnVector<int> clusters = model.predict(data.features);
  std::printf("%-28s adjusted Rand index %.2f\n", title.c_str(),
              adjusted_rand_index(data.targets, clusters));
  return plot::scatter({.title = title, .x_label = "x", .y_label = "y", .is_map = true},
                       data.features, clusters.cast<double>());
}

}  // namespace

int main(int argc, char** argv) try {
  const Dataset data = disc_and_ring();
  plot::save_svg(
      {draw_clusters("k-means (linear kernel)", KernelKMeans(Linear{}, {.clusters = 2}), data),
       draw_clusters("Kernel k-means (RBF kernel)",
                     KernelKMeans(RBF{.gamma = 0.5}, {.clusters = 2}), data)},
      argc > 1 ? argv[1] : "clusters.svg", 2);
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
