#pragma once
#include <algorithm>
#include <cmath>
#include <kmlp/core/control.hpp>
#include <kmlp/core/random.hpp>
#include <kmlp/neural/network.hpp>
#include <kmlp/neural/options.hpp>
#include <optional>
#include <vector>

namespace kmlp::detail {

/// Everything that training changes.
template <class InputKernel, class HiddenKernel, class Scalar>
struct Learner {
  Network<InputKernel, HiddenKernel, Scalar> network;
  double learning_rate = 0;
  Random random{};
  std::vector<double> loss_curve{};
  NetworkState<Scalar> state = network.make_state();

  [[noreturn]] void throw_diverged() const {
    throw NumericalError("training diverged at learning_rate = ", learning_rate,
                         "; lower it, or scale the features and targets with standardized()");
  }
};

/// Epochs of per-pattern backpropagation over one set of rows.
template <class LearnerType, class Scalar>
class Training {
 public:
  Training(LearnerType& learner, const MatrixView<Scalar>& samples,
           const MatrixView<Scalar>& targets, const KernelMLPOptions& options,
           const FitControl& control)
      : learner_(learner),
        samples_(samples),
        targets_(targets),
        options_(options),
        weights_(control.sample_weights),
        monitor_(control),
        order_(weights_.positive_rows(samples.rows())),
        total_weight_(weights_.total(samples.rows())),
        runaway_loss_(1e12 *
                      (1 + loss_of(RowMatrix<Scalar>::Zero(targets.rows(), targets.cols())))) {}

  /// The objective is the loss of the final weights. A lone epoch, as in streaming, saves that pass
  /// and reports the mean taken as it ran.
  FitReport run(int epochs) {
    FitReport report{.status = FitStatus::iteration_limit};
    while (report.iterations < epochs) {
      const std::optional<FitStatus> interruption = run_epoch(report.objective);
      if (interruption) {
        report.status = *interruption;
        break;
      }
      ++report.iterations;
      learner_.loss_curve.push_back(report.objective);
      monitor_.report(report.iterations, report.objective,
                      static_cast<double>(report.iterations) / epochs);
      // The epoch's mean was taken while the weights moved, so it only prompts the real test.
      if (report.objective < options_.tolerance && present_loss() < options_.tolerance) {
        report.status = FitStatus::converged;
        break;
      }
    }
    if (epochs != 1) report.objective = present_loss();
    if (!(report.objective < runaway_loss_) || !learner_.network.is_finite()) {
      learner_.throw_diverged();
    }
    report.seconds = monitor_.seconds();
    return report;
  }

 private:
  std::optional<FitStatus> run_epoch(double& mean_loss) {
    if (options_.order == PatternOrder::shuffled) learner_.random.shuffle(order_);
    const Index rows = std::ssize(order_);
    const Index stretch = 4 * rows_per_task(learner_.network.operations_per_pattern());
    learner_.network.hidden.gather(samples_.row_data(order_[0]), learner_.state.hidden);
    double loss = 0;
    for (Index first = 0; first < rows; first += stretch) {
      if (const auto interruption = monitor_.interruption()) return interruption;
      loss += learn_rows(first, std::min(rows, first + stretch)) / total_weight_;
      if (!(loss < runaway_loss_)) learner_.throw_diverged();
    }
    mean_loss = loss;
    return std::nullopt;
  }

  double learn_rows(Index first, Index last) {
    const Index rows = std::ssize(order_);
    const auto row_at = [&](Index i) { return order_[std::min(i, rows - 1)]; };
    // Weights are relative: a row of average weight takes the plain step.
    const double rate = learner_.learning_rate * (static_cast<double>(rows) / total_weight_);
    double loss = 0;
    for (Index i = first; i < last; ++i) {
      const Index row = order_[i];
      prefetch(samples_.row_data(row_at(i + 2)));
      prefetch(targets_.row_data(row_at(i + 2)));
      const Scalar row_loss = learner_.network.learn(
          samples_.row_data(row), targets_.row_data(row), static_cast<Scalar>(rate * weights_[row]),
          samples_.row_data(row_at(i + 1)), learner_.state);
      loss += weights_[row] * static_cast<double>(row_loss);
    }
    return loss;
  }

  [[nodiscard]] double present_loss() const {
    return loss_of(learner_.network.predict(samples_, options_.threads));
  }

  /// The weighted mean of |t - y|^2 / 2.
  [[nodiscard]] double loss_of(const RowMatrix<Scalar>& outputs) const {
    double loss = 0;
    for (const Index row : order_) {
      for (Index i = 0; i < outputs.cols(); ++i) {
        const auto error = static_cast<double>(targets_(row, i) - outputs(row, i));
        loss += weights_[row] * error * error;
      }
    }
    return loss / (2 * total_weight_);
  }

  LearnerType& learner_;
  const MatrixView<Scalar>& samples_;
  const MatrixView<Scalar>& targets_;
  const KernelMLPOptions& options_;
  const SampleWeights& weights_;
  Monitor monitor_;
  std::vector<Index> order_;
  double total_weight_;
  double runaway_loss_;  ///< A loss this far above that of answering 0 counts as divergence.
};

}  // namespace kmlp::detail
