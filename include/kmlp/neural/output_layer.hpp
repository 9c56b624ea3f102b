#pragma once
#include <algorithm>
#include <cmath>
#include <kmlp/kernels/concepts.hpp>
#include <kmlp/linalg/panels.hpp>
#include <kmlp/neural/sweeps.hpp>
#include <kmlp/neural/units.hpp>
#include <limits>
#include <span>
#include <utility>

namespace kmlp::detail {

/// Maps theta to y_i = z(gain_i k(w_i, theta) + offset_i), by tuned sweeps where the kernel has a
/// fast form.
template <class Kernel, class Scalar>
class OutputLayer {
 public:
  /// `weights` has a row for each output, with the bias first. So has `gains`, of a gain and an
  /// offset, unless these are 1 and 0.
  OutputLayer(Kernel kernel, Activation activation, const RowMatrix<Scalar>& weights,
              RowMatrix<Scalar> gains = {})
      : kernel_(std::move(kernel)),
        activation_(activation),
        inputs_(weights.cols()),
        weights_(RowMatrix<Scalar>::Zero(weights.rows(), padded<Scalar>(inputs_))),
        gains_(std::move(gains)) {
    for (Index output = 0; output < outputs(); ++output) {
      std::copy_n(weights.data() + output * inputs_, inputs_, &weights_(output, 0));
    }
  }

  [[nodiscard]] const Kernel& kernel() const { return kernel_; }
  [[nodiscard]] Activation activation() const { return activation_; }
  [[nodiscard]] Index inputs() const { return inputs_; }
  [[nodiscard]] Index outputs() const { return weights_.rows(); }
  [[nodiscard]] RowMatrix<Scalar> weights() const { return weights_.leftCols(inputs_); }
  [[nodiscard]] const RowMatrix<Scalar>& gains() const { return gains_; }
  [[nodiscard]] RowMatrix<Scalar> all_gains() const {
    RowMatrix<Scalar> gains = gains_;
    if (gains.rows() == 0) gains.setZero(outputs(), 2).col(0).setOnes();
    return gains;
  }
  [[nodiscard]] const RowMatrix<Scalar>& padded_weights() const { return weights_; }
  [[nodiscard]] std::span<Scalar> storage() { return std::span(weights_.data(), weights_.size()); }

  void respond(const Scalar* theta, UnitState<Scalar>& state) const {
    with_form([&]<Form form>(const auto& kernel) {
      if constexpr (form != Form::general) {
        output_sums<form>(weights_, theta, state.sums());
        apply_kernel(kernel, state);
      } else {
        for_each_output(theta, [&](Index output, const auto& w, const auto& input) {
          state.values()[output] = static_cast<Scalar>(kernel.value(w, input));
          state.slopes()[output] = 1;
        });
      }
    });
    for (Index output = 0; output < gains_.rows(); ++output) {
      state.values()[output] = state.values()[output] * gains_(output, 0) + gains_(output, 1);
      state.slopes()[output] *= gains_(output, 0);
    }
    if (activation_ == Activation::softmax) return apply_softmax(outputs(), state);
    apply_activation(activation_, state);
  }

  /// After `respond`, the largest |d y_i / d w_i|^2, where y_i is a logit before a softmax.
  [[nodiscard]] double sensitivity(const Scalar* theta, UnitState<Scalar>& state) const {
    Scalar largest = 0;
    const auto note = [&](Index output, Scalar steepness) {
      largest = std::max(largest, state.slopes()[output] * state.slopes()[output] * steepness);
    };
    with_form([&]<Form form>(const auto& kernel) {
      if constexpr (form != Form::general) {
        const Scalar squared_length = padded_dot(theta, theta, inputs_);
        for (Index output = 0; output < outputs(); ++output)
          note(output, form == Form::distance ? state.sums()[output] : squared_length);
      } else {
        for_each_output(theta, [&](Index output, const auto& w, const auto& input) {
          note(output, checked_gradient(kernel, w, input).squaredNorm());
        });
      }
    });
    return static_cast<double>(largest);
  }

  /// After `respond`, sets the steps toward `t` at `rate`, and returns the loss. The error t - y
  /// serves both losses, since it is also the cross-entropy's descent by the logits.
  Scalar compare(const Scalar* t, Scalar rate, UnitState<Scalar>& state) const {
    const Scalar* y = state.values();
    const Scalar* slopes = state.slopes();
    Scalar* steps = state.steps();
    Scalar squares = 0;
    for (Index i = 0; i < outputs(); ++i) {
      const Scalar error = t[i] - y[i];
      squares += error * error;
      steps[i] = flush_tiny<Scalar>(error * (rate * slopes[i]));
    }
    if (activation_ != Activation::softmax || !std::isfinite(squares)) return squares / 2;
    Scalar entropy = 0;
    for (Index i = 0; i < outputs(); ++i) {
      if (t[i] > 0) entropy -= t[i] * std::log(std::max(y[i], std::numeric_limits<Scalar>::min()));
    }
    return entropy;
  }

  /// Takes the given steps, and passes the error back as `errors` = -eta dE/dtheta.
  void learn(const Scalar* theta, const Scalar* steps, Scalar* errors) {
    with_form([&]<Form form>(const auto& kernel) {
      if constexpr (form != Form::general) {
        output_step<form>(weights_, steps, theta, errors);
      } else {
        add_gradients(kernel, theta, steps, errors, weights_.data());
      }
    });
  }

  /// Multiplies all weights but the biases.
  void shrink(Scalar factor) { weights_.rightCols(weights_.cols() - 1) *= factor; }

  /// As `learn` for the first `rows` of both states, by two matrix products. The sum of the steps
  /// goes to `descent`, which is laid out as the weights are.
  void descend_block(Index rows, UnitState<Scalar>& hidden, UnitState<Scalar>& state,
                     Scalar* descent) const {
    const Index width = weights_.cols();
    with_form([&]<Form form>(const auto& kernel) {
      if constexpr (form != Form::general) {
        constexpr Term term = form == Form::distance ? Term::number_times_offset : Term::product;
        hidden.select(0);
        state.select(0);
        for (Index at = 0; at < width; at += pack_size<Scalar>) {
          const PackColumn<const Scalar> w{weights_.data() + at, width};
          const PackColumn<const Scalar> theta{hidden.values() + at, hidden.stride()};
          block_product<term, Scalar>({state.steps(), 1, state.stride(), outputs(), rows}, theta, w,
                                      {descent + at, width});
          block_product<term, Scalar>({state.steps(), state.stride(), 1, rows, outputs()}, w, theta,
                                      {hidden.steps() + at, hidden.stride()});
        }
      } else {
        std::fill_n(descent, weights_.size(), Scalar{0});
        for (Index row = 0; row < rows; ++row) {
          hidden.select(row);
          state.select(row);
          add_gradients(kernel, hidden.values(), state.steps(), hidden.steps(), descent);
        }
      }
    });
  }

 private:
  decltype(auto) with_form(const auto& action) const {
    return with_gradient_form<Scalar>(kernel_, action);
  }

  /// Calls `action(output, w, theta)` with vectors that have no padding.
  void for_each_output(const Scalar* theta, const auto& action) const {
    using View = Eigen::Map<const ColumnVector<Scalar>>;
    const ColumnVector<Scalar> input = View(theta, inputs_);
    for (Index output = 0; output < outputs(); ++output) {
      const ColumnVector<Scalar> w = View(&weights_(output, 0), inputs_);
      action(output, w, input);
    }
  }

  void add_gradients(const auto& kernel, const Scalar* theta, const Scalar* steps, Scalar* errors,
                     Scalar* to) const {
    using Span = Eigen::Map<ColumnVector<Scalar>>;
    std::fill_n(errors, inputs_, Scalar{0});
    for_each_output(theta, [&](Index output, const auto& w, const auto& input) {
      Span(errors, inputs_) += steps[output] * checked_gradient(kernel, input, w);
      Span(to + output * weights_.cols(), inputs_) +=
          steps[output] * checked_gradient(kernel, w, input);
    });
  }

  Kernel kernel_;
  Activation activation_;
  Index inputs_;
  RowMatrix<Scalar> weights_;
  RowMatrix<Scalar> gains_;
};

}  // namespace kmlp::detail
