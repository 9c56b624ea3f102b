#pragma once
#include <chrono>
#include <functional>
#include <kmlp/core/error.hpp>
#include <kmlp/core/weights.hpp>
#include <limits>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>

namespace kmlp {

/// Why training ended.
enum class FitStatus {
  converged,        ///< The model's stopping rule holds.
  iteration_limit,  ///< The epochs or iterations ran out first.
  precision_limit,  ///< Rounding errors exceed the tolerance.
  time_limit,
  cancelled,
};

/// The status as a phrase for people.
[[nodiscard]] inline std::string_view describe(FitStatus status) {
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

struct FitReport {
  FitStatus status = FitStatus::converged;
  Index iterations = 0;  ///< Epochs of a network, or steps of a solver.
  double objective = 0;  ///< The quantity that training minimises, at its end.
  double seconds = 0;

  [[nodiscard]] bool converged() const { return status == FitStatus::converged; }

  /// What a model file keeps. The time is left out, so that equal fits give equal files.
  static void fields(auto& self, auto&& visit) {
    visit("status", self.status);
    visit("iterations", self.iterations);
    visit("objective", self.objective);
  }
};

struct Progress {
  Index iterations = 0;
  double objective = 0;  ///< A network's loss, an SVM's optimality gap, or a fold's score.
  double fraction = 0;   ///< An estimate of the share done, from 0 to 1.
  double seconds = 0;
};

/// What belongs to one call of `fit` rather than to the model.
struct FitControl {
  SampleWeights sample_weights{};
  /// Called now and then, never from two threads at once. An exception from it ends the fit.
  std::function<void(const Progress&)> progress{};
  std::stop_token stop_token{};
  std::chrono::duration<double> time_limit{std::numeric_limits<double>::infinity()};
};

namespace detail {

/// The clock and the callbacks of one call of `fit`.
class Monitor {
 public:
  explicit Monitor(const FitControl& control) : control_(&control) {
    if (!(control.time_limit.count() >= 0)) {
      throw InvalidParameter("time_limit must not be negative, but is ",
                             control.time_limit.count());
    }
  }

  [[nodiscard]] double seconds() const {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  }

  /// The reason to stop now, if there is one. Any thread may ask.
  [[nodiscard]] std::optional<FitStatus> interruption() const {
    if (control_->stop_token.stop_requested()) return FitStatus::cancelled;
    const double limit = control_->time_limit.count();
    if (std::isfinite(limit) && seconds() >= limit) return FitStatus::time_limit;
    return std::nullopt;
  }

  /// For work that has no partial result.
  void throw_if_interrupted(std::string_view work) const { throw_if(interruption(), work); }
  static void throw_if(std::optional<FitStatus> status, std::string_view work) {
    if (status) {
      throw Interrupted(work,
                        status == FitStatus::cancelled ? " was cancelled" : " ran out of time");
    }
  }

  void report(Index iterations, double objective, double fraction) const {
    if (control_->progress) control_->progress({iterations, objective, fraction, seconds()});
  }

  /// The control for a fit within this one: the same stop token, and the time that is left.
  [[nodiscard]] FitControl inner_control(SampleWeights weights) const {
    const double left = std::max(0.0, control_->time_limit.count() - seconds());
    return {.sample_weights = std::move(weights),
            .stop_token = control_->stop_token,
            .time_limit = std::chrono::duration<double>(left)};
  }

 private:
  const FitControl* control_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace detail
}  // namespace kmlp
