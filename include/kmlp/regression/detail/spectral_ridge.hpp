#pragma once
#include <algorithm>
#include <cmath>
#include <kmlp/detail/linalg/dense.hpp>
#include <kmlp/detail/util/finite.hpp>
#include <utility>

namespace kmlp::detail {

/// Linear ridge regression, (P'P + lambda I) c = P'y, for one or more outputs y. With the
/// eigendecomposition P'P = V' diag(d) V and t = V P'y, any lambda costs little:
///
///     c = V' diag(1 / (d + lambda)) t
template <class T>
class SpectralRidge {
 public:
  using Matrix = RowMatrix<T>;
  using Vector = ColumnVector<T>;

  /// `scatter` is [P y]'[P y], where P has `size` columns. Directions whose eigenvalue is below
  /// `rounding` times the largest are left out.
  SpectralRidge(const Matrix& scatter, Index size, T rounding,
                FunctionRef<void()> check = NoCheck{})
      : pairs_(all_eigenpairs<T>(scatter.topLeftCorner(size, size), check)),
        t_(product<T>(pairs_.vectors, scatter.topRightCorner(size, scatter.cols() - size))),
        t_squared_(t_.rowwise().squaredNorm()),
        y_squared_(scatter.diagonal().tail(t_.cols()).sum()),
        least_eigenvalue_(rounding * pairs_.values[0]) {}

  /// A column for each output.
  [[nodiscard]] Matrix coefficients(T lambda) const {
    return product<T>(pairs_.vectors.transpose(), inverses(lambda).asDiagonal() * t_);
  }

  /// |y - P c|^2 + lambda |c|^2 = y'y - sum_j t_j^2 / (d_j + lambda)
  [[nodiscard]] T objective(T lambda) const {
    return y_squared_ - t_squared_.dot(inverses(lambda));
  }

  /// The lambda that is best by generalised cross-validation (Golub, Heath and Wahba, 1979), on
  /// `rows` centred rows. It tries four values in each decade, from 10 to 1e-12 times the largest
  /// eigenvalue.
  [[nodiscard]] T cross_validated_lambda(Index rows) const {
    constexpr int steps_per_decade = 4;
    constexpr T least_freedom = 0.5;  // With less, the model interpolates, and the score is 0 / 0.
    const Vector& d = pairs_.values;
    // The score and its lambda. Of equal scores, the lower lambda wins.
    std::pair<T, T> best{huge<T>, std::max<T>(0, d[0])};
    for (int step = steps_per_decade; step >= -12 * steps_per_decade; --step) {
      const T lambda = d[0] * std::pow(10, step / T{steps_per_decade});
      const Vector inverse = inverses(lambda);
      // |y - P c|^2 = y'y - sum_j t_j^2 (1 / (d_j + lambda) + lambda / (d_j + lambda)^2)
      const T residual = y_squared_ - t_squared_.dot(inverse + lambda * inverse.cwiseAbs2());
      // The residual's degrees of freedom are n - 1 - sum_j d_j / (d_j + lambda).
      const T freedom = static_cast<T>(rows) - 1 - d.dot(inverse);
      if (freedom > least_freedom) best = std::min(best, {residual / (freedom * freedom), lambda});
    }
    return best.second;
  }

 private:
  /// 1 / (d + lambda), and 0 for a direction that is left out.
  [[nodiscard]] Vector inverses(T lambda) const {
    Vector result = pairs_.values;
    for (Index j = 0; j < result.size(); ++j)
      result[j] = result[j] > least_eigenvalue_ ? 1 / (result[j] + lambda) : 0;
    return result;
  }

  Eigenpairs<T> pairs_;
  Matrix t_;
  Vector t_squared_;  ///< Summed over the outputs.
  T y_squared_;       ///< Summed over the outputs.
  T least_eigenvalue_;
};

}  // namespace kmlp::detail
