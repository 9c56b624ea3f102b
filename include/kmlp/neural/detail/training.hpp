#pragma once
#include <algorithm>
#include <cmath>
#include <kmlp/core/control.hpp>
#include <kmlp/detail/util/checks.hpp>
#include <kmlp/detail/util/finite.hpp>
#include <kmlp/detail/util/threads.hpp>
#include <kmlp/neural/detail/batches.hpp>
#include <kmlp/neural/detail/epochs.hpp>
#include <kmlp/neural/detail/learner.hpp>
#include <kmlp/neural/detail/overfitting.hpp>
#include <optional>
#include <span>
#include <vector>

namespace kmlp::detail {

/// The weights of the rows that train, and of those that are held out for early stopping.
struct TrainingRows {
  SampleWeights training;
  SampleWeights validation{};    ///< Empty without early stopping.
  std::optional<double> unit{};  ///< The weight that takes a plain step, unless that is the mean.
};

[[nodiscard]] inline TrainingRows hold_out(const SampleWeights& weights, Index rows,
                                           const KernelMLPOptions& options) {
  if (options.validation_fraction == 0) return {weights};
  std::vector<Index> order = weights.positive_rows(rows);
  Random{~options.seed}.shuffle(order);  // not the sequence that draws the weights
  const auto held = static_cast<std::size_t>(
      std::ceil(options.validation_fraction * static_cast<double>(order.size())));
  if (held >= order.size()) {
    throw InvalidData("validation_fraction = ", options.validation_fraction, " leaves none of the ",
                      order.size(), " rows for training");
  }
  return {weights.only(std::span(order).subspan(held), rows),
          weights.only(std::span(order).first(held), rows)};
}

/// The epochs of a network over one set of rows: their order, the schedule, and when to stop.
template <class Scalar>
class NetworkTrainer {
 public:
  NetworkTrainer(Learner<Scalar>& learner, const MatrixView<Scalar>& samples,
                 const MatrixView<Scalar>& targets, const TrainingRows& rows,
                 const KernelMLPOptions& options, const Monitor& monitor)
      : learner_(learner),
        patterns_(samples, targets),
        row_count_(samples.rows()),
        rows_(rows),
        options_(options),
        monitor_(monitor),
        visits_(visits_for(rows.training, samples.rows(), rows.unit)),
        total_weight_(total_weight(visits_)),
        run_length_(std::min(std::ssize(visits_), options.batch_size > 1
                                                      ? Index{options.batch_size}
                                                      : Learner<Scalar>::deferral)),
        diverged_loss_(divergence_factor * (1 + loss_of_answering_zero())) {
    if (options.batch_size > 1) batches_.emplace(learner, run_length_, options.threads);
  }

  /// Runs the epochs of a `fit`. The objective is the loss of the final weights.
  FitReport fit(const Overfitting& trials = {}) {
    const int epochs = learner_.epochs;
    FitReport report = run_epochs(
        epochs, monitor_, [&](Index epoch) { return run_epoch(epoch, epochs); },
        [&](Index done, double loss) {
          if (decay_delay * done >= epochs) adapt_weight_decay(trials);
          return is_within_tolerance(loss) || should_stop_early();
        });
    if (best_network_) learner_.network = std::move(*best_network_);
    report.objective = mean_loss(rows_.training);
    if (is_loss_estimated_) report.status = monitor_.interruption().value_or(report.status);
    return finished(report);
  }

  /// Runs one epoch of a stream. The objective is the mean loss taken as it ran.
  FitReport partial_fit() {
    return finished(run_epochs(
        1, monitor_, [&](Index epoch) { return run_epoch(epoch, std::nullopt); },
        [&](Index, double loss) { return is_within_tolerance(loss); }));
  }

 private:
  /// The weight decay that follows the loss begins after 1 / decay_delay of the epochs, since it
  /// would otherwise keep a slow starter at the constant answer. Chosen by cross-validation.
  static constexpr Index decay_delay = 5;
  /// The clock is read after as much work as so many threads' tasks, which is a few milliseconds.
  static constexpr Index tasks_between_checks = 4;
  /// Within a long pass over the rows, progress is reported after so many.
  static constexpr Index tasks_between_reports = 128;

  /// Returns the mean loss, or nothing if it was interrupted. A stream has no number of `epochs`.
  std::optional<double> run_epoch(Index epoch, std::optional<int> epochs) {
    if (options_.order == PatternOrder::shuffled) learner_.random.shuffle(visits_);
    const Index size = std::ssize(visits_);
    double loss = 0;
    Index next_check = 0;
    const Index task_size = rows_per_task(learner_.network.operations_per_pattern());
    Index next_report = tasks_between_reports * task_size;
    const auto progress_at = [&](Index visits) {
      const double share = static_cast<double>(visits) / static_cast<double>(size);
      return Progress{epoch + visits / size, loss / (share * total_weight_),
                      (static_cast<double>(epoch) + share) / epochs.value_or(1)};
    };
    for (Index first = 0; first < size; first += run_length_) {
      if (first >= next_report) {
        progress_ = progress_at(first);
        report_progress();
        next_report += tasks_between_reports * task_size;
      }
      if (first >= next_check) {
        if (monitor_.interruption()) return std::nullopt;
        next_check += tasks_between_checks * task_size;
      }
      // In a fit, a falling rate goes linearly from its full value to 0.
      const double schedule_factor =
          epochs && options_.schedule == Schedule::falling
              ? 1 - static_cast<double>(epoch * size + first) / static_cast<double>(*epochs * size)
              : learner_.streaming_factor(options_.schedule);
      loss += train_run(std::span(visits_).subspan(first), schedule_factor);
      if (has_diverged(loss / total_weight_)) learner_.throw_diverged();
    }
    progress_ = progress_at(size);
    return learner_.loss_curve.emplace_back(loss / total_weight_);
  }

  void report_progress() const {
    monitor_.report(progress_.iterations, progress_.objective, progress_.fraction);
  }

  /// Trains on the next `run_length_` visits, as one batch or one by one.
  double train_run(std::span<const Visit> remaining, double schedule_factor) {
    const Index count = std::min(run_length_, std::ssize(remaining));
    if (batches_) return batches_->train(patterns_, remaining.first(count), schedule_factor);
    const double loss = learner_.train(patterns_, remaining, count, schedule_factor);
    learner_.apply_deferred_updates();
    return loss;
  }

  /// weight_decay = most_decay (loss / constant_loss)^2, with the least loss of any epoch so far,
  /// unless the `trials` call for more.
  void adapt_weight_decay(const Overfitting& trials) {
    LearningRates& rates = learner_.rates;
    if (rates.most_decay == 0) return;
    const double least = *std::min_element(learner_.loss_curve.begin(), learner_.loss_curve.end());
    const double by_loss = std::pow(std::min(1.0, least / rates.constant_loss), 2);
    // A few confident mistakes raise the cross-entropy, which so overstates the noise. A network
    // with an input map needs the stronger decay all the same.
    const Network<Scalar>& network = learner_.network;
    const bool is_overstated =
        network.output.activation == Activation::softmax && !network.map.exists();
    const double by_trials =
        trials.decay_factor(learner_.loss_curve.back(), rates.constant_loss, is_overstated);
    rates.weight_decay = rates.most_decay * std::max(by_loss, by_trials);
  }

  /// An epoch's mean loss was taken while the weights moved, so it only prompts the real test.
  [[nodiscard]] bool is_within_tolerance(double epoch_loss) {
    return epoch_loss < options_.tolerance && mean_loss(rows_.training) < options_.tolerance &&
           !is_loss_estimated_;
  }

  /// Scores the held-out rows, and remembers the best weights.
  bool should_stop_early() {
    if (rows_.validation.empty()) return false;
    std::vector<double>& curve = learner_.validation_curve;
    curve.push_back(mean_loss(rows_.validation));
    if (!best_network_ || curve.back() < curve[best_epoch_]) {
      best_epoch_ = std::ssize(curve) - 1;
      best_network_.emplace(learner_.network);
    }
    return std::ssize(curve) - 1 - best_epoch_ >= options_.patience;
  }

  /// The weighted mean loss of the present weights. It is taken in rounds, each of which is spread
  /// evenly over the rows. An interruption ends it after a round, and makes it an estimate.
  [[nodiscard]] double mean_loss(const SampleWeights& weights) {
    std::vector<Visit> visits;
    visits.reserve(static_cast<std::size_t>(row_count_));
    for (const Index row : weights.positive_rows(row_count_)) visits.push_back({row, weights[row]});
    const Index piece = rows_per_thread_task();
    const Index tasks = (std::ssize(visits) + piece - 1) / piece;
    const Index rounds = (tasks + tasks_between_reports - 1) / tasks_between_reports;

    std::vector<double> losses(visits.size());
    ThreadTeam team(options_.threads);
    Index done = 0;
    for (; done < rounds && (done == 0 || !monitor_.interruption()); ++done) {
      if (done > 0) report_progress();
      team.for_each((tasks - done + rounds - 1) / rounds, [&](Index i) {
        const Index first = (done + i * rounds) * piece;
        const auto part =
            std::span(visits).subspan(first, std::min(piece, std::ssize(visits) - first));
        Workspace<Scalar> work(learner_.network);
        learner_.passes->losses(learner_.network, patterns_, part, work, &losses[first]);
      });
    }
    double sum = 0;
    for (const double loss : losses) sum += loss;
    if (done == rounds) return sum / weights.total(row_count_);

    is_loss_estimated_ = true;
    double weight = 0;
    for (Index i = 0; i < std::ssize(visits); ++i)
      weight += i / piece % rounds < done ? visits[i].weight : 0;
    return sum / weight;
  }

  /// One wild feature can cause any loss. The bound on the errors rises only if many are large.
  [[nodiscard]] bool has_diverged(double loss) const {
    const StepBounds& bounds = learner_.bounds;
    const bool is_rare = bounds.is_active() && bounds.error.limit < diverged_loss_;
    return !is_finite(loss) || (loss >= diverged_loss_ && !is_rare);
  }

  /// The weighted mean of |t|^2 / 2.
  [[nodiscard]] double loss_of_answering_zero() const {
    double sum = 0;
    for (const auto [row, weight] : visits_) {
      for (const Scalar t : std::span(patterns_.target(row), learner_.network.output.outputs))
        sum += weight * static_cast<double>(t) * static_cast<double>(t);
    }
    return sum / (2 * total_weight_);
  }

  [[nodiscard]] Index rows_per_thread_task() const { return learner_.network.patterns_per_task(); }

  [[nodiscard]] FitReport finished(FitReport report) const {
    const auto& [hidden, output, map] = learner_.network;
    if (has_diverged(report.objective) || !all_finite(hidden.weights) ||
        !all_finite(output.weights)) {
      learner_.throw_diverged();
    }
    report.seconds = monitor_.seconds();
    return report;
  }

  Learner<Scalar>& learner_;
  Patterns<Scalar> patterns_;
  Index row_count_;
  const TrainingRows& rows_;
  const KernelMLPOptions& options_;
  const Monitor& monitor_;
  std::vector<Visit> visits_;
  double total_weight_;
  Index run_length_;  ///< The number of visits in one call of the passes.
  double diverged_loss_;
  std::optional<MiniBatches<Scalar>> batches_;
  std::optional<Network<Scalar>> best_network_;
  Index best_epoch_ = 0;
  Progress progress_;  ///< As last reported.
  bool is_loss_estimated_ = false;
};

}  // namespace kmlp::detail
