#include <kmlp/detail/gram/ridge_system.hpp>
#include <kmlp/kmlp.hpp>

#include "support/data.hpp"
#include "support/kernels.hpp"
#include "support/reference.hpp"

namespace kmlp::test {

using Ridge = KernelRidge<AnyKernel>;

TEST_CASE("Kernel ridge regression equals the reference") {
  using Case = std::tuple<std::string, AnyKernel, double>;
  const auto [name, kernel, lambda] =
      GENERATE(Case{"krr_rbf", RBF{0.1}, 0.5}, Case{"krr_linear", Linear{}, 1},
               Case{"krr_poly", Polynomial{3, 0.1, 1}, 5});
  const bool intercept = GENERATE(false, true);
  const std::string suffix = intercept ? "_with_intercept" : "";
  const ReferenceInput data("diabetes");
  Ridge model(kernel, {.lambda = lambda, .intercept = intercept, .leave_one_out = true});
  CHECK(model.fit(data.train.features, data.train.targets.array() + 3).converged());

  const Expected train("krr/" + name + "_train");
  CHECK(distance(model.predict(data.test), Expected("krr/" + name + "_test")["value" + suffix]) <
        1e-9);
  CHECK(distance(model.coefficients(), train["coef" + suffix]) < 1e-9);
  CHECK(distance(model.leave_one_out_residuals(), train["loo_residual" + suffix]) < 1e-9);
  const double constant = intercept ? Expected("krr/summary").of(name, "intercept")[0] : 0;
  CHECK_THAT(model.intercepts()[0], WithinAbs(constant, 1e-9));
}

TEST_CASE("Leave-one-out residuals equal refits, with weights, two outputs and any kernel") {
  const Matrix x = random_matrix(25, 3, 1);
  const Matrix y = random_matrix(25, 2, 2);
  Vector weights = random_matrix(25, 1, 3).array() + 1.2;
  weights[4] = 0;
  for (const AnyKernel& kernel : five_kernels()) {
    Ridge model(kernel, {.lambda = 0.05, .leave_one_out = true});
    model.fit(x, y, {weights});
    Matrix residuals = y;
    for (Index row = 0; row < 25; ++row) {
      Vector without = weights;
      without[row] = 0;
      Ridge refit(kernel, {.lambda = 0.05});
      refit.fit(x, y, {without});
      std::array<double, 2> outputs{};
      refit.predict_one(x.row(row), outputs);
      for (Index o = 0; o < 2; ++o) residuals(row, o) -= outputs[o];
    }
    CHECK(distance(model.leave_one_out_residuals(), residuals) < 1e-8);
    CHECK_ERROR(InvalidData, "2 outputs", model.predict_one(x.row(0)));
  }
}

TEST_CASE("A large fit solves its equations to the precision of double") {
  // The first starts from a factor in float. The second is too ill-conditioned for one.
  const double lambda = GENERATE(0.01, 1e-5);
  const bool intercept = GENERATE(false, true);
  constexpr Index rows = 2200;
  Dataset data = smooth_problem(rows, 2);
  data.targets = data.targets + 0.1 * random_matrix(rows, 1, 2) + Vector::Constant(rows, 3);
  const Vector weights = random_matrix(rows, 1, 3).array() + 1.2;
  const RBF kernel{2};
  Ridge model(kernel, {.lambda = lambda, .intercept = intercept});
  REQUIRE(model.fit(data.features, data.targets, {weights}).converged());

  // y_i - f(x_i) = lambda c_i / w_i, up to the rounding of a sum of terms of the size of c.
  const Vector c = model.coefficients();
  const double allowed = 20 * std::numeric_limits<double>::epsilon() * c.norm();
  for (Index i = 0; i < rows; i += 100) {
    const Matrix k = plain_gram(kernel, Matrix(data.features.row(i)), data.features);
    const double f = k.row(0).dot(c) + model.intercepts()[0];
    CHECK_THAT(data.targets[i] - f, WithinAbs(lambda * c[i] / weights[i], allowed));
  }
  if (intercept) CHECK_THAT(c.sum(), WithinAbs(0, 10 * allowed));
}

TEST_CASE("Refinement reaches double precision, or gives up if its steps do not shrink") {
  using System = detail::RidgeSystem;
  // With A = diag(1, 2, 4) and y = (1, 0, 0), the solution is b = 4/7 and c = (3, -2, -1) / 7.
  const auto multiply = [](const System::Vector& c) {
    return System::Vector{c[0], 2 * c[1], 4 * c[2]};
  };
  const auto refine = [&](double error) {
    const auto nearly_inverse = [&](const System::Vector& y) {
      return System::Vector{y[0] * (1 + error), y[1] / 2, y[2] / 4 * (1 - error)};
    };
    return System(nearly_inverse, 3, true).solve_by_refinement({1, 0, 0}, multiply);
  };
  const System::Solution solution = refine(1e-6).value_or(System::Solution{});
  CHECK(distance(solution.c, System::Vector{3.0 / 7, -2.0 / 7, -1.0 / 7}) < 1e-15);
  CHECK_THAT(solution.b, WithinAbs(4.0 / 7, 1e-15));
  CHECK_FALSE(refine(0.9).has_value());
}

TEST_CASE("Unset, lambda has the least leave-one-out error") {
  Dataset data = smooth_problem(150);
  data.targets += GENERATE(0.01, 0.5) * random_matrix(150, 1, 5);
  const auto error_at = [&](std::optional<double> lambda) {
    Ridge model({.lambda = lambda, .leave_one_out = true});
    model.fit(data);
    return model.leave_one_out_residuals().squaredNorm();
  };
  const double chosen = error_at(std::nullopt);
  for (int step = -24; step <= 6; ++step)
    CHECK(chosen < 1.005 * error_at(std::pow(10, step / 3.0)));
}

TEST_CASE("An offset of 1.7e9 changes nothing in kernel ridge regression") {
  const auto [file, at] =
      GENERATE(std::pair{"02-offset-near.csv", 0.0}, std::pair{"02-offset-far.csv", 1.7e9});
  Ridge model(RBF{0.02}, {.lambda = 0.01, .intercept = false});
  model.fit(read_csv(hard_case(file)));
  CHECK(distance(model.predict(column({at + 7, at + 16, at + 29})),
                 column({0.98727677, -0.05728423, -0.46255875})) < 1e-7);
}

TEST_CASE("Duplicate rows are averaged, and a singular matrix is named") {
  const Dataset data = read_csv(hard_case("06-duplicate-rows.csv"));
  Ridge model(RBF{}, {.lambda = 1e-8, .intercept = false});
  model.fit(data);
  CHECK(distance(model.predict(column({0.7, 2.1, 1.0})), column({3, 6, 0.885488})) < 1e-5);
  CHECK_ERROR(NumericalError, "singular at this precision; raise lambda",
              Ridge(RBF{}, {.lambda = 0}).fit(data));
}

TEST_CASE("Kernel ridge regression solves with an indefinite kernel") {
  const Dataset data = read_csv(hard_case("09-sigmoid.csv"));
  Ridge model(Tanh{1, -1}, {.lambda = 0.1, .intercept = false});
  model.fit(data);
  CHECK(distance(model.predict(data).topRows(3), column({-0.699146, -0.977165, -1.521683})) < 1e-5);
}

TEST_CASE("A kernel matrix beyond the machine's memory is refused at once") {
  const Vector x = Vector::LinSpaced(2'000'000, 0, 1);
  CHECK_ERROR(OutOfMemory, "kernel matrix of 2000000 rows", Ridge(RBF{}, {.lambda = 1}).fit(x, x));
}

}  // namespace kmlp::test
