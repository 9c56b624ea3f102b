#pragma once
#include <kmlp/core/feature_view.hpp>
#include <kmlp/detail/util/statistics.hpp>
#include <kmlp/kernels/concepts.hpp>
#include <vector>

namespace kmlp::detail {

/// The scale of a kernel between rows with these columns. Data without spread gets the scale 1.
[[nodiscard]] DataScale scale_of(const std::vector<ColumnSummary>& columns);

template <class Scalar>
[[nodiscard]] DataScale scale_of(const MatrixView<Scalar>& samples, const SampleWeights& weights);

template <class Scalar>
[[nodiscard]] DataScale scale_of(const FeatureView<Scalar>& samples, const SampleWeights& weights);

}  // namespace kmlp::detail

#ifndef KMLP_COMPILED
#include <kmlp/kernels/detail/data_scale.ipp>
#endif
