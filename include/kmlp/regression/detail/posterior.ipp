#pragma once
#include <algorithm>
#include <cmath>
#include <kmlp/detail/gram/kernel_gram.hpp>
#include <kmlp/detail/gram/matrix.hpp>
#include <kmlp/detail/linalg/cholesky.hpp>
#include <kmlp/detail/linalg/jitter.hpp>
#include <kmlp/detail/util/finite.hpp>
#include <kmlp/detail/util/random.hpp>
#include <kmlp/detail/util/unshared.hpp>
#include <kmlp/regression/detail/posterior.hpp>
#include <limits>
#include <numbers>
#include <numeric>
#include <utility>

namespace kmlp::detail {

template <class T>
std::vector<Index> Posterior<T>::observe(const AnySamples<T>& samples, SampleKind kind,
                                         const VectorView<T>& targets, const SampleWeights& weights,
                                         Observations& data) {
  samples.check_for_training(kind);
  check_targets(targets, samples.rows());
  weights.validate(samples.rows());
  std::vector<Index> rows = weights.positive_rows(samples.rows());
  for (const Index row : rows) {
    data.targets.push_back(targets[row]);
    data.weights.push_back(weights[row]);
  }
  if (!is_finite(mean_square(data)))
    throw InvalidData("the squares of the targets overflow; scale them");
  return rows;
}

template <class T>
T Posterior<T>::mean_square(const Observations& data) {
  const T sum = VectorView<T>(data.targets).vector().squaredNorm();
  return sum > 0 ? sum / static_cast<T>(data.size()) : 1;
}

template <class T>
std::optional<Posterior<T>> Posterior<T>::of(const GramSource<T>& gram, const Observations& data,
                                             ThreadTeam& team, FunctionRef<void()> check,
                                             const Posterior* earlier) {
  const CholeskyFactor<T>* leading = earlier ? &earlier->factor() : nullptr;
  const Index known_panels = leading ? leading->full_panels() : 0;
  // A = K + diag(noise / weights + jitter), in the rows whose factor is not known
  SymmetricMatrix<T> a = kernel_matrix(gram, first_indices(data.size()), team, check, known_panels);
  for (Index i = known_panels * panel_width<T>; i < a.size(); ++i)
    a(i, i) += data.noise / data.weights[i] + data.jitter;
  // A = L L'
  auto l = CholeskyFactor<T>::of(std::move(a), team, [&](double) { check(); }, leading);
  if (!l) return std::nullopt;
  std::vector<T> diagonal(data.targets.size());
  for (Index i = 0; i < data.size(); ++i) diagonal[i] = gram.diagonal(i);
  return Posterior(data, std::move(*l), std::move(diagonal));
}

template <class T>
Posterior<T>::Posterior(const Observations& data, CholeskyFactor<T> factor, std::vector<T> diagonal)
    : data_(data),
      factor_(std::make_shared<CholeskyFactor<T>>(std::move(factor))),
      diagonal_(std::move(diagonal)),
      alpha_(factor_->solve(data.targets)) {
  update_log_likelihood();
}

/// log p(y) = -(y'alpha + log det A + n log(2 pi)) / 2
template <class T>
void Posterior<T>::update_log_likelihood() {
  const T y_alpha =
      std::inner_product(data_.targets.begin(), data_.targets.end(), alpha_.begin(), 0.0);
  const auto n = static_cast<T>(data_.size());
  log_likelihood_ =
      -(y_alpha + factor_->log_determinant() + n * std::log(2 * std::numbers::pi)) / 2;
}

template <class T>
bool Posterior<T>::slide(const Newcomer& row) {
  constexpr T least_share = 100 * std::numeric_limits<T>::epsilon();  // Less is lost in rounding.
  const Index n = data_.size();
  const Index padded = factor_->padded_size();
  // The new last row of the factor is l = L^-1 k, and then the root of A_nn - l'l.
  std::fill(row.k + n, row.k + padded, T{0});
  factor_->solve_lower_one(row.k);
  const T a_nn = row.diagonal + data_.noise / row.weight + data_.jitter;
  const T squared_pivot = a_nn - std::inner_product(row.k, row.k + n, row.k, T{0});
  if (!is_greater(squared_pivot, least_share * a_nn) || !is_finite(a_nn)) return false;

  SmallBuffer<T, 2048> buffer;
  unshared(factor_).slide(row.k, std::sqrt(squared_pivot), buffer.reserve(2 * n));
  const auto push = [](std::vector<T>& values, T last) {
    *std::copy(values.begin() + 1, values.end(), values.begin()) = last;
  };
  push(data_.targets, row.target);
  push(data_.weights, row.weight);
  push(diagonal_, row.diagonal);

  // alpha = L'^-1 L^-1 y
  std::fill(std::copy_n(data_.targets.data(), n, row.k), row.k + padded, T{0});
  factor_->solve_lower_one(row.k);
  factor_->solve_upper_one(row.k);
  std::copy_n(row.k, n, alpha_.data());
  update_log_likelihood();
  return true;
}

template <class T>
Posterior<T> Posterior<T>::with_jitter(const BlockKernelPtr<T>& kernel,
                                       const AnySamples<T>& samples, Observations data, int threads,
                                       FunctionRef<void()> check, const Posterior* earlier) {
  ThreadTeam team(threads);
  const KernelGram<T> gram(kernel, samples);
  T largest = std::numeric_limits<T>::min();
  for (Index i = 0; i < data.size(); ++i) largest = std::max(largest, std::abs(gram.diagonal(i)));
  // The least raise just exceeds the least pivot that the factorisation accepts. A matrix that
  // needs more than the limit is indefinite for another reason than rounding.
  const JitterRange range{.start = data.jitter,
                          .least_raise = 20 * std::numeric_limits<T>::epsilon() * largest,
                          .limit = 1e-5 * largest};
  std::optional<Posterior> result;
  const auto suffices = [&](double jitter) {
    data.jitter = jitter;
    result.reset();  // One matrix at a time is enough.
    // The earlier factor holds only for the jitter of the first try.
    result = of(gram, data, team, check, std::exchange(earlier, nullptr));
    return result && result->is_accurate();
  };
  if (!find_jitter(range, suffices)) {
    throw NumericalError("the kernel matrix plus noise = ", data.noise,
                         " has no Cholesky factor: the kernel is not positive semi-definite, which "
                         "a Gaussian process needs");
  }
  return std::move(*result);
}

/// y - K alpha = diag(noise / weights) alpha, if there is no jitter.
template <class T>
std::vector<T> Posterior<T>::residuals() const {
  std::vector<T> result = alpha_;
  for (Index i = 0; i < data_.size(); ++i) result[i] /= data_.weights[i];
  return result;
}

template <class T>
bool Posterior<T>::is_accurate() const {
  // Independent errors add up to sqrt(sum_i (epsilon alpha_i K_ii)^2).
  T error = 0;
  for (Index i = 0; i < data_.size(); ++i)
    error = std::hypot(error, std::numeric_limits<T>::epsilon() * alpha_[i] * diagonal_[i]);
  return error <= 1e-6 * std::sqrt(mean_square(data_));
}

template <class T>
DualSolution Posterior<T>::mean() const {
  RowMatrix<T> coefficients(data_.size(), 1);
  std::copy(alpha_.begin(), alpha_.end(), coefficients.data());
  DualSolution solution{first_indices(data_.size()), std::move(coefficients), {0}};
  solution.make_one_group();
  return solution;
}

/// d(log likelihood) = trace((alpha alpha' - A^-1) dA) / 2. Each element below the diagonal also
/// stands for its mirror image, so only the diagonal is halved.
template <class T>
SymmetricMatrix<T> Posterior<T>::likelihood_weights(ThreadTeam& team,
                                                    FunctionRef<void()> check) const {
  constexpr Index width = panel_width<T>;
  SymmetricMatrix<T> w = factor_->inverse(team, check);
  std::vector<T> alpha = alpha_;
  alpha.resize(static_cast<std::size_t>(w.padded_size()));
  team.for_each(w.panels(), [&](Index p) {
    const Index top = p * width;
    const Index height = std::min(width, w.size() - top);
    for (Index j = 0; j < top + width; ++j) {
      // W_ij = alpha_i alpha_j - (A^-1)_ij, and 0 in the padding
      T* column = &w(top, j);
      for (Index i = 0; i < width; ++i) column[i] = alpha[top + i] * alpha[j] - column[i];
      std::fill(column + height, column + width, T{0});
      if (j < top) continue;
      // This column meets the diagonal.
      std::fill_n(column, j - top, T{0});
      column[j - top] /= 2;
    }
  });
  return w;
}

}  // namespace kmlp::detail
