#pragma once
#include <algorithm>
#include <cmath>
#include <kmlp/core/random.hpp>
#include <kmlp/kernels/setting.hpp>
#include <kmlp/neural/kernel_shape.hpp>
#include <kmlp/neural/network.hpp>
#include <kmlp/neural/survey.hpp>
#include <vector>

/// Where training starts.
namespace kmlp::detail {

[[nodiscard]] inline Index units_for(const KernelMLPOptions& options, Index rows, Index features) {
  if (options.hidden_units) return *options.hidden_units;
  if (options.initialization == Initialization::unit_length) return 2 * (features + 1);
  return std::clamp<Index>(std::lround(4 * std::sqrt(rows)), 128, 512);
}

[[nodiscard]] inline int epochs_for(const KernelMLPOptions& options, Index rows) {
  const double epochs = std::clamp(2000 / std::sqrt(rows), 25.0, 1000.0);
  return options.epochs.value_or(
      static_cast<int>(options.output_activation == Activation::softmax ? epochs : 2.5 * epochs));
}

/// Rows of the given length, in evenly distributed directions.
template <class Scalar>
[[nodiscard]] RowMatrix<Scalar> random_rows(Index rows, Index cols, double length, Random& random) {
  RowMatrix<Scalar> weights(rows, cols);
  std::vector<double> direction(static_cast<std::size_t>(cols));
  Scalar* out = weights.data();
  for (Index row = 0; row < rows; ++row) {
    double squared_length = 0;
    for (double& value : direction) {
      value = random.normal();
      squared_length += value * value;
    }
    for (const double value : direction) {
      *out++ = static_cast<Scalar>(length * value / std::sqrt(squared_length));
    }
  }
  return weights;
}

/// The scale of a kernel between a random unit vector and inputs of that mean squared length.
[[nodiscard]] inline DataScale scale_against_unit_weights(double squared_length, Index size) {
  return {.variance = (squared_length + 1) / 2,
          .dot_product = std::sqrt(squared_length / static_cast<double>(size))};
}

/// Units on data points. Those for which the rows do not suffice lie near one.
template <class Scalar>
[[nodiscard]] RowMatrix<Scalar> centres_on(const Survey<Scalar>& survey, Index units,
                                           Random& random) {
  const Index rows = survey.samples.rows();
  RowMatrix<Scalar> weights(units, survey.samples.cols() + 1);
  for (Index unit = 0; unit < units; ++unit) {
    weights(unit, 0) = 1;
    for (Index j = 0; j < survey.samples.cols(); ++j) {
      const double shift = unit < rows ? 0 : 0.3 * survey.features[j].deviation * random.normal();
      weights(unit, j + 1) = survey.samples(unit % rows, j) + static_cast<Scalar>(shift);
    }
  }
  return weights;
}

/// For each centre, the squared radius that holds a share of the data. More rows allow finer
/// detail, as long as the units still cover the data.
template <class Scalar>
[[nodiscard]] std::vector<double> squared_radii(const RowMatrix<Scalar>& centres,
                                                const Survey<Scalar>& survey) {
  const double share =
      std::min(0.5, std::max(5 / std::sqrt(survey.rows), 4 / static_cast<double>(centres.rows())));
  std::vector<double> radii;
  std::vector<double> distances;
  for (Index unit = 0; unit < centres.rows(); ++unit) {
    const auto centre = centres.row(unit).tail(centres.cols() - 1);
    distances.clear();
    for (Index row = survey.first_probe(); row < survey.samples.rows(); ++row) {
      const auto distance = static_cast<double>((centre - survey.samples.row(row)).squaredNorm());
      if (distance > 0) distances.push_back(distance);
    }
    if (distances.empty()) distances.push_back(survey.variance_of(survey.features));
    const auto rank = static_cast<Index>(share * static_cast<double>(distances.size()));
    std::nth_element(distances.begin(), distances.begin() + rank, distances.end());
    radii.push_back(distances[rank]);
  }
  return radii;
}

/// Random directions through the data, along which w.x has a standard deviation of about `reach`.
template <class Scalar>
[[nodiscard]] RowMatrix<Scalar> ridges_across(const Survey<Scalar>& survey, Index units,
                                              double reach, Random& random) {
  const double deviation = reach / std::sqrt(survey.variance_of(survey.features));
  RowMatrix<Scalar> weights(units, survey.samples.cols() + 1);
  for (Index unit = 0; unit < units; ++unit) {
    double bias = reach * random.normal() / 2;
    for (Index j = 0; j < survey.samples.cols(); ++j) {
      const double weight = deviation * random.normal();
      weights(unit, j + 1) = static_cast<Scalar>(weight);
      bias -= weight * survey.features[j].mean;
    }
    weights(unit, 0) = static_cast<Scalar>(bias);
  }
  return weights;
}

template <class Kernel, class Scalar>
[[nodiscard]] InputLayer<Kernel, Scalar> input_layer_for(const KernelSetting<Kernel>& setting,
                                                         const Survey<Scalar>& survey, Index units,
                                                         const KernelMLPOptions& options,
                                                         Random& random) {
  const Index inputs = survey.samples.cols() + 1;
  const Kernel unscaled = setting.resolve([] { return DataScale{}; });
  const KernelShape shape = shape_of<Scalar>(unscaled, inputs);
  const Activation activation = options.hidden_activation.value_or(shape.activation());
  if (!shape.is_local) {
    return {unscaled, activation, ridges_across(survey, units, shape.reach, random)};
  }
  const RowMatrix<Scalar> centres = centres_on(survey, units, random);
  const std::vector<double> radii = squared_radii(centres, survey);
  double log_sum = 0;
  for (const double radius : radii) log_sum += std::log(radius);
  const double typical = std::exp(log_sum / static_cast<double>(units));
  if (!std::isfinite(typical)) throw InvalidData("the distances between rows overflow; scale them");
  InputLayer<Kernel, Scalar> layer(setting.resolve([&] { return DataScale{typical}; }), activation,
                                   centres);
  if (*options.widths < Widths::per_layer && layer.has_widths()) {
    layer.set_scales([&](Index unit) { return typical / radii[unit]; });
  }
  return layer;
}

/// For each output, the mean of the hidden values `theta` of the rows with a high target. The
/// bias, which sets the height of the peak, lies off the constant 1, where it would have no
/// gradient.
template <class Scalar>
[[nodiscard]] RowMatrix<Scalar> output_centres(const RowMatrix<Scalar>& theta,
                                               const Survey<Scalar>& survey, double reach) {
  RowMatrix<Scalar> centres(survey.targets.cols(), theta.cols());
  for (Index output = 0; output < centres.rows(); ++output) {
    std::vector<double> weights;
    for (Index row = survey.first_probe(); row < survey.samples.rows(); ++row) {
      const bool is_high = survey.targets(row, output) > survey.outputs[output].mean;
      weights.push_back(is_high ? 1 : 1e-6);
    }
    Scalar* out = &centres(output, 0);
    for (const ColumnSummary& column : summarize_columns<Scalar>(theta, weights))
      *out++ = static_cast<Scalar>(column.mean);
    centres(output, 0) += static_cast<Scalar>(reach / 2);
  }
  return centres;
}

/// A gain and an offset for each output, which map a kernel's values to what the activation needs:
/// twice the range of the targets, or logits from -10 to 10.
template <class Scalar>
[[nodiscard]] RowMatrix<Scalar> output_gains(const KernelShape& shape, Activation activation,
                                             const std::vector<ColumnSummary>& targets) {
  RowMatrix<Scalar> gains(std::ssize(targets), 2);
  for (Index output = 0; output < gains.rows(); ++output) {
    const bool is_direct = activation == Activation::identity || activation == Activation::relu;
    const ColumnSummary wanted = is_direct ? targets[output] : ColumnSummary{0, 1, -5, 5};
    double gain = wanted.deviation;
    double offset = wanted.mean - gain * shape.at_zero;
    if (!shape.is_bounded) {  // it may still be so on one side, as an even power is
      offset = std::min(offset, wanted.least - wanted.deviation - gain * shape.low);
      offset = std::max(offset, wanted.most + wanted.deviation - gain * shape.high);
    } else {
      gain = 2 * (wanted.most - wanted.least) / (shape.high - shape.low);
      offset = (wanted.least + wanted.most - gain * (shape.low + shape.high)) / 2;
    }
    gains(output, 0) = static_cast<Scalar>(gain);
    gains(output, 1) = static_cast<Scalar>(offset);
  }
  return gains;
}

/// `theta` has the hidden values of the survey's probes.
template <class Kernel, class Scalar>
[[nodiscard]] OutputLayer<Kernel, Scalar> output_layer_for(const KernelSetting<Kernel>& setting,
                                                           const Survey<Scalar>& survey,
                                                           const RowMatrix<Scalar>& theta,
                                                           Activation activation, Random& random) {
  const Kernel kernel = setting.resolve(
      [&] { return DataScale{2 * scale_of(MatrixView<Scalar>(theta), {}).variance}; });
  const KernelShape shape = shape_of<Scalar>(kernel, theta.cols());
  const Index outputs = survey.targets.cols();
  if (shape.is_linear) {  // the best constant answer
    RowMatrix<Scalar> weights = RowMatrix<Scalar>::Zero(outputs, theta.cols());
    if (activation == Activation::identity || activation == Activation::relu) {
      for (Index output = 0; output < outputs; ++output)
        weights(output, 0) = static_cast<Scalar>(survey.outputs[output].mean);
    }
    return {kernel, activation, weights};
  }
  return {kernel, activation,
          shape.is_local ? output_centres(theta, survey, shape.reach)
                         : random_rows<Scalar>(outputs, theta.cols(), shape.reach / 2, random),
          output_gains<Scalar>(shape, activation, survey.outputs)};
}

template <class InputKernel, class HiddenKernel, class Scalar>
[[nodiscard]] Network<InputKernel, HiddenKernel, Scalar> network_from_data(
    const KernelSetting<InputKernel>& input, const KernelSetting<HiddenKernel>& hidden,
    const Survey<Scalar>& survey, Index units, const KernelMLPOptions& options, Random& random) {
  InputLayer<InputKernel, Scalar> layer = input_layer_for(input, survey, units, options, random);
  RowMatrix<Scalar> theta(survey.samples.rows() - survey.first_probe(), units + 1);
  UnitState<Scalar> state(layer.width());
  for (Index row = 0; row < theta.rows(); ++row) {
    const Scalar* x = &survey.samples(survey.first_probe() + row, 0);
    layer.gather(x, state);
    layer.respond(x, state);
    std::copy_n(state.values(), theta.cols(), &theta(row, 0));
  }
  return {std::move(layer),
          output_layer_for(hidden, survey, theta, *options.output_activation, random)};
}

template <class InputKernel, class HiddenKernel, class Scalar>
[[nodiscard]] Network<InputKernel, HiddenKernel, Scalar> network_of_unit_length(
    const KernelSetting<InputKernel>& input, const KernelSetting<HiddenKernel>& hidden,
    const Survey<Scalar>& survey, Index units, const KernelMLPOptions& options, Random& random) {
  const Index inputs = survey.samples.cols() + 1;
  const auto hidden_weights = random_rows<Scalar>(units, inputs, 1, random);
  const auto output_weights = random_rows<Scalar>(survey.targets.cols(), units + 1, 1, random);
  const InputKernel input_kernel = input.resolve([&] {
    double squared_length = 1;
    for (const ColumnSummary& column : survey.features)
      squared_length += column.deviation * column.deviation + column.mean * column.mean;
    return scale_against_unit_weights(squared_length, inputs);
  });
  const HiddenKernel hidden_kernel = hidden.resolve([&] {  // hidden values are about 1/2
    return scale_against_unit_weights(1 + static_cast<double>(units) / 4, units + 1);
  });
  return {{input_kernel,
           options.hidden_activation.value_or(shape_of<Scalar>(input_kernel, inputs).activation()),
           hidden_weights},
          {hidden_kernel, *options.output_activation, output_weights}};
}

}  // namespace kmlp::detail
