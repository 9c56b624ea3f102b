#include "contract/contract.hpp"

#include <kmlp/kmlp.hpp>

namespace kmlp::test {

TEMPLATE_TEST_CASE("The model contract holds for dual models", "", SVC<AnyKernel>, NuSVC<AnyKernel>,
                   SVR<AnyKernel>, NuSVR<AnyKernel>, OneClassSVM<AnyKernel>, KernelRidge<AnyKernel>,
                   (SVR<RBF, float>), (SVC<RBF, float>), (KernelRidge<RBF, float>)) {
  check_model_contract([](int threads) { return TestType({.threads = threads}); });
}

TEST_CASE("The model contract holds for dual models in a pipeline") {
  check_model_contract(
      [](int threads) { return standardized(SVR<AnyKernel>({.threads = threads})); });
  check_model_contract([](int threads) {
    return standardized(SVC<AnyKernel>({.probabilities = true, .threads = threads}));
  });
}

TEST_CASE("The natural spellings of a dual model compile") {
  const SVR<RBF> with_options({.c = 10});
  const SVR deduced(RBF{.gamma = 0.4}, {.c = 10, .epsilon = 0.1});
  const KernelRidge chosen(from_data(Polynomial{.degree = 2}));
  CHECK(with_options.options().c == 10);
  CHECK(deduced.kernel().gamma == 0.4);
  CHECK(chosen.kernel().degree == 2);
}

}  // namespace kmlp::test
