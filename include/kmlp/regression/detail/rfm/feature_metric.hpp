#pragma once
#include <algorithm>
#include <cmath>
#include <kmlp/detail/linalg/dense.hpp>
#include <kmlp/detail/model/fitting.hpp>
#include <kmlp/regression/feature_machine_options.hpp>

namespace kmlp::detail {

/// Whether a full metric is worth its cost, which grows with the cube of the number of features.
[[nodiscard]] inline bool suits_full_metric(Index features) {
  constexpr Index most_features = 500;
  return features > 1 && features <= most_features;
}

/// The metric M = R R of a recursive feature machine, kept as its symmetric root R. The kernel sees
/// z = R x. `T` is always `double`, as in linalg/dense.hpp.
template <class T>
struct FeatureMetric {
  MetricShape shape = MetricShape::diagonal;
  RowMatrix<T> root{};  ///< Of a diagonal metric, only the diagonal, as one row.

  [[nodiscard]] static FeatureMetric identity(Index features) {
    return {MetricShape::diagonal, RowMatrix<T>::Ones(1, features)};
  }

  /// M = G'G for the gradients G, one in each row, up to a factor. They must not all be 0.
  [[nodiscard]] static FeatureMetric of_gradients(const RowMatrix<T>& gradients, MetricShape shape,
                                                  FunctionRef<void()> check) {
    // No direction vanishes altogether, so that a later round can still bring it back.
    constexpr T least_root = 1e-4;
    if (shape == MetricShape::diagonal) {
      const RowMatrix<T> lengths = gradients.colwise().norm();
      return {shape, (lengths / lengths.maxCoeff()).cwiseMax(least_root)};
    }
    // M = V' diag(values) V, so R = V' diag(sqrt(values)) V.
    const RowMatrix<T> columns = gradients.transpose();
    const Eigenpairs<T> m = all_eigenpairs(row_products(columns, columns, check), check);
    RowMatrix<T> half = m.vectors.transpose();
    for (Index i = 0; i < half.cols(); ++i)
      half.col(i) *= std::pow(std::max(m.values[i] / m.values[0], least_root * least_root), 0.25);
    return {shape, row_products(half, half, check)};
  }

  [[nodiscard]] Index features() const { return root.cols(); }

  /// R v for each row v. This takes x to z, and a gradient by z to the one by x.
  [[nodiscard]] RowMatrix<T> times_root(const MatrixView<T>& rows,
                                        FunctionRef<void()> check = NoCheck{}) const {
    RowMatrix<T> result = copy_of(rows);
    if (shape == MetricShape::full) return product(result, root, check);
    for (Index row = 0; row < result.rows(); ++row) {
      for (Index k = 0; k < features(); ++k) result(row, k) *= root(0, k);
    }
    return result;
  }

  /// The same for one vector, without allocating.
  template <class Number>
  void times_root_one(const T* v, Number* out) const {
    for (Index k = 0; k < features(); ++k) {
      out[k] = static_cast<Number>(
          shape == MetricShape::full
              ? root.row(k).dot(Eigen::Map<const ColumnVector<T>>(v, features()))
              : root(0, k) * v[k]);
    }
  }

  /// M_kk
  [[nodiscard]] T diagonal(Index k) const { return root.col(k).squaredNorm(); }

  /// M
  [[nodiscard]] RowMatrix<T> matrix() const {
    if (shape == MetricShape::full) return product(root, root);
    RowMatrix<T> m = RowMatrix<T>::Zero(features(), features());
    for (Index k = 0; k < features(); ++k) m(k, k) = diagonal(k);
    return m;
  }

  [[nodiscard]] bool is_consistent() const {
    return features() > 0 &&
           (shape == MetricShape::full ? root.rows() == features()
                                       : shape == MetricShape::diagonal && root.rows() == 1);
  }

  static void fields(auto& self, auto&& visit) {
    visit("shape", self.shape);
    visit("root", self.root);
  }
};

}  // namespace kmlp::detail
