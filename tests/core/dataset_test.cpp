#include <kmlp/core/dataset.hpp>

#include "support/catch.hpp"

namespace kmlp::test {

TEST_CASE("conform matches columns, categories and labels by their text") {
  const Schema training{{{"size"}, {"colour", {"blue", "red"}}}, "kind", {"ant", "bee", "cat"}};
  const Dataset later{
      .features = Matrix{{1, 0, 9, 5}, {0, 1, 9, 6}},
      .targets = column({0, 1}),
      .schema = {{{"colour", {"green", "red"}}, {"extra"}, {"size"}}, "kind", {"cat", "dog"}}};
  const Dataset conformed = conform(later, training);
  CHECK(distance(conformed.features, Matrix{{5, 0, 0}, {6, 0, 1}}) == 0);
  CHECK(distance(conformed.targets, column({2, 3})) == 0);
  CHECK(conformed.schema.label_text(3) == "dog");

  CHECK_ERROR(InvalidData, "lacks the column \"age\"", conform(later, {.columns = {{"age"}}}));
  CHECK_ERROR(InvalidData, "must hold numbers", conform(later, {.columns = {{"colour"}}}));
}

TEST_CASE("subset keeps a row, its target and its weight together") {
  const Dataset data{Matrix{{1}, {2}, {3}}, column({10, 20, 30}), {0.1, 0.2, 0.3}};
  const Dataset part = subset(data, std::vector<Index>{2, 0});
  CHECK(distance(part.features, column({3, 1})) == 0);
  CHECK(distance(part.targets, column({30, 10})) == 0);
  CHECK(part.weights[0] == 0.3);
  CHECK_ERROR(InvalidData, "row 3", subset(data, std::vector<Index>{3}));
}

TEST_CASE("Sample weights refuse to pick a row that they lack") {
  const SampleWeights weights{0.1, 0.2, 0.3};
  CHECK_ERROR(InvalidData, "row 3", weights.subset(std::vector<Index>{0, 3}));
  CHECK_ERROR(InvalidData, "row -1", weights.subset(std::vector<Index>{-1}));
  CHECK_ERROR(InvalidData, "row 3", weights.only(std::vector<Index>{3}, 5));
  CHECK_ERROR(InvalidData, "row 2", SampleWeights{}.only(std::vector<Index>{2}, 2));
}

}  // namespace kmlp::test
