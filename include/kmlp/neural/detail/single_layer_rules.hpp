#pragma once
#include <algorithm>
#include <kmlp/detail/util/labels.hpp>
#include <kmlp/neural/detail/output_units.hpp>
#include <kmlp/neural/detail/single_layer_passes.hpp>

namespace kmlp::detail::inline KMLP_ISA {

/// The Adaline's and the perceptron's rule, for the Kernel MLP's output layer alone:
///
///     y_i = gain_i k(w_i, (1, x)) + offset_i
template <class Kernel, class Scalar>
class SingleLayerRules final : public SingleLayerPasses<Scalar> {
 public:
  using Layer = OutputLayer<Scalar>;

  explicit SingleLayerRules(const Kernel& kernel) : units_(kernel) {}

  double train(Layer& layer, const Patterns<Scalar>& patterns, std::span<const Visit> visits,
               LearningRule rule, const std::optional<SingleLayerStepSize>& eta,
               Workspace<Scalar>& work) const override {
    const PatternValues<Scalar> values = work.pattern(0);
    double loss_sum = 0;
    for (const auto [row, weight] : visits) {
      forward(layer, patterns.sample(row), values);
      const Scalar* t = patterns.target(row);
      const auto rate = static_cast<Scalar>(eta ? rate_for(*eta, layer, values) * weight : 0);
      // The Adaline's rule is the output layer's own: w_i += eta (t_i - y_i) dy_i/dw_i.
      const Scalar loss = rule == LearningRule::adaline
                              ? units_.compute_deltas(layer, t, rate, values.output)
                              : perceptron_deltas(layer.outputs, t, rate, values.output);
      if (eta && loss > 0) units_.backward(layer, values.output, values.hidden);
      loss_sum += weight * static_cast<double>(loss);
    }
    return loss_sum;
  }

  void predict(const Layer& layer, const Scalar* samples, Index count, Workspace<Scalar>& work,
               Scalar* outputs) const override {
    const PatternValues<Scalar> values = work.pattern(0);
    for (Index row = 0; row < count; ++row) {
      forward(layer, samples + row * (layer.inputs - 1), values);
      outputs = std::copy_n(values.output.activations(), layer.outputs, outputs);
    }
  }

  [[nodiscard]] double sum_of_squared_gradients(const Layer& layer, const Scalar* samples,
                                                Index count,
                                                Workspace<Scalar>& work) const override {
    const PatternValues<Scalar> values = work.pattern(0);
    double sum = 0;
    for (Index row = 0; row < count; ++row) {
      forward(layer, samples + row * (layer.inputs - 1), values);
      sum += squared_gradient(layer, values);
    }
    return sum;
  }

  [[nodiscard]] Index lanes() const override { return tuned_lanes<Scalar>(); }
  [[nodiscard]] double kernel_value(const Scalar* w, const Scalar* x, Index size) const override {
    return units_.kernel().value(w, x, size);
  }

 private:
  /// (1, x) stands where a network has its hidden activations.
  void forward(const Layer& layer, const Scalar* x, const PatternValues<Scalar>& values) const {
    Scalar* input = values.hidden.activations();
    input[0] = 1;
    std::copy_n(x, layer.inputs - 1, input + 1);
    units_.forward(layer, input, values.output);
  }

  /// The perceptron's rule, for targets of -1 and +1: after a mistake, w_i += eta t_i dy_i/dw_i for
  /// the right unit and for its best rival. A single unit has no rival, and errs where t y <= 0.
  /// Returns 1 for a mistake, and else 0.
  static Scalar perceptron_deltas(Index outputs, const Scalar* t, Scalar eta,
                                  const UnitValues<Scalar>& units) {
    const Scalar* y = units.activations();
    const Index right = position_of_largest(t, outputs);
    Index rival = -1;
    for (Index i = 0; i < outputs; ++i) {
      if (i != right && (rival < 0 || y[i] > y[rival])) rival = i;
    }
    const bool is_correct = rival < 0 ? t[0] * y[0] > 0 : y[right] > y[rival];
    if (is_correct) return 0;
    for (Index i = 0; i < outputs; ++i)
      units.deltas()[i] = i == right || i == rival ? eta * t[i] * units.derivatives()[i] : 0;
    return 1;
  }

  /// A step changes y by about eta |dy/dw|^2 times its error. The chosen rate removes half of the
  /// error of a usual pattern, and no more than the whole error of any.
  [[nodiscard]] double rate_for(const SingleLayerStepSize& eta, const Layer& layer,
                                const PatternValues<Scalar>& values) const {
    if (eta.given) return *eta.given;
    constexpr double usual_correction = 0.5;
    return usual_correction * eta.schedule_factor /
           std::max(eta.usual_squared_gradient, usual_correction * squared_gradient(layer, values));
  }

  [[nodiscard]] double squared_gradient(const Layer& layer,
                                        const PatternValues<Scalar>& values) const {
    return units_.largest_squared_gradient(layer, values.hidden.activations(), values.output);
  }

  OutputUnits<Kernel, Scalar> units_;
};

}  // namespace kmlp::detail::inline KMLP_ISA
