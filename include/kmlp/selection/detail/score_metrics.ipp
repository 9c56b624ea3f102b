#pragma once
#include <algorithm>
#include <cmath>
#include <kmlp/detail/util/labels.hpp>
#include <kmlp/selection/class_metrics.hpp>
#include <limits>

// The metrics of class_metrics.hpp that need scores or probabilities.
namespace kmlp {
namespace detail {

/// One row, as one class sees it.
struct RankedRow {
  double score = 0;
  double weight = 0;
  bool is_positive = false;
};

/// The arguments of a metric, checked, with a column for each class.
class ClassColumns {
 public:
  enum class Kind { scores, probabilities };

  ClassColumns(Kind kind, const VectorView<double>& truth, const MatrixView<double>& values,
               const SampleWeights& weights, const ClassMetricOptions& options)
      : kind_(kind),
        labels_(scored_labels(truth, values.rows(), weights)),
        values_(values),
        weights_(weights),
        classes_(options.classes.empty() ? sorted_distinct(labels_) : options.classes) {
    check_finite("the matrix of scores", values);
    if (classes_.size() == 1) {
      throw InvalidData("all rows are of class ", classes_[0],
                        ", and the score needs two classes; give the option classes");
    }
    if (values.cols() != count() && !(values.cols() == 1 && count() == 2)) {
      throw InvalidData("there are ", values.cols(), " columns of scores for the ", count(),
                        " classes ", comma_list(classes_),
                        "; give the labels of the columns in the option classes");
    }
    if (kind == Kind::probabilities) check_probabilities();
    if (const auto label = positive_class(options, classes_))
      positive_ = position_of(classes_, *label);
  }

  [[nodiscard]] Index count() const { return std::ssize(classes_); }
  [[nodiscard]] int label(Index column) const { return classes_[column]; }
  /// The column of the class that is singled out, if one is.
  [[nodiscard]] std::optional<Index> positive() const { return positive_; }

  /// The rows of positive weight, each with the value in one column.
  [[nodiscard]] std::vector<RankedRow> rows_for(Index column) const {
    std::vector<RankedRow> rows;
    for (const Index row : weights_.positive_rows(values_.rows())) rows.push_back(at(row, column));
    return rows;
  }

  /// The same for the positive class, or else for each row's likeliest one.
  [[nodiscard]] std::vector<RankedRow> confident_rows() const {
    if (positive_ || count() == 2) return rows_for(positive_.value_or(1));
    std::vector<RankedRow> rows;
    for (const Index row : weights_.positive_rows(values_.rows()))
      rows.push_back(at(row, position_of_largest(values_.row_data(row), count())));
    return rows;
  }

  /// The weighted mean of `loss(p, squares)`. p is the probability of a row's true class, and
  /// `squares` sums the squares of the other classes' probabilities.
  [[nodiscard]] double mean(double (*loss)(double, double)) const {
    double sum = 0;
    for (Index row = 0; row < values_.rows(); ++row) {
      double p = 0;
      double squares = 0;
      for (Index column = 0; column < (positive_ ? 2 : count()); ++column) {
        RankedRow cell = at(row, positive_.value_or(column));
        if (positive_ && column == 0) cell = {probability_of_rest(row), 0, !cell.is_positive};
        (cell.is_positive ? p : squares) += cell.is_positive ? cell.score : cell.score * cell.score;
      }
      sum += weights_[row] * loss(p, squares);
    }
    return sum / weights_.total(values_.rows());
  }

 private:
  [[nodiscard]] RankedRow at(Index row, Index column) const {
    double value = values_(row, std::min(column, values_.cols() - 1));
    if (values_.cols() == 1 && column == 0) value = (kind_ == Kind::probabilities ? 1 : 0) - value;
    return {value, weights_[row], labels_[row] == classes_[column]};
  }

  /// A sum keeps the digits that 1 - p would lose.
  [[nodiscard]] double probability_of_rest(Index row) const {
    double sum = 0;
    for (Index column = 0; column < count(); ++column)
      sum += column == *positive_ ? 0 : at(row, column).score;
    return sum;
  }

  void check_probabilities() const {
    constexpr double rounding = 1e-3;
    for (Index row = 0; row < values_.rows(); ++row) {
      double sum = 0;
      for (Index column = 0; column < count(); ++column) {
        if (at(row, column).score < -rounding) sum = huge<double>;
        sum += at(row, column).score;
      }
      if (std::abs(sum - 1) <= rounding) continue;
      throw InvalidData("the values in row ", row,
                        " are no probabilities, which are at least 0 and sum to 1");
    }
  }

  Kind kind_;
  std::vector<int> labels_;
  const MatrixView<double>& values_;
  const SampleWeights& weights_;
  std::vector<int> classes_;
  std::optional<Index> positive_;
};

/// The weight of the rows whose score is at least `threshold`.
struct RankingStep {
  double threshold = 0;
  double positives = 0;
  double negatives = 0;
};
/// A step for each distinct score, from the highest down. The last one has the totals.
using Ranking = std::vector<RankingStep>;

inline Ranking ranking_of(std::vector<RankedRow> rows) {
  std::sort(rows.begin(), rows.end(),
            [](const RankedRow& a, const RankedRow& b) { return a.score > b.score; });
  Ranking steps;
  RankingStep step;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    step.threshold = rows[i].score;
    (rows[i].is_positive ? step.positives : step.negatives) += rows[i].weight;
    if (i + 1 == rows.size() || rows[i + 1].score < rows[i].score) steps.push_back(step);
  }
  return steps;
}

inline Ranking two_sided_ranking(const ClassColumns& columns, Index column) {
  Ranking steps = ranking_of(columns.rows_for(column));
  if (steps.back().positives > 0 && steps.back().negatives > 0) return steps;
  throw InvalidData("the ranking of class ", columns.label(column), " has no score, since ",
                    steps.back().positives > 0 ? "every" : "no", " row is of that class");
}

/// `area` of the positive class's ranking, or its mean over the classes.
inline double score_rankings(const ClassColumns& columns, std::optional<Average> average,
                             double (*area)(const Ranking&)) {
  if (columns.positive()) return area(two_sided_ranking(columns, *columns.positive()));
  std::vector<RankedRow> all;
  double sum = 0;
  double total = 0;
  for (Index column = 0; column < columns.count(); ++column) {
    const std::vector<RankedRow> rows = columns.rows_for(column);
    if (average == Average::micro) all.insert(all.end(), rows.begin(), rows.end());
    const Ranking steps = ranking_of(rows);
    if (steps.back().positives == 0 || steps.back().negatives == 0) continue;
    const double weight = average == Average::weighted ? steps.back().positives : 1;
    sum += weight * area(steps);
    total += weight;
  }
  if (total == 0) throw InvalidData("a ranking has no score, since all rows are of one class");
  return average == Average::micro ? area(ranking_of(all)) : sum / total;
}

/// The trapezoids under the points (negatives / N, positives / P).
inline double area_under_roc(const Ranking& steps) {
  const RankingStep& all = steps.back();
  double area = 0;
  RankingStep last;
  for (const RankingStep& step : steps) {
    area += (step.negatives - last.negatives) *
            ((step.positives + last.positives) / (2 * all.positives));
    last = step;
  }
  return area / all.negatives;
}

/// sum_k (recall_k - recall_k-1) precision_k
inline double area_under_precision(const Ranking& steps) {
  double area = 0;
  RankingStep last;
  for (const RankingStep& step : steps) {
    area +=
        (step.positives - last.positives) * (step.positives / (step.positives + step.negatives));
    last = step;
  }
  return area / steps.back().positives;
}

}  // namespace detail

KMLP_INLINE double roc_auc(const VectorView<double>& truth, const MatrixView<double>& scores,
                           const SampleWeights& weights, const ClassMetricOptions& options) {
  using detail::ClassColumns;
  return detail::score_rankings({ClassColumns::Kind::scores, truth, scores, weights, options},
                                options.average, detail::area_under_roc);
}

KMLP_INLINE double average_precision(const VectorView<double>& truth,
                                     const MatrixView<double>& scores, const SampleWeights& weights,
                                     const ClassMetricOptions& options) {
  using detail::ClassColumns;
  return detail::score_rankings({ClassColumns::Kind::scores, truth, scores, weights, options},
                                options.average, detail::area_under_precision);
}

KMLP_INLINE double log_loss(const VectorView<double>& truth,
                            const MatrixView<double>& probabilities, const SampleWeights& weights,
                            const ClassMetricOptions& options) {
  using detail::ClassColumns;
  const ClassColumns columns(ClassColumns::Kind::probabilities, truth, probabilities, weights,
                             options);
  return columns.mean([](double p, double /*squares*/) {
    constexpr double epsilon = std::numeric_limits<double>::epsilon();
    return -std::log(std::clamp(p, epsilon, 1 - epsilon));
  });
}

KMLP_INLINE double brier_score(const VectorView<double>& truth,
                               const MatrixView<double>& probabilities,
                               const SampleWeights& weights, const ClassMetricOptions& options) {
  using detail::ClassColumns;
  const ClassColumns columns(ClassColumns::Kind::probabilities, truth, probabilities, weights,
                             options);
  const double both_sides =
      columns.mean([](double p, double squares) { return (1 - p) * (1 - p) + squares; });
  return columns.positive() || columns.count() == 2 ? both_sides / 2 : both_sides;
}

KMLP_INLINE std::vector<RocPoint> roc_curve(const VectorView<double>& truth,
                                            const MatrixView<double>& scores,
                                            const SampleWeights& weights,
                                            const ClassMetricOptions& options) {
  using detail::ClassColumns;
  const ClassColumns columns(ClassColumns::Kind::scores, truth, scores, weights, options);
  if (!columns.positive()) throw InvalidParameter("an ROC curve needs the option positive");
  const detail::Ranking steps = detail::two_sided_ranking(columns, *columns.positive());
  std::vector<RocPoint> curve;
  for (const auto& [threshold, positives, negatives] : steps) {
    curve.push_back(
        {threshold, negatives / steps.back().negatives, positives / steps.back().positives});
  }
  return curve;
}

KMLP_INLINE std::vector<CalibrationBin> calibration_curve(const VectorView<double>& truth,
                                                          const MatrixView<double>& probabilities,
                                                          const SampleWeights& weights,
                                                          const ClassMetricOptions& options,
                                                          int bins) {
  using detail::ClassColumns;
  require_at_least("bins", bins, 1);
  const ClassColumns columns(ClassColumns::Kind::probabilities, truth, probabilities, weights,
                             options);
  std::vector<CalibrationBin> sums(static_cast<std::size_t>(bins));
  for (const auto& [p, weight, is_positive] : columns.confident_rows()) {
    CalibrationBin& bin = sums[std::clamp(static_cast<int>(std::ceil(p * bins)) - 1, 0, bins - 1)];
    bin.predicted += weight * p;
    bin.observed += is_positive ? weight : 0;
    bin.weight += weight;
  }
  std::vector<CalibrationBin> curve;
  for (const auto& [predicted, observed, weight] : sums) {
    if (weight > 0) curve.push_back({predicted / weight, observed / weight, weight});
  }
  return curve;
}

}  // namespace kmlp
