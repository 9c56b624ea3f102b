#pragma once
#include <algorithm>
#include <cmath>
#include <kmlp/core/dataset.hpp>
#include <kmlp/core/random.hpp>
#include <kmlp/core/statistics.hpp>
#include <vector>

namespace kmlp::detail {

/// What the start and the learning rates are chosen from.
template <class Scalar>
struct Survey {
  static constexpr Index sample_size = 300;

  /// Rows that do not differ, such as a single one, say nothing of the features. These are then
  /// taken to be standardised.
  Survey(const MatrixView<Scalar>& all_samples, const MatrixView<Scalar>& all_targets,
         const SampleWeights& weights, Index units, std::uint64_t seed)
      : features(summarize_columns(all_samples, weights)),
        outputs(summarize_columns(all_targets, weights)) {
    std::vector<Index> order = weights.positive_rows(all_samples.rows());
    rows = std::ssize(order);
    Random random{Random{seed}.next()};  // not the sequence that draws the weights
    random.shuffle(order);
    order.resize(std::min(rows, units + sample_size));
    samples = take_rows(all_samples, order);
    targets = take_rows(all_targets, order);
    if (variance_of(features) == 0) {
      std::fill(features.begin(), features.end(), ColumnSummary{0, 1, -3, 3});
      samples.resize(units + sample_size, all_samples.cols());
      for (Scalar& value : std::span(samples.data(), samples.size()))
        value = static_cast<Scalar>(random.normal());
      targets = RowMatrix<Scalar>::Zero(samples.rows(), all_targets.cols());
    }
    if (variance_of(outputs) > 0) return;
    for (ColumnSummary& output : outputs) {
      const double size = std::max(1.0, std::abs(output.mean));
      output = {output.mean, size, output.mean - 3 * size, output.mean + 3 * size};
    }
  }

  [[nodiscard]] static double variance_of(const std::vector<ColumnSummary>& columns) {
    double sum = 0;
    for (const ColumnSummary& column : columns) {
      if (!column.is_constant()) sum += column.deviation * column.deviation;
    }
    return sum;
  }

  /// Measurements use the rows from here on; centres are the first rows.
  [[nodiscard]] Index first_probe() const {
    return std::max<Index>(0, samples.rows() - sample_size);
  }

  std::vector<ColumnSummary> features;
  std::vector<ColumnSummary> outputs;
  Index rows = 0;
  RowMatrix<Scalar> samples;  ///< Some rows, in random order.
  RowMatrix<Scalar> targets;
};

}  // namespace kmlp::detail
