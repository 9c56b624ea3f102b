#pragma once
#include <kmlp/detail/gram/solution.hpp>
#include <kmlp/extend/trainer.hpp>

namespace kmlp {
struct NystroemOptions;
}  // namespace kmlp

namespace kmlp::detail {

/// The trainer of `Nystroem`; see `extend::ExpansionModel`. The model's header includes the
/// definitions, since they need its options.
template <class Scalar>
struct NystroemTrainer {
  using Options = NystroemOptions;
  using FittedValues = extend::NoFittedValues;
  struct WarmStart {};

  static DualFit<FittedValues> train(const Options& options, const DualTask<Scalar>& task,
                                     WarmStart& warm_start);

  static bool accepts(const FittedValues& /*fitted_values*/, const DualSolution& solution) {
    return solution.is_one_group();
  }
};

}  // namespace kmlp::detail
