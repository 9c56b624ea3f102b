#pragma once
#include <algorithm>
#include <cmath>
#include <kmlp/decomposition/detail/components.hpp>
#include <kmlp/detail/gram/matrix.hpp>
#include <kmlp/detail/gram/product.hpp>
#include <kmlp/detail/linalg/lanczos.hpp>
#include <kmlp/detail/util/heartbeat.hpp>
#include <limits>
#include <utility>
#include <vector>

namespace kmlp::detail {

/// For each column, the sign of its element of largest magnitude.
template <class T>
[[nodiscard]] ColumnVector<T> leading_signs(const RowMatrix<T>& scores) {
  ColumnVector<T> signs = ColumnVector<T>::Zero(scores.cols());
  for (Index i = 0; i < scores.rows(); ++i) {
    for (Index j = 0; j < scores.cols(); ++j) {
      if (std::abs(scores(i, j)) > std::abs(signs[j])) signs[j] = scores(i, j);
    }
  }
  for (Index j = 0; j < signs.size(); ++j) signs[j] = signs[j] < 0 ? -1 : 1;
  return signs;
}

/// Kernel PCA (Schölkopf, Smola and Müller, 1998) with sample weights w. It uses
///
///     p = w / sum(w)       the rows' shares of the weight
///     H = I - 1 p'         which centres the rows in feature space
///     S = diag(sqrt(w))
///
/// Each eigenpair (lambda, u) of S H K H' S gives a component with the coefficients
/// c = H' S u / sqrt(lambda). They sum to 0, so the projection of x on it is an ordinary kernel
/// expansion, sum_i c_i k(x_i, x) - p'K c.
template <class Scalar>
class ComponentFinder {
  using T = Wide<Scalar>;
  using Matrix = RowMatrix<T>;

 public:
  ComponentFinder(const GramSource<Scalar>& gram, const SampleWeights& weights, ThreadTeam& team,
                  const Heartbeat& check)
      : gram_(gram),
        team_(team),
        check_(check),
        rows_(weights.positive_rows(gram.size())),
        s_(size()),
        p_(size()) {
    const double total = weights.total(gram.size());
    for (Index i = 0; i < size(); ++i) {
      const double w = weights[rows_[i]];
      const Scalar k_ii = gram.diagonal(rows_[i]);
      weights_.push_back(w);
      s_[i] = std::sqrt(w);
      p_[i] = w / total;
      uncentred_trace_ += w * k_ii;
      rounding_ += w * std::abs(k_ii) * std::numeric_limits<Scalar>::epsilon();
    }
  }

  /// Up to `count` leading components. Throws `NumericalError` if there is none.
  [[nodiscard]] Components find(Index count) const {
    // Lanczos is the faster way for few components of many rows.
    constexpr Index least_rows = 200;
    constexpr Index least_rows_per_component = 20;
    count = std::min(count, size());
    const auto [pairs, p_k] = size() > std::max(least_rows, least_rows_per_component * count)
                                  ? by_lanczos(count)
                                  : by_whole_matrix();

    ComponentStatistics statistics{.weights = weights_, .mean_kernel = p_k.dot(p_)};
    // trace(S H K H' S) = sum_i w_i K_ii - sum(w) p'K p
    statistics.trace = uncentred_trace_ - s_.squaredNorm() * statistics.mean_kernel;
    // An eigenvalue must stand out from the errors of the kernel values and of the eigensolver.
    const double least = std::max(4 * rounding_, 1e-12 * pairs.values[0]);
    for (Index j = 0; j < count; ++j) {
      auto& list = pairs.values[j] > least ? statistics.eigenvalues : statistics.dropped;
      list.push_back(pairs.values[j]);
    }
    const Index kept = std::ssize(statistics.eigenvalues);
    if (kept == 0) {
      throw NumericalError(
          "no eigenvalue is above rounding: the rows do not differ in the kernel's eyes, or the "
          "kernel is not positive semi-definite");
    }

    // c = H' S u / sqrt(lambda),  b = -p'K c
    Matrix c = times_ht_s(pairs.vectors.topRows(kept)).transpose();
    const ColumnVector<T> signs = leading_signs(training_scores(c, statistics));
    std::vector<double> b;
    for (Index j = 0; j < kept; ++j) {
      c.col(j) *= signs[j] / std::sqrt(statistics.eigenvalues[j]);
      b.push_back(-c.col(j).dot(p_k));
    }
    Components result{{rows_, std::move(c), std::move(b)}, std::move(statistics)};
    result.solution.make_one_group();
    return result;
  }

 private:
  struct Eigensystem {
    Eigenpairs<T> pairs;       ///< Of S H K H' S.
    Eigen::RowVectorX<T> p_k;  ///< p'K, the weighted mean of the rows of K.
  };

  [[nodiscard]] Eigensystem by_whole_matrix() const {
    require_kernel_matrix(size(), 4 * sizeof(double));
    Matrix k = kernel_block(*gram_.columns(rows_), rows_, team_, check_);
    const Matrix p_k = product<T>(p_, k);
    const Matrix centred = times_s_h(times_s_h(std::move(k)).transpose());
    check_.report(0, 0, 0.1);
    return {all_eigenpairs(centred, check_), p_k};
  }

  [[nodiscard]] Eigensystem by_lanczos(Index count) const {
    constexpr T relative_residual = std::same_as<Scalar, float> ? 1e-6 : 1e-10;
    const KernelProduct<Scalar> k(gram_, rows_, team_, check_);
    Eigensystem result;
    Index passes = 0;
    const auto multiply = [&](const Matrix& block) {
      Matrix v = times_ht_s(block);
      // The first pass also takes p along, which gives p'K.
      if (passes == 0) {
        v.conservativeResize(block.rows() + 1, size());
        v.bottomRows(1) = p_;
      }
      const Matrix v_k = k.times(v, check_);
      if (passes == 0) result.p_k = v_k.bottomRows(1);
      ++passes;
      // There are about ten passes, so each counts as a quarter of what is left.
      check_.report(passes, 0, 1 - std::pow(0.75, passes));
      return times_s_h(v_k.topRows(block.rows()));
    };
    result.pairs = BlockLanczos<T>::largest(
        multiply, size(), count, {.relative = relative_residual, .absolute = rounding_}, check_);
    return result;
  }

  /// H' S v = S v - p (1'S v), for each row v.
  [[nodiscard]] Matrix times_ht_s(Matrix v) const {
    for (Index i = 0; i < v.rows(); ++i) {
      v.row(i).array() *= s_.array();
      v.row(i) -= v.row(i).sum() * p_;
    }
    return v;
  }

  /// S H v = S (v - p'v), for each row v.
  [[nodiscard]] Matrix times_s_h(Matrix v) const {
    for (Index i = 0; i < v.rows(); ++i)
      v.row(i) = (v.row(i).array() - v.row(i).dot(p_)) * s_.array();
    return v;
  }

  [[nodiscard]] Index size() const { return std::ssize(rows_); }

  const GramSource<Scalar>& gram_;
  ThreadTeam& team_;
  const Heartbeat& check_;
  std::vector<Index> rows_;  ///< Those of positive weight.
  std::vector<double> weights_;
  Eigen::RowVectorX<T> s_;  ///< The diagonal of S.
  Eigen::RowVectorX<T> p_;
  double uncentred_trace_ = 0;  ///< sum_i w_i K_ii
  double rounding_ = 0;         ///< How far rounding the kernel values can move an eigenvalue.
};

}  // namespace kmlp::detail
