#pragma once
#include <cstdint>
#include <kmlp/selection/cross_validate.hpp>
#include <vector>

/// What the wrappers share that learn from a model's out-of-fold outputs.
namespace kmlp::detail {

/// The outputs for the rows that a model's folds have tested.
struct OutOfFold {
  std::vector<Index> rows;    ///< In rising order.
  std::vector<double> folds;  ///< The number of the fold that tested each.
  ModelOutputs outputs;
  FitReport report;  ///< That of the fit on all rows, with the worst status of all fits.
};

struct HoldOutPlan {
  Task task;
  int folds;
  std::uint64_t seed;
  int threads;
  OutputChoice choice;
  Index least_rows = 1;
  std::string purpose{};  ///< What needs so many.
};

/// Runs the folds side by side, and then `fit_all` on all threads.
[[nodiscard]] OutOfFold run_out_of_fold(const HoldOutPlan& plan, const MatrixView<double>& targets,
                                        const Monitor& monitor, FoldRunner run,
                                        FunctionRef<FitReport(const FitControl&)> fit_all);

/// Cross-validates `model`, and then fits it on all rows.
template <Model M>
[[nodiscard]] OutOfFold hold_out_and_fit(M& model, const typename M::Samples& samples,
                                         const MatrixView<double>& targets, const HoldOutPlan& plan,
                                         const Monitor& monitor) {
  const auto run = [&](const Fold& fold, const FitControl& control, OutputChoice /*all*/) {
    return run_fold(model, samples, targets, fold, control, plan.choice);
  };
  const auto fit_all = [&](const FitControl& control) {
    return fit_any(model, samples, targets, control);
  };
  return run_out_of_fold(plan, targets, monitor, run, fit_all);
}

}  // namespace kmlp::detail

#ifndef KMLP_COMPILED
#include <kmlp/selection/detail/out_of_fold.ipp>
#endif
