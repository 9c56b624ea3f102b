// Fisher's discriminant, neighbours, quadratic Bayes, and the ridge and Gaussian process
// classifiers.
#include <kmlp/kmlp.hpp>

#include "contract/contract.hpp"
#include "methods/support.hpp"

namespace kmlp::test {
namespace {

void for_each_classifier(const auto& kernel, const auto& check) {
  check(KernelFisher(kernel));
  check(KernelRidgeClassifier(kernel));
  check(KernelNeighbors(kernel));
  check(KernelQuadraticBayes(kernel));
  check(GaussianProcessClassifier(kernel));
}

/// The decision values, or the votes of a model that has none.
Matrix scores_of(const auto& model, const auto& samples) {
  if constexpr (std::remove_cvref_t<decltype(model)>::name == "KernelNeighbors") {
    return model.predict_proba(samples);
  } else {
    return model.decision_function(samples);
  }
}

}  // namespace

TEST_CASE("The model contract holds for KernelFisher") {
  check_model_contract([](int threads) { return KernelFisher<RBF>({.threads = threads}); });
}

TEST_CASE("The model contract holds for KernelRidgeClassifier") {
  check_model_contract(
      [](int threads) { return KernelRidgeClassifier<RBF>({.threads = threads}); });
}

TEST_CASE("The model contract holds for KernelNeighbors") {
  check_model_contract([](int threads) { return KernelNeighbors<RBF>({.threads = threads}); });
}

TEST_CASE("The model contract holds for KernelQuadraticBayes") {
  check_model_contract([](int threads) { return KernelQuadraticBayes<RBF>({.threads = threads}); });
}

TEST_CASE("The model contract holds for GaussianProcessClassifier") {
  check_model_contract([](int threads) {
    return GaussianProcessClassifier<>({.max_iterations = 2, .threads = threads});
  });
}

TEST_CASE("Fisher's directions solve the generalised eigenproblem") {
  const std::string name = GENERATE("wine", "sonar");
  const ReferenceInput data(name);
  KernelFisher model(RBF{0.2}, {.mu = 0.1});
  model.fit(data.train);
  CHECK(distance(model.transform(data.test), method_values("fisher_" + name)) < 1e-6);
  CHECK(distance(model.fisher_ratios(), method_values("fisher_" + name + "_ratios")) < 1e-6);
}

TEST_CASE("The ridge classifier equals kernel ridge regression on +1 and -1") {
  const ReferenceInput wine("wine");
  KernelRidgeClassifier model(RBF{0.2}, {.lambda = 0.1, .intercept = false});
  model.fit(wine.train);
  CHECK(distance(model.decision_function(wine.test), method_values("ridge_classifier")) < 1e-6);
}

TEST_CASE("Neighbours vote as with precomputed distances") {
  const ReferenceInput glass("glass");
  KernelNeighbors model(Polynomial{3, 0.1, 1}, {.neighbors = 7});
  model.fit(glass.train);
  CHECK(distance(model.predict_proba(glass.test), method_values("neighbors")) < 1e-9);
}

TEST_CASE("Quadratic Bayes with the linear kernel has the posteriors of normal distributions") {
  const ReferenceInput wine("wine");
  KernelQuadraticBayes model(Linear{}, {.noise = 0.1});
  model.fit(wine.train);
  CHECK(distance(model.decision_function(wine.test), method_values("quadratic_bayes")) < 1e-6);
}

TEST_CASE("The Gaussian process classifier equals the reference values") {
  const std::string name = GENERATE("wine", "sonar");
  const ReferenceInput data(name);
  const Expected expected("methods/gpc_" + name + "_summary");
  GaussianProcessClassifier model(4.0 * RBF{0.2});
  model.fit(data.train);
  CHECK(distance(model.predict_proba(data.test), method_values("gpc_" + name)) < 1e-6);
  CHECK_THAT(model.log_marginal_likelihood(), WithinAbs(expected["log_likelihood"][0], 1e-6));
  if (name == "wine") return;

  GaussianProcessClassifier<> learned;
  learned.fit(data.train);
  CHECK(learned.log_marginal_likelihood() > expected["learned"][0] - 0.02);  // It is rounded.
}

TEST_CASE("The further classifiers choose a regularisation that suits real data") {
  const ReferenceInput wine("wine");
  for_each_classifier(from_data(RBF{}), [&](auto model) {
    CAPTURE(model.name);
    model.fit(wine.train);
    CHECK(accuracy(wine.test.targets, model.predict(wine.test)) > 0.93);
  });
}

TEST_CASE("The further classifiers take strings") {
  const auto [texts, labels] = texts_with_motifs(120);
  const auto [new_texts, new_labels] = texts_with_motifs(60, 2);
  for_each_classifier(Spectrum{4}, [&]<class M>(M model) {
    CAPTURE(model.name);
    model.fit(texts, labels);
    CHECK(accuracy(new_labels, model.predict(new_texts)) > 0.9);
    CHECK(model.predict_one(new_texts[0]) == model.predict(new_texts)[0]);
    CHECK(distance(scores_of(from_bytes<M>(to_bytes(model)), new_texts),
                   scores_of(model, new_texts)) == 0);
  });
}

TEST_CASE("The further classifiers give sparse rows the results of dense ones") {
  const auto [dense, sparse, targets] = wide_rows(three_class_problem(60));
  for_each_classifier(from_data(RBF{}), [&]<class M>(M model) {
    CAPTURE(model.name);
    M plain = model;
    plain.fit(dense, targets);
    model.fit(sparse, targets);
    CHECK(distance(scores_of(from_bytes<M>(to_bytes(model)), sparse), scores_of(plain, dense)) <
          1e-4);
  });
}

TEST_CASE("In the further classifiers, a row of weight 2 counts as two") {
  const Dataset data = three_class_problem(40);
  std::vector<Index> rows = detail::first_indices(40);
  Vector weights = Vector::Ones(40);
  for (Index row = 0; row < 10; ++row) {
    rows.push_back(row);
    weights[row] = 2;
  }
  const auto check = [&]<class M>(M model) {
    CAPTURE(model.name);
    M repeated = model;
    repeated.fit(subset(data, rows));
    model.fit(data.features, data.targets, {weights});
    CHECK(distance(scores_of(model, data.features), scores_of(repeated, data.features)) < 1e-6);
  };
  check(KernelFisher(RBF{}, {.mu = 0.1}));
  check(KernelRidgeClassifier(RBF{}, {.lambda = 0.1}));
  check(KernelQuadraticBayes(RBF{}, {.noise = 0.1}));
  check(GaussianProcessClassifier(RBF{}));
}

TEST_CASE("The further classifiers are tuned behind a scaler, and open as AnyModel") {
  const Dataset data = three_class_problem(60);
  for_each_classifier(from_data(RBF{}), [&](const auto& model) {
    CAPTURE(model.name);
    const auto search =
        tune(standardized(model), data, {.grid = {{"gamma", {1e4, 0.3}}}, .folds = 3});
    CHECK(search.best_parameters().at("kernel.gamma") == 0.3);
    const auto any = from_bytes<AnyModel>(to_bytes(search.best));
    CHECK(any.summary().name == model.name);
    CHECK(distance(any.predict(data), search.best.predict(data).template cast<double>()) == 0);
  });
}

TEST_CASE("A method whose matrices cannot fit names another") {
  const Dataset data = three_class_problem(1'000'000, 2);
  CHECK_ERROR(OutOfMemory, "NystroemRidgeClassifier", KernelFisher<RBF>().fit(data));
  CHECK_ERROR(OutOfMemory, "NystroemRidge", KernelRidgeClassifier<RBF>().fit(data));
  CHECK_ERROR(OutOfMemory, "support vector machine", KernelQuadraticBayes<RBF>().fit(data));
  CHECK_ERROR(OutOfMemory, "support vector machine", GaussianProcessClassifier<RBF>().fit(data));
  CHECK_ERROR(OutOfMemory, "fit it on a sample", KernelSammon<RBF>().fit(data));
  CHECK_ERROR(OutOfMemory, "lower the option `inducing`",
              SparseGaussianProcess<RBF>({.inducing = 1'000'000}).fit(data));
}

}  // namespace kmlp::test
