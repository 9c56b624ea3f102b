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
  std::string parameter{};
  std::vector<double> values{};
};

enum class Spacing { logarithmic, linear };

/// The interval to draw one parameter from. A whole-numbered parameter is rounded.
struct Range {
  std::string parameter{};
  double low = 0;
  double high = 0;
  Spacing spacing = Spacing::logarithmic;
};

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

struct SearchOptions {
  SearchMethod method = SearchMethod::automatic;
  std::vector<Choices> grid{};  ///< With neither grid nor ranges, both are chosen from the data.
  std::vector<Range> ranges{};
  std::vector<std::string> fixed{};  ///< Parameters that a grid from the data leaves as they are.
  int trials = 40;                   ///< How many candidates are drawn from the ranges.
  int folds = 5;                     ///< Stratified for a classifier, else plain.
  std::uint64_t seed = 0;
  std::optional<Metric> metric{};  ///< Unset: R^2 for regression, else accuracy.
  std::vector<Fold> splits{};      ///< If given, these replace `folds`.
  bool refit = true;               ///< Whether `best` is fitted on all rows.
  double cache_mb = 1024;          ///< For kernel values that fits share.
  /// A file that keeps the finished fits, so that the same call resumes after being killed.
  std::filesystem::path checkpoint{};
  int threads = 0;  ///< For all of the search and the refit; 0 means all cores.
  int repeats = 1;  ///< So many sets of folds, each shuffled anew.
};

enum class CandidateStatus {
  scored,
  failed,      ///< A fit or the metric threw; see `error`.
  unfinished,  ///< The search was cancelled or ran out of time first.
};

struct Candidate {
  Parameters parameters{};  ///< By full path.
  CandidateStatus status = CandidateStatus::unfinished;
  /// These three are as in `CrossValidation`.
  double mean = std::numeric_limits<double>::quiet_NaN();
  double deviation = std::numeric_limits<double>::quiet_NaN();
  std::vector<double> scores{};                 ///< One for each fold.
  FitStatus fit_status = FitStatus::converged;  ///< The worst of its fits.
  std::string error{};
  double effort =
      1;  ///< The share of the epochs or rows in its last run; below 1 if halving dropped it.
  /// In regression, the RMSE of all its out-of-fold predictions together, whatever the metric.
  double pooled_rmse = std::numeric_limits<double>::quiet_NaN();
};

struct SearchReport {
  std::vector<Candidate> candidates{};
  Index winner = 0;  ///< The position of the best. A tie goes to the earlier one.
  /// The parameters in which no value beyond the winner's was open to the search: widen these.
  std::vector<std::string> at_edge{};
  std::string metric{};
  FitStatus status = FitStatus::converged;  ///< Or `cancelled`, or `time_limit`.
  double seconds = 0;

  [[nodiscard]] const Parameters& best_parameters() const {
    return candidates.at(winner).parameters;
  }
  [[nodiscard]] double best_score() const { return candidates.at(winner).mean; }
};

template <class M>
struct SearchResult : SearchReport {
  /// With the winner's parameters. Fitted, unless `refit` is off or the search was cancelled.
  M best;
};

}  // namespace kmlp
