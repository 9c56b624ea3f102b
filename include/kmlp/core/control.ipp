#pragma once
#include <algorithm>
#include <cmath>
#include <kmlp/core/control.hpp>
#include <kmlp/core/dataset.hpp>
#include <kmlp/detail/util/finite.hpp>

namespace kmlp {

KMLP_INLINE std::string_view describe(FitStatus status) {
  switch (status) {
    case FitStatus::converged:
      return "converged";
    case FitStatus::iteration_limit:
      return "did not converge within the iteration limit; scale the features, or raise the limit "
             "or the tolerance";
    case FitStatus::precision_limit:
      return "did not converge, since rounding errors exceed the tolerance; scale the features, "
             "regularise more, or use double";
    case FitStatus::time_limit:
      return "did not converge within the time limit";
    case FitStatus::cancelled:
      break;
  }
  return "cancelled before it converged";
}

}  // namespace kmlp

namespace kmlp::detail {

KMLP_INLINE Monitor::Monitor(const FitControl& control) : control_(&control) {
  if (is_nan(control.time_limit.count()) || control.time_limit.count() < 0) {
    throw InvalidParameter("time_limit must not be negative, but is ", control.time_limit.count());
  }
}

KMLP_INLINE double Monitor::seconds() const {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
}

KMLP_INLINE std::optional<FitStatus> Monitor::interruption() const {
  if (control_->stop_token.stop_requested()) return FitStatus::cancelled;
  const double limit = control_->time_limit.count();
  if (!is_huge(limit) && seconds() >= limit) return FitStatus::time_limit;
  return std::nullopt;
}

KMLP_INLINE void Monitor::throw_if(std::optional<FitStatus> status, std::string_view work) {
  if (status) {
    throw Interrupted(work, status == FitStatus::cancelled ? " was cancelled" : " ran out of time");
  }
}

KMLP_INLINE void Monitor::report(Index iterations, double objective, double fraction) const {
  if (!control_->progress) return;
  last_ = {iterations, objective, fraction, seconds()};
  control_->progress(last_);
}

KMLP_INLINE void Monitor::break_silence() const {
  constexpr double longest_silence = 0.25;  // In seconds.
  if (seconds() > last_.seconds + longest_silence)
    report(last_.iterations, last_.objective, last_.fraction);
}

KMLP_INLINE FitControl Monitor::inner_control(SampleWeights weights) const {
  const double limit = control_->time_limit.count();
  const double left = is_huge(limit) ? limit : std::max(0.0, limit - seconds());
  return {.sample_weights = std::move(weights),
          .stop_token = control_->stop_token,
          .time_limit = std::chrono::duration<double>(left)};
}

KMLP_INLINE FitControl Monitor::control_for_rows(std::span<const Index> rows) const {
  FitControl inner = inner_control(control_->sample_weights.subset(rows));
  inner.groups = groups_of(control_->groups, rows);
  inner.in_time_order = control_->in_time_order;
  return inner;
}

KMLP_INLINE FitControl Monitor::control_for_stage(double from, double to) const {
  FitControl inner = inner_control(control_->sample_weights);
  inner.groups = control_->groups;
  inner.in_time_order = control_->in_time_order;
  if (!control_->progress) return inner;
  inner.progress = [this, from, to](const Progress& stage) {
    report(stage.iterations, stage.objective, std::lerp(from, to, stage.fraction));
  };
  return inner;
}

}  // namespace kmlp::detail
