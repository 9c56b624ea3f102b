#pragma once
#include <algorithm>
#include <cmath>
#include <kmlp/core/dataset.hpp>
#include <kmlp/detail/util/random.hpp>
#include <kmlp/detail/util/statistics.hpp>
#include <vector>

namespace kmlp::detail {

/// What the initial weights and the learning rates are chosen from: a summary of each column, and a
/// random subset of the rows. The first rows of the subset may become centres, and its last
/// `probe_count` rows, the probes, serve for measurements.
template <class Scalar>
struct DataStatistics {
  static constexpr Index probe_count = 300;
  /// Where the data shows no spread, its range is taken as so many deviations about the mean.
  static constexpr double assumed_range = 3;

  DataStatistics(const MatrixView<Scalar>& all_samples, const MatrixView<Scalar>& all_targets,
                 const SampleWeights& weights, Index units, std::uint64_t seed)
      : features(summarize_columns(all_samples, weights)),
        outputs(summarize_columns(all_targets, weights)) {
    std::vector<Index> order = weights.positive_rows(all_samples.rows());
    rows = std::ssize(order);
    Random random{Random{seed}.next()};  // not the sequence that draws the weights
    random.shuffle(order);
    order.resize(std::min(rows, units + probe_count));
    samples = take_rows(all_samples, order);
    targets = take_rows(all_targets, order);
    if (total_variance(features) == 0) assume_standardized_features(units + probe_count, random);
    if (total_variance(outputs) == 0) assume_spread_of_outputs();
  }

  [[nodiscard]] static double total_variance(const std::vector<ColumnSummary>& columns) {
    double sum = 0;
    for (const ColumnSummary& column : columns) {
      if (!column.is_constant()) sum += column.deviation * column.deviation;
    }
    return sum;
  }

  [[nodiscard]] Index first_probe() const {
    return std::max<Index>(0, samples.rows() - probe_count);
  }

  std::vector<ColumnSummary> features;
  std::vector<ColumnSummary> outputs;
  Index rows = 0;             ///< Of positive weight, in all the data.
  RowMatrix<Scalar> samples;  ///< The subset.
  RowMatrix<Scalar> targets;

 private:
  /// Rows that do not differ, such as a single one, say nothing of the features. Standard normal
  /// samples take their place.
  void assume_standardized_features(Index count, Random& random) {
    for (ColumnSummary& feature : features) feature = {0, 1, -assumed_range, assumed_range};
    samples = RowMatrix<Scalar>(count, samples.cols());
    targets = RowMatrix<Scalar>(count, targets.cols());
    for (Index i = 0; i < samples.size(); ++i)
      samples.data()[i] = static_cast<Scalar>(random.normal());
    std::fill_n(targets.data(), targets.size(), Scalar{0});
  }

  /// Constant targets are taken to vary by their own size, and at least by 1.
  void assume_spread_of_outputs() {
    for (ColumnSummary& output : outputs) {
      const double size = std::max(1.0, std::abs(output.mean));
      output = {output.mean, size, output.mean - assumed_range * size,
                output.mean + assumed_range * size};
    }
  }
};

}  // namespace kmlp::detail
