#pragma once
#include <kmlp/selection/detail/checkpoint.hpp>
#include <kmlp/selection/detail/fold_scorer.hpp>
#include <kmlp/selection/detail/search_subject.hpp>
#include <kmlp/selection/search_types.hpp>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

namespace kmlp::detail {

/// Positions in the list of a search's candidates.
using Batch = std::vector<Index>;

/// All sorts of a search take this one comparison, so that the algorithm is compiled once.
using PositionOrder = FunctionRef<bool(Index, Index)>;

/// One pass over some candidates.
struct Round {
  const std::vector<Fold>& folds;
  double from = 0;     ///< The share of the whole search that is done before it,
  double to = 1;       ///< and after it.
  double effort = 1;   ///< As in `Candidate`.
  Parameters extra{};  ///< Settings for all its candidates.
};

/// Scores candidates by cross-validation. Those that share a kernel matrix form a regularisation
/// path, and a path on one fold is one job for a thread of one rank. Jobs depend on the candidates
/// alone, so the results depend on neither the threads nor the ranks.
class Evaluator {
 public:
  Evaluator(const SearchSubject& subject, const SearchOptions& options, FoldScorer scorer,
            const Monitor& monitor, std::vector<Candidate>& candidates);

  [[nodiscard]] const Metric& metric() const { return scorer_.metric(); }

  /// The reason why the search must end, on which all ranks agree.
  [[nodiscard]] std::optional<FitStatus> interruption() const { return interruption_; }

  /// Enters the scores of `batch` in the candidates.
  void score(const Batch& batch, const Round& round);

  /// Throws what made the first candidate fail, in its own type.
  void rethrow_first_failure() const;

 private:
  /// Of one candidate on one fold.
  struct Outcome {
    CandidateStatus status = CandidateStatus::unfinished;
    double score = 0;
    FitStatus fit_status = FitStatus::converged;
    std::string error{};
    int error_kind = 0;
    double squared_error_part = 0;      ///< As in `FoldScorer`.
    std::vector<double> predictions{};  ///< Only if the scorer `pools()`.
  };

  /// A path on one fold.
  struct Job {
    Batch path;
    Index fold = 0;
    std::vector<Parameters> settings;           ///< For each candidate of the path.
    std::uint64_t key = 0;                      ///< In the checkpoint.
    std::shared_ptr<SharedCache> shared_cache;  ///< Freed with the last job of its path.
  };

  [[nodiscard]] std::vector<Batch> paths_of(const Batch& batch) const;
  [[nodiscard]] std::vector<Job> jobs_of(const Batch& batch, const Round& round) const;
  void run_own_jobs(std::vector<Job>& jobs, const Round& round);
  void run(Job& job, const Fold& fold, double cache_mb);
  void record(const Job& job, const std::vector<Outcome>& outcomes, bool is_finished);
  [[nodiscard]] std::vector<Outcome> recorded(const Job& job) const;
  void agree_on_interruption();
  void conclude(Candidate& candidate, const std::vector<Outcome>& outcomes, double effort);

  const SearchSubject& subject_;
  const SearchOptions& options_;
  FoldScorer scorer_;  ///< All rounds have the same test rows.
  const Monitor& monitor_;
  std::vector<Candidate>& candidates_;
  Checkpoint checkpoint_;
  std::optional<FitStatus> interruption_;
  std::optional<Outcome> first_failure_;

  std::mutex mutex_;  ///< Guards the progress below, and calls of the user's metric and callback.
  Index fits_ = 0;
  double fraction_ = 0;
  double fraction_per_fit_ = 0;
};

}  // namespace kmlp::detail

#ifndef KMLP_COMPILED
#include <kmlp/selection/detail/evaluator.ipp>
#endif
