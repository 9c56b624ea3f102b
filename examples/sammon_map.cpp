// Maps 178 wines from 13 dimensions into two, by kernel PCA and by Sammon: sammon_map [FILE.svg]
#include <cstdio>
#include <kmlp/kmlp.hpp>

#include "support/charts.hpp"

namespace {

using namespace kmlp;

plot::Panel draw_map(const std::string& title, const RowMatrix<double>& map, const Dataset& wines) {
  return plot::scatter(
      {.title = title, .x_label = "component 1", .y_label = "component 2", .is_map = true}, map,
      wines.targets, wines.schema);
}

}  // namespace

int main(int argc, char** argv) try {
  const Dataset wines = read_csv(KMLP_EXAMPLE_DATA "/wine.csv");
  const RBF kernel{.gamma = 0.02};
  auto pca = standardized(KernelPCA(kernel, {.components = 2}));
  auto start = standardized(KernelSammon(kernel, {.max_iterations = 0}));  // This is the PCA.
  auto sammon = standardized(KernelSammon(kernel));
  pca.fit(wines);
  start.fit(wines);
  sammon.fit(wines);
  std::printf("stress of kernel PCA %.3f, of the Sammon map %.3f\n", start.model().stress(),
              sammon.model().stress());
  plot::save_svg({draw_map("Kernel PCA", pca.transform(wines.features), wines),
                  draw_map("Kernel Sammon map", sammon.transform(wines.features), wines)},
                 argc > 1 ? argv[1] : "sammon_map.svg", 2);
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
