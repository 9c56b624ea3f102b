#pragma once
#include <Eigen/Eigenvalues>
#include <algorithm>
#include <functional>
#include <kmlp/core/error.hpp>
#include <kmlp/core/random.hpp>
#include <kmlp/core/types.hpp>
#include <type_traits>

/// Eigenpairs of symmetric matrices, for T = `Wide<Scalar>`.
namespace kmlp::detail {

template <class T>
struct Eigenpairs {
  ColumnVector<T> values;  ///< Falling.
  RowMatrix<T> vectors;    ///< A row for each.
};

/// a b and a b', in one place, since each form of Eigen's product takes a second to compile.
template <class T>
[[nodiscard]] RowMatrix<T> product(const RowMatrix<T>& a, const RowMatrix<T>& b) {
  return a * b;
}
template <class T>
[[nodiscard]] RowMatrix<T> row_products(const RowMatrix<T>& a, const RowMatrix<T>& b) {
  return a * b.transpose();
}

template <class T>
[[nodiscard]] Eigenpairs<T> all_eigenpairs(const RowMatrix<T>& matrix) {
  if (matrix.size() == 0) return {};
  const Eigen::SelfAdjointEigenSolver<Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic>> solver(
      matrix);
  if (solver.info() != Eigen::Success) throw NumericalError("the eigenvalues did not converge");
  return {solver.eigenvalues().reverse(), solver.eigenvectors().rowwise().reverse().transpose()};
}

/// The leading eigenpairs by block Lanczos, which sees the matrix only through products. The basis
/// is kept orthogonal in full, and a block is wider than `count`, so repeated eigenvalues are
/// found.
template <class T>
class Lanczos {
 public:
  using Matrix = RowMatrix<T>;
  /// Multiplies each row by the matrix.
  using Operator = std::function<Matrix(const Matrix&)>;

  /// A block is one short of a multiple of 8, which leaves the operator a lane for its own use.
  Lanczos(Index size, Index count)
      : size_(size), count_(count), block_(std::min(size, (count + 10) / 8 * 8 - 1)) {}

  /// Ends when each residual is below `tolerance` times the largest eigenvalue, plus `noise`, or
  /// when the basis spans the whole space.
  [[nodiscard]] Eigenpairs<T> run(const Operator& apply, T tolerance, T noise) {
    Matrix next = Matrix::Zero(block_, size_);
    Matrix projected;
    while (true) {
      const Matrix block = extend_basis(std::move(next));
      const Index known = basis_.rows();
      next = apply(block);
      const Matrix overlaps = row_products(next, basis_);
      projected.conservativeResize(known, known);
      projected.bottomRows(block.rows()) = overlaps;
      projected.rightCols(block.rows()) = overlaps.transpose();
      next -= product(overlaps, basis_);

      // What the products leave outside the basis is the residual.
      const Eigenpairs<T> small = all_eigenpairs(projected);
      const Matrix residuals = product<T>(small.vectors.topRightCorner(count_, block.rows()), next);
      const T allowed = tolerance * small.values.cwiseAbs().maxCoeff() + noise;
      if (known == size_ || residuals.rowwise().norm().maxCoeff() <= allowed) {
        return {small.values.head(count_), product<T>(small.vectors.topRows(count_), basis_)};
      }
    }
  }

 private:
  /// Makes the rows orthonormal, to each other and to the basis, which they join. One that brings
  /// nothing new gives way to a random one.
  Matrix extend_basis(Matrix rows) {
    rows.conservativeResize(std::min(rows.rows(), size_ - basis_.rows()), size_);
    for (int pass = 0, clean = 0; clean < 2; ++pass, ++clean) {
      if (basis_.rows() > 0 && pass > 0) rows -= product(row_products(rows, basis_), basis_);
      for (Index i = 0; i < rows.rows(); ++i) {
        const T before = pass == 0 ? rows.row(i).norm() : 1;
        for (Index j = 0; j < i; ++j) rows.row(i) -= rows.row(i).dot(rows.row(j)) * rows.row(j);
        if (!(rows.row(i).norm() > 1e-14 * before)) {
          for (T& value : rows.row(i)) value = random_.uniform(-1, 1);
          clean = 0;
        }
        if (pass > 0 && rows.row(i).norm() < 0.5) clean = 0;
        rows.row(i).normalize();
      }
    }
    basis_.conservativeResize(basis_.rows() + rows.rows(), size_);
    basis_.bottomRows(rows.rows()) = rows;
    return rows;
  }

  Index size_;
  Index count_;
  Index block_;
  Matrix basis_;
  Random random_;
};

}  // namespace kmlp::detail
