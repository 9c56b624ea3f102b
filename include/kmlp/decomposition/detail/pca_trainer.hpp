#pragma once
#include <kmlp/decomposition/detail/components.hpp>
#include <kmlp/detail/gram/solution.hpp>

namespace kmlp {
struct KernelPCAOptions;
}  // namespace kmlp

namespace kmlp::detail {

/// The trainer of `KernelPCA`; see `extend::ExpansionModel`. The model's header includes the
/// definitions, since they need its options.
template <class Scalar>
struct PcaTrainer {
  using Options = KernelPCAOptions;
  using FittedValues = ComponentStatistics;
  struct WarmStart {};

  static DualFit<FittedValues> train(const Options& options, const DualTask<Scalar>& task,
                                     WarmStart& warm_start);
  static bool accepts(const FittedValues& fitted_values, const DualSolution& solution);
};

}  // namespace kmlp::detail
