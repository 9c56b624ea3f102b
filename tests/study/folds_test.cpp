// What cross-validation keeps, which folds it takes, and searches within it.
#include <kmlp/kmlp.hpp>
#include <mutex>
#include <set>

#include "support/data.hpp"

namespace kmlp::test {
namespace {

/// Predicts the mean target. Its one feature is the row's number, by which it logs its fits.
struct RowLogger {
  struct Log {
    std::mutex mutex;
    std::vector<std::set<Index>> fits;
  };
  using Samples = MatrixView<double>;
  static constexpr Task task = Task::regression;

  Log* log = nullptr;
  double c = 1;
  std::optional<double> mean{};

  void fit(const Samples& x, const MatrixView<double>& y, const FitControl& /*control*/) {
    std::set<Index> rows;
    for (Index row = 0; row < x.rows(); ++row) rows.insert(static_cast<Index>(x(row, 0)));
    mean = y.matrix().mean();
    const std::scoped_lock lock(log->mutex);
    log->fits.push_back(rows);
  }
  [[nodiscard]] Vector predict(const Samples& x) const { return Vector::Constant(x.rows(), *mean); }
  [[nodiscard]] bool is_fitted() const { return mean.has_value(); }
  [[nodiscard]] FitReport report() const { return {}; }
  static void parameters(auto& self, auto&& visit) { visit("c", self.c); }
};

Dataset numbered_rows(Index rows) {
  const Vector numbers = Vector::LinSpaced(rows, 0, static_cast<double>(rows - 1));
  return {numbers, numbers};
}

}  // namespace

TEST_CASE("Groups stay whole in every fold, repeat and inner search") {
  Dataset data = numbered_rows(60);
  for (Index row = 0; row < 60; ++row) data.groups.push_back(std::floor(std::sqrt(row)));
  RowLogger::Log log;
  const CrossValidation cv = cross_validate(Tuned(RowLogger{&log}, {.grid = {{"c", {1, 2}}}}), data,
                                            {.folds = 3, .repeats = 2});
  REQUIRE(cv.scores.size() == 6);
  CHECK(std::vector(cv.folds.begin(), cv.folds.begin() + 3) == grouped_folds(data.groups, 3));
  CHECK(cv.folds[0] != cv.folds[3]);
  CHECK(std::ssize(log.fits) > Index{6} * 2 * 2);
  for (const std::set<Index>& fit : log.fits) {
    for (Index row = 1; row < 60; ++row) {
      if (data.groups[row] == data.groups[row - 1])
        CHECK(fit.contains(row) == fit.contains(row - 1));
    }
  }
  CHECK(subset(data, std::vector<Index>{59, 0}).groups == std::vector<double>{7, 0});
}

TEST_CASE("The members of an ensemble keep groups and the order of time in their own folds") {
  const Dataset data = numbered_rows(60);
  RowLogger::Log log;
  const Tuned member(RowLogger{&log}, {.grid = {{"c", {1, 2}}}});
  Ensemble model(member, member);

  FitControl in_pairs;
  for (int row = 0; row < 60; ++row) in_pairs.groups.push_back(row - row % 2);
  model.fit(data, in_pairs);
  const auto splits_a_pair = [](const std::set<Index>& fit) {
    return std::ranges::any_of(fit, [&](Index row) { return !fit.contains(row ^ 1); });
  };
  REQUIRE(log.fits.size() > 12);
  CHECK(std::ranges::none_of(log.fits, splits_a_pair));

  log.fits.clear();
  model.fit(data, {.in_time_order = true});
  for (const std::set<Index>& fit : log.fits) CHECK(*fit.rbegin() + 1 == std::ssize(fit));
}

TEST_CASE("The option rows of an ensemble's member indexes the whole data set in every fold") {
  // The target is one basis function, at row 60.
  const Vector x = Vector::LinSpaced(100, 0, 9.9);
  const Dataset data{x, (-4 * (x.array() - x[60]).square()).exp()};
  const RBFNetwork exact(RBF{4}, {.rows = {60}, .lambda = 1e-9});

  Ensemble stack(exact, KernelRidge(RBF{0.3}, {.lambda = 1}));
  stack.fit(data);
  CHECK(stack.weights()[0] > 0.99);
  CHECK(distance(cross_validate(stack, data).predictions, data.targets) < 0.01);
}

TEST_CASE("Rows in time order are never trained on the future, also within a fold") {
  const Dataset data = numbered_rows(60);
  RowLogger::Log log;
  const CrossValidation cv = cross_validate(Tuned(RowLogger{&log}, {.grid = {{"c", {1, 2}}}}), data,
                                            {.folds = 2}, {.in_time_order = true});
  CHECK(cv.folds == forward_folds(60, 2));
  for (const std::set<Index>& fit : log.fits) CHECK(*fit.rbegin() + 1 == std::ssize(fit));
  CHECK(cv.tested_rows().size() == 40);
  CHECK(std::isnan(cv.predictions(19, 0)));
  CHECK(cv.tested_outputs().predictions(0, 0) == 9.5);  // The mean of 0 .. 19.

  const RowLogger model{&log};
  CHECK_ERROR(InvalidParameter, "repeats must be 1",
              cross_validate(model, data, {.repeats = 2}, {.in_time_order = true}));
  CHECK_ERROR(InvalidData, "2 group numbers for 60",
              cross_validate(model, data, {}, {.groups = {1, 2}}));
  CHECK_ERROR(InvalidParameter, "splits", Tuned(model, {.splits = cv.folds}).fit(data));
}

TEST_CASE("Nested cross-validation equals a search in each fold") {
  const Dataset data = three_class_problem(90);
  const SearchOptions options{.grid = {{"c", {0.01, 10}}}, .folds = 3};
  const auto model = standardized(SVC<RBF>{});
  const CrossValidation cv = cross_validate(Tuned(model, options), data, {.folds = 3});
  for (std::size_t i = 0; i < 3; ++i) {
    const Dataset test = subset(data, cv.folds[i].test);
    const auto best = tune(model, subset(data, cv.folds[i].train), options).best;
    CHECK(cv.scores[i] == accuracy(test.targets, best.predict(test)));
  }
  Tuned tuned(model, options);
  tuned.fit(data);
  CHECK(tuned.search().best_parameters().at("c") == 10);
  CHECK(distance(from_bytes<AnyModel>(to_bytes(tuned)).predict(data), tuned.predict(data)) == 0);
}

TEST_CASE("An earlier winner leaves no trace in a later search") {
  // The grid of the second step is centred on the output of the first.
  const Tuned blank(Pipeline(KernelPCA<RBF>({.components = 4}), KernelRidge<RBF>{}), {.folds = 3});
  const Dataset data = smooth_problem(40);
  auto fresh = blank;
  fresh.fit(data);
  auto used = blank;
  used.fit(three_class_problem(40));
  auto reset = with_parameters(used, {});
  for (auto* model : {&used, &reset}) {
    model->fit(data);
    CHECK(model->search().candidates.size() == fresh.search().candidates.size());
    CHECK(model->search().best_parameters() == fresh.search().best_parameters());
  }
}

TEST_CASE("Cross-validation keeps probabilities and standard deviations in the order of the rows") {
  Dataset classes = three_class_problem(60);
  classes.targets[7] = 0;  // One fold's model lacks this class.
  const SVC<RBF> svc({.probabilities = true});
  const CrossValidation cv = cross_validate(svc, classes, {.folds = 3});
  CHECK(cv.classes == std::vector{-2, 0, 3, 7});
  CHECK(cv.probabilities(7, 1) == 0);
  CHECK(cv.class_scores.size() == 0);
  for (const Fold& fold : cv.folds) {
    SVC<RBF> own = svc;
    own.fit(subset(classes, fold.train));
    const Matrix expected = own.predict_proba(subset(classes, fold.test));
    for (Index i = 0; i < expected.rows(); ++i)
      CHECK(cv.probabilities(fold.test[i], 3) == expected(i, expected.cols() - 1));
  }

  const Dataset values = smooth_problem(40);
  auto gp = standardized(GaussianProcess<RBF>{});
  const CrossValidation of_gp = cross_validate(gp, values, {.folds = 2});
  const Fold& fold = of_gp.folds[1];
  gp.fit(subset(values, fold.train));
  const Vector expected = gp.predict_std(subset(values, fold.test), Noise::included);
  for (Index i = 0; i < expected.size(); ++i)
    CHECK(of_gp.standard_deviations(fold.test[i], 0) == expected[i]);
}

TEST_CASE("A class's score in a machine of pairs is its margin against its strongest rival") {
  const Dataset data = three_class_problem(60);
  auto model = standardized(SVC<RBF>{});
  model.fit(data);
  const Matrix f = model.decision_function(data);  // The pairs (0, 1), (0, 2) and (1, 2).
  Matrix expected(60, 3);
  expected << f.col(0).cwiseMin(f.col(1)), (-f.col(0)).cwiseMin(f.col(2)),
      (-f.col(1)).cwiseMin(-f.col(2));
  CHECK(distance(outputs_of(model, data).class_scores, expected) == 0);
  CHECK(distance(outputs_of(AnyModel(model), data).class_scores, expected) == 0);
  CHECK(outputs_of(model, data).probabilities.size() == 0);
}

TEST_CASE("A search scores by AUC and log loss as separate fits would") {
  Dataset data = three_class_problem(120);
  for (Index row = 0; row < 120; row += 5) data.targets[row] = 3;
  if (GENERATE(true, false)) data.targets = (data.targets.array() == 3).cast<double>();
  const auto check = [&](const auto& model, const Metric& metric) {
    const auto found = tune(model, data, {.grid = {{"c", {0.3, 30}}}, .metric = metric});
    for (const Candidate& candidate : found.candidates) {
      const auto own = with_parameters(model, candidate.parameters);
      CHECK_THAT(candidate.mean,
                 WithinAbs(cross_validate(own, data, {.metric = metric}).mean, 2e-3));
    }
  };
  check(standardized(SVC<RBF>{}), Metric::roc_auc());
  check(standardized(SVC<RBF>({.probabilities = true})), Metric::log_loss());
  CHECK_ERROR(InvalidParameter, "needs probabilities",
              tune(SVC<RBF>{}, data, {.grid = {{"c", {1}}}, .metric = Metric::log_loss()}));
}

TEST_CASE("A fold that tests one class has no AUC, and does not count") {
  Dataset data{random_matrix(40, 1, 1), Vector::Zero(40)};
  for (const Index row : {3, 4, 5}) data.targets[row] = 1;
  data.features.col(0) += 5 * data.targets;
  const CrossValidation cv = cross_validate(SVC<Linear>{}, data, {.metric = Metric::roc_auc()});
  CHECK(std::count(cv.scores.begin(), cv.scores.end(), 1.0) == 3);
  CHECK(cv.mean == 1);
  CHECK_ERROR(InvalidData, "use fewer folds",
              cross_validate(SVC<Linear>{}, data, {.folds = 40, .metric = Metric::roc_auc()}));
}

TEST_CASE("If a fold lacks a class, a metric of single classes scores all folds together") {
  Dataset data = three_class_problem(30);
  data.targets = (data.targets.array() == 3).cast<double>();
  const SVC<Linear> model({.c = 0.3});
  for (const Metric& metric :
       {Metric::f1(), Metric::balanced_accuracy(), Metric::matthews_correlation()}) {
    const CrossValidation cv = cross_validate(model, data, {.folds = 30, .metric = metric});
    CHECK_THAT(cv.mean, WithinAbs(metric.score(data.targets, cv.predictions, {}), 1e-12));
    const auto found = tune(model, data, {.grid = {{"c", {0.3}}}, .folds = 30, .metric = metric});
    CHECK_THAT(found.best_score(), WithinAbs(cv.mean, 1e-12));
  }
  // Of a mean over the rows, a fold's share is its own score.
  Metric accuracy = Metric::accuracy();
  const Vector own = VectorView<double>(cross_validate(model, data, {.folds = 30}).scores).vector();
  accuracy.needs_every_class = true;
  CHECK(distance(cross_validate(model, data, {.folds = 30, .metric = accuracy}).scores, own) <
        1e-12);
}

TEST_CASE("A CSV file's groups are numbered, and its dropped rows are told") {
  const std::string text = "who,x,y\nann,1,2\nbob,2,3\nann,,4\nshort\n,4,5\nann,5,6\n";
  std::vector<Index> dropped;
  std::istringstream stream(text);
  const Dataset data =
      read_csv(stream, {.missing = Missing::drop, .groups = "who", .dropped = [&](Index row) {
                          dropped.push_back(row);
                        }});
  CHECK(data.groups == std::vector<double>{0, 1, 0});
  CHECK(distance(data.features, column({1, 2, 5})) == 0);
  CHECK(dropped == std::vector<Index>{2, 3, 4});
  std::istringstream gap("who,x,y\nann,1,2\n,4,5\n");
  CHECK_ERROR(FileError, "line 3, column \"who\"", read_csv(gap, {.groups = "who"}));
}

}  // namespace kmlp::test
