#pragma once
#include <algorithm>
#include <kmlp/core/views.hpp>
#include <kmlp/detail/util/threads.hpp>
#include <kmlp/neural/detail/aligned_vector.hpp>
#include <kmlp/neural/detail/map/map_layer.hpp>
#include <kmlp/neural/options.hpp>
#include <utility>
#include <vector>

/// The numbers of a network, without its kernels, as the passes read them.
///
/// Both layers keep the hidden unit as the fast index, padded with zeros to whole vector registers.
/// The number of `lanes` in a register is a run-time value here, which the passes supply.
namespace kmlp::detail {

/// A wide hidden layer meets so many patterns at once: see `PatternBlock`.
inline constexpr Index patterns_per_block = 32;

/// Where the hidden layer's weights lie. They form a matrix with a row for each input and a column
/// for each unit. Its columns are split into panels that fit in registers, and memory holds one
/// panel after another, each row by row, so that a sweep reads it in order.
struct WeightPanels {
  /// The last panel may have from one to five packs, so that a single pack is seldom left alone.
  static constexpr Index packs_per_panel = 4;

  Index rows;
  Index width;  ///< The number of columns, which is a multiple of `lanes`.
  Index lanes;

  /// The elements of a column are `first`, `first + stride`, and so on.
  struct Column {
    Index first;
    Index stride;
  };

  [[nodiscard]] static constexpr Index count_for(Index packs) {
    return std::max<Index>(1, (packs + packs_per_panel - 2) / packs_per_panel);
  }

  [[nodiscard]] Index size() const { return rows * width; }

  /// In a block of patterns, the distance from one input (1, x) to the next.
  [[nodiscard]] Index input_stride() const { return round_up(rows, lanes); }

  [[nodiscard]] Column column(Index number) const {
    const Index usual_width = packs_per_panel * lanes;
    const Index last_panel = usual_width * (count_for(width / lanes) - 1);
    const Index panel = std::min(last_panel, number / usual_width * usual_width);
    return {panel * rows + number - panel, panel == last_panel ? width - last_panel : usual_width};
  }
};

/// Under weight decay, the weights of an idle unit would become subnormal numbers, which are slow.
/// Adding and subtracting a tiny number makes them 0 first, and leaves all others as they are.
template <class Scalar>
void multiply_by(Scalar factor, Scalar* values, Index size) {
  constexpr auto tiny = static_cast<Scalar>(std::same_as<Scalar, float> ? 1e-22 : 1e-200);
  Eigen::Map<Eigen::Array<Scalar, Eigen::Dynamic, 1>> array(values, size);
  array = array * factor + tiny - tiny;
}

/// The weight vectors w_1 .. w_H. Unit h has column h, and column 0 is idle: it stands for the
/// constant theta_0 = 1.
///
/// Beyond the paper, each feature may be multiplied by a scale before the weights meet it, and each
/// unit's squared distance by another before the kernel sees it.
template <class Scalar>
struct HiddenLayer {
  /// `rows` has a row for each unit, with the bias first.
  HiddenLayer(const MatrixView<Scalar>& rows, Activation z, Index lanes)
      : activation(z),
        units(rows.rows()),
        features(rows.cols() - 1),
        panels{rows.cols(), round_up(units + 1, lanes), lanes},
        weights(aligned_zeros<Scalar>(panels.size())),
        is_unit(aligned_zeros<Scalar>(width())),
        is_bias(aligned_zeros<Scalar>(width())) {
    is_bias[0] = 1;
    for (Index h = 1; h <= units; ++h) {
      is_unit[h] = 1;
      const auto [first, stride] = panels.column(h);
      for (Index j = 0; j <= features; ++j) weights[first + j * stride] = rows(h - 1, j);
    }
  }

  [[nodiscard]] Index width() const { return panels.width; }

  /// Writes w_h, for h from 1 to `units`.
  void copy_unit(Index h, Scalar* w) const {
    const auto [first, stride] = panels.column(h);
    for (Index j = 0; j <= features; ++j) w[j] = weights[first + j * stride];
  }

  /// The weights as the constructor takes them.
  [[nodiscard]] RowMatrix<Scalar> weight_rows() const {
    RowMatrix<Scalar> rows(units, features + 1);
    for (Index h = 1; h <= units; ++h) copy_unit(h, &rows(h - 1, 0));
    return rows;
  }

  /// Multiplies the weights of `count` inputs from `input` on. Input 0 is the constant 1.
  void multiply_weights(Scalar factor, Index input, Index count) {
    for (Index column = 0; column < width();) {
      const auto [first, stride] = panels.column(column);
      multiply_by(factor, &weights[first + input * stride], count * stride);
      column += stride;
    }
  }

  [[nodiscard]] Scalar distance_scale(Index h) const {
    return distance_scales.empty() ? 1 : distance_scales[h];
  }
  [[nodiscard]] ColumnVector<Scalar> all_distance_scales() const {
    ColumnVector<Scalar> scales(units);
    for (Index h = 1; h <= units; ++h) scales[h - 1] = distance_scale(h);
    return scales;
  }
  /// Sets the scale of each unit h to `scale_of(h)`.
  void set_distance_scales(const auto& scale_of) {
    if (distance_scales.empty()) distance_scales = AlignedVector<Scalar>(width(), 1);
    double sum = 0;
    for (Index h = 1; h <= units; ++h) {
      distance_scales[h] = static_cast<Scalar>(scale_of(h));
      sum += static_cast<double>(distance_scales[h]);
    }
    mean_distance_scale = sum / static_cast<double>(units);
  }

  [[nodiscard]] Scalar feature_scale(Index j) const {
    return feature_scales.empty() ? 1 : feature_scales[j];
  }
  [[nodiscard]] ColumnVector<Scalar> all_feature_scales() const {
    ColumnVector<Scalar> scales(features);
    for (Index j = 0; j < features; ++j) scales[j] = feature_scale(j);
    return scales;
  }
  /// Sets a feature's scale, and moves the centres along with the data.
  void rescale_feature(Index j, Scalar scale) {
    if (feature_scales.empty()) feature_scales = std::vector<Scalar>(features, 1);
    multiply_weights(scale / std::exchange(feature_scales[j], scale), j + 1, 1);
  }

  /// The sample as the weights meet it: `sample` itself, or a scaled copy in `scratch`.
  [[nodiscard]] const Scalar* scaled(const Scalar* sample, Scalar* scratch) const {
    if (feature_scales.empty()) return sample;
    for (Index j = 0; j < features; ++j) scratch[j] = sample[j] * feature_scales[j];
    return scratch;
  }

  /// Writes (1, x), with the scales.
  void write_input(const Scalar* sample, Scalar* input) const {
    input[0] = 1;
    const Scalar* x = scaled(sample, input + 1);
    if (x != input + 1) std::copy_n(x, features, input + 1);
  }

  Activation activation;
  Index units;     ///< H.
  Index features;  ///< d.
  WeightPanels panels;
  AlignedVector<Scalar> weights;
  AlignedVector<Scalar> is_unit;          ///< 1 in the columns of units, and 0 elsewhere.
  AlignedVector<Scalar> is_bias;          ///< 1 in column 0, and 0 elsewhere.
  AlignedVector<Scalar> distance_scales;  ///< For each column. Empty while all are 1.
  std::vector<Scalar> feature_scales;     ///< Empty while all are 1.
  double mean_distance_scale = 1;
};

/// The weight vectors w_1 .. w_c, each in a row of `width` elements.
///
/// Beyond the paper, each output's kernel value may be multiplied by a gain and moved by an offset,
/// which fit a bounded kernel to the range of the targets.
template <class Scalar>
struct OutputLayer {
  /// `rows` has a row for each output, with the bias first.
  OutputLayer(const MatrixView<Scalar>& rows, Activation z, Index lanes)
      : activation(z),
        inputs(rows.cols()),
        outputs(rows.rows()),
        width(round_up(inputs, lanes)),
        padded_outputs(round_up(outputs, lanes)),
        weights(aligned_zeros<Scalar>(size())) {
    for (Index i = 0; i < outputs; ++i) std::copy_n(rows.row_data(i), inputs, &weights[i * width]);
  }

  [[nodiscard]] Index size() const { return outputs * width; }

  /// The weights as the constructor takes them.
  [[nodiscard]] RowMatrix<Scalar> weight_rows() const {
    RowMatrix<Scalar> rows(outputs, inputs);
    for (Index i = 0; i < outputs; ++i) std::copy_n(&weights[i * width], inputs, &rows(i, 0));
    return rows;
  }

  /// Multiplies all weights but the biases.
  void multiply_weights(Scalar factor) {
    for (Index i = 0; i < outputs; ++i) multiply_by(factor, &weights[i * width + 1], width - 1);
  }

  /// A row of a gain and an offset for each output.
  [[nodiscard]] RowMatrix<Scalar> gain_rows() const {
    RowMatrix<Scalar> rows(outputs, 2);
    for (Index i = 0; i < outputs; ++i) {
      rows(i, 0) = gains.empty() ? 1 : gains[i];
      rows(i, 1) = gains.empty() ? 0 : offsets[i];
    }
    return rows;
  }
  /// For a layer that has none yet.
  void add_gains(const RowMatrix<Scalar>& rows) {
    for (Index i = 0; i < rows.rows(); ++i) {
      gains.push_back(rows(i, 0));
      offsets.push_back(rows(i, 1));
    }
  }

  Activation activation;
  Index inputs;   ///< H + 1.
  Index outputs;  ///< c.
  Index width;
  Index padded_outputs;
  AlignedVector<Scalar> weights;
  std::vector<Scalar> gains;  ///< Both are empty where the gains are 1 and the offsets 0.
  std::vector<Scalar> offsets;
};

template <class Scalar>
struct Network {
  HiddenLayer<Scalar> hidden;
  OutputLayer<Scalar> output;
  MapLayer<Scalar> map{};

  /// About what a forward pass takes.
  [[nodiscard]] Index operations_per_pattern() const {
    constexpr Index per_kernel_and_activation = 20;
    return hidden.panels.size() + output.size() + per_kernel_and_activation * hidden.width();
  }

  /// How many forward passes make a task for one thread.
  [[nodiscard]] Index patterns_per_task() const {
    return round_up(rows_per_task(operations_per_pattern()), patterns_per_block);
  }
};

}  // namespace kmlp::detail
