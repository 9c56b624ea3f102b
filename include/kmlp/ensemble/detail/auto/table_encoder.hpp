#pragma once
#include <algorithm>
#include <kmlp/preprocessing/robust_scalers.hpp>
#include <vector>

namespace kmlp::detail {

/// The features that the members of an `AutoModel` see. A column of only 0 and 1 stands for a
/// category, and stays as it is. Any other is a number, and is scaled robustly. The feature
/// machines also get the rank of each number, in a further column, and their metrics choose between
/// the two.
class TableEncoder {
 public:
  TableEncoder() = default;

  TableEncoder(const RowMatrix<double>& samples, const SampleWeights& weights)
      : ranks_({.quantiles = static_cast<int>(std::clamp<Index>(
                    samples.rows() / rows_per_quantile, fewest_quantiles, most_quantiles))}) {
    robust_.fit(samples, {.sample_weights = weights});
    ranks_.fit(samples, {.sample_weights = weights});
    for (Index j = 0; j < samples.cols(); ++j) {
      Index row = 0;
      while (row < samples.rows() && (samples(row, j) == 0 || samples(row, j) == 1)) ++row;
      if (row < samples.rows()) numbers_.push_back(j);
    }
  }

  [[nodiscard]] Index features() const { return robust_.feature_count(); }
  [[nodiscard]] Index features_with_ranks() const { return features() + std::ssize(numbers_); }

  /// Takes a value for each column of `with_ranks`, and adds those that come from one feature.
  [[nodiscard]] std::vector<double> sums_by_feature(const std::vector<double>& values) const {
    std::vector<double> sums(static_cast<std::size_t>(features()));
    for (Index column = 0; column < std::ssize(values); ++column)
      sums[feature_of(column)] += values[column];
    return sums;
  }

  [[nodiscard]] RowMatrix<double> scaled(const MatrixView<double>& samples) const {
    const RowMatrix<double> robust = robust_.transform(samples);
    RowMatrix<double> result(samples.rows(), features());
    for (Index row = 0; row < samples.rows(); ++row) {
      for (Index j = 0; j < features(); ++j)
        result(row, j) = std::clamp(samples(row, j), -limit, limit);
      for (const Index j : numbers_) result(row, j) = robust(row, j);
    }
    return result;
  }

  [[nodiscard]] RowMatrix<double> with_ranks(const MatrixView<double>& samples) const {
    const RowMatrix<double> first = scaled(samples);
    const RowMatrix<double> ranks = ranks_.transform(samples);
    RowMatrix<double> result(samples.rows(), features_with_ranks());
    for (Index row = 0; row < result.rows(); ++row) {
      for (Index k = 0; k < result.cols(); ++k)
        result(row, k) = k < features() ? first(row, k) : ranks(row, feature_of(k));
    }
    return result;
  }

  /// The same for one sample, into `buffer`. It begins with the columns of `scaled`.
  [[nodiscard]] std::span<const double> with_ranks_of_one(const VectorView<double>& x,
                                                          SmallBuffer<double>& buffer) const {
    const std::span<double> encoded = buffer.span(features_with_ranks());
    for (Index j = 0; j < features(); ++j) encoded[j] = std::clamp(x[j], -limit, limit);
    for (Index k = features(); k < features_with_ranks(); ++k) {
      const Index j = feature_of(k);
      encoded[j] = ColumnMaps::of(robust_).apply_to_cell(j, x[j]);
      encoded[k] = ColumnMaps::of(ranks_).apply_to_cell(j, x[j]);
    }
    return encoded;
  }

  /// Turns derivatives by the columns of `scaled` or of `with_ranks` into those by the sample x.
  /// Both have a row for each output.
  void chain(std::span<const double> by_encoded, const VectorView<double>& x,
             std::span<double> by_x) const {
    const Index outputs = std::ssize(by_x) / features();
    const Index columns = std::ssize(by_encoded) / outputs;
    for (Index o = 0; o < outputs; ++o) {
      const double* from = &by_encoded[o * columns];
      double* to = &by_x[o * features()];
      for (Index j = 0; j < features(); ++j) to[j] = std::abs(x[j]) < limit ? from[j] : 0;
      for (const Index j : numbers_) to[j] = from[j] * ColumnMaps::of(robust_).slope(j, x[j]);
      for (Index k = features(); k < columns; ++k)
        to[feature_of(k)] +=
            from[k] * ColumnMaps::of(ranks_).slope(feature_of(k), x[feature_of(k)]);
    }
  }

  [[nodiscard]] bool is_consistent() const {
    return ranks_.feature_count() == features() &&
           std::all_of(numbers_.begin(), numbers_.end(),
                       [&](Index j) { return j >= 0 && j < features(); });
  }

  static void fields(auto& self, auto&& visit) {
    visit("robust", self.robust_);
    visit("ranks", self.ranks_);
    visit("numbers", self.numbers_);
  }

 private:
  /// The feature from which a column of `with_ranks` comes.
  [[nodiscard]] Index feature_of(Index column) const {
    return column < features() ? column : numbers_[column - features()];
  }

  /// With a knot for each row, the ranks would be jagged, and so would the model's gradient.
  static constexpr Index rows_per_quantile = 20;
  static constexpr Index fewest_quantiles = 4;
  static constexpr Index most_quantiles = 250;
  /// A wild value in a column of categories is clipped as far out as one in a column of numbers.
  static constexpr double limit = RobustScalerOptions{}.limit;

  RobustScaler robust_;
  RankScaler ranks_;
  std::vector<Index> numbers_;
};

}  // namespace kmlp::detail
