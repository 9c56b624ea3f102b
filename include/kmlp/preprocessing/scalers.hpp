#pragma once
#include <kmlp/core/batch_source.hpp>
#include <kmlp/core/control.hpp>
#include <kmlp/core/views.hpp>
#include <kmlp/detail/model/state.hpp>
#include <kmlp/detail/util/access.hpp>
#include <kmlp/detail/util/statistics.hpp>
#include <kmlp/preprocessing/detail/column_curve.hpp>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

/// The scalers compute in double whatever the model's scalar type, so that a float model loses no
/// digits to a large offset.
///
/// Where there is a `Schema`, they leave its one-hot columns as they are. Scaled to the variance 1,
/// a column of k categories would weigh as much as k columns of numbers.
namespace kmlp {

/// One column's map, x -> base + (x - origin) / unit.
struct ColumnScale {
  double origin = 0;  ///< The value that becomes `base`.
  double unit = 1;    ///< The change that becomes 1.
  double base = 0;    ///< What `origin` becomes.

  /// The scaled value.
  [[nodiscard]] double apply(double x) const { return base + (x - origin) / unit; }
  /// The original value.
  [[nodiscard]] double undo(double scaled) const { return origin + (scaled - base) * unit; }
};

namespace detail {

/// The fitted state of a scaler: a `ColumnScale` for each column, and perhaps a curve after it.
class ColumnMaps {
 public:
  ColumnMaps() = default;
  ColumnMaps(std::vector<ColumnScale> columns, bool any_width)
      : columns_(std::move(columns)), any_width_(any_width) {}

  /// Those within one of the library's scalers.
  [[nodiscard]] static const ColumnMaps& of(const auto& scaler) { return scaler.maps(); }

  [[nodiscard]] bool is_fitted() const { return !columns_.empty(); }
  [[nodiscard]] bool takes_any_width() const { return any_width_; }
  [[nodiscard]] const std::vector<ColumnScale>& columns() const;

  [[nodiscard]] RowMatrix<double> apply(const MatrixView<double>& samples) const;
  [[nodiscard]] RowMatrix<double> undo(const MatrixView<double>& scaled) const;

  /// Scales one sample into `buffer`, without allocating.
  [[nodiscard]] std::span<const double> apply_to_one(const VectorView<double>& x,
                                                     SmallBuffer<double>& buffer) const;

  /// The map of one column, and its derivative.
  [[nodiscard]] double apply_to_cell(Index column, double x) const;
  [[nodiscard]] double slope(Index column, double x) const;

  /// Turns derivatives by the scaled features, a row for each output, into those by the sample x.
  void chain(std::span<const double> by_scaled, const VectorView<double>& x,
             std::span<double> by_x) const;

  /// Empty if all maps are linear.
  [[nodiscard]] const std::vector<ColumnCurve>& curves() const { return curves_; }

  /// Notes the one-hot columns for the next fit alone. A schema without columns changes nothing.
  void expect_schema(const Schema& schema);

  /// Ends a fit. The one-hot columns, of `schema` or else as expected, get the identity.
  void adopt(std::vector<ColumnScale> columns, const Schema& schema = {},
             std::vector<ColumnCurve> curves = {});

  void save(const StateWriter& out) const;
  void load(const StateReader& in);

 private:
  [[nodiscard]] RowMatrix<double> map(const MatrixView<double>& samples,
                                      const auto& function) const;

  std::vector<ColumnScale> columns_;
  std::vector<ColumnCurve> curves_;
  bool any_width_ = false;
  std::vector<char> is_one_hot_;  ///< For each column of the next fit, if that is known.
};

/// A constant column has no spread to divide by. It is only shifted to `base`, and measured by its
/// own size when that exceeds 1, so that rounding noise stays negligible at any magnitude.
[[nodiscard]] inline ColumnScale scale_of_constant(const ColumnSummary& column, double base) {
  return {column.mean, std::max(1.0, std::abs(column.mean)), base};
}

}  // namespace detail

/// The options of `StandardScaler`.
struct StandardScalerOptions {
  /// Without it the columns are only centred, and so keep their units, as a known period needs.
  bool unit_variance = true;
  /// Without both, the columns stay as they are, for a pipeline that scales only its targets.
  bool zero_mean = true;
};

/// Gives each column the mean 0 and the variance 1 (dividing by n). A constant column becomes 0.
///
///     StandardScaler scaler;
///     scaler.fit(X);
///     RowMatrix<double> Z = scaler.transform(X_new);
class StandardScaler {
 public:
  /// What `fit` takes: a row for each sample.
  using Samples = MatrixView<double>;
  /// What the constructors take.
  using Options = StandardScalerOptions;
  /// Its name in model files and messages.
  static constexpr std::string_view name = "StandardScaler";

  StandardScaler() = default;
  /// With these options.
  explicit StandardScaler(const Options& options) : options_(options) {}

  /// The options as they were given.
  [[nodiscard]] const Options& options() const { return options_; }

  /// Fits from scratch, counting sample weights. A `BatchSource` is read once.
  void fit(const Samples& samples, const FitControl& control = {});
  /// The same from batches.
  void fit(const BatchSource& source, const FitControl& control = {});

  /// Whether a fit has succeeded.
  [[nodiscard]] bool is_fitted() const { return maps_.is_fitted(); }

  /// The map of each column. This and the calls below throw `NotFitted` before a fit.
  [[nodiscard]] const std::vector<ColumnScale>& columns() const { return maps_.columns(); }
  /// The number of columns that it takes.
  [[nodiscard]] Index feature_count() const { return std::ssize(columns()); }

  /// The scaled samples, and back.
  [[nodiscard]] RowMatrix<double> transform(const Samples& samples) const {
    return maps_.apply(samples);
  }
  /// The inverse of `transform`.
  [[nodiscard]] RowMatrix<double> inverse_transform(const Samples& scaled) const {
    return maps_.undo(scaled);
  }

  /// True of a scaler from LIBSVM's range file, for which absent features are 0 and surplus ones
  /// are dropped.
  [[nodiscard]] bool takes_any_width() const { return maps_.takes_any_width(); }

 private:
  friend detail::Access;
  friend detail::ColumnMaps;

  /// A fitted scaler with the given columns.
  StandardScaler(std::vector<ColumnScale> columns, bool any_width)
      : maps_(std::move(columns), any_width) {}

  [[nodiscard]] const detail::ColumnMaps& maps() const { return maps_; }
  void expect_schema(const Schema& schema) { maps_.expect_schema(schema); }
  void save(const detail::StateWriter& out) const;
  void load(const detail::StateReader& in);

  detail::ColumnMaps maps_;
  Options options_;
};

/// The options of `MinMaxScaler`.
struct MinMaxScalerOptions {
  double lower = -1;  ///< What a column's least value becomes.
  double upper = 1;   ///< What its greatest becomes.

  /// Lists the members by name, for files and searches.
  static void fields(auto& self, auto&& visit) {
    visit("lower", self.lower);
    visit("upper", self.upper);
  }
};

/// Maps each column's training extremes to `lower` and `upper`, and does not clip what lies beyond.
/// A constant column becomes the point of that range nearest to 0.
///
///     MinMaxScaler scaler({.lower = 0, .upper = 1});
///     scaler.fit(X);
///     RowMatrix<double> Z = scaler.transform(X_new);
class MinMaxScaler {
 public:
  /// What `fit` takes: a row for each sample.
  using Samples = MatrixView<double>;
  /// What the constructors take.
  using Options = MinMaxScalerOptions;
  /// Its name in model files and messages.
  static constexpr std::string_view name = "MinMaxScaler";

  MinMaxScaler() = default;
  /// With these options.
  explicit MinMaxScaler(const Options& options) : options_(options) {}

  /// The options as they were given.
  [[nodiscard]] const Options& options() const { return options_; }

  /// Fits from scratch, counting sample weights. A `BatchSource` is read once.
  void fit(const Samples& samples, const FitControl& control = {});
  /// The same from batches.
  void fit(const BatchSource& source, const FitControl& control = {});

  /// Whether a fit has succeeded.
  [[nodiscard]] bool is_fitted() const { return maps_.is_fitted(); }

  /// The map of each column. This and the calls below throw `NotFitted` before a fit.
  [[nodiscard]] const std::vector<ColumnScale>& columns() const { return maps_.columns(); }
  /// The number of columns that it takes.
  [[nodiscard]] Index feature_count() const { return std::ssize(columns()); }

  /// The scaled samples, and back.
  [[nodiscard]] RowMatrix<double> transform(const Samples& samples) const {
    return maps_.apply(samples);
  }
  /// The inverse of `transform`.
  [[nodiscard]] RowMatrix<double> inverse_transform(const Samples& scaled) const {
    return maps_.undo(scaled);
  }

  /// True of a scaler from LIBSVM's range file, for which absent features are 0 and surplus ones
  /// are dropped.
  [[nodiscard]] bool takes_any_width() const { return maps_.takes_any_width(); }

 private:
  friend detail::Access;
  friend detail::ColumnMaps;

  /// A fitted scaler with the given columns.
  MinMaxScaler(std::vector<ColumnScale> columns, bool any_width, const Options& options)
      : maps_(std::move(columns), any_width), options_(options) {}

  [[nodiscard]] const detail::ColumnMaps& maps() const { return maps_; }
  void expect_schema(const Schema& schema) { maps_.expect_schema(schema); }
  static void parameters(auto& self, auto&& visit) { Options::fields(self.options_, visit); }
  void save(const detail::StateWriter& out) const;
  void load(const detail::StateReader& in);

  detail::ColumnMaps maps_;
  Options options_;
};

}  // namespace kmlp

#ifndef KMLP_COMPILED
#include <kmlp/preprocessing/scalers.ipp>
#endif
