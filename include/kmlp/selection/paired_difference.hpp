#pragma once
#include <kmlp/selection/cross_validate.hpp>

namespace kmlp {

/// How much higher one model scores than another, with a confidence interval.
struct PairedDifference {
  double mean = 0;   ///< Of the differences over the folds.
  double lower = 0;  ///< The lower end of its interval.
  double upper = 0;  ///< The upper end.

  /// Whether the interval leaves out 0.
  [[nodiscard]] bool is_significant() const { return lower > 0 || upper < 0; }
};

/// `first` minus `second`, which must have the same folds and metric. Folds share most of their
/// training rows, so their scores are not independent. The interval allows for that by the
/// corrected resampled t-test of Nadeau and Bengio (2003). Throws `InvalidParameter` if the folds
/// differ, or if fewer than two have a score.
[[nodiscard]] PairedDifference paired_difference(const CrossValidation& first,
                                                 const CrossValidation& second,
                                                 double level = 0.95);

}  // namespace kmlp

#ifndef KMLP_COMPILED
#include <kmlp/selection/paired_difference.ipp>
#endif
