#pragma once
#include <cstdint>
#include <kmlp/core/class_weights.hpp>
#include <kmlp/selection/metrics.hpp>
#include <optional>

namespace kmlp {

/// At most one of `threshold`, `recall` and `threshold_metric` may be set. With none, the
/// prediction is the most probable class.
struct CalibrationOptions {
  int folds = 5;  ///< For the out-of-fold outputs.
  /// The class that the threshold is for. Unset: the larger of two labels.
  std::optional<int> positive{};
  /// Predicts the positive class wherever its probability is at least this.
  std::optional<double> threshold{};
  /// Chooses the highest threshold that is expected to find this share of the positive class.
  std::optional<double> recall{};
  /// Chooses the threshold with the best out-of-fold value of a metric of labels, such as F1.
  std::optional<Metric> threshold_metric{};
  /// With `balanced`, the probabilities are those of classes that are equally common.
  ClassWeighting class_weighting = ClassWeighting::given;
  std::uint64_t seed = 0;  ///< Of the random choices.
  int threads = 0;         ///< For all fits together; 0 means all cores.

  /// Throws `InvalidParameter` for a value out of range.
  void validate() const {
    require_at_least("folds", folds, 2);
    require_at_least("threads", threads, 0);
    if (threshold && !(*threshold >= 0 && *threshold <= 1))
      throw InvalidParameter("threshold must lie between 0 and 1, but is ", *threshold);
    if (recall && !(*recall > 0 && *recall <= 1))
      throw InvalidParameter("recall must be above 0 and at most 1, but is ", *recall);
    if ((threshold && recall) || (threshold_metric && (threshold || recall)))
      throw InvalidParameter(
          "a threshold can be given, or chosen for a recall or for a metric, "
          "but only one of the three");
  }

  /// A metric is a function, so a file keeps only its name.
  static void fields(auto& self, auto&& visit) {
    visit("folds", self.folds);
    visit("positive", self.positive);
    visit("threshold", self.threshold);
    visit("recall", self.recall);
    visit("class_weighting", self.class_weighting);
    visit("seed", self.seed);
    visit("threads", self.threads);
  }
};

}  // namespace kmlp
