#pragma once
#include <algorithm>
#include <kmlp/detail/simd/dispatch.hpp>
#include <kmlp/neural/detail/activations.hpp>
#include <kmlp/neural/detail/delayed_steps.hpp>
#include <kmlp/neural/detail/layer_kernel.hpp>
#include <kmlp/neural/detail/passes.hpp>
#include <kmlp/neural/detail/sweeps.hpp>
#include <utility>

namespace kmlp::detail::inline KMLP_ISA {

/// The hidden layer's part of `Backpropagation`. A kernel of the dot product or of the distance
/// runs on the tuned sweeps. Any other is asked for its `value` and its `weight_gradient`, unit by
/// unit. Each `x` here has d elements, and carries the features' scales already.
///
/// The symbols are those of `Backpropagation`. In the formulas, x includes the constant x_0 = 1.
/// The kernel's `Form` decides what a unit's delta holds:
///
///     form          kernel   net input a_h   delta_h             step of w_h
///     dot_product   f(a_h)   w_h.x           eta s_h f'(a_h)     delta_h x
///     distance      f(a_h)   |w_h - x|^2     2 eta s_h f'(a_h)   delta_h (w_h - x)
///     general       any      none            eta s_h             delta_h dk_h/dw_h
///
/// So each step is eta s_h dk_h/dw_h. Where a unit has a distance scale, `forward` multiplies its
/// net input by that scale, and its delta gets the same factor.
template <class Kernel, class Scalar>
class HiddenUnits {
 public:
  using Layer = HiddenLayer<Scalar>;
  using Units = UnitValues<Scalar>;

  explicit HiddenUnits(const Kernel& kernel) : kernel_(kernel) {}

  [[nodiscard]] const LayerKernel<Kernel, Scalar>& kernel() const { return kernel_; }
  /// Whether the units have widths to learn, which only a kernel of the distance gives them.
  [[nodiscard]] bool has_widths() const { return kernel_.form() == Form::distance; }

  /// a_h = w_h.x or |w_h - x|^2. With `delayed`, this begins a block of patterns instead, and takes
  /// the net inputs of its first.
  void compute_net_inputs(const Layer& layer, const Scalar* x, const Units& units,
                          DelayedSteps<Scalar>* delayed = nullptr) const {
    kernel_.with_form([&]<Form form>() {
      if constexpr (form != Form::general) {
        if (delayed != nullptr) return delayed->template begin_block<form>(units);
        tuned<hidden_net_inputs<form, Scalar>>(layer.weights.data(), layer.panels, x,
                                               units.net_inputs());
      }
    });
  }

  /// Whether the net inputs of `count` patterns are best computed in blocks.
  [[nodiscard]] bool takes_blocks(const Layer& layer, Index count) const {
    return kernel_.form() != Form::general && PatternBlock<Scalar>::pays(layer, count);
  }

  /// Gives `block` the samples `sample(t)` for t below `size`, and computes their net inputs.
  void fill(PatternBlock<Scalar>& block, Index size, const auto& sample) const {
    kernel_.with_form([&]<Form form>() {
      if constexpr (form != Form::general) block.template fill<form>(size, sample);
    });
  }

  /// theta_h = z(k(w_h, x)) and its derivative, from the net inputs.
  void forward(const Layer& layer, const Scalar* x, const Units& units) const {
    const UnitSettings<Scalar> settings{
        layer.activation, layer.distance_scales.empty() ? nullptr : layer.distance_scales.data(),
        layer.is_unit.data(), layer.is_bias.data()};
    kernel_.with_form([&]<Form form>() {
      if constexpr (form != Form::general) {
        kernel_.apply(settings, units);
      } else {
        // The derivative starts at 1 and ends as z'(k_h), since `add_gradients` supplies dk_h/dw_h.
        for_each_unit(layer, x, [&](Index h, UnitPair& at) {
          units.activations()[h] = kernel_.of_pair(at.pair, at.w, at.input);
          units.derivatives()[h] = 1;
        });
        tuned<apply_activation<Scalar>>(settings, units);
      }
    });
  }

  /// The output layer has left eta sum_i s_i dk_i/dtheta_h in the place of each delta. This
  /// multiplies it by the unit's derivative, and by the `ratio` of the two layers' learning rates.
  void compute_deltas(Scalar ratio, const Units& units) const {
    tuned<errors_to_deltas<Scalar>>(ratio, units);
  }

  /// w_h += eta s_h dk_h/dw_h, and in the same sweep `compute_net_inputs` for `next_x`. The caller
  /// alternates `is_reversed`, so that a sweep starts on weights that are still in the cache. With
  /// `delayed`, the weights move only at the end of a block.
  void backward(Layer& layer, const Scalar* x, const Scalar* next_x, const Units& units,
                bool is_reversed, DelayedSteps<Scalar>* delayed) const {
    kernel_.with_form([&]<Form form>() {
      if constexpr (form != Form::general) {
        if (delayed != nullptr) return delayed->template take<form>(units);
        tuned<update_hidden_weights<form, Scalar>>(layer.weights.data(), layer.panels, x, next_x,
                                                   units, is_reversed);
      } else {
        add_gradients(layer, x, units.deltas(), layer.weights.data());
      }
    });
  }

  /// Brings the weights up to date, if the patterns ended within a block.
  void finish(DelayedSteps<Scalar>& delayed) const {
    kernel_.with_form([&]<Form form>() {
      if constexpr (form != Form::general) delayed.template end_block<form>();
    });
  }

  /// Adds one pattern's terms of the `ScaleGradient`, for the scales that `widths` lets learn.
  void add_scale_gradient(const Layer& layer, const Scalar* x, const Units& units, Widths widths,
                          ScaleGradient<Scalar>& sums) const {
    if (widths == Widths::fixed) return;
    // units_h += delta_h a_h
    tuned<add_products<Scalar>>(units.deltas(), units.net_inputs(), units.width, sums.units.data());
    if (widths == Widths::per_unit_and_feature) {
      // features_j += sum_h delta_h (w_hj - x_j)^2
      tuned<add_feature_gradient<Scalar>>(layer.weights.data(), layer.panels, units.deltas(), x,
                                          sums.features.data());
    }
  }

  /// Backpropagates to the sample as it was before its scales. `errors` must be 0 on entry.
  ///
  ///     errors_j = scale_j sum_h eta s_h dk_h/dx_j
  void add_sample_errors(const Layer& layer, const Scalar* x, const Units& units,
                         Scalar* errors) const {
    kernel_.with_form([&]<Form form>() {
      if constexpr (form != Form::general) {
        // errors += sum_h delta_h w_h, or sum_h delta_h (x - w_h)
        tuned<add_input_errors<form, Scalar>>(layer.weights.data(), layer.panels, units.deltas(), x,
                                              errors);
      } else {
        // A kernel is symmetric, so dk/dx is `weight_gradient` with the arguments swapped. Its
        // element 0 belongs to the constant x_0, and is left out.
        for_each_unit(layer, x, [&](Index h, UnitPair& at) {
          kernel_.of_pair(at.pair, at.input, at.w, at.gradient);
          for (Index j = 0; j < layer.features; ++j)
            errors[j] += units.deltas()[h] * at.gradient[j + 1];
        });
      }
    });
    // The chain rule, for x_j = scale_j sample_j.
    for (Index j = 0; j < std::ssize(layer.feature_scales); ++j)
      errors[j] *= layer.feature_scales[j];
  }

  /// `compute_net_inputs` for a block of `count` patterns, whose `inputs` are rows (1, x).
  void batch_net_inputs(const Layer& layer, const Scalar* inputs, Index count,
                        const Units& block) const {
    kernel_.with_form([&]<Form form>() {
      if constexpr (form != Form::general)
        tuned<batch_hidden_net_inputs<form, Scalar>>(layer.weights.data(), layer.panels, inputs,
                                                     count, block);
    });
  }

  /// Writes to `sum` the sum of the steps that `backward` would take for those patterns, laid out
  /// as the weights are.
  void batch_backward(const Layer& layer, const Scalar* inputs, Index count, const Units& block,
                      Scalar* sum) const {
    kernel_.with_form([&]<Form form>() {
      if constexpr (form != Form::general) {
        tuned<batch_hidden_gradient<form, Scalar>>(layer.weights.data(), layer.panels, inputs,
                                                   count, block, sum);
      } else {
        std::fill_n(sum, layer.panels.size(), Scalar{0});
        for (Index p = 0; p < count; ++p) {
          add_gradients(layer, inputs + p * layer.panels.input_stride() + 1,
                        block.deltas() + p * block.stride(), sum);
        }
      }
    });
  }

  /// After `forward`, the mean over the units of |d theta_h / d w_h|^2.
  [[nodiscard]] double mean_squared_gradient(const Layer& layer, const Scalar* x,
                                             const Units& units) const {
    double sum = 0;
    for_each_unit(layer, x, [&](Index h, UnitPair& at) {
      const auto vector = [&](const Scalar* data) {
        return Eigen::Map<const ColumnVector<Scalar>>(data, layer.features + 1);
      };
      // d theta_h / d w_h is the unit's derivative times dk_h/dw_h, w_h - x or x, by the form.
      Scalar squared_length = 0;
      kernel_.with_form([&]<Form form>() {
        if constexpr (form == Form::general) {
          kernel_.of_pair(at.pair, at.w, at.input, at.gradient);
          squared_length = vector(at.gradient).squaredNorm();
        } else if constexpr (form == Form::distance) {
          squared_length = (vector(at.w) - vector(at.input)).squaredNorm();
        } else {
          squared_length = vector(at.input).squaredNorm();
        }
      });
      const Scalar derivative = units.derivatives()[h];
      sum += static_cast<double>(derivative * derivative * squared_length);
    });
    return sum / static_cast<double>(layer.units);
  }

 private:
  /// The arguments w_h and (1, x) of the kernel, and scratch for its gradient.
  struct UnitPair {
    PairGradient<Scalar> pair;
    Scalar* w;
    Scalar* input;
    Scalar* gradient;
  };

  /// Calls `action(h, its pair)` for h from 1 to H. Each w_h is copied, because a kernel takes a
  /// contiguous vector and the layer keeps a unit's weights in a strided column.
  static void for_each_unit(const Layer& layer, const Scalar* x, const auto& action) {
    const Index size = layer.features + 1;
    SmallBuffer<Scalar> buffer;
    Scalar* w = buffer.reserve(3 * size);
    UnitPair at{PairGradient<Scalar>(size), w, w + size, w + 2 * size};
    at.input[0] = 1;
    std::copy_n(x, layer.features, at.input + 1);
    for (Index h = 1; h <= layer.units; ++h) {
      layer.copy_unit(h, w);
      action(h, at);
    }
  }

  /// Adds delta_h dk(w_h, x)/dw_h to column h of `to`, which is laid out as the weights are.
  void add_gradients(const Layer& layer, const Scalar* x, const Scalar* deltas, Scalar* to) const {
    for_each_unit(layer, x, [&](Index h, UnitPair& at) {
      kernel_.of_pair(at.pair, at.w, at.input, at.gradient);
      const auto [first, stride] = layer.panels.column(h);
      const Scalar delta = deltas[h];
      for (Index j = 0; j <= layer.features; ++j) to[first + j * stride] += delta * at.gradient[j];
    });
  }

  LayerKernel<Kernel, Scalar> kernel_;
};

}  // namespace kmlp::detail::inline KMLP_ISA
