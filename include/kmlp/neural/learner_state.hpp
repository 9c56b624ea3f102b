#pragma once
#include <kmlp/core/state.hpp>
#include <kmlp/neural/checks.hpp>
#include <kmlp/neural/learner.hpp>

/// A `Learner` in a model file, without the padding, which depends on the processor. Adam's moments
/// are left out: they are estimates, which a few batches make anew.
namespace kmlp::detail {

template <class Kernel, class Scalar>
[[nodiscard]] ColumnVector<Scalar> scales_in(const InputLayer<Kernel, Scalar>& layer) {
  ColumnVector<Scalar> scales(layer.units());
  for (Index unit = 0; unit < layer.units(); ++unit) scales[unit] = layer.scale(unit);
  return scales;
}

template <class Kernel, class Scalar>
[[nodiscard]] ColumnVector<Scalar> feature_scales_in(const InputLayer<Kernel, Scalar>& layer) {
  ColumnVector<Scalar> scales(layer.features());
  for (Index j = 0; j < layer.features(); ++j) scales[j] = layer.feature_scale(j);
  return scales;
}

void training_fields(auto& learner, const auto& visit) {
  visit("pace", learner.pace);
  visit("random", learner.random.state);
  visit("epochs", learner.epochs);
  visit("patterns_seen", learner.patterns_seen);
  visit("loss_curve", learner.loss_curve);
  visit("validation_curve", learner.validation_curve);
  visit("unsettled", learner.unsettled);
}

template <class InputKernel, class HiddenKernel, class Scalar>
void save_learner(const Learner<InputKernel, HiddenKernel, Scalar>& learner,
                  const StateWriter& out) {
  const auto& [hidden, output] = learner.network;
  out("kernel", hidden.kernel());
  out("hidden_kernel", output.kernel());
  out("hidden_activation", hidden.activation());
  out("hidden_weights", hidden.weights());
  out("output_weights", output.weights());
  out("distance_scales", scales_in(hidden));
  out("feature_scales", feature_scales_in(hidden));
  if (output.gains().rows() > 0) out("output_gains", output.gains());
  out("width_steps", RowMatrix<Scalar>(learner.width_steps.middleCols(1, hidden.units())));
  out("feature_steps",
      RowMatrix<Scalar>(learner.width_steps.middleCols(hidden.width(), hidden.features())));
  training_fields(learner, out);
}

template <class InputKernel, class HiddenKernel, class Scalar>
[[nodiscard]] Learner<InputKernel, HiddenKernel, Scalar> load_learner(
    const StateReader& in, Activation output_activation) {
  using Matrix = RowMatrix<Scalar>;
  const auto input_kernel = in.get<InputKernel>("kernel");
  const auto hidden_kernel = in.get<HiddenKernel>("hidden_kernel");
  const auto activation = in.get<Activation>("hidden_activation");
  const auto hidden = in.get<Matrix>("hidden_weights");
  const auto output = in.get<Matrix>("output_weights");
  const auto scales = in.get<ColumnVector<Scalar>>("distance_scales");
  const auto width_steps = in.get<Matrix>("width_steps");
  const auto feature_scales = in.get<ColumnVector<Scalar>>("feature_scales");
  const auto feature_steps = in.get<Matrix>("feature_steps");
  const Matrix gains = in.has("output_gains") ? in.get<Matrix>("output_gains") : Matrix(0, 2);
  check_network<Scalar>(input_kernel, hidden_kernel, hidden, output);
  in.require(activation >= Activation{} && activation < Activation::softmax &&
                 output_activation >= Activation{} && output_activation <= Activation::softmax,
             "has an unknown activation");
  in.require(scales.size() == hidden.rows() && scales.minCoeff() > 0 && width_steps.rows() == 1 &&
                 width_steps.cols() == hidden.rows(),
             "has widths that do not fit its units");
  const Index features = hidden.cols() - 1;
  in.require(feature_scales.size() == features && feature_scales.minCoeff() > 0 &&
                 feature_steps.rows() == 1 && feature_steps.cols() == features,
             "has scales that do not fit its features");
  in.require(gains.cols() == 2 && (gains.rows() == 0 || gains.rows() == output.rows()),
             "has gains that do not fit its outputs");

  Learner<InputKernel, HiddenKernel, Scalar> learner{
      .network = {{input_kernel, activation, hidden},
                  {hidden_kernel, output_activation, output, gains}}};
  if ((scales.array() != 1).any()) learner.network.hidden.set_scales(scales);
  learner.width_steps.middleCols(1, hidden.rows()) = width_steps;
  if ((feature_scales.array() != 1).any())
    learner.network.hidden.set_feature_scales(feature_scales);
  learner.width_steps.middleCols(learner.network.hidden.width(), features) = feature_steps;
  training_fields(learner, in);
  in.require(learner.patterns_seen >= 0, "has seen fewer than no patterns");
  return learner;
}

}  // namespace kmlp::detail
