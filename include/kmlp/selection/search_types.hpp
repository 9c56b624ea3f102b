#pragma once
#include <cstdint>
#include <filesystem>
#include <kmlp/core/control.hpp>
#include <kmlp/core/folds.hpp>
#include <kmlp/core/parameters.hpp>
#include <kmlp/selection/metrics.hpp>
#include <limits>
#include <optional>
#include <string>
#include <vector>

namespace kmlp {

/// The values to try for one parameter.
struct Choices {
  std::string parameter{};       ///< Its path, or a unique end of that.
  std::vector<double> values{};  ///< Those to try.
};

/// How values are spread over a `Range`.
enum class Spacing { logarithmic, linear };

/// The interval to draw one parameter from. A whole-numbered parameter is rounded.
struct Range {
  std::string parameter{};                 ///< Its path, or a unique end of that.
  double low = 0;                          ///< The least value.
  double high = 0;                         ///< The greatest.
  Spacing spacing = Spacing::logarithmic;  ///< How the values between are drawn.
};

/// How `tune` chooses its candidates.
enum class SearchMethod {
  /// `grid` if there is a grid, `random` if there are ranges, and otherwise a grid chosen from the
  /// data, which is then refined around its winner.
  automatic,
  grid,
  random,        ///< Latin hypercube sampling.
  evolutionary,  ///< An evolution strategy.
  /// Successive halving: short runs for all, and long ones for the best: fewer epochs, or else
  /// fewer rows.
  halving,
};

/// The options of `tune`.
struct SearchOptions {
  SearchMethod method = SearchMethod::automatic;  ///< How candidates are chosen.
  std::vector<Choices> grid{};  ///< With neither grid nor ranges, both are chosen from the data.
  std::vector<Range> ranges{};  ///< From which candidates are drawn.
  std::vector<std::string> fixed{};  ///< Parameters that a grid from the data leaves as they are.
  int trials = 40;                   ///< How many candidates are drawn from the ranges.
  int folds = 5;                     ///< Stratified for a classifier, else plain.
  std::uint64_t seed = 0;            ///< Of the random choices.
  std::optional<Metric> metric{};    ///< Unset: R^2 for regression, else accuracy.
  std::vector<Fold> splits{};        ///< If given, these replace `folds`.
  bool refit = true;                 ///< Whether `best` is fitted on all rows.
  double cache_mb = 1024;            ///< For kernel values that fits share.
  /// A file that keeps the finished fits, so that the same call resumes after being killed.
  std::filesystem::path checkpoint{};
  int threads = 0;  ///< For all of the search and the refit; 0 means all cores.
  int repeats = 1;  ///< So many sets of folds, each shuffled anew.
};

/// What became of a `Candidate`.
enum class CandidateStatus {
  scored,
  failed,      ///< A fit or the metric threw; see `error`.
  unfinished,  ///< The search was cancelled or ran out of time first.
};

/// One setting that a search has tried.
struct Candidate {
  Parameters parameters{};                               ///< By full path.
  CandidateStatus status = CandidateStatus::unfinished;  ///< What became of it.
  /// These three are as in `CrossValidation`.
  double mean = std::numeric_limits<double>::quiet_NaN();
  /// The standard deviation of its folds' scores.
  double deviation = std::numeric_limits<double>::quiet_NaN();
  std::vector<double> scores{};                 ///< One for each fold.
  FitStatus fit_status = FitStatus::converged;  ///< The worst of its fits.
  std::string error{};                          ///< Why it failed, if it did.
  double effort =
      1;  ///< The share of the epochs or rows in its last run; below 1 if halving dropped it.
  /// In regression, the RMSE of all its out-of-fold predictions together, whatever the metric.
  double pooled_rmse = std::numeric_limits<double>::quiet_NaN();
};

/// All that a search has found, but for the fitted model.
struct SearchReport {
  std::vector<Candidate> candidates{};  ///< In the order in which they were made.
  Index winner = 0;  ///< The position of the best. A tie goes to the earlier one.
  /// The parameters in which no value beyond the winner's was open to the search: widen these.
  std::vector<std::string> at_edge{};
  std::string metric{};                     ///< The name of the score.
  FitStatus status = FitStatus::converged;  ///< Or `cancelled`, or `time_limit`.
  double seconds = 0;                       ///< For the whole search.

  /// Those of the winner.
  [[nodiscard]] const Parameters& best_parameters() const {
    return candidates.at(winner).parameters;
  }
  /// The winner's mean score.
  [[nodiscard]] double best_score() const { return candidates.at(winner).mean; }
};

/// What `tune` returns.
template <class M>
struct SearchResult : SearchReport {
  /// With the winner's parameters. Fitted, unless `refit` is off or the search was cancelled.
  M best;
};

}  // namespace kmlp
