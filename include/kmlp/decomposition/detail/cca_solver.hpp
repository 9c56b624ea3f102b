#pragma once
#include <algorithm>
#include <cmath>
#include <kmlp/decomposition/detail/cca_trainer.hpp>
#include <kmlp/decomposition/detail/component_finder.hpp>
#include <kmlp/detail/linalg/dense.hpp>
#include <utility>
#include <vector>

/// Kernel CCA maximises a'Kx Ky b subject to a'Rx a = b'Ry b = 1, for the centred kernel matrices K
/// and their regularised squares R. With K = U diag(lambda) U', R has the same eigenvectors, and
///
///     K R^-1/2 = U D U',   where D = diag(lambda / sqrt(the eigenvalues of R)).
///
/// So the correlations are the singular values of C = Dx Ux' Uy Dy, and each pair of singular
/// vectors says how to mix the damped principal components of the two views.
namespace kmlp::detail {

/// The principal components of one view, each multiplied by D_j / sqrt(lambda_j).
template <class T>
class CcaView {
 public:
  using Matrix = RowMatrix<T>;

  /// `damping(lambda_j)` gives D_j.
  CcaView(Components components, FunctionRef<double(double)> damping)
      : solution_(std::move(components.solution)),
        statistics_(std::move(components.statistics)),
        factors_(std::ssize(statistics_.eigenvalues)),
        damped_(principal_scores().transpose()) {
    // The scores on component j are sqrt(lambda_j) u_j / sqrt(w).
    const ColumnVector<T> roots = as_vector(statistics_.weights).cwiseSqrt();
    for (Index j = 0; j < factors_.size(); ++j) {
      const double lambda = statistics_.eigenvalues[j];
      factors_[j] = damping(lambda) / std::sqrt(lambda);
      damped_.row(j).array() *= factors_[j] * roots.array().transpose();
    }
  }

  /// D U'
  [[nodiscard]] const Matrix& damped() const { return damped_; }

  /// The training scores of the mixtures that are the rows of `mix`, up to a positive factor each.
  [[nodiscard]] Matrix scores(const Matrix& mix, FunctionRef<void()> check) const {
    return row_products<T>(principal_scores(), mix * factors_.asDiagonal(), check);
  }

  /// Those mixtures as kernel expansions, scaled so that their scores have the mean square 1.
  [[nodiscard]] DualSolution functions(Matrix mix, FunctionRef<void()> check) const {
    const double total_weight = as_vector(statistics_.weights).sum();
    const ColumnVector<T> norms =
        product(mix, damped_, check).rowwise().norm() / std::sqrt(total_weight);
    mix = norms.cwiseInverse().asDiagonal() * mix * factors_.asDiagonal();
    DualSolution result{solution_.rows, row_products<T>(solution_.coefficients, mix, check)};
    for (Index i = 0; i < mix.rows(); ++i)
      result.intercepts.push_back(mix.row(i).dot(as_vector(solution_.intercepts)));
    result.make_one_group();
    return result;
  }

 private:
  [[nodiscard]] Matrix principal_scores() const {
    return training_scores<T>(solution_.coefficients, statistics_);
  }
  [[nodiscard]] static auto as_vector(const std::vector<T>& values) {
    return Eigen::Map<const ColumnVector<T>>(values.data(), std::ssize(values));
  }

  DualSolution solution_;
  ComponentStatistics statistics_;
  ColumnVector<T> factors_;
  Matrix damped_;
};

/// Up to `count` pairs of functions, with the largest correlations.
template <class T>
[[nodiscard]] CcaFit correlate(const CcaView<T>& x, const CcaView<T>& y, Index count,
                               FunctionRef<void()> check) {
  // Squared correlations below this, or below this share of the largest, come from rounding.
  constexpr T absolute_rounding = 1e-26;
  constexpr T relative_rounding = 1e-13;

  // The eigenpairs of C C' are the squared singular values and the left singular vectors of C.
  const RowMatrix<T> c = row_products(x.damped(), y.damped(), check);
  const Eigenpairs<T> squares = all_eigenpairs(row_products(c, c, check), check);
  std::vector<double> correlations;
  for (Index j = 0; j < std::min(count, squares.values.size()); ++j) {
    const T square = squares.values[j];
    if (square > relative_rounding * squares.values[0] && square > absolute_rounding)
      correlations.push_back(std::min(1.0, std::sqrt(square)));
  }
  if (correlations.empty())
    throw NumericalError("the two views have no correlation above rounding");

  RowMatrix<T> left = squares.vectors.topRows(std::ssize(correlations));
  left = leading_signs(x.scores(left, check)).asDiagonal() * left;
  // A left singular vector times C is parallel to its right one.
  return {x.functions(left, check), y.functions(product(left, c, check), check), correlations};
}

}  // namespace kmlp::detail
