#pragma once
#include <algorithm>
#include <kmlp/detail/linalg/dense.hpp>
#include <kmlp/detail/simd/layout.hpp>
#include <kmlp/detail/util/finite.hpp>
#include <kmlp/detail/util/function_ref.hpp>
#include <kmlp/detail/util/random.hpp>
#include <utility>

namespace kmlp::detail {

/// The k largest eigenpairs of a symmetric n x n matrix A, by the block Lanczos method with full
/// reorthogonalisation. It sees A only through products. Vectors are the rows of matrices:
///
///     Q     m x n   an orthonormal basis of the Krylov space, which grows by a block in each step
///     Q_j   b x n   its newest block
///     H     m x m   Q A Q', the projection of A on that space
///     R     b x n   the part of Q_j A outside that space, from which the next block is made
///
/// A block has more than k vectors, so a repeated eigenvalue is found as often as it occurs.
template <class T>
class BlockLanczos {
 public:
  using Matrix = RowMatrix<T>;
  /// Returns V A.
  using Operator = FunctionRef<Matrix(const Matrix& v)>;

  /// The iteration ends when |A y - theta y| <= relative |A| + absolute for each pair (theta, y),
  /// or when the basis spans the whole space.
  struct Tolerance {
    T relative = 0;
    T absolute = 0;
  };

  [[nodiscard]] static Eigenpairs<T> largest(Operator times_a, Index n, Index k,
                                             Tolerance tolerance,
                                             FunctionRef<void()> check = NoCheck{}) {
    Random random;
    Matrix q(0, n);
    Matrix h;
    // Rows of zeros are replaced by random ones, so this is a random start.
    Matrix r = Matrix::Zero(std::min(n, block_size(k)), n);
    while (true) {
      // Q_j = orth(R),  Q = [Q; Q_j]
      const Matrix q_j = orthonormalized(std::move(r), q, random, check);
      const Index b = q_j.rows();
      const Index m = q.rows() + b;
      q.conservativeResize(m, n);
      q.bottomRows(b) = q_j;

      // H_j = Q_j A Q' is the new block row of H, and its transpose the new block column.
      r = times_a(q_j);
      const Matrix h_j = row_products(r, q, check);
      h.conservativeResize(m, m);
      h.bottomRows(b) = h_j;
      h.rightCols(b) = h_j.transpose();
      // R = Q_j A - H_j Q
      r -= product(h_j, q, check);

      // Rayleigh-Ritz: an eigenpair (theta, s) of H gives the Ritz pair (theta, y = s Q) of A.
      const Eigenpairs<T> ritz = all_eigenpairs(h, check);
      // y A - theta y = s_j R, where s_j is the last b elements of s.
      const Matrix residuals = product<T>(ritz.vectors.topRightCorner(k, b), r, check);
      const T norm_of_a = ritz.values.cwiseAbs().maxCoeff();
      const T allowed = tolerance.relative * norm_of_a + tolerance.absolute;
      if (m == n || residuals.rowwise().norm().maxCoeff() <= allowed)
        return {ritz.values.head(k), product<T>(ritz.vectors.topRows(k), q, check)};
    }
  }

 private:
  /// At least k + 2. The tuned product works on multiples of 8 vectors, and a block is one short of
  /// such a multiple, so that the operator can multiply a vector of its own at no cost.
  [[nodiscard]] static Index block_size(Index k) { return round_up(k + 3, 8) - 1; }

  /// The rows of `v`, made orthonormal to each other and to those of `q` by Gram-Schmidt. A row
  /// that brings nothing new is replaced by a random one, and rows beyond the dimension of the
  /// space are dropped. The caller has already projected `q` out of `v` once.
  [[nodiscard]] static Matrix orthonormalized(Matrix v, const Matrix& q, Random& random,
                                              FunctionRef<void()> check) {
    // A row that shrinks by this factor depends on the others, up to rounding.
    constexpr T dependent = 1e-14;
    // Two passes suffice ("twice is enough"), unless one shortens a unit row below this length.
    constexpr int passes_needed = 2;
    constexpr T safe_length = 0.5;

    v.conservativeResize(std::min(v.rows(), q.cols() - q.rows()), q.cols());
    for (int pass = 0, good_passes = 0; good_passes < passes_needed; ++pass, ++good_passes) {
      // V -= V Q'Q
      if (pass > 0 && q.rows() > 0) v -= product(row_products(v, q, check), q, check);
      for (Index i = 0; i < v.rows(); ++i) {
        check();
        const T length_before = pass == 0 ? v.row(i).norm() : 1;
        // v_i -= (v_i . v_j) v_j
        for (Index j = 0; j < i; ++j) v.row(i) -= v.row(i).dot(v.row(j)) * v.row(j);
        if (!is_greater(v.row(i).norm(), dependent * length_before)) {
          for (Index c = 0; c < v.cols(); ++c) v(i, c) = random.uniform(-1, 1);
          good_passes = 0;
        }
        if (pass > 0 && v.row(i).norm() < safe_length) good_passes = 0;
        v.row(i).normalize();
      }
    }
    return v;
  }
};

}  // namespace kmlp::detail
