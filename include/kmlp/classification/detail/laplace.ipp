#pragma once
#include <algorithm>
#include <array>
#include <cmath>
#include <kmlp/classification/gaussian_process_classifier.hpp>
#include <kmlp/extend/minimize.hpp>

namespace kmlp::detail {

/// The factor of B = I + W^1/2 K W^1/2.
template <class Real>
[[nodiscard]] extend::Cholesky<Real> laplace_factor(const RowMatrix<Real>& k, const Real* root,
                                                    const extend::Workers& workers) {
  const auto b = [&](Index i, Index j) { return root[i] * k(i, j) * root[j] + (i == j ? 1 : 0); };
  if (const auto factor = extend::Cholesky<Real>::of(k.rows(), b, workers)) return *factor;
  throw NumericalError("the kernel is not positive semi-definite, as a Gaussian process needs");
}

/// The Laplace approximation for one latent function f = K a, with labels y of +1 and -1. The
/// letters are those of Rasmussen and Williams' algorithms 3.1 and 5.1. With pi = logistic(f) and
/// the sample weights w, the log likelihood has the gradient g and the negative Hessian W = w pi (1
/// - pi).
template <class Real>
class LaplacePosterior {
  using Vector = ColumnVector<Real>;
  using Matrix = RowMatrix<Real>;

 public:
  LaplacePosterior(Vector y, const Vector& weights, const extend::Workers& workers)
      : y_(std::move(y)),
        weights_(weights),
        workers_(workers),
        a_(Vector::Zero(y_.size())),
        f_(a_) {}

  /// Newton's method for the mode, from the last one unless 0 is better. Returns the log marginal
  /// likelihood.
  Real find_mode(const Matrix& k, Real tolerance) {
    constexpr int most_steps = 100;
    constexpr int most_halvings = 30;
    f_ = times(k, a_);
    if (const Vector zero = Vector::Zero(a_.size()); psi(a_, f_) < psi(zero, zero)) a_ = f_ = zero;
    for (int step = 0;; ++step) {
      pi_ = (1 + (-f_.array()).exp()).inverse();
      root_ = (weights_.array() * pi_.array() * (1 - pi_.array())).sqrt();
      factor_ = laplace_factor(k, root_.data(), workers_);
      // b = W f + g,  a = b - W^1/2 B^-1 W^1/2 K b
      const Vector g = weights_.array() * ((y_.array() + 1) / 2 - pi_.array());
      const Vector b = root_.cwiseAbs2().cwiseProduct(f_) + g;
      Vector a = b - root_.cwiseProduct(factor_.solve(root_.cwiseProduct(times(k, b))));
      Vector f = times(k, a);
      if ((f - f_).cwiseAbs().maxCoeff() <=
              tolerance * std::max(Real{1}, f.cwiseAbs().maxCoeff()) ||
          step == most_steps)
        break;
      // Rounding aside, a step that is short enough always gains.
      constexpr Real rounding = 1e-12;
      const Real least_psi = psi(a_, f_) - rounding * std::abs(psi(a_, f_));
      int halvings = 0;
      for (; halvings < most_halvings && psi(a, f) < least_psi; ++halvings) {
        a = (a + a_) / 2;
        f = (f + f_) / 2;
      }
      if (halvings == most_halvings) break;
      a_ = a;
      f_ = f;
    }
    return psi(a_, f_) - factor_.log_determinant() / 2;
  }

  /// Adds the derivatives of the log marginal likelihood by the elements of K. They are
  ///
  ///     (a a' - R) / 2 + u a',   with R = W^1/2 B^-1 W^1/2 and u = (I - R K) s,
  ///
  /// where s_i = -(1 - (B^-1)_ii) (1 - 2 pi_i) / 2 is the derivative by the mode, which moves with
  /// K.
  void add_derivatives(const Matrix& k, Matrix& sums) const {
    Matrix r = factor_.inverse(workers_);
    const Vector s = (r.diagonal().array() - 1) * (0.5 - pi_.array());
    const Vector u = s - root_.cwiseProduct(times(r, root_.cwiseProduct(times(k, s))));
    for (Index i = 0; i < r.rows(); ++i)
      sums.row(i) += (a_[i] / 2 + u[i]) * a_.transpose() -
                     root_[i] / 2 * r.row(i).cwiseProduct(root_.transpose());
  }

  [[nodiscard]] const Vector& coefficients() const { return a_; }
  [[nodiscard]] const Vector& root() const { return root_; }
  [[nodiscard]] const extend::Cholesky<Real>& factor() const { return factor_; }

 private:
  [[nodiscard]] static Vector times(const Matrix& a, const Vector& x) {
    Vector product(a.rows());
    for (Index i = 0; i < a.rows(); ++i) product[i] = a.row(i).dot(x);
    return product;
  }

  /// The log posterior up to a constant: -a'f / 2 - sum_i w_i ln(1 + exp(-y_i f_i)).
  [[nodiscard]] Real psi(const Vector& a, const Vector& f) const {
    Real sum = -a.dot(f) / 2;
    for (Index i = 0; i < f.size(); ++i)
      sum -=
          weights_[i] * (std::max(-y_[i] * f[i], Real{0}) + std::log1p(std::exp(-std::abs(f[i]))));
    return sum;
  }

  Vector y_;
  const Vector& weights_;
  const extend::Workers& workers_;
  Vector a_;
  Vector f_;
  Vector pi_;
  Vector root_;  ///< W^1/2
  extend::Cholesky<Real> factor_;
};

template <class Real>
auto LaplaceTrainer<Real>::train(const Options& options, const extend::TrainingSet& data,
                                 extend::LearnedKernel& kernel) -> extend::TrainingResult<Fitted> {
  // Of the latent values, relative to the largest.
  constexpr Real tolerance_while_learning = 1e-5;
  constexpr Real final_tolerance = 1e-9;
  const extend::Classes classes(data);
  const std::vector<Index>& rows = data.rows();
  const Index n = std::ssize(rows);
  const RowMatrix<Real> targets = extend::one_against_rest(data, classes.labels);
  const Index latents = targets.cols();
  extend::require_memory_for((4.5 + 0.5 * static_cast<double>(latents)) * std::pow(n, 2),
                             concat("GaussianProcessClassifier on ", n, " rows"),
                             "use Calibrated around a support vector machine");
  ColumnVector<Real> weights(n);
  for (Index i = 0; i < n; ++i) weights[i] = data.weights()[rows[i]];
  std::vector<LaplacePosterior<Real>> posteriors;
  for (Index c = 0; c < latents; ++c) {
    ColumnVector<Real> y(n);
    for (Index i = 0; i < n; ++i) y[i] = targets(rows[i], c);
    posteriors.emplace_back(std::move(y), weights, data);
  }

  FitReport report;
  if (kernel.theta().size() > 0) {
    const auto loss = [&](const ColumnVector<Real>& theta, ColumnVector<Real>& gradient) {
      kernel.set_theta(theta);
      const RowMatrix<Real> k = data.kernel_matrix().block(rows, rows);
      RowMatrix<Real> derivatives = RowMatrix<Real>::Zero(n, n);
      Real log_likelihood = 0;
      for (LaplacePosterior<Real>& posterior : posteriors) {
        log_likelihood += posterior.find_mode(k, tolerance_while_learning);
        posterior.add_derivatives(k, derivatives);
      }
      gradient = -kernel.gradient(rows, rows, derivatives);
      return -log_likelihood;
    };
    const auto best = extend::minimize(loss, kernel.theta(),
                                       {.tolerance = options.tolerance,
                                        .least_decrease = options.tolerance,
                                        .max_iterations = options.max_iterations,
                                        .longest_step = 3},
                                       data);
    kernel.set_theta(best.x);
    report = best.report;
  }

  const RowMatrix<Real> k = data.kernel_matrix().block(rows, rows);
  Fitted fitted{classes.labels, RowMatrix<Real>(latents, n), RowMatrix<Real>(latents, n)};
  report.objective = 0;
  for (Index c = 0; c < latents; ++c) {
    report.objective -= posteriors[c].find_mode(k, final_tolerance);
    fitted.coefficients.row(c) = posteriors[c].coefficients();
    fitted.roots.row(c) = posteriors[c].root();
    fitted.factors.push_back(posteriors[c].factor());
  }
  extend::Expansion means{rows, fitted.coefficients.transpose()};
  return {std::move(means), report, std::move(fitted)};
}

template <class Real>
void LaplaceTrainer<Real>::restore(Fitted& fitted, const extend::TrainingSet& kept) {
  const RowMatrix<Real> k = kept.kernel_matrix().block(kept.rows(), kept.rows());
  fitted.factors.clear();
  for (Index c = 0; c < fitted.roots.rows(); ++c)
    fitted.factors.push_back(laplace_factor(k, &fitted.roots(c, 0), kept));
}

/// k(x, x) - |L^-1 W^1/2 k|^2
template <class Real>
void LaplaceTrainer<Real>::Fitted::variances(const extend::KernelRows& k,
                                             extend::MatrixSpan out) const {
  extend::ScratchMatrix v(k.values.rows(), k.values.cols());
  for (Index c = 0; c < roots.rows(); ++c) {
    for (Index row = 0; row < v.rows(); ++row)
      v.row(row) = k.values.row(row).cwiseProduct(roots.row(c));
    factors[c].whiten_in_place(v.view());
    for (Index row = 0; row < v.rows(); ++row)
      out(row, c) = std::max(k.diagonal[row] - v.row(row).squaredNorm(), 0.0);
  }
}

/// The mean of the logistic function under a normal distribution. Williams and Barber (1998) write
/// that function as a sum of five error functions, whose means are known.
template <class Real>
[[nodiscard]] Real mean_of_logistic(Real mean, Real variance) {
  constexpr std::array<Real, 5> slopes{0.41, 0.4, 0.37, 0.44, 0.39};
  constexpr std::array<Real, 5> weights{-1854.8214151, 3516.89893646, 221.29346712, 128.12323805,
                                        -2010.49422654};
  constexpr Real least = 1e-9;  // The sum strays a little beyond 0 and 1 in its tails.
  Real p = 0;
  for (std::size_t i = 0; i < slopes.size(); ++i)
    p += weights[i] *
         (1 + std::erf(slopes[i] * mean / std::sqrt(1 + 2 * slopes[i] * slopes[i] * variance))) / 2;
  return std::clamp(p, least, 1 - least);
}

template <class Real>
void LaplaceTrainer<Real>::Fitted::probabilities(const extend::KernelRows& k,
                                                 extend::MatrixSpan p) const {
  extend::ScratchMatrix spreads(p.rows(), roots.rows());
  variances(k, spreads.view());
  const Index skipped = p.cols() - spreads.cols();  // The first of two classes has no function.
  for (Index row = 0; row < p.rows(); ++row) {
    for (Index c = 0; c < spreads.cols(); ++c)
      p(row, skipped + c) =
          mean_of_logistic(k.values.row(row).dot(coefficients.row(c)), spreads(row, c));
    if (skipped > 0) p(row, 0) = 1 - p(row, 1);
    p.row(row) /= p.row(row).sum();
  }
}

}  // namespace kmlp::detail
