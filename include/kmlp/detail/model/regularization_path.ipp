#pragma once
#include <kmlp/detail/model/regularization_path.hpp>
#include <utility>

namespace kmlp::detail {

KMLP_INLINE FitControl with_other_rows_at_zero(const FitControl& control, const Fold& fold,
                                               Index rows) {
  std::vector<double> weights(static_cast<std::size_t>(rows));
  for (Index i = 0; i < std::ssize(fold.train); ++i)
    weights[fold.train[i]] += control.sample_weights[i];
  FitControl on_all = control;
  on_all.sample_weights = weights;
  if (control.groups.empty()) return on_all;
  on_all.groups.assign(weights.size(), control.groups[0]);
  for (Index i = 0; i < std::ssize(fold.train); ++i)
    on_all.groups[fold.train[i]] = control.groups[i];
  return on_all;
}

KMLP_INLINE void RegularizationPath::attempt(Index i, FunctionRef<void()> fit) const {
  try {
    monitor.throw_if_interrupted("the search");
    fit();
  } catch (const Interrupted&) {
    throw;
  } catch (const Error& error) {
    fail(i, error);
  }
}

KMLP_INLINE FitControl RegularizationPath::training_control() const {
  return monitor.control_for_rows(fold.train);
}

KMLP_INLINE void RegularizationPath::run_separately(
    Index count, FunctionRef<FoldResult(Index, const FitControl&)> run) const {
  for (Index i = 0; i < count; ++i) {
    attempt(i, [&] {
      FoldResult result = run(i, training_control());
      take(i, result.report, std::move(result.outputs));
    });
  }
}

}  // namespace kmlp::detail
