// Kernel k-means and Sammon's mapping, and kernel PCA and CCA behind scalers.
#include <kmlp/kmlp.hpp>

#include "contract/contract.hpp"
#include "methods/support.hpp"

namespace kmlp::test {
namespace {

/// The sum of each row's squared distance from its cluster's mean, from the kernel matrix.
double inertia_of(const Matrix& k, const ColumnVector<int>& clusters) {
  double sum = k.trace();
  for (int c = 0; c <= clusters.maxCoeff(); ++c) {
    const Vector is_member = (clusters.array() == c).cast<double>();
    sum -= is_member.dot(k * is_member) / is_member.sum();
  }
  return sum;
}

double stress_of(const Matrix& k, const Matrix& map) {
  double errors = 0;
  double total = 0;
  for (Index i = 0; i < k.rows(); ++i) {
    for (Index j = 0; j < i; ++j) {
      const double wanted = std::sqrt(std::max(0.0, k(i, i) + k(j, j) - 2 * k(i, j)));
      if (wanted > 0) errors += std::pow(wanted - (map.row(i) - map.row(j)).norm(), 2) / wanted;
      total += wanted;
    }
  }
  return errors / total;
}

}  // namespace

TEST_CASE("The model contract holds for KernelKMeans") {
  check_model_contract(
      [](int threads) { return KernelKMeans<RBF>({.clusters = 3, .threads = threads}); });
}

TEST_CASE("The model contract holds for KernelSammon") {
  check_model_contract(
      [](int threads) { return KernelSammon<RBF>({.max_iterations = 20, .threads = threads}); });
}

TEST_CASE("Kernel k-means reaches an inertia no worse than the reference's") {
  const Matrix x = ReferenceInput("wine").train.features;
  KernelKMeans model(RBF{0.2}, {.clusters = 5});
  model.fit(x);
  CHECK(model.inertia() <= Expected("methods/kmeans")["inertia"][0] + 1e-9);
  CHECK_THAT(inertia_of(plain_gram(RBF{0.2}, x, x), model.predict(x)),
             WithinAbs(model.inertia(), 1e-9));
  CHECK(std::is_sorted(model.cluster_sizes().rbegin(), model.cluster_sizes().rend()));
}

TEST_CASE("Kernel k-means groups strings and sparse rows") {
  const auto [texts, labels] = texts_with_motifs(90);
  KernelKMeans model(Spectrum{5}, {.clusters = 3});
  model.fit(texts);
  CHECK(adjusted_rand_index(labels, model.predict(texts)) == 1);

  const auto [dense, sparse, targets] = wide_rows(smooth_problem(50));
  KernelKMeans on_dense(RBF{}, {.clusters = 4});
  auto on_sparse = on_dense;
  CHECK_THAT(on_sparse.fit(sparse).objective, WithinAbs(on_dense.fit(dense).objective, 1e-9));
}

TEST_CASE("Kernel k-means needs as many different rows as clusters") {
  KernelKMeans model(RBF{}, {.clusters = 3});
  CHECK_ERROR(InvalidParameter, "only 2 rows", model.fit(Matrix{{0}, {1}}));
  CHECK_ERROR(InvalidData, "only 2 rows differ", model.fit(Matrix{{0}, {1}, {0}, {1}}));
}

TEST_CASE("The adjusted Rand index ignores the clusters' numbers") {
  // Of 15 pairs, 6 share a class, 3 a cluster and 2 both: (2 - 1.2) / (4.5 - 1.2).
  CHECK_THAT(adjusted_rand_index({0, 0, 0, 1, 1, 1}, {5, 5, 2, 2, 7, 7}),
             WithinAbs(0.8 / 3.3, 1e-12));
  CHECK(adjusted_rand_index({0, 0, 1, 1}, {9, 9, 4, 4}) == 1);
}

TEST_CASE("A clustering is tuned against known classes") {
  const ReferenceInput wine("wine");
  const auto search =
      tune(standardized(KernelKMeans<RBF>()), wine.train, {.grid = {{"clusters", {2, 3, 6}}}});
  CHECK(search.best_parameters().at("clusters") == 3);
  CHECK(from_bytes<AnyModel>(to_bytes(search.best)).summary().cluster_sizes.size() == 3);
}

TEST_CASE("Sammon's mapping reaches a stress no worse than the reference's") {
  const Matrix x = ReferenceInput("wine").train.features;
  KernelSammon model(RBF{0.2});
  model.fit(x);
  CHECK(model.stress() <= 0.214283006);  // From tests/reference/sammon.R.
  CHECK_THAT(stress_of(plain_gram(RBF{0.2}, x, x), model.transform(x)),
             WithinAbs(model.stress(), 1e-9));
}

TEST_CASE("Sammon's mapping keeps a plane exactly, with repeated rows and new ones") {
  const Matrix plane{{0.6, 0.8, 0}, {0, 0, 1}};
  Matrix x = random_matrix(50, 2, 1) * plane;
  x.row(7) = x.row(3);
  KernelSammon<Linear> model;
  model.fit(x.topRows(40));
  const Matrix map = model.transform(x);
  CHECK(distance(map.row(7), map.row(3)) == 0);
  CHECK(stress_of(plain_gram(Linear{}, x, x), map) < 1e-8);
  CHECK_ERROR(InvalidData, "two rows that differ", model.fit(Matrix{{1, 2}, {1, 2}}));
}

TEST_CASE("Sammon's mapping takes strings") {
  const auto [texts, labels] = texts_with_motifs(45);
  KernelSammon model(Spectrum{5});
  model.fit(texts);
  KernelKMeans clusters(Linear{}, {.clusters = 3});
  clusters.fit(model.transform(texts));
  CHECK(adjusted_rand_index(labels, clusters.predict(model.transform(texts))) > 0.9);
}

TEST_CASE("A standardised CCA scales both views") {
  const Matrix x = random_matrix(40, 2, 1) * Vector{{1000, 0.01}}.asDiagonal();
  const Matrix y =
      (random_matrix(40, 2, 1) + 0.3 * random_matrix(40, 2, 2)) * Vector{{0.001, 50}}.asDiagonal();
  const auto scaled = [](const Matrix& view) -> Matrix {
    const Matrix centred = view.rowwise() - view.colwise().mean();
    return centred * (centred.colwise().norm() / std::sqrt(40)).cwiseInverse().asDiagonal();
  };
  KernelCCA<RBF> plain;
  plain.fit(scaled(x), scaled(y));
  auto model = standardized(KernelCCA<RBF>{});
  model.fit(Dataset{.features = x, .targets = y.col(0), .more_targets = y.col(1)});
  CHECK(distance(model.transform(x), plain.transform(scaled(x))) < 1e-8);
  CHECK(distance(model.transform_second(y), plain.transform_second(scaled(y))) < 1e-8);

  const auto any = from_bytes<AnyModel>(to_bytes(model));
  CHECK(any.task() == Task::correlation);
  CHECK(distance(any.predict(x), model.transform(x)) == 0);
  CHECK(distance(any.transform_second(y), model.transform_second(y)) == 0);
}

TEST_CASE("Pre-images come in the user's units") {
  const Matrix x = (random_matrix(30, 2, 1) * Vector{{100, 0.1}}.asDiagonal()).array() + 5;
  auto model = standardized(KernelPCA<Linear>({.components = 2}));
  model.fit(x);
  CHECK(distance(model.pre_images(model.transform(x)).samples, x) < 1e-3);
  const auto any = from_bytes<AnyModel>(to_bytes(model));
  CHECK(distance(any.pre_images(any.predict(x)).samples, x) < 1e-3);
  CHECK_ERROR(InvalidParameter, "no second view", any.transform_second(x));
}

}  // namespace kmlp::test
