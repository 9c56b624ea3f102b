#pragma once
#include <kmlp/detail/uncertainty/calibrator.hpp>
#include <kmlp/selection/calibration_options.hpp>
#include <kmlp/selection/detail/out_of_fold.hpp>

namespace kmlp::detail {

/// The classes of the rows that count. It checks the options against them, before any work.
[[nodiscard]] Calibrator start_calibration(const CalibrationOptions& options,
                                           const MatrixView<double>& targets,
                                           const SampleWeights& weights);

/// Fits the probabilities and then the threshold. `targets` and `weights` are those of all rows.
void finish_calibration(Calibrator& calibration, const CalibrationOptions& options,
                        const OutOfFold& held_out, const MatrixView<double>& targets,
                        const SampleWeights& weights);

}  // namespace kmlp::detail

#ifndef KMLP_COMPILED
#include <kmlp/selection/detail/calibration_fit.ipp>
#endif
