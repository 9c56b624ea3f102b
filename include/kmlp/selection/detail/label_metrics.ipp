#pragma once
#include <cmath>
#include <kmlp/detail/util/labels.hpp>
#include <kmlp/selection/class_metrics.hpp>
#include <map>

// The metrics of class_metrics.hpp that need only the predicted labels.
namespace kmlp {
namespace detail {

KMLP_INLINE std::optional<int> positive_class(const ClassMetricOptions& options,
                                              const std::vector<int>& classes) {
  if (options.positive && options.average)
    throw InvalidParameter("a metric takes either a positive class or an average, but not both");
  if (sorted_distinct(classes) != classes)
    throw InvalidParameter("a metric's classes must be in rising order, without repeats");
  if (options.positive && position_of(classes, *options.positive) < 0) {
    throw InvalidParameter("the positive class ", *options.positive,
                           " does not occur; the classes are ", comma_list(classes));
  }
  if (options.positive || options.average || classes.size() > 2) return options.positive;
  if (classes.size() == 2) return classes[1];
  throw InvalidData("only class ", classes[0],
                    " occurs, which may or may not be the positive one; give the option classes");
}

KMLP_INLINE std::vector<int> scored_labels(const VectorView<double>& truth, Index outputs,
                                           const SampleWeights& weights) {
  if (truth.size() != outputs)
    throw InvalidData("there are ", truth.size(), " true labels, but ", outputs, " predictions");
  if (outputs == 0) throw InvalidData("there are no values to score");
  weights.validate(outputs);
  return to_labels(truth);
}

inline double ratio_or_zero(double part, double whole) { return whole > 0 ? part / whole : 0; }

/// The shares of all weight that lie in the rows of one class.
struct ClassTally {
  double actual = 0;     ///< TP + FN
  double predicted = 0;  ///< TP + FP
  double right = 0;      ///< TP

  [[nodiscard]] double precision() const { return ratio_or_zero(right, predicted); }
  [[nodiscard]] double recall() const { return ratio_or_zero(right, actual); }
  [[nodiscard]] double f1() const { return ratio_or_zero(2 * right, actual + predicted); }
};

struct ClassTallies {
  std::vector<int> classes;  ///< Those that are true or predicted, in rising order.
  std::vector<ClassTally> of_class;
  ClassTally total;
};

inline ClassTallies tally_classes(const VectorView<double>& truth,
                                  const VectorView<double>& predicted,
                                  const SampleWeights& weights) {
  const std::vector<int> actual = scored_labels(truth, predicted.size(), weights);
  const std::vector<int> guessed = to_labels(predicted);
  const std::vector<Index> rows = weights.positive_rows(truth.size());
  ClassTallies tallies;
  for (const Index row : rows)
    tallies.classes.insert(tallies.classes.end(), {actual[row], guessed[row]});
  tallies.classes = sorted_distinct(std::move(tallies.classes));
  tallies.of_class.resize(tallies.classes.size());
  const double total = weights.total(truth.size());
  for (const Index row : rows) {
    ClassTally& own = tallies.of_class[position_of(tallies.classes, actual[row])];
    own.actual += weights[row];
    if (guessed[row] == actual[row]) own.right += weights[row];
    tallies.of_class[position_of(tallies.classes, guessed[row])].predicted += weights[row];
  }
  for (ClassTally& tally : tallies.of_class) {
    tally = {tally.actual / total, tally.predicted / total, tally.right / total};
    tallies.total = {1, 1, tallies.total.right + tally.right};
  }
  return tallies;
}

/// `score` of the positive class, or its mean over the classes.
inline double score_tallies(const ClassTallies& tallies, const ClassMetricOptions& options,
                            double (ClassTally::*score)() const) {
  const std::vector<int>& classes = options.classes.empty() ? tallies.classes : options.classes;
  if (const std::optional<int> positive = positive_class(options, classes)) {
    const Index position = position_of(tallies.classes, *positive);
    return position < 0 ? 0 : (tallies.of_class[position].*score)();
  }
  if (options.average == Average::micro) return (tallies.total.*score)();
  double mean = 0;
  for (const ClassTally& tally : tallies.of_class) {
    const double equal_share = 1 / static_cast<double>(tallies.classes.size());
    mean += (options.average == Average::weighted ? tally.actual : equal_share) * (tally.*score)();
  }
  return mean;
}

}  // namespace detail

KMLP_INLINE double precision(const VectorView<double>& truth, const VectorView<double>& predicted,
                             const SampleWeights& weights, const ClassMetricOptions& options) {
  return detail::score_tallies(detail::tally_classes(truth, predicted, weights), options,
                               &detail::ClassTally::precision);
}

KMLP_INLINE double recall(const VectorView<double>& truth, const VectorView<double>& predicted,
                          const SampleWeights& weights, const ClassMetricOptions& options) {
  return detail::score_tallies(detail::tally_classes(truth, predicted, weights), options,
                               &detail::ClassTally::recall);
}

KMLP_INLINE double f1(const VectorView<double>& truth, const VectorView<double>& predicted,
                      const SampleWeights& weights, const ClassMetricOptions& options) {
  return detail::score_tallies(detail::tally_classes(truth, predicted, weights), options,
                               &detail::ClassTally::f1);
}

KMLP_INLINE std::vector<ClassReport> class_report(const VectorView<double>& truth,
                                                  const VectorView<double>& predicted,
                                                  const SampleWeights& weights) {
  const detail::ClassTallies tallies = detail::tally_classes(truth, predicted, weights);
  const double total = weights.total(truth.size());
  std::vector<ClassReport> reports;
  for (const detail::ClassTally& tally : tallies.of_class) {
    reports.push_back({tallies.classes[reports.size()], tally.actual * total, tally.precision(),
                       tally.recall(), tally.f1()});
  }
  return reports;
}

KMLP_INLINE double balanced_accuracy(const VectorView<double>& truth,
                                     const VectorView<double>& predicted,
                                     const SampleWeights& weights) {
  double recalls = 0;
  double classes = 0;
  for (const detail::ClassTally& tally :
       detail::tally_classes(truth, predicted, weights).of_class) {
    recalls += tally.recall();
    if (tally.actual > 0) ++classes;
  }
  return recalls / classes;
}

KMLP_INLINE double matthews_correlation(const VectorView<double>& truth,
                                        const VectorView<double>& predicted,
                                        const SampleWeights& weights) {
  // The correlation of the true and the predicted one-hot vectors (Gorodkin, 2004). With t_c and
  // p_c the shares of class c: (accuracy - sum t_c p_c) / sqrt(sum t_c (1 - t_c) sum p_c (1 - p_c))
  const detail::ClassTallies tallies = detail::tally_classes(truth, predicted, weights);
  double covariance = tallies.total.right;
  double true_variance = 0;
  double predicted_variance = 0;
  for (const detail::ClassTally& tally : tallies.of_class) {
    covariance -= tally.actual * tally.predicted;
    true_variance += tally.actual * (1 - tally.actual);
    predicted_variance += tally.predicted * (1 - tally.predicted);
  }
  constexpr double rounding = 1e-14;
  if (std::min(true_variance, predicted_variance) < rounding) return 0;
  return covariance / std::sqrt(true_variance * predicted_variance);
}

KMLP_INLINE double adjusted_rand_index(const VectorView<double>& truth,
                                       const VectorView<double>& predicted,
                                       const SampleWeights& weights) {
  const std::vector<int> first = detail::scored_labels(truth, predicted.size(), weights);
  const std::vector<int> second = detail::to_labels(predicted);
  // The number of pairs of rows that have the same key.
  const auto pairs = [&](bool by_first, bool by_second) {
    std::map<std::pair<int, int>, double> sizes;
    for (Index row = 0; row < truth.size(); ++row)
      sizes[{by_first ? first[row] : 0, by_second ? second[row] : 0}] += weights[row];
    double sum = 0;
    for (const auto& [key, size] : sizes) sum += size * (size - 1) / 2;
    return sum;
  };
  const double all = pairs(false, false);
  const double expected = all == 0 ? 0 : pairs(true, false) * pairs(false, true) / all;
  const double most = (pairs(true, false) + pairs(false, true)) / 2;
  return most == expected ? 1 : (pairs(true, true) - expected) / (most - expected);
}

}  // namespace kmlp
