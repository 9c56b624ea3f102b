#pragma once
#include <kmlp/core/folds.hpp>
#include <kmlp/ensemble/detail/blend.hpp>

namespace kmlp {
struct EnsembleOptions;
}  // namespace kmlp

/// The logic of an `Ensemble` that depends on no member's type. The model's header includes the
/// definitions, since they need its options.
namespace kmlp::detail {

struct MemberCalls {
  Index count;
  /// Fits a copy of a member on the fold's training rows, and returns its outputs for the test
  /// rows.
  FunctionRef<RowMatrix<double>(Index, const Fold&, const Blend&, const FitControl&)> try_on_fold;
  /// Fits the member itself, on all rows.
  FunctionRef<FitReport(Index, const FitControl&)> fit;
};

struct EnsembleFit {
  Blend blend;
  FitReport report;
};

[[nodiscard]] EnsembleFit fit_ensemble(const EnsembleOptions& options, Task task,
                                       const MemberCalls& members,
                                       const MatrixView<double>& targets,
                                       const FitControl& control);

}  // namespace kmlp::detail
