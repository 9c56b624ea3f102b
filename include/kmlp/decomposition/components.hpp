#pragma once
#include <algorithm>
#include <cmath>
#include <kmlp/gram/matrix.hpp>
#include <kmlp/gram/product.hpp>
#include <kmlp/gram/solution.hpp>
#include <kmlp/linalg/eigenpairs.hpp>
#include <limits>
#include <optional>
#include <vector>

/// Principal components in a kernel's feature space. With p the rows' shares of the weight,
/// S = diag(sqrt(weights)) and H = I - 1 p', they come from the eigenpairs (l, u) of S H K H' S.
/// A component's coefficients are c = H' S u / sqrt(l), which sum to 0, so a projection is
/// sum_i c_i k(x_i, x) - p'Kc: an ordinary kernel expansion.
namespace kmlp::detail {

struct Components {
  DualSolution solution{};
  std::vector<double> eigenvalues{};
  std::vector<double> dropped{};  ///< Eigenvalues that are negative, or 0 up to rounding.
  std::vector<double> weights{};  ///< Of `solution.rows`.
  double mean_kernel = 0;         ///< p'Kp.
  double trace = 0;               ///< The sum of all eigenvalues.

  /// The projections of the training rows, from the eigenvalue equation.
  [[nodiscard]] RowMatrix<double> scores() const {
    RowMatrix<double> values = solution.coefficients;
    for (Index i = 0; i < values.rows(); ++i) {
      for (Index j = 0; j < values.cols(); ++j) values(i, j) *= eigenvalues[j] / weights[i];
    }
    return values;
  }
};

/// For each column, the sign of its element of largest magnitude.
[[nodiscard]] inline ColumnVector<double> leading_signs(const RowMatrix<double>& scores) {
  ColumnVector<double> largest = ColumnVector<double>::Zero(scores.cols());
  for (Index i = 0; i < scores.rows(); ++i) {
    for (Index j = 0; j < scores.cols(); ++j) {
      if (std::abs(scores(i, j)) > std::abs(largest[j])) largest[j] = scores(i, j);
    }
  }
  for (double& value : largest) value = value < 0 ? -1 : 1;
  return largest;
}

template <class Scalar>
class ComponentFinder {
  using T = Wide<Scalar>;
  using Matrix = RowMatrix<T>;

 public:
  explicit ComponentFinder(const DualTask<Scalar>& task)
      : task_(task),
        rows_(task.weights.positive_rows(task.gram.size())),
        roots_(size()),
        shares_(size()) {
    const double total = task.weights.total(task.gram.size());
    for (Index i = 0; i < size(); ++i) {
      const double weight = task.weights[rows_[i]];
      roots_[i] = std::sqrt(weight);
      shares_[i] = weight / total;
      diagonal_sum_ += weight * task.gram.diagonal(rows_[i]);
      noise_ +=
          weight * std::abs(task.gram.diagonal(rows_[i])) * std::numeric_limits<Scalar>::epsilon();
    }
  }

  /// Up to `count` leading components.
  [[nodiscard]] Components find(Index count) {
    count = std::min(count, size());
    const Eigenpairs<T> pairs = size() > std::max<Index>(200, 20 * count) ? leading(count) : all();
    const double least = std::max(4 * noise_, 1e-12 * pairs.values[0]);
    Components result{.mean_kernel = means_.dot(shares_)};
    result.trace = diagonal_sum_ - roots_.squaredNorm() * result.mean_kernel;
    for (const double value : pairs.values.head(count))
      (value > least ? result.eigenvalues : result.dropped).push_back(value);
    for (const Index row : rows_) result.weights.push_back(task_.weights[row]);

    const Index kept = std::ssize(result.eigenvalues);
    DualSolution& solution = result.solution;
    solution.rows = rows_;
    solution.coefficients = uncentred(pairs.vectors.topRows(kept)).transpose();
    const ColumnVector<double> signs = leading_signs(result.scores());
    for (Index j = 0; j < kept; ++j) {
      solution.coefficients.col(j) *= signs[j] / std::sqrt(result.eigenvalues[j]);
      solution.intercepts.push_back(-solution.coefficients.col(j).dot(means_));
    }
    solution.make_one_group();
    return result;
  }

 private:
  [[nodiscard]] Index size() const { return std::ssize(rows_); }
  void check() const { task_.monitor.throw_if_interrupted("the eigendecomposition"); }

  /// H' S v for each row v.
  [[nodiscard]] Matrix uncentred(Matrix rows) const {
    for (auto row : rows.rowwise()) {
      row.array() *= roots_.array();
      row -= row.sum() * shares_;
    }
    return rows;
  }

  /// S H v for each row v.
  [[nodiscard]] Matrix centred(Matrix rows) const {
    for (auto row : rows.rowwise()) row = (row.array() - row.dot(shares_)) * roots_.array();
    return rows;
  }

  [[nodiscard]] Eigenpairs<T> all() {
    require_kernel_matrix(size(), 4 * sizeof(double));
    check();
    Matrix matrix = kernel_block(*task_.gram.columns(rows_), rows_, task_.team);
    means_ = product<T>(shares_, matrix);
    matrix = centred(centred(std::move(matrix)).transpose());
    check();
    task_.monitor.report(0, 0, 0.1);
    return all_eigenpairs(matrix);
  }

  [[nodiscard]] Eigenpairs<T> leading(Index count) {
    const KernelProduct<Scalar> matrix(task_.gram, rows_, task_.team, [this] { check(); });
    Index passes = 0;
    const auto apply = [&](const Matrix& block) {
      Matrix vectors = uncentred(block);
      if (passes == 0)
        vectors.conservativeResize(block.rows() + 1, size()), vectors.bottomRows(1) = shares_;
      const Matrix images = matrix.times(vectors);
      if (passes++ == 0) means_ = images.bottomRows(1);
      task_.monitor.report(passes, 0, 1 - std::pow(0.75, passes));
      return centred(images.topRows(block.rows()));
    };
    return Lanczos<T>(size(), count).run(apply, std::same_as<Scalar, float> ? 1e-6 : 1e-10, noise_);
  }

  const DualTask<Scalar>& task_;
  std::vector<Index> rows_;
  Eigen::RowVectorX<T> roots_;
  Eigen::RowVectorX<T> shares_;
  Eigen::RowVectorX<T> means_;  ///< p'K.
  double diagonal_sum_ = 0;
  double noise_ = 0;  ///< How far rounding the kernel values can move an eigenvalue.
};

inline void require_components(const Components& components) {
  if (!components.eigenvalues.empty()) return;
  throw NumericalError(
      "no eigenvalue is above rounding: the rows do not differ in the kernel's eyes, or the kernel "
      "is not positive semi-definite");
}

}  // namespace kmlp::detail
