#include <kmlp/kmlp.hpp>

#include "contract/contract.hpp"
#include "methods/support.hpp"

namespace kmlp::test {
namespace {

Dataset noisy_problem(Index rows, std::uint64_t seed) {
  Dataset data = smooth_problem(rows, 3, seed);
  detail::Random random{seed + 100};
  for (double& target : data.targets) target += 0.1 * random.normal();
  return data;
}

}  // namespace

TEST_CASE("The model contract holds for SparseGaussianProcess") {
  check_model_contract([](int threads) {
    return SparseGaussianProcess<Scaled<RBF>>(
        {.inducing = 40, .max_iterations = 5, .threads = threads});
  });
}

TEST_CASE("With all rows as inducing rows, the sparse Gaussian process is the exact one") {
  const ReferenceInput data("diabetes");
  const SampleWeights weights = Vector(random_matrix(data.train.rows(), 1, 1).array() + 1.5);
  const Scaled<RBF> kernel(2, RBF{0.3});
  GaussianProcess exact(kernel, {.noise = 0.5});
  SparseGaussianProcess sparse(kernel, {.noise = 0.5});
  exact.fit(data.train, {weights});
  sparse.fit(data.train, {weights});
  CHECK(distance(sparse.predict(data.test), exact.predict(data.test)) < 1e-6);
  CHECK(distance(sparse.predict_std(data.test, Noise::included),
                 exact.predict_std(data.test, Noise::included)) < 1e-6);
  CHECK_THAT(sparse.evidence_bound(), WithinRel(exact.log_marginal_likelihood(), 1e-8));

  SparseGaussianProcess fewer(kernel, {.inducing = 50, .noise = 0.5});
  fewer.fit(data.train, {weights});
  CHECK(fewer.support_rows().size() == 50);
  CHECK(fewer.evidence_bound() < exact.log_marginal_likelihood());
}

TEST_CASE("The sparse Gaussian process learns the noise, and its band holds new rows") {
  auto model = standardized(SparseGaussianProcess<>({.inducing = 40}));
  model.fit(noisy_problem(1500, 1));
  const Dataset test = noisy_problem(2000, 2);
  const Vector spread = model.predict_std(test, Noise::included);
  const Vector errors = (model.predict(test) - test.targets).cwiseAbs();
  CHECK_THAT(spread.mean(), WithinAbs(0.1, 0.01));
  CHECK_THAT((errors.array() < 1.96 * spread.array()).cast<double>().mean(), WithinAbs(0.95, 0.02));
  CHECK(distance(from_bytes<AnyModel>(to_bytes(model)).predict_std(test, Noise::included), spread) <
        1e-9);
}

TEST_CASE("What the sparse Gaussian process learns is a maximum of its bound") {
  const Dataset data = noisy_problem(60, 1);
  SparseGaussianProcess<Scaled<RBF>> learned({.tolerance = 1e-8});
  learned.fit(data);
  for (const std::string path : {"kernel.factor", "kernel.gamma", "noise"}) {
    for (const double change : {0.9, 1.1}) {
      SparseGaussianProcess given(learned.kernel(), {.noise = learned.noise()});
      const double value = *detail::find_parameter(parameters_of(given), path).value;
      given = with_parameters(given, {{path, change * value}});
      CHECK(-given.fit(data).objective < learned.evidence_bound());
    }
  }
}

TEST_CASE("The sparse Gaussian process takes strings and sparse rows") {
  const auto [texts, labels] = texts_with_motifs(90);
  SparseGaussianProcess on_texts(from_data(1.0 * Spectrum{5}), {.inducing = 45});
  on_texts.fit(texts, labels);
  CHECK(r2(labels, on_texts.predict(texts)) > 0.85);

  const auto [dense, sparse, targets] = wide_rows(noisy_problem(50, 1));
  SparseGaussianProcess<Scaled<RBF>> on_sparse({.inducing = 20});
  auto on_dense = on_sparse;
  CHECK_THAT(on_sparse.fit(sparse, targets).objective,
             WithinAbs(on_dense.fit(dense, targets).objective, 1e-3));
}

}  // namespace kmlp::test
