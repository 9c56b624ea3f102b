#include <kmlp/kernels/detail/pair_gradient.hpp>
#include <kmlp/kmlp.hpp>

#include "support/data.hpp"

namespace kmlp::test {

TEST_CASE("The gradient of a pair of arrays is the kernel's own weight_gradient") {
  const Vector w = random_matrix(4, 1, 1);
  const Vector x = random_matrix(4, 1, 2);
  const auto check = [&](const auto& kernel) {
    detail::PairGradient<double> pair(4);
    Vector gradient(4);
    CHECK_THAT(pair(kernel, w.data(), x.data(), gradient.data()),
               WithinRel(kernel.value(w, x), 1e-12));
    CHECK_THAT(pair(kernel, w.data(), x.data(), nullptr), WithinRel(kernel.value(w, x), 1e-12));
    CHECK(distance(gradient, kernel.weight_gradient(w, x)) < 1e-12);
  };
  for (const char* name :
       {"linear", "polynomial", "rbf", "tanh", "logistic", "laplacian", "laplacian-l1", "matern32",
        "matern52", "rational-quadratic", "periodic"}) {
    INFO(name);
    check(2.0 * PerFeature(AnyKernel::named(name), {0.5, 1, 2, 3}));
  }
  check(normalized(Polynomial{}) + Periodic{.length = 2, .period = 3} * Linear{});
  check(KernelFormula::parse("rbf + 2 * laplacian-l1 * linear"));
}

}  // namespace kmlp::test
