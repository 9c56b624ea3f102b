#include "contract/contract.hpp"

#include <kmlp/kmlp.hpp>

namespace kmlp::test {

TEMPLATE_TEST_CASE("The model contract holds", "", (KernelMLP<RBF>), (KernelMLPClassifier<RBF>),
                   (KernelMLP<Tanh, Linear, float>)) {
  check_model_contract([](int threads) { return TestType({.epochs = 1000, .threads = threads}); });
}

TEMPLATE_TEST_CASE("The model contract holds in a pipeline", "", (KernelMLP<RBF>),
                   (KernelMLPClassifier<RBF>)) {
  check_model_contract(
      [](int threads) { return standardized(TestType({.epochs = 1000, .threads = threads})); });
}

}  // namespace kmlp::test
