#pragma once
#include <algorithm>
#include <cmath>
#include <kmlp/detail/linalg/indefinite.hpp>
#include <kmlp/detail/util/finite.hpp>
#include <utility>

namespace kmlp::detail {

/// The right-looking block algorithm. With a block of columns (1) and the rest (2),
///
///     P [A11; A21] = [L11; L21] U11,    U12 = L11^-1 A12,    A22 -= L21 U12
template <class T>
IndefiniteSolver<T>::IndefiniteSolver(Index size, FunctionRef<T(Index, Index)> element,
                                      FunctionRef<void()> check)
    : lu_(size, size), swaps_(static_cast<std::size_t>(size)) {
  constexpr Index block = 96;
  constexpr Index columns_between_checks = 512;
  for (Index j = 0; j < size; ++j) {
    if (j % columns_between_checks == 0) check();
    for (Index i = j; i < size; ++i) lu_(i, j) = lu_(j, i) = element(i, j);
    norm_ = std::max(norm_, lu_.col(j).cwiseAbs().sum());
  }

  for (Index first = 0; first < size; first += block) {
    const Index count = std::min(block, size - first);
    const Index end = first + count;
    factor_columns(first, count);
    for (Index col = end; col < size; col += columns_between_checks) {
      check();
      const Index cols = std::min(columns_between_checks, size - col);
      auto u12 = lu_.block(first, col, count, cols);
      lu_.block(first, first, count, count)
          .template triangularView<Eigen::UnitLower>()
          .solveInPlace(u12);
      lu_.block(end, col, size - end, cols).noalias() -=
          lu_.block(end, first, size - end, count) * u12;
    }
  }
}

/// Gaussian elimination in `count` columns from `first`. Its swaps are then made in all the others.
template <class T>
void IndefiniteSolver<T>::factor_columns(Index first, Index count) {
  const Index size = lu_.rows();
  const Index end = first + count;
  for (Index k = first; k < end; ++k) {
    // The pivot is the element of largest magnitude. A pivot of 0 is left for `is_singular`.
    Index pivot = k;
    for (Index i = k + 1; i < size; ++i) {
      if (std::abs(lu_(i, k)) > std::abs(lu_(pivot, k))) pivot = i;
    }
    swaps_[k] = pivot;
    for (Index j = first; j < end; ++j) std::swap(lu_(k, j), lu_(pivot, j));
    if (lu_(k, k) == 0) continue;
    // L_ik = A_ik / A_kk,  A_ij -= L_ik A_kj
    auto l = lu_.col(k).tail(size - k - 1);
    l /= lu_(k, k);
    for (Index j = k + 1; j < end; ++j) lu_.col(j).tail(l.size()) -= lu_(k, j) * l;
  }
  for (Index j = 0; j < size; ++j) {
    if (j >= first && j < end) continue;
    for (Index k = first; k < end; ++k) std::swap(lu_(k, j), lu_(swaps_[k], j));
  }
}

/// B = U^-1 L^-1 P B
template <class T>
void IndefiniteSolver<T>::solve_in_place(Matrix& b) const {
  for (Index j = 0; j < b.cols(); ++j) {
    for (Index i = 0; i < b.rows(); ++i) std::swap(b(i, j), b(swaps_[i], j));
  }
  lu_.template triangularView<Eigen::UnitLower>().solveInPlace(b);
  lu_.template triangularView<Eigen::Upper>().solveInPlace(b);
}

/// Hager's estimate of |A^-1|_1 from below, with Higham's extra vector of alternating signs.
template <class T>
T IndefiniteSolver<T>::norm_of_inverse() const {
  constexpr int steps = 4;
  const Index n = lu_.rows();
  const auto growth = [&](std::vector<T>& x) {  // |A^-1 x|_1 / |x|_1, and x = A^-1 x
    T before = 0;
    T after = 0;
    for (const T value : x) before += std::abs(value);
    x = solve(x);
    for (const T value : x) after += std::abs(value);
    return after / before;
  };
  std::vector<T> x(swaps_.size());
  for (Index i = 0; i < n; ++i) x[i] = static_cast<T>(i % 2 == 0 ? n + i : -n - i);
  T estimate = growth(x);
  std::fill(x.begin(), x.end(), 1);
  for (int step = 0; step < steps; ++step) {
    estimate = std::max(estimate, growth(x));
    // The next x is the unit vector along which the gradient, A^-1 sign(A^-1 x), is steepest.
    for (T& value : x) value = value < 0 ? -1 : 1;
    x = solve(x);
    const auto steepest =
        std::max_element(x.begin(), x.end(), [](T a, T b) { return std::abs(a) < std::abs(b); });
    std::fill(x.begin(), x.end(), 0);
    *steepest = 1;
  }
  return estimate;
}

template <class T>
bool IndefiniteSolver<T>::is_singular(T epsilon) const {
  // The reciprocal condition number is the relative distance to the nearest singular matrix. Its
  // estimate can be a few times too high, and means nothing if a pivot is 0.
  constexpr T margin = 4;
  for (Index i = 0; i < lu_.rows(); ++i) {
    if (lu_(i, i) == 0) return true;
  }
  const T condition = norm_ * norm_of_inverse();
  return !is_finite(condition) || condition * margin * epsilon >= 1;
}

template <class T>
std::vector<T> IndefiniteSolver<T>::solve(const std::vector<T>& b) const {
  Matrix x(std::ssize(b), 1);
  std::copy(b.begin(), b.end(), x.data());
  solve_in_place(x);
  return {x.data(), x.data() + x.size()};
}

template <class T>
std::vector<T> IndefiniteSolver<T>::inverse_diagonal(ThreadTeam& team,
                                                     FunctionRef<void()> check) const {
  constexpr Index columns_per_task = 64;
  const Index size = lu_.rows();
  std::vector<T> diagonal(static_cast<std::size_t>(size));
  team.for_each_range(size, columns_per_task, [&](Index first, Index last) {
    check();
    // Column i of A^-1 solves A x = e_i.
    Matrix columns = Matrix::Zero(size, last - first);
    for (Index i = first; i < last; ++i) columns(i, i - first) = 1;
    solve_in_place(columns);
    for (Index i = first; i < last; ++i) diagonal[i] = columns(i, i - first);
  });
  return diagonal;
}

}  // namespace kmlp::detail
