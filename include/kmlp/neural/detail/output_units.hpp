#pragma once
#include <algorithm>
#include <cmath>
#include <kmlp/detail/simd/dispatch.hpp>
#include <kmlp/detail/util/finite.hpp>
#include <kmlp/neural/detail/activations.hpp>
#include <kmlp/neural/detail/layer_kernel.hpp>
#include <kmlp/neural/detail/sweeps.hpp>
#include <limits>

namespace kmlp::detail::inline KMLP_ISA {

/// The output layer's part of `Backpropagation`, and the whole of a single-layer learner. A kernel
/// of the dot product or of the distance runs on the tuned sweeps. Any other is asked for its
/// `value` and its `weight_gradient`, output by output. Each `theta` here begins with the constant
/// 1, and is padded with zeros.
template <class Kernel, class Scalar>
class OutputUnits {
 public:
  using Layer = OutputLayer<Scalar>;
  using Units = UnitValues<Scalar>;

  explicit OutputUnits(const Kernel& kernel) : kernel_(kernel) {}

  [[nodiscard]] const LayerKernel<Kernel, Scalar>& kernel() const { return kernel_; }

  /// y_i = z(gain_i k(w_i, theta) + offset_i + shortcut_i) and its derivative.
  void forward(const Layer& layer, const Scalar* theta, const Units& units,
               const Scalar* shortcut = nullptr) const {
    // Where nothing stands between the kernel and z, one loop applies both.
    const bool is_one_loop = kernel_.form() != Form::general && layer.gains.empty() &&
                             shortcut == nullptr && layer.activation != Activation::softmax;
    kernel_.with_form([&]<Form form>() {
      if constexpr (form != Form::general) {
        tuned<output_net_inputs<form, Scalar>>(layer.weights.data(), layer.outputs, layer.width,
                                               theta, units.net_inputs());
        kernel_.apply({is_one_loop ? layer.activation : Activation::identity}, units);
      } else {
        PairGradient<Scalar> pair(layer.inputs);
        for (Index i = 0; i < layer.outputs; ++i) {
          units.activations()[i] = kernel_.of_pair(pair, &layer.weights[i * layer.width], theta);
          units.derivatives()[i] = 1;
        }
      }
    });
    if (is_one_loop) return;
    for (Index i = 0; i < std::ssize(layer.gains); ++i) {
      units.activations()[i] = units.activations()[i] * layer.gains[i] + layer.offsets[i];
      units.derivatives()[i] *= layer.gains[i];
    }
    if (shortcut != nullptr) {
      for (Index i = 0; i < layer.outputs; ++i) units.activations()[i] += shortcut[i];
    }
    if (layer.activation == Activation::softmax) {
      tuned<apply_softmax<Scalar>>(layer.outputs, units);
    } else {
      tuned<apply_activation<Scalar>>({layer.activation}, units);
    }
  }

  /// delta_i = eta (t_i - y_i) times the unit's derivative. Returns the loss E.
  ///
  /// After a softmax, E is the cross-entropy. Its negative gradient by the logits is t - y as well,
  /// so the same deltas hold with z' = 1.
  Scalar compute_deltas(const Layer& layer, const Scalar* t, Scalar eta, const Units& units) const {
    const Scalar* y = units.activations();
    Scalar squares = 0;
    for (Index i = 0; i < layer.outputs; ++i) {
      const Scalar error = t[i] - y[i];
      squares += error * error;
      units.deltas()[i] = flush_tiny<Scalar>(error * (eta * units.derivatives()[i]));
    }
    // E = |t - y|^2 / 2
    if (layer.activation != Activation::softmax || !is_finite(squares)) return squares / 2;

    // E = -sum_i t_i log(y_i)
    Scalar entropy = 0;
    for (Index i = 0; i < layer.outputs; ++i) {
      if (t[i] > 0) entropy -= t[i] * std::log(std::max(y[i], std::numeric_limits<Scalar>::min()));
    }
    return entropy;
  }

  /// errors_i = eta (t_i - y_i) z', which is the delta without the kernel's part.
  static void write_shortcut_errors(const Layer& layer, const Scalar* t, Scalar eta,
                                    const Units& units, Scalar* errors) {
    for (Index i = 0; i < layer.outputs; ++i) {
      const Scalar y = units.activations()[i];
      const Scalar slope = layer.activation == Activation::logistic ? y * (1 - y)
                           : layer.activation == Activation::tanh   ? 1 - y * y
                           : layer.activation == Activation::relu   ? Scalar(y > 0)
                                                                    : 1;
      errors[i] = flush_tiny<Scalar>(eta * (t[i] - y) * slope);
    }
  }

  /// w_i += delta_i theta or delta_i (w_i - theta). It also passes the error back: the place of
  /// each `hidden` unit's delta gets eta sum_i s_i dk_i/dtheta_h, from the weights before the step.
  void backward(Layer& layer, const Units& units, const Units& hidden) const {
    kernel_.with_form([&]<Form form>() {
      if constexpr (form != Form::general) {
        tuned<update_output_weights<form, Scalar>>(layer.weights.data(), layer.outputs,
                                                   units.deltas(), hidden);
      } else {
        add_gradients(layer, units.deltas(), hidden, layer.weights.data());
      }
    });
  }

  /// Only passes the error back. A kernel is symmetric, so its gradient by theta is
  /// `weight_gradient` with the arguments swapped.
  void pass_errors_back(const Layer& layer, const Scalar* deltas, const Units& hidden) const {
    Scalar* errors = hidden.deltas();
    const Scalar* theta = hidden.activations();
    std::fill_n(errors, layer.inputs, Scalar{0});
    kernel_.with_form([&]<Form form>() {
      if constexpr (form == Form::general) {
        for_each_gradient(layer, theta, By::theta, [&](Index i, const Span& gradient) {
          Span(errors, layer.inputs) += deltas[i] * gradient;
        });
      } else {
        for (Index i = 0; i < layer.outputs; ++i) {
          const Scalar* w = &layer.weights[i * layer.width];
          const Scalar delta = deltas[i];
          for (Index h = 0; h < layer.inputs; ++h)
            errors[h] += delta * (form == Form::distance ? theta[h] - w[h] : w[h]);
        }
      }
    });
  }

  /// As `backward` for a block of `count` patterns, but the sum of their steps goes to `sum`.
  void batch_backward(const Layer& layer, Index count, const Units& block, const Units& hidden,
                      Scalar* sum) const {
    kernel_.with_form([&]<Form form>() {
      if constexpr (form != Form::general) {
        tuned<batch_output_gradient<form, Scalar>>(layer.weights.data(), layer.outputs, count,
                                                   block, hidden, sum);
      } else {
        std::fill_n(sum, layer.size(), Scalar{0});
        for (Index p = 0; p < count; ++p) {
          add_gradients(layer, block.deltas() + p * block.stride(),
                        {hidden.data + p * hidden.stride(), hidden.width}, sum);
        }
      }
    });
  }

  /// After `forward`, the largest |d y_i / d w_i|^2. Before a softmax, y_i is the logit.
  [[nodiscard]] double largest_squared_gradient(const Layer& layer, const Scalar* theta,
                                                const Units& units) const {
    Scalar largest = 0;
    const auto include = [&](Index i, Scalar squared_length) {
      const Scalar derivative = units.derivatives()[i];
      largest = std::max(largest, derivative * derivative * squared_length);
    };
    kernel_.with_form([&]<Form form>() {
      if constexpr (form == Form::dot_product) {
        const Scalar squared_length = tuned<padded_squared_norm<Scalar>>(theta, layer.inputs);
        for (Index i = 0; i < layer.outputs; ++i) include(i, squared_length);
      } else if constexpr (form == Form::distance) {
        for (Index i = 0; i < layer.outputs; ++i) include(i, units.net_inputs()[i]);
      } else {
        for_each_gradient(layer, theta, By::weights, [&](Index i, const Span& gradient) {
          include(i, gradient.squaredNorm());
        });
      }
    });
    return static_cast<double>(largest);
  }

 private:
  using Span = Eigen::Map<ColumnVector<Scalar>>;
  enum class By { weights, theta };

  /// Calls `action(i, the gradient of k(w_i, theta))` for each output.
  void for_each_gradient(const Layer& layer, const Scalar* theta, By by, const auto& action) const {
    SmallBuffer<Scalar> buffer;
    Scalar* gradient = buffer.reserve(layer.inputs);
    PairGradient<Scalar> pair(layer.inputs);
    for (Index i = 0; i < layer.outputs; ++i) {
      const Scalar* w = &layer.weights[i * layer.width];
      kernel_.of_pair(pair, by == By::weights ? w : theta, by == By::weights ? theta : w, gradient);
      action(i, Span(gradient, layer.inputs));
    }
  }

  /// Passes the error back, and adds delta_i dk(w_i, theta)/dw_i to row i of `to`.
  void add_gradients(const Layer& layer, const Scalar* deltas, const Units& hidden,
                     Scalar* to) const {
    pass_errors_back(layer, deltas, hidden);
    for_each_gradient(layer, hidden.activations(), By::weights, [&](Index i, const Span& gradient) {
      Span(to + i * layer.width, layer.inputs) += deltas[i] * gradient;
    });
  }

  LayerKernel<Kernel, Scalar> kernel_;
};

}  // namespace kmlp::detail::inline KMLP_ISA
