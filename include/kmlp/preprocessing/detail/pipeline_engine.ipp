#pragma once
#include <kmlp/detail/stream/stream.hpp>
#include <kmlp/extend/detail/search_defaults.hpp>
#include <kmlp/preprocessing/detail/pipeline_engine.hpp>
#include <utility>

namespace kmlp::detail {

KMLP_INLINE void check_target_scaling(bool scales_targets, Task task) {
  if (scales_targets && usual_target_scaling(task) == TargetScaling::none)
    throw InvalidParameter("target_scaling applies to regression models only");
}

KMLP_INLINE void check_first_batch(Index rows) {
  if (rows == 1) {
    throw InvalidData(
        "the first partial_fit of a pipeline fits its scalers, which needs more than one row");
  }
}

KMLP_INLINE void check_ready_for_patterns(bool is_fitted) {
  if (!is_fitted)
    throw NotFitted("the pipeline's scalers are not fitted; call partial_fit on the first rows");
}

KMLP_INLINE FitControl without_progress(const FitControl& control) {
  FitControl quiet = control;
  quiet.progress = nullptr;
  return quiet;
}

KMLP_INLINE FitControl with_time_left(const FitControl& control, const Monitor& clock) {
  FitControl later = control;
  later.time_limit = clock.inner_control({}).time_limit;
  return later;
}

KMLP_INLINE std::string transformer_path(int tunable_steps) {
  return tunable_steps > 1 ? concat("transformer", tunable_steps) : "transformer";
}

KMLP_INLINE void add_transformer_axes(extend::SearchSpace& space,
                                      const extend::SearchSpace& of_transformer,
                                      int tunable_steps) {
  // All kernels' axes come before the options', which then change fastest in a grid.
  std::vector<extend::SearchAxis> axes;
  for (const extend::SearchAxis& axis : space.axes) {
    if (belongs_to_a_part(axis.parameter)) axes.push_back(axis);
  }
  for (extend::SearchAxis axis : of_transformer.axes) {
    if (!belongs_to_a_part(axis.parameter)) continue;
    axis.parameter = join_path(transformer_path(tunable_steps), axis.parameter);
    axes.push_back(axis);
  }
  for (const extend::SearchAxis& axis : space.axes) {
    if (!belongs_to_a_part(axis.parameter)) axes.push_back(axis);
  }
  space.axes = std::move(axes);
}

KMLP_INLINE void chain(std::span<const double> outer, std::span<const double> inner, Index features,
                       std::span<double> product) {
  const Index between = std::ssize(inner) / features;
  std::fill(product.begin(), product.end(), 0.0);
  for (Index o = 0; o < std::ssize(product) / features; ++o) {
    for (Index j = 0; j < between; ++j) {
      for (Index k = 0; k < features; ++k)
        product[o * features + k] += outer[o * between + j] * inner[j * features + k];
    }
  }
}

KMLP_INLINE Index gradient_rows(Index room, Index features) {
  if (features > 0 && room % features == 0) return room / features;
  throw InvalidData("the gradient has ", features,
                    " values for each output, but the span has room for ", room);
}

KMLP_INLINE FitReport fit_streamed_steps(const StreamedSteps& steps, TargetUnits& units,
                                         TargetScaling scaling, Task task,
                                         const BatchSource& source, const FitControl& control) {
  const bool scales_targets = scaling != TargetScaling::none;
  check_target_scaling(scales_targets, task);
  Stream stream(source, task, control);
  const Monitor& monitor = stream.monitor();

  const auto features = [](const Dataset& batch) {
    return Dataset{batch.features, {}, batch.weights};
  };
  steps.fit_transformer(stream.mapped(features), monitor.inner_control({}));

  units = {};
  const auto targets = [&](const Dataset& batch) {
    return Dataset{units.logarithms(batch.targets, batch.weights), {}, batch.weights};
  };
  if (scaling == TargetScaling::logarithmic) {
    const BatchSource plain = stream.mapped(targets);
    const FitControl quiet = monitor.inner_control({});
    units.choose_shift(Stream(plain, Task::transformation, quiet).summarize().features);
  }
  if (scales_targets) units.scaler.fit(stream.mapped(targets), monitor.inner_control({}));

  const auto scaled = [&](const Dataset& batch) {
    Dataset result{steps.transform(batch.features), batch.targets, batch.weights};
    if (!scales_targets) return result;
    const RowMatrix<double> y = units.to_model(batch.targets, batch.weights);
    for (Index row = 0; row < y.rows(); ++row) result.targets[row] = y(row, 0);
    return result;
  };
  FitControl last = monitor.inner_control({});
  last.progress = control.progress;
  return steps.fit_model(stream.mapped(scaled), last);
}

KMLP_INLINE void run_inner_path(const RegularizationPath& path, const TargetUnits& units,
                                FunctionRef<void(const RegularizationPath&)> run) {
  const auto take = [&](Index i, const FitReport& report, ModelOutputs outputs) {
    path.take(i, report, units.outputs_to_user(std::move(outputs)));
  };
  // Each fold has its own transformer, and so its own kernel matrix: there is no shared cache.
  run({path.fold, path.weights, path.monitor, path.cache_mb, nullptr, path.choice, take,
       path.fail});
}

KMLP_INLINE TargetUnits load_target_units(const StateReader& in, TargetScaling scaling, Task task) {
  in.require(in.get<Task>("task") == task, "has the wrong task");
  TargetUnits units;
  if (scaling == TargetScaling::none) return units;
  in("target_scaler", units.scaler);
  in("log_shift", units.log_shift);
  units.scales_outputs = task == Task::regression;
  in.require(usual_target_scaling(task) != TargetScaling::none,
             "scales the targets of no regressor");
  in.require(units.scaling() == scaling, "has parts that do not fit together");
  return units;
}

}  // namespace kmlp::detail
