#pragma once
#include <algorithm>
#include <cmath>
#include <kmlp/classification/kernel_quadratic_bayes.hpp>
#include <limits>

// With the shares p of a class's rows, P = diag(p), and K~ and k~ the kernel's values about the
// class's mean, Woodbury's identity gives for B = s^2 I + P^1/2 K~ P^1/2:
//
//     squared Mahalanobis distance = (k~(x, x) - k~' P^1/2 B^-1 P^1/2 k~) / s^2
//     log det(covariance / s^2)    = log det(B / s^2)
namespace kmlp::detail {

template <class Real>
ClassGaussian<Real>::ClassGaussian(Index first, ColumnVector<Real> weights,
                                   const RowMatrix<Real>& k)
    : first_(first),
      log_weight_(std::log(weights.sum())),
      p_(weights / weights.sum()),
      k_p_(p_.size()) {
  for (Index i = 0; i < p_.size(); ++i) k_p_[i] = k.row(i).dot(p_);
  p_k_p_ = p_.dot(k_p_);
  variance_ = p_.dot(k.diagonal()) - p_k_p_;
}

template <class Real>
bool ClassGaussian<Real>::factor(const RowMatrix<Real>& k, Real noise,
                                 const extend::Workers& workers) {
  const ColumnVector<Real> root = p_.cwiseSqrt();
  const auto b = [&](Index i, Index j) {
    return root[i] * root[j] * (k(i, j) - k_p_[i] - k_p_[j] + p_k_p_) + (i == j ? noise : 0);
  };
  const auto found = extend::Cholesky<Real>::of(p_.size(), b, workers);
  if (!found) return false;
  noise_ = noise;
  factor_ = *found;
  log_determinant_ = factor_.log_determinant() - static_cast<Real>(p_.size()) * std::log(noise);
  return true;
}

template <class Real>
void ClassGaussian<Real>::distances(const extend::KernelRows& k, Real* out,
                                    const extend::Workers& workers) const {
  extend::ScratchMatrix centred(k.values.rows(), p_.size());
  for (Index row = 0; row < centred.rows(); ++row) {
    const auto values = k.values.row(row).segment(first_, p_.size());
    const Real to_mean = values.dot(p_);
    out[row] = k.diagonal[row] - 2 * to_mean + p_k_p_;
    centred.row(row) = (values.array() - k_p_.transpose().array() + (p_k_p_ - to_mean)) *
                       p_.transpose().array().sqrt();
  }
  factor_.whiten_in_place(centred.view(), workers);
  for (Index row = 0; row < centred.rows(); ++row)
    out[row] = (out[row] - centred.row(row).squaredNorm()) / noise_;
}

/// Leaving a row out takes a p d d' from the covariance, with d its offset from the mean and
/// a = 1 / (1 - p), and makes that offset a d. Sherman and Morrison's formula gives the rest.
template <class Real>
Real ClassGaussian<Real>::log_score_without(Index i, Real distance) const {
  constexpr Real least_rest = 1e-12;
  const Real a = 1 / std::max(1 - p_[i], least_rest);
  const Real rest = std::max(1 - a * p_[i] * distance, least_rest);
  return log_score(a * a * distance / rest + std::log(rest));
}

template <class Real>
void QuadraticBayesTrainer<Real>::Fitted::decision_values(const extend::KernelRows& k,
                                                          extend::MatrixSpan out) const {
  extend::ScratchMatrix scores(std::ssize(gaussians), out.rows());  // a row for each class
  for (Index c = 0; c < scores.rows(); ++c) {
    gaussians[c].distances(k, &scores(c, 0));
    for (Index i = 0; i < out.rows(); ++i) scores(c, i) = gaussians[c].log_score(scores(c, i));
  }
  if (out.cols() == 1) {
    out = (scores.row(1) - scores.row(0)).transpose();
    return;
  }
  out = scores.transpose();
  for (Index i = 0; i < out.rows(); ++i) {
    out.row(i).array() -= out.row(i).maxCoeff();
    out.row(i).array() -= std::log(out.row(i).array().exp().sum());
  }
}

template <class Real>
class QuadraticBayesSolver {
  using Fitted = typename QuadraticBayesTrainer<Real>::Fitted;

 public:
  /// `rows` are those that `model` describes, in its order.
  QuadraticBayesSolver(Fitted& model, const std::vector<Index>& rows,
                       const extend::TrainingSet& data)
      : model_(model), rows_(rows), data_(data) {
    std::vector<Index> sizes(model.classes.size());
    for (const int c : model.of_row) ++sizes[c];
    double squares = 0;
    for (const Index size : sizes) squares += static_cast<double>(size * size);
    extend::require_memory_for(2 * squares,
                               concat("KernelQuadraticBayes on ", rows.size(), " rows"),
                               "use a support vector machine, or NystroemRidgeClassifier");
    model.gaussians.clear();
    Index first = 0;
    for (const Index size : sizes) {
      const std::span<const Index> own = std::span(rows).subspan(first, size);
      matrices_.push_back(data.kernel_matrix().block(own, own));
      model.gaussians.emplace_back(
          first, Eigen::Map<const ColumnVector<Real>>(&model.weights[first], size),
          matrices_.back());
      first += size;
    }
  }

  void factor() {
    if (try_noise(model_.noise)) return;
    throw NumericalError("a class's covariance is singular at noise = ", model_.noise,
                         "; raise it, or use a kernel that is positive semi-definite");
  }

  /// It tries half powers of ten, down from the classes' mean variance, until three in a row are
  /// worse than the best.
  [[nodiscard]] Real choose_noise() {
    constexpr int most_trials = 15;
    constexpr int patience = 3;
    constexpr Index most_queries = 1000;
    const Index n = std::ssize(rows_);
    const Index queries = std::min(n, most_queries);
    std::vector<Index> positions;
    std::vector<Index> rows;
    ColumnVector<Real> diagonal(queries);
    for (Index q = 0; q < queries; ++q) {
      positions.push_back(q * n / queries);
      rows.push_back(rows_[positions.back()]);
      diagonal[q] = data_.kernel_matrix().diagonal(rows.back());
    }
    const RowMatrix<Real> values = data_.kernel_matrix().block(rows, rows_);
    const auto k = extend::KernelRows::of(values, diagonal);

    Real unit = 0;
    for (const auto& gaussian : model_.gaussians)
      unit += gaussian.variance() / static_cast<Real>(matrices_.size());
    if (unit <= data_.kernel_matrix().rounding() * k.diagonal.cwiseAbs().maxCoeff()) unit = 1;
    Real best = unit;
    Real least_error = std::numeric_limits<Real>::max();
    for (int trial = 0, misses = 0; trial < most_trials && misses < patience; ++trial) {
      data_.report_progress(static_cast<double>(trial) / (most_trials + 1));
      const Real noise = unit * std::pow(10, -0.5 * trial);
      if (!try_noise(noise)) break;
      const Real error = leave_one_out_error(k, positions);
      misses = error > least_error ? misses + 1 : 0;
      if (error >= least_error) continue;
      least_error = error;
      best = noise;
    }
    return best;
  }

 private:
  [[nodiscard]] bool try_noise(Real noise) {
    for (std::size_t c = 0; c < matrices_.size(); ++c) {
      if (!model_.gaussians[c].factor(matrices_[c], noise, data_)) return false;
    }
    return true;
  }

  /// The weight of the rows at these `positions` that a model without them would get wrong.
  [[nodiscard]] Real leave_one_out_error(const extend::KernelRows& k,
                                         const std::vector<Index>& positions) const {
    RowMatrix<Real> scores(k.values.rows(), std::ssize(matrices_));
    for (Index c = 0; c < scores.cols(); ++c) {
      const ClassGaussian<Real>& gaussian = model_.gaussians[c];
      ColumnVector<Real> distances(scores.rows());
      gaussian.distances(k, distances.data(), data_);
      for (Index q = 0; q < scores.rows(); ++q) {
        scores(q, c) =
            model_.of_row[positions[q]] == c
                ? gaussian.log_score_without(positions[q] - gaussian.first(), distances[q])
                : gaussian.log_score(distances[q]);
      }
    }
    const ColumnVector<int> winners = extend::winning_classes(model_.classes, scores);
    Real error = 0;
    for (Index q = 0; q < scores.rows(); ++q) {
      if (winners[q] != model_.classes[model_.of_row[positions[q]]])
        error += model_.weights[positions[q]];
    }
    return error;
  }

  Fitted& model_;
  const std::vector<Index>& rows_;
  const extend::TrainingSet& data_;
  std::vector<RowMatrix<Real>> matrices_;  ///< The kernel matrix of each class.
};

template <class Real>
auto QuadraticBayesTrainer<Real>::train(const Options& options, const extend::TrainingSet& data)
    -> extend::TrainingResult<Fitted> {
  const extend::Classes classes(data);
  Fitted fitted{.classes = classes.labels};
  std::vector<Index> rows;
  for (int c = 0; c < classes.count(); ++c) {
    for (std::size_t i = 0; i < classes.of_row.size(); ++i) {
      if (classes.of_row[i] != c) continue;
      rows.push_back(data.rows()[i]);
      fitted.of_row.push_back(c);
      fitted.weights.push_back(data.weights()[rows.back()]);
    }
  }
  QuadraticBayesSolver<Real> solver(fitted, rows, data);
  fitted.noise = options.noise ? *options.noise : solver.choose_noise();
  solver.factor();
  return {{rows}, {.iterations = 1}, std::move(fitted)};
}

template <class Real>
void QuadraticBayesTrainer<Real>::restore(Fitted& fitted, const extend::TrainingSet& kept) {
  QuadraticBayesSolver<Real>(fitted, kept.rows(), kept).factor();
}

template <class Real>
bool QuadraticBayesTrainer<Real>::accepts(const Fitted& fitted, const extend::Expansion& f) {
  std::vector<int> seen = fitted.of_row;
  seen.erase(std::unique(seen.begin(), seen.end()), seen.end());
  return extend::are_valid_classes(fitted.classes) && fitted.noise > 0 &&
         fitted.of_row.size() == f.rows.size() && fitted.weights.size() == f.rows.size() &&
         extend::are_positions(seen, fitted.classes.size()) &&
         seen.size() == fitted.classes.size() && std::is_sorted(seen.begin(), seen.end()) &&
         *std::min_element(fitted.weights.begin(), fitted.weights.end()) > 0;
}

}  // namespace kmlp::detail
