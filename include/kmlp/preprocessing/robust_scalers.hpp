#pragma once
#include <kmlp/preprocessing/scalers.hpp>

/// Scalers for columns with long tails or wild cells. They are fitted on the quantiles of at most
/// 100000 random rows, and leave one-hot columns alone as the other scalers do.
namespace kmlp {

/// The options of `RobustScaler`.
struct RobustScalerOptions {
  double limit = 3;  ///< No scaled value reaches it in size. Finite and > 0.

  /// Lists the members by name, for files and searches.
  static void fields(auto& self, auto&& visit) { visit("limit", self.limit); }
};

/// Measures each column from its median, z = (x - median) / spread, and clips that smoothly to
/// z / sqrt(1 + (z / limit)^2), as RealMLP does (Holzmüller, Grinsztajn and Steinwart, 2024).
///
///     Pipeline model(RobustScaler{}, SVC<RBF>{});
///
/// The spread is the standard deviation after winsorising a hundredth of the rows at each end, and
/// at least one row of ten or more. So one wild cell changes neither it nor the median.
class RobustScaler {
 public:
  /// What `fit` takes: a row for each sample.
  using Samples = MatrixView<double>;
  /// What the constructors take.
  using Options = RobustScalerOptions;
  /// Its name in model files and messages.
  static constexpr std::string_view name = "RobustScaler";

  RobustScaler() = default;
  /// With these options.
  explicit RobustScaler(const Options& options) : options_(options) {}

  /// The options as they were given.
  [[nodiscard]] const Options& options() const { return options_; }

  /// Fits from scratch, counting sample weights. A `BatchSource` is read once.
  void fit(const Samples& samples, const FitControl& control = {});
  /// The same from batches.
  void fit(const BatchSource& source, const FitControl& control = {});

  /// Whether a fit has succeeded.
  [[nodiscard]] bool is_fitted() const { return maps_.is_fitted(); }

  /// Each column's map to z. This and the calls below throw `NotFitted` before a fit.
  [[nodiscard]] const std::vector<ColumnScale>& columns() const { return maps_.columns(); }
  /// The number of columns that it takes.
  [[nodiscard]] Index feature_count() const { return std::ssize(columns()); }

  /// The scaled samples, and back. A value at or beyond the limit has no original, and is an error.
  [[nodiscard]] RowMatrix<double> transform(const Samples& samples) const {
    return maps_.apply(samples);
  }
  /// The inverse of `transform`.
  [[nodiscard]] RowMatrix<double> inverse_transform(const Samples& scaled) const {
    return maps_.undo(scaled);
  }

  /// Never true of this scaler.
  [[nodiscard]] bool takes_any_width() const { return false; }

 private:
  friend detail::Access;
  friend detail::ColumnMaps;

  void fit_sample(const Dataset& sample);
  [[nodiscard]] const detail::ColumnMaps& maps() const { return maps_; }
  void expect_schema(const Schema& schema) { maps_.expect_schema(schema); }
  static void parameters(auto& self, auto&& visit) { Options::fields(self.options_, visit); }
  void save(const detail::StateWriter& out) const;
  void load(const detail::StateReader& in);

  detail::ColumnMaps maps_;
  Options options_;
};

/// The options of `RankScaler`.
struct RankScalerOptions {
  int quantiles = 1000;  ///< About so many are kept of each column, with straight lines between.

  /// Lists the members by name, for files and searches.
  static void fields(auto& self, auto&& visit) { visit("quantiles", self.quantiles); }
};

/// Replaces each value by its rank among the training values, so that every column is spread evenly
/// over [-sqrt(3), sqrt(3)], with the mean 0 and the variance 1. Equal values share their mean
/// rank, and a value beyond the training range gets the rank of its end.
///
///     Pipeline model(RankScaler{}, SVC<RBF>{});
class RankScaler {
 public:
  /// What `fit` takes: a row for each sample.
  using Samples = MatrixView<double>;
  /// What the constructors take.
  using Options = RankScalerOptions;
  /// Its name in model files and messages.
  static constexpr std::string_view name = "RankScaler";

  RankScaler() = default;
  /// With these options.
  explicit RankScaler(const Options& options) : options_(options) {}

  /// The options as they were given.
  [[nodiscard]] const Options& options() const { return options_; }

  /// Fits from scratch, counting sample weights. A `BatchSource` is read once.
  void fit(const Samples& samples, const FitControl& control = {});
  /// The same from batches.
  void fit(const BatchSource& source, const FitControl& control = {});

  /// Whether a fit has succeeded.
  [[nodiscard]] bool is_fitted() const { return maps_.is_fitted(); }

  /// The identity for each column, since ranks need no scaling before them. This and the calls
  /// below throw `NotFitted` before a fit.
  [[nodiscard]] const std::vector<ColumnScale>& columns() const { return maps_.columns(); }
  /// The number of columns that it takes.
  [[nodiscard]] Index feature_count() const { return std::ssize(columns()); }

  /// The scaled samples, and back into the training range.
  [[nodiscard]] RowMatrix<double> transform(const Samples& samples) const {
    return maps_.apply(samples);
  }
  /// The inverse of `transform`.
  [[nodiscard]] RowMatrix<double> inverse_transform(const Samples& scaled) const {
    return maps_.undo(scaled);
  }

  /// Never true of this scaler.
  [[nodiscard]] bool takes_any_width() const { return false; }

 private:
  friend detail::Access;
  friend detail::ColumnMaps;

  void fit_sample(const Dataset& sample);
  [[nodiscard]] const detail::ColumnMaps& maps() const { return maps_; }
  void expect_schema(const Schema& schema) { maps_.expect_schema(schema); }
  void save(const detail::StateWriter& out) const;
  void load(const detail::StateReader& in);

  detail::ColumnMaps maps_;
  Options options_;
};

}  // namespace kmlp

#ifndef KMLP_COMPILED
#include <kmlp/preprocessing/robust_scalers.ipp>
#endif
