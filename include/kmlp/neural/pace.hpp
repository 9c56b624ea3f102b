#pragma once
#include <algorithm>
#include <cmath>
#include <kmlp/neural/kernel_shape.hpp>
#include <kmlp/neural/network.hpp>
#include <kmlp/neural/survey.hpp>

/// How fast each part of a network learns.
namespace kmlp::detail {

struct Rates {
  double output = 0;
  double hidden = 0;
  double widths = 0;    ///< Of the logarithms of the distances' scales.
  double features = 0;  ///< Of the logarithms of the features' scales.

  static void fields(auto& self, auto&& visit) {
    visit("output", self.output);
    visit("hidden", self.hidden);
    visit("widths", self.widths);
    visit("features", self.features);
  }
};

struct Pace {
  Rates pattern{};
  Rates batch{};  ///< Adam's.
  /// A pattern whose outputs are more sensitive than this takes a shorter step. 0 means no limit.
  double sensitivity_limit = 0;
  double weight_decay = 0;
  /// If positive, a fit sets the weight decay to this times (loss / constant_loss)^2 after each
  /// epoch.
  double most_decay = 0;
  double constant_loss = 1;  ///< That of the best constant answer.
  Widths widths = Widths::fixed;
  bool has_hidden_centres = false;
  bool has_output_centres = false;

  static void fields(auto& self, auto&& visit) {
    visit("pattern", self.pattern);
    visit("batch", self.batch);
    visit("sensitivity_limit", self.sensitivity_limit);
    visit("weight_decay", self.weight_decay);
    visit("most_decay", self.most_decay);
    visit("constant_loss", self.constant_loss);
    visit("widths", self.widths);
    visit("has_hidden_centres", self.has_hidden_centres);
    visit("has_output_centres", self.has_output_centres);
  }
};

/// Means of |d value / d weights|^2 over the survey's probes, for a unit of each layer.
struct Sensitivities {
  double hidden = 0;
  double output = 0;
};

template <class Network, class Scalar>
[[nodiscard]] Sensitivities sensitivities_of(const Network& network, const Survey<Scalar>& survey) {
  NetworkState<Scalar> state = network.make_state();
  const Index count = std::min<Index>(64, survey.samples.rows());
  Sensitivities mean;
  for (Index row = survey.samples.rows() - count; row < survey.samples.rows(); ++row) {
    const Scalar* x = &survey.samples(row, 0);
    network.hidden.gather(x, state.hidden);
    network.respond(x, state);
    mean.hidden += network.hidden.sensitivity(x, state.hidden) / static_cast<double>(count);
    mean.output += network.output.sensitivity(state.hidden.values(), state.output) /
                   static_cast<double>(count);
  }
  const auto usable = [](double value) { return value > 0 && std::isfinite(value) ? value : 1; };
  return {usable(mean.hidden), usable(mean.output)};
}

/// Rates in the units of the data and the kernels, so that a step moves a layer's values by a fixed
/// share of the error. `rows` is 0 for a stream, which has no size to set the weight decay by.
template <class Network, class Scalar>
[[nodiscard]] Pace pace_for(const Network& network, const Survey<Scalar>& survey,
                            const KernelMLPOptions& options, Index rows) {
  const Index features = network.hidden.features();
  const KernelShape input = shape_of<Scalar>(network.hidden.kernel(), features + 1);
  Pace pace{.widths = network.hidden.has_widths() ? *options.widths : Widths::fixed,
            .has_hidden_centres = input.is_local,
            .has_output_centres =
                shape_of<Scalar>(network.output.kernel(), network.hidden.units() + 1).is_local};
  const bool is_softmax = network.output.activation() == Activation::softmax;
  const double spread = is_softmax ? 1 : survey.variance_of(survey.outputs);
  if (const auto rate = options.learning_rate) {
    pace.pattern = pace.batch = {*rate, *rate, *rate, *rate};
  } else {
    const Sensitivities sensitivity = sensitivities_of(network, survey);
    // The cross-entropy curves less than the squared error, and ever less as it falls.
    const double slope = input.change / input.reach;
    pace.pattern = {
        .output = (is_softmax ? (input.is_local ? 8 : 3) : 1) / sensitivity.output,
        .hidden = (input.is_local ? 0.025 / (slope * slope) : 0.1 / sensitivity.hidden) / spread,
        .widths = 0.03 / spread,
        .features = (is_softmax ? 0.002 : 0.02) / spread};
    const double per_feature = std::sqrt(input.is_local ? static_cast<double>(features)
                                                        : survey.variance_of(survey.features));
    pace.batch = {.output = (is_softmax ? 0.4 : 0.15) * std::sqrt(spread / sensitivity.output),
                  .hidden = 0.05 * input.reach / per_feature,
                  .widths = 0.01,
                  .features = 0.01};
    pace.sensitivity_limit = (is_softmax ? 2 : 1) * sensitivity.output;
  }
  pace.weight_decay = options.weight_decay.value_or(0);
  if (!options.weight_decay && rows > 0) {
    const double per_epoch =
        (is_softmax ? 0.6 : 2) * (input.is_local ? 1 : 0.15);  // of the output weights
    pace.most_decay = per_epoch / (pace.pattern.output * static_cast<double>(rows) *
                                   std::sqrt(options.batch_size));
    pace.constant_loss =
        is_softmax ? std::log(std::max<Index>(2, network.output.outputs())) : spread / 2;
  }
  return pace;
}

}  // namespace kmlp::detail
