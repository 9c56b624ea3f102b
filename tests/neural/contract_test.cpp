#include "contract/contract.hpp"

#include <kmlp/kmlp.hpp>

namespace kmlp::test {

TEMPLATE_TEST_CASE("The model contract holds", "", (KernelMLP<RBF>), (KernelMLPClassifier<RBF>),
                   (KernelMLP<Tanh, Linear, float>)) {
  check_model_contract(
      [](int threads) { return TestType({.hidden_units = 20, .epochs = 60, .threads = threads}); });
}

TEMPLATE_TEST_CASE("The model contract holds in a pipeline", "", (KernelMLP<RBF>),
                   (KernelMLPClassifier<RBF>)) {
  check_model_contract([](int threads) {
    return standardized(TestType({.hidden_units = 20, .epochs = 60, .threads = threads}));
  });
}

}  // namespace kmlp::test
