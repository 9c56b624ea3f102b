#pragma once
#include <kmlp/selection/calibration_options.hpp>
#include <kmlp/selection/cross_validate.hpp>

#include "learner.hpp"

/// Learners that are made of another.
namespace cli {

/// Trains on `balanced_weights`, for a classifier that has no class weights of its own.
[[nodiscard]] TunablePtr balanced(TunablePtr learner);

/// Each fit runs its own search, as `kmlp::Tuned` does.
[[nodiscard]] LearnerPtr tuned(TunablePtr learner, kmlp::SearchOptions options);

[[nodiscard]] LearnerPtr calibrated(LearnerPtr learner, const kmlp::CalibrationOptions& options);
[[nodiscard]] LearnerPtr with_intervals(LearnerPtr learner, double level, std::uint64_t seed,
                                        int threads);

[[nodiscard]] kmlp::CrossValidation cross_validate(const LearnerPtr& learner, kmlp::Task task,
                                                   const Rows& rows,
                                                   const kmlp::CrossValidationOptions& options,
                                                   const kmlp::FitControl& control);

}  // namespace cli
