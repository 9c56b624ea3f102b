#pragma once
#include <kmlp/core/model_outputs.hpp>
#include <kmlp/selection/cross_validate.hpp>

/// The constant model, which ignores the features. A model has learned something only if it beats
/// this one.
namespace kmlp {

/// Its outputs for so many `rows`, after training on `targets`. In regression it predicts their
/// mean. A classifier predicts the commonest class, and its probabilities are the classes' shares.
[[nodiscard]] ModelOutputs constant_outputs(Task task, const MatrixView<double>& targets,
                                            Index rows, const SampleWeights& weights = {});

/// Its cross-validation, on the folds that `cross_validate` would take for the same arguments.
[[nodiscard]] CrossValidation cross_validate_constant(Task task, const MatrixView<double>& targets,
                                                      const CrossValidationOptions& options = {},
                                                      const FitControl& control = {});

}  // namespace kmlp

#ifndef KMLP_COMPILED
#include <kmlp/selection/baseline.ipp>
#endif
