#pragma once
#include <algorithm>
#include <kmlp/detail/model/state.hpp>
#include <kmlp/neural/detail/checks.hpp>
#include <kmlp/neural/detail/default_rates.hpp>
#include <kmlp/neural/detail/learner.hpp>
#include <kmlp/neural/detail/map/map_state.hpp>
#include <utility>

/// A `Learner` in a model file, without the padding, which depends on the processor. Adam's moments
/// are left out, and so is the input map's unused gradient: they are estimates, which a few batches
/// make anew.
namespace kmlp::detail {

/// The members that are stored as they are. A key never changes, so some differ from their member.
void learner_fields(auto& learner, const auto& visit) {
  visit("pace", learner.rates);
  visit("random", learner.random.state);
  visit("epochs", learner.epochs);
  visit("patterns_seen", learner.patterns_seen);
  visit("loss_curve", learner.loss_curve);
  visit("validation_curve", learner.validation_curve);
  visit("unsettled", learner.deferred.patterns);
}

template <class Scalar>
void save_learner(const Learner<Scalar>& learner, const StateWriter& out) {
  const auto one_row = [](const Scalar* values, Index size) {
    RowMatrix<Scalar> row(1, size);
    std::copy_n(values, size, row.data());
    return row;
  };
  const auto& [hidden, output, map] = learner.network;
  out("hidden_activation", hidden.activation);
  out("hidden_weights", hidden.weight_rows());
  out("output_weights", output.weight_rows());
  out("distance_scales", hidden.all_distance_scales());
  out("feature_scales", hidden.all_feature_scales());
  if (!output.gains.empty()) out("output_gains", output.gain_rows());
  out("width_steps", one_row(&learner.deferred.scales.units[1], hidden.units));
  out("feature_steps", one_row(learner.deferred.scales.features.data(), hidden.features));
  learner_fields(learner, out);
  if (map.exists()) {
    save_map(map, out.at("input_map"));
    out("map_rates", learner.map_optimizer.rates);
  }
  if (learner.bounds != bounds_from_rates(learner.rates)) out("step_bounds", learner.bounds);
}

/// Reads `size` positive scales. Returns none if all are 1.
template <class Scalar>
[[nodiscard]] std::vector<Scalar> load_scales(const StateReader& in, std::string_view key,
                                              Index size, std::string_view complaint) {
  const auto stored = in.get<ColumnVector<Scalar>>(key);
  in.require(stored.size() == size, complaint);
  std::vector<Scalar> scales(stored.data(), stored.data() + size);
  bool are_ones = true;
  for (const Scalar scale : scales) {
    in.require(scale > 0, complaint);
    are_ones = are_ones && scale == 1;
  }
  if (are_ones) scales.clear();
  return scales;
}

template <class Scalar>
[[nodiscard]] Learner<Scalar> load_learner(const StateReader& in, SharedPasses<Scalar> passes,
                                           Activation output_activation) {
  using Matrix = RowMatrix<Scalar>;
  const auto activation = in.get<Activation>("hidden_activation");
  const auto hidden_weights = in.get<Matrix>("hidden_weights");
  const auto output_weights = in.get<Matrix>("output_weights");
  check_network_weights<Scalar>(hidden_weights, output_weights);
  in.require(activation >= Activation{} && activation < Activation::softmax &&
                 output_activation >= Activation{} && output_activation <= Activation::softmax,
             "has an unknown activation");
  const Index lanes = passes->lanes();
  Learner<Scalar> learner(
      {{hidden_weights, activation, lanes}, {output_weights, output_activation, lanes}},
      std::move(passes));
  HiddenLayer<Scalar>& hidden = learner.network.hidden;

  const auto load_steps = [&](std::string_view key, Scalar* to, Index size,
                              std::string_view complaint) {
    const auto steps = in.get<Matrix>(key);
    in.require(steps.rows() == 1 && steps.cols() == size, complaint);
    std::copy_n(steps.data(), size, to);
  };
  constexpr std::string_view bad_widths = "has widths that do not fit its units";
  const auto scales = load_scales<Scalar>(in, "distance_scales", hidden.units, bad_widths);
  if (!scales.empty()) hidden.set_distance_scales([&](Index h) { return scales[h - 1]; });
  load_steps("width_steps", &learner.deferred.scales.units[1], hidden.units, bad_widths);

  constexpr std::string_view bad_scales = "has scales that do not fit its features";
  hidden.feature_scales = load_scales<Scalar>(in, "feature_scales", hidden.features, bad_scales);
  load_steps("feature_steps", learner.deferred.scales.features.data(), hidden.features, bad_scales);

  if (in.has("output_gains")) {
    const auto gains = in.get<Matrix>("output_gains");
    in.require(gains.cols() == 2 && (gains.rows() == 0 || gains.rows() == output_weights.rows()),
               "has gains that do not fit its outputs");
    learner.network.output.add_gains(gains);
  }

  if (in.has("map_rates")) {
    auto rates = in.get<std::vector<MapRate>>("map_rates");
    in.require(rates.size() == MapWeights<Scalar>::part_count,
               "has rates that do not fit its input map");
    learner.add_map(load_map<Scalar>(in.at("input_map"), hidden.features, output_weights.rows()),
                    std::move(rates));
  }

  learner_fields(learner, in);
  learner.bounds = bounds_from_rates(learner.rates);
  if (in.has("step_bounds")) in("step_bounds", learner.bounds);
  for (const RunningLimit& bound : {learner.bounds.error, learner.bounds.sample})
    in.require(bound.least >= 0 && bound.limit >= 0, "has a negative bound on its steps");
  in.require(learner.patterns_seen >= 0, "has seen fewer than no patterns");
  return learner;
}

}  // namespace kmlp::detail
