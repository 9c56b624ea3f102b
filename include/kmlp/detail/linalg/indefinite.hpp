#pragma once
#include <kmlp/detail/util/function_ref.hpp>
#include <kmlp/detail/util/threads.hpp>
#include <vector>

namespace kmlp::detail {

/// Solves with a symmetric matrix A that has no Cholesky factor, by LU factorisation with partial
/// pivoting. Eigen's cannot be interrupted. `T` is always `double`; see `dense.hpp`.
template <class T>
class IndefiniteSolver {
 public:
  /// `element(i, j)` gives A_ij, and is called for j <= i. `check` may throw to stop.
  IndefiniteSolver(Index size, FunctionRef<T(Index, Index)> element,
                   FunctionRef<void()> check = NoCheck{});

  /// Whether a relative error of `epsilon` in the elements could make A singular.
  [[nodiscard]] bool is_singular(T epsilon) const;

  /// A^-1 b
  [[nodiscard]] std::vector<T> solve(const std::vector<T>& b) const;

  /// The diagonal of A^-1. `check` may throw to stop.
  [[nodiscard]] std::vector<T> inverse_diagonal(ThreadTeam& team, FunctionRef<void()> check) const;

 private:
  using Matrix = Eigen::MatrixX<T>;

  void factor_columns(Index first, Index count);
  void solve_in_place(Matrix& b) const;
  [[nodiscard]] T norm_of_inverse() const;

  Matrix lu_;                 ///< P A = L U. The diagonal of L is 1, and is not stored.
  std::vector<Index> swaps_;  ///< P swaps each row i in turn with row `swaps_[i]`.
  T norm_ = 0;                ///< |A|_1
};

}  // namespace kmlp::detail

#ifndef KMLP_COMPILED
#include <kmlp/detail/linalg/indefinite.ipp>
#endif
