#pragma once
#include <kmlp/core/control.hpp>
#include <string_view>
#include <thread>

namespace kmlp::detail {

/// The `check` that long computations call between their steps, from any thread. It throws
/// `Interrupted` if the fit must stop. It also repeats the last progress after a silence, so that
/// the caller of `fit` sees the time pass in a phase whose share of the work is not known.
class Heartbeat {
 public:
  /// `work` names the computation in the message of `Interrupted`.
  Heartbeat(const Monitor& monitor, std::string_view work) : monitor_(monitor), work_(work) {}

  void operator()() const {
    if (std::this_thread::get_id() == owner_) monitor_.break_silence();
    monitor_.throw_if_interrupted(work_);
  }

  /// As `Monitor::report`, for the thread that made this object.
  void report(Index iterations, double objective, double fraction) const {
    monitor_.report(iterations, objective, fraction);
  }

 private:
  const Monitor& monitor_;
  std::string_view work_;
  std::thread::id owner_ = std::this_thread::get_id();
};

}  // namespace kmlp::detail
