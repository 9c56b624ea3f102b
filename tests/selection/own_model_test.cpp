// Models of a user's own, which satisfy the concept Model and have fit and predict, and no more.
#include <kmlp/preprocessing/pipeline.hpp>
#include <kmlp/selection/cross_validate.hpp>
#include <kmlp/selection/tune.hpp>

#include "support/data.hpp"

namespace kmlp::test {
namespace {

/// Ridge regression through the origin on the first feature: slope = x.y / (x.x + lambda).
struct Slope {
  using Samples = MatrixView<double>;
  static constexpr Task task = Task::regression;
  double lambda = 0;
  std::optional<double> slope{};

  static void parameters(auto& self, auto&& visit) { visit("lambda", self.lambda); }
  [[nodiscard]] bool is_fitted() const { return slope.has_value(); }
  [[nodiscard]] FitReport report() const { return {}; }

  FitReport fit(const Samples& x, const MatrixView<double>& y, const FitControl& /*control*/) {
    double xy = 0;
    double xx = lambda;
    for (Index row = 0; row < x.rows(); ++row) {
      xy += x(row, 0) * y(row, 0);
      xx += x(row, 0) * x(row, 0);
    }
    slope = xy / xx;
    return {};
  }

  [[nodiscard]] std::vector<double> predict(const Samples& x) const {
    std::vector<double> values(x.rows());
    for (Index row = 0; row < x.rows(); ++row) values[row] = *slope * x(row, 0);
    return values;
  }
};

/// The nearest neighbour in the first feature. It takes and gives column-major matrices, has no
/// parameters, and cannot be assigned.
struct Nearest {
  using Samples = Eigen::MatrixXd;
  static constexpr Task task = Task::regression;
  const Index feature = 0;
  Eigen::MatrixXd kept_x{};
  Eigen::MatrixXd kept_y{};

  [[nodiscard]] bool is_fitted() const { return kept_x.size() > 0; }
  [[nodiscard]] FitReport report() const { return {}; }

  void fit(const Samples& x, const Eigen::MatrixXd& y, const FitControl& /*control*/) {
    kept_x = x;
    kept_y = y;
  }

  [[nodiscard]] Eigen::MatrixXd predict(const Samples& x) const {
    Eigen::MatrixXd y(x.rows(), kept_y.cols());
    for (Index row = 0; row < x.rows(); ++row) {
      const auto gap = [&](Index i) { return std::abs(kept_x(i, feature) - x(row, feature)); };
      Index best = 0;
      for (Index i = 1; i < kept_x.rows(); ++i) best = gap(i) < gap(best) ? i : best;
      for (Index output = 0; output < y.cols(); ++output) y(row, output) = kept_y(best, output);
    }
    return y;
  }
};

static_assert(Model<Slope> && Model<Nearest>);

/// y = 3 x + 5 at x = 0, 1, ..., 19.
Dataset straight_line() {
  Dataset data{Matrix(20, 1), Vector(20)};
  for (Index row = 0; row < data.rows(); ++row) {
    data.features(row, 0) = static_cast<double>(row);
    data.targets[row] = 3 * data.features(row, 0) + 5;
  }
  return data;
}

}  // namespace

TEST_CASE("A user's own model works in a pipeline") {
  // Standardising both sides removes the intercept, which the model lacks.
  const Dataset data = straight_line();
  auto line = standardized(Slope{});
  line.fit(data);
  CHECK(distance(line.predict(column({-1, 100})), column({2, 305})) < 1e-12);

  // x becomes 0, 1, so the slope is y at the larger x.
  Pipeline boxed(MinMaxScaler({.lower = 0, .upper = 1}), Slope{});
  boxed.fit(column({10, 20}), column({1, 7}));
  CHECK(distance(boxed.predict(column({15})), column({3.5})) < 1e-15);

  const Matrix y{{1, 100}, {2, 300}, {4, 200}};
  auto neighbour = standardized(Nearest{});
  neighbour.fit(column({0, 10, 20}), y);
  CHECK(distance(neighbour.predict(column({1, 9, 30})), y) < 1e-12);
}

TEST_CASE("A user's own model can be cross-validated") {
  const Dataset data = straight_line();
  CHECK_THAT(cross_validate(standardized(Slope{}), data).mean, WithinAbs(1, 1e-12));
  // The one training row is (1, 8), and the test row is (2, 11).
  const CrossValidationOptions options{.metric = Metric::mae(), .splits = {{{1}, {2}}}};
  CHECK(cross_validate(Slope{}, data, options).mean == 16 - 11);
  CHECK(cross_validate(Slope{}, data.features, data.targets, options).mean == 16 - 11);
  CHECK(cross_validate(Nearest{}, data, options).mean == 11 - 8);
}

TEST_CASE("A user's own model can be tuned") {
  // The training row (1, 8) gives the slope 8 / (1 + lambda), and the test row (5, 20) needs 4.
  const Dataset data = straight_line();
  const SearchOptions options{
      .grid = {{"lambda", {0, 1, 2}}}, .metric = Metric::mae(), .splits = {{{1}, {5}}}};
  const auto on_dataset = tune(Slope{}, data, options);
  const auto on_matrices = tune(Slope{}, data.features, data.targets, options);
  CHECK(on_dataset.best.lambda == 1);
  CHECK(on_dataset.best_score() == 0);
  // On all rows, x.y = 3 * 2470 + 5 * 190 and x.x = 2470.
  CHECK(on_dataset.best.slope == 8360.0 / 2471);
  CHECK(on_matrices.best.slope == on_dataset.best.slope);
  CHECK_ERROR(InvalidParameter, "give a grid", tune(Nearest{}, data));

  // Without a search space of its own, lambda runs from 4^-6 to 4^2, and the best is then halved.
  const auto automatic = tune(standardized(Slope{}), data);
  CHECK(automatic.candidates.size() == 9 + 2);
  CHECK(automatic.best.model().lambda == 0x1p-13);
  CHECK(automatic.best.is_fitted());
}

}  // namespace kmlp::test
