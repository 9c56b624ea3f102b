#pragma once
#include <algorithm>
#include <functional>
#include <kmlp/core/chain.hpp>
#include <kmlp/core/threads.hpp>
#include <kmlp/selection/fingerprint.hpp>
#include <kmlp/selection/ledger.hpp>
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
  std::uint64_t fingerprint;  ///< Of the model and the data.
  const Ranks& ranks;
};

/// One pass over some candidates.
struct Round {
  const std::vector<Fold>& folds;
  double from = 0;  ///< The share of the whole search that is done before it,
  double to = 1;    ///< and after it.
  double effort = 1;
  Parameters extra{};  ///< Settings for all its candidates.
};

/// Of one candidate on one fold.
struct Outcome {
  CandidateStatus status = CandidateStatus::unfinished;
  double score = 0;
  FitStatus fit_status = FitStatus::converged;
  std::string error{};
  int error_kind = 0;

  void write(std::string& bytes) const {
    put_bytes(bytes, status);
    put_bytes(bytes, score);
    put_bytes(bytes, fit_status);
    put_bytes(bytes, error);
    put_bytes(bytes, error_kind);
  }
  [[nodiscard]] static Outcome read(ByteReader& in) {
    return {in.take<CandidateStatus>(), in.take<double>(), in.take<FitStatus>(),
            in.take<std::string>(), in.take<int>()};
  }
};

/// Scores candidates by cross-validation. Those that share a kernel matrix form a group, and a
/// group on one fold is one task for a thread of one rank. Tasks depend on the candidates alone, so
/// the results depend on neither the threads nor the ranks.
class Evaluator {
 public:
  Evaluator(const SearchSubject& subject, const SearchOptions& options, Metric metric,
            const Monitor& monitor)
      : subject_(subject),
        options_(options),
        metric_(std::move(metric)),
        monitor_(monitor),
        ledger_(options.checkpoint, subject.ranks) {}

  [[nodiscard]] const Metric& metric() const { return metric_; }

  /// The reason why the search must end, on which all ranks agree.
  [[nodiscard]] std::optional<FitStatus> interruption() const { return interruption_; }

  void score(const std::vector<Candidate*>& candidates, const Round& round) {
    const std::vector<Group> groups = grouped(candidates);
    std::vector<Job> jobs;
    for (const Group& group : groups) add_jobs(group, round, jobs);
    run_share_of(jobs, round);
    ledger_.share();
    for (const FitStatus status :
         subject_.ranks.join<FitStatus>({monitor_.interruption().value_or(FitStatus::converged)})) {
      if (status > interruption_.value_or(FitStatus::converged)) interruption_ = status;
    }

    std::map<const Candidate*, std::vector<Outcome>> outcomes;
    for (const Job& job : jobs) {
      const std::string* result = ledger_.find(job.key);
      ByteReader in(result != nullptr ? std::string_view(*result) : "");
      for (const Candidate* candidate : *job.group)
        outcomes[candidate].push_back(in.at_end() ? Outcome{} : Outcome::read(in));
    }
    for (Candidate* candidate : candidates) conclude(*candidate, outcomes[candidate], round.effort);
  }

  /// Throws what made the first candidate fail, in its own type.
  void rethrow_first_failure() const {
    if (first_failure_) Errors::raise(first_failure_->error_kind, first_failure_->error);
  }

 private:
  using Group = std::vector<Candidate*>;

  /// A group on one fold.
  struct Job {
    const Group* group;
    Index fold;
    std::vector<Parameters> settings;
    std::uint64_t key;
    std::shared_ptr<Shelf> shelf;  ///< Freed with its group's last job.
  };

  void add_jobs(const Group& group, const Round& round, std::vector<Job>& jobs) const {
    std::vector<Parameters> settings(group.size(), round.extra);
    for (std::size_t i = 0; i < group.size(); ++i)
      settings[i].insert(group[i]->parameters.begin(), group[i]->parameters.end());
    Fingerprint print;
    print.add(subject_.fingerprint).add(metric_.name).add(settings);
    const auto shelf = std::make_shared<Shelf>();
    for (Index fold = 0; fold < std::ssize(round.folds); ++fold) {
      const auto& [train, test] = round.folds[fold];
      jobs.push_back({&group, fold, settings,
                      Fingerprint(print).add(fold).add(train).add(test).value(), shelf});
    }
  }

  /// The jobs that the ledger lacks are dealt out to the ranks like cards.
  void run_share_of(std::vector<Job>& jobs, const Round& round) {
    std::vector<Job*> own;
    Fingerprint all;
    Index open = 0;
    double fits = 0;
    for (Job& job : jobs) {
      all.add(job.key);
      if (ledger_.find(job.key) == nullptr &&
          open++ % subject_.ranks.size() == subject_.ranks.rank()) {
        own.push_back(&job);
        fits += static_cast<double>(job.settings.size());
      } else {
        job.shelf.reset();
      }
    }
    subject_.ranks.require_same(all.value(), "their model, data or options");
    fraction_ = round.from;
    step_ = (round.to - round.from) / fits;
    ThreadTeam team(options_.threads);
    const double cache_mb = options_.cache_mb / team.size();
    try {
      team.for_each(std::ssize(own),
                    [&](Index i) { run(*own[i], round.folds[own[i]->fold], cache_mb); });
    } catch (const Interrupted&) {
      if (!monitor_.interruption()) throw;
    }
  }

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

  void run(Job& job, const Fold& fold, double cache_mb) {
    monitor_.throw_if_interrupted("the search");
    const std::shared_ptr<Shelf> shelf = std::move(job.shelf);
    const RowMatrix<double> truth = take_rows(subject_.targets, fold.test);
    const SampleWeights test_weights = subject_.weights.subset(fold.test);
    std::vector<Outcome> outcomes(job.settings.size());
    const auto record = [&](bool is_finished) {
      std::string bytes;
      for (const Outcome& outcome : outcomes) {
        outcome.write(bytes);
        is_finished = is_finished && outcome.error_kind != Errors::kind_of(OutOfMemory(""));
      }
      ledger_.add(job.key, bytes, is_finished);
    };
    std::exception_ptr from_callback;
    const auto finish = [&](Index i, Outcome result) {
      outcomes[i] = std::move(result);
      try {
        monitor_.report(++fits_, outcomes[i].score, std::min(1.0, fraction_ += step_));
      } catch (...) {  // the user's callback ends the search, and is no failure of the candidate
        from_callback = std::current_exception();
        throw Interrupted("the search");
      }
    };
    const auto fail = [&](Index i, const Error& error) {
      const std::scoped_lock lock(mutex_);
      finish(i, {.status = CandidateStatus::failed,
                 .error = concat("fold ", job.fold + 1, ": ", error.what()),
                 .error_kind = Errors::kind_of(error)});
    };
    const auto take = [&](Index i, const FitReport& report, const RowMatrix<double>& predicted) {
      if (report.status >= FitStatus::time_limit) throw Interrupted("the search");
      const std::scoped_lock lock(mutex_);
      const double score = metric_.score(truth, predicted, test_weights);
      if (!std::isfinite(score)) throw NumericalError("the metric gave ", score);
      finish(i, {CandidateStatus::scored, score, report.status});
    };
    try {
      const Chain chain{fold, subject_.weights, monitor_, cache_mb, shelf.get(), take, fail};
      run_or_fail_all(job.settings, chain);
    } catch (const Interrupted&) {
      if (from_callback) std::rethrow_exception(from_callback);
      record(false);
      throw;
    }
    record(true);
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
        if (!first_failure_) first_failure_ = outcome;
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
  Ledger ledger_;
  std::optional<FitStatus> interruption_;
  std::optional<Outcome> first_failure_;
  std::mutex mutex_;
  Index fits_ = 0;
  double fraction_ = 0;
  double step_ = 0;
};

}  // namespace kmlp::detail
