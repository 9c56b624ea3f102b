// Reads a table, tunes and saves an SVR, and trains a network.
#include <kmlp/kmlp.hpp>

int main() try {
  using namespace kmlp;
  const Dataset data = read_csv("examples/data/diabetes.csv");
  const auto tuned = tune(standardized(SVR<RBF>{}), data);
  save(tuned.best, "diabetes.kmlp");

  auto net = standardized(KernelMLP<RBF>{});
  net.fit(data);
  return net.predict(data)(0, 0) > 0 ? 0 : 1;
} catch (const std::exception&) {
  return 1;
}
