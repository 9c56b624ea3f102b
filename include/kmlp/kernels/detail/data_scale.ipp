#pragma once
#include <kmlp/kernels/detail/data_scale.hpp>

namespace kmlp::detail {

KMLP_INLINE DataScale scale_of(const std::vector<ColumnSummary>& columns) {
  double variance = 0;
  double squared_norm = 0;
  std::vector<double> deviations;
  for (const ColumnSummary& column : columns) {
    if (!column.is_constant()) variance += column.deviation * column.deviation;
    squared_norm += column.deviation * column.deviation + column.mean * column.mean;
    deviations.push_back(column.is_constant() ? 1 : column.deviation);
  }
  return {variance > 0 ? variance : 1, squared_norm > 0 ? squared_norm : 1, deviations};
}

template <class Scalar>
DataScale scale_of(const MatrixView<Scalar>& samples, const SampleWeights& weights) {
  return scale_of(summarize_columns(samples, weights));
}

template <class Scalar>
DataScale scale_of(const FeatureView<Scalar>& samples, const SampleWeights& weights) {
  if (!samples.is_sparse()) return scale_of(samples.dense(), weights);
  // A length for each of more features would cost more memory than the data.
  const bool has_deviations = samples.cols() <= 1'000'000;
  std::vector<double> deviations(static_cast<std::size_t>(has_deviations ? samples.cols() : 0), 1);
  std::vector<ColumnSummary> columns;
  summarize_nonzero_columns(samples.sparse(), weights,
                            [&](Index number, const ColumnSummary& column) {
                              columns.push_back(column);
                              if (has_deviations && !column.is_constant())
                                deviations[number] = column.deviation;
                            });
  DataScale scale = scale_of(columns);
  scale.deviations = std::move(deviations);
  return scale;
}

}  // namespace kmlp::detail
