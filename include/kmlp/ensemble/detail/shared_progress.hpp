#pragma once
#include <algorithm>
#include <kmlp/core/control.hpp>
#include <mutex>
#include <span>
#include <utility>
#include <vector>

namespace kmlp::detail {

/// Reports the progress of several fits, which may run side by side, as that of one.
class SharedProgress {
 public:
  SharedProgress(const Monitor& monitor, Index fits)
      : monitor_(monitor), done_(static_cast<std::size_t>(fits)) {}

  /// The control for one of the fits: the same stop token, and the time that is left.
  [[nodiscard]] FitControl control_for(Index fit, SampleWeights weights) {
    return reporting(fit, monitor_.inner_control(std::move(weights)));
  }

  /// The same for a fit on these rows, with their weights, groups and order in time.
  [[nodiscard]] FitControl control_for_rows(Index fit, std::span<const Index> rows) {
    return reporting(fit, monitor_.control_for_rows(rows));
  }

  [[nodiscard]] bool is_stopped() const { return monitor_.interruption().has_value(); }

  void report(Index fit, double fraction) {
    const std::scoped_lock lock(mutex_);
    if (is_stopped()) return;
    total_ += std::max(0.0, fraction - done_[fit]);
    done_[fit] = std::max(done_[fit], fraction);
    monitor_.report(static_cast<Index>(total_), 0,
                    std::min(1.0, total_ / static_cast<double>(done_.size())));
  }

 private:
  [[nodiscard]] FitControl reporting(Index fit, FitControl control) {
    control.progress = [this, fit](const Progress& progress) { report(fit, progress.fraction); };
    return control;
  }

  const Monitor& monitor_;
  std::mutex mutex_;
  std::vector<double> done_;  ///< The share of each fit.
  double total_ = 0;
};

}  // namespace kmlp::detail
