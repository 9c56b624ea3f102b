#pragma once
#include <algorithm>
#include <functional>
#include <kmlp/core/chain.hpp>
#include <kmlp/core/threads.hpp>
#include <kmlp/selection/search_types.hpp>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

namespace kmlp::detail {

/// A model and its data, as a search sees them.
struct SearchSubject {
  Task task;
  bool shares_work;
  std::vector<Parameter> parameters;
  const MatrixView<double>& targets;
  const SampleWeights& weights;
  std::function<SearchScales()> scales;
  /// Fits the model with each of these settings.
  std::function<void(const std::vector<Parameters>&, const Chain&)> run_chain;
};

/// One pass over some candidates.
struct Round {
  const std::vector<Fold>& folds;
  double from = 0;  ///< The share of the whole search that is done before it,
  double to = 1;    ///< and after it.
  double effort = 1;
  Parameters extra{};  ///< Settings for all its candidates.
};

/// Scores candidates by cross-validation. Those that share a kernel matrix form a group, and a
/// group on one fold is one task for a thread. Tasks depend on the candidates alone, so neither do
/// the results on the threads.
class Evaluator {
 public:
  Evaluator(const SearchSubject& subject, const SearchOptions& options, Metric metric,
            const Monitor& monitor)
      : subject_(subject), options_(options), metric_(std::move(metric)), monitor_(monitor) {}

  [[nodiscard]] const Metric& metric() const { return metric_; }

  void score(const std::vector<Candidate*>& candidates, const Round& round) {
    const std::vector<Fold>& folds = round.folds;
    const std::vector<Group> groups = grouped(candidates);
    const Index fold_count = std::ssize(folds);
    std::vector<std::shared_ptr<Shelf>> shelves;  // each is freed with its group's last task
    for (const Group& group : groups) {
      shelves.insert(shelves.end(), folds.size(), std::make_shared<Shelf>());
      for (Candidate* candidate : group) outcomes_[candidate].assign(folds.size(), {});
    }
    fraction_ = round.from;
    step_ = (round.to - round.from) / static_cast<double>(candidates.size() * folds.size());
    ThreadTeam team(options_.threads);
    const double cache_mb = options_.cache_mb / team.size();
    try {
      team.for_each(std::ssize(shelves), [&](Index task) {
        const std::shared_ptr<Shelf> shelf = std::move(shelves[task]);
        run(groups[task / fold_count], task % fold_count, folds[task % fold_count], round.extra,
            cache_mb, *shelf);
      });
    } catch (const Interrupted&) {
      if (!monitor_.interruption()) throw;
    }
    for (Candidate* candidate : candidates)
      conclude(*candidate, outcomes_[candidate], round.effort);
    outcomes_.clear();
  }

  /// Throws what made the first candidate fail, in its own type.
  void rethrow_first_failure() const {
    if (first_failure_) std::rethrow_exception(first_failure_);
  }

 private:
  using Group = std::vector<Candidate*>;

  struct Outcome {
    CandidateStatus status = CandidateStatus::unfinished;
    double score = 0;
    FitStatus fit_status = FitStatus::converged;
    std::string error{};
    std::exception_ptr exception{};
  };

  /// Within a group C changes fastest, and rises, since that is the order of warm starts.
  [[nodiscard]] std::vector<Group> grouped(const Group& candidates) const {
    const auto part = [](const Candidate* candidate, const auto& keeps) {
      Parameters values = candidate->parameters;
      std::erase_if(values, [&](const auto& item) { return !keeps(item.first); });
      return values;
    };
    const auto shapes_kernel = [this](const std::string& path) {
      return !subject_.shares_work || path.find('.') != std::string::npos;
    };
    const auto is_not_c = [](const std::string& path) { return path != "c"; };
    std::map<Parameters, std::size_t> positions;
    std::vector<Group> groups;
    for (Candidate* candidate : candidates) {
      const auto [found, is_new] = positions.emplace(part(candidate, shapes_kernel), groups.size());
      if (is_new) groups.emplace_back();
      groups[found->second].push_back(candidate);
    }
    for (Group& group : groups) {
      detail::sort_stably(group, [&](const Candidate* a, const Candidate* b) {
        return std::pair{part(a, is_not_c), a->parameters} <
               std::pair{part(b, is_not_c), b->parameters};
      });
    }
    return groups;
  }

  void run(const Group& group, Index number, const Fold& fold, const Parameters& extra,
           double cache_mb, Shelf& shelf) {
    monitor_.throw_if_interrupted("the search");
    std::vector<Parameters> settings(group.size(), extra);
    for (std::size_t i = 0; i < group.size(); ++i)
      settings[i].insert(group[i]->parameters.begin(), group[i]->parameters.end());
    const RowMatrix<double> truth = take_rows(subject_.targets, fold.test);
    const SampleWeights test_weights = subject_.weights.subset(fold.test);
    const auto outcome = [&](Index i) -> Outcome& { return outcomes_.at(group[i])[number]; };
    std::exception_ptr from_callback;
    const auto finish = [&](Index i, Outcome result) {
      outcome(i) = std::move(result);
      try {
        monitor_.report(++fits_, outcome(i).score, std::min(1.0, fraction_ += step_));
      } catch (...) {  // the user's callback ends the search, and is no failure of the candidate
        from_callback = std::current_exception();
        throw Interrupted("the search");
      }
    };
    const auto fail = [&](Index i, const Error& error) {
      const std::scoped_lock lock(mutex_);
      finish(i, {.status = CandidateStatus::failed,
                 .error = concat("fold ", number + 1, ": ", error.what()),
                 .exception = std::current_exception()});
    };
    const auto take = [&](Index i, const FitReport& report, const RowMatrix<double>& predicted) {
      if (report.status >= FitStatus::time_limit) throw Interrupted("the search");
      const std::scoped_lock lock(mutex_);
      const double score = metric_.score(truth, predicted, test_weights);
      if (!std::isfinite(score)) throw NumericalError("the metric gave ", score);
      finish(i, {CandidateStatus::scored, score, report.status});
    };
    try {
      const Chain chain{fold, subject_.weights, monitor_, cache_mb, &shelf, take, fail};
      run_or_fail_all(settings, chain);
    } catch (const Interrupted&) {
      if (from_callback) std::rethrow_exception(from_callback);
      throw;
    }
  }

  void run_or_fail_all(const std::vector<Parameters>& settings, const Chain& chain) const {
    try {
      subject_.run_chain(settings, chain);
    } catch (const Interrupted&) {
      throw;
    } catch (const Error& error) {  // in what the chain's fits share
      for (Index i = 0; i < std::ssize(settings); ++i) chain.fail(i, error);
    }
  }

  /// A candidate that halving promoted keeps its earlier score if the longer run is cut off.
  void conclude(Candidate& candidate, const std::vector<Outcome>& outcomes, double effort) {
    Candidate result{.parameters = candidate.parameters, .status = CandidateStatus::scored};
    for (const Outcome& outcome : outcomes) {
      if (outcome.status == CandidateStatus::failed) {
        candidate = {
            .parameters = candidate.parameters, .status = outcome.status, .error = outcome.error};
        if (!first_failure_) first_failure_ = outcome.exception;
        return;
      }
      result.status = std::max(result.status, outcome.status);
      result.fit_status = std::max(result.fit_status, outcome.fit_status);
      result.scores.push_back(outcome.score);
    }
    if (result.status == CandidateStatus::unfinished) return;
    const ColumnSummary summary = summarize_columns<double>(result.scores)[0];
    result.mean = summary.mean;
    result.deviation = summary.deviation;
    result.effort = effort;
    candidate = std::move(result);
  }

  const SearchSubject& subject_;
  const SearchOptions& options_;
  Metric metric_;
  const Monitor& monitor_;
  std::map<const Candidate*, std::vector<Outcome>> outcomes_;
  std::exception_ptr first_failure_;
  std::mutex mutex_;
  Index fits_ = 0;
  double fraction_ = 0;
  double step_ = 0;
};

}  // namespace kmlp::detail
