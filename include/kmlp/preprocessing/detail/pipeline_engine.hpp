#pragma once
#include <kmlp/detail/model/regularization_path.hpp>
#include <kmlp/detail/util/function_ref.hpp>
#include <kmlp/extend/search_space.hpp>
#include <kmlp/preprocessing/detail/target_units.hpp>
#include <string>

/// The logic of a `Pipeline` that depends on neither of its two types.
namespace kmlp::detail {

/// Throws `InvalidParameter` if a pipeline for any task but regression `scales_targets`.
void check_target_scaling(bool scales_targets, Task task);

/// The first `partial_fit` fits the scalers, for which one row is too few.
void check_first_batch(Index rows);

/// `train_pattern` cannot fit the scalers.
void check_ready_for_patterns(bool is_fitted);

/// The control for a transformer's fit. Progress is reported by the last step alone.
[[nodiscard]] FitControl without_progress(const FitControl& control);

/// The control for a later step: all steps share the time limit, by the pipeline's `clock`.
[[nodiscard]] FitControl with_time_left(const FitControl& control, const Monitor& clock);

/// The path of a transformer's parameters, given how many steps from it on have any.
[[nodiscard]] std::string transformer_path(int tunable_steps);

/// Adds the axes of a transformer's kernel to the search space of the model behind it.
void add_transformer_axes(extend::SearchSpace& space, const extend::SearchSpace& of_transformer,
                          int tunable_steps);

/// The product of the gradients of two steps, each with a row for each of its outputs. The inner
/// step has so many `features`.
void chain(std::span<const double> outer, std::span<const double> inner, Index features,
           std::span<double> product);

/// The number of rows in a span for a gradient. Throws `InvalidData` unless they are whole.
[[nodiscard]] Index gradient_rows(Index room, Index features);

/// The two steps of a pipeline, as a fit on batches calls them.
struct StreamedSteps {
  FunctionRef<void(const BatchSource&, const FitControl&)> fit_transformer;
  FunctionRef<RowMatrix<double>(const RowMatrix<double>&)> transform;
  FunctionRef<FitReport(const BatchSource&, const FitControl&)> fit_model;
};

/// Fits the transformer, then `units` as `scaling` says, and then the model.
FitReport fit_streamed_steps(const StreamedSteps& steps, TargetUnits& units, TargetScaling scaling,
                             Task task, const BatchSource& source, const FitControl& control);

/// Calls `run` with the path for the models behind a transformer, whose predictions reach `path` in
/// the user's units.
void run_inner_path(const RegularizationPath& path, const TargetUnits& units,
                    FunctionRef<void(const RegularizationPath&)> run);

/// Reads what `scaling` has fitted, and checks the file's task.
[[nodiscard]] TargetUnits load_target_units(const StateReader& in, TargetScaling scaling,
                                            Task task);

}  // namespace kmlp::detail

#ifndef KMLP_COMPILED
#include <kmlp/preprocessing/detail/pipeline_engine.ipp>
#endif
