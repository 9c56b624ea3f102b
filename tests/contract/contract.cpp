#include "contract/contract.hpp"

#include <array>
#include <cfenv>

#include "support/threads.hpp"

#ifdef __SSE2__
#include <xmmintrin.h>
#endif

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
  CHECK_ERROR(NotFitted, "not fitted", model.bytes());
  model.check_other_calls_need_a_fit(Matrix{{1, 2, 3}});
}

/// A model that was moved from is as one that was never fitted.
void check_moving(const Subject& blank) {
  const Dataset data = problem_for(blank, 40);
  const auto model = fitted(blank, data);
  const Matrix expected = model->predict(data.features);
  for (const bool by_assignment : {false, true}) {
    CAPTURE(by_assignment);
    CHECK(distance(model->move_out(by_assignment)->predict(data.features), expected) == 0);
    check_unfitted(*model);
    check_unfitted(*model->copy());
    model->fit(data.features, data.targets, {});
    CHECK(distance(model->predict(data.features), expected) == 0);
  }
}

void check_learns(const Subject& blank) {
  auto data = std::make_unique<Dataset>(problem_for(blank, 200));
  const auto model = blank.copy();
  const FitReport report = model->fit(data->features, data->targets, {});
  data.reset();  // the model owns what it needs
  CHECK(model->report().iterations == report.iterations);
  CHECK(std::isfinite(report.objective));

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

/// The settings that change floating-point results: the rounding mode, and whether subnormal
/// results and subnormal operands count as zero.
std::array<int, 3> floating_point_settings() {
  const volatile double least_normal = std::numeric_limits<double>::min();
  const volatile double subnormal = std::numeric_limits<double>::denorm_min();
  const volatile double half = least_normal / 2;
  return {std::fegetround(), half == 0 ? 1 : 0, subnormal * 1e300 == 0 ? 1 : 0};
}

/// A model may raise exception flags, but must not change a setting or clear a caller's flag.
void check_floating_point_environment(const Subject& blank) {
  const Dataset data = problem_for(blank, 40);
  const auto check_kept = [&] {
    const auto before = floating_point_settings();
    std::feraiseexcept(FE_DIVBYZERO);
    const auto model = fitted(blank, data);
    CHECK(floating_point_settings() == before);
    static_cast<void>(model->predict(data.features));
    CHECK(floating_point_settings() == before);
    const auto refuse = [](const Progress&) { throw Error("from the callback"); };
    CHECK_ERROR(Error, "from the callback", fitted(blank, data, {.progress = refuse}));
    CHECK(floating_point_settings() == before);
    CHECK(std::fetestexcept(FE_DIVBYZERO) != 0);
  };
  std::fenv_t original{};
  std::fegetenv(&original);
  const std::unique_ptr<std::fenv_t, int (*)(const std::fenv_t*)> restore(&original, std::fesetenv);
  check_kept();

  // Other settings than the defaults would show a model that puts the defaults back.
  REQUIRE(std::fesetround(FE_TOWARDZERO) == 0);
#ifdef __SSE2__
  _MM_SET_FLUSH_ZERO_MODE(_MM_FLUSH_ZERO_ON);
#endif
  check_kept();
}

/// A small job stays on one thread, and would prove nothing. Many rows are enough for most models
/// to share their work; the SMO solver also needs kernel values that are costly.
void check_fit_on_threads(const Subject& serial, const Subject& threaded) {
  const auto model = fitted(threaded, problem_for(serial, 40, 5, 3));
  const auto compare_on = [&](Index rows, Index features) {
    CAPTURE(rows, features);
    const Dataset data = problem_for(serial, rows, features);
    // This fit must also start afresh, whatever came before.
    const bool is_shared =
        uses_another_thread([&] { model->fit(data.features, data.targets, {}); });
    CHECK(distance(model->predict(data.features), fitted(serial, data)->predict(data.features)) ==
          0);
    return is_shared;
  };
  if (serial.fits_on_one_thread()) {
    compare_on(120, 3);
  } else {
    CHECK((compare_on(260, 3) || compare_on(400, 3000)));
  }
}

void check_prediction_on_threads(const Subject& serial, const Subject& threaded) {
  const Dataset data = problem_for(serial, 120);
  const auto alone = fitted(serial, data);
  const auto model = fitted(threaded, data);
  bool is_shared = false;
  for (Index rows = 6000; !is_shared && rows < 2'000'000; rows *= 4) {
    const Matrix queries = random_matrix(rows, 3, 5);
    Matrix predicted;
    is_shared = uses_another_thread([&] { predicted = model->predict(queries); });
    CHECK(distance(predicted, alone->predict(queries)) == 0);
  }
  CHECK(is_shared);

  // Several of the caller's threads may predict at once.
  const Matrix queries = random_matrix(6000, 3, 5);
  const Matrix expected = alone->predict(queries);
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
  StopSource stop;
  stop.request_stop();
  check_stops({.stop_token = stop.get_token()}, FitStatus::cancelled);
  check_stops({.time_limit = std::chrono::seconds(0)}, FitStatus::time_limit);
}

/// The work after a request to stop is counted in reports of progress: the step that is under way
/// may end, and no other may begin. `interruption_test.cpp` counts the work within a step.
void check_stopping_midway(const Subject& blank) {
  const Dataset data = problem_for(blank, 100);
  Index reports = 0;
  fitted(blank, data, {.progress = [&](const Progress&) { ++reports; }});
  for (const Index stop_at : {Index{1}, (reports + 1) / 2}) {
    CAPTURE(reports, stop_at);
    StopSource stop;
    Index seen = 0;
    const auto count = [&](const Progress&) {
      if (++seen == stop_at) stop.request_stop();
    };
    const auto model = blank.copy();
    try {
      model->fit(data.features, data.targets, {.progress = count, .stop_token = stop.get_token()});
      CHECK(model->predict(data.features).allFinite());
    } catch (const Interrupted&) {
      CHECK_FALSE(model->is_fitted());
    }
    CHECK(seen <= stop_at + 2);
  }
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

void check_not_fitted(const char* name, detail::FunctionRef<void()> call) {
  INFO(name);
  CHECK_ERROR(NotFitted, "not fitted", call());
}

void check_contract(const Subject& serial, const Subject& threaded) {
  check_unfitted(serial);
  check_learns(serial);
  check_floating_point_environment(serial);
  check_fit_on_threads(serial, threaded);
  check_prediction_on_threads(serial, threaded);
  check_bad_input(serial);
  check_control(serial);
  check_stopping_midway(serial);
  check_moving(serial);
  check_zero_weights(serial);
  check_datasets(serial);
  check_saving(serial, threaded);
}

}  // namespace kmlp::test
