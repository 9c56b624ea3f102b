#pragma once
#include <kmlp/core/checks.hpp>
#include <kmlp/core/control.hpp>
#include <kmlp/core/statistics.hpp>
#include <kmlp/core/views.hpp>
#include <string_view>
#include <utility>
#include <vector>

namespace kmlp {

/// One column's map, x -> base + (x - origin) / unit.
struct ColumnScale {
  double origin = 0;
  double unit = 1;
  double base = 0;

  [[nodiscard]] double apply(double x) const { return base + (x - origin) / unit; }
  [[nodiscard]] double undo(double scaled) const { return origin + (scaled - base) * unit; }
};

namespace detail {

/// What the scalers share. They compute in double whatever the model's scalar type, so that a float
/// model loses no digits to a large offset.
class ColumnScaler {
 public:
  using Samples = MatrixView<double>;

  [[nodiscard]] bool is_fitted() const { return !columns_.empty(); }

  [[nodiscard]] const std::vector<ColumnScale>& columns() const {
    if (!is_fitted()) throw NotFitted("the scaler is not fitted; call fit first");
    return columns_;
  }

  [[nodiscard]] RowMatrix<double> transform(const Samples& samples) const {
    return map(samples, [](const ColumnScale& column, double x) { return column.apply(x); });
  }

  [[nodiscard]] RowMatrix<double> inverse_transform(const Samples& scaled) const {
    return map(scaled, [](const ColumnScale& column, double x) { return column.undo(x); });
  }

  /// Transforms one sample into `buffer`, without allocating.
  [[nodiscard]] std::span<const double> transform_one(const VectorView<double>& x,
                                                      SmallBuffer<double>& buffer) const {
    check_vector("x", x, std::ssize(columns()));
    double* scaled = buffer.reserve(x.size());
    for (Index i = 0; i < x.size(); ++i) scaled[i] = columns_[i].apply(x[i]);
    return {scaled, columns_.size()};
  }

 protected:
  /// `scale_for` turns the summary of a column into its map.
  void fit_columns(const Samples& samples, const SampleWeights& weights, const auto& scale_for) {
    check_training_samples(samples);
    weights.validate(samples.rows());
    std::vector<ColumnScale> columns;
    for (const ColumnSummary& column : summarize_columns(samples, weights)) {
      columns.push_back(scale_for(column));
    }
    columns_ = std::move(columns);
  }

  /// A constant column has no spread to divide by. It is only shifted, and measured by its own size
  /// when that exceeds 1, so that rounding noise stays negligible at any magnitude.
  [[nodiscard]] static double unit_of_constant(const ColumnSummary& column) {
    return std::max(1.0, std::abs(column.mean));
  }

 private:
  template <class Function>
  [[nodiscard]] RowMatrix<double> map(const Samples& samples, Function function) const {
    check_queries(samples, std::ssize(columns()));
    RowMatrix<double> result(samples.rows(), samples.cols());
    const double* in = samples.data();
    double* out = result.data();
    for (Index row = 0; row < samples.rows(); ++row) {
      for (const ColumnScale& column : columns_) *out++ = function(column, *in++);
    }
    if (!all_finite(result)) throw NumericalError("a scaled value overflowed");
    return result;
  }

  std::vector<ColumnScale> columns_;
};

}  // namespace detail

/// Gives each column the mean 0 and the variance 1 (dividing by n). A constant column becomes 0.
class StandardScaler : public detail::ColumnScaler {
 public:
  static constexpr std::string_view name = "StandardScaler";

  void fit(const Samples& samples, const FitControl& control = {}) {
    fit_columns(samples, control.sample_weights, [](const detail::ColumnSummary& column) {
      return ColumnScale{column.mean,
                         column.is_constant() ? unit_of_constant(column) : column.deviation};
    });
  }
};

struct MinMaxScalerOptions {
  double lower = -1;
  double upper = 1;
};

/// Maps each column's training extremes to `lower` and `upper`, and does not clip what lies beyond.
/// A constant column becomes the point of that range nearest to 0.
class MinMaxScaler : public detail::ColumnScaler {
 public:
  using Options = MinMaxScalerOptions;
  static constexpr std::string_view name = "MinMaxScaler";

  MinMaxScaler() = default;
  explicit MinMaxScaler(const Options& options) : options_(options) {}

  [[nodiscard]] const Options& options() const { return options_; }

  void fit(const Samples& samples, const FitControl& control = {}) {
    const double lower = options_.lower;
    const double upper = options_.upper;
    require_finite("MinMaxScaler: lower", lower);
    require_positive("MinMaxScaler: upper - lower", upper - lower);
    fit_columns(samples, control.sample_weights, [&](const detail::ColumnSummary& column) {
      return column.is_constant()
                 ? ColumnScale{column.mean, unit_of_constant(column), std::clamp(0.0, lower, upper)}
                 : ColumnScale{column.least, (column.most - column.least) / (upper - lower), lower};
    });
  }

 private:
  Options options_;
};

}  // namespace kmlp
