#include <kmlp/kmlp.hpp>
#include <kmlp/selection/detail/nearby_rows.hpp>

#include "support/data.hpp"

namespace kmlp::test {

TEST_CASE("A student learns its teacher's function from rows without targets") {
  Dataset data = smooth_problem(200);
  data.targets = 1000 + 50 * data.targets.array();
  data.schema = {{{"a"}, {"b"}, {"c"}}, "y"};
  auto teacher = standardized(KernelRidge<RBF>());
  teacher.fit(data);
  data.targets = Vector();
  const DistillationBudget budget{.hidden_units = 24, .generated_rows = 3000, .epochs = 10};
  const auto [student, loss] = distill(teacher, data, budget);
  CHECK(student.schema() == teacher.schema());
  CHECK(student.summary().name == "KernelMLP");
  CHECK_FALSE(loss.teacher_score.has_value());
  CHECK_THAT(loss.agreement, WithinAbs(r2(teacher.predict(data), student.predict(data)), 1e-12));
  CHECK((to_bytes(distill(teacher, data, budget).student) == to_bytes(student)));

  Dataset test = smooth_problem(200, 3, 2);
  test.targets = 1000 + 50 * test.targets.array();
  const DistillationLoss on_test = distillation_loss(teacher, student, test);
  CHECK(on_test.metric == "r2");
  CHECK_THAT(*on_test.student_score,
             WithinAbs(r2(test.targets, student.predict(test.features)), 1e-12));
  CHECK(*on_test.student_score > *on_test.teacher_score - 0.01);
}

TEST_CASE("The student of a logarithmic target is as right for small values as for large ones") {
  Dataset data = smooth_problem(200);
  data.targets = (4 * data.features.col(0)).array().exp();
  auto teacher = with_log_target(KernelRidge<Linear>({.lambda = 1e-6}));
  teacher.fit(data);
  const DistillationBudget budget{.hidden_units = 16, .generated_rows = 3000, .epochs = 10};
  for (const AnyModel& student :
       {distill(teacher, data, budget).student, distill(AnyModel(teacher), data, budget).student}) {
    const Vector ratios = student.predict(data).col(0).cwiseQuotient(data.targets);
    CHECK(ratios.minCoeff() > 0.8);
    CHECK(ratios.maxCoeff() < 1.25);
  }
}

TEST_CASE("A student takes over a classifier's labels, and the decisions of its threshold") {
  const Dataset data = three_class_problem(300);
  const Dataset test = three_class_problem(500, 3, 2);
  const DistillationBudget budget{.hidden_units = 24, .generated_rows = 5000, .epochs = 10};
  const auto check = [&](auto teacher) {
    teacher.fit(data);
    const auto student =
        from_bytes<AnyModel>(to_bytes(distill(AnyModel(teacher), data, budget).student));
    CHECK(student.classes() == std::vector{-2, 3, 7});
    CHECK(distillation_loss(teacher, student, test).agreement > 0.96);
  };
  check(SVC<RBF>());
  check(Calibrated(SVC<RBF>({.c = 0.1}), {.positive = 3, .threshold = 0.02}));
}

TEST_CASE("A threshold passes to the student, and leaves its probabilities alone") {
  const Dataset data = three_class_problem(300);
  Calibrated teacher(SVC<RBF>({.c = 0.1}), {.positive = 3, .threshold = 0.02});
  teacher.fit(data);
  const AnyModel student =
      distill(teacher, data, {.hidden_units = 24, .generated_rows = 5000, .epochs = 10}).student;
  CHECK(student.summary().threshold == 0.02);
  CHECK(student.summary().positive_class == 3);
  const Matrix errors = student.predict_proba(data) - teacher.predict_proba(data);
  CHECK(errors.cwiseAbs().mean() < 0.02);
}

TEST_CASE("Generated rows keep their categories, their whole numbers and their range") {
  Matrix rows = Matrix::Zero(60, 5);
  rows.col(4) = random_matrix(60, 1, 1);
  for (Index row = 0; row < 60; ++row) {
    rows(row, row % 3) = 1;
    rows(row, 3) = static_cast<double>(row % 7);
  }
  detail::ThreadTeam team(1);
  const detail::NearbyRows<double> nearby(
      rows, rows, {{{"kind", {"a", "b", "c"}}, {"count"}, {"size"}}}, team, detail::NoCheck{});
  detail::Random random;
  Matrix made(500, 5);
  for (Index row = 0; row < made.rows(); ++row) nearby.write_one(random, &made(row, 0));
  CHECK((made.leftCols(3).rowwise().sum().array() == 1).all());
  CHECK(distance(made.leftCols(4), made.leftCols(4).array().round()) == 0);
  CHECK((made.colwise().minCoeff().array() >= rows.colwise().minCoeff().array()).all());
  CHECK((made.colwise().maxCoeff().array() <= rows.colwise().maxCoeff().array()).all());
  CHECK(std::set(made.col(4).begin(), made.col(4).end()).size() > 300);
}

TEST_CASE("Distillation refuses what it cannot do, and can be stopped") {
  const Dataset data = smooth_problem(30);
  OneClassSVM<RBF> novelty;
  novelty.fit(data);
  CHECK_ERROR(InvalidParameter, "a classifier or a regressor", distill(novelty, data));
  auto teacher = standardized(KernelRidge<RBF>());
  CHECK_ERROR(NotFitted, "not fitted", distill(teacher, data));
  teacher.fit(data);
  CHECK_ERROR(InvalidParameter, "hidden_units", distill(teacher, data, {.hidden_units = 0}));
  CHECK_ERROR(InvalidData, "4 columns", distill(teacher, smooth_problem(30, 4)));
  CHECK_ERROR(Interrupted, "distillation",
              distill(teacher, data, {}, {.time_limit = std::chrono::seconds(0)}));
}

}  // namespace kmlp::test
