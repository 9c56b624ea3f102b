#pragma once
#include <algorithm>
#include <kmlp/detail/util/heartbeat.hpp>
#include <kmlp/neural/detail/initialization.hpp>
#include <kmlp/neural/detail/overfitting.hpp>
#include <kmlp/neural/detail/training.hpp>
#include <kmlp/neural/detail/wild_rows.hpp>
#include <vector>

namespace kmlp::detail {

/// Cross-validates copies of a `fresh` network, each for a tenth of the epochs. It finds nothing if
/// the weight decay is given, if the rows are many or very few, or if it is interrupted. `options`
/// must have its output activation set.
template <class Scalar>
[[nodiscard]] Overfitting run_trial_fits(const Learner<Scalar>& fresh,
                                         const MatrixView<Scalar>& samples,
                                         const MatrixView<Scalar>& targets,
                                         const SampleWeights& weights, KernelMLPOptions options,
                                         const Monitor& monitor) try {
  constexpr Index folds = 3;
  constexpr double share_of_time = 0.25;  // Of a time limit.
  constexpr int shortening = 10;
  constexpr Index fewest_rows = 10 * folds;
  constexpr Index most_rows = 3000;       // The result counts in full up to half of these.
  constexpr Index enough_held_out = 500;  // No further fold is run after so many rows.

  std::vector<Index> order = weights.positive_rows(samples.rows());
  if (fresh.rates.most_decay == 0 || std::ssize(order) >= most_rows) return {};
  drop_wild_rows(targets, order);
  const Index rows = std::ssize(order);
  if (rows < fewest_rows) return {};
  options.epochs.reset();
  const int epochs = std::min(fresh.epochs, epochs_for(options, rows)) / shortening;
  if (epochs < 2) return {};
  options.patience = epochs;
  Random{~options.seed}.shuffle(order);

  const Heartbeat heartbeat(monitor, "the network's trial fits");
  FitControl control = monitor.inner_control({});
  control.progress = [&](const Progress& /*of_a_trial*/) { heartbeat(); };
  control.time_limit *= share_of_time;
  const Monitor inner(control);

  const Index held = rows / folds;
  const Index trials = std::min(folds, (enough_held_out + held - 1) / held);
  Overfitting mean{.relevance = std::min(1.0, 2 - 2 * static_cast<double>(rows) / most_rows)};
  for (Index fold = 0; fold < trials; ++fold) {
    std::rotate(order.begin(), order.begin() + held, order.end());
    const TrainingRows split{weights.only(std::span(order).subspan(held), samples.rows()),
                             weights.only(std::span(order).first(held), samples.rows())};
    Learner<Scalar> trial = fresh;
    trial.epochs = epochs;
    NetworkTrainer<Scalar>(trial, samples, targets, split, options, inner).fit();
    heartbeat();
    const std::vector<double>& curve = trial.validation_curve;
    if (curve.empty() || inner.interruption()) return {};
    mean.held_out_loss +=
        *std::min_element(curve.begin(), curve.end()) / static_cast<double>(trials);
    mean.gap += (curve.back() - trial.loss_curve.back()) / static_cast<double>(trials);
  }
  return mean;
} catch (const Interrupted&) {
  if (!monitor.interruption()) throw;
  return {};
}

}  // namespace kmlp::detail
