#pragma once
#include <algorithm>
#include <cmath>
#include <kmlp/core/control.hpp>
#include <kmlp/detail/gram/linear_ridge.hpp>
#include <kmlp/detail/gram/matrix.hpp>
#include <kmlp/detail/gram/ridge_system.hpp>
#include <kmlp/detail/gram/solution.hpp>
#include <kmlp/detail/linalg/cholesky.hpp>
#include <kmlp/detail/linalg/indefinite.hpp>
#include <kmlp/detail/linalg/tridiagonal.hpp>
#include <kmlp/detail/util/heartbeat.hpp>
#include <kmlp/detail/util/random.hpp>
#include <limits>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

namespace kmlp::detail {

struct RidgeFit {
  DualSolution solution{};
  RowMatrix<double> left_out{};  ///< The leave-one-out residuals of `solution.rows`, if asked for.
  std::optional<FitStatus> status{};  ///< Only an iterative solve has one.
};

/// Kernel ridge regression: a `RidgeSystem` for each output, with A = K + lambda W^-1 for the
/// sample weights W. There are five ways to apply A^-1:
///
///     a Cholesky factor      the usual one
///     the same in float      for a large A in double, with iterative refinement
///     an LU factorisation    if A is not positive definite
///     conjugate gradients    for the linear kernel on many rows
///     a tridiagonal form     for many values of lambda on one matrix
template <class Scalar>
class RidgeSolver {
 public:
  /// Up to so many rows, lambda is chosen on all of them.
  static constexpr Index rows_for_lambda = 1500;

  RidgeSolver(const DualTask<Scalar>& task, bool intercept)
      : task_(task),
        intercept_(intercept),
        rows_(task.weights.positive_rows(task.targets.rows())) {}

  [[nodiscard]] RidgeFit fit(double lambda, bool leave_one_out) {
    if (avoids_matrix() && lambda > 0 && !leave_one_out) return fit_iteratively(lambda);
    if constexpr (std::same_as<Scalar, double>) {
      if (auto refined = leave_one_out ? std::nullopt : fit_by_refinement(lambda)) return *refined;
    }
    // The diagonal of A^-1 takes as long again as the factor.
    const auto factor = factorize(task_.gram, lambda, leave_one_out ? 0.5 : 1);
    return factor ? solve_with(*factor, rows_, leave_one_out)
                  : fit_indefinite(lambda, leave_one_out);
  }

  /// One of `count` fits that differ only in lambda. With S = W^1/2,
  ///
  ///     A^-1 = S (S K S + lambda I)^-1 S
  ///
  /// so one tridiagonal `form` of S K S serves them all.
  [[nodiscard]] RidgeFit fit_among(Index count, double lambda,
                                   std::shared_ptr<const Tridiagonal<Scalar>>& form) {
    // The form costs as much as 3 Cholesky factors at 900 rows, and as 10 at 3000.
    const Index n = std::ssize(rows_);
    const Index cost_in_factors = std::clamp<Index>(n / 300, 2, 40);
    if (avoids_matrix() || count <= cost_in_factors) return fit(lambda, false);

    std::vector<double> s(rows_.size());
    for (Index i = 0; i < n; ++i) s[i] = std::sqrt(task_.weights[rows_[i]]);
    if (!form) {
      require_kernel_matrix(n, sizeof(Scalar));
      const Matrix k = kernel(rows_);
      form = std::make_shared<const Tridiagonal<Scalar>>(
          n, [&](Index i, Index j) { return s[i] * s[j] * k(i, j); }, check_);
    }
    const auto pivots = form->pivots(lambda);
    if (!pivots) return fit(lambda, false);
    const auto times_s = [&](std::vector<double> x) {
      for (Index i = 0; i < n; ++i) x[i] *= s[i];
      return x;
    };
    return solve(
        [&](const std::vector<double>& b) { return times_s(form->solve(*pivots, times_s(b))); },
        rows_);
  }

  /// The lambda with the least leave-one-out error. With many rows it is that of two fifths of
  /// them, at which size the whole search costs about as much as the fit.
  [[nodiscard]] double choose_lambda() {
    if (avoids_matrix()) return choose_lambda(rows_for_lambda);
    require_kernel_matrix(std::ssize(rows_), sizeof(Scalar) / 2.0);
    return choose_lambda(std::max(rows_for_lambda, std::ssize(rows_) * 2 / 5));
  }

  /// The same, on at most `most_rows` random rows. Each trial is a Cholesky factorisation, which is
  /// so much faster than an eigendecomposition that a dozen of them still win.
  [[nodiscard]] double choose_lambda(Index most_rows) {
    std::vector<Index> rows = rows_;
    Random{}.shuffle(rows);
    rows.resize(std::min(std::ssize(rows), most_rows));
    std::sort(rows.begin(), rows.end());
    const Matrix k = kernel(rows);

    // Lambda is measured in the mean of w_i K_ii.
    double unit = 0;
    for (const Index row : rows) unit += task_.weights[row] * std::abs(task_.gram.diagonal(row));
    unit = unit > 0 ? unit / static_cast<double>(rows.size()) : 1;
    if (rows.size() < 2) return unit;

    const double exponent = best_exponent([&](double trial) {
      // The number of trials is not known, so the progress creeps toward one half.
      advance(done_ + (0.5 - done_) / 8);
      return leave_one_out_error(k, rows, unit * std::pow(10, trial));
    });
    return unit * std::pow(10, exponent);
  }

 private:
  using Matrix = SymmetricMatrix<Scalar>;
  using Factor = CholeskyFactor<Scalar>;
  using Vector = RidgeSystem::Vector;

  /// The Cholesky factor of A, which is to count as this `share` of the work that is left.
  template <class T>
  [[nodiscard]] std::optional<CholeskyFactor<T>> factorize(const GramSource<T>& gram, double lambda,
                                                           double share) {
    const double before = done_;
    return CholeskyFactor<T>::of(
        penalized(kernel_matrix(gram, rows_, task_.team, check_), rows_, lambda), task_.team,
        [&](double done) { advance(before + done * share * (1 - before)); });
  }

  [[nodiscard]] Vector targets(Rows rows, Index output) const {
    Vector y;
    y.reserve(rows.size());
    for (const Index row : rows) y.push_back(task_.targets(row, output));
    return y;
  }

  [[nodiscard]] static RidgeFit fit_of(Rows rows,
                                       const std::vector<RidgeSystem::Solution>& outputs) {
    RidgeFit fit{{.rows = {rows.begin(), rows.end()},
                  .coefficients = RowMatrix<double>(std::ssize(rows), std::ssize(outputs))}};
    for (Index o = 0; o < std::ssize(outputs); ++o) {
      for (Index i = 0; i < std::ssize(rows); ++i)
        fit.solution.coefficients(i, o) = outputs[o].c[i];
      fit.solution.intercepts.push_back(outputs[o].b);
    }
    fit.solution.make_one_group();
    return fit;
  }

  /// `inverse_diagonal` is the diagonal of A^-1, or empty if no leave-one-out residuals are wanted.
  [[nodiscard]] RidgeFit solve(RidgeSystem::Operator apply_inverse, Rows rows,
                               const Vector& inverse_diagonal = {}) const {
    const RidgeSystem system(apply_inverse, rows.size(), intercept_);
    std::vector<RidgeSystem::Solution> outputs(static_cast<std::size_t>(task_.targets.cols()));
    task_.team.for_each(std::ssize(outputs), [&](Index o) {
      check_();
      outputs[o] = system.solve(targets(rows, o));
    });
    RidgeFit fit = fit_of(rows, outputs);
    if (inverse_diagonal.empty()) return fit;

    fit.left_out = fit.solution.coefficients;
    for (Index i = 0; i < std::ssize(rows); ++i) {
      for (Index o = 0; o < std::ssize(outputs); ++o)
        fit.left_out(i, o) /= system.leave_one_out_divisor(i, inverse_diagonal[i]);
    }
    return fit;
  }

  /// A factor in float takes half the time and memory. The result is empty where that would not pay
  /// for the products with A in double, or where A is too ill-conditioned for it.
  [[nodiscard]] std::optional<RidgeFit> fit_by_refinement(double lambda) {
    // These are measured. The saving grows as n^3, and the products as n^2 for each output.
    constexpr Index rows_per_cost_of_value = 120;
    constexpr Index least_cost_per_value = 16;
    constexpr double largest_condition_bound = 2e6;
    constexpr double share_of_factor = 0.8;
    const Index n = std::ssize(rows_);
    const Index least_rows = rows_per_cost_of_value * task_.targets.cols();
    if (n < least_rows * least_cost_per_value) return std::nullopt;

    // The condition number is at most 1 + trace(W K) / lambda.
    double trace = 0;
    for (const Index row : rows_) trace += task_.weights[row] * task_.gram.diagonal(row);
    if (trace > largest_condition_bound * lambda) return std::nullopt;
    const auto columns = task_.gram.columns(rows_);
    if (n < least_rows * columns->cost_per_value()) return std::nullopt;
    const RoughGram rough = task_.gram.rough();
    if (!rough.gram) return std::nullopt;
    const auto factor = factorize(*rough.gram, lambda, share_of_factor);
    if (!factor) return std::nullopt;

    const auto apply_inverse = [&](const Vector& b) { return factor->solve(b); };
    const RidgeSystem system(apply_inverse, rows_.size(), intercept_);
    std::vector<RidgeSystem::Solution> outputs;
    for (Index o = 0; o < task_.targets.cols(); ++o) {
      auto solution = system.solve_by_refinement(
          targets(rows_, o), [&](const Vector& c) { return times_a(*columns, lambda, c); });
      if (!solution) return std::nullopt;
      outputs.push_back(std::move(*solution));
    }
    return fit_of(rows_, outputs);
  }

  /// A c = K c + lambda W^-1 c, with K computed anew.
  [[nodiscard]] Vector times_a(const GramColumns<double>& columns, double lambda,
                               const Vector& c) const {
    constexpr std::size_t rows_between_checks = 1024;
    Vector product(static_cast<std::size_t>(columns.padded_size()));
    for (std::size_t first = 0; first < c.size(); first += rows_between_checks) {
      check_();
      const std::size_t count = std::min(rows_between_checks, c.size() - first);
      columns.add_rows({&rows_[first], count}, {&c[first], count}, product.data(), task_.team);
    }
    product.resize(c.size());
    for (std::size_t i = 0; i < c.size(); ++i)
      product[i] += lambda / task_.weights[rows_[i]] * c[i];
    return product;
  }

  template <class Factorization>
  [[nodiscard]] RidgeFit solve_with(const Factorization& a, Rows rows, bool leave_one_out) const {
    std::vector<double> inverse_diagonal;
    if (leave_one_out) inverse_diagonal = a.inverse_diagonal(task_.team, check_);
    return solve([&](const std::vector<double>& b) { return a.solve(b); }, rows, inverse_diagonal);
  }

  [[nodiscard]] RidgeFit fit_indefinite(double lambda, bool leave_one_out) const {
    const Index n = std::ssize(rows_);
    require_kernel_matrix(n, sizeof(double) + sizeof(Scalar) / 2.0);
    const Matrix a = penalized(kernel(rows_), rows_, lambda);
    const IndefiniteSolver<Wide<Scalar>> lu(n, [&](Index i, Index j) { return a(i, j); }, check_);
    if (lu.is_singular(std::numeric_limits<Scalar>::epsilon())) {
      throw NumericalError("the kernel matrix plus lambda = ", lambda,
                           " is singular at this precision; raise lambda");
    }
    return solve_with(lu, rows_, leave_one_out);
  }

  [[nodiscard]] RidgeFit fit_iteratively(double lambda) {
    advance(done_);
    std::mutex mutex;
    FitStatus worst = FitStatus::converged;
    const auto apply_inverse = [&](const std::vector<double>& b) {
      // Several outputs are solved side by side, each on one thread.
      ThreadTeam alone(1);
      ThreadTeam& team = task_.targets.cols() > 1 ? alone : task_.team;
      IterativeSolution solution = solve_linear_ridge(task_, rows_, lambda, b, team, check_);
      const std::scoped_lock lock(mutex);
      worst = std::max(worst, solution.status);
      return std::move(solution.x);
    };
    RidgeFit fit = solve(apply_inverse, rows_);
    fit.status = worst;
    return fit;
  }

  /// The weighted sum of the squared leave-one-out residuals. It is infinite where A is not
  /// positive definite.
  [[nodiscard]] double leave_one_out_error(const Matrix& k, Rows rows, double lambda) const {
    const auto factor =
        Factor::of(penalized(k, rows, lambda), task_.team, [this](double) { check_(); });
    if (!factor) return huge<double>;
    const RidgeFit fit = solve_with(*factor, rows, true);
    double error = 0;
    for (Index i = 0; i < fit.left_out.rows(); ++i) {
      for (Index o = 0; o < fit.left_out.cols(); ++o)
        error += task_.weights[rows[i]] * fit.left_out(i, o) * fit.left_out(i, o);
    }
    return error;
  }

  /// The exponent of ten at which `error` is least, to within an eighth.
  [[nodiscard]] static double best_exponent(FunctionRef<double(double)> error) {
    // Below the lowest power, rounding the kernel values matters more than lambda does.
    constexpr int lowest = std::same_as<Scalar, float> ? -4 : -10;
    constexpr int highest = 8;
    double best = 0;
    double least_error = huge<double>;
    const auto improves = [&](double exponent) {
      const double trial_error = error(exponent);
      if (!is_greater(least_error, trial_error)) return false;
      best = exponent;
      least_error = trial_error;
      return true;
    };
    // It goes down from 0 until two powers in a row are no better.
    for (int e = 0, misses = 0; e >= lowest && misses < 2; --e)
      misses = improves(e) ? 0 : misses + 1;
    // It goes up for as long as that helps, or until some error is finite.
    for (int e = 1; e <= highest && (best == e - 1 || is_huge(least_error)); ++e) improves(e);
    for (const double step : {0.5, 0.25, 0.125}) {
      if (!improves(best + step)) improves(best - step);
    }
    return best;
  }

  /// Whether the kernel is linear, and the rows are so many that conjugate gradients are faster.
  [[nodiscard]] bool avoids_matrix() const {
    constexpr std::size_t most_rows_for_matrix = 2000;
    return task_.gram.factor() != nullptr && rows_.size() > most_rows_for_matrix;
  }

  [[nodiscard]] Matrix kernel(Rows rows) const {
    return kernel_matrix(task_.gram, rows, task_.team, check_);
  }

  /// A = K + lambda W^-1, kept finite where a weight is tiny.
  template <class T>
  [[nodiscard]] SymmetricMatrix<T> penalized(SymmetricMatrix<T> k, Rows rows, double lambda) const {
    constexpr double largest = std::numeric_limits<T>::max() / 2;
    for (Index i = 0; i < k.size(); ++i)
      k(i, i) += static_cast<T>(std::min(largest, lambda / task_.weights[rows[i]]));
    return k;
  }

  void advance(double done) {
    done_ = done;
    check_.report(0, 0, done);
    check_();
  }

  const DualTask<Scalar>& task_;
  Heartbeat check_{task_.monitor, "the ridge fit"};
  bool intercept_;
  std::vector<Index> rows_;  ///< Those of positive weight.
  double done_ = 0;          ///< The share of the work, as last reported.
};

}  // namespace kmlp::detail
