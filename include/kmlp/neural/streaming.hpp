#pragma once
#include <kmlp/core/model.hpp>
#include <kmlp/core/stream.hpp>

namespace kmlp::detail {

/// Runs the epochs of an unfitted network over a stream. The objective is the mean loss of the last
/// whole epoch, taken as it ran.
template <class Network>
FitReport train_on_batches(Network& network, Stream& stream, const StreamSummary& summary,
                           int epochs) {
  const Monitor& monitor = stream.monitor();

  if constexpr (Classifier<Network>) network.declare_classes(summary.classes);

  require_at_least("epochs", epochs, 1);
  const auto rows = static_cast<double>(summary.rows);
  FitReport report{.status = FitStatus::iteration_limit};
  try {
    for (; report.iterations < epochs; ++report.iterations) {
      double loss = 0;
      stream.for_each(
          [&](const Dataset& batch, std::span<const Index> counted, Stream::Position at) {
            const FitReport step = network.partial_fit(batch.features, batch.targets,
                                                       monitor.inner_control(batch.weights));
            if (step.iterations == 0) throw Interrupted("the network's fit was stopped");
            loss += step.objective * static_cast<double>(counted.size()) / rows;
            const double done =
                static_cast<double>(report.iterations) + static_cast<double>(at.counted) / rows;
            monitor.report(report.iterations, step.objective, done / epochs);
          });
      report.objective = loss;
    }
  } catch (const Interrupted&) {
    if (!network.is_fitted()) throw;
    report.status = monitor.interruption().value_or(FitStatus::time_limit);
  }
  report.seconds = monitor.seconds();
  return report;
}

}  // namespace kmlp::detail
