#pragma once
#include <algorithm>
#include <array>
#include <cmath>
#include <kmlp/detail/stream/stream.hpp>
#include <kmlp/detail/util/checks.hpp>
#include <kmlp/detail/util/statistics.hpp>
#include <kmlp/preprocessing/scalers.hpp>

namespace kmlp {
namespace detail {

KMLP_INLINE const std::vector<ColumnScale>& ColumnMaps::columns() const {
  if (!is_fitted()) throw NotFitted("the scaler is not fitted; call fit first");
  return columns_;
}

RowMatrix<double> ColumnMaps::map(const MatrixView<double>& samples, const auto& function) const {
  const Index width = std::ssize(columns());
  check_queries(samples, any_width_ ? samples.cols() : width);
  RowMatrix<double> result(samples.rows(), width);
  for (Index row = 0; row < samples.rows(); ++row) {
    for (Index i = 0; i < width; ++i)
      result(row, i) = function(i, i < samples.cols() ? samples(row, i) : 0);
  }
  if (!all_finite(result)) throw NumericalError("a scaled value overflowed");
  return result;
}

KMLP_INLINE double ColumnMaps::apply_to_cell(Index column, double x) const {
  const double z = columns_[column].apply(x);
  return curves_.empty() ? z : curves_[column].apply(z);
}

KMLP_INLINE RowMatrix<double> ColumnMaps::apply(const MatrixView<double>& samples) const {
  return map(samples, [this](Index column, double x) { return apply_to_cell(column, x); });
}

KMLP_INLINE RowMatrix<double> ColumnMaps::undo(const MatrixView<double>& scaled) const {
  return map(scaled, [this](Index column, double u) {
    return columns_[column].undo(curves_.empty() ? u : curves_[column].undo(u));
  });
}

KMLP_INLINE std::span<const double> ColumnMaps::apply_to_one(const VectorView<double>& x,
                                                             SmallBuffer<double>& buffer) const {
  const Index width = std::ssize(columns());
  check_vector("x", x, any_width_ ? x.size() : width);
  const std::span<double> scaled = buffer.span(width);
  const Index given = std::min(width, x.size());
  const ColumnScale* scales = columns_.data();
  const double* cells = x.data();
  for (Index i = 0; i < given; ++i) scaled[i] = scales[i].apply(cells[i]);
  for (Index i = given; i < width; ++i) scaled[i] = scales[i].apply(0);
  for (Index i = 0; i < std::ssize(curves_); ++i) scaled[i] = curves_[i].apply(scaled[i]);
  return scaled;
}

KMLP_INLINE double ColumnMaps::slope(Index column, double x) const {
  const ColumnScale& scale = columns_[column];
  return (curves_.empty() ? 1 : curves_[column].slope(scale.apply(x))) / scale.unit;
}

KMLP_INLINE void ColumnMaps::chain(std::span<const double> by_scaled, const VectorView<double>& x,
                                   std::span<double> by_x) const {
  const Index width = std::ssize(columns());
  for (Index k = 0; k < x.size(); ++k) {
    const double factor = k < width ? slope(k, x[k]) : 0;
    for (Index o = 0; o < std::ssize(by_scaled) / width; ++o)
      by_x[o * x.size() + k] = k < width ? by_scaled[o * width + k] * factor : 0;
  }
}

inline std::vector<char> one_hot_columns(const Schema& schema) {
  std::vector<char> is_one_hot;
  for (const Column& column : schema.columns)
    is_one_hot.insert(is_one_hot.end(), column.width(), column.categories.empty() ? 0 : 1);
  return is_one_hot;
}

KMLP_INLINE void ColumnMaps::expect_schema(const Schema& schema) {
  if (!schema.columns.empty()) is_one_hot_ = one_hot_columns(schema);
}

KMLP_INLINE void ColumnMaps::adopt(std::vector<ColumnScale> columns, const Schema& schema,
                                   std::vector<ColumnCurve> curves) {
  const std::vector<char> is_one_hot =
      schema.columns.empty() ? is_one_hot_ : one_hot_columns(schema);
  for (std::size_t i = 0; i < columns.size() && is_one_hot.size() == columns.size(); ++i) {
    if (is_one_hot[i] == 0) continue;
    columns[i] = {};
    if (!curves.empty()) curves[i] = {};
  }
  *this = {std::move(columns), /*any_width*/ false};
  curves_ = std::move(curves);
}

/// A file has one list for each member of `ColumnScale`.
struct ColumnList {
  std::string_view key;
  double ColumnScale::* member;
};
inline constexpr std::array<ColumnList, 3> column_lists{{{"origins", &ColumnScale::origin},
                                                         {"units", &ColumnScale::unit},
                                                         {"bases", &ColumnScale::base}}};

KMLP_INLINE void ColumnMaps::save(const StateWriter& out) const {
  for (const ColumnList& list : column_lists) {
    std::vector<double> values(columns().size());
    for (std::size_t i = 0; i < values.size(); ++i) values[i] = columns_[i].*list.member;
    out(list.key, values);
  }
  out("any_width", any_width_);
  if (!curves_.empty()) out("curves", curves_);
}

KMLP_INLINE void ColumnMaps::load(const StateReader& in) {
  std::vector<ColumnScale> columns(in.get<std::vector<double>>(column_lists[0].key).size());
  for (const ColumnList& list : column_lists) {
    const auto values = in.get<std::vector<double>>(list.key);
    in.require(!values.empty() && values.size() == columns.size(), "has lists of different sizes");
    for (std::size_t i = 0; i < values.size(); ++i) columns[i].*list.member = values[i];
  }
  columns_ = std::move(columns);
  in("any_width", any_width_);
  if (!in.has("curves")) return;
  in("curves", curves_);
  in.require(curves_.size() == columns_.size(), "has lists of different sizes");
  for (const ColumnCurve& curve : curves_)
    in.require(curve.is_valid(), "has a curve that does not rise");
}

inline std::vector<ColumnSummary> summarize_for_scaler(const MatrixView<double>& samples,
                                                       const FitControl& control) {
  check_training_samples(samples);
  control.sample_weights.validate(samples.rows());
  return summarize_columns(samples, control.sample_weights);
}

inline std::vector<ColumnSummary> summarize_for_scaler(const BatchSource& source,
                                                       const FitControl& control) {
  return Stream(source, Task::transformation, control).summarize().features;
}

inline std::vector<ColumnScale> standard_maps(const std::vector<ColumnSummary>& summaries,
                                              const StandardScalerOptions& options) {
  std::vector<ColumnScale> columns(summaries.size());
  for (std::size_t i = 0; i < columns.size(); ++i) {
    const ColumnSummary& x = summaries[i];
    // x -> (x - mean) / deviation
    columns[i] = x.is_constant() ? scale_of_constant(x, 0) : ColumnScale{x.mean, x.deviation};
    if (!options.unit_variance) columns[i].unit = 1;
    if (!options.zero_mean) columns[i].origin = 0;
  }
  return columns;
}

inline std::vector<ColumnScale> min_max_maps(const std::vector<ColumnSummary>& summaries,
                                             const MinMaxScalerOptions& options) {
  const auto [lower, upper] = options;
  require_finite("MinMaxScaler: lower", lower);
  require_positive("MinMaxScaler: upper - lower", upper - lower);
  std::vector<ColumnScale> columns(summaries.size());
  for (std::size_t i = 0; i < columns.size(); ++i) {
    const ColumnSummary& x = summaries[i];
    // x -> lower + (x - least) (upper - lower) / (most - least)
    columns[i] = x.is_constant()
                     ? scale_of_constant(x, std::clamp(0.0, lower, upper))
                     : ColumnScale{x.least, (x.most - x.least) / (upper - lower), lower};
  }
  return columns;
}

}  // namespace detail

KMLP_INLINE void StandardScaler::fit(const Samples& samples, const FitControl& control) {
  maps_.adopt(detail::standard_maps(detail::summarize_for_scaler(samples, control), options_));
}

KMLP_INLINE void StandardScaler::fit(const BatchSource& source, const FitControl& control) {
  maps_.adopt(detail::standard_maps(detail::summarize_for_scaler(source, control), options_),
              source.schema());
}

KMLP_INLINE void StandardScaler::save(const detail::StateWriter& out) const {
  maps_.save(out);
  if (!options_.unit_variance) out("unit_variance", options_.unit_variance);
  if (!options_.zero_mean) out("zero_mean", options_.zero_mean);
}

KMLP_INLINE void StandardScaler::load(const detail::StateReader& in) {
  maps_.load(in);
  options_.unit_variance = !in.has("unit_variance") || in.get<bool>("unit_variance");
  options_.zero_mean = !in.has("zero_mean") || in.get<bool>("zero_mean");
}

KMLP_INLINE void MinMaxScaler::fit(const Samples& samples, const FitControl& control) {
  maps_.adopt(detail::min_max_maps(detail::summarize_for_scaler(samples, control), options_));
}

KMLP_INLINE void MinMaxScaler::fit(const BatchSource& source, const FitControl& control) {
  maps_.adopt(detail::min_max_maps(detail::summarize_for_scaler(source, control), options_),
              source.schema());
}

KMLP_INLINE void MinMaxScaler::save(const detail::StateWriter& out) const {
  maps_.save(out);
  out("options", options_);
}

KMLP_INLINE void MinMaxScaler::load(const detail::StateReader& in) {
  maps_.load(in);
  in("options", options_);
}

}  // namespace kmlp
