#pragma once
#include <algorithm>
#include <cmath>
#include <kmlp/detail/simd/dispatch.hpp>
#include <kmlp/detail/simd/householder.hpp>
#include <kmlp/detail/util/finite.hpp>
#include <kmlp/detail/util/function_ref.hpp>
#include <limits>
#include <optional>
#include <vector>

namespace kmlp::detail {

/// Householder's reduction of a symmetric matrix to A = Q T Q', with T tridiagonal. After it,
/// (A + shift I) x = b can be solved for any shift in O(n^2).
///
/// Each reflection's update shares its pass over the matrix with the next one's product. That makes
/// it 1.4 to 1.6 times as fast as `Eigen::Tridiagonalization` (Eigen 3.4, AVX-512, float and
/// double, n = 1000 and 3000). It also stores only one triangle, and can be interrupted.
template <class Scalar>
class Tridiagonal {
 public:
  /// `element(i, j)` gives A_ij, and is called for j <= i. `check` may throw to stop.
  Tridiagonal(Index size, const auto& element, FunctionRef<void()> check)
      : diagonal_(static_cast<std::size_t>(size)),
        below_(diagonal_),
        starts_(row_starts(size)),
        data_(Vector::Zero(starts_.back())) {
    for (Index i = 0; i < size; ++i) {
      for (Index j = 0; j <= i; ++j) row(i)[j] = static_cast<Scalar>(element(i, j));
    }
    reduce(check);
  }

  [[nodiscard]] Index size() const { return std::ssize(diagonal_); }

  /// T_ii, and T_{i,i-1} with a 0 for i = 0.
  [[nodiscard]] const std::vector<double>& diagonal() const { return diagonal_; }
  [[nodiscard]] const std::vector<double>& below() const { return below_; }

  /// Q', whose row k is Q e_k.
  [[nodiscard]] RowMatrix<Wide<Scalar>> transposed_q(FunctionRef<void()> check) const {
    constexpr Index rows_at_once = 16;  // They share one pass over the reflections.
    RowMatrix<Wide<Scalar>> result = RowMatrix<Wide<Scalar>>::Identity(size(), size());
    for (Index first = 0; first < size(); first += rows_at_once) {
      check();
      // Reflection i changes only the first i elements, and so leaves e_k alone unless k < i.
      for (Index i = first + 1; i < size(); ++i) {
        for (Index k = first; k < std::min(i, first + rows_at_once); ++k) reflect(i, &result(k, 0));
      }
    }
    return result;
  }

  /// The diagonal of D in T + shift I = L D L', or nothing if an element is not safely positive.
  [[nodiscard]] std::optional<std::vector<double>> pivots(double shift) const {
    double largest = 0;
    for (const double value : diagonal_) largest = std::max(largest, std::abs(value));
    const double rounding = 16 * std::numeric_limits<Scalar>::epsilon() * largest;
    std::vector<double> d(diagonal_.size());
    for (Index i = 0; i < size(); ++i) {
      // d_i = T_ii + shift - T_{i,i-1}^2 / d_{i-1}
      d[i] = diagonal_[i] + shift - (i > 0 ? below_[i] * below_[i] / d[i - 1] : 0);
      if (!is_greater(d[i], rounding)) return std::nullopt;
    }
    return d;
  }

  /// (A + shift I)^-1 b = Q (L D L')^-1 Q'b, given the `pivots` of that shift.
  [[nodiscard]] std::vector<double> solve(const std::vector<double>& d,
                                          std::vector<double> b) const {
    // b = Q'b
    for (Index i = size() - 1; i > 0; --i) reflect(i, b.data());
    // b = L^-1 b, where L_{i,i-1} = T_{i,i-1} / d_{i-1}
    for (Index i = 1; i < size(); ++i) b[i] -= below_[i] / d[i - 1] * b[i - 1];
    // b = (D L')^-1 b
    for (Index i = size() - 1; i >= 0; --i)
      b[i] = (b[i] - (i + 1 < size() ? below_[i + 1] * b[i + 1] : 0)) / d[i];
    // b = Q b
    for (Index i = 1; i < size(); ++i) reflect(i, b.data());
    return b;
  }

 private:
  using Vector = ColumnVector<Scalar>;

  /// From the last row up, the reflection P = I - u u' zeroes row i left of T_{i,i-1}, and
  ///
  ///     P A P = A - u w' - w u',   where p = A u and w = p - (p'u / 2) u.
  ///
  /// That update is deferred to the next step's pass, as A -= v w' + w v'.
  void reduce(FunctionRef<void()> check) {
    constexpr Index rows_between_checks = 16;
    Vector v = Vector::Zero(size());
    Vector w = v;
    Vector u = v;
    Vector p = v;
    for (Index i = size() - 1; i >= 0; --i) {
      if (i % rows_between_checks == 0) check();
      // Row i gets the deferred update first, since u is made from it.
      Eigen::Map<Vector> last(row(i), i + 1);
      last -= w.head(i + 1) * v[i] + v.head(i + 1) * w[i];
      diagonal_[i] = last[i];
      if (i == 0) return;
      below_[i] = make_reflection(row(i), i);
      u.head(i) = last.head(i);

      // A -= v w' + w v',  p = A u
      p.setZero();
      for (Index r = 0; r < i; ++r)
        tuned<update_and_multiply<Scalar>>(row(r), r, v.data(), w.data(), u.data(), p.data());
      // v = u,  w = p - (p'u / 2) u
      v = u;
      w.head(i) = p.head(i) - u.head(i) * (p.head(i).dot(u.head(i)) / 2);
    }
  }

  /// Replaces x by the u, with |u|^2 = 2, that reflects x onto its last axis. Returns the last
  /// element of that image.
  static double make_reflection(Scalar* x, Index count) {
    double squared = 0;
    for (Index j = 0; j < count; ++j) squared += static_cast<double>(x[j]) * x[j];
    // The image takes the sign that avoids cancellation in u = (x - image e) / sqrt(x'x - image
    // x_e).
    const double end = x[count - 1];
    const double image = -std::copysign(std::sqrt(squared), end);
    const double factor =
        squared > std::numeric_limits<double>::min() ? 1 / std::sqrt(squared - image * end) : 0;
    for (Index j = 0; j < count - 1; ++j) x[j] = static_cast<Scalar>(x[j] * factor);
    x[count - 1] = static_cast<Scalar>((end - image) * factor);
    return image;
  }

  /// x = (I - u u') x, for the u that row i keeps.
  void reflect(Index i, double* x) const {
    const auto u = Eigen::Map<const Vector>(data_.data() + starts_[i], i).template cast<double>();
    Eigen::Map<ColumnVector<Wide<Scalar>>> head(x, i);
    head -= head.dot(u) * u;
  }

  /// Each row of the triangle is padded to whole vector registers.
  [[nodiscard]] static std::vector<Index> row_starts(Index size) {
    std::vector<Index> starts{0};
    for (Index i = 0; i < size; ++i)
      starts.push_back(starts.back() + round_up(i + 1, widest_pack<Scalar>));
    return starts;
  }
  [[nodiscard]] Scalar* row(Index i) { return data_.data() + starts_[i]; }

  std::vector<double> diagonal_;  ///< T_ii
  std::vector<double> below_;     ///< T_{i,i-1}
  std::vector<Index> starts_;
  Vector data_;  ///< The lower triangle of A, whose rows become the vectors u.
};

}  // namespace kmlp::detail
