#pragma once
#include <Eigen/LU>
#include <kmlp/linalg/cholesky.hpp>
#include <vector>

namespace kmlp::detail {

/// Solves with a symmetric matrix that has no Cholesky factor, by LU with pivoting in double.
template <class Scalar>
class IndefiniteSolver {
 public:
  /// `triangle` must not have been factored.
  explicit IndefiniteSolver(const Cholesky<Scalar>& triangle)
      : matrix_(mirrored(triangle)), lu_(matrix_) {}

  /// Whether rounding the elements to `Scalar` could make the matrix singular.
  [[nodiscard]] bool is_singular() const {
    const double least_pivot = lu_.matrixLU().diagonal().cwiseAbs().minCoeff();
    return !(least_pivot > 0 && lu_.rcond() > 4 * std::numeric_limits<Scalar>::epsilon());
  }

  [[nodiscard]] std::vector<double> solve(const std::vector<double>& b) const {
    const Vector x = lu_.solve(Vector(Eigen::Map<const Vector>(b.data(), std::ssize(b))));
    return {x.begin(), x.end()};
  }

  [[nodiscard]] std::vector<double> inverse_diagonal(ThreadTeam& team,
                                                     const std::function<void()>& check) const {
    const Index size = matrix_.rows();
    std::vector<double> diagonal(static_cast<std::size_t>(size));
    team.for_each_range(size, 128, [&](Index first, Index last) {
      check();
      Matrix units = Matrix::Zero(size, last - first);
      for (Index i = first; i < last; ++i) units(i, i - first) = 1;
      const Matrix columns = lu_.solve(units);
      for (Index i = first; i < last; ++i) diagonal[i] = columns(i, i - first);
    });
    return diagonal;
  }

 private:
  using Matrix = Eigen::Matrix<Wide<Scalar>, Eigen::Dynamic, Eigen::Dynamic>;
  using Vector = ColumnVector<Wide<Scalar>>;

  static Matrix mirrored(const Cholesky<Scalar>& triangle) {
    Matrix matrix(triangle.size(), triangle.size());
    for (Index j = 0; j < triangle.size(); ++j) {
      for (Index i = j; i < triangle.size(); ++i) matrix(i, j) = matrix(j, i) = triangle(i, j);
    }
    return matrix;
  }

  Matrix matrix_;
  Eigen::PartialPivLU<Eigen::Ref<Matrix>> lu_;
};

}  // namespace kmlp::detail
