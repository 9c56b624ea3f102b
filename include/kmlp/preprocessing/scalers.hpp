#pragma once
#include <kmlp/core/checks.hpp>
#include <kmlp/core/control.hpp>
#include <kmlp/core/state.hpp>
#include <kmlp/core/statistics.hpp>
#include <kmlp/core/stream.hpp>
#include <kmlp/core/views.hpp>
#include <optional>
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

inline constexpr std::array column_scale_members{std::pair{"origins", &ColumnScale::origin},
                                                 std::pair{"units", &ColumnScale::unit},
                                                 std::pair{"bases", &ColumnScale::base}};

inline void write_columns(const StateWriter& out, const std::vector<ColumnScale>& columns) {
  for (const auto& [name, member] : column_scale_members) {
    std::vector<double> values;
    values.reserve(columns.size());
    for (const ColumnScale& column : columns) values.push_back(column.*member);
    out(name, values);
  }
}

[[nodiscard]] inline std::vector<ColumnScale> read_columns(const StateReader& in) {
  std::vector<ColumnScale> columns(in.get<std::vector<double>>("origins").size());
  for (const auto& [name, member] : column_scale_members) {
    const auto values = in.get<std::vector<double>>(name);
    in.require(!values.empty() && values.size() == columns.size(), "has lists of different sizes");
    for (std::size_t i = 0; i < values.size(); ++i) columns[i].*member = values[i];
  }
  return columns;
}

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

  [[nodiscard]] bool takes_any_width() const { return any_width_; }
  [[nodiscard]] Index feature_count() const { return std::ssize(columns()); }

  [[nodiscard]] RowMatrix<double> transform(const Samples& samples) const {
    return map(samples, [](const ColumnScale& column, double x) { return column.apply(x); });
  }

  [[nodiscard]] RowMatrix<double> inverse_transform(const Samples& scaled) const {
    return map(scaled, [](const ColumnScale& column, double x) { return column.undo(x); });
  }

  /// Transforms one sample into `buffer`, without allocating.
  [[nodiscard]] std::span<const double> transform_one(const VectorView<double>& x,
                                                      SmallBuffer<double>& buffer) const {
    check_vector("x", x, any_width_ ? x.size() : std::ssize(columns()));
    double* scaled = buffer.reserve(std::ssize(columns_));
    for (Index i = 0; i < std::ssize(columns_); ++i)
      scaled[i] = columns_[i].apply(i < x.size() ? x[i] : 0);
    return {scaled, columns_.size()};
  }

 protected:
  [[nodiscard]] static std::vector<ColumnSummary> summarize(const Samples& samples,
                                                            const FitControl& control) {
    check_training_samples(samples);
    control.sample_weights.validate(samples.rows());
    return summarize_columns(samples, control.sample_weights);
  }
  [[nodiscard]] static std::vector<ColumnSummary> summarize(const BatchSource& source,
                                                            const FitControl& control) {
    return Stream(source, Task::transformation, control).summarize().features;
  }

  /// `scale_for` turns the summary of a column into its map.
  void fit_columns(const std::vector<ColumnSummary>& summaries, const auto& scale_for) {
    std::vector<ColumnScale> columns;
    columns.reserve(summaries.size());
    for (const ColumnSummary& column : summaries) {
      columns.push_back(scale_for(column));
    }
    columns_ = std::move(columns);
    any_width_ = false;
  }

  void save(const StateWriter& out) const {
    write_columns(out, columns());
    out("any_width", any_width_);
  }

  void load(const StateReader& in) {
    columns_ = read_columns(in);
    in("any_width", any_width_);
  }

  /// A constant column has no spread to divide by. It is only shifted, and measured by its own size
  /// when that exceeds 1, so that rounding noise stays negligible at any magnitude.
  [[nodiscard]] static double unit_of_constant(const ColumnSummary& column) {
    return std::max(1.0, std::abs(column.mean));
  }

 private:
  friend Access;

  template <class Function>
  [[nodiscard]] RowMatrix<double> map(const Samples& samples, Function function) const {
    const Index width = std::ssize(columns());
    check_queries(samples, any_width_ ? samples.cols() : width);
    RowMatrix<double> result(samples.rows(), width);
    for (Index row = 0; row < samples.rows(); ++row) {
      for (Index i = 0; i < width; ++i)
        result(row, i) = function(columns_[i], i < samples.cols() ? samples(row, i) : 0);
    }
    if (!all_finite(result)) throw NumericalError("a scaled value overflowed");
    return result;
  }

  std::vector<ColumnScale> columns_;
  bool any_width_ =
      false;  ///< As in svm-scale: absent features are 0, and surplus ones are dropped.
};

}  // namespace detail

/// Gives each column the mean 0 and the variance 1 (dividing by n). A constant column becomes 0.
class StandardScaler : public detail::ColumnScaler {
 public:
  static constexpr std::string_view name = "StandardScaler";

  void fit(const Samples& samples, const FitControl& control = {}) {
    fit_to(summarize(samples, control));
  }
  void fit(const BatchSource& source, const FitControl& control = {}) {
    fit_to(summarize(source, control));
  }

 private:
  void fit_to(const std::vector<detail::ColumnSummary>& summaries) {
    fit_columns(summaries, [](const detail::ColumnSummary& column) {
      return ColumnScale{column.mean,
                         column.is_constant() ? unit_of_constant(column) : column.deviation};
    });
  }
};

struct MinMaxScalerOptions {
  double lower = -1;
  double upper = 1;

  static void fields(auto& self, auto&& visit) {
    visit("lower", self.lower);
    visit("upper", self.upper);
  }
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
    fit_to(summarize(samples, control));
  }
  void fit(const BatchSource& source, const FitControl& control = {}) {
    fit_to(summarize(source, control));
  }

 private:
  friend detail::Access;

  void fit_to(const std::vector<detail::ColumnSummary>& summaries) {
    const double lower = options_.lower;
    const double upper = options_.upper;
    require_finite("MinMaxScaler: lower", lower);
    require_positive("MinMaxScaler: upper - lower", upper - lower);
    fit_columns(summaries, [&](const detail::ColumnSummary& column) {
      return column.is_constant()
                 ? ColumnScale{column.mean, unit_of_constant(column), std::clamp(0.0, lower, upper)}
                 : ColumnScale{column.least, (column.most - column.least) / (upper - lower), lower};
    });
  }

  static void parameters(auto& self, auto&& visit) { Options::fields(self.options_, visit); }
  void save(const detail::StateWriter& out) const {
    ColumnScaler::save(out);
    out("options", options_);
  }
  void load(const detail::StateReader& in) {
    ColumnScaler::load(in);
    in("options", options_);
  }

  Options options_;
};

}  // namespace kmlp
