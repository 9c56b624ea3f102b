#include <kmlp/kmlp.hpp>

#include "contract/contract.hpp"
#include "support/reference.hpp"

namespace kmlp::test {

TEST_CASE("The model contract holds for an RBF network") {
  check_model_contract([](int threads) { return RBFNetwork({.centres = 30, .threads = threads}); });
}

TEST_CASE("An RBF network solves its penalised least squares") {
  const Dataset data = smooth_problem(2500);
  Matrix targets(2500, 2);
  targets << data.targets, data.features.col(2).array() + 100;
  Vector weights = random_matrix(2500, 1, 3).array() + 1;
  weights[5] = 0;
  RBFNetwork net(RBF{0.8}, {.rows = {5, 9, 700, 31, 2499}, .lambda = 0.3});
  const FitReport report = net.fit(data.features, targets, {weights});
  CHECK(net.support_rows() == std::vector<Index>{5, 9, 700, 31, 2499});

  // At the optimum, the gradient by the coefficients and by the intercepts is 0.
  const Matrix responses = plain_gram(RBF{0.8}, net.support_vectors(), data.features);
  const Matrix residuals = targets - net.predict(data.features);
  const Matrix weighted = weights.asDiagonal() * residuals;
  CHECK(distance(responses.lazyProduct(weighted), 0.3 * net.coefficients()) < 1e-9);
  CHECK(weighted.colwise().sum().norm() < 1e-9);
  CHECK_THAT(report.objective, WithinRel(weighted.cwiseProduct(residuals).sum() +
                                             0.3 * net.coefficients().squaredNorm(),
                                         1e-9));
  CHECK_ERROR(InvalidParameter, "row 2500", RBFNetwork({.rows = {2500}}).fit(data));
}

TEST_CASE("An RBF network interpolates without a penalty, and smooths noise by default") {
  const Dataset data = smooth_problem(20);
  RBFNetwork exact(RBF{3}, {.lambda = 0});
  exact.fit(data);
  CHECK(distance(exact.predict(data), data.targets) < 1e-8);

  const Dataset clean = smooth_problem(120);
  RBFNetwork smooth;
  smooth.fit(clean.features, clean.targets + 0.5 * random_matrix(120, 1, 8));
  CHECK(rmse(clean.targets, smooth.predict(clean)) < 0.15);  // the noise has 0.29
}

}  // namespace kmlp::test
