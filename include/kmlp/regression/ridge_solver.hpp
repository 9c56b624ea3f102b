#pragma once
#include <algorithm>
#include <cmath>
#include <kmlp/core/control.hpp>
#include <kmlp/core/random.hpp>
#include <kmlp/gram/matrix.hpp>
#include <kmlp/gram/solution.hpp>
#include <kmlp/linalg/indefinite.hpp>
#include <kmlp/linalg/tridiagonal.hpp>
#include <kmlp/regression/linear_ridge.hpp>
#include <limits>
#include <numeric>
#include <optional>
#include <vector>

/// Kernel ridge regression solves A c + b 1 = y with A = K + lambda / w on the diagonal. With an
/// intercept 1'c = 0, else b = 0. With u = A^-1 1, leaving row i out would miss its target by
///
///     c_i / ((A^-1)_ii - u_i^2 / 1'u),     or c_i / (A^-1)_ii without an intercept.
namespace kmlp::detail {

struct RidgeFit {
  DualSolution solution;
  RowMatrix<double> left_out;  ///< The leave-one-out residuals of `solution.rows`, if asked for.
  std::optional<FitStatus> status{};  ///< Of a solve by iteration.
};

template <class Scalar>
class RidgeSolver {
 public:
  RidgeSolver(const DualTask<Scalar>& task, bool intercept)
      : task_(task),
        gram_(task.gram),
        targets_(task.targets),
        weights_(task.weights),
        intercept_(intercept),
        team_(task.team),
        monitor_(task.monitor),
        rows_(weights_.positive_rows(targets_.rows())) {}

  /// Factors in place. A matrix that is not positive definite goes to a solver that can take it.
  [[nodiscard]] RidgeFit fit(double lambda, bool leave_one_out) {
    if (avoids_matrix() && lambda > 0 && !leave_one_out) return fit_factored(lambda);
    const double from = done_;
    const auto checkpoint = [&](double share) {
      advance(from + share * (1 - from) * (leave_one_out ? 0.5 : 1));
    };
    {
      Cholesky<Scalar> factor =
          with_penalty(kernel_triangle(gram_, rows_, team_, check()), rows_, lambda);
      if (factor.factor(team_, checkpoint)) return solve(factor, rows_, leave_one_out);
    }
    require_kernel_matrix(std::ssize(rows_), sizeof(double) + sizeof(Scalar) / 2.0);
    const IndefiniteSolver<Scalar> solver(
        with_penalty(kernel_triangle(gram_, rows_, team_, check()), rows_, lambda));
    if (solver.is_singular()) {
      throw NumericalError("the kernel matrix plus lambda = ", lambda,
                           " is singular at this precision; raise lambda");
    }
    return solve(solver, rows_, leave_one_out);
  }

  /// One of `count` fits that differ in lambda. With S = diag(sqrt(w)), A = S^-1 (SKS + lambda I)
  /// S^-1, so one tridiagonal form of SKS serves them all. It is made where it is faster than
  /// `count` Cholesky factors: it costs as much as 3 of them at 900 rows, and 10 at 3000.
  [[nodiscard]] RidgeFit fit_among(Index count, double lambda,
                                   std::optional<Tridiagonal<Scalar>>& form) {
    const Index size = std::ssize(rows_);
    if (avoids_matrix() || count <= std::clamp<Index>(size / 300, 2, 40)) return fit(lambda, false);
    std::vector<double> roots;
    roots.reserve(rows_.size());
    for (const Index row : rows_) roots.push_back(std::sqrt(weights_[row]));
    if (!form) {
      require_kernel_matrix(size, sizeof(Scalar));
      const Cholesky<Scalar> kernel = kernel_triangle(gram_, rows_, team_, check());
      form.emplace(
          size, [&](Index i, Index j) { return roots[i] * roots[j] * kernel(i, j); }, check());
    }
    const auto pivots = form->pivots(lambda);
    if (!pivots) return fit(lambda, false);
    const auto scaled = [&](std::vector<double> x) {
      for (Index i = 0; i < size; ++i) x[i] *= roots[i];
      return x;
    };
    return solve_with(
        [&](const std::vector<double>& b) { return scaled(form->solve(*pivots, scaled(b))); },
        rows_);
  }

  /// The lambda with the least leave-one-out error: of all rows up to 1500, and beyond that of a
  /// subsample. Each trial is a Cholesky factorisation, which is so much faster than an
  /// eigendecomposition that a dozen of them still win.
  [[nodiscard]] double choose_lambda() {
    if (avoids_matrix()) return choose_lambda(1500);
    require_kernel_matrix(std::ssize(rows_), sizeof(Scalar) / 2.0);
    return choose_lambda(std::max<std::size_t>(1500, rows_.size() * 2 / 5));
  }

  [[nodiscard]] double choose_lambda(std::size_t most_rows) {
    std::vector<Index> rows = rows_;
    Random{}.shuffle(rows);
    rows.resize(std::min(rows.size(), most_rows));
    std::sort(rows.begin(), rows.end());

    const Cholesky<Scalar> kernel = kernel_triangle(gram_, rows, team_, check());
    double unit = 0;
    for (const Index row : rows) unit += weights_[row] * std::abs(gram_.diagonal(row));
    unit = unit > 0 ? unit / static_cast<double>(rows.size()) : 1;
    if (rows.size() < 2) return unit;

    struct Trial {
      double exponent = 0;
      double error = std::numeric_limits<double>::infinity();
    } best;
    const auto improves = [&](double exponent) {
      advance(done_ + (0.5 - done_) / 8);
      const double error = leave_one_out_error(kernel, rows, unit * std::pow(10, exponent));
      if (!(error < best.error)) return false;
      best = {exponent, error};
      return true;
    };
    // Down by powers of ten until two fail to improve, then up likewise, then halve the step.
    const int lowest = std::same_as<Scalar, float> ? -4 : -10;
    for (int e = 0, misses = 0; e >= lowest && misses < 2; --e)
      misses = improves(e) ? 0 : misses + 1;
    for (int e = 1; e <= 8 && (best.exponent == e - 1 || std::isinf(best.error)); ++e) improves(e);
    for (const double step : {0.5, 0.25, 0.125}) {
      if (!improves(best.exponent + step)) improves(best.exponent - step);
    }
    return unit * std::pow(10, best.exponent);
  }

 private:
  [[nodiscard]] bool avoids_matrix() const {
    return gram_.factor() != nullptr && rows_.size() > 2000;
  }

  [[nodiscard]] RidgeFit fit_factored(double lambda) {
    advance(done_);
    std::mutex mutex;
    FitStatus status = FitStatus::converged;
    RidgeFit fit = solve_with(
        [&](const std::vector<double>& b) {
          ThreadTeam alone(1);  // several outputs run side by side
          const auto result =
              solve_factored(task_, rows_, lambda, b, targets_.cols() > 1 ? alone : team_);
          const std::scoped_lock lock(mutex);
          status = std::max(status, result.status);
          return std::vector<double>(result.solutions.data(), result.solutions.data() + b.size());
        },
        rows_);
    fit.status = status;
    return fit;
  }

  [[nodiscard]] std::function<void()> check() const {
    return [this] { monitor_.throw_if_interrupted("the ridge fit"); };
  }

  void advance(double fraction) {
    check()();
    monitor_.report(0, 0, done_ = fraction);
  }

  [[nodiscard]] Cholesky<Scalar> with_penalty(Cholesky<Scalar> matrix, Rows rows,
                                              double lambda) const {
    constexpr double largest = std::numeric_limits<Scalar>::max() / 2;
    for (Index i = 0; i < matrix.size(); ++i) {
      matrix(i, i) += static_cast<Scalar>(std::min(largest, lambda / weights_[rows[i]]));
    }
    return matrix;
  }

  /// Infinite where the matrix is not positive definite.
  [[nodiscard]] double leave_one_out_error(const Cholesky<Scalar>& kernel, Rows rows,
                                           double lambda) const {
    Cholesky<Scalar> factor = with_penalty(kernel, rows, lambda);
    if (!factor.factor(team_, [this](double) { check()(); })) {
      return std::numeric_limits<double>::infinity();
    }
    const RowMatrix<double> residuals = solve(factor, rows, true).left_out;
    double error = 0;
    for (Index i = 0; i < residuals.size(); ++i) {
      error += weights_[rows[i / residuals.cols()]] * residuals.data()[i] * residuals.data()[i];
    }
    return error;
  }

  using Solve = std::function<std::vector<double>(const std::vector<double>&)>;

  template <class Solver>
  [[nodiscard]] RidgeFit solve(const Solver& solver, Rows rows, bool leave_one_out) const {
    return solve_with(
        [&](const std::vector<double>& b) { return solver.solve(b); }, rows,
        leave_one_out ? solver.inverse_diagonal(team_, check()) : std::vector<double>{});
  }

  /// `inverse` is the diagonal of A^-1, or empty if no residuals are wanted.
  [[nodiscard]] RidgeFit solve_with(const Solve& divide, Rows rows,
                                    const std::vector<double>& inverse = {}) const {
    const Index size = std::ssize(rows);
    const auto sum = [](const auto& values) {
      return std::accumulate(values.begin(), values.end(), 0.0);
    };
    std::vector<double> u(rows.size(), intercept_ ? 1.0 : 0.0);
    if (intercept_) u = divide(u);
    const double u_sum = intercept_ ? sum(u) : 1;

    RidgeFit fit;
    fit.solution.rows.assign(rows.begin(), rows.end());
    RowMatrix<double>& coefficients = fit.solution.coefficients;
    coefficients.resize(size, targets_.cols());
    fit.solution.intercepts.resize(static_cast<std::size_t>(targets_.cols()));
    team_.for_each(targets_.cols(), [&](Index output) {
      std::vector<double> c;
      for (const Index row : rows) c.push_back(targets_(row, output));
      const double centre = intercept_ ? sum(c) / static_cast<double>(size) : 0;
      for (double& target : c) target -= centre;
      c = divide(c);
      const double shift = intercept_ ? sum(c) / u_sum : 0;
      for (Index i = 0; i < size; ++i) coefficients(i, output) = c[i] - shift * u[i];
      fit.solution.intercepts[output] = centre + shift;
    });
    fit.solution.make_one_group();
    if (inverse.empty()) return fit;

    fit.left_out = coefficients;
    for (Index i = 0; i < size; ++i) {
      for (Index o = 0; o < targets_.cols(); ++o) {
        fit.left_out(i, o) /= inverse[i] - u[i] * u[i] / u_sum;
      }
    }
    return fit;
  }

  const DualTask<Scalar>& task_;
  const GramSource<Scalar>& gram_;
  const MatrixView<double>& targets_;
  const SampleWeights& weights_;
  bool intercept_;
  ThreadTeam& team_;
  const Monitor& monitor_;
  std::vector<Index> rows_;
  double done_ = 0;
};

}  // namespace kmlp::detail
