#include <kmlp/kmlp.hpp>

#include "contract/contract.hpp"
#include "support/reference.hpp"

namespace kmlp::test {
namespace {

template <class Scalar = double>
KernelPCA<AnyKernel, Scalar> pca_of(const AnyKernel& kernel, int components, const Matrix& samples,
                                    const SampleWeights& weights = {}) {
  KernelPCA<AnyKernel, Scalar> pca(kernel, {.components = components});
  pca.fit(samples, {weights});
  return pca;
}

Matrix whole_table(const std::string& name) {
  return read_csv(reference_path(name), {.target = ""}).features;
}

}  // namespace

TEST_CASE("The model contract holds for kernel PCA") {
  check_model_contract(
      [](int threads) { return KernelPCA<AnyKernel>({.components = 3, .threads = threads}); });
}

TEST_CASE("Kernel PCA equals the reference values") {
  const ReferenceInput wine("wine");
  for (const auto& [name, kernel] : {std::pair<std::string, AnyKernel>{"rbf", RBF{0.2}},
                                     {"poly", Polynomial{3, 0.1, 1}},
                                     {"linear", Linear{}}}) {
    const auto pca = pca_of(kernel, 5, wine.train.features);
    const Matrix expected = whole_table("kpca/kpca_" + name + "_eigenvalues");
    CHECK(distance(pca.eigenvalues(), expected.col(0)) < 1e-7);
    CHECK_THAT(pca.eigenvalues()[0] / pca.total_variance(), WithinAbs(expected(0, 1), 1e-9));
    CHECK(distance(pca.transform(wine.train), whole_table("kpca/kpca_" + name + "_train")) < 1e-7);
    CHECK(distance(pca.transform(wine.test), whole_table("kpca/kpca_" + name + "_test")) < 1e-7);
  }
}

TEST_CASE("The leading components equal those of the whole decomposition") {
  const Matrix x = random_matrix(230, 4, 1);
  const Vector weights = random_matrix(230, 1, 2).array() + 1.2;
  for (const AnyKernel& kernel :
       std::vector<AnyKernel>{RBF{0.5}, Laplacian{}, Linear{}, Tanh{1, -1}, Periodic{3, 5}}) {
    INFO(kernel.name());
    const auto few = pca_of(kernel, 6, x, weights);
    const Index count = std::ssize(few.eigenvalues());
    CHECK(count == (kernel.name() == "linear" ? 4 : 6));
    const Matrix expected = pca_of(kernel, 100, x, weights).transform(x).leftCols(count);
    CHECK(distance(few.transform(x), expected) < 1e-8);
    CHECK(distance(pca_of<float>(kernel, 6, x, weights).transform(x), expected) < 2e-3);
  }
}

TEST_CASE("Repeated eigenvalues are all found") {
  // On a circle of evenly spaced points, the kernel matrix is circulant.
  Matrix x(256, 2);
  for (int i = 0; i < 256; ++i)
    x.row(i) << std::cos(i * std::numbers::pi / 128), std::sin(i * std::numbers::pi / 128);
  const Matrix first_row = plain_gram(RBF{}, x.topRows(1), x);
  std::vector<double> expected(6);
  for (int k = 0; k < 6; ++k) {
    const int frequency = 1 + k / 2;
    for (int i = 0; i < 256; ++i)
      expected[k] += first_row(0, i) * std::cos(frequency * i * std::numbers::pi / 128);
  }
  CHECK(distance(pca_of(RBF{}, 6, x).eigenvalues(), expected) < 1e-9);
}

TEST_CASE("In kernel PCA, a weight of 2 equals two copies of a row") {
  Matrix x = random_matrix(21, 3, 1);
  x.row(20) = x.row(0);
  Vector weights = Vector::Ones(20);
  weights[0] = 2;
  CHECK(distance(pca_of(RBF{}, 4, x.topRows(20), weights).transform(x),
                 pca_of(RBF{}, 4, x).transform(x)) < 1e-12);
}

TEST_CASE("Pre-images are exact where they exist, and report their distance elsewhere") {
  const Matrix x = random_matrix(60, 3, 1);
  const Matrix queries = 0.8 * random_matrix(5, 3, 2);
  for (const AnyKernel& kernel : std::vector<AnyKernel>{Linear{}, Polynomial{.degree = 2}}) {
    const auto pca = pca_of(kernel, 20, x);  // all of a feature space of few dimensions
    const auto found = pca.pre_images(pca.transform(queries));
    CHECK(distance(found.samples, queries) < 1e-5);
    CHECK(found.distances.maxCoeff() < 1e-5);
  }
  // With one component of a linear kernel, it is the orthogonal projection on a line.
  const auto line = pca_of(Linear{}, 1, x);
  const Matrix on_line = line.pre_images(line.transform(queries)).samples;
  CHECK(std::abs((queries - on_line).row(0).dot(on_line.row(1) - on_line.row(2))) < 1e-5);

  // The projections 0 stand for the mean of all images.
  const auto pca = pca_of(RBF{}, 2, x);
  const auto centre = pca.pre_images(Matrix::Zero(1, 2));
  const auto squared = [&](const Matrix& z) {
    return 1 - 2 * plain_gram(RBF{}, z, x).mean() + plain_gram(RBF{}, x, x).mean();
  };
  CHECK(centre.statuses[0] == FitStatus::converged);
  CHECK_THAT(centre.distances[0], WithinAbs(std::sqrt(squared(centre.samples)), 1e-12));
  CHECK(squared(centre.samples) < squared(centre.samples + 1e-3 * queries.row(0)));
  CHECK_ERROR(InvalidData, "2 components", pca.pre_images(queries));
}

TEST_CASE("Hard cases 02, 08 and 09 for kernel PCA") {
  const auto features = [](const std::string& name) { return read_csv(hard_case(name)).features; };
  for (const char* name : {"02-offset-near.csv", "02-offset-far.csv"})
    CHECK(distance(pca_of(RBF{0.02}, 3, features(name)).eigenvalues(),
                   column({3.19459793, 2.34482893, 1.36886688})) < 1e-7);
  const auto low = pca_of(Linear{}, 5, features("08-low-rank.csv"));
  CHECK(distance(low.eigenvalues(), column({156.184698, 9.815302})) < 1e-5);
  CHECK(low.dropped_eigenvalues().size() == 3);
  CHECK(distance(low.transform_one({1, 1, 9}).cwiseAbs(), column({0.433109, 0.692158})) < 1e-5);
  const auto indefinite = pca_of(Tanh{1, -1}, 6, features("09-sigmoid.csv"));
  CHECK(distance(indefinite.eigenvalues(), column({2.523000, 1.469795, 0.288120})) < 1e-5);
  CHECK(indefinite.dropped_eigenvalues().back() < -1e-3);
  CHECK_ERROR(NumericalError, "do not differ", pca_of(RBF{}, 2, Matrix::Ones(5, 2)));
}

TEST_CASE("Kernel PCA is searched as a step of a pipeline") {
  const Pipeline model(KernelPCA<AnyKernel>(), RBFNetwork({.centres = 20}));
  const auto result =
      tune(model, smooth_problem(100), {.grid = {{"components", {1, 5}}}, .folds = 3});
  CHECK(result.best.transformer().eigenvalues().size() == 5);
  CHECK(result.best_score() > 0.9);
}

TEST_CASE("The steps of nested pipelines have their own parameters") {
  const Pipeline nested(Nystroem<AnyKernel>{}, Pipeline(KernelPCA<AnyKernel>{}, RBFNetwork{}));
  const auto set =
      with_parameters(nested, {{"transformer2.kernel.gamma", 2}, {"transformer.kernel.gamma", 3}});
  CHECK(set.transformer().kernel().get_if<RBF>()->gamma == 2);
  CHECK(set.model().transformer().kernel().get_if<RBF>()->gamma == 3);
}

}  // namespace kmlp::test
