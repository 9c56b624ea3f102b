#pragma once
#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <kmlp/detail/gram/matrix.hpp>
#include <kmlp/detail/gram/ridge_solver.hpp>
#include <kmlp/detail/gram/rounding.hpp>
#include <kmlp/detail/gram/solution.hpp>
#include <kmlp/detail/linalg/cholesky.hpp>
#include <kmlp/detail/linalg/conjugate_gradients.hpp>
#include <kmlp/detail/linalg/jitter.hpp>
#include <kmlp/detail/stream/sampling.hpp>
#include <kmlp/detail/util/heartbeat.hpp>
#include <kmlp/detail/util/ranks.hpp>
#include <kmlp/regression/detail/design_matrix.hpp>
#include <limits>
#include <optional>
#include <utility>
#include <vector>

namespace kmlp::detail {

/// Some training rows, and their kernel values against the centres.
template <class Scalar>
struct RowBlock {
  const GramColumns<Scalar>& centres;
  Rows rows;  ///< Those of positive weight.
  const MatrixView<double>& targets;
  const SampleWeights& weights;
  Index counted;  ///< The number of the first of `rows` in the `RowSampler`.
};

/// The data of a fit, which may be read in blocks and be spread over ranks.
template <class Scalar>
struct FalkonTask {
  using Visit = FunctionRef<void(const RowBlock<Scalar>&)>;

  /// A random sample of the rows, the same on all ranks. Other rows have the weight 0 in it.
  const DualTask<Scalar>& pilot;
  Rows centres;                   ///< Rows of the pilot's kernel matrix.
  FunctionRef<void(Visit)> pass;  ///< Visits all rows of this rank.
  Index rows;                     ///< n, the number of rows of positive weight on all ranks.
  const Ranks& ranks = Ranks::alone();
};

struct FalkonOptions {
  std::optional<double> lambda;  ///< If unset, it is chosen on the pilot sample.
  bool intercept;
  double tolerance;
  Index max_iterations;
  std::uint64_t seed;
};

/// Falkon (Rudi, Carratino and Rosasco, 2017): ridge regression over the kernel functions of M
/// centres. K_nM holds the kernel values of the n rows against the centres, and K_MM those among
/// the centres. The paper solves
///
///     H alpha = z,   with H = K_nM' K_nM + lambda n K_MM and z = K_nM' y,
///
/// by conjugate gradients, each step of which is one pass over the rows. Its preconditioner is H
/// with K_nM' K_nM estimated from the rows that are centres, as (n / M) K_MM^2.
///
/// This differs in three ways. `lambda` stands for the paper's lambda n. Rows have weights W and
/// the model an intercept, so Z = [K_nM 1] takes the place of K_nM; see `DesignMatrix`. And the
/// estimate uses at least eight rows for each centre, which takes far fewer passes at a small
/// lambda.
template <class Scalar>
class Falkon {
 public:
  struct Result {
    DualSolution solution;
    FitReport report;
    double lambda = 0;
  };

  Falkon(const FalkonOptions& options, const FalkonTask<Scalar>& task)
      : options_(options),
        task_(task),
        pilot_(task.pilot),
        m_(std::ssize(task.centres)),
        outputs_(pilot_.targets.cols()),
        k_mm_(centre_matrix()),
        lambda_(options.lambda ? *options.lambda : choose_lambda()) {
    for (const ColumnSummary& y : summarize_columns(pilot_.targets, pilot_.weights))
      offsets_.push_back(options.intercept ? y.mean : 0);
  }

  [[nodiscard]] Result solve() const {
    check_.report(0, 0, 0);
    // z = Z'W y, and an estimate of Z'W Z
    Sums sums = first_pass();
    const Vectors& z = sums.z;

    // L L' = that estimate + lambda K_MM
    const Factor l = preconditioner(std::move(sums.normal_matrix));

    // H alpha = z. As L L' resembles H, r'(L L')^-1 r is about the weighted sum of squares by which
    // the training predictions differ from those of the optimum.
    std::vector<double> goals = sums.target_squares;
    for (double& goal : goals) goal *= options_.tolerance * options_.tolerance;
    const auto [alpha, r, status, steps] = ConjugateGradients<Wide<Scalar>>::solve(
        [this](const Vectors& v, Vectors& h_v) { return multiply_by_h(v, h_v); },
        [&](const Vectors& residuals) { return solve_each(l, residuals); }, z, goals,
        options_.max_iterations,
        [this](Index step, double done) {
          constexpr double setup = 0.2;  // The first pass and L count as this share of the work.
          check_.report(step, 0, setup + (1 - setup) * done);
        });

    Result result{{{task_.centres.begin(), task_.centres.end()}, alpha.leftCols(m_).transpose()},
                  {status, steps},
                  lambda_};
    for (Index o = 0; o < outputs_; ++o) {
      result.solution.intercepts.push_back(offsets_[o] + alpha(o, m_));
      // y'W y - 2 alpha'z + alpha'H alpha, where H alpha = z - r
      result.report.objective +=
          sums.target_squares[o] - alpha.row(o).dot(z.row(o)) - alpha.row(o).dot(r.row(o));
    }
    result.solution.make_one_group();
    if (is_swamped_by_rounding(result.solution, pilot_) && result.report.converged())
      result.report.status = FitStatus::precision_limit;
    return result;
  }

 private:
  /// A row for each output: M coefficients, the intercept, and padding.
  using Vectors = RowMatrix<Wide<Scalar>>;
  using Matrix = SymmetricMatrix<Wide<Scalar>>;
  using Factor = CholeskyFactor<Wide<Scalar>>;

  struct Sums {
    Vectors z;                           ///< Z'W y
    std::vector<double> target_squares;  ///< y'W y
    Matrix normal_matrix;                ///< Z'W Z, estimated from a random share of the rows
  };

  [[nodiscard]] Sums first_pass() const {
    constexpr double rows_per_centre = 8;
    constexpr double least_share = 1.0 / 32;
    const double share =
        std::clamp(rows_per_centre * static_cast<double>(m_) / static_cast<double>(task_.rows),
                   least_share, 1.0);
    const RowSampler sampler{options_.seed};
    Sums sums{Vectors::Zero(outputs_, DesignMatrix<Scalar>::padded_width(m_)),
              std::vector<double>(offsets_.size()), Matrix::zero(m_ + 1)};
    task_.pass([&](const RowBlock<Scalar>& block) {
      std::vector<Index> drawn;
      Index counted = block.counted;
      for (const Index row : block.rows) {
        if (sampler.ticket(counted++) < share) drawn.push_back(row);
        for (Index o = 0; o < outputs_; ++o) {
          const double y = block.targets(row, o) - offsets_[o];
          sums.target_squares[o] += block.weights[row] * y * y;
        }
      }
      design(block, block.rows).add_target_products(block.targets, offsets_, sums.z);
      design(block, drawn).subtract_normal_matrix(sums.normal_matrix);
    });

    const std::span<double> z(sums.z.data(), sums.z.size());
    const std::span<double> normal_matrix = sums.normal_matrix.elements();
    task_.ranks.sum(sums.target_squares);
    task_.ranks.sum(z);
    task_.ranks.sum(normal_matrix);
    if (!all_finite(sums.target_squares.data(), outputs_))
      throw InvalidData("the squares of the targets overflow; scale them");
    if (!all_finite(z.data(), std::ssize(z)) ||
        !all_finite(normal_matrix.data(), std::ssize(normal_matrix)))
      throw_kernel_overflow();
    // The terms were subtracted, and only those of a share of the rows.
    for (double& element : normal_matrix) element /= -share;
    return sums;
  }

  [[nodiscard]] Factor preconditioner(Matrix normal_matrix) const {
    for (Index i = 0; i < m_; ++i) {
      for (Index j = 0; j <= i; ++j) normal_matrix(i, j) += lambda_ * k_mm_(i, j);
    }
    // Jitter here slows the iteration, but does not change the solution.
    std::optional<Factor> factor;
    const auto has_factor = [&](double jitter) {
      factor = factor_with_jitter(normal_matrix, jitter);
      return factor.has_value();
    };
    if (!find_jitter({.start = 1e-13, .limit = 1e-3}, has_factor))
      throw NumericalError("the preconditioner is singular; raise lambda");
    return std::move(*factor);
  }

  /// H v = Z'W (Z v) + lambda K_MM v. If one rank is interrupted, all stop.
  std::optional<FitStatus> multiply_by_h(const Vectors& v, Vectors& h_v) const {
    h_v.setZero();
    std::optional<FitStatus> stop;
    try {
      task_.pass([&](const RowBlock<Scalar>& block) {
        design(block, block.rows).add_normal_products(v, h_v);
      });
    } catch (const Interrupted&) {
      stop = pilot_.monitor.interruption().value_or(FitStatus::time_limit);
    }
    std::array<double, 2> stopped_ranks{stop == FitStatus::cancelled ? 1.0 : 0.0, stop ? 1.0 : 0.0};
    task_.ranks.sum(stopped_ranks);
    const auto [cancelled, stopped] = stopped_ranks;
    if (stopped > 0) return cancelled > 0 ? FitStatus::cancelled : FitStatus::time_limit;

    task_.ranks.sum(std::span(h_v.data(), h_v.size()));
    for (Index i = 0; i < m_; ++i) {
      for (Index o = 0; o < outputs_; ++o)
        h_v(o, i) += lambda_ * k_mm_.row(i).dot(v.row(o).head(m_));
    }
    return std::nullopt;
  }

  /// (L L')^-1 v for each row v.
  [[nodiscard]] Vectors solve_each(const Factor& l, Vectors vectors) const {
    pilot_.team.for_each(outputs_, [&](Index o) {
      double* row = &vectors(o, 0);
      const std::vector<double> solved = l.solve({row, row + m_ + 1});
      std::copy(solved.begin(), solved.end(), row);
    });
    return vectors;
  }

  /// K_MM, with enough jitter to make up for the rounding of its values.
  [[nodiscard]] Vectors centre_matrix() const {
    // It is held whole in double, beside three triangles.
    constexpr double bytes_per_element = 2.5 * sizeof(double);
    require_memory(bytes_per_element * static_cast<double>(m_) * static_cast<double>(m_),
                   concat("a model of ", m_, " centres"), "lower `centres`");
    Vectors k_mm =
        kernel_block(*pilot_.gram.columns(task_.centres), task_.centres, pilot_.team, check_);
    Matrix triangle = Matrix::zero(m_);
    for (Index i = 0; i < m_; ++i) {
      for (Index j = 0; j <= i; ++j) triangle(i, j) = k_mm(j, i) = k_mm(i, j);
    }
    // Independent rounding errors move an eigenvalue by about epsilon sqrt(M). A matrix that needs
    // over a thousand times as much is indefinite for another reason.
    const double rounding = 4 * std::numeric_limits<Scalar>::epsilon() * (4 + std::sqrt(m_));
    const std::optional<double> jitter =
        find_jitter({.start = rounding, .limit = 1001 * rounding},
                    [&](double trial) { return factor_with_jitter(triangle, trial).has_value(); });
    if (!jitter) {
      throw NumericalError(
          "the kernel is not positive semi-definite on the centres, which the Nyström method "
          "needs; choose another, such as RBF");
    }
    for (Index i = 0; i < m_; ++i) k_mm(i, i) *= 1 + *jitter;
    return k_mm;
  }

  /// The jitter is a share of each element of the diagonal. An element that is 0 becomes 1, since
  /// its unknown has no effect.
  [[nodiscard]] std::optional<Factor> factor_with_jitter(Matrix a, double jitter) const {
    for (Index i = 0; i < a.size(); ++i) a(i, i) = a(i, i) == 0 ? 1 : a(i, i) * (1 + jitter);
    return Factor::of(std::move(a), pilot_.team, [this](double) { check_(); });
  }

  /// The lambda that suits exact kernel ridge regression on the pilot sample.
  [[nodiscard]] double choose_lambda() const {
    FitControl quiet = pilot_.monitor.inner_control({});
    quiet.progress = [this](const Progress&) { check_(); };
    const Monitor monitor(quiet);
    const DualTask<Scalar> task{pilot_.gram, pilot_.targets, pilot_.weights, pilot_.team, monitor};
    return RidgeSolver<Scalar>(task, options_.intercept)
        .choose_lambda(RidgeSolver<Scalar>::rows_for_lambda);
  }

  [[nodiscard]] DesignMatrix<Scalar> design(const RowBlock<Scalar>& block, Rows rows) const {
    return {block.centres, rows, block.weights, options_.intercept, pilot_.team, check_};
  }

  FalkonOptions options_;
  const FalkonTask<Scalar>& task_;
  const DualTask<Scalar>& pilot_;
  Heartbeat check_{pilot_.monitor, "the Nyström fit"};
  Index m_;
  Index outputs_;
  Vectors k_mm_;
  double lambda_;
  /// Near the targets' means. They are taken from y, so that a large offset costs no digits.
  std::vector<double> offsets_;
};

}  // namespace kmlp::detail
