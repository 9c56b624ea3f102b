#pragma once
#include <kmlp/detail/stream/stream.hpp>
#include <kmlp/neural/detail/epochs.hpp>
#include <optional>

namespace kmlp::detail {

/// Runs epochs over a stream of `rows` rows, by calling `partial_fit(batch, control)` for each of
/// its batches. An interruption ends the epochs if `is_fitted()` by then, and is thrown if not.
[[nodiscard]] FitReport train_on_stream(Stream& stream, Index rows, int epochs,
                                        const auto& partial_fit, const auto& is_fitted) {
  require_at_least("epochs", epochs, 1);
  const Monitor& monitor = stream.monitor();
  const auto all_rows = static_cast<double>(rows);
  const auto run_epoch = [&](Index epoch) -> std::optional<double> {
    double loss = 0;
    try {
      stream.for_each([&](const Dataset& batch, std::span<const Index> counted,
                          Stream::Position at) {
        const FitReport step = partial_fit(batch, monitor.inner_control(batch.weights));
        if (step.iterations == 0) throw Interrupted("the network's fit was stopped");
        loss += step.objective * static_cast<double>(counted.size()) / all_rows;
        const double done = static_cast<double>(epoch) + static_cast<double>(at.counted) / all_rows;
        monitor.report(epoch, step.objective, done / epochs);
      });
    } catch (const Interrupted&) {
      if (!is_fitted()) throw;
      return std::nullopt;
    }
    return loss;
  };
  return run_epochs(epochs, monitor, run_epoch, [](Index, double) { return false; });
}

}  // namespace kmlp::detail
