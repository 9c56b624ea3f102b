#pragma once
#include <kmlp/detail/gram/samples.hpp>
#include <kmlp/detail/gram/solution.hpp>
#include <vector>

namespace kmlp {
struct KernelCCAOptions;
}  // namespace kmlp

namespace kmlp::detail {

struct CcaFit {
  DualSolution first;  ///< The functions of the first view, an output for each pair.
  DualSolution second;
  std::vector<double> correlations;
};

/// The part of `KernelCCA` that knows no kernel. The model's header includes the definitions, since
/// they need its options.
template <class Scalar>
struct CcaTrainer {
  /// Throws `InvalidData` unless kernels of these kinds can be trained on the two views.
  static void check_views(const AnySamples<Scalar>& first, SampleKind first_kind,
                          const AnySamples<Scalar>& second, SampleKind second_kind);

  static CcaFit train(const KernelCCAOptions& options, const GramSource<Scalar>& first,
                      const GramSource<Scalar>& second, const SampleWeights& weights,
                      const Monitor& monitor);
};

}  // namespace kmlp::detail
