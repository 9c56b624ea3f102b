#pragma once
#include <algorithm>
#include <cmath>
#include <kmlp/core/random.hpp>
#include <kmlp/neural/adam.hpp>
#include <kmlp/neural/network.hpp>
#include <kmlp/neural/pace.hpp>
#include <vector>

namespace kmlp::detail {

/// Everything that training changes, and backpropagation for one pattern.
///
/// Weight decay and the widths cost a pass of their own and move slowly, so their steps are
/// collected, and taken by `settle` after `patterns_per_settling` patterns.
template <class InputKernel, class HiddenKernel, class Scalar>
struct Learner {
  static constexpr Index patterns_per_settling = 64;

  Network<InputKernel, HiddenKernel, Scalar> network;
  Pace pace{};
  Random random{};
  int epochs = 0;  ///< That the last `fit` was to run.
  Index patterns_seen = 0;
  std::vector<double> loss_curve{};
  std::vector<double> validation_curve{};
  double unsettled = 0;  ///< The sum of `share` over the patterns since the last settling.
  /// For each unit, the sum of g scale |w - x|^2, which is -2 eta scale dE / d log(scale). Then for
  /// each feature, -eta dE / d log(its scale), with the centres keeping their places among the
  /// data.
  RowMatrix<Scalar> width_steps = RowMatrix<Scalar>::Zero(
      1, network.hidden.width() + padded<Scalar>(network.hidden.features()));
  Adam<Scalar> adam{};
  NetworkState<Scalar> state = network.make_state();

  /// Centres move in proportion to the squared width, so a chosen rate follows the learned scales.
  [[nodiscard]] double hidden_rate() const {
    return pace.pattern.hidden / (pace.sensitivity_limit > 0 ? network.hidden.mean_scale() : 1);
  }

  /// The share of the learning rate for rows that come as a stream.
  [[nodiscard]] double streaming_share(Schedule schedule) const {
    if (schedule == Schedule::constant) return 1;
    return 1 / std::sqrt(1 + static_cast<double>(patterns_seen) / 10000);
  }

  /// One step, at `share` of the learning rate, for x, which must have been gathered; then gathers
  /// `next`. Returns the loss before the step, and takes no step if that is not finite.
  Scalar learn(const Scalar* x, const Scalar* t, const Scalar* next, double share) {
    const Scalar* theta = state.hidden.values();
    network.respond(x, state);
    double rate = share * pace.pattern.output;
    if (pace.sensitivity_limit > 0) {
      rate /=
          std::max(1.0, network.output.sensitivity(theta, state.output) / pace.sensitivity_limit);
    }
    const Scalar loss = network.output.compare(t, static_cast<Scalar>(rate), state.output);
    if (!std::isfinite(loss)) return loss;
    network.output.learn(theta, state.output.steps(), state.hidden.steps());
    errors_to_steps(static_cast<Scalar>(hidden_rate() / pace.pattern.output), state.hidden);
    collect_width_steps(x, state.hidden, width_steps.data());
    network.hidden.learn(x, next, state.hidden);
    unsettled += share;
    ++patterns_seen;
    return loss;
  }

  /// The next pattern of a stream, with a weight of at most 1.
  Scalar learn_one(const Scalar* x, const Scalar* t, double weight, Schedule schedule) {
    network.hidden.gather(x, state.hidden);
    const Scalar loss = learn(x, t, x, weight * streaming_share(schedule));
    if (!std::isfinite(loss)) throw_diverged();
    if (patterns_seen % patterns_per_settling == 0) settle();
    return loss;
  }

  [[nodiscard]] bool learns_widths() const { return pace.widths != Widths::fixed; }

  void collect_width_steps(const Scalar* x, UnitState<Scalar>& hidden, Scalar* totals) const {
    if (learns_widths()) add_width_steps(hidden, totals);
    if (pace.widths == Widths::per_unit_and_feature)
      network.hidden.add_feature_steps(x, hidden, totals + hidden.width());
  }

  /// Returns whether the input layer may have changed, which outdates what it has gathered.
  bool settle() {
    if (pace.weight_decay > 0) decay();
    if (learns_widths()) {
      const auto& hidden = network.hidden;
      const auto factor = static_cast<Scalar>(pace.pattern.widths / (2 * hidden_rate()));
      for (Index unit = 0; unit < hidden.units(); ++unit)
        width_steps(0, unit + 1) *= factor / hidden.scale(unit);
      width_steps.rightCols(width_steps.cols() - hidden.width()) *=
          static_cast<Scalar>(pace.pattern.features / hidden_rate());
      move_widths(std::min(1.0, unsettled / patterns_per_settling));
    }
    unsettled = 0;
    return pace.weight_decay > 0 || learns_widths();
  }

  void decay() {
    const auto factor = [&](double rate) {
      return static_cast<Scalar>(std::exp(-rate * pace.weight_decay * unsettled));
    };
    if (!pace.has_hidden_centres) network.hidden.shrink(factor(pace.pattern.hidden));
    if (!pace.has_output_centres) network.output.shrink(factor(pace.pattern.output));
  }

  /// Adds `width_steps` to the logarithms of the scales. One scale for all follows only the sign of
  /// their sum, since the gradient fades where the width is far off.
  void move_widths(double share) {
    auto& hidden = network.hidden;
    const auto moved = [](Scalar scale, Scalar step, Scalar longest) {
      return std::clamp(scale * std::exp(std::clamp(step, -longest, longest)), Scalar(1e-9),
                        Scalar(1e9));
    };
    const Scalar sum = width_steps.sum();
    const auto common = static_cast<Scalar>(sum > 0 ? 0.05 * share : sum < 0 ? -0.05 * share : 0);
    hidden.set_scales([&](Index unit) {
      return moved(hidden.scale(unit),
                   pace.widths == Widths::per_layer ? common : width_steps(0, unit + 1), 1);
    });
    for (Index j = 0; pace.widths == Widths::per_unit_and_feature && j < hidden.features(); ++j) {
      hidden.stretch(
          j, moved(hidden.feature_scale(j), width_steps(0, hidden.width() + j), Scalar(0.05)));
    }
    width_steps.setZero();
  }

  [[noreturn]] void throw_diverged() const {
    throw NumericalError("training diverged at learning_rate = ", pace.pattern.output,
                         "; lower it, or scale the features and targets with standardized()");
  }
};

}  // namespace kmlp::detail
