#pragma once
#include <kmlp/detail/linalg/symmetric_matrix.hpp>
#include <kmlp/detail/util/function_ref.hpp>
#include <kmlp/detail/util/threads.hpp>
#include <optional>
#include <span>
#include <utility>
#include <vector>

namespace kmlp::detail {

/// The Cholesky factor of a positive definite matrix A: the lower triangular L with A = L L'.
/// It takes over the memory of A. The rows that pad its last panel are those of the identity.
template <class Scalar>
class CholeskyFactor {
 public:
  static constexpr Index width = SymmetricMatrix<Scalar>::width;

  /// Factors `a` in place. The result is empty if a pivot is lost in rounding, which means that A
  /// is singular or indefinite. `checkpoint` is told the share that is done, and may throw to stop.
  ///
  /// If the factor of a `leading` square of A is known, its `full_panels()` are reused, and those
  /// panels of `a` need not be filled.
  [[nodiscard]] static std::optional<CholeskyFactor> of(SymmetricMatrix<Scalar> a, ThreadTeam& team,
                                                        FunctionRef<void(double)> checkpoint,
                                                        const CholeskyFactor* leading = nullptr);

  [[nodiscard]] Index size() const { return l_.size(); }
  [[nodiscard]] Index padded_size() const { return l_.padded_size(); }
  /// The number of panels that hold no padding.
  [[nodiscard]] Index full_panels() const { return size() / width; }
  /// L_ij, for j <= i.
  [[nodiscard]] Scalar operator()(Index i, Index j) const { return l_(i, j); }

  /// A^-1 b, accumulated in double.
  [[nodiscard]] std::vector<double> solve(std::vector<double> b) const;

  /// Replace one vector v of `padded_size()` elements by L^-1 v, and by L'^-1 v.
  void solve_lower_one(double* v) const;
  void solve_upper_one(double* v) const;

  /// Makes this the factor of A without its first row and column, and with new last ones. Those are
  /// given as the last row of the factor of A with both: `row` = L^-1 a, and `pivot`. `scratch` has
  /// room for 2 `size()` numbers.
  void slide(const double* row, double pivot, double* scratch);

  /// Replaces each vector v of the `panels`, which are `padded_size()` deep, by L^-1 v. The
  /// elements of v before `first` must be zero.
  void solve_lower(std::span<Scalar* const> panels, Index first = 0) const;

  /// A^-1. `check` may throw to stop.
  [[nodiscard]] SymmetricMatrix<Scalar> inverse(ThreadTeam& team,
                                                FunctionRef<void()> check = NoCheck{}) const;

  /// The diagonal of A^-1, without the memory for the rest. `check` may throw to stop.
  [[nodiscard]] std::vector<double> inverse_diagonal(ThreadTeam& team,
                                                     FunctionRef<void()> check) const;

  /// log det A.
  [[nodiscard]] double log_determinant() const;

 private:
  static constexpr Index block = 256;   ///< The columns that threads finish between two barriers.
  static constexpr Index stretch = 96;  ///< The columns of a panel that fit the first-level cache.
  static constexpr Index group = block / width / 2;  ///< The panels that share one pass over L.

  explicit CholeskyFactor(SymmetricMatrix<Scalar> a) : l_(std::move(a)) {}

  [[nodiscard]] bool factor(ThreadTeam& team, FunctionRef<void(double)> checkpoint, Index known);
  [[nodiscard]] bool factor_diagonal_square(Index p, Index begin, const Scalar* least_pivots);
  void solve_block(std::span<Scalar* const> panels, Index first, Index begin, Index end) const;
  void subtract_earlier(std::span<Scalar* const> panels, Index first, Index begin, Index end) const;
  void substitute(Scalar* panel, Index begin, Index end) const;
  void subtract(Scalar* panel, Index first, Index count, Index from, Index to) const;
  void invert_lower(Index first, Index last, Scalar* out) const;
  static void scale(Scalar* column, Scalar multiplier);

  SymmetricMatrix<Scalar> l_;  ///< The memory of A, in which L replaces the lower triangle.
};

}  // namespace kmlp::detail

#ifndef KMLP_COMPILED
#include <kmlp/detail/linalg/cholesky.ipp>
#endif
