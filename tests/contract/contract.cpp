#include "contract/contract.hpp"

#include <cfenv>

namespace kmlp::test {
namespace {

Dataset problem_for(const Subject& model, Index rows, Index features = 3, std::uint64_t seed = 1) {
  return model.task() == Task::classification ? three_class_problem(rows, features, seed)
                                              : smooth_problem(rows, features, seed);
}

std::unique_ptr<Subject> fitted(const Subject& model, const Dataset& data,
                                const FitControl& control = {}) {
  auto copy = model.copy();
  copy->fit(data.features, data.targets, control);
  return copy;
}

void check_unfitted(const Subject& model) {
  CHECK_FALSE(model.is_fitted());
  CHECK_ERROR(NotFitted, "not fitted", model.predict(Matrix{{1, 2, 3}}));
  CHECK_ERROR(NotFitted, "not fitted", model.predict_one(Matrix{{1, 2, 3}}));
  CHECK_ERROR(NotFitted, "not fitted", model.report());
}

void check_learns(const Subject& blank) {
  auto data = std::make_unique<Dataset>(problem_for(blank, 200));
  const auto model = blank.copy();
  const FitReport report = model->fit(data->features, data->targets, {});
  data.reset();  // the model owns what it needs
  CHECK(model->report().iterations == report.iterations);
  CHECK(std::isfinite(report.objective));
  CHECK(std::fegetround() == FE_TONEAREST);

  const Dataset test = problem_for(blank, 100, 3, 2);
  const Matrix predicted = model->predict(test.features);
  if (blank.task() == Task::classification) {
    CHECK(accuracy(test.targets, predicted) > 0.8);
    CHECK(model->classes() == std::vector{-2, 3, 7});
  } else if (blank.task() == Task::regression) {
    CHECK(r2(test.targets, predicted) > 0.8);
  }
  for (Index row = 0; row < 10; ++row) {
    CHECK_THAT(model->predict_one(test.features.row(row)), WithinAbs(predicted(row, 0), 1e-5));
  }
  CHECK(model->predict(Matrix(0, 3)).rows() == 0);
}

void check_repeats(const Subject& serial, const Subject& threaded) {
  const Dataset data = problem_for(serial, 120);
  const Matrix queries = random_matrix(6000, 3, 5);
  const Matrix expected = fitted(serial, data)->predict(queries);
  const auto model = fitted(threaded, problem_for(serial, 40, 5, 3));
  model->fit(data.features, data.targets, {});  // afresh, whatever came before
  CHECK(distance(model->predict(queries), expected) == 0);

  std::vector<Matrix> results(3);
  detail::ThreadTeam(3).for_each(3, [&](Index i) { results[i] = model->predict(queries); });
  for (const Matrix& result : results) CHECK(distance(result, expected) == 0);
}

void check_bad_input(const Subject& blank) {
  const Dataset data = problem_for(blank, 40);
  const Matrix& x = data.features;
  const Vector& y = data.targets;
  const auto model = fitted(blank, data);
  const Matrix before = model->predict(x);
  const auto with = [](auto values, double bad) {
    values(2, values.cols() - 1) = bad;
    return values;
  };
  const Vector ones = Vector::Ones(40);
  CHECK_ERROR(InvalidData, "NaN at row 2, column 2", model->fit(with(x, nan), y, {}));
  CHECK_ERROR(InvalidData, "infinity", model->fit(with(x, -infinity), y, {}));
  CHECK_ERROR(InvalidData, "no rows", model->fit(Matrix(0, 3), Vector(), {}));
  CHECK_ERROR(InvalidData, "no columns", model->fit(Matrix(40, 0), y, {}));
  CHECK_ERROR(InvalidData, "weights", model->fit(x, y, {with(ones, -1)}));
  CHECK_ERROR(InvalidData, "weights", model->fit(x, y, {0 * ones}));
  CHECK_ERROR(InvalidData, "weights", model->fit(x, y, {ones.head(39)}));
  if (detail::has_targets(blank.task())) {
    CHECK_ERROR(InvalidData, "y has 39", model->fit(x, y.head(39), {}));
    CHECK_ERROR(InvalidData, "y holds NaN", model->fit(x, with(y, nan), {}));
  }
  if (blank.task() == Task::classification) {
    CHECK_ERROR(InvalidData, "single class 1", model->fit(x, ones, {}));
    CHECK_ERROR(InvalidData, "not an int", model->fit(x, with(y, 0.5), {}));
    CHECK_ERROR(InvalidData, "not an int", model->fit(x, with(y, 3e9), {}));
  }
  const auto refuse = [](const Progress&) { throw Error("from the callback"); };
  CHECK_ERROR(Error, "from the callback", model->fit(-x, y, {.progress = refuse}));

  CHECK_ERROR(InvalidData, "2 columns", model->predict(Matrix(x.leftCols(2))));
  CHECK_ERROR(InvalidData, "NaN", model->predict(with(x, nan)));
  CHECK_ERROR(InvalidData, "2 values", model->predict_one(Matrix{{1, 2}}));
  CHECK_ERROR(InvalidData, "NaN", model->predict_one(Matrix{{1, 2, nan}}));
  CHECK_ERROR(InvalidData, "expected a vector", model->predict_one(x));
  CHECK(distance(model->predict(x), before) == 0);
}

void check_control(const Subject& blank) {
  const Dataset data = problem_for(blank, 100);
  std::vector<double> fractions;
  fitted(blank, data, {.progress = [&](const Progress& p) { fractions.push_back(p.fraction); }});
  REQUIRE_FALSE(fractions.empty());
  CHECK(std::is_sorted(fractions.begin(), fractions.end()));
  CHECK((fractions.front() >= 0 && fractions.back() <= 1));

  // A stopped fit says so. It keeps a usable model, or throws and keeps nothing.
  const auto check_stops = [&](const FitControl& control, FitStatus expected) {
    const auto model = blank.copy();
    try {
      const FitStatus status = model->fit(data.features, data.targets, control).status;
      CHECK(status == expected);
      CHECK(model->predict(data.features).allFinite());
    } catch (const Interrupted&) {
      CHECK_FALSE(model->is_fitted());
    }
  };
  std::stop_source stop;
  stop.request_stop();
  check_stops({.stop_token = stop.get_token()}, FitStatus::cancelled);
  check_stops({.time_limit = std::chrono::seconds(0)}, FitStatus::time_limit);
}

void check_zero_weights(const Subject& blank) {
  const Dataset kept = problem_for(blank, 60);
  Dataset padded{Matrix::Constant(62, 3, 50), Vector::Constant(62, 99)};
  padded.features.bottomRows(60) = kept.features;
  padded.targets.tail(60) = kept.targets;
  Vector weights = Vector::Ones(62);
  weights.head(2).setZero();
  CHECK(distance(fitted(blank, padded, {weights})->predict(kept.features),
                 fitted(blank, kept)->predict(kept.features)) < 1e-9);
}

void check_datasets(const Subject& blank) {
  Dataset data = problem_for(blank, 40);
  data.schema = {{{"a"}, {"b"}, {"c"}}, "y"};
  const auto model = blank.copy();
  model->fit(data);
  CHECK(model->schema() == data.schema);
  const Dataset reversed{.features = data.features.rowwise().reverse(),
                         .schema = {{{"c"}, {"b"}, {"a"}}}};
  CHECK(distance(model->predict(reversed), model->predict(data.features)) == 0);
  model->fit(data.features, data.targets, {});
  CHECK(model->schema() == Schema{});
}

void check_saving(const Subject& serial, const Subject& threaded) {
  Dataset data = problem_for(serial, 70);
  data.schema = {{{"a"}, {"b", {"x", "y"}}}, "target"};
  CHECK_ERROR(NotFitted, "not fitted", serial.bytes());
  const auto model = serial.copy();
  model->fit(data);
  const auto loaded = threaded.copy();
  loaded->load(model->bytes());
  CHECK(distance(loaded->predict(data), model->predict(data)) == 0);
  CHECK(loaded->schema() == data.schema);
  CHECK(loaded->report().objective == model->report().objective);

  // The settings came along too: fitting again gives the same file.
  loaded->set({});
  CHECK_FALSE(loaded->is_fitted());
  loaded->fit(data);
  CHECK((loaded->bytes() == model->bytes()));
  CHECK_ERROR(InvalidParameter, "threads", loaded->set({{"unknown", 1}}));
}

}  // namespace

void check_contract(const Subject& serial, const Subject& threaded) {
  check_unfitted(serial);
  check_learns(serial);
  check_repeats(serial, threaded);
  check_bad_input(serial);
  check_control(serial);
  check_zero_weights(serial);
  check_datasets(serial);
  check_saving(serial, threaded);
}

}  // namespace kmlp::test
