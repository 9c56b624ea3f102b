#include <kmlp/kmlp.hpp>

#include "contract/contract.hpp"
#include "support/reference.hpp"

namespace kmlp::test {

TEST_CASE("The model contract holds for Nystroem features") {
  check_model_contract(
      [](int threads) { return Nystroem<AnyKernel>({.centres = 20, .threads = threads}); });
}

TEST_CASE("Nystroem features reproduce the kernel against their landmarks") {
  const Matrix x = random_matrix(30, 3, 1);
  const Matrix expected = plain_gram(Laplacian{}, x, x.topRows(4));
  Nystroem<AnyKernel> whitened(Laplacian{}, {.rows = {0, 1, 2, 3, 3}});
  whitened.fit(x);
  const Matrix features = whitened.transform(x);
  CHECK(distance(features.lazyProduct(features.topRows(4).transpose()), expected) < 1e-12);
  Nystroem<AnyKernel> raw(Laplacian{}, {.rows = {0, 1, 2, 3}, .features = LandmarkFeatures::raw});
  raw.fit(x);
  CHECK(distance(raw.transform(x), expected) < 1e-15);
  CHECK_ERROR(NumericalError, "raw", Nystroem<AnyKernel>(Tanh{1, -1}).fit(x));
}

TEST_CASE("A pipeline of strings fits, saves and predicts") {
  const std::vector<std::string> words{"aaaa", "aaab", "aabb", "abbb", "bbbb", "ab"};
  Pipeline model(Nystroem(Spectrum{1}), RBFNetwork<AnyKernel>(Linear{}, {.lambda = 0}));
  model.fit(words, column({4, 3, 2, 1, 0, 1}));  // the number of a's
  CHECK_THAT(from_bytes<decltype(model)>(to_bytes(model)).predict_one("abaaaba"),
             WithinAbs(5, 1e-9));
}

}  // namespace kmlp::test
