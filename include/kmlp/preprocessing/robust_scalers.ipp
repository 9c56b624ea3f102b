#pragma once
#include <algorithm>
#include <kmlp/core/dataset.hpp>
#include <kmlp/detail/stream/sampling.hpp>
#include <kmlp/detail/util/statistics.hpp>
#include <kmlp/preprocessing/robust_scalers.hpp>
#include <numbers>
#include <utility>

namespace kmlp {
namespace detail {

inline constexpr Index rows_for_quantiles = 100'000;

/// The rows that a scaler sorts. They are the same whether the data comes whole or in batches.
inline Dataset quantile_sample(const MatrixView<double>& samples, const FitControl& control) {
  check_training_samples(samples);
  control.sample_weights.validate(samples.rows());
  const std::vector<Index> counted = control.sample_weights.positive_rows(samples.rows());
  std::vector<double> tickets(counted.size());
  for (Index i = 0; i < std::ssize(counted); ++i) tickets[i] = RowSampler{}.ticket(i);
  std::vector<Index> rows = RowSampler::winners(tickets, rows_for_quantiles);
  for (Index& row : rows) row = counted[row];
  return {take_rows(samples, rows), {}, control.sample_weights.subset(rows)};
}

inline Dataset quantile_sample(const BatchSource& source, const FitControl& control) {
  Stream stream(source, Task::transformation, control);
  Dataset sample = sample_of(stream, RowSampler{}, rows_for_quantiles).data;
  sample.schema = source.schema();
  return sample;
}

/// The empirical distribution of one column.
struct Distribution {
  std::vector<double> values;  ///< The distinct ones, rising.
  std::vector<double> shares;  ///< Of the total weight, for each.

  Distribution(const Dataset& sample, Index column) {
    std::vector<std::pair<double, double>> cells(static_cast<std::size_t>(sample.rows()));
    for (Index row = 0; row < sample.rows(); ++row)
      cells[row] = {sample.features(row, column), sample.weights[row]};
    std::sort(cells.begin(), cells.end());
    const double total = sample.weights.total(sample.rows());
    for (const auto& [value, weight] : cells) {
      if (values.empty() || value > values.back()) {
        values.push_back(value);
        shares.push_back(0);
      }
      shares.back() += weight / total;
    }
  }

  /// The least and the greatest value that remain when the share `trimmed` is cut from each end.
  [[nodiscard]] std::pair<double, double> range_within(double trimmed) const {
    constexpr double rounding = 1e-9;
    const auto walk = [&](Index at, Index step, Index end) {
      for (double cut = shares[at]; at != end && cut <= trimmed + rounding; cut += shares[at])
        at += step;
      return values[at];
    };
    const Index last = std::ssize(values) - 1;
    return {walk(0, 1, last), walk(last, -1, 0)};
  }

  [[nodiscard]] double median() const {
    const auto [above, below] = range_within(0.5);
    return std::midpoint(above, below);
  }

  /// The statistics after the values beyond `range_within(trimmed)` have been moved to its ends.
  [[nodiscard]] ColumnSummary winsorized(double trimmed) const {
    const auto [least, most] = range_within(trimmed);
    std::vector<double> moved = values;
    for (double& value : moved) value = std::clamp(value, least, most);
    return summarize_columns<double>(moved, shares)[0];
  }
};

inline ColumnScale robust_scale(const Distribution& x, Index rows) {
  const double trimmed = std::clamp(1 / static_cast<double>(rows), 0.01, 0.1);
  ColumnSummary summary = x.winsorized(trimmed);
  if (summary.is_constant()) summary = x.winsorized(0);  // All but a few cells are equal.
  return summary.is_constant() ? scale_of_constant(summary, 0)
                               : ColumnScale{x.median(), summary.deviation};
}

inline ColumnCurve rank_curve(const Distribution& x, int quantiles) {
  if (x.winsorized(0).is_constant()) return {.knots = {x.values[0]}, .values = {0}};
  ColumnCurve curve;
  double below = 0;
  double last_kept = -1;
  for (std::size_t i = 0; i < x.values.size(); ++i) {
    const double rank = below + x.shares[i] / 2;
    below += x.shares[i];
    const bool is_end = i + 1 == x.values.size() && rank > last_kept;
    if (rank - last_kept < 1.0 / quantiles && !is_end) continue;
    last_kept = rank;
    // An even distribution on [0, 1] has the mean 1/2 and the variance 1/12.
    curve.knots.push_back(x.values[i]);
    curve.values.push_back((rank - 0.5) * 2 * std::numbers::sqrt3);
  }
  return curve;
}

}  // namespace detail

KMLP_INLINE void RobustScaler::fit(const Samples& samples, const FitControl& control) {
  fit_sample(detail::quantile_sample(samples, control));
}

KMLP_INLINE void RobustScaler::fit(const BatchSource& source, const FitControl& control) {
  fit_sample(detail::quantile_sample(source, control));
}

KMLP_INLINE void RobustScaler::fit_sample(const Dataset& sample) {
  require_positive("RobustScaler: limit", options_.limit);
  std::vector<ColumnScale> columns(static_cast<std::size_t>(sample.features.cols()));
  for (Index j = 0; j < std::ssize(columns); ++j)
    columns[j] = detail::robust_scale({sample, j}, sample.rows());
  std::vector<detail::ColumnCurve> curves(columns.size(), {.limit = options_.limit});
  maps_.adopt(std::move(columns), sample.schema, std::move(curves));
}

KMLP_INLINE void RobustScaler::save(const detail::StateWriter& out) const {
  maps_.save(out);
  out("options", options_);
}

KMLP_INLINE void RobustScaler::load(const detail::StateReader& in) {
  maps_.load(in);
  in("options", options_);
}

KMLP_INLINE void RankScaler::fit(const Samples& samples, const FitControl& control) {
  fit_sample(detail::quantile_sample(samples, control));
}

KMLP_INLINE void RankScaler::fit(const BatchSource& source, const FitControl& control) {
  fit_sample(detail::quantile_sample(source, control));
}

KMLP_INLINE void RankScaler::fit_sample(const Dataset& sample) {
  require_at_least("RankScaler: quantiles", options_.quantiles, 2);
  std::vector<detail::ColumnCurve> curves(static_cast<std::size_t>(sample.features.cols()));
  for (Index j = 0; j < std::ssize(curves); ++j)
    curves[j] = detail::rank_curve({sample, j}, options_.quantiles);
  std::vector<ColumnScale> identities(curves.size());
  maps_.adopt(std::move(identities), sample.schema, std::move(curves));
}

KMLP_INLINE void RankScaler::save(const detail::StateWriter& out) const {
  maps_.save(out);
  out("options", options_);
}

KMLP_INLINE void RankScaler::load(const detail::StateReader& in) {
  maps_.load(in);
  in("options", options_);
}

}  // namespace kmlp
