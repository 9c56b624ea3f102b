#pragma once
#include <cstdint>
#include <kmlp/detail/gram/predictor.hpp>
#include <kmlp/regression/detail/posterior.hpp>

namespace kmlp::detail {

/// The spread of a Gaussian process at new samples. With k(x) the kernel values of x against the
/// training samples, and v(x) = L^-1 k(x), the posterior covariance is
///
///     cov(x, x') = k(x, x') - v(x)'v(x')
///
/// `T` is always `double`; see `linalg/dense.hpp`.
template <class T>
class Predictive {
 public:
  /// It borrows both.
  Predictive(const Posterior<T>& posterior, const Predictor<T>& mean, int threads)
      : posterior_(posterior), mean_(mean), threads_(threads) {}

  /// sqrt(cov(x, x) + `noise`) for each sample.
  [[nodiscard]] ColumnVector<T> deviations(const AnySamples<T>& samples, T noise) const;

  /// The same for one sample, without allocating.
  [[nodiscard]] T deviation(const AnySamples<T>& one, T noise) const;

  /// Writes its gradient by that sample's features, or 0 where the deviation is 0.
  void deviation_gradient(const AnySamples<T>& one, T noise, FunctionRef<GradientOfPair<T>> kernel,
                          std::span<T> out) const;

  [[nodiscard]] RowMatrix<T> covariance(const AnySamples<T>& samples) const;

  /// The values of `count` random functions: a row for each, and a column for each sample.
  [[nodiscard]] RowMatrix<T> draw(const AnySamples<T>& samples, Index count,
                                  std::uint64_t seed) const;

 private:
  static constexpr Index width = panel_width<T>;

  [[nodiscard]] RowMatrix<T> whitened(const AnySamples<T>& samples, Index first, Index last,
                                      ThreadTeam& team) const;
  /// Writes v(x), with the factor's padding, and returns cov(x, x).
  [[nodiscard]] T whiten_one(const AnySamples<T>& one, T* v) const;
  [[nodiscard]] T prior_variance(const AnySamples<T>& samples, Index row) const;
  [[nodiscard]] static T remaining_variance(T prior, T explained);

  const Posterior<T>& posterior_;
  const Predictor<T>& mean_;
  int threads_;
};

}  // namespace kmlp::detail

#ifndef KMLP_COMPILED
#include <kmlp/regression/detail/predictive.ipp>
#endif
