#include <kmlp/kmlp.hpp>
#include <sstream>

#include "support/data.hpp"

namespace kmlp::test {

TEST_CASE("A model of many classes is as large as its numbers, and predicts by its formula") {
  constexpr Index classes = 100;
  constexpr Index pairs = classes * (classes - 1) / 2;
  const Matrix x = random_matrix(2 * classes, 2, 1);
  Vector labels(x.rows());
  for (Index i = 0; i < x.rows(); ++i) labels[i] = static_cast<double>(i % classes);
  SVC<AnyKernel> model(RBF{2}, {.probabilities = true});
  model.fit(x, labels);

  // A pair has an intercept, two places, three numbers of its report and two of its sigmoid.
  const std::string bytes = to_bytes(model);
  CHECK(std::ssize(bytes) < 8 * (x.rows() * classes + 8 * pairs) + 20'000);
  const auto loaded = from_bytes<SVC<AnyKernel>>(bytes);
  CHECK(to_bytes(loaded) == bytes);
  CHECK(loaded.pair_reports().at(pairs - 1).objective == model.pair_reports().back().objective);
  const Matrix query{{0.3, -0.2}};
  CHECK(distance(loaded.predict_proba(query), model.predict_proba(query)) == 0);

  const Matrix c = model.coefficients();
  const Matrix support = model.support_vectors();
  Vector expected = model.intercepts();
  for (Index i = 0; i < c.rows(); ++i) {
    const double k =
        std::exp(-2 * std::pow(std::hypot(support(i, 0) - 0.3, support(i, 1) + 0.2), 2));
    for (Index pair = 0; pair < pairs; ++pair) expected[pair] += c(i, pair) * k;
  }
  CHECK(distance(loaded.decision_function(query).transpose(), expected) < 1e-12);
}

TEST_CASE("More classes than memory can hold are refused with their cost") {
  const Vector labels = Vector::LinSpaced(300'000, 1, 300'000);
  CHECK_ERROR(OutOfMemory, "pair of 300000 classes, needs", SVC<AnyKernel>().fit(labels, labels));
}

TEST_CASE("A classifier with probabilities can be opened to give the plain vote") {
  Dataset data = three_class_problem(60);
  const Matrix queries = random_matrix(500, 3, 2);
  SVC<AnyKernel> plain;
  SVC<AnyKernel> calibrated({.probabilities = true});
  plain.fit(data);
  calibrated.fit(data);
  REQUIRE(distance(calibrated.predict(queries), plain.predict(queries)) > 0);

  const auto loaded = from_bytes<SVC<AnyKernel>>(to_bytes(calibrated), {.vote = true});
  CHECK(distance(loaded.predict(queries), plain.predict(queries)) == 0);
  CHECK(distance(loaded.predict_proba(queries), calibrated.predict_proba(queries)) == 0);
  std::stringstream file;
  export_libsvm(calibrated, file);
  const auto imported = import_libsvm<SVC<AnyKernel>>(file, {.vote = true});
  CHECK(distance(imported.predict(queries), plain.predict(queries)) == 0);
}

}  // namespace kmlp::test
