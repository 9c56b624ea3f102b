#pragma once
#include <algorithm>
#include <cmath>
#include <kmlp/core/control.hpp>
#include <kmlp/neural/batches.hpp>
#include <kmlp/neural/learner.hpp>
#include <optional>
#include <span>
#include <vector>

namespace kmlp::detail {

/// The weights of the rows that train, and of those that judge when to stop.
struct HoldOut {
  SampleWeights training;
  SampleWeights validation{};    ///< Empty without early stopping.
  std::optional<double> unit{};  ///< The weight of a plain step, unless that is the mean.
};

[[nodiscard]] inline HoldOut hold_out(const SampleWeights& weights, Index rows,
                                      const KernelMLPOptions& options) {
  if (options.validation_fraction == 0) return {weights};
  std::vector<Index> order = weights.positive_rows(rows);
  Random{~options.seed}.shuffle(order);
  const auto held = static_cast<std::size_t>(
      std::ceil(options.validation_fraction * static_cast<double>(order.size())));
  if (held >= order.size()) {
    throw InvalidData("validation_fraction = ", options.validation_fraction, " leaves none of the ",
                      order.size(), " rows for training");
  }
  return {weights.only(std::span(order).subspan(held), rows),
          weights.only(std::span(order).first(held), rows)};
}

/// Epochs of backpropagation over one set of rows.
template <class LearnerType, class Scalar>
class Training {
 public:
  Training(LearnerType& learner, const MatrixView<Scalar>& samples,
           const MatrixView<Scalar>& targets, const HoldOut& rows, const KernelMLPOptions& options,
           const Monitor& monitor)
      : learner_(learner),
        samples_(samples),
        targets_(targets),
        rows_(rows),
        options_(options),
        monitor_(monitor),
        visits_(visits_for(rows.training, samples.rows(), rows.unit)) {
    double squares = 0;
    for (const auto [row, weight] : visits_) {
      total_weight_ += weight;
      squares += weight * targets.matrix().row(row).template cast<double>().squaredNorm();
    }
    runaway_loss_ = 1e12 * (1 + squares / (2 * total_weight_));
    if (options.batch_size > 1)
      batches_.emplace(learner, samples, targets, step_size(), options.threads);
  }

  /// The objective is the loss of the final weights.
  FitReport fit(int epochs) {
    FitReport report{.status = FitStatus::iteration_limit};
    while (report.iterations < epochs && run_epoch(report, epochs)) {
      if (5 * report.iterations >= epochs) adapt_decay();
      // The epoch's mean was taken while the weights moved, so it only prompts the real test.
      if ((report.objective < options_.tolerance && loss_on(rows_.training) < options_.tolerance) ||
          (!rows_.validation.empty() && has_stopped_improving())) {
        report.status = FitStatus::converged;
        break;
      }
    }
    if (best_) learner_.network = std::move(*best_);
    report.objective = loss_on(rows_.training);
    return finished(report);
  }

  /// One epoch of a stream. The objective is the mean loss taken as it ran.
  FitReport stream() {
    FitReport report{.status = FitStatus::iteration_limit};
    if (run_epoch(report, std::nullopt) && report.objective < options_.tolerance &&
        loss_on(rows_.training) < options_.tolerance) {
      report.status = FitStatus::converged;
    }
    return finished(report);
  }

 private:
  [[nodiscard]] Index step_size() const {
    return std::min(std::ssize(visits_), options_.batch_size > 1
                                             ? Index{options_.batch_size}
                                             : LearnerType::patterns_per_settling);
  }

  /// Returns false if it was interrupted. A stream has no number of `epochs`.
  bool run_epoch(FitReport& report, std::optional<int> epochs) {
    if (options_.order == PatternOrder::shuffled) learner_.random.shuffle(visits_);
    const Index turns = std::ssize(visits_);
    const Index between_checks = 4 * rows_per_task(learner_.network.operations_per_pattern());
    const auto done = [&](Index turn) {
      return static_cast<double>(report.iterations * turns + turn) /
             static_cast<double>(epochs.value_or(1) * turns);
    };
    double loss = 0;
    is_gathered_ = false;
    for (Index first = 0, next_check = 0; first < turns; first += step_size()) {
      if (first >= next_check) {
        next_check += between_checks;
        if (const auto interruption = monitor_.interruption()) {
          report.status = *interruption;
          return false;
        }
      }
      const double share = epochs && options_.schedule == Schedule::falling
                               ? 1 - done(first)
                               : learner_.streaming_share(options_.schedule);
      const Index count = std::min(step_size(), turns - first);
      loss += batches_ ? batches_->learn(std::span(visits_).subspan(first, count), share)
                       : learn_patterns(first, first + count, share);
      if (!(loss / total_weight_ < runaway_loss_)) learner_.throw_diverged();
    }
    ++report.iterations;
    report.objective = learner_.loss_curve.emplace_back(loss / total_weight_);
    monitor_.report(report.iterations, report.objective, done(0));
    return true;
  }

  double learn_patterns(Index first, Index last, double share) {
    const auto row_at = [&](Index i) { return visits_[std::min(i, std::ssize(visits_) - 1)].row; };
    if (!is_gathered_)
      learner_.network.hidden.gather(samples_.row_data(row_at(first)), learner_.state.hidden);
    double loss = 0;
    for (Index i = first; i < last && std::isfinite(loss); ++i) {
      const auto [row, weight] = visits_[i];
      prefetch(samples_.row_data(row_at(i + 2)));
      prefetch(targets_.row_data(row_at(i + 2)));
      loss += weight * learner_.learn(samples_.row_data(row), targets_.row_data(row),
                                      samples_.row_data(row_at(i + 1)), share * weight);
    }
    is_gathered_ = !learner_.settle();
    return loss;
  }

  /// The decay waits for a fifth of the epochs and follows the least loss so far, since it would
  /// otherwise keep a slow starter at the constant answer.
  void adapt_decay() {
    Pace& pace = learner_.pace;
    if (pace.most_decay == 0) return;
    const double least = *std::min_element(learner_.loss_curve.begin(), learner_.loss_curve.end());
    pace.weight_decay = pace.most_decay * std::pow(std::min(1.0, least / pace.constant_loss), 2);
  }

  bool has_stopped_improving() {
    std::vector<double>& curve = learner_.validation_curve;
    curve.push_back(loss_on(rows_.validation));
    if (!best_ || curve.back() < curve[best_epoch_]) {
      best_epoch_ = std::ssize(curve) - 1;
      best_.emplace(learner_.network);
    }
    return std::ssize(curve) - 1 - best_epoch_ >= options_.patience;
  }

  /// The weighted mean loss of the present weights.
  [[nodiscard]] double loss_on(const SampleWeights& weights) const {
    const std::vector<Index> rows = weights.positive_rows(samples_.rows());
    std::vector<double> losses(rows.size());
    learner_.network.respond_to_each(
        std::ssize(rows), options_.threads, [&](Index i) { return samples_.row_data(rows[i]); },
        [&](Index i, NetworkState<Scalar>& state) {
          losses[i] = weights[rows[i]] *
                      learner_.network.output.compare(targets_.row_data(rows[i]), 0, state.output);
        });
    return std::accumulate(losses.begin(), losses.end(), 0.0) / weights.total(samples_.rows());
  }

  [[nodiscard]] FitReport finished(FitReport report) const {
    if (!(report.objective < runaway_loss_) || !learner_.network.is_finite()) {
      learner_.throw_diverged();
    }
    report.seconds = monitor_.seconds();
    return report;
  }

  LearnerType& learner_;
  const MatrixView<Scalar>& samples_;
  const MatrixView<Scalar>& targets_;
  const HoldOut& rows_;
  const KernelMLPOptions& options_;
  const Monitor& monitor_;
  std::vector<Visit> visits_;
  double total_weight_ = 0;
  double runaway_loss_ = 0;  ///< A loss this far above that of answering 0 counts as divergence.
  bool is_gathered_ = false;
  std::optional<Batches<LearnerType, Scalar>> batches_;
  std::optional<decltype(LearnerType::network)> best_;
  Index best_epoch_ = 0;
};

}  // namespace kmlp::detail
