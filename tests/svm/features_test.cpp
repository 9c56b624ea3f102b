#include <kmlp/kmlp.hpp>
#include <kmlp/svm/detail/pairwise_coupling.hpp>

#include "support/data.hpp"
#include "support/kernels.hpp"
#include "support/reference.hpp"

namespace kmlp::test {
namespace {

Matrix outputs_of(const auto& model, const Matrix& x) {
  if constexpr (requires { model.decision_function(x); }) {
    return model.decision_function(x);
  } else {
    return model.predict(x);
  }
}

void check_weights_are_copies(auto model, Dataset data) {
  std::vector<Index> copies;
  std::vector<double> weights;
  for (Index row = 0; row < data.rows(); ++row) {
    weights.push_back(static_cast<double>(row % 4));
    copies.insert(copies.end(), row % 4, row);
  }
  model.fit(subset(data, copies));
  const Matrix expected = outputs_of(model, data.features);
  data.weights = weights;
  model.fit(data);
  CHECK(distance(outputs_of(model, data.features), expected) < 1e-7);
}

}  // namespace

TEST_CASE("A weight of k equals k copies of the row, for chosen gamma and C too") {
  const Dataset values = smooth_problem(60);
  const Dataset classes = three_class_problem(60);
  constexpr double tolerance = 1e-10;
  check_weights_are_copies(SVR<AnyKernel>({.epsilon = 0.05, .tolerance = tolerance}), values);
  check_weights_are_copies(NuSVR<AnyKernel>({.tolerance = tolerance}), values);
  check_weights_are_copies(OneClassSVM<AnyKernel>({.tolerance = tolerance}), values);
  check_weights_are_copies(KernelRidge<AnyKernel>({.lambda = 0.1}), values);
  check_weights_are_copies(NuSVC<AnyKernel>({.nu = 0.3, .tolerance = tolerance}), classes);
  check_weights_are_copies(
      SVC<AnyKernel>({.class_weighting = ClassWeighting::balanced, .tolerance = tolerance}),
      classes);
}

TEST_CASE("Balanced class weights are n / (classes x rows of the class)") {
  const Dataset data = three_class_problem(90);
  SVCOptions given{.tolerance = 1e-10};
  for (const int label : {-2, 3, 7}) {
    given.class_weights[label] =
        30.0 / static_cast<double>((data.targets.array() == label).count());
  }
  SVC<AnyKernel> by_hand(given);
  SVC<AnyKernel> balanced({.class_weighting = ClassWeighting::balanced, .tolerance = 1e-10});
  by_hand.fit(data);
  balanced.fit(data);
  CHECK(distance(outputs_of(balanced, data.features), outputs_of(by_hand, data.features)) < 1e-8);
}

TEST_CASE("Probabilities are seeded, sum to 1, decide the label and are calibrated") {
  // Two classes with P(1 | x) = logistic(3 x).
  const Matrix x = random_matrix(1500, 1, 1);
  const auto truth = [](const Matrix& at) -> Vector {
    return (1 + (-3 * at.array()).exp()).inverse();
  };
  const Vector y =
      (random_matrix(1500, 1, 2).col(0).array() < 2 * truth(x).array() - 1).cast<double>();
  SVC<AnyKernel> binary(Linear{}, {.probabilities = true});
  binary.fit(x, y);
  const Matrix at{{-0.8}, {0}, {0.5}};
  CHECK(distance(binary.predict_proba(at).col(1), truth(at)) < 0.05);

  const Dataset data = three_class_problem(150);
  const Matrix queries = random_matrix(300, 3, 9);
  const auto fitted = [&](std::uint64_t seed) {
    SVC<AnyKernel> model({.probabilities = true, .seed = seed});
    model.fit(data);
    return model;
  };
  const SVC<AnyKernel> model = fitted(1);
  const Matrix p = model.predict_proba(queries);
  CHECK(distance(p.rowwise().sum(), Vector::Ones(300)) < 1e-12);
  CHECK(p.minCoeff() >= 0);
  CHECK(distance(fitted(1).predict_proba(queries), p) == 0);
  CHECK(distance(fitted(2).predict_proba(queries), p) > 0);
  Vector most_probable(300);
  for (Index row = 0; row < 300; ++row) {
    most_probable[row] = model.classes()[detail::position_of_largest(&p(row, 0), 3)];
  }
  CHECK(distance(model.predict(queries), most_probable) == 0);
}

TEST_CASE("Pairwise coupling recovers probabilities from which the pairs came") {
  const std::array p{0.1, 0.5, 0.15, 0.25};
  std::vector<double> pairs;
  for (const auto& [a, b] : detail::class_pairs(4)) pairs.push_back(p[a] / (p[a] + p[b]));
  std::array<double, 4> found{};
  detail::couple_pairs(pairs.data(), 4, found.data());
  CHECK(distance(found, p) < 1e-14);
}

TEST_CASE("Unset, C and epsilon follow Cherkassky and Ma") {
  // On a line of 100 steps, the residuals of 3-nearest-neighbour regression are 1 at the two ends,
  // and 0 elsewhere.
  SVR<AnyKernel> model;
  const Vector line = Vector::LinSpaced(100, 0, 99);
  model.fit(line, line);
  const double m = 3 * std::pow(100, 0.2);
  const double noise = std::sqrt(m / (m - 1) * 2 / 100);
  CHECK_THAT(model.epsilon(), WithinRel(3 * noise * std::sqrt(std::log(100) / 100), 1e-12));

  model.fit(column({0, 1, 3, 7, 15}), column({0, 1, 2, 2.5, 2.25}));
  CHECK_THAT(model.epsilon(), WithinRel(std::sqrt(0.86) / 4, 1e-12));
  CHECK_THAT(model.c(), WithinRel(3 * std::sqrt(0.86), 1e-12));
  CHECK_FALSE(model.options().c.has_value());

  model.fit(column({0, 1, 3}), column({4, 4, 4}));
  CHECK(model.c() == 1);
  CHECK(model.predict_one({2}) == 4);
}

TEST_CASE("A warm start ends at the same solution") {
  const Dataset data = smooth_problem(300);
  const Dataset classes = three_class_problem(300);
  const auto check = [](const auto& make, const Dataset& on) {
    auto start = make(2);
    auto cold = make(4);
    auto warm = make(4);
    start.fit(on);
    cold.fit(on);
    warm.fit_from(start, on.features, on.targets);
    CHECK(distance(outputs_of(warm, on.features), outputs_of(cold, on.features)) < 1e-6);
    CHECK(warm.fit_from(cold, on.features, on.targets).iterations < cold.report().iterations / 20);
  };
  check([](double c) { return SVR<AnyKernel>({.c = c, .epsilon = 0.01, .tolerance = 1e-9}); },
        data);
  check([](double c) { return SVC<AnyKernel>({.c = c, .tolerance = 1e-9}); }, classes);
}

TEST_CASE("A value-only kernel, a lambda and a precomputed matrix equal the built-in kernel") {
  const Dataset data = three_class_problem(90);
  const Matrix queries = random_matrix(20, 3, 7);
  const RBF rbf{0.7};
  const SVCOptions options{.c = 3, .tolerance = 1e-10};
  SVC<AnyKernel> built_in(rbf, options);
  built_in.fit(data);
  const Matrix expected = built_in.decision_function(queries);

  SVC value_only(ValueOnly<RBF>{rbf}, options);
  value_only.fit(data);
  CHECK(distance(value_only.decision_function(queries), expected) < 1e-8);

  SVC<Precomputed> precomputed(options);
  const Matrix gram = plain_gram(rbf, data.features, data.features);
  precomputed.fit(gram, data.targets);
  CHECK(distance(precomputed.decision_function(plain_gram(rbf, queries, data.features)), expected) <
        1e-8);
  CHECK(cross_validate(precomputed, gram, data.targets).scores ==
        cross_validate(built_in, data).scores);
  CHECK_ERROR(InvalidData, "square", precomputed.fit(data));
  CHECK_ERROR(InvalidData, "symmetric", precomputed.fit(random_matrix(90, 90, 1), data.targets));

  const auto as_lists = [](const Matrix& x) {
    std::vector<std::vector<double>> lists;
    for (const auto& row : x.rowwise()) lists.emplace_back(row.begin(), row.end());
    return lists;
  };
  SVC on_lists(make_kernel<std::vector<double>>([&](auto& a, auto& b) {
                 return rbf.value(VectorView<double>(a).vector(), VectorView<double>(b).vector());
               }),
               options);
  on_lists.fit(as_lists(data.features), data.targets);
  CHECK(distance(on_lists.decision_function(as_lists(queries)), expected) < 1e-8);
  CHECK(on_lists.predict_one(as_lists(queries)[0]) == built_in.predict_one(queries.row(0)));
}

TEST_CASE("A linear kernel collapses to one weight vector") {
  SVC<AnyKernel> model(Linear{}, {.c = 100, .tolerance = 1e-10});
  model.fit(Matrix{{0, 0}, {2, 2}, {3, 4}}, {0, 1, 1});
  CHECK(distance(model.linear_weights(), Matrix{{0.5, 0.5}}) < 1e-9);
  CHECK_THAT(model.intercept(), WithinAbs(-1, 1e-9));
  CHECK_THAT(model.decision_function(Matrix{{10, 0}})(0, 0), WithinAbs(4, 1e-8));
}

TEST_CASE("Machines name what is wrong with their options") {
  const Dataset data = three_class_problem(60);
  CHECK_ERROR(InvalidParameter, "c must be greater than 0", SVC<AnyKernel>({.c = 0}).fit(data));
  CHECK_ERROR(InvalidParameter, "epsilon", SVR<AnyKernel>({.epsilon = -1}).fit(data));
  CHECK_ERROR(InvalidParameter, "nu must lie", NuSVR<AnyKernel>({.nu = 1.5}).fit(data));
  CHECK_ERROR(InvalidParameter, "infeasible", NuSVC<AnyKernel>({.nu = 0.999}).fit(data));
  CHECK_ERROR(InvalidParameter, "gamma", SVC<AnyKernel>(RBF{-1}).fit(data));
  CHECK_ERROR(InvalidParameter, "names class 4",
              SVC<AnyKernel>({.class_weights = {{4, 2}}}).fit(data));
  SVC<AnyKernel> hurried({.max_iterations = 2});
  CHECK(hurried.fit(data).status == FitStatus::iteration_limit);
  CHECK_ERROR(InvalidParameter, "probabilities", hurried.predict_proba(data.features));
  CHECK_ERROR(InvalidParameter, "Linear", hurried.linear_weights());
}

}  // namespace kmlp::test
