#pragma once
#include <kmlp/core/views.hpp>
#include <kmlp/core/weights.hpp>
#include <optional>
#include <vector>

/// Scores of a classifier, as scikit-learn defines them. Each takes the true labels, then the
/// model's outputs, then optional row weights. Rows of weight 0 count as absent. Shapes that do not
/// fit, or values that are not finite, throw `InvalidData`.
namespace kmlp {

/// How the scores of the single classes, each against the rest, become one.
enum class Average {
  macro,     ///< Their plain mean.
  weighted,  ///< Their mean, weighted by the size of each class.
  micro,     ///< One score of all classes' decisions together.
};

/// With neither `positive` nor `average`, two classes are scored by the one with the larger label,
/// and more by `Average::macro`.
struct ClassMetricOptions {
  std::optional<int> positive{};     ///< Scores this class against the rest.
  std::optional<Average> average{};  ///< How the scores of the classes become one.
  /// All labels in rising order, which are also those of the columns of scores or probabilities.
  /// Empty means the labels that occur.
  std::vector<int> classes{};
};

/// The share of a class's predictions that are right, or 0 if it is never predicted.
[[nodiscard]] double precision(const VectorView<double>& truth, const VectorView<double>& predicted,
                               const SampleWeights& weights = {},
                               const ClassMetricOptions& options = {});

/// The share of a class's rows that are found, or 0 if it has none.
[[nodiscard]] double recall(const VectorView<double>& truth, const VectorView<double>& predicted,
                            const SampleWeights& weights = {},
                            const ClassMetricOptions& options = {});

/// The harmonic mean of precision and recall.
[[nodiscard]] double f1(const VectorView<double>& truth, const VectorView<double>& predicted,
                        const SampleWeights& weights = {}, const ClassMetricOptions& options = {});

/// The scores of one class.
struct ClassReport {
  int label = 0;         ///< The class.
  double weight = 0;     ///< The number of its rows, or their total weight.
  double precision = 0;  ///< The share of its predictions that are right.
  double recall = 0;     ///< The share of its rows that are found.
  double f1 = 0;         ///< The harmonic mean of those two.
};

/// Those three for each class that is true or predicted, in rising order.
[[nodiscard]] std::vector<ClassReport> class_report(const VectorView<double>& truth,
                                                    const VectorView<double>& predicted,
                                                    const SampleWeights& weights = {});

/// The mean recall of the classes in `truth`.
[[nodiscard]] double balanced_accuracy(const VectorView<double>& truth,
                                       const VectorView<double>& predicted,
                                       const SampleWeights& weights = {});

/// From -1 to 1, for any number of classes. It is 0 if either side has only one.
[[nodiscard]] double matthews_correlation(const VectorView<double>& truth,
                                          const VectorView<double>& predicted,
                                          const SampleWeights& weights = {});

/// How well two partitions of the rows agree, whatever their numbers: 1 if they are the same, and
/// about 0 if they are independent (Hubert and Arabie, 1985). A weight of k counts as k rows.
[[nodiscard]] double adjusted_rand_index(const VectorView<double>& truth,
                                         const VectorView<double>& predicted,
                                         const SampleWeights& weights = {});

// `scores` and `probabilities` have a column for each class. Of two classes, one column may stand
// for the larger label. The decision values of a multi-class SVC belong to pairs and not to
// classes, so pass `outputs_of(model, X).class_scores` in their place.

/// The area under the ROC curve: the chance that a row of the class scores higher than another row,
/// where a tie counts half. A mean leaves out the classes without rows.
[[nodiscard]] double roc_auc(const VectorView<double>& truth, const MatrixView<double>& scores,
                             const SampleWeights& weights = {},
                             const ClassMetricOptions& options = {});

/// The mean precision over all thresholds, each weighted by the recall that it adds.
[[nodiscard]] double average_precision(const VectorView<double>& truth,
                                       const MatrixView<double>& scores,
                                       const SampleWeights& weights = {},
                                       const ClassMetricOptions& options = {});

/// The mean of -ln p for the true class, where p is at least the machine epsilon of `double`.
[[nodiscard]] double log_loss(const VectorView<double>& truth,
                              const MatrixView<double>& probabilities,
                              const SampleWeights& weights = {},
                              const ClassMetricOptions& options = {});

/// The mean squared error of the probability of the positive class. With more than two classes and
/// no `positive`, the errors of all classes are summed.
[[nodiscard]] double brier_score(const VectorView<double>& truth,
                                 const MatrixView<double>& probabilities,
                                 const SampleWeights& weights = {},
                                 const ClassMetricOptions& options = {});

/// The rates if all rows whose score is at least `threshold` are called positive.
struct RocPoint {
  double threshold = 0;            ///< Scores from this one on count as positive.
  double false_positive_rate = 0;  ///< The share of the negative rows that do.
  double true_positive_rate = 0;   ///< The share of the positive rows that do.
};

/// A point for each distinct score of the positive class, from the highest down.
[[nodiscard]] std::vector<RocPoint> roc_curve(const VectorView<double>& truth,
                                              const MatrixView<double>& scores,
                                              const SampleWeights& weights = {},
                                              const ClassMetricOptions& options = {});

/// Rows of about the same probability.
struct CalibrationBin {
  double predicted = 0;  ///< Their mean probability.
  double observed = 0;   ///< The share of them that are of the class.
  double weight = 0;     ///< The total weight of the bin's rows.
};

/// The reliability diagram, in `bins` bins of equal width, without the empty ones. It is that of
/// the positive class, or with more classes and no `positive` that of each row's likeliest class.
[[nodiscard]] std::vector<CalibrationBin> calibration_curve(const VectorView<double>& truth,
                                                            const MatrixView<double>& probabilities,
                                                            const SampleWeights& weights = {},
                                                            const ClassMetricOptions& options = {},
                                                            int bins = 10);

namespace detail {

/// The class that `options` singles out among `classes`, or none if they call for a mean.
[[nodiscard]] std::optional<int> positive_class(const ClassMetricOptions& options,
                                                const std::vector<int>& classes);

/// The checked labels of the rows that are scored.
[[nodiscard]] std::vector<int> scored_labels(const VectorView<double>& truth, Index outputs,
                                             const SampleWeights& weights);

}  // namespace detail
}  // namespace kmlp

#ifndef KMLP_COMPILED
#include <kmlp/selection/detail/label_metrics.ipp>
#include <kmlp/selection/detail/score_metrics.ipp>
#endif
