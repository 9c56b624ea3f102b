#include <cstdlib>
#include <kmlp/kmlp.hpp>

#include "support/data.hpp"

namespace kmlp::test {

TEST_CASE("The loops are the widest that the processor can run", "[emulated]") {
  const char* expected = std::getenv("KMLP_EXPECTED_PACK_BYTES");  // NOLINT(concurrency-mt-unsafe)
  REQUIRE(expected != nullptr);
  CHECK(detail::tuned_pack_bytes() == std::stoi(expected));
}

TEMPLATE_TEST_CASE("Each family of models learns with the chosen loops", "", float, double) {
  const Dataset train = smooth_problem(120, 2, 1);
  const Dataset test = smooth_problem(40, 2, 2);
  const auto score = [&](auto model) {
    model.fit(train);
    return r2(test.targets, model.predict(test));
  };
  CHECK(score(SVR<RBF, TestType>(RBF{1}, {.c = 10, .epsilon = 0.01})) > 0.99);
  CHECK(score(KernelRidge<Matern52, TestType>({.lambda = 0.001})) > 0.99);
  CHECK(score(KernelMLP<RBF, Linear, TestType>({.hidden_units = 20, .epochs = 40})) > 0.9);
}

}  // namespace kmlp::test
