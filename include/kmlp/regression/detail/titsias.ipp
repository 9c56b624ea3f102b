#pragma once
#include <algorithm>
#include <cmath>
#include <kmlp/extend/minimize.hpp>
#include <kmlp/extend/random.hpp>
#include <kmlp/regression/sparse_gaussian_process.hpp>
#include <numbers>

namespace kmlp::detail {

/// Titsias's bound F for n rows with the weights W, m inducing rows, and the noise variance s^2:
///
///     K_mm = L L'      V = L^-1 K_mn      B = I + V W V' / s^2      beta = B^-1 V W y / s^2
///
///     F = log N(y | 0, V'V + s^2 W^-1) - trace(W (K_nn - V'V)) / (2 s^2)
///
/// The posterior mean has the coefficients alpha = L'^-1 beta. K_nm is computed a block at a time.
template <class Real>
class TitsiasBound {
  using Matrix = RowMatrix<Real>;
  using Vector = ColumnVector<Real>;
  using Rows = std::span<const Index>;

 public:
  /// The jitter starts at `relative_jitter` times the mean of K_mm's diagonal.
  TitsiasBound(const extend::TrainingSet& data, Rows rows, Rows inducing, Real noise,
               Real relative_jitter)
      : data_(data), rows_(rows), inducing_(inducing), m_(std::ssize(inducing)), noise_(noise) {
    factor_prior(relative_jitter);
    b_ = Matrix::Zero(m_, m_);
    Vector c = Vector::Zero(m_);  // V W y
    Real squares = 0;             // y'W y
    Real log_weights = 0;
    for_each_block([&](Rows block) {
      Matrix v = l_.whiten(data.kernel_matrix().block(block, inducing), data);
      for (Index i = 0; i < v.rows(); ++i) {
        const Real w = data.weights()[block[i]];
        const Real y = data.targets()(block[i], 0);
        c += w * y * v.row(i).transpose();
        squares += w * y * y;
        log_weights += std::log(w);
        unexplained_ += w * (data.kernel_matrix().diagonal(block[i]) - v.row(i).squaredNorm());
        v.row(i) *= std::sqrt(w / noise);
      }
      b_ += extend::own_products(Matrix(v.transpose()), data);
    });
    b_.diagonal().array() += 1;
    const auto factor = extend::Cholesky<Real>::of(m_, b_, data);
    if (!factor) throw NumericalError("the noise ", noise, " is too small for this kernel");
    b_factor_ = *factor;
    const Vector beta = b_factor_.solve(c) / noise;
    // The rows of U = L'^-1 are the columns of L^-1.
    u_ = l_.whiten(Matrix::Identity(m_, m_), data);
    alpha_ = extend::row_products(u_, Matrix(beta.transpose()));
    value_ = -(n() * std::log(2 * std::numbers::pi * noise) - log_weights +
               b_factor_.log_determinant() + (squares - c.dot(beta) + unexplained_) / noise) /
             2;
  }

  [[nodiscard]] Real value() const { return value_; }

  /// By the kernel's theta, and last by ln s^2. With the residuals r = y - K_nm alpha:
  ///
  ///     dF/dK_nm = W (K_nm U (I - B^-1) U' + r alpha') / s^2        dF/dK_ii = -w_i / (2 s^2)
  ///     dF/dK_mm = -(U (B - 2 I + B^-1) U' + alpha alpha') / 2
  [[nodiscard]] Vector gradient(extend::LearnedKernel& kernel) const {
    const auto sandwich = [&](const Matrix& middle) {
      return extend::row_products(extend::row_products(u_, middle, data_), u_, data_);
    };
    const Matrix b_inverse = b_factor_.inverse(data_);
    const Matrix e = sandwich(Matrix::Identity(m_, m_) - b_inverse);
    Matrix by_prior = sandwich(b_ - Matrix::Identity(m_, m_)) - e;
    for (Index j = 0; j < m_; ++j) by_prior.row(j) += alpha_[j] * alpha_.transpose();
    Vector by_theta = -kernel.gradient(inducing_, inducing_, by_prior) / 2;

    Real squared_residuals = 0;
    for_each_block([&](Rows block) {
      const Matrix k = data_.kernel_matrix().block(block, inducing_);
      Matrix by_block = extend::row_products(k, e, data_);
      for (Index i = 0; i < k.rows(); ++i) {
        const Real w = data_.weights()[block[i]];
        const Real r = data_.targets()(block[i], 0) - k.row(i).dot(alpha_);
        squared_residuals += w * r * r;
        by_block.row(i) = w / noise_ * (by_block.row(i) + r * alpha_.transpose());
      }
      by_theta += kernel.gradient(block, inducing_, by_block);
    });
    Vector by_diagonal(std::ssize(rows_));
    for (Index i = 0; i < by_diagonal.size(); ++i)
      by_diagonal[i] = -data_.weights()[rows_[i]] / (2 * noise_);

    Vector all(by_theta.size() + 1);
    all.head(by_theta.size()) = by_theta + kernel.diagonal_gradient(rows_, by_diagonal);
    all[by_theta.size()] = (static_cast<Real>(m_) - n() - b_inverse.trace() +
                            (squared_residuals + unexplained_) / noise_) /
                           2;
    return all;
  }

  [[nodiscard]] extend::TrainingResult<typename TitsiasTrainer<Real>::Fitted> result(
      FitReport report) const {
    report.objective = -value_;
    std::vector<double> lower;
    for (Index i = 0; i < m_; ++i) lower.insert(lower.end(), &b_(i, 0), &b_(i, i) + 1);
    return {{{inducing_.begin(), inducing_.end()}, alpha_},
            report,
            {noise_, jitter_, std::move(lower), l_, b_factor_}};
  }

  [[nodiscard]] static std::optional<extend::Cholesky<Real>> prior_factor(
      const Matrix& k, Real jitter, const extend::Workers& workers) {
    return extend::Cholesky<Real>::of(
        k.rows(), [&](Index i, Index j) { return k(i, j) + (i == j ? jitter : 0); }, workers);
  }

 private:
  [[nodiscard]] Real n() const { return static_cast<Real>(rows_.size()); }

  void for_each_block(const auto& action) const {
    constexpr std::size_t rows_at_once = 512;
    for (std::size_t first = 0; first < rows_.size(); first += rows_at_once)
      action(rows_.subspan(first, std::min(rows_at_once, rows_.size() - first)));
  }

  void factor_prior(Real relative_jitter) {
    constexpr Real most_relative_jitter = 1e-3;
    const Matrix k = data_.kernel_matrix().block(inducing_, inducing_);
    for (; relative_jitter < most_relative_jitter; relative_jitter *= 10) {
      jitter_ = relative_jitter * k.diagonal().mean();
      const auto factor = prior_factor(k, jitter_, data_);
      if (!factor) continue;
      l_ = *factor;
      return;
    }
    throw NumericalError("the kernel is not positive semi-definite, as a Gaussian process needs");
  }

  const extend::TrainingSet& data_;
  Rows rows_;
  Rows inducing_;
  Index m_;
  Real noise_;
  Real jitter_ = 0;
  Real unexplained_ = 0;  ///< trace(W (K_nn - V'V))
  Real value_ = 0;
  extend::Cholesky<Real> l_;
  extend::Cholesky<Real> b_factor_;
  Matrix b_;
  Matrix u_;
  Vector alpha_;
};

/// Learns the kernel's parameters and the noise in up to three stages: on a sample with few
/// inducing rows, on that sample with all of them, and on all rows.
template <class Real>
class TitsiasLearner {
  using Vector = ColumnVector<Real>;
  using Rows = std::span<const Index>;

 public:
  TitsiasLearner(const SparseGaussianProcessOptions& options, const extend::TrainingSet& data,
                 extend::LearnedKernel& kernel)
      : options_(options), data_(data), kernel_(kernel), shuffled_(data.rows()) {
    extend::Random{options.seed}.shuffle(shuffled_);
    Real mean_square = 0;
    for (const Index row : data.rows())
      mean_square += data.weights()[row] * std::pow(data.targets()(row, 0), 2);
    mean_square = mean_square > 0 ? mean_square / data.weights().total(data.targets().rows()) : 1;
    // The prior starts with the size of the targets, and the noise with a tenth of it.
    constexpr Real first_noise = 0.1;
    constexpr Real least_noise = 1e-6;  // Without it, exact targets would make B singular.
    noise_floor_ = least_noise * mean_square;
    noise_ = options.noise.value_or(first_noise * mean_square);
    Vector theta = kernel.theta();
    const std::vector<std::string> paths = kernel.paths();
    for (Index i = 0; i < theta.size(); ++i) {
      if (paths[i] == "factor") theta[i] += std::log(mean_square);
    }
    kernel.set_theta(theta);
  }

  [[nodiscard]] extend::TrainingResult<typename TitsiasTrainer<Real>::Fitted> learn() {
    constexpr Real final_jitter = 1e-12;
    constexpr Index pilot_inducing = 300;
    constexpr Index pilot_rows = 4096;
    constexpr double share_of_pilot = 0.2;
    const Index m = std::min<Index>(options_.inducing, std::ssize(shuffled_));
    extend::require_memory_for(8 * std::pow(m, 2),
                               concat("SparseGaussianProcess with ", m, " inducing rows"),
                               "lower the option `inducing`");
    FitReport report;
    if (kernel_.theta().size() > 0 || !options_.noise) {
      const Rows sample = Rows(shuffled_).first(std::min(pilot_rows, std::ssize(shuffled_)));
      if (m > pilot_inducing)
        static_cast<void>(maximize(sample, choose_inducing(pilot_inducing), 0, share_of_pilot));
      inducing_ = choose_inducing(m);
      if (std::ssize(shuffled_) > 2 * pilot_rows) {
        static_cast<void>(maximize(sample, inducing_, share_of_pilot, 2 * share_of_pilot));
        inducing_ = choose_inducing(m);
      }
      report = maximize(data_.rows(), inducing_, 2 * share_of_pilot, 1);
    } else {
      inducing_ = choose_inducing(m);
    }
    return TitsiasBound<Real>(data_, data_.rows(), inducing_, noise_, final_jitter).result(report);
  }

 private:
  /// Randomly pivoted Cholesky (Chen, Epperly, Tropp and Webber, 2022), a batch at a time. Each
  /// batch is drawn from fresh candidates, in proportion to the variance that the rows so far leave
  /// them.
  [[nodiscard]] std::vector<Index> choose_inducing(Index m) const {
    constexpr Index batches = 10;
    constexpr Index candidates_per_pick = 16;
    constexpr Real relative_jitter = 1e-8;
    if (m == std::ssize(shuffled_)) return data_.rows();
    extend::Random random{options_.seed};
    std::vector<Index> others = shuffled_;
    std::vector<Index> chosen;
    for (Index batch = 1; batch <= batches; ++batch) {
      const Index picks = m * batch / batches - std::ssize(chosen);
      random.shuffle(others);
      const std::vector<Index> candidates(
          others.begin(),
          others.begin() + std::min(candidates_per_pick * picks, std::ssize(others)));
      Vector variances(std::ssize(candidates));
      for (Index i = 0; i < variances.size(); ++i)
        variances[i] = data_.kernel_matrix().diagonal(candidates[i]);
      const RowMatrix<Real> k = data_.kernel_matrix().block(chosen, chosen);
      if (!chosen.empty()) {
        if (const auto l =
                TitsiasBound<Real>::prior_factor(k, relative_jitter * k.diagonal().mean(), data_))
          variances -= l->whiten(data_.kernel_matrix().block(candidates, chosen), data_)
                           .rowwise()
                           .squaredNorm();
      }
      // The largest of variance / exponential noise are a weighted draw without replacement.
      std::vector<std::pair<Real, Index>> keys;
      for (Index i = 0; i < variances.size(); ++i)
        keys.emplace_back(
            data_.weights()[candidates[i]] * variances[i] / std::log1p(-random.uniform(1e-12, 1)),
            candidates[i]);
      std::sort(keys.begin(), keys.end());
      for (Index i = 0; i < picks; ++i) {
        chosen.push_back(keys[i].second);
        others.erase(std::find(others.begin(), others.end(), keys[i].second));
      }
    }
    std::sort(chosen.begin(), chosen.end());
    return chosen;
  }

  /// x is theta, and last ln(noise - floor). The loss is -F / n.
  FitReport maximize(Rows rows, Rows inducing, double from, double to) {
    constexpr Real jitter = 1e-8;  // Less would let rounding swamp the gradient.
    const Index size = kernel_.theta().size();
    const auto move_to = [&](const Vector& x) {
      kernel_.set_theta(x.head(size));
      if (!options_.noise) noise_ = noise_floor_ + std::exp(x[size]);
    };
    const auto n = static_cast<Real>(rows.size());
    const auto loss = [&](const Vector& x, Vector& gradient) {
      move_to(x);
      const TitsiasBound<Real> bound(data_, rows, inducing, noise_, jitter);
      gradient = -bound.gradient(kernel_) / n;
      gradient[size] *= options_.noise ? 0 : 1 - noise_floor_ / noise_;
      return -bound.value() / n;
    };
    Vector start(size + 1);
    start.head(size) = kernel_.theta();
    start[size] = std::log(std::max(noise_ - noise_floor_, noise_floor_));
    const auto best = extend::minimize(loss, start,
                                       {.tolerance = options_.tolerance,
                                        .least_decrease = options_.tolerance,
                                        .max_iterations = options_.max_iterations,
                                        .longest_step = 2,
                                        .from = from,
                                        .to = to},
                                       data_);
    move_to(best.x);
    return best.report;
  }

  const SparseGaussianProcessOptions& options_;
  const extend::TrainingSet& data_;
  extend::LearnedKernel& kernel_;
  std::vector<Index> shuffled_;
  std::vector<Index> inducing_;
  Real noise_floor_ = 0;
  Real noise_ = 0;
};

template <class Real>
auto TitsiasTrainer<Real>::train(const Options& options, const extend::TrainingSet& data,
                                 extend::LearnedKernel& kernel) -> extend::TrainingResult<Fitted> {
  return TitsiasLearner<Real>(options, data, kernel).learn();
}

template <class Real>
void TitsiasTrainer<Real>::restore(Fitted& fitted, const extend::TrainingSet& kept) {
  const auto prior = TitsiasBound<Real>::prior_factor(
      kept.kernel_matrix().block(kept.rows(), kept.rows()), fitted.jitter, kept);
  const auto posterior = extend::Cholesky<Real>::of(
      std::ssize(kept.rows()), [&](Index i, Index j) { return fitted.b[i * (i + 1) / 2 + j]; },
      kept);
  if (!prior || !posterior) throw NumericalError("the saved posterior is not positive definite");
  fitted.prior_factor = *prior;
  fitted.posterior_factor = *posterior;
}

/// k(x, x) - v'v + v' B^-1 v, with v = L^-1 k
template <class Real>
void TitsiasTrainer<Real>::Fitted::deviations(const extend::KernelRows& k, double added,
                                              extend::MatrixSpan out) const {
  extend::ScratchMatrix v(k.values.rows(), k.values.cols());
  std::copy_n(k.values.data(), v.size(), v.data());
  prior_factor.whiten_in_place(v.view());
  for (Index row = 0; row < v.rows(); ++row)
    out(row, 0) = std::max(k.diagonal[row] - v.row(row).squaredNorm(), 0.0);
  posterior_factor.whiten_in_place(v.view());
  for (Index row = 0; row < v.rows(); ++row)
    out(row, 0) = std::sqrt(out(row, 0) + v.row(row).squaredNorm() + added);
}

}  // namespace kmlp::detail
