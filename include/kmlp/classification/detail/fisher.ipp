#pragma once
#include <cmath>
#include <kmlp/classification/kernel_fisher.hpp>
#include <kmlp/extend/linear_algebra.hpp>

namespace kmlp::detail {

/// Fisher's discriminant on the rows of the kernel matrix K as features. With m_c the mean row of
/// class c, M the scatter of those means and N that of the rows about them, the directions solve
///
///     M a = ratio (N + mu I) a.
///
/// They lie in the span of the ridge regression of the class indicators on those features (Hastie,
/// Buja and Tibshirani, 1995). So one linear solve leaves an eigenproblem of classes - 1 rows.
template <class Real>
class FisherSolver {
  using Matrix = RowMatrix<Real>;
  using Vector = ColumnVector<Real>;
  using Result = extend::TrainingResult<typename FisherTrainer<Real>::Fitted>;

 public:
  explicit FisherSolver(const extend::TrainingSet& data)
      : data_(data), classes_(data), priors_(classes_.count()) {
    for (Index c = 0; c < priors_.size(); ++c) priors_[c] = classes_.weights[c] / total_;
  }

  [[nodiscard]] Result solve(std::optional<double> mu) const {
    const std::vector<Index>& rows = data_.rows();
    const auto n = static_cast<double>(rows.size());
    extend::require_memory_for(2.5 * n * n, concat("KernelFisher on ", rows.size(), " rows"),
                               "use NystroemRidgeClassifier, or put Nystroem features before it");
    // Centring the features changes no scatter, and keeps their products small.
    Matrix k = data_.kernel_matrix().block(rows, rows);
    const Vector centre = weighted_mean(k);
    // A row of weight w stands for w equal features, which act as one that is sqrt(w) times as
    // large.
    Vector roots(k.cols());
    for (Index j = 0; j < roots.size(); ++j) roots[j] = std::sqrt(data_.weights()[rows[j]]);
    for (auto row : k.rowwise()) row = (row - centre.transpose()).cwiseProduct(roots.transpose());

    // B = C'K, from the dual coefficients C of the ridge regression. A row of B is a direction.
    const Matrix indicators =
        extend::one_against_rest(data_, classes_.labels).leftCols(classes_.count() - 1);
    const extend::RidgeSolution ridge =
        data_.solve_ridge(indicators, mu, /*intercept*/ true, extend::own_products(k, data_));
    Matrix b = Matrix::Zero(indicators.cols(), k.cols());
    for (Index i = 0; i < k.rows(); ++i) {
      for (Index j = 0; j < b.rows(); ++j)
        b.row(j) += ridge.expansion.coefficients(i, j) * k.row(i);
    }

    // The two scatters within that span, from the projections Z = K B'
    Matrix z = extend::row_products(k, b, data_);
    const Matrix means = class_means(z);
    for (Index i = 0; i < z.rows(); ++i)
      z.row(i) = roots[i] * (z.row(i) - means.row(classes_.of_row[i]));
    const Matrix within =
        (products_of_columns(z) + ridge.lambda * extend::own_products(b)) / total_;
    const Matrix whitening = inverse_root(within);
    const Matrix whitened_means = extend::row_products(means, whitening);
    const auto [ratios, rotation] =
        extend::eigenpairs(products_of_columns(priors_.cwiseSqrt().asDiagonal() * whitened_means));

    Result result = discriminant(times(times(rotation, whitening), b) * roots.asDiagonal(),
                                 extend::row_products(whitened_means, rotation), ratios, centre);
    result.report = ridge.report;
    result.report.objective = -ratios.sum();
    result.fitted_values.mu = ridge.lambda;
    return result;
  }

 private:
  [[nodiscard]] static Matrix times(const Matrix& a, const Matrix& b) {
    return extend::row_products(a, Matrix(b.transpose()));
  }
  [[nodiscard]] static Matrix products_of_columns(const Matrix& a) {
    return extend::own_products(Matrix(a.transpose()));
  }

  [[nodiscard]] Vector weighted_mean(const Matrix& rows) const {
    Vector mean = Vector::Zero(rows.cols());
    for (Index i = 0; i < rows.rows(); ++i)
      mean += data_.weights()[data_.rows()[i]] / total_ * rows.row(i).transpose();
    return mean;
  }

  [[nodiscard]] Matrix class_means(const Matrix& z) const {
    Matrix means = Matrix::Zero(classes_.count(), z.cols());
    for (Index i = 0; i < z.rows(); ++i) {
      const int c = classes_.of_row[i];
      means.row(c) += data_.weights()[data_.rows()[i]] / classes_.weights[c] * z.row(i);
    }
    return means;
  }

  /// The rows T with T S T' = I. Where the features span too few dimensions, there are fewer.
  [[nodiscard]] static Matrix inverse_root(const Matrix& s) {
    constexpr Real least_share = 1e-11;
    const auto [values, vectors] = extend::eigenpairs(s);
    const Index rank = (values.array() > least_share * values[0]).count();
    if (rank == 0) throw NumericalError("the classes have the same mean in the kernel's eyes");
    return values.head(rank).cwiseSqrt().cwiseInverse().asDiagonal() * vectors.topRows(rank);
  }

  /// In the projections z, each class is normal about its mean m_c with the covariance I. So its
  /// log posterior is s_c = m_c . z - |m_c|^2 / 2 + ln prior_c, up to a constant.
  [[nodiscard]] Result discriminant(Matrix directions, Matrix means, const Vector& ratios,
                                    const Vector& centre) const {
    for (Index j = 0; j < means.cols(); ++j) {
      if (means(means.rows() - 1, j) >= 0) continue;
      means.col(j) *= -1;
      directions.row(j) *= -1;
    }
    Vector origin = priors_.array().log() - means.rowwise().squaredNorm().array() / 2;
    // The columns of the means are orthogonal under the priors, which gives z back from s.
    Matrix a = ratios.cwiseInverse().asDiagonal() * means.transpose() * priors_.asDiagonal();
    if (classes_.count() == 2) {
      means = Matrix(means.row(1) - means.row(0));
      origin = Vector::Constant(1, origin[1] - origin[0]).eval();
      a = means.cwiseInverse();
    }
    Result result{.expansion = {data_.rows(), times(means, directions).transpose()},
                  .fitted_values = {.classes = classes_.labels,
                                    .ratios = {ratios.data(), ratios.data() + ratios.size()},
                                    .a = a,
                                    .origin = origin}};
    for (Index c = 0; c < origin.size(); ++c)
      result.expansion.intercepts.push_back(origin[c] -
                                            result.expansion.coefficients.col(c).dot(centre));
    return result;
  }

  const extend::TrainingSet& data_;
  extend::Classes classes_;
  Real total_ = data_.weights().total(data_.kernel_matrix().size());
  Vector priors_;
};

template <class Real>
auto FisherTrainer<Real>::train(const Options& options, const extend::TrainingSet& data)
    -> extend::TrainingResult<Fitted> {
  return FisherSolver<Real>(data).solve(options.mu);
}

template <class Real>
RowMatrix<Real> FisherTrainer<Real>::Fitted::project(RowMatrix<Real> s) const {
  s.rowwise() -= origin.transpose();
  return extend::row_products(s, a);
}

}  // namespace kmlp::detail
