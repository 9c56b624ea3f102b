#pragma once
#include <algorithm>
#include <array>
#include <cmath>
#include <kmlp/detail/gram/kernel_gram.hpp>
#include <kmlp/detail/gram/matrix.hpp>
#include <kmlp/detail/linalg/cholesky.hpp>
#include <kmlp/detail/linalg/jitter.hpp>
#include <kmlp/detail/simd/dispatch.hpp>
#include <kmlp/detail/simd/panels.hpp>
#include <kmlp/detail/util/random.hpp>
#include <kmlp/regression/detail/predictive.hpp>
#include <limits>
#include <optional>
#include <utility>
#include <vector>

namespace kmlp::detail {

template <class T>
ColumnVector<T> Predictive<T>::deviations(const AnySamples<T>& samples, T noise) const {
  mean_.landmarks().check(samples);
  ColumnVector<T> result(samples.rows());
  ThreadTeam(threads_).for_each_range(samples.rows(), width, [&](Index first, Index last) {
    ThreadTeam alone(1);
    const RowMatrix<T> v = whitened(samples, first, last, alone);
    std::array<T, width> explained{};  // v(x)'v(x)
    for (Index at = 0; at < v.size(); at += width) {
      for (Index i = 0; i < width; ++i) explained[i] += v.data()[at + i] * v.data()[at + i];
    }
    for (Index row = first; row < last; ++row) {
      const T variance = remaining_variance(prior_variance(samples, row), explained[row - first]);
      result[row] = std::sqrt(variance + noise);
    }
  });
  return result;
}

template <class T>
T Predictive<T>::whiten_one(const AnySamples<T>& one, T* v) const {
  const CholeskyFactor<T>& l = posterior_.factor();
  const T prior = mean_.kernel_row(one, v);
  std::fill(v + l.size(), v + l.padded_size(), T{0});
  l.solve_lower_one(v);
  return remaining_variance(prior, Eigen::Map<const ColumnVector<T>>(v, l.size()).squaredNorm());
}

template <class T>
T Predictive<T>::deviation(const AnySamples<T>& one, T noise) const {
  SmallBuffer<T, 2048> v;
  return std::sqrt(whiten_one(one, v.reserve(posterior_.factor().padded_size())) + noise);
}

/// With beta = A^-1 k(x), and k' the gradient by a kernel's first argument, the variance has the
/// gradient 2 k'(x, x) - 2 sum_i beta_i k'(x, x_i). The deviation's is that over twice itself.
template <class T>
void Predictive<T>::deviation_gradient(const AnySamples<T>& one, T noise,
                                       FunctionRef<GradientOfPair<T>> kernel,
                                       std::span<T> out) const {
  const Landmarks<T>& training = mean_.landmarks();
  const Index d = training.features();
  SmallBuffer<T, 2048> buffer;
  T* beta = buffer.reserve(posterior_.factor().padded_size());
  const T spread = std::sqrt(whiten_one(one, beta) + noise);
  check_gradient_room(std::ssize(out), 1, d);
  posterior_.factor().solve_upper_one(beta);

  SmallBuffer<T> vectors;
  T* x_i = vectors.reserve(2 * d);
  T* dk = x_i + d;
  const T* x = one.numbers().dense().data();
  PairGradient<T> pair(d);
  kernel(pair, x, x, out.data());
  for (Index i = 0; i < training.size(); ++i) {
    training.copy_sample(i, x_i);
    kernel(pair, x, x_i, dk);
    for (Index k = 0; k < d; ++k) out[k] -= beta[i] * dk[k];
  }
  for (T& value : out) value = spread > 0 ? value / spread : 0;
  check_predictions(out.data(), d);
}

template <class T>
RowMatrix<T> Predictive<T>::covariance(const AnySamples<T>& samples) const {
  mean_.landmarks().check(samples);
  const Index size = samples.rows();
  require_kernel_matrix(size, 3 * sizeof(T));
  ThreadTeam team(threads_);
  // k(x, x')
  const std::vector<Index> rows = first_indices(size);
  const KernelGram<T> gram(mean_.landmarks().kernel(), samples);
  RowMatrix<T> result = kernel_block(*gram.columns(rows), rows, team);

  // minus v(x)'v(x'), for a panel of x' at a time
  const RowMatrix<T> v = whitened(samples, 0, size, team);
  std::vector<const T*> vectors(rows.size());
  for (Index i = 0; i < size; ++i) vectors[i] = &v(i / width, i % width);
  team.for_each(v.rows(), [&](Index p) {
    RowMatrix<T> explained(size, width);
    tuned<panel_sums<Form::dot_product, Write::assign, width, T>>(
        vectors, &v(p, 0), v.cols() / width, explained.data(), width);
    for (Index i = 0; i < size; ++i) {
      for (Index j = p * width; j < std::min(size, (p + 1) * width); ++j) {
        const T part = explained(i, j % width);
        result(i, j) = i == j ? remaining_variance(result(i, j), part) : result(i, j) - part;
      }
    }
  });
  return result;
}

template <class T>
RowMatrix<T> Predictive<T>::draw(const AnySamples<T>& samples, Index count,
                                 std::uint64_t seed) const {
  require_at_least("count", static_cast<double>(count), 0);
  const RowMatrix<T> sigma = covariance(samples);
  const Index size = sigma.rows();
  T prior = 0;
  for (Index row = 0; row < size; ++row) prior = std::max(prior, prior_variance(samples, row));

  // Sigma = C C'. Its rounding errors, and so the jitter, are a share of the prior variance.
  ThreadTeam team(threads_);
  std::optional<CholeskyFactor<T>> c;
  const auto has_factor = [&](double jitter) {
    auto matrix = SymmetricMatrix<T>::zero(size);
    for (Index i = 0; i < size; ++i) {
      for (Index j = 0; j <= i; ++j) matrix(i, j) = sigma(i, j);
      matrix(i, i) += jitter * prior + std::numeric_limits<T>::min();
    }
    c = CholeskyFactor<T>::of(std::move(matrix), team, [](double) {});
    return c.has_value();
  };
  if (!find_jitter({.start = 1e-14, .limit = 2e-4}, has_factor))
    throw NumericalError("the posterior covariance is not positive semi-definite");

  // f = mean + C z, for standard normal z
  const RowMatrix<T> mean = mean_.values(samples, threads_);
  Random random{seed};
  RowMatrix<T> draws(count, size);
  for (Index row = 0; row < count; ++row) {
    std::copy_n(mean.data(), size, draws.data() + row * size);
    for (Index j = 0; j < size; ++j) {
      const T z = random.normal();
      for (Index i = j; i < size; ++i) draws(row, i) += (*c)(i, j) * z;
    }
  }
  return draws;
}

/// v(x) for the samples [first, last). Each row of the result is a panel of them.
template <class T>
RowMatrix<T> Predictive<T>::whitened(const AnySamples<T>& samples, Index first, Index last,
                                     ThreadTeam& team) const {
  const CholeskyFactor<T>& l = posterior_.factor();
  const Landmarks<T>& training = mean_.landmarks();
  const Queries<T> queries(training.kind(), samples, first, last);
  RowMatrix<T> v =
      RowMatrix<T>::Zero(whole_panels<T>(last - first) / width, l.padded_size() * width);
  team.for_each(v.rows(), [&](Index p) {
    std::vector<T> k(static_cast<std::size_t>(l.padded_size()));
    const Index top = first + p * width;
    for (Index row = top; row < std::min(last, top + width); ++row) {
      training.values({{&queries[row], 1}, 0, l.padded_size(), k.data(), 0});
      for (Index j = 0; j < l.size(); ++j) v(p, j * width + row - top) = k[j];
    }
    l.solve_lower(std::array{&v(p, 0)});
  });
  return v;
}

/// k(x, x)
template <class T>
T Predictive<T>::prior_variance(const AnySamples<T>& samples, Index row) const {
  T variance = 0;
  mean_.landmarks().kernel()->diagonal(samples, row, row + 1, &variance);
  return variance;
}

/// A variance that rounding has made negative is 0.
template <class T>
T Predictive<T>::remaining_variance(T prior, T explained) {
  constexpr T most_rounding = 0.01;  // As a share of the prior.
  const T variance = prior - explained;
  check_predictions(&variance, 1);
  if (variance < -most_rounding * std::abs(prior))
    throw NumericalError("a variance is negative: the kernel is not positive semi-definite");
  return std::max<T>(0, variance);
}

}  // namespace kmlp::detail
