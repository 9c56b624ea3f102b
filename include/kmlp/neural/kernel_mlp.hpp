#pragma once
#include <kmlp/kernels/linear.hpp>
#include <kmlp/neural/network_model.hpp>
#include <string_view>

namespace kmlp {

/// The Kernel Multilayer Perceptron of Rauber and Berns: a network with one hidden layer, in which
/// kernels take the place of the neurons' inner products.
///
///     theta_h = z(k1(w_h, (1, x)))        y_i = z(k2(w_i, (1, theta)))
///
/// It learns a matrix of targets by per-pattern backpropagation. `KernelMLPOptions::paper()` is the
/// paper's protocol; the defaults learn better, and sooner.
template <class InputKernel, class HiddenKernel = Linear, class Scalar = double>
class KernelMLP : public detail::NetworkModel<KernelMLP<InputKernel, HiddenKernel, Scalar>,
                                              InputKernel, HiddenKernel, Scalar> {
  using Base = detail::NetworkModel<KernelMLP, InputKernel, HiddenKernel, Scalar>;

 public:
  static constexpr Task task = Task::regression;
  static constexpr std::string_view name = "KernelMLP";

  using Base::Base;
  using Base::fit;
  using Base::partial_fit;
  using Base::predict;

  /// Trains from a new start. Rows of `samples` and `targets` belong together.
  FitReport fit(const MatrixView<Scalar>& samples, const MatrixView<Scalar>& targets,
                const FitControl& control = {}) {
    return this->fit_afresh(samples, targets, control.sample_weights, control);
  }

  /// One more epoch over these rows. An unfitted network takes its shape from them.
  FitReport partial_fit(const MatrixView<Scalar>& samples, const MatrixView<Scalar>& targets,
                        const FitControl& control = {}) {
    return this->fit_one_epoch(samples, targets, control.sample_weights, control);
  }

  /// One step of backpropagation. Returns the pattern's loss before the step.
  Scalar train_pattern(const VectorView<Scalar>& x, const VectorView<Scalar>& t) {
    return this->fit_one_pattern(x, t);
  }
  /// For a network with one output.
  template <class Number>
    requires std::is_arithmetic_v<Number>
  Scalar train_pattern(const VectorView<Scalar>& x, Number t) {
    return train_pattern(x, std::span(&t, 1));
  }

  /// A row of outputs for each sample.
  [[nodiscard]] RowMatrix<Scalar> predict(const MatrixView<Scalar>& samples) const {
    return this->outputs(samples);
  }

  [[nodiscard]] ColumnVector<Scalar> predict_one(const VectorView<Scalar>& x) const {
    return this->outputs_of_one(x);
  }
  /// `outputs` must have room for them exactly.
  void predict_one(const VectorView<Scalar>& x, std::span<Scalar> outputs) const {
    const ColumnVector<Scalar> values = predict_one(x);
    detail::check_room(std::ssize(outputs), values.size());
    std::copy_n(values.data(), values.size(), outputs.begin());
  }

  /// Replaces the weights, laid out as `hidden_weights()` and `output_weights()` return them. An
  /// unfitted network takes its shape from them.
  void set_weights(const MatrixView<Scalar>& hidden, const MatrixView<Scalar>& output) {
    this->assign_weights(hidden, output);
  }
};

template <class Input>
KernelMLP(Input, KernelMLPOptions = {}) -> KernelMLP<detail::KernelFor<Input>>;
template <class Input, class Hidden>
KernelMLP(Input, Hidden, KernelMLPOptions = {})
    -> KernelMLP<detail::KernelFor<Input>, detail::KernelFor<Hidden>>;

}  // namespace kmlp
