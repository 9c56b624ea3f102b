#pragma once
#include <kmlp/core/parameters.hpp>
#include <kmlp/detail/gram/parameter_gradient.hpp>
#include <kmlp/regression/detail/posterior.hpp>
#include <string>
#include <string_view>
#include <type_traits>

namespace kmlp {
struct GaussianProcessOptions;
}  // namespace kmlp

namespace kmlp::detail {

/// The evidence, or marginal likelihood, as a function of a Gaussian process's hyperparameters. `T`
/// is always `double`. The model's header includes the definitions, since they need its options.
template <class T>
struct Evidence {
  /// Whether the kernel's parameter at this path was left to the data.
  using LeavesOpen = FunctionRef<bool(const std::string&)>;

  struct Optimum {
    FitReport report;
    Posterior<T> posterior;
  };

  /// Maximises it over the hyperparameters that are to be learned, and leaves `kernel` at the best
  /// point. An interruption ends the search there, or is thrown if no posterior can be had quickly.
  [[nodiscard]] static Optimum maximize(const GaussianProcessOptions& options,
                                        AdjustableKernel& kernel, LeavesOpen leaves_open,
                                        const AnySamples<T>& samples, Observations data,
                                        const Monitor& monitor);

  /// The derivatives of its logarithm by those of "noise" and of the kernel's real parameters.
  [[nodiscard]] static Parameters log_gradient(AdjustableKernel& kernel,
                                               const AnySamples<T>& samples,
                                               const Posterior<T>& posterior, int threads);
};

/// Gives each `PerFeature` within a kernel that has no lengths yet a length of 1 for each feature,
/// so that they can be learned.
void fill_lengths(auto& owner, Index features) {
  if constexpr (requires { owner.lengths.resize(1, 1.0); }) {
    if (owner.lengths.empty()) owner.lengths.resize(features, 1.0);
  }
  if constexpr (HasParameters<std::remove_cvref_t<decltype(owner)>>)
    Access::parameters(owner, [&](std::string_view, auto& part) { fill_lengths(part, features); });
}

}  // namespace kmlp::detail
