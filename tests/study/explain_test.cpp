#include <kmlp/kmlp.hpp>

#include "support/data.hpp"

namespace kmlp::test {
namespace {

/// y = 3 size + 2 if the colour is red. The column "noise" plays no part.
Dataset coloured_sizes(Index rows) {
  const Matrix random = random_matrix(rows, 2, 1);
  Dataset data{Matrix::Zero(rows, 5), Vector(rows)};
  data.schema = {{{"noise"}, {"colour", {"blue", "green", "red"}}, {"size"}}, "y"};
  for (Index row = 0; row < rows; ++row) {
    data.features(row, 0) = random(row, 0);
    data.features(row, 1 + row % 3) = 1;
    data.features(row, 4) = random(row, 1);
    data.targets[row] = 3 * random(row, 1) + (row % 3 == 2 ? 2 : 0);
  }
  return data;
}

}  // namespace

TEST_CASE("Shuffling a column of an exact linear model costs twice its part of the variance") {
  const Dataset data = coloured_sizes(900);
  auto model = standardized(KernelRidge<Linear>({.lambda = 1e-6}));
  model.fit(data);
  const Importances found = permutation_importance(model, data);
  REQUIRE(found.columns.size() == 3);
  const double of_size = 9.0 / 3;
  const double of_colour = 4 * 2.0 / 9;
  CHECK(found.columns[0].column == "size");
  CHECK_THAT(found.columns[0].mean, WithinRel(2 * of_size / (of_size + of_colour), 0.08));
  CHECK(found.columns[1].column == "colour");
  CHECK_THAT(found.columns[1].mean, WithinRel(2 * of_colour / (of_size + of_colour), 0.08));
  CHECK_THAT(found.columns[2].mean, WithinAbs(0, 1e-9));
  CHECK(permutation_importance(AnyModel(model), data, {.threads = 1}).columns[1].mean ==
        found.columns[1].mean);
  CHECK(permutation_importance(model, data, {.metric = Metric::mae()}).columns[0].mean > 1);

  StopSource stop;
  stop.request_stop();
  CHECK_ERROR(Interrupted, "cancelled",
              permutation_importance(model, data, {}, {.stop_token = stop.get_token()}));
  CHECK_ERROR(InvalidData, "needs targets", permutation_importance(model, {data.features}));
}

TEST_CASE("The partial dependence of a linear model is its line, and a step for a category") {
  const Dataset data = coloured_sizes(90);
  auto model = standardized(KernelRidge<Linear>({.lambda = 1e-9}));
  model.fit(data);
  const PartialDependence size = partial_dependence(model, data, "size", {.points = 5});
  REQUIRE(size.values.size() == 5);
  for (Index i = 0; i < 5; ++i)
    CHECK_THAT(size.means(i, 0), WithinAbs(3 * size.values[i] + 2.0 / 3, 1e-6));
  const PartialDependence colour = partial_dependence(model, data, "colour");
  CHECK(colour.categories == data.schema.columns[1].categories);
  const double rest = 3 * data.features.col(4).mean();
  CHECK(distance(colour.means, column({rest, rest, rest + 2})) < 1e-6);
  CHECK_ERROR(InvalidParameter, "its columns are noise, colour, size",
              partial_dependence(model, data, "red"));
}

TEST_CASE("A classifier's partial dependence is the share of each class") {
  const Matrix x = random_matrix(200, 2, 1);
  const Dataset data{x, (x.col(1).array() > 0).cast<double>()};
  SVC<Linear> model({.c = 100});
  model.fit(data);
  const PartialDependence found = partial_dependence(model, data, "2", {.points = 2});
  CHECK(found.classes == std::vector{0, 1});
  CHECK(distance(found.means, Matrix{{1, 0}, {0, 1}}) == 0);
}

}  // namespace kmlp::test
