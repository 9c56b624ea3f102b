#pragma once
#include <algorithm>
#include <cmath>
#include <kmlp/core/control.hpp>
#include <kmlp/core/weights.hpp>
#include <kmlp/detail/util/function_ref.hpp>
#include <kmlp/neural/detail/patterns.hpp>
#include <optional>
#include <span>
#include <vector>

namespace kmlp::detail {

/// A loss of so many times that of an untrained model counts as divergence.
inline constexpr double divergence_factor = 1e12;

/// The epoch loop of every model that learns by gradient descent.
///
/// `run_epoch(epoch)` trains for one epoch, counted from 0. It returns the mean loss taken as it
/// ran, or nothing if it stopped because the monitor has an interruption. Then
/// `has_converged(epochs done, that loss)` says whether to stop. The report's objective is the mean
/// loss of the last whole epoch.
[[nodiscard]] inline FitReport run_epochs(int epochs, const Monitor& monitor,
                                          FunctionRef<std::optional<double>(Index)> run_epoch,
                                          FunctionRef<bool(Index, double)> has_converged) {
  FitReport report{.status = FitStatus::iteration_limit};
  while (report.iterations < epochs) {
    const std::optional<double> loss = run_epoch(report.iterations);
    if (!loss) {
      report.status = monitor.interruption().value_or(FitStatus::time_limit);
      break;
    }
    ++report.iterations;
    report.objective = *loss;
    monitor.report(report.iterations, *loss, static_cast<double>(report.iterations) / epochs);
    if (has_converged(report.iterations, *loss)) {
      report.status = FitStatus::converged;
      break;
    }
  }
  report.seconds = monitor.seconds();
  return report;
}

/// The visits of one epoch, in the order of the rows. Weights are relative: a row of the weight
/// `unit`, or else of the mean weight, takes one plain step. A heavier row gets several visits that
/// share its weight, since one long step could overshoot.
[[nodiscard]] inline std::vector<Visit> visits_for(const SampleWeights& weights, Index rows,
                                                   std::optional<double> unit = {}) {
  constexpr double rounding = 1e-6;  // so that a weight of 1 + 1e-16 gets a single visit
  const std::vector<Index> positive = weights.positive_rows(rows);
  const double mean = unit.value_or(weights.total(rows) / static_cast<double>(positive.size()));
  std::vector<Visit> visits;
  visits.reserve(positive.size());
  for (const Index row : positive) {
    const double weight = weights[row] / mean;
    const double count = std::max(1.0, std::ceil(weight - rounding));
    visits.insert(visits.end(), static_cast<std::size_t>(count), {row, weight / count});
  }
  return visits;
}

[[nodiscard]] inline double total_weight(std::span<const Visit> visits) {
  double total = 0;
  for (const Visit& visit : visits) total += visit.weight;
  return total;
}

}  // namespace kmlp::detail
