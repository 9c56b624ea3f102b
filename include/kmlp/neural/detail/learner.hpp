#pragma once
#include <algorithm>
#include <cmath>
#include <kmlp/detail/util/finite.hpp>
#include <kmlp/detail/util/random.hpp>
#include <kmlp/neural/detail/adam.hpp>
#include <kmlp/neural/detail/learning_rates.hpp>
#include <kmlp/neural/detail/map/map_optimizer.hpp>
#include <kmlp/neural/detail/map/mapped_passes.hpp>
#include <kmlp/neural/detail/passes.hpp>
#include <memory>
#include <span>
#include <utility>
#include <vector>

namespace kmlp::detail {

/// A network with everything that training changes.
///
/// Weight decay, the kernel's widths and the input map would each cost a sweep of their own, and
/// they move slowly. So their updates are deferred, and made once in `deferral` patterns.
template <class Scalar>
struct Learner {
  static constexpr Index deferral = 64;

  Learner(Network<Scalar> initial, SharedPasses<Scalar> of_kernels)
      : network(std::move(initial)),
        kernel_passes(std::move(of_kernels)),
        passes(kernel_passes),
        deferred{ScaleGradient<Scalar>(network.hidden)},
        workspace(network) {}

  /// Puts an input map in front of a network that has none.
  void add_map(MapLayer<Scalar> map, std::vector<MapRate> map_rates) {
    network.map = std::move(map);
    deferred.map = network.map.weights.zeros();
    map_optimizer.start(network.map.weights, std::move(map_rates));
    passes = std::make_shared<MappedPasses<Scalar>>(kernel_passes);
  }

  /// The factor on the learning rates for rows that come as a stream.
  [[nodiscard]] double streaming_factor(Schedule schedule) const {
    if (schedule == Schedule::constant) return 1;
    return 1 / std::sqrt(1 + static_cast<double>(patterns_seen) / streaming_time_scale);
  }

  /// Backpropagation for the first `count` visits. Returns the weighted sum of their losses.
  double train(const Patterns<Scalar>& patterns, std::span<const Visit> visits, Index count,
               double schedule_factor) {
    const StepSizes eta{.schedule_factor = schedule_factor,
                        .output = rates.pattern.output,
                        .hidden_per_output = hidden_rate() / rates.pattern.output,
                        .squared_gradient_limit = rates.squared_gradient_limit};
    const double loss = passes->train(network, patterns, visits, count, eta, rates.widths, bounds,
                                      deferred, workspace);
    if (!is_finite(loss)) throw_diverged();
    patterns_seen += count;
    return loss;
  }

  /// The next pattern of a stream, with a weight of at most 1. Returns its loss.
  Scalar train_pattern(const Scalar* x, const Scalar* t, double weight, Schedule schedule) {
    const Visit only{.row = 0, .weight = 1};
    const double loss = train({x, network.hidden.features, t, network.output.outputs}, {&only, 1},
                              1, weight * streaming_factor(schedule));
    if (patterns_seen % deferral == 0) apply_deferred_updates();
    return static_cast<Scalar>(loss);
  }

  void apply_deferred_updates() {
    const double patterns = deferred.patterns;
    update_map(std::min(1.0, patterns / deferral));
    apply_weight_decay();
    if (!learns_widths()) return;

    // The sums hold the hidden weights' rate. Each becomes -eta dE / d log(scale), with its own
    // eta.
    const HiddenLayer<Scalar>& layer = network.hidden;
    const auto for_units = static_cast<Scalar>(rates.pattern.widths / (2 * hidden_rate()));
    const auto for_features = static_cast<Scalar>(rates.pattern.features / hidden_rate());
    for (Index h = 1; h <= layer.units; ++h)
      deferred.scales.units[h] *= for_units / layer.distance_scale(h);
    for (Scalar& step : deferred.scales.features) step *= for_features;
    update_scales(std::min(1.0, patterns / deferral));
  }

  /// One step along `deferred.map`. It comes before the weight decay, in which the map shares.
  void update_map(double schedule_factor) {
    if (!network.map.exists()) return;
    map_optimizer.step(network.map.weights, deferred.map, schedule_factor,
                       rates.pattern.output * rates.weight_decay * deferred.patterns);
  }

  /// w *= exp(-eta weight_decay patterns), for the weights that are neither biases nor centres.
  void apply_weight_decay() {
    const double patterns = std::exchange(deferred.patterns, 0);
    if (!(rates.weight_decay > 0)) return;
    const auto factor = [&](double eta) {
      return static_cast<Scalar>(std::exp(-eta * rates.weight_decay * patterns));
    };
    if (!rates.has_hidden_centres)
      network.hidden.multiply_weights(factor(rates.pattern.hidden), 1, network.hidden.features);
    if (!rates.has_output_centres) network.output.multiply_weights(factor(rates.pattern.output));
  }

  /// Adds the steps in `deferred.scales` to the logarithms of the scales, and clears them.
  void update_scales(double schedule_factor) {
    HiddenLayer<Scalar>& layer = network.hidden;
    ScaleGradient<Scalar>& steps = deferred.scales;
    if (rates.widths == Widths::per_layer) {
      // One scale for all units follows only the gradient's sign, since its size fades where the
      // width is far off.
      Scalar sum = 0;
      for (const Scalar step : steps.units) sum += step;
      const double sign = sum > 0 ? 1 : sum < 0 ? -1 : 0;
      std::fill(steps.units.begin(), steps.units.end(),
                static_cast<Scalar>(sign * layer_step * schedule_factor));
    }
    layer.set_distance_scales(
        [&](Index h) { return moved(layer.distance_scale(h), steps.units[h], longest_unit_step); });
    if (rates.widths == Widths::per_unit_and_feature) {
      for (Index j = 0; j < layer.features; ++j) {
        layer.rescale_feature(
            j, moved(layer.feature_scale(j), steps.features[j], longest_feature_step));
      }
    }
    steps.clear();
  }

  [[nodiscard]] bool learns_widths() const { return rates.widths != Widths::fixed; }

  [[noreturn]] void throw_diverged() const {
    throw NumericalError("training diverged at learning_rate = ", rates.pattern.output,
                         "; lower it, or scale the features and targets with standardized()");
  }

  Network<Scalar> network;
  SharedPasses<Scalar> kernel_passes;
  SharedPasses<Scalar> passes;  ///< The same, behind those of the input map if there is one.
  LearningRates rates{};
  MapOptimizer<Scalar> map_optimizer{};
  StepBounds bounds{};
  DeferredUpdates<Scalar> deferred;
  Workspace<Scalar> workspace;
  Random random{};
  int epochs = 0;  ///< That the last `fit` was to run.
  Index patterns_seen = 0;
  std::vector<double> loss_curve;
  std::vector<double> validation_curve;

  struct {
    double steps = 0;
    AdamMoments<Scalar> hidden, output, distance_scales, feature_scales;
  } adam{};

 private:
  // These four were chosen by cross-validation, with the constants of `default_rates.hpp`.
  /// After so many patterns, the rates of a stream have fallen by a factor of sqrt(2).
  static constexpr double streaming_time_scale = 10000;
  /// The step in log(scale) under `Widths::per_layer`.
  static constexpr double layer_step = 0.05;
  /// The longest steps in the logarithm of a unit's scale and of a feature's.
  static constexpr auto longest_unit_step = Scalar(1);
  static constexpr auto longest_feature_step = Scalar(0.05);

  /// Within these bounds, the square of a scale is a normal `float`.
  static constexpr auto least_scale = Scalar(1e-9);
  static constexpr auto greatest_scale = Scalar(1e9);

  /// scale exp(step), with both the step and the result clipped.
  [[nodiscard]] static Scalar moved(Scalar scale, Scalar step, Scalar longest) {
    return std::clamp(scale * std::exp(std::clamp(step, -longest, longest)), least_scale,
                      greatest_scale);
  }

  /// Centres should move in proportion to the squared width, so a rate that was chosen from the
  /// data follows the learned scales.
  [[nodiscard]] double hidden_rate() const {
    const bool is_chosen = rates.squared_gradient_limit > 0;
    return rates.pattern.hidden / (is_chosen ? network.hidden.mean_distance_scale : 1);
  }
};

}  // namespace kmlp::detail
