#pragma once
#include <algorithm>
#include <kmlp/kernels/concepts.hpp>
#include <kmlp/neural/sweeps.hpp>
#include <kmlp/neural/units.hpp>
#include <span>
#include <utility>

namespace kmlp::detail {

/// Maps a sample x to theta = (1, z(k(w_1, (1, x))), ..., z(k(w_H, (1, x))), 0, ...).
///
/// It picks the tuned sweeps for its kernel's form, or calls `value` and `weight_gradient` unit by
/// unit when the kernel has no fast form. A kernel of the distance may see each unit's squared
/// distance times a scale, and each feature of x times another.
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
  [[nodiscard]] Index units() const { return units_; }
  [[nodiscard]] Index width() const { return weights_.cols(); }
  [[nodiscard]] RowMatrix<Scalar> weights() const {
    RowMatrix<Scalar> rows(units_, features() + 1);
    for (Index unit = 1; unit <= units_; ++unit)
      rows.row(unit - 1) = unit_weights(weights_, unit).transpose();
    return rows;
  }
  [[nodiscard]] const RowMatrix<Scalar>& padded_weights() const { return weights_; }
  [[nodiscard]] std::span<Scalar> storage() { return std::span(weights_.data(), weights_.size()); }

  [[nodiscard]] bool has_widths() const {
    return with_form([]<Form form>(const auto&) { return form == Form::distance; });
  }
  [[nodiscard]] Scalar scale(Index unit) const {
    return scales_.size() > 0 ? scales_[unit + 1] : 1;
  }
  [[nodiscard]] double mean_scale() const { return mean_scale_; }
  /// Sets each unit's scale to `scale_of(unit)`, counting from 0.
  void set_scales(const auto& scale_of) {
    if (scales_.size() == 0) scales_.setOnes(width());
    double sum = 0;
    for (Index unit = 0; unit < units_; ++unit) {
      scales_[unit + 1] = static_cast<Scalar>(scale_of(unit));
      sum += static_cast<double>(scales_[unit + 1]);
    }
    mean_scale_ = sum / static_cast<double>(units_);
  }

  [[nodiscard]] Scalar feature_scale(Index j) const {
    return feature_scales_.size() > 0 ? feature_scales_[j] : 1;
  }
  void set_feature_scales(const auto& scale_of) {
    feature_scales_.resize(features());
    for (Index j = 0; j < features(); ++j) feature_scales_[j] = scale_of(j);
  }
  /// Sets a feature's scale, and moves the centres along with the data.
  void stretch(Index j, Scalar scale) {
    if (feature_scales_.size() == 0) feature_scales_.setOnes(features());
    const Scalar factor = scale / std::exchange(feature_scales_[j], scale);
    for_each_panel<Scalar>(width(), [&]<int packs>(Index first) {
      constexpr Index size = packs * pack_size<Scalar>;
      Eigen::Map<ColumnVector<Scalar>>(weights_.data() + first * weights_.rows() + (j + 1) * size,
                                       size) *= factor;
    });
  }
  void scale_features(const Scalar* x, Scalar* out) const {
    for (Index j = 0; j < features(); ++j) out[j] = x[j] * feature_scale(j);
  }

  /// Prepares `state` for `respond(x, state)`.
  void gather(const Scalar* x, UnitState<Scalar>& state) const {
    with_form([&]<Form form>(const auto&) {
      if constexpr (form != Form::general)
        input_sums<form>(weights_, scaled(x, state, 0), state.sums());
    });
  }

  void respond(const Scalar* x, UnitState<Scalar>& state) const {
    with_form([&]<Form form>(const auto& kernel) {
      if constexpr (form != Form::general) {
        const bool is_scaled = form == Form::distance && scales_.size() > 0;
        if (is_scaled) multiply(state.sums(), scales_.data(), width());
        apply_kernel(kernel, state);
        if (is_scaled) multiply(state.slopes(), scales_.data(), width());
      } else {
        for_each_unit(x, [&](Index unit, const auto& w, const auto& input) {
          state.values()[unit] = static_cast<Scalar>(kernel.value(w, input));
          state.slopes()[unit] = 1;
        });
      }
    });
    apply_activation(activation_, state);
    apply_bias(masks_.data(), masks_.data() + width(), state);
  }

  /// After `respond`, the mean of |d theta_h / d w_h|^2.
  [[nodiscard]] double sensitivity(const Scalar* x, UnitState<Scalar>& state) const {
    double sum = 0;
    for_each_unit(x, [&](Index unit, const auto& w, const auto& input) {
      const Scalar steepness = with_form([&]<Form form>(const auto& kernel) {
        if constexpr (form == Form::general)
          return checked_gradient(kernel, w, input).squaredNorm();
        return form == Form::distance ? (w - input).squaredNorm() : input.squaredNorm();
      });
      sum += static_cast<double>(state.slopes()[unit] * state.slopes()[unit] * steepness);
    });
    return sum / static_cast<double>(units_);
  }

  /// Takes the steps in `state`, and gathers `next`.
  void learn(const Scalar* x, const Scalar* next, UnitState<Scalar>& state) {
    with_form([&]<Form form>(const auto& kernel) {
      if constexpr (form != Form::general) {
        input_step<form>(weights_, state.steps(), scaled(x, state, 0), scaled(next, state, 1),
                         state.sums(), backwards_ = !backwards_);
      } else {
        add_gradients(kernel, x, state.steps(), weights_);
      }
    });
  }

  /// totals[j] += the sum over the units of g (w_j - x_j)^2.
  void add_feature_steps(const Scalar* x, UnitState<Scalar>& state, Scalar* totals) const {
    input_spreads(weights_, state.steps(), scaled(x, state, 0), totals);
  }

  /// Multiplies all weights but the biases.
  void shrink(Scalar factor) {
    for_each_panel<Scalar>(width(), [&]<int packs>(Index first) {
      constexpr Index biases = packs * pack_size<Scalar>;
      Scalar* panel = weights_.data() + first * weights_.rows();
      Eigen::Map<ColumnVector<Scalar>>(panel + biases, features() * biases) *= factor;
    });
  }

  /// `gather` for the first `rows` of `inputs`, which are (1, x), as one matrix product.
  void gather_block(const RowMatrix<Scalar>& inputs, Index rows, UnitState<Scalar>& state) const {
    state.select(0);
    with_form([&]<Form form>(const auto&) {
      constexpr Term term = form == Form::distance ? Term::squared_difference : Term::product;
      for (Index at = 0; form != Form::general && at < width(); at += pack_size<Scalar>) {
        const auto w = unit_weights(weights_, at);
        block_product<term, Scalar>({inputs.data(), inputs.cols(), 1, rows, inputs.cols()},
                                    {w.data(), w.innerStride()}, {},
                                    {state.sums() + at, state.stride()});
      }
    });
  }

  /// Writes the sum of those rows' steps to `descent`, which is laid out as the weights are.
  void descend_block(const RowMatrix<Scalar>& inputs, Index rows, UnitState<Scalar>& state,
                     Scalar* descent) const {
    Eigen::Map<RowMatrix<Scalar>> sum(descent, weights_.rows(), width());
    with_form([&]<Form form>(const auto& kernel) {
      if constexpr (form != Form::general) {
        constexpr Term term = form == Form::distance ? Term::pack_times_offset : Term::product;
        state.select(0);
        for (Index at = 0; at < width(); at += pack_size<Scalar>) {
          const auto w = unit_weights(weights_, at);
          block_product<term, Scalar>({inputs.data(), 1, inputs.cols(), inputs.cols(), rows},
                                      {state.steps() + at, state.stride()},
                                      {w.data(), w.innerStride()},
                                      {unit_weights(sum, at).data(), w.innerStride()});
        }
      } else {
        sum.setZero();
        for (Index row = 0; row < rows; ++row) {
          state.select(row);
          add_gradients(kernel, &inputs(row, 1), state.steps(), sum);
        }
      }
    });
  }

 private:
  decltype(auto) with_form(const auto& action) const {
    return with_gradient_form<Scalar>(kernel_, action);
  }

  /// `x`, or its scaled copy in one of the two rooms of `state`.
  [[nodiscard]] const Scalar* scaled(const Scalar* x, UnitState<Scalar>& state, Index room) const {
    if (feature_scales_.size() == 0) return x;
    Scalar* copy = state.room(room);
    scale_features(x, copy);
    return copy;
  }

  /// Calls `action(unit, w, (1, x))`, counting units from 1.
  void for_each_unit(const Scalar* x, const auto& action) const {
    ColumnVector<Scalar> input(features() + 1);
    input[0] = 1;
    scale_features(x, input.data() + 1);
    ColumnVector<Scalar> w;
    for (Index unit = 1; unit <= units_; ++unit) {
      w = unit_weights(weights_, unit);
      action(unit, std::as_const(w), std::as_const(input));
    }
  }

  void add_gradients(const auto& kernel, const Scalar* x, const Scalar* steps, auto& to) const {
    for_each_unit(x, [&](Index unit, const auto& w, const auto& input) {
      unit_weights(to, unit) += steps[unit] * checked_gradient(kernel, w, input);
    });
  }

  Kernel kernel_;
  Activation activation_;
  Index units_;
  RowMatrix<Scalar> weights_;    ///< See `unit_weights`. Column 0 is idle, and stands for theta_0.
  RowMatrix<Scalar> masks_;      ///< The two arguments of `apply_bias`.
  ColumnVector<Scalar> scales_;  ///< Empty while all are 1.
  ColumnVector<Scalar> feature_scales_;  ///< Likewise.
  double mean_scale_ = 1;
  bool backwards_ = false;
};

}  // namespace kmlp::detail
