#pragma once
#include <Eigen/Jacobi>
#include <algorithm>
#include <cmath>
#include <kmlp/core/error.hpp>
#include <kmlp/detail/linalg/dense.hpp>
#include <kmlp/detail/linalg/tridiagonal.hpp>
#include <kmlp/detail/util/finite.hpp>
#include <limits>
#include <numeric>
#include <utility>
#include <vector>

namespace kmlp::detail {

/// A B, by blocks of A's rows.
template <class T>
[[nodiscard]] RowMatrix<T> product_in_blocks(const RowMatrix<T>& a, const auto& b,
                                             FunctionRef<void()> check) {
  constexpr Index products_between_checks = Index{1} << 30U;
  constexpr Index fewest_rows = 32;  // With fewer, repacking B would take most of the time.
  const Index rows = std::max(fewest_rows, products_between_checks / std::max<Index>(1, b.size()));
  RowMatrix<T> result(a.rows(), b.cols());
  for (Index first = 0; first < a.rows(); first += rows) {
    check();
    const Index count = std::min(rows, a.rows() - first);
    result.middleRows(first, count).noalias() = a.middleRows(first, count) * b;
  }
  return result;
}

template <class T>
RowMatrix<T> product(const RowMatrix<T>& a, const RowMatrix<T>& b, FunctionRef<void()> check) {
  return product_in_blocks(a, b, check);
}

template <class T>
RowMatrix<T> row_products(const RowMatrix<T>& a, const RowMatrix<T>& b, FunctionRef<void()> check) {
  return product_in_blocks(a, b.transpose(), check);
}

/// One implicit QR step with Wilkinson's shift (Golub and Van Loan, algorithm 8.3.2), on the rows
/// `first` to `last` of a tridiagonal matrix with the diagonal d and e_i = T_{i,i-1}. Its rotations
/// are also applied to the rows of Z.
template <class T>
void implicit_qr_step(std::vector<T>& d, std::vector<T>& e, Index first, Index last,
                      RowMatrix<T>& z) {
  // The shift is that eigenvalue of the last 2 x 2 block which is nearer to the last element.
  const T half = (d[last - 1] - d[last]) / 2;
  const T shift =
      d[last] - e[last] * (e[last] / (half + std::copysign(std::hypot(half, e[last]), half)));
  T x = d[first] - shift;
  T bulge = e[first + 1];
  for (Index k = first; k < last && bulge != 0; ++k) {
    // G = [c s; -s c] takes (x, bulge) to (r, 0).
    const T r = std::hypot(x, bulge);
    const T c = x / r;
    const T s = bulge / r;
    if (k > first) e[k] = r;
    // T = G T G' in the rows and columns k and k + 1, which moves the bulge one row down.
    const T t = s * (d[k + 1] - d[k]) + 2 * c * e[k + 1];
    d[k] += s * t;
    d[k + 1] -= s * t;
    e[k + 1] = c * t - e[k + 1];
    x = e[k + 1];
    if (k + 1 < last) {
      bulge = s * e[k + 2];
      e[k + 2] *= c;
    }
    // Z = G Z
    z.applyOnTheLeft(k, k + 1, Eigen::JacobiRotation<T>(c, s));
  }
}

/// Takes QR steps until d holds the eigenvalues. The elements of the whole matrix are at most 1.
template <class T>
void diagonalize(std::vector<T>& d, std::vector<T>& e, RowMatrix<T>& z, FunctionRef<void()> check) {
  constexpr Index most_steps_per_value = 30;  // Two are usual.
  constexpr T epsilon = std::numeric_limits<T>::epsilon();
  const auto is_negligible = [&](Index i) {
    return std::abs(e[i]) <= epsilon * (std::abs(d[i - 1]) + std::abs(d[i]) + epsilon);
  };
  Index steps = 0;
  for (Index last = std::ssize(d) - 1; last > 0;) {
    Index first = last;
    while (first > 0 && !is_negligible(first)) --first;
    e[first] = 0;
    if (first == last) {
      --last;
      continue;
    }
    if (++steps > most_steps_per_value * std::ssize(d))
      throw NumericalError("the eigenvalues did not converge");
    check();
    implicit_qr_step(d, e, first, last, z);
  }
}

/// The symmetric QR algorithm. Eigen has it too, but cannot be interrupted.
template <class T>
Eigenpairs<T> all_eigenpairs(const RowMatrix<T>& matrix, FunctionRef<void()> check) {
  if (matrix.size() == 0) return {};
  const Index n = matrix.rows();
  // Dividing by the largest element keeps all squares finite.
  T scale = std::numeric_limits<T>::min();
  for (Index i = 0; i < matrix.size(); ++i) {
    if (!is_finite(matrix.data()[i])) throw NumericalError("the eigenvalues did not converge");
    scale = std::max(scale, std::abs(matrix.data()[i]));
  }

  // A = Q T Q', and then T = G' diag(d) G, so the eigenvectors are the rows of Z = G Q'.
  std::vector<T> d;
  std::vector<T> e;
  RowMatrix<T> z = [&] {
    const Tridiagonal<T> form(n, [&](Index i, Index j) { return matrix(i, j) / scale; }, check);
    d = form.diagonal();
    e = form.below();
    return form.transposed_q(check);
  }();
  diagonalize(d, e, z, check);

  std::vector<Index> order(d.size());
  std::iota(order.begin(), order.end(), 0);
  std::sort(order.begin(), order.end(),
            [&](Index i, Index j) { return std::pair(d[j], i) < std::pair(d[i], j); });
  Eigenpairs<T> pairs{ColumnVector<T>(n), RowMatrix<T>(n, n)};
  for (Index i = 0; i < n; ++i) {
    pairs.values[i] = scale * d[order[i]];
    std::copy_n(&z(order[i], 0), n, &pairs.vectors(i, 0));
  }
  return pairs;
}

}  // namespace kmlp::detail
