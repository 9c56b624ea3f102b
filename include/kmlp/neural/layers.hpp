#pragma once
#include <algorithm>
#include <kmlp/core/error.hpp>
#include <kmlp/kernels/concepts.hpp>
#include <kmlp/neural/sweeps.hpp>
#include <kmlp/neural/units.hpp>
#include <utility>

/// The two layers of a Kernel MLP. Each picks the tuned sweeps for its kernel's form, or calls
/// `value` and `weight_gradient` unit by unit when the kernel has no fast form.
namespace kmlp::detail {

template <class Kernel, class Scalar>
[[nodiscard]] ColumnVector<Scalar> checked_gradient(const Kernel& kernel,
                                                    const ColumnVector<Scalar>& w,
                                                    const ColumnVector<Scalar>& x) {
  ColumnVector<Scalar> gradient = kernel.weight_gradient(w, x);
  if (gradient.size() != w.size()) {
    throw InvalidParameter("the kernel's weight_gradient returned ", gradient.size(),
                           " values for ", w.size(), " weights");
  }
  return gradient;
}

/// Maps a sample x to theta = (1, z(k(w_1, (1, x))), ..., z(k(w_H, (1, x))), 0, ...).
template <class Kernel, class Scalar>
class InputLayer {
 public:
  /// `weights` has a row for each unit, with the bias first.
  InputLayer(Kernel kernel, Activation activation, const RowMatrix<Scalar>& weights)
      : kernel_(std::move(kernel)),
        activation_(activation),
        units_(weights.rows()),
        weights_(RowMatrix<Scalar>::Zero(weights.cols(), padded<Scalar>(units_ + 1))),
        masks_(RowMatrix<Scalar>::Zero(2, width())) {
    for (Index unit = 1; unit <= units_; ++unit) {
      unit_weights(weights_, unit) = weights.row(unit - 1).transpose();
      masks_(0, unit) = 1;
    }
    masks_(1, 0) = 1;
  }

  [[nodiscard]] const Kernel& kernel() const { return kernel_; }
  [[nodiscard]] Activation activation() const { return activation_; }
  [[nodiscard]] Index features() const { return weights_.rows() - 1; }
  [[nodiscard]] Index width() const { return weights_.cols(); }
  [[nodiscard]] RowMatrix<Scalar> weights() const {
    RowMatrix<Scalar> rows(units_, features() + 1);
    for (Index unit = 1; unit <= units_; ++unit)
      rows.row(unit - 1) = unit_weights(weights_, unit).transpose();
    return rows;
  }
  [[nodiscard]] const RowMatrix<Scalar>& padded_weights() const { return weights_; }

  /// Prepares `state` for `respond(x, state)`.
  void gather(const Scalar* x, UnitState<Scalar>& state) const {
    with_concrete(kernel_, [&]<class K>(const K&) {
      constexpr Form form = gradient_form<K, Scalar>;
      if constexpr (form != Form::general) input_sums<form>(weights_, x, state.sums());
    });
  }

  void respond(const Scalar* x, UnitState<Scalar>& state) const {
    with_concrete(kernel_, [&]<class K>(const K& kernel) {
      if constexpr (gradient_form<K, Scalar> != Form::general) {
        apply_kernel(kernel, state);
      } else {
        const ColumnVector<Scalar> input = with_bias(x);
        ColumnVector<Scalar> w;
        for (Index unit = 1; unit <= units_; ++unit) {
          w = unit_weights(weights_, unit);
          state.values()[unit] = static_cast<Scalar>(kernel.value(std::as_const(w), input));
          state.slopes()[unit] = 1;
        }
      }
    });
    apply_activation(activation_, state);
    apply_bias(masks_.data(), masks_.data() + width(), state);
  }

  /// Takes the step for the errors in `state.steps()`, and gathers `next`.
  void learn(const Scalar* x, const Scalar* next, UnitState<Scalar>& state) {
    errors_to_steps(state);
    with_concrete(kernel_, [&]<class K>(const K& kernel) {
      constexpr Form form = gradient_form<K, Scalar>;
      if constexpr (form != Form::general) {
        input_step<form>(weights_, state.steps(), x, next, state.sums(), backwards_ = !backwards_);
      } else {
        const ColumnVector<Scalar> input = with_bias(x);
        ColumnVector<Scalar> w;
        for (Index unit = 1; unit <= units_; ++unit) {
          w = unit_weights(weights_, unit);
          unit_weights(weights_, unit) += state.steps()[unit] * checked_gradient(kernel, w, input);
        }
      }
    });
  }

 private:
  [[nodiscard]] ColumnVector<Scalar> with_bias(const Scalar* x) const {
    ColumnVector<Scalar> input(features() + 1);
    input[0] = 1;
    std::copy_n(x, features(), input.data() + 1);
    return input;
  }

  Kernel kernel_;
  Activation activation_;
  Index units_;
  RowMatrix<Scalar> weights_;  ///< See `unit_weights`. Column 0 is idle, and stands for theta_0.
  RowMatrix<Scalar> masks_;    ///< The two arguments of `apply_bias`.
  bool backwards_ = false;
};

/// Maps theta to y_i = z(k(w_i, theta)).
template <class Kernel, class Scalar>
class OutputLayer {
 public:
  /// `weights` has a row for each output, with the bias first.
  OutputLayer(Kernel kernel, Activation activation, const RowMatrix<Scalar>& weights)
      : kernel_(std::move(kernel)),
        activation_(activation),
        inputs_(weights.cols()),
        weights_(RowMatrix<Scalar>::Zero(weights.rows(), padded<Scalar>(inputs_))) {
    for (Index output = 0; output < outputs(); ++output) {
      std::copy_n(weights.data() + output * inputs_, inputs_, &weights_(output, 0));
    }
  }

  [[nodiscard]] const Kernel& kernel() const { return kernel_; }
  [[nodiscard]] Activation activation() const { return activation_; }
  [[nodiscard]] Index outputs() const { return weights_.rows(); }
  [[nodiscard]] RowMatrix<Scalar> weights() const { return weights_.leftCols(inputs_); }
  [[nodiscard]] const RowMatrix<Scalar>& padded_weights() const { return weights_; }

  void respond(const Scalar* theta, UnitState<Scalar>& state) const {
    with_concrete(kernel_, [&]<class K>(const K& kernel) {
      constexpr Form form = gradient_form<K, Scalar>;
      if constexpr (form != Form::general) {
        output_sums<form>(weights_, theta, state.sums());
        apply_kernel(kernel, state);
      } else {
        const ColumnVector<Scalar> input = unpadded(theta);
        for (Index output = 0; output < outputs(); ++output) {
          const ColumnVector<Scalar> w = unpadded(&weights_(output, 0));
          state.values()[output] = static_cast<Scalar>(kernel.value(w, input));
          state.slopes()[output] = 1;
        }
      }
    });
    apply_activation(activation_, state);
  }

  /// Takes the given steps, and passes the error back as `errors` = -eta dE/dtheta.
  void learn(const Scalar* theta, const Scalar* steps, Scalar* errors) {
    with_concrete(kernel_, [&]<class K>(const K& kernel) {
      constexpr Form form = gradient_form<K, Scalar>;
      if constexpr (form != Form::general) {
        output_step<form>(weights_, steps, theta, errors);
      } else {
        using Span = Eigen::Map<ColumnVector<Scalar>>;
        const ColumnVector<Scalar> input = unpadded(theta);
        std::fill_n(errors, inputs_, Scalar{0});
        for (Index output = 0; output < outputs(); ++output) {
          const ColumnVector<Scalar> w = unpadded(&weights_(output, 0));
          Span(errors, inputs_) += steps[output] * checked_gradient(kernel, input, w);
          Span(&weights_(output, 0), inputs_) += steps[output] * checked_gradient(kernel, w, input);
        }
      }
    });
  }

 private:
  [[nodiscard]] ColumnVector<Scalar> unpadded(const Scalar* values) const {
    return Eigen::Map<const ColumnVector<Scalar>>(values, inputs_);
  }

  Kernel kernel_;
  Activation activation_;
  Index inputs_;
  RowMatrix<Scalar> weights_;
};

}  // namespace kmlp::detail
