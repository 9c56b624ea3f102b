#pragma once
#include <algorithm>
#include <cmath>
#include <kmlp/detail/util/finite.hpp>
#include <kmlp/neural/detail/data_statistics.hpp>
#include <kmlp/neural/detail/kernel_shape.hpp>
#include <kmlp/neural/detail/learning_rates.hpp>
#include <kmlp/neural/detail/map/initial_map.hpp>
#include <kmlp/neural/detail/passes.hpp>

/// The learning rates and the weight decay that the options leave open.
///
/// Each is a pure number, times a quantity that is measured on the data and the kernels. A step
/// then moves a layer's values by a fixed share of the error, whatever the units of the data.
namespace kmlp::detail {

/// Those pure numbers. They are empirical: they were chosen by cross-validation on 20 data sets, as
/// docs/kernel-mlp.md describes. `default_rates` has the formulas that they enter.
namespace rate_constants {

/// The constants that depend on the loss. The cross-entropy curves less than the squared error, and
/// ever less as it falls, so it allows longer steps.
struct ForLoss {
  double output_after_centres;  ///< Per pattern, if the hidden units are local.
  double output_after_planes;   ///< Per pattern, if they are not.
  double feature_scales;        ///< Per pattern.
  double batch_output;
  double gradient_limit;   ///< How many times its mean |dy/dw|^2 may be before steps are shortened.
  double decay_per_epoch;  ///< The most by which an epoch lowers log |w| of an output.
};
inline constexpr ForLoss cross_entropy{.output_after_centres = 8,
                                       .output_after_planes = 3,
                                       .feature_scales = 0.002,
                                       .batch_output = 0.4,
                                       .gradient_limit = 2,
                                       .decay_per_epoch = 0.6};
inline constexpr ForLoss squared_error{.output_after_centres = 1,
                                       .output_after_planes = 1,
                                       .feature_scales = 0.02,
                                       .batch_output = 0.15,
                                       .gradient_limit = 1,
                                       .decay_per_epoch = 2};

inline constexpr double hidden_centres = 0.025;  ///< Per pattern, for local units.
inline constexpr double hidden_planes = 0.1;     ///< Per pattern, for other units.
inline constexpr double distance_scales = 0.03;  ///< Per pattern.
inline constexpr double batch_hidden = 0.05;     ///< Adam's step, as a share of the kernel's reach.
inline constexpr double batch_scales = 0.01;     ///< Adam's step in the logarithm of any scale.
/// Where the hidden weights decay too, the decay is this share of what it is with centres.
inline constexpr double decay_with_planes = 0.15;
/// The squared gradients are averaged over so many rows.
inline constexpr Index gradient_probes = 64;
/// An error of up to so many times the targets' range is ordinary. The outputs of an untrained
/// network with a bounded hidden kernel can be that far off.
inline constexpr double ordinary_error = 1.5;

}  // namespace rate_constants

/// The layers' squared gradients on some of the data, or 1 where they vanish or overflow.
template <class Scalar>
[[nodiscard]] SquaredGradients usual_squared_gradients(const Network<Scalar>& network,
                                                       const Passes<Scalar>& passes,
                                                       const DataStatistics<Scalar>& data,
                                                       FunctionRef<void()> check) {
  const Index count = std::min(rate_constants::gradient_probes, data.samples.rows());
  Workspace<Scalar> work(network);
  SquaredGradients mean;
  for (Index row = data.samples.rows() - count; row < data.samples.rows(); ++row) {
    check();
    const SquaredGradients one = passes.squared_gradients(network, &data.samples(row, 0), 1, work);
    mean.hidden += one.hidden / static_cast<double>(count);
    mean.output += one.output / static_cast<double>(count);
  }
  const auto usable = [](double value) { return value > 0 && is_finite(value) ? value : 1; };
  return {usable(mean.hidden), usable(mean.output)};
}

/// `rows` is 0 for a stream, which has no size to set the weight decay by.
template <class Scalar>
[[nodiscard]] LearningRates default_rates(const Network<Scalar>& network,
                                          const Passes<Scalar>& passes,
                                          const DataStatistics<Scalar>& data,
                                          const KernelMLPOptions& options, Index rows,
                                          FunctionRef<void()> check = NoCheck{}) {
  using namespace rate_constants;
  const Index features = network.hidden.features;
  const KernelShape input = shape_of(passes, KernelRole::input, features + 1);
  const KernelShape hidden = shape_of(passes, KernelRole::hidden, network.output.inputs);
  const bool is_softmax = network.output.activation == Activation::softmax;
  const ForLoss& loss = is_softmax ? cross_entropy : squared_error;
  // The squared error, and so its gradient by the hidden layer, grows with the targets' variance.
  const double variance = is_softmax ? 1 : data.total_variance(data.outputs);

  LearningRates rates{.weight_decay = options.weight_decay.value_or(0),
                      .widths = passes.has_widths() ? *options.widths : Widths::fixed,
                      .has_hidden_centres = input.is_local,
                      .has_output_centres = hidden.is_local};
  if (const auto eta = options.learning_rate) {
    rates.pattern = {*eta, *eta, *eta, *eta};
    rates.batch = rates.pattern;
  } else {
    // A step changes a unit's value by eta |gradient|^2 times its error, so eta = c / |gradient|^2.
    // Most centres lie far from any one sample, so their gradient is taken on the kernel's flank.
    const SquaredGradients squared = usual_squared_gradients(network, passes, data, check);
    const double flank = input.change / input.reach;
    const double output = input.is_local ? loss.output_after_centres : loss.output_after_planes;
    const double hidden_rate =
        input.is_local ? hidden_centres / (flank * flank) : hidden_planes / squared.hidden;
    // Behind an input map, a classifier's feature scales gain from the faster rate too.
    const double features_rate = (asks_for_map(options) ? squared_error : loss).feature_scales;
    rates.pattern = {.output = output / squared.output,
                     .hidden = hidden_rate / variance,
                     .widths = distance_scales / variance,
                     .features = features_rate / variance};
    rates.squared_gradient_limit = loss.gradient_limit * squared.output;

    // Adam moves each weight by about its rate. That changes a distance by sqrt(d) times as much,
    // and a dot product by the size of the samples times as much.
    const double leverage = std::sqrt(input.is_local ? static_cast<double>(features)
                                                     : data.total_variance(data.features));
    rates.batch = {.output = loss.batch_output * std::sqrt(variance / squared.output),
                   .hidden = batch_hidden * input.reach / leverage,
                   .widths = batch_scales,
                   .features = batch_scales};
  }

  if (!options.weight_decay && rows > 0) {
    // An epoch multiplies the output weights by exp(-eta weight_decay rows).
    const double per_epoch = loss.decay_per_epoch * (input.is_local ? 1 : decay_with_planes);
    rates.most_decay = per_epoch / (rates.pattern.output * static_cast<double>(rows) *
                                    std::sqrt(options.batch_size));
    rates.constant_loss =
        is_softmax ? std::log(std::max<Index>(2, network.output.outputs)) : variance / 2;
  }
  return rates;
}

/// The bounds for chosen rates. Any sample within the ranges of the data's features is ordinary.
template <class Scalar>
[[nodiscard]] StepBounds default_bounds(const DataStatistics<Scalar>& data) {
  double squared_error = 0;
  for (const ColumnSummary& target : data.outputs)
    squared_error += std::pow(rate_constants::ordinary_error * (target.most - target.least), 2);
  double squared_length = 0;
  for (const ColumnSummary& feature : data.features)
    squared_length += std::max(feature.least * feature.least, feature.most * feature.most);
  return {.error = {squared_error}, .sample = {squared_length}};
}

/// The bounds for a network whose file has none. Chosen rates still tell the targets' variance.
[[nodiscard]] inline StepBounds bounds_from_rates(const LearningRates& rates) {
  if (!(rates.squared_gradient_limit > 0 && rates.pattern.widths > 0)) return {};
  const double variance = rate_constants::distance_scales / rates.pattern.widths;
  return {.error = {RunningLimit::times_mean_square * variance}};
}

}  // namespace kmlp::detail
