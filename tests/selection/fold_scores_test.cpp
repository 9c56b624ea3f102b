#include <kmlp/kmlp.hpp>

#include "support/data.hpp"

namespace kmlp::test {
namespace {

/// Predicts `level` in each of its outputs, and notes the largest team that a fit could have.
struct LevelModel {
  using Samples = MatrixView<double>;
  static constexpr Task task = Task::regression;
  double level = 0;
  int outputs = 1;
  int* largest_team = nullptr;

  static void parameters(auto& self, auto&& visit) { visit("level", self.level); }
  [[nodiscard]] bool is_fitted() const { return true; }
  [[nodiscard]] FitReport report() const { return {}; }
  // NOLINTNEXTLINE(modernize-use-nodiscard): a caller of `fit` may drop the report
  FitReport fit(const Samples& /*x*/, const Samples& /*y*/, const FitControl& /*control*/) const {
    if (largest_team != nullptr)
      *largest_team = std::max(*largest_team, detail::ThreadTeam(4).size());
    return {};
  }
  [[nodiscard]] Matrix predict(const Samples& x) const {
    return Matrix::Constant(x.rows(), outputs, level);
  }
};

std::vector<Fold> two_uneven_folds() { return {{{2, 3, 4}, {0, 1}}, {{0, 1}, {2, 3, 4}}}; }

Metric width_of_predictions() {
  return {.score = [](auto& /*truth*/, auto& predicted, auto& /*weights*/) {
    return static_cast<double>(predicted.cols());
  }};
}

}  // namespace

TEST_CASE("Folds count by the weights of their test rows") {
  const std::vector<double> y{1, 1, 4, 4, 4};
  const auto mae_with = [&](const SampleWeights& weights) {
    const CrossValidation cv = cross_validate(
        LevelModel{}, y, y, {.metric = Metric::mae(), .splits = two_uneven_folds()}, {weights});
    const auto tuned =
        tune(LevelModel{}, y, y,
             {.grid = {{"level", {0}}}, .metric = Metric::mae(), .splits = two_uneven_folds()},
             {weights});
    CHECK(tuned.best_score() == cv.mean);
    return cv;
  };
  const CrossValidation plain = mae_with({});
  CHECK(plain.mean == 2.5);
  CHECK_THAT(plain.pooled, WithinRel(14.0 / 5, 1e-14));
  CHECK_THAT(mae_with({96, 1, 1, 1, 1}).mean, WithinRel(1.09, 1e-14));
  const CrossValidation weightless = mae_with({0, 0, 1, 1, 1});
  CHECK(detail::is_nan(weightless.scores[0]));
  CHECK(weightless.mean == 4);
}

TEST_CASE("A fold with constant targets gives the R^2 of all predictions") {
  // The variance is 5 - 1.4^2 = 3.04, and the squared errors of the level 1 sum to 2 + 14.
  const std::vector<double> y{0, 0, 0, 3, 4};
  const double expected = 1 - 16.0 / 5 / 3.04;
  const CrossValidation cv = cross_validate(LevelModel{1}, y, y, {.splits = two_uneven_folds()});
  CHECK_THAT(cv.scores[0], WithinAbs(1 - 1 / 3.04, 1e-14));
  CHECK_THAT(cv.mean, WithinAbs(expected, 1e-14));
  CHECK_THAT(cv.pooled, WithinAbs(expected, 1e-14));
  const auto tuned = tune(LevelModel{}, y, y, {.grid = {{"level", {0, 1, 2}}}, .folds = 5});
  CHECK_THAT(tuned.best_score(), WithinAbs(expected, 1e-14));
  CHECK_THAT(tuned.candidates[1].pooled_rmse, WithinRel(std::sqrt(16.0 / 5), 1e-14));
  const std::vector<double> equal(5, 2);
  CHECK_ERROR(InvalidData, "R^2 is undefined", cross_validate(LevelModel{}, y, equal));
}

TEST_CASE("Predictions may be narrower or wider than the targets") {
  const Matrix x = random_matrix(30, 3, 1);
  const Metric width = width_of_predictions();
  const CrossValidation narrow = cross_validate(OneClassSVM<AnyKernel>(), x, x, {.metric = width});
  CHECK(narrow.predictions.cwiseAbs() == Matrix::Ones(30, 1));
  CHECK(tune(OneClassSVM<AnyKernel>(), x, x, {.grid = {{"nu", {0.5}}}, .metric = width})
            .best_score() == 1);
  const CrossValidation wide = cross_validate(LevelModel{7, 5}, x, x, {.metric = width});
  CHECK(wide.predictions == Matrix::Constant(30, 5, 7));
  CHECK_ERROR(InvalidData, "but the predictions 6 x 5", cross_validate(LevelModel{7, 5}, x, x));
}

TEST_CASE("One thread holds for the fits within cross_validate and tune, and for the refit") {
  const Matrix x = random_matrix(10, 1, 1);
  int largest = 0;
  const LevelModel model{.largest_team = &largest};
  static_cast<void>(cross_validate(model, x, x, {.threads = 1}));
  static_cast<void>(tune(model, x, x, {.grid = {{"level", {0, 1}}}, .threads = 1}));
  CHECK(largest == 1);
  CHECK(detail::ThreadTeam(4).size() == 4);
}

TEST_CASE("The option rows names rows of all the data in cross_validate and in tune") {
  const Dataset data = smooth_problem(30);
  const std::vector<Fold> folds = plain_folds(30, 3, 0);
  const std::vector<Index> rows{0, 7, 15, 29};
  const auto check = [&](const auto& model) {
    const CrossValidation cv = cross_validate(model, data, {.splits = folds});
    const auto tuned = tune(model, data, {.grid = {{"lambda", {0.1}}}, .splits = folds});
    CHECK_THAT(tuned.best_score(), WithinAbs(cv.mean, 1e-10));
    auto alone = model;
    alone.fit(data.features, data.targets, {SampleWeights{}.only(folds[0].train, 30)});
    const Index row = folds[0].test[0];
    CHECK_THAT(cv.predictions(row, 0), WithinAbs(alone.predict(data.features)(row, 0), 1e-10));
  };
  check(RBFNetwork<AnyKernel>({.rows = rows, .lambda = 0.1}));
  const Nystroem<AnyKernel> landmarks({.rows = rows});
  check(Pipeline(landmarks, KernelRidge<AnyKernel>(Linear{}, {.lambda = 0.1})));
  CHECK_ERROR(InvalidParameter, "give centres",
              cross_validate(Pipeline(landmarks, LevelModel{}), data));
}

TEST_CASE("After a kernel throws, a search with a small cache scores later candidates rightly") {
  const Dataset data = smooth_problem(40);
  long calls_left = 0;
  const auto kernel = make_kernel([&](const auto& w, const auto& x) {
    if (--calls_left == 0) throw NumericalError("the kernel failed");
    return RBF{}.value(w, x);
  });
  const SVR model(kernel, {.tolerance = 1e-9});
  const SearchOptions options{.grid = {{"c", {1, 2}}},
                              .splits = {plain_folds(40, 4, 0)[0]},
                              .refit = false,
                              .cache_mb = 0.005,
                              .threads = 1};
  const double expected = tune(model, data, options).candidates[1].mean;
  calls_left = GENERATE(100, 200, 400);
  const auto result = tune(model, data, options);
  CHECK(result.candidates[0].status == CandidateStatus::failed);
  CHECK_THAT(result.candidates[1].mean, WithinAbs(expected, 1e-6));
}

TEST_CASE("Messages on a Dataset name its classes by their labels") {
  Dataset data{random_matrix(20, 2, 1), Vector::Zero(20)};
  data.targets.tail(4).setConstant(2);
  data.schema.labels = {"oak", "pine", "old yew"};
  NuSVC<AnyKernel> model({.nu = 0.9});
  const std::string names = "classes \"old yew\" and oak";
  CHECK_ERROR(InvalidParameter, names, model.fit(data));
  CHECK_ERROR(InvalidParameter, names, cross_validate(model, data, {.folds = 2}));
  CHECK_ERROR(InvalidParameter, names, tune(model, data, {.grid = {{"nu", {0.9}}}, .folds = 2}));
  check_contains(tune(model, data, {.grid = {{"nu", {0.2, 0.9}}}, .folds = 2}).candidates[1].error,
                 names);
  CHECK_ERROR(InvalidParameter, "the classes are 0 (oak), 2 (\"old yew\")",
              NuSVC<AnyKernel>({.class_weights = {{7, 1}}}).fit(data));
  data.targets.setZero();
  CHECK_ERROR(InvalidData, "the single class oak;", model.fit(data));
}

}  // namespace kmlp::test
