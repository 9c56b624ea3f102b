#pragma once
#include <kmlp/detail/gram/block_kernel.hpp>
#include <kmlp/detail/gram/solution.hpp>
#include <kmlp/detail/linalg/symmetric_matrix.hpp>
#include <kmlp/detail/util/function_ref.hpp>
#include <memory>
#include <optional>
#include <vector>

namespace kmlp::detail {

template <class Scalar>
class CholeskyFactor;

/// The targets y of a Gaussian process, and their noise. Their covariance is
///
///     A = K + diag(noise / weights + jitter)
struct Observations {
  std::vector<double> targets{};
  std::vector<double> weights{};  ///< Positive.
  double noise = 0;
  double jitter = 0;

  [[nodiscard]] Index size() const { return std::ssize(targets); }

  static void fields(auto& self, auto&& visit) {
    visit("targets", self.targets);
    visit("weights", self.weights);
    visit("noise", self.noise);
    visit("jitter", self.jitter);
  }
};

/// A Gaussian process conditioned on observations (Rasmussen and Williams, 2006). `T` is always
/// `double`; see `linalg/dense.hpp`.
template <class T>
class Posterior {
 public:
  /// Checks training data, appends the rows of positive weight to `data`, and returns those rows.
  [[nodiscard]] static std::vector<Index> observe(const AnySamples<T>& samples, SampleKind kind,
                                                  const VectorView<T>& targets,
                                                  const SampleWeights& weights, Observations& data);

  /// The targets' mean square, or 1 if they are all 0.
  [[nodiscard]] static T mean_square(const Observations& data);

  /// Empty if A has no Cholesky factor. `check` may throw to stop. If there is an `earlier`
  /// posterior, for the first rows alone, its factor is extended.
  [[nodiscard]] static std::optional<Posterior> of(const GramSource<T>& gram,
                                                   const Observations& data, ThreadTeam& team,
                                                   FunctionRef<void()> check,
                                                   const Posterior* earlier = nullptr);

  /// The same, with the jitter raised until A has a factor and the mean is accurate. Throws
  /// `NumericalError` if no small jitter does that.
  [[nodiscard]] static Posterior with_jitter(const BlockKernelPtr<T>& kernel,
                                             const AnySamples<T>& samples, Observations data,
                                             int threads, FunctionRef<void()> check,
                                             const Posterior* earlier = nullptr);

  [[nodiscard]] const Observations& data() const { return data_; }
  /// L, with A = L L'.
  [[nodiscard]] const CholeskyFactor<T>& factor() const { return *factor_; }
  /// The logarithm of the marginal likelihood.
  [[nodiscard]] T log_likelihood() const { return log_likelihood_; }

  /// The targets minus the posterior mean, up to a common factor.
  [[nodiscard]] std::vector<T> residuals() const;

  /// Whether rounding the kernel values moves the mean by less than a millionth of the targets.
  [[nodiscard]] bool is_accurate() const;

  /// A new observation, with its kernel values: `k` has those against all the others, and room for
  /// the factor's padding.
  struct Newcomer {
    T target;
    T weight;
    T diagonal;
    T* k;
  };

  /// Forgets the first observation and takes a new last one, in n^2 operations. It overwrites `k`.
  /// If the new A needs more jitter for a factor, it changes nothing and returns false.
  [[nodiscard]] bool slide(const Newcomer& row);

  /// A^-1 y
  [[nodiscard]] std::span<const T> alpha() const { return alpha_; }

  /// The posterior mean, sum_i alpha_i k(x_i, x).
  [[nodiscard]] DualSolution mean() const;

  /// The W for which d(log likelihood) is the sum of W_ij dA_ij over j <= i, in the form that
  /// `parameter_gradient` takes.
  [[nodiscard]] SymmetricMatrix<T> likelihood_weights(ThreadTeam& team,
                                                      FunctionRef<void()> check) const;

 private:
  Posterior(const Observations& data, CholeskyFactor<T> factor, std::vector<T> diagonal);
  void update_log_likelihood();

  Observations data_;
  std::shared_ptr<const CholeskyFactor<T>> factor_;
  std::vector<T> diagonal_;  ///< K_ii
  std::vector<T> alpha_;
  T log_likelihood_ = 0;
};

}  // namespace kmlp::detail

#ifndef KMLP_COMPILED
#include <kmlp/regression/detail/posterior.ipp>
#endif
