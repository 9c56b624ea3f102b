#pragma once
#include <algorithm>
#include <cmath>
#include <functional>
#include <kmlp/core/pack.hpp>
#include <limits>
#include <optional>
#include <vector>

namespace kmlp::detail {

/// One row of the lower triangle in a pass of the reduction: row -= v_i w + w_i v, and then its
/// part in p = A u.
template <class Scalar>
KMLP_TUNED void update_and_multiply(Scalar* row, Index i, const Scalar* v, const Scalar* w,
                                    const Scalar* u, Scalar* p) {
  const Scalar v_i = v[i];
  const Scalar w_i = w[i];
  const Scalar u_i = u[i];
  Pack<Scalar> dot = broadcast<Scalar>(0);
  Index j = 0;
  for (; j + pack_size<Scalar> <= i; j += pack_size<Scalar>) {
    const Pack<Scalar> a = load(row + j) - load(w + j) * v_i - load(v + j) * w_i;
    store(row + j, a);
    store<Scalar>(p + j, load(p + j) + a * u_i);
    dot += a * load(u + j);
  }
  Scalar sum = dot.sum();
  for (; j < i; ++j) {
    row[j] -= w[j] * v_i + v[j] * w_i;
    p[j] += row[j] * u_i;
    sum += row[j] * u[j];
  }
  row[i] -= 2 * v_i * w_i;
  p[i] += sum + row[i] * u_i;
}

/// A symmetric matrix as Q T Q', with T tridiagonal, by Householder reflections from the last row
/// up. Each reflection's update shares its pass over the matrix with the next one's product.
template <class Scalar>
class Tridiagonal {
 public:
  /// `element(i, j)` is called for j <= i. `check` may throw to stop.
  Tridiagonal(Index size, const auto& element, const std::function<void()>& check)
      : diagonal_(static_cast<std::size_t>(size)), below_(diagonal_), starts_{0} {
    for (Index i = 0; i < size; ++i) starts_.push_back(starts_.back() + padded<Scalar>(i + 1));
    data_.setZero(starts_.back());
    for (Index i = 0; i < size; ++i) {
      for (Index j = 0; j <= i; ++j) row(i)[j] = static_cast<Scalar>(element(i, j));
    }
    reduce(check);
  }

  [[nodiscard]] Index size() const { return std::ssize(diagonal_); }
  [[nodiscard]] const std::vector<double>& diagonal() const { return diagonal_; }
  /// T(i, i - 1), and 0 for i = 0.
  [[nodiscard]] const std::vector<double>& below() const { return below_; }

  /// x = Q'x.
  void to_basis(std::vector<double>& x) const {
    for (Index i = size() - 1; i > 0; --i) reflect(i, x);
  }
  /// x = Qx.
  void from_basis(std::vector<double>& x) const {
    for (Index i = 1; i < size(); ++i) reflect(i, x);
  }

  /// The pivots of T + shift I = L D L', or nothing if one is not safely positive.
  [[nodiscard]] std::optional<std::vector<double>> pivots(double shift) const {
    double largest = 0;
    for (const double value : diagonal_) largest = std::max(largest, std::abs(value));
    std::vector<double> d(diagonal_.size());
    for (Index i = 0; i < size(); ++i) {
      d[i] = diagonal_[i] + shift - (i > 0 ? below_[i] * below_[i] / d[i - 1] : 0);
      if (!(d[i] > 16 * std::numeric_limits<Scalar>::epsilon() * largest)) return std::nullopt;
    }
    return d;
  }

  /// (A + shift I)^-1 b, given the `pivots` of that shift.
  [[nodiscard]] std::vector<double> solve(const std::vector<double>& d,
                                          std::vector<double> b) const {
    to_basis(b);
    for (Index i = 1; i < size(); ++i) b[i] -= below_[i] / d[i - 1] * b[i - 1];
    for (Index i = size() - 1; i >= 0; --i)
      b[i] = (b[i] - (i + 1 < size() ? below_[i + 1] * b[i + 1] : 0)) / d[i];
    from_basis(b);
    return b;
  }

 private:
  using Vector = ColumnVector<Scalar>;

  [[nodiscard]] Scalar* row(Index i) { return data_.data() + starts_[i]; }

  /// Row i keeps u with |u|^2 = 2, for the reflection I - uu'.
  void reflect(Index i, std::vector<double>& x) const {
    const auto u = Eigen::Map<const Vector>(data_.data() + starts_[i], i).template cast<double>();
    Eigen::Map<ColumnVector<Wide<Scalar>>> head(x.data(), i);
    head -= head.dot(u) * u;
  }

  void reduce(const std::function<void()>& check) {
    Vector v = Vector::Zero(size());  // the pending update is A -= vw' + wv'
    Vector w = v;
    Vector u = v;
    Vector p = v;
    for (Index i = size() - 1; i >= 0; --i) {
      if (i % 16 == 0) check();
      Eigen::Map<Vector> last(row(i), i + 1);
      last -= w.head(i + 1) * v[i] + v.head(i + 1) * w[i];
      diagonal_[i] = last[i];
      if (i == 0) return;
      below_[i] = make_reflection(row(i), i);
      u.head(i) = last.head(i);
      p.setZero();
      for (Index r = 0; r < i; ++r)
        update_and_multiply(row(r), r, v.data(), w.data(), u.data(), p.data());
      v = u;
      w.head(i) = p.head(i) - u.head(i) * (p.head(i).dot(u.head(i)) / 2);
    }
  }

  /// Replaces x by the u that reflects it onto its last axis, and returns where it lands there.
  static double make_reflection(Scalar* x, Index count) {
    double squared = 0;
    for (Index j = 0; j < count; ++j) squared += static_cast<double>(x[j]) * x[j];
    const double end = x[count - 1];
    const double image = -std::copysign(std::sqrt(squared), end);
    const double factor =
        squared > std::numeric_limits<double>::min() ? 1 / std::sqrt(squared - image * end) : 0;
    for (Index j = 0; j < count - 1; ++j) x[j] = static_cast<Scalar>(x[j] * factor);
    x[count - 1] = static_cast<Scalar>((end - image) * factor);
    return image;
  }

  std::vector<double> diagonal_;
  std::vector<double> below_;
  std::vector<Index> starts_;
  Vector data_;
};

}  // namespace kmlp::detail
