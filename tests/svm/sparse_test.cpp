#include <kmlp/detail/gram/kernel_adapter.hpp>
#include <kmlp/detail/gram/kernel_gram.hpp>
#include <kmlp/detail/gram/matrix.hpp>
#include <kmlp/kmlp.hpp>

#include "support/forms.hpp"
#include "support/kernels.hpp"
#include "support/reference.hpp"

namespace kmlp::test {

TEST_CASE("Sparse kernel blocks equal plain kernel calls") {
  Matrix x = mostly_zeros(300, 1).features.cast<float>().cast<double>();
  x.row(5).setZero();
  x.row(7) = x.row(6);
  x.block(6, 299, 2, 1) = column({1000, 1000.5});  // near each other, and far from the origin
  const std::vector<Index> rows = detail::first_indices(300);
  detail::ThreadTeam team(2);
  const auto check = [&]<class Scalar>(Scalar epsilon, const AnyKernel& kernel,
                                       const Matrix& expected) {
    CAPTURE(kernel.name(), epsilon);
    const FeatureView<Scalar> samples(sparse({x}).features);
    REQUIRE(samples.is_sparse());
    const detail::KernelGram<Scalar> gram(detail::make_block_kernel<Scalar>(kernel), samples);
    const Matrix errors = detail::kernel_block(*gram.columns(rows), rows, team) - expected;
    const double allowed = 200 * epsilon;
    CHECK((errors.array().abs() / expected.array().abs().max(1)).maxCoeff() < allowed);
    CHECK_THAT(gram.diagonal(9), WithinRel(expected(9, 9), allowed));
  };
  for (const AnyKernel& kernel : {AnyKernel(RBF{0.3}), AnyKernel(Linear{}), AnyKernel(Laplacian{}),
                                  AnyKernel(Periodic{.length = 3, .period = 4000})}) {
    const Matrix expected = plain_gram(kernel, x, x);
    check(std::numeric_limits<float>::epsilon(), kernel, expected);
    check(std::numeric_limits<double>::epsilon(), kernel, expected);
  }
}

TEST_CASE("Sparse input gives the results of dense input") {
  Dataset train = mostly_zeros(280, 1);
  train.weights = (random_matrix(280, 1, 4).array() + 0.9).max(0);
  const Dataset test = mostly_zeros(40, 2);
  const auto check = [&](auto dense_model, const auto& values_of) {
    auto model = dense_model;
    dense_model.fit(train);
    model.fit(sparse(train));
    const Matrix expected = values_of(dense_model, test.features);
    CHECK(distance(values_of(model, sparse(test).features), expected) < 1e-6);
    CHECK(distance(values_of(model, test.features), expected) < 1e-6);
    CHECK(distance(values_of(dense_model, sparse(test).features), expected) < 1e-12);
    CHECK(model.predict_one(sparse(test).features.row(3)) ==
          model.predict_one(test.features.row(3)));
    CHECK(distance(model.sparse_support_vectors().toDense(), model.support_vectors()) == 0);
  };
  const auto decisions = [](const auto& model, const auto& x) {
    return model.decision_function(x);
  };
  const auto predictions = [](const auto& model, const auto& x) { return model.predict(x); };
  for (const AnyKernel& kernel : {AnyKernel(RBF{}), AnyKernel(Linear{}), AnyKernel(Polynomial{})}) {
    CAPTURE(kernel.name());
    check(SVC<AnyKernel>(from_data(kernel), {.tolerance = 1e-9}), decisions);
    check(NuSVC<AnyKernel>(from_data(kernel), {.nu = 0.3, .tolerance = 1e-9}), decisions);
    check(OneClassSVM<AnyKernel>(from_data(kernel), {.tolerance = 1e-9}), decisions);
    check(SVR<AnyKernel>(from_data(kernel), {.c = 1, .tolerance = 1e-9}), predictions);
    check(KernelRidge<AnyKernel>(from_data(kernel)), predictions);
  }
  check(SVC(ValueOnly<RBF>{}, {.tolerance = 1e-9}), decisions);

  const SVC<AnyKernel> model({.tolerance = 1e-9});
  const SearchOptions grid{.grid = {{"c", {1, 10}}}};
  CHECK(tune(model, sparse(train), grid).best_score() == tune(model, train, grid).best_score());
  CHECK(cross_validate(model, sparse(train)).scores == cross_validate(model, train).scores);
}

TEST_CASE("A billion sparse features are never made dense") {
  const SparseDataset data = [] {
    std::istringstream text("1 5:1 1000000000:1\n-1 7:1 999999999:1\n");
    return read_sparse_libsvm(text);
  }();
  SVC<AnyKernel> model({.c = 100, .tolerance = 1e-9});
  model.fit(data);
  // Four columns have the variance 1/4, and the two rows lie 2 apart.
  CHECK(model.kernel().get_if<RBF>()->gamma == 1);
  CHECK_THAT(model.coefficients()(0, 0), WithinRel(1 / (1 - std::exp(-4.0)), 1e-9));
  CHECK(to_bytes(model).size() < 4000);
  const auto loaded = from_bytes<SVC<AnyKernel>>(to_bytes(model));
  CHECK(distance(loaded.decision_function(data.features), column({1, -1})) < 1e-9);
  std::stringstream exported;
  export_libsvm(model, exported);
  const auto imported = import_libsvm<SVC<AnyKernel>>(exported);
  CHECK(distance(imported.decision_function(data.features), column({1, -1})) < 1e-9);
}

TEST_CASE("Bad sparse input is refused") {
  SparseDataset data = sparse(mostly_zeros(20, 1));
  SVC<AnyKernel> model;
  model.fit(data);
  CHECK_ERROR(InvalidData, "299 columns", model.predict(data.features.leftCols(299)));
  CHECK_ERROR(InvalidData, "expected a vector", model.predict_one(data.features));
  data.features.coeffRef(3, 200) = nan;
  CHECK_ERROR(InvalidData, "NaN at row 3, column 200", model.fit(data));
  CHECK_ERROR(InvalidData, "NaN at row 3, column 200", model.predict(data));
  std::swap(data.features.innerIndexPtr()[0], data.features.innerIndexPtr()[1]);
  CHECK_ERROR(InvalidData, "must rise", model.fit(data));
}

TEST_CASE("Linear ridge on many rows needs no kernel matrix") {
  Dataset data = smooth_problem(200'000, 4);
  const Vector weights = random_matrix(200'000, 1, 2).array() + 1.5;
  KernelRidge<AnyKernel> model(Linear{}, {.lambda = 30});
  CHECK(model.fit(data.features, data.targets, {weights}).converged());

  // At the optimum, the gradient by the weights and by the intercept is 0.
  const Vector pulls = weights.cwiseProduct(data.targets - model.predict(data.features));
  CHECK(distance(pulls.transpose().lazyProduct(data.features), 30 * model.linear_weights()) < 1e-4);
  CHECK(std::abs(pulls.sum()) < 1e-4);
}

TEST_CASE("Large linear machines equal those of a kernel that hides being linear") {
  const Dataset data = three_class_problem(2600, 4);
  const auto check = [&]<template <class, class> class Machine>(Machine<AnyKernel, double> model) {
    Machine<AnyKernel, double> plain(Polynomial{1, 1, 0}, model.options());
    CHECK(model.fit(data).converged());
    plain.fit(data);
    CHECK_THAT(model.report().objective, WithinRel(plain.report().objective, 1e-6));
  };
  check(SVC<AnyKernel>(Linear{}, {.tolerance = 1e-5}));
  check(NuSVC<AnyKernel>(Linear{}, {.nu = 0.3, .tolerance = 1e-5}));
  check(SVR<AnyKernel>(Linear{}, {.c = 0.1, .epsilon = 0.5, .tolerance = 1e-5}));
  check(NuSVR<AnyKernel>(Linear{}, {.c = 0.1, .tolerance = 1e-5}));
  CHECK(SVR<AnyKernel>(Linear{}, {.max_iterations = 3}).fit(data).iterations == 3);
}

}  // namespace kmlp::test
