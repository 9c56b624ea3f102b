#pragma once
#include <functional>
#include <kmlp/core/lottery.hpp>
#include <kmlp/gram/matrix.hpp>
#include <kmlp/linalg/conjugate_gradients.hpp>
#include <kmlp/regression/responses.hpp>
#include <kmlp/regression/ridge_method.hpp>
#include <optional>
#include <vector>

namespace kmlp {

struct NystroemRidgeOptions {
  int centres = 1000;  ///< So many random training rows, or all if there are fewer.
  /// The penalty, not multiplied by the number of rows. Unset: the least leave-one-out error of the
  /// exact model on 1500 random rows.
  std::optional<double> lambda{};
  bool intercept = true;  ///< An unpenalised constant term.

  /// How far the training predictions may lie from those of the optimum, over sd(y).
  double tolerance = 1e-3;
  Index max_iterations = 200;  ///< Each is a pass over the rows.
  std::uint64_t seed = 0;
  int threads = 0;  ///< 0 means all cores.

  void validate() const {
    require_at_least("centres", centres, 1);
    if (lambda) require_at_least("lambda", *lambda, 0);
    require_positive("tolerance", tolerance);
    require_at_least("max_iterations", static_cast<double>(max_iterations), 1);
    require_at_least("threads", threads, 0);
  }

  static void fields(auto& self, auto&& visit) {
    visit("centres", self.centres);
    visit("lambda", self.lambda);
    visit("intercept", self.intercept);
    visit("seed", self.seed);
    visit("tolerance", self.tolerance);
    visit("max_iterations", self.max_iterations);
    visit("threads", self.threads);
  }
};

namespace detail {

/// Some training rows, and their kernel values against the centres.
template <class Scalar>
struct RowBlock {
  const GramColumns<Scalar>& centres;
  Rows rows;  ///< Those of positive weight.
  const MatrixView<double>& targets;
  const SampleWeights& weights;
  Index counted;  ///< The number of the first of `rows` in the `Lottery`.
};

template <class Scalar>
struct NystroemTask {
  using Visit = std::function<void(const RowBlock<Scalar>&)>;

  /// A random sample that chooses lambda, the same on all ranks. Other rows have the weight 0.
  const DualTask<Scalar>& pilot;
  Rows centres;                            ///< Rows of the pilot's matrix.
  std::function<void(const Visit&)> pass;  ///< Over the rows of this rank.
  Index rows;                              ///< Of positive weight, on all ranks.
  const Ranks& ranks = Ranks::alone();
};

/// With Z as in `Responses` and K the centres' kernel matrix, it solves
///
///     (Z'WZ + lambda K) c = Z'W y
///
/// by conjugate gradients, each step of which is one pass over the rows. Falkon (Rudi, Carratino
/// and Rosasco, 2017) preconditions with the same matrix, estimated from the centres alone. Here
/// the estimate has at least eight rows for each centre, which takes far fewer passes at a small
/// lambda.
template <class Scalar>
class NystroemSolver {
  using Vectors = RowMatrix<double>;

 public:
  static constexpr Index pilot_rows = 1500;

  NystroemSolver(const NystroemRidgeOptions& options, const NystroemTask<Scalar>& task)
      : options_(options),
        task_(task),
        pilot_(task.pilot),
        size_(std::ssize(task.centres)),
        outputs_(pilot_.targets.cols()),
        penalty_(penalty_matrix()),
        lambda_(options.lambda ? *options.lambda : choose_lambda()) {
    for (const ColumnSummary& y : summarize_columns(pilot_.targets, pilot_.weights))
      offsets_.push_back(options.intercept ? y.mean : 0);
  }

  [[nodiscard]] double lambda() const { return lambda_; }

  [[nodiscard]] std::pair<DualSolution, FitReport> solve() const {
    pilot_.monitor.report(0, 0, 0);
    Vectors right = Vectors::Zero(outputs_, Responses<Scalar>::padded_width(size_));
    std::vector<double> squares(offsets_.size());
    const Cholesky<double> factor = preconditioner(first_pass(right, squares));
    std::vector<double> goals = squares;
    for (double& goal : goals) goal *= options_.tolerance * options_.tolerance;
    const ConjugateGradients solver{
        [this](const Vectors& v, Vectors& products) { return multiply(v, products); },
        [&](const Vectors& residuals) { return divide(residuals, factor); },
        [this](Index steps, double done) { pilot_.monitor.report(steps, 0, 0.2 + 0.8 * done); },
        options_.max_iterations};
    const auto [c, residuals, status, steps] = solver.solve(right, goals);

    DualSolution solution{{task_.centres.begin(), task_.centres.end()},
                          c.leftCols(size_).transpose()};
    FitReport report{status, steps};
    for (Index o = 0; o < outputs_; ++o) {
      solution.intercepts.push_back(offsets_[o] + c(o, size_));
      report.objective += squares[o] - c.row(o).dot(right.row(o)) - c.row(o).dot(residuals.row(o));
    }
    solution.make_one_group();
    if (is_swamped_by_rounding(solution, pilot_) && report.converged())
      report.status = FitStatus::precision_limit;
    return {std::move(solution), report};
  }

 private:
  [[nodiscard]] Responses<Scalar> responses(const RowBlock<Scalar>& block, Rows rows) const {
    return {block.centres, rows, block.weights, options_.intercept, pilot_.team, pilot_.monitor};
  }

  [[nodiscard]] double choose_lambda() const {
    const FitControl quiet = pilot_.monitor.inner_control({});
    const Monitor monitor(quiet);
    const DualTask<Scalar> task{pilot_.gram, pilot_.targets, pilot_.weights, pilot_.team, monitor};
    return RidgeSolver<Scalar>(task, options_.intercept).choose_lambda(pilot_rows);
  }

  /// The factor of a matrix whose diagonal is raised by the share `jitter`, which grows while that
  /// fails and until it passes `most`. A diagonal of 0 becomes 1, since that unknown does nothing.
  [[nodiscard]] std::optional<Cholesky<double>> factored(const Cholesky<double>& matrix,
                                                         double& jitter, double most) const {
    for (; jitter <= most; jitter *= 10) {
      Cholesky<double> factor = matrix;
      for (Index i = 0; i < factor.size(); ++i)
        factor(i, i) = factor(i, i) == 0 ? 1 : factor(i, i) * (1 + jitter);
      const auto check = [this](double) { pilot_.monitor.throw_if_interrupted("the Nyström fit"); };
      if (factor.factor(pilot_.team, check)) return factor;
    }
    return std::nullopt;
  }

  /// K, with as much more on its diagonal as makes up for the rounding of its values.
  [[nodiscard]] Vectors penalty_matrix() const {
    require_memory(20.0 * static_cast<double>(size_) * static_cast<double>(size_),
                   concat("a model of ", size_, " centres"), "lower `centres`");
    Vectors kernel = kernel_block(*pilot_.gram.columns(task_.centres), task_.centres, pilot_.team);
    Cholesky<double> triangle = Cholesky<double>::zero(size_);
    for (Index i = 0; i < size_; ++i) {
      for (Index j = 0; j <= i; ++j) triangle(i, j) = kernel(j, i) = kernel(i, j);
    }
    double jitter = 4 * std::numeric_limits<Scalar>::epsilon() * (4 + std::sqrt(size_));
    if (!factored(triangle, jitter, 1001 * jitter)) {
      throw NumericalError(
          "the kernel is not positive semi-definite on the centres, which the Nyström method "
          "needs; choose another, such as RBF");
    }
    kernel.diagonal() *= 1 + jitter;
    return kernel;
  }

  /// Sums Z'W y into `right` and y'W y into `squares`, and returns the estimate of Z'WZ.
  [[nodiscard]] Cholesky<double> first_pass(Vectors& right, std::vector<double>& squares) const {
    const double share = std::clamp(
        8.0 * static_cast<double>(size_) / static_cast<double>(task_.rows), 1.0 / 32, 1.0);
    const Lottery lottery{options_.seed};
    Cholesky<double> scatter = Cholesky<double>::zero(size_ + 1);
    task_.pass([&](const RowBlock<Scalar>& block) {
      const auto target = [&](Index row, Index o) { return block.targets(row, o) - offsets_[o]; };
      std::vector<Index> drawn;
      Index counted = block.counted;
      for (const Index row : block.rows) {
        if (lottery.ticket(counted++) < share) drawn.push_back(row);
        for (Index o = 0; o < outputs_; ++o)
          squares[o] += block.weights[row] * target(row, o) * target(row, o);
      }
      responses(block, block.rows).add_target_products(target, right);
      responses(block, drawn).subtract_scatter(scatter);
    });
    task_.ranks.sum(squares);
    task_.ranks.sum(std::span(right.data(), right.size()));
    task_.ranks.sum(scatter.elements());
    if (!all_finite(squares)) throw InvalidData("the squares of the targets overflow; scale them");
    if (!all_finite(right) || !all_finite(scatter.elements())) throw_kernel_overflow();
    for (double& element : scatter.elements()) element /= -share;
    return scatter;
  }

  [[nodiscard]] Cholesky<double> preconditioner(Cholesky<double> scatter) const {
    for (Index i = 0; i < size_; ++i) {
      for (Index j = 0; j <= i; ++j) scatter(i, j) += lambda_ * penalty_(i, j);
    }
    double jitter = 1e-13;
    auto factor = factored(scatter, jitter, 1e-3);
    if (!factor) throw NumericalError("the preconditioner is singular; raise lambda");
    return std::move(*factor);
  }

  [[nodiscard]] Vectors divide(Vectors vectors, const Cholesky<double>& factor) const {
    pilot_.team.for_each(outputs_, [&](Index o) {
      double* row = &vectors(o, 0);
      const std::vector<double> solved = factor.solve({row, row + size_ + 1});
      std::copy(solved.begin(), solved.end(), row);
    });
    return vectors;
  }

  /// If one rank is interrupted, all stop.
  std::optional<FitStatus> multiply(const Vectors& vectors, Vectors& products) const {
    products.setZero();
    std::array<double, 2> stops{};  // ranks that were cancelled, and that ran out of time
    try {
      task_.pass([&](const RowBlock<Scalar>& block) {
        responses(block, block.rows).add_normal_products(vectors, products);
      });
    } catch (const Interrupted&) {
      const std::optional<FitStatus> reason = pilot_.monitor.interruption();
      stops[reason == FitStatus::cancelled ? 0 : 1] = 1;
    }
    task_.ranks.sum(stops);
    if (stops[0] + stops[1] > 0) return stops[0] > 0 ? FitStatus::cancelled : FitStatus::time_limit;
    task_.ranks.sum(std::span(products.data(), products.size()));
    for (Index i = 0; i < size_; ++i) {
      for (Index o = 0; o < outputs_; ++o)
        products(o, i) += lambda_ * penalty_.row(i).dot(vectors.row(o).head(size_));
    }
    return std::nullopt;
  }

  const NystroemRidgeOptions& options_;
  const NystroemTask<Scalar>& task_;
  const DualTask<Scalar>& pilot_;
  Index size_;
  Index outputs_;
  Vectors penalty_;
  double lambda_;
  std::vector<double> offsets_;  ///< Near the targets' means, and taken from them.
};

}  // namespace detail
}  // namespace kmlp
