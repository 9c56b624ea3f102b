#pragma once
#include <algorithm>
#include <cmath>
#include <kmlp/detail/util/finite.hpp>
#include <kmlp/neural/detail/hidden_units.hpp>
#include <kmlp/neural/detail/output_units.hpp>
#include <kmlp/neural/detail/passes.hpp>
#include <optional>
#include <span>

namespace kmlp::detail::inline KMLP_ISA {

/// The Kernel MLP of T. W. Rauber and K. Berns, "Kernel Multilayer Perceptron". Start with
/// `forward` and `backward`, whose equation numbers are the paper's. All else here loops over them.
///
///     x, t       a sample, with x_0 = 1 understood, and its target
///     w_h, w_i   the weights of hidden unit h and of output i
///     k_h, k_i   their kernel values k1(w_h, x) and k2(w_i, theta), as in (11)
///     z          a layer's activation function
///     s_h, s_i   the units' sensitivities
///
/// The paper has a linear k2. `UnitValues` explains the arrays in which a layer keeps its results.
template <class InputKernel, class HiddenKernel, class Scalar>
class Backpropagation final : public Passes<Scalar> {
  /// The forward pass. The hidden units' net inputs, w_h.x or |w_h - x|^2, must be in `values`
  /// already, because training computes them during the step for the pattern before.
  void forward(const Network<Scalar>& network, const Scalar* x, const MapLinks<Scalar>& map,
               const PatternValues<Scalar>& values) const {
    // (20)  theta_h = z(k1(w_h, x)), and theta_0 = 1
    hidden_.forward(network.hidden, x, values.hidden);
    // (3)   y_i = z(k2(w_i, theta))
    output_.forward(network.output, values.hidden.activations(), values.output, map.shortcut);
  }

  /// The pattern (x, t), and the sample that comes after it.
  struct Pattern {
    const Scalar* x;
    const Scalar* t;
    const Scalar* next_x;
    MapLinks<Scalar> map;
    DelayedSteps<Scalar>* delayed;  ///< Null, unless a wide layer takes its steps in blocks.
  };

  /// The backward pass after `forward`: one step of gradient descent at the rate `eta`, which
  /// `hidden_ratio` multiplies in the hidden layer. Returns the loss E before the step, and takes
  /// no step if that is not finite.
  Scalar backward(Network<Scalar>& network, const Pattern& pattern, Scalar eta, Scalar hidden_ratio,
                  Widths widths, ScaleGradient<Scalar>& scales, Workspace<Scalar>& work) const {
    const auto [hidden, output] = work.pattern(0);

    // (7)   E = |t - y|^2 / 2
    // (14)  s_i = (t_i - y_i) z'(k_i)
    const Scalar loss = output_.compute_deltas(network.output, pattern.t, eta, output);
    if (!is_finite(loss)) return loss;

    // (10), (12)  w_i += eta s_i dk_i/dw_i
    // The same sweep sums s_i dk_i/dtheta_h over the outputs, from the weights before the step.
    output_.backward(network.output, output, hidden);

    // (17)  s_h = z'(k_h) sum_i s_i dk_i/dtheta_h, where dk_i/dtheta_h = w_ih for a linear k2
    hidden_.compute_deltas(hidden_ratio, hidden);

    // Beyond the paper, the same sensitivities give the gradient by the kernel's widths, and by an
    // input map.
    hidden_.add_scale_gradient(network.hidden, pattern.x, hidden, widths, scales);
    pass_errors_to_map(network, pattern, eta * hidden_ratio, {hidden, output});

    // (10), (15)  w_h += eta s_h dk_h/dw_h, with the derivatives of Table I
    // The same sweep computes the net inputs of the next sample, from the weights after the step.
    hidden_.backward(network.hidden, pattern.x, pattern.next_x, hidden, work.flip_direction(),
                     pattern.delayed);
    return loss;
  }

 public:
  Backpropagation(const InputKernel& input_kernel, const HiddenKernel& hidden_kernel)
      : hidden_(input_kernel), output_(hidden_kernel) {}

  double train(Network<Scalar>& network, const Patterns<Scalar>& patterns,
               std::span<const Visit> visits, Index count, const StepSizes& eta, Widths widths,
               StepBounds& bounds, DeferredUpdates<Scalar>& deferred,
               Workspace<Scalar>& work) const override {
    const auto row = [&](Index i) { return visits[std::min(i, std::ssize(visits) - 1)].row; };
    const auto sample = [&](Index i) {
      return network.hidden.scaled(patterns.sample(row(i)), work.input(i % 2));
    };
    const PatternValues<Scalar> values = work.pattern(0);
    const auto hidden_ratio = static_cast<Scalar>(eta.hidden_per_output);

    std::optional<DelayedSteps<Scalar>> blocks;
    if (hidden_.takes_blocks(network.hidden, count) && may_delay_steps(network, widths))
      blocks.emplace(network.hidden, patterns, visits.first(count));
    DelayedSteps<Scalar>* const delayed = blocks ? &*blocks : nullptr;

    const Scalar* x = sample(0);
    hidden_.compute_net_inputs(network.hidden, x, values.hidden, delayed);
    double loss_sum = 0;
    for (Index i = 0; i < count; ++i) {
      prefetch(patterns.sample(row(i + 2)));
      prefetch(patterns.target(row(i + 2)));
      const Pattern pattern{x, patterns.target(row(i)), sample(i + 1), patterns.links(row(i)),
                            delayed};
      const double factor = eta.schedule_factor * visits[i].weight;

      forward(network, x, pattern.map, values);
      const double bound = bound_for(row(i), patterns, network, values, bounds);
      const double rate =
          limited(bound * factor * eta.output, eta.squared_gradient_limit, network, values);
      const Scalar loss = backward(network, pattern, static_cast<Scalar>(rate), hidden_ratio,
                                   widths, deferred.scales, work);

      loss_sum += visits[i].weight * static_cast<double>(loss);
      if (!is_finite(loss)) break;
      deferred.patterns += factor;
      x = pattern.next_x;
    }
    if (blocks) hidden_.finish(*blocks);
    return loss_sum;
  }

  /// The equations of `backward` for a block of patterns, with each sweep over the weights replaced
  /// by a matrix product. The weights stay as they are, and a pattern's weight stands for eta.
  double batch_gradient(const Network<Scalar>& network, const Patterns<Scalar>& patterns,
                        std::span<const Visit> visits, Widths widths, StepBounds& bounds,
                        Workspace<Scalar>& work,
                        NegativeGradient<Scalar>& gradient) const override {
    const Index count = std::ssize(visits);
    const PatternValues<Scalar> block = work.pattern(0);
    const Scalar* inputs = work.input(0);  // a row (1, x) for each pattern
    for (Index p = 0; p < count; ++p)
      network.hidden.write_input(patterns.sample(visits[p].row), work.input(p));

    // (20), (3), (7) and (14)
    hidden_.batch_net_inputs(network.hidden, inputs, count, block.hidden);
    double loss_sum = 0;
    for (Index p = 0; p < count; ++p) {
      const auto [row, weight] = visits[p];
      const PatternValues<Scalar> values = work.pattern(p);
      const MapLinks<Scalar> map = patterns.links(row);
      forward(network, work.input(p) + 1, map, values);
      const auto eta =
          static_cast<Scalar>(weight * bound_for(row, patterns, network, values, bounds));
      const Scalar* t = patterns.target(row);
      const Scalar loss = output_.compute_deltas(network.output, t, eta, values.output);
      if (map.output_errors != nullptr)
        output_.write_shortcut_errors(network.output, t, eta, values.output, map.output_errors);
      loss_sum += weight * static_cast<double>(loss);
    }

    // (12)  -dE/dw_i = the sum over the patterns of s_i dk_i/dw_i
    output_.batch_backward(network.output, count, block.output, block.hidden,
                           gradient.output.data());

    // (17)
    gradient.scales.clear();
    for (Index p = 0; p < count; ++p) {
      const UnitValues<Scalar> hidden = work.pattern(p).hidden;
      hidden_.compute_deltas(1, hidden);
      hidden_.add_scale_gradient(network.hidden, work.input(p) + 1, hidden, widths,
                                 gradient.scales);
      if (Scalar* errors = patterns.links(visits[p].row).sample_errors)
        hidden_.add_sample_errors(network.hidden, work.input(p) + 1, hidden, errors);
    }

    // (15)  -dE/dw_h = the sum over the patterns of s_h dk_h/dw_h
    hidden_.batch_backward(network.hidden, inputs, count, block.hidden, gradient.hidden.data());
    return loss_sum;
  }

  void predict(const Network<Scalar>& network, const Patterns<Scalar>& patterns, Index count,
               Workspace<Scalar>& work, Scalar* outputs) const override {
    forward_each(
        network, patterns, count, [](Index row) { return row; }, work,
        [&](Index /*row*/) {
          outputs =
              std::copy_n(work.pattern(0).output.activations(), network.output.outputs, outputs);
        });
  }

  void pass_errors_to_input(const Network<Scalar>& network, const Patterns<Scalar>& pattern,
                            Workspace<Scalar>& work) const override {
    const PatternValues<Scalar> values = work.pattern(0);
    const Scalar* x = forward_from_sample(network, pattern, 0, work);
    // (14) and (17), without a step
    output_.compute_deltas(network.output, pattern.target(0), 1, values.output);
    output_.pass_errors_back(network.output, values.output.deltas(), values.hidden);
    hidden_.compute_deltas(1, values.hidden);
    pass_errors_to_map(network, {x, pattern.target(0), nullptr, pattern.links(0), nullptr}, 1,
                       values);
  }

  void hidden_activations(const HiddenLayer<Scalar>& layer, const Scalar* samples, Index count,
                          Workspace<Scalar>& work, Scalar* theta) const override {
    const UnitValues<Scalar> units = work.pattern(0).hidden;
    for (Index row = 0; row < count; ++row) {
      const Scalar* x = layer.scaled(samples + row * layer.features, work.input(0));
      hidden_.compute_net_inputs(layer, x, units);
      hidden_.forward(layer, x, units);
      theta = std::copy_n(units.activations(), layer.units + 1, theta);
    }
  }

  void losses(const Network<Scalar>& network, const Patterns<Scalar>& patterns,
              std::span<const Visit> visits, Workspace<Scalar>& work,
              double* result) const override {
    const auto row = [&](Index i) { return visits[i].row; };
    forward_each(network, patterns, std::ssize(visits), row, work, [&](Index i) {
      const Scalar loss = output_.compute_deltas(network.output, patterns.target(row(i)), 0,
                                                 work.pattern(0).output);
      result[i] = visits[i].weight * static_cast<double>(loss);
    });
  }

  [[nodiscard]] SquaredGradients squared_gradients(const Network<Scalar>& network,
                                                   const Scalar* samples, Index count,
                                                   Workspace<Scalar>& work) const override {
    const auto [hidden, output] = work.pattern(0);
    const auto divisor = static_cast<double>(count);
    SquaredGradients mean;
    for (Index row = 0; row < count; ++row) {
      const Scalar* x = forward_from_sample(network, {samples, network.hidden.features}, row, work);
      mean.hidden += hidden_.mean_squared_gradient(network.hidden, x, hidden) / divisor;
      mean.output +=
          output_.largest_squared_gradient(network.output, hidden.activations(), output) / divisor;
    }
    return mean;
  }

  [[nodiscard]] Index lanes() const override { return tuned_lanes<Scalar>(); }
  [[nodiscard]] bool has_widths() const override { return hidden_.has_widths(); }
  [[nodiscard]] double kernel_value(KernelRole role, const Scalar* w, const Scalar* x,
                                    Index size) const override {
    return role == KernelRole::input ? hidden_.kernel().value(w, x, size)
                                     : output_.kernel().value(w, x, size);
  }

 private:
  /// The whole forward pass for one sample. Returns x, which is the sample with its scales.
  const Scalar* forward_from_sample(const Network<Scalar>& network,
                                    const Patterns<Scalar>& patterns, Index row,
                                    Workspace<Scalar>& work) const {
    const PatternValues<Scalar> values = work.pattern(0);
    const Scalar* x = network.hidden.scaled(patterns.sample(row), work.input(0));
    hidden_.compute_net_inputs(network.hidden, x, values.hidden);
    forward(network, x, patterns.links(row), values);
    return x;
  }

  /// For each i below `count`, runs the forward pass for `row(i)` and then calls `action(i)`.
  void forward_each(const Network<Scalar>& network, const Patterns<Scalar>& patterns, Index count,
                    const auto& row, Workspace<Scalar>& work, const auto& action) const {
    if (!hidden_.takes_blocks(network.hidden, count)) {
      for (Index i = 0; i < count; ++i) {
        forward_from_sample(network, patterns, row(i), work);
        action(i);
      }
      return;
    }
    PatternBlock<Scalar> block(network.hidden);
    for (Index first = 0; first < count; first += patterns_per_block) {
      const Index size = std::min(patterns_per_block, count - first);
      hidden_.fill(block, size, [&](Index t) { return patterns.sample(row(first + t)); });
      for (Index t = 0; t < size; ++t) {
        block.copy_net_inputs(t, work.pattern(0).hidden);
        forward(network, block.input(t) + 1, patterns.links(row(first + t)), work.pattern(0));
        action(first + t);
      }
    }
  }

  /// Whether `backward` needs the hidden weights for nothing but the net inputs.
  [[nodiscard]] static bool may_delay_steps(const Network<Scalar>& network, Widths widths) {
    return widths != Widths::per_unit_and_feature && !network.map.exists();
  }

  /// Once the hidden units have their deltas at the rate `eta`, and before their weights move.
  void pass_errors_to_map(const Network<Scalar>& network, const Pattern& pattern, Scalar eta,
                          const PatternValues<Scalar>& values) const {
    if (pattern.map.shortcut == nullptr) return;
    hidden_.add_sample_errors(network.hidden, pattern.x, values.hidden, pattern.map.sample_errors);
    output_.write_shortcut_errors(network.output, pattern.t, eta, values.output,
                                  pattern.map.output_errors);
  }

  /// After `forward`, the factor on eta for this row: 1 unless its target or a feature is wild.
  [[nodiscard]] static double bound_for(Index row, const Patterns<Scalar>& patterns,
                                        const Network<Scalar>& network,
                                        const PatternValues<Scalar>& values, StepBounds& bounds) {
    return bounds.factor_for(patterns.sample(row), network.hidden.features, patterns.target(row),
                             values.output.activations(), network.output.outputs);
  }

  /// A step changes y_i by about eta |dy_i/dw_i|^2 times its error. Where that squared gradient is
  /// above `limit`, eta shrinks in proportion, as in the normalised LMS rule.
  [[nodiscard]] double limited(double eta, double limit, const Network<Scalar>& network,
                               const PatternValues<Scalar>& values) const {
    if (!(limit > 0)) return eta;
    const double squared_gradient = output_.largest_squared_gradient(
        network.output, values.hidden.activations(), values.output);
    return eta / std::max(1.0, squared_gradient / limit);
  }

  HiddenUnits<InputKernel, Scalar> hidden_;
  OutputUnits<HiddenKernel, Scalar> output_;
};

}  // namespace kmlp::detail::inline KMLP_ISA
