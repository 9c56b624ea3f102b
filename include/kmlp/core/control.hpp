#pragma once
#include <chrono>
#include <functional>
#include <kmlp/core/error.hpp>
#include <kmlp/core/stop_token.hpp>
#include <kmlp/core/weights.hpp>
#include <kmlp/detail/util/finite.hpp>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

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
[[nodiscard]] std::string_view describe(FitStatus status);

/// What a fit returns.
struct FitReport {
  FitStatus status = FitStatus::converged;  ///< Why it ended.
  Index iterations = 0;                     ///< Epochs of a network, or steps of a solver.
  double objective = 0;                     ///< The quantity that training minimises, at its end.
  double seconds = 0;                       ///< How long it took.

  /// Whether the stopping rule holds.
  [[nodiscard]] bool converged() const { return status == FitStatus::converged; }

  /// What a model file keeps. The time is left out, so that equal fits give equal files.
  static void fields(auto& self, auto&& visit) {
    visit("status", self.status);
    visit("iterations", self.iterations);
    visit("objective", self.objective);
  }
};

/// What the callback of a fit is told.
struct Progress {
  Index iterations = 0;  ///< Those done so far.
  double objective = 0;  ///< A network's loss, an SVM's optimality gap, or a fold's score.
  double fraction = 0;   ///< An estimate of the share done, from 0 to 1.
  double seconds = 0;    ///< Since the fit began.
};

/// What belongs to one call of `fit` rather than to the model.
struct FitControl {
  SampleWeights sample_weights{};  ///< One for each row, or none.
  /// Called now and then, never from two threads at once. An exception from it ends the fit.
  std::function<void(const Progress&)> progress{};
  StopToken stop_token{};  ///< Lets another thread cancel the fit.
  /// In seconds, or any other duration.
  std::chrono::duration<double> time_limit{detail::huge<double>};
  /// A number for each row, such as that of its patient or speaker, or none. Folds keep the rows
  /// with the same number together. This and the next also hold for the folds within a fold.
  std::vector<double> groups{};
  /// Whether each fold must be trained only on rows that come before its test rows.
  bool in_time_order = false;
};

namespace detail {

/// The clock and the callbacks of one call of `fit`.
class Monitor {
 public:
  explicit Monitor(const FitControl& control);

  [[nodiscard]] double seconds() const;

  /// The reason to stop now, if there is one. Any thread may ask.
  [[nodiscard]] std::optional<FitStatus> interruption() const;

  /// For work that has no partial result.
  void throw_if_interrupted(std::string_view work) const { throw_if(interruption(), work); }
  static void throw_if(std::optional<FitStatus> status, std::string_view work);

  /// Calls the progress callback. Neither of these two may run on two threads at once.
  void report(Index iterations, double objective, double fraction) const;
  /// Repeats the last report if it is a quarter of a second old.
  void break_silence() const;

  /// The control for a fit within this one: the same stop token, and the time that is left.
  [[nodiscard]] FitControl inner_control(SampleWeights weights) const;
  /// The same for a fit on some of the rows, with their weights, groups and order.
  [[nodiscard]] FitControl control_for_rows(std::span<const Index> rows) const;
  /// The same for a fit on all rows, whose progress is the part `from` .. `to` of this one's.
  [[nodiscard]] FitControl control_for_stage(double from, double to) const;

  [[nodiscard]] const FitControl& control() const { return *control_; }

 private:
  const FitControl* control_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  mutable Progress last_;  ///< What the callback was last told.
};

}  // namespace detail
}  // namespace kmlp

#ifndef KMLP_COMPILED
#include <kmlp/core/control.ipp>
#endif
