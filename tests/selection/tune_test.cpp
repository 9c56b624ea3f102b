#include <kmlp/kmlp.hpp>

#include "support/data.hpp"
#include "support/kernels.hpp"

namespace kmlp::test {
namespace {

/// Predicts a constant whose error is least at a = 3, b = 0.02, and grows with missing epochs.
struct Bowl {
  using Samples = MatrixView<double>;
  static constexpr Task task = Task::regression;
  double a = 1;
  double b = 1;
  int epochs = 900;
  std::shared_ptr<std::atomic<long>> epochs_run = std::make_shared<std::atomic<long>>();
  bool fitted = false;

  static void parameters(auto& self, auto&& visit) {
    visit("a", self.a);
    visit("b", self.b);
    visit("epochs", self.epochs);
  }
  [[nodiscard]] bool is_fitted() const { return fitted; }
  [[nodiscard]] FitReport report() const { return {}; }
  FitReport fit(const Samples& /*x*/, const Samples& /*y*/, const FitControl& /*control*/) {
    require_positive("a", a);
    *epochs_run += epochs;
    fitted = true;
    return {};
  }
  [[nodiscard]] Vector predict(const Samples& x) const {
    return Vector::Constant(x.rows(),
                            std::hypot(std::log(a / 3), std::log(b / 0.02)) + 1.0 / epochs);
  }
};

SearchResult<Bowl> search_bowl(SearchOptions options, const FitControl& control = {}) {
  options.metric = Metric::mae();
  return tune(Bowl{}, Vector::Zero(10), Vector::Zero(10), options, control);
}

/// Each candidate's validation outputs in the search must be those of a fit on its own.
template <class M>
void check_sharing(const M& model, const Dataset& data, const std::vector<Choices>& grid) {
  const std::vector<Fold> folds = plain_folds(data.rows(), 3, 1);
  std::vector<Matrix> outputs;
  const auto remember = [&](auto& /*truth*/, auto& predicted, auto& /*weights*/) {
    outputs.push_back(predicted.matrix());
    return static_cast<double>(outputs.size() - 1);
  };
  const auto result =
      tune(model, data,
           {.grid = grid, .metric = Metric{.score = remember}, .splits = folds, .refit = false});
  double worst = 0;
  for (const Candidate& candidate : result.candidates) {
    REQUIRE(candidate.status == CandidateStatus::scored);
    for (std::size_t f = 0; f < folds.size(); ++f) {
      M alone = with_parameters(model, candidate.parameters);
      alone.fit(subset(data, folds[f].train));
      worst = std::max(worst, distance(outputs[static_cast<std::size_t>(candidate.scores[f])],
                                       alone.predict(subset(data, folds[f].test))));
    }
  }
  CHECK(worst < 1e-5);
}

}  // namespace

TEST_CASE("Parameters are found by path or by a unique end of it") {
  const auto model = with_parameters(standardized(SVR(from_data(AnyKernel(Polynomial{})))),
                                     {{"c", 4}, {"degree", 2}});
  CHECK(model.model().options().c == 4);
  const auto gamma_of = [](auto fitted) {
    fitted.fit(smooth_problem(30, 4));
    return detail::find_parameter(parameters_of(fitted), "kernel.gamma");
  };
  CHECK(gamma_of(model).is_chosen);
  CHECK_THAT(*gamma_of(model).value, WithinRel(0.25, 1e-12));
  CHECK(gamma_of(with_parameters(model, {{"gamma", 7}})).value == 7);
  CHECK_ERROR(InvalidParameter, "kernel.degree, kernel.gamma",
              with_parameters(model, {{"sigma", 1}}));
  CHECK_ERROR(InvalidParameter, "whole number", with_parameters(model, {{"degree", 2.5}}));
  CHECK_ERROR(InvalidParameter, "ambiguous; choose from kernel.gamma, hidden_kernel.gamma",
              with_parameters(KernelMLP<RBF, Tanh>(), {{"gamma", 1}}));
}

TEST_CASE("Shared work gives the validation outputs of independent fits") {
  Dataset values = smooth_problem(90);
  values.targets += 0.3 * random_matrix(90, 1, 3);
  values.weights = random_matrix(90, 1, 4).array() + 1.5;
  const Dataset classes = three_class_problem(90);
  const Choices c{"c", {8, 0.5, 2}};
  const Choices gamma{"gamma", {0.3, 1.5}};
  const Choices nu{"nu", {0.2, 0.4}};
  constexpr double tight = 1e-8;
  check_sharing(SVR<AnyKernel>({.tolerance = tight}), values, {c, gamma, {"epsilon", {0.05, 0.3}}});
  check_sharing(standardized(SVR<AnyKernel>({.tolerance = tight})), values, {c});
  check_sharing(SVR(ValueOnly<RBF>{}, {.tolerance = tight}), values, {c});
  check_sharing(NuSVR<AnyKernel>({.tolerance = tight}), values, {c, nu});
  check_sharing(SVC<AnyKernel>({.tolerance = tight}), classes, {c, gamma});
  check_sharing(NuSVC<AnyKernel>({.tolerance = tight}), classes, {nu});
  check_sharing(OneClassSVM<AnyKernel>({.tolerance = tight}), classes, {nu});
  const Choices lambda{"lambda", {1e-4, 0.01, 1, 10}};
  check_sharing(KernelRidge<AnyKernel>(), values, {lambda, gamma});
  check_sharing(KernelRidge<AnyKernel>(Tanh{2, -1}), values, {lambda});
}

TEST_CASE("A large search in double, whose trials run in float, scores as independent fits do") {
  // With so many features, the kernel matrix is stored in both precisions.
  const Dataset data = smooth_problem(1250, 60);
  const SVR<AnyKernel> model(RBF{0.01}, {.c = 2, .epsilon = 0.3});
  const auto found = tune(model, data, {.grid = {{"c", {2}}}, .folds = 5, .refit = false});
  CHECK_THAT(found.best_score(), WithinAbs(cross_validate(model, data, {.folds = 5}).mean, 1e-3));
}

TEST_CASE("A search computes each value of a costly kernel once") {
  std::atomic<long> calls = 0;
  const auto kernel =
      make_kernel([&](const auto& w, const auto& x) { return ++calls, RBF{}.value(w, x); });
  static_cast<void>(
      tune(SVC(kernel), three_class_problem(80), {.grid = {{"c", {1, 4, 16}}}, .refit = false}));
  CHECK(calls <= 80L * 81);
}

TEST_CASE("The default grids are those that the manual lists") {
  // The one feature has the variance 1, so gamma = 1 suits it. k(x, x) = 1 and sd(y) = 2.
  Dataset data{Matrix(20, 1), Vector(20)};
  for (Index row = 0; row < 20; ++row) {
    data.features(row, 0) = row % 2 == 0 ? -1 : 1;
    data.targets[row] = row % 4 < 2 ? -2 : 2;
  }
  const SearchOptions options{.method = SearchMethod::grid,
                              .metric = Metric::mae(),
                              .splits = {{{0, 1, 2, 3}, {4, 6}}},
                              .refit = false};
  const auto check = [](const SearchReport& report, const Parameters& first,
                        const Parameters& last) {
    for (const auto& [found, expected] : {std::pair{report.candidates.front().parameters, first},
                                          {report.candidates.back().parameters, last}}) {
      REQUIRE(found.size() == expected.size());
      for (const auto& [path, value] : expected)
        CHECK_THAT(found.at(path), WithinRel(value, 1e-12));
    }
  };
  const std::string gamma = "kernel.gamma";
  check(tune(SVR<AnyKernel>(), data, options), {{gamma, 1.0 / 16}, {"c", 0.5}, {"epsilon", 0.05}},
        {{gamma, 16}, {"c", 128}, {"epsilon", 0.8}});
  check(tune(standardized(SVR<AnyKernel>()), data, options),
        {{gamma, 1.0 / 16}, {"c", 0.25}, {"epsilon", 0.025}},
        {{gamma, 16}, {"c", 64}, {"epsilon", 0.4}});
  check(tune(NuSVR<AnyKernel>(), data, options), {{gamma, 1.0 / 16}, {"c", 0.5}, {"nu", 0.0375}},
        {{gamma, 16}, {"c", 128}, {"nu", 0.6}});
  check(tune(SVC<AnyKernel>(), data, options), {{gamma, 1.0 / 16}, {"c", 0.25}},
        {{gamma, 16}, {"c", 256}});
  check(tune(OneClassSVM<AnyKernel>(), data, options), {{gamma, 1.0 / 16}, {"nu", 0.0375}},
        {{gamma, 16}, {"nu", 0.6}});
  check(tune(KernelRidge<AnyKernel>(), data, options), {{gamma, 1.0 / 16}, {"lambda", 1.0 / 4096}},
        {{gamma, 16}, {"lambda", 16}});
}

TEST_CASE("A grid search reports every candidate, and an edge") {
  const auto result = search_bowl({.grid = {{"a", {-1, 1, 3, 9}}, {"b", {0.1, 1}}}});
  REQUIRE(result.candidates.size() == 8);
  CHECK(result.best_parameters() == Parameters{{"a", 3}, {"b", 0.1}});
  CHECK_THAT(result.best_score(), WithinRel(std::log(5) + 1.0 / 900, 1e-12));
  CHECK(result.at_edge == std::vector<std::string>{"b"});
  CHECK((result.best.fitted && result.best.a == 3));
  CHECK(result.candidates[0].status == CandidateStatus::failed);
  check_contains(result.candidates[0].error, "a must be greater than 0");
  CHECK_ERROR(InvalidParameter, "every candidate failed", search_bowl({.grid = {{"a", {-1, 0}}}}));
  CHECK_ERROR(InvalidParameter, "no values", search_bowl({.grid = {{"a", {}}}}));
  CHECK_ERROR(InvalidParameter, "logarithmic", search_bowl({.ranges = {{"a", 0, 1}}}));
  CHECK_ERROR(InvalidParameter, "give a grid", search_bowl({}));
}

TEST_CASE("Evolution comes closer to an optimum than random draws") {
  double random = 0;
  double evolved = 0;
  for (std::uint64_t seed = 0; seed < 10; ++seed) {
    SearchOptions options{.ranges = {{"a", 1e-3, 1e3}, {"b", 1e-4, 1e2}}, .seed = seed};
    random += search_bowl(options).best_score() / 10;
    options.method = SearchMethod::evolutionary;
    evolved += search_bowl(options).best_score() / 10;
  }
  CHECK(random < 1.5);  // 40 points in a square of side 13.8 leave about 1.1
  CHECK(evolved < random / 2);
}

TEST_CASE("Halving finds the grid's winner with a fraction of the epochs") {
  const auto result = search_bowl(
      {.method = SearchMethod::halving,
       .grid = {{"a", {0.1, 0.3, 1, 3, 10, 30}}, {"b", {0.002, 0.006, 0.02, 0.06, 0.2}}},
       .refit = false});
  CHECK(result.best_parameters() == Parameters{{"a", 3}, {"b", 0.02}});
  CHECK(result.candidates[result.winner].effort == 1);
  CHECK(result.candidates[0].effort < 1);
  CHECK(result.best.epochs == 900);
  CHECK(*result.best.epochs_run == 5L * (30 * 100 + 10 * 300 + 4 * 900));
}

TEST_CASE("A search shows progress, and stops with the best so far") {
  const SearchOptions options{.grid = {{"a", {1, 2, 3, 4}}}, .threads = 1};
  StopSource stop;
  std::vector<double> fractions;
  const auto watch = [&](const Progress& progress) {
    fractions.push_back(progress.fraction);
    if (progress.iterations == 12) stop.request_stop();
  };
  const auto result = search_bowl(options, {.progress = watch, .stop_token = stop.get_token()});
  CHECK(result.status == FitStatus::cancelled);
  CHECK(result.best_parameters().at("a") == 2);
  CHECK(result.candidates[2].status == CandidateStatus::unfinished);
  CHECK_FALSE(result.best.fitted);
  CHECK_THAT(fractions.back(), WithinAbs(0.6, 1e-12));
  CHECK_ERROR(Interrupted, "ran out of time",
              search_bowl(options, {.time_limit = std::chrono::seconds(0)}));
  CHECK_ERROR(InvalidData, "mine",
              search_bowl(options, {.progress = [](auto&) { throw InvalidData("mine"); }}));
}

TEST_CASE("tune alone improves a model, alike on any number of threads") {
  Dataset data = smooth_problem(120, 2);
  data.targets =
      (4 * data.features.col(0)).array().sin() * (3 * data.features.col(1)).array().cos();
  data.schema = {{{"u"}, {"v"}}, "w"};
  const auto model = standardized(SVR<AnyKernel>());
  const auto serial = tune(model, data, {.threads = 1});
  CHECK(serial.best_score() > 0.97);
  CHECK(serial.best.schema() == data.schema);
  CHECK(tune(model, data, {.threads = 3}).best_score() == serial.best_score());
  CHECK(tune(KernelRidge<AnyKernel>(), data).best_score() > 0.97);
}

TEST_CASE("The target's units and offset change only those of the predictions") {
  const Dataset data = example_data("diabetes");
  auto model = standardized(SVR<AnyKernel>({.tolerance = 1e-9}));
  model.fit(data);
  const Vector expected = model.predict(data);
  const double unit = GENERATE(1e-9, 1e6);
  model.fit(data.features, (data.targets.array() + 1e4) * unit);
  CHECK(distance(model.predict(data.features).array() / unit - 1e4, expected) < 1e-5);
}

}  // namespace kmlp::test
