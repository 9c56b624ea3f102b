#pragma once
#include <algorithm>
#include <cmath>
#include <exception>
#include <kmlp/detail/util/statistics.hpp>
#include <kmlp/detail/util/threads.hpp>
#include <kmlp/extend/detail/search_defaults.hpp>
#include <kmlp/selection/cross_validate.hpp>
#include <kmlp/selection/detail/evaluator.hpp>
#include <kmlp/selection/detail/fingerprint.hpp>
#include <map>
#include <utility>

namespace kmlp::detail {

KMLP_INLINE Evaluator::Evaluator(const SearchSubject& subject, const SearchOptions& options,
                                 FoldScorer scorer, const Monitor& monitor,
                                 std::vector<Candidate>& candidates)
    : subject_(subject),
      options_(options),
      scorer_(std::move(scorer)),
      monitor_(monitor),
      candidates_(candidates),
      checkpoint_(options.checkpoint, subject.ranks) {}

KMLP_INLINE void Evaluator::score(const Batch& batch, const Round& round) {
  std::vector<Job> jobs = jobs_of(batch, round);
  run_own_jobs(jobs, round);
  checkpoint_.share();
  agree_on_interruption();

  // All results are read from the checkpoint, whichever rank or earlier run computed them.
  std::vector<std::vector<Outcome>> by_candidate(candidates_.size());
  for (const Job& job : jobs) {
    const std::vector<Outcome> outcomes = recorded(job);
    for (std::size_t i = 0; i < outcomes.size(); ++i)
      by_candidate[job.path[i]].push_back(outcomes[i]);
  }
  for (const Index i : batch) conclude(candidates_[i], by_candidate[i], round.effort);
}

KMLP_INLINE void Evaluator::rethrow_first_failure() const {
  if (first_failure_) Errors::raise(first_failure_->error_kind, first_failure_->error);
}

/// Candidates share a path if they differ only in the model's own options. Along a path the
/// `warm_start_parameter` changes fastest, and rises.
KMLP_INLINE std::vector<Batch> Evaluator::paths_of(const Batch& batch) const {
  std::map<Parameters, Index> path_of_kernel;
  std::vector<Batch> paths;
  std::vector<Parameters> others(candidates_.size());  // All but the warm_start_parameter.
  for (const Index i : batch) {
    Parameters kernel;
    for (const auto& [name, value] : candidates_[i].parameters) {
      if (!subject_.shares_work || belongs_to_a_part(name)) kernel[name] = value;
      if (name != subject_.warm_start_parameter) others[i][name] = value;
    }
    if (!path_of_kernel.contains(kernel)) {
      path_of_kernel[kernel] = std::ssize(paths);
      paths.emplace_back();
    }
    paths[path_of_kernel[kernel]].push_back(i);
  }
  const auto comes_first = [&](Index a, Index b) {
    if (others[a] != others[b]) return others[a] < others[b];
    return candidates_[a].parameters < candidates_[b].parameters;
  };
  for (Batch& path : paths) std::sort(path.begin(), path.end(), PositionOrder(comes_first));
  return paths;
}

KMLP_INLINE std::vector<Evaluator::Job> Evaluator::jobs_of(const Batch& batch,
                                                           const Round& round) const {
  constexpr Index record_format = 3;  // Records in any other layout are then never found.
  std::vector<Job> jobs;
  for (const Batch& path : paths_of(batch)) {
    std::vector<Parameters> settings(path.size());
    for (std::size_t i = 0; i < path.size(); ++i) {
      settings[i] = candidates_[path[i]].parameters;
      for (const auto& [name, value] : round.extra) settings[i][name] = value;
    }
    Fingerprint of_path;
    of_path.add(record_format).add(subject_.fingerprint).add(metric().name).add(settings);
    const auto shared_cache = std::make_shared<SharedCache>();
    for (Index fold = 0; fold < std::ssize(round.folds); ++fold) {
      const auto& [train, test] = round.folds[fold];
      const std::uint64_t key = Fingerprint(of_path).add(fold).add(train).add(test).value();
      jobs.push_back({path, fold, settings, key, shared_cache});
    }
  }
  return jobs;
}

/// The jobs that the checkpoint lacks go to the ranks in turn.
KMLP_INLINE void Evaluator::run_own_jobs(std::vector<Job>& jobs, const Round& round) {
  const Ranks& ranks = subject_.ranks;
  std::vector<Index> own;
  Fingerprint of_all;
  Index open_jobs = 0;
  double fits = 0;
  for (Index i = 0; i < std::ssize(jobs); ++i) {
    Job& job = jobs[i];
    of_all.add(job.key);
    const bool is_open = checkpoint_.find(job.key) == nullptr;
    if (is_open && open_jobs % ranks.size() == ranks.rank()) {
      own.push_back(i);
      fits += static_cast<double>(job.settings.size());
    } else {
      job.shared_cache.reset();
    }
    if (is_open) ++open_jobs;
  }
  ranks.require_same(of_all.value(), "their model, data or options");

  fraction_ = round.from;
  fraction_per_fit_ = (round.to - round.from) / std::max(1.0, fits);
  ThreadTeam team(options_.threads);
  const double cache_mb = options_.cache_mb / team.size();
  try {
    team.for_each(std::ssize(own), [&](Index i) {
      Job& job = jobs[own[i]];
      run(job, round.folds[job.fold], cache_mb);
    });
  } catch (const Interrupted&) {
    if (!monitor_.interruption()) throw;
  }
}

KMLP_INLINE void Evaluator::run(Job& job, const Fold& fold, double cache_mb) {
  monitor_.throw_if_interrupted("the search");
  const std::shared_ptr<SharedCache> shared_cache = std::move(job.shared_cache);
  std::vector<Outcome> outcomes(job.settings.size());
  std::exception_ptr from_callback;
  const auto finish = [&](Index i, Outcome outcome) {
    outcomes[i] = std::move(outcome);
    ++fits_;
    fraction_ += fraction_per_fit_;
    try {
      monitor_.report(fits_, outcomes[i].score, std::min(1.0, fraction_));
    } catch (...) {  // The user's callback ends the search, and is no failure of the candidate.
      from_callback = std::current_exception();
      throw Interrupted("the search");
    }
  };
  const auto take = [&](Index i, const FitReport& report, ModelOutputs given) {
    if (report.status == FitStatus::time_limit || report.status == FitStatus::cancelled)
      throw Interrupted("the search");
    const ModelOutputs outputs = scorer_.aligned(std::move(given));
    const double* first = outputs.predictions.data();
    const std::scoped_lock lock(mutex_);
    finish(i, {.status = CandidateStatus::scored,
               .score = scorer_.score(job.fold, outputs),
               .fit_status = report.status,
               .squared_error_part = scorer_.squared_error_part(job.fold, outputs.predictions),
               .predictions = {first, first + (scorer_.pools() ? outputs.predictions.size() : 0)}});
  };
  const auto fail = [&](Index i, const Error& error) {
    const std::scoped_lock lock(mutex_);
    finish(i, {.status = CandidateStatus::failed,
               .error = concat("fold ", job.fold + 1, ": ", error.what()),
               .error_kind = Errors::kind_of(error)});
  };
  const auto fit_all = [&] {
    try {
      subject_.fit_path(job.settings, {fold, subject_.weights, monitor_, cache_mb,
                                       shared_cache.get(), metric().needs, take, fail});
    } catch (const Interrupted&) {
      throw;
    } catch (const Error& error) {  // What the fits share has failed, and so have they all.
      for (Index i = 0; i < std::ssize(outcomes); ++i) fail(i, error);
    }
  };
  try {
    fit_all();
  } catch (const Interrupted&) {
    if (from_callback) std::rethrow_exception(from_callback);
    record(job, outcomes, /*is_finished*/ false);
    throw;
  }
  record(job, outcomes, /*is_finished*/ true);
}

KMLP_INLINE void Evaluator::record(const Job& job, const std::vector<Outcome>& outcomes,
                                   bool is_finished) {
  // A later run may have more memory, so that failure is not kept in the file.
  const int out_of_memory = Errors::kind_of(OutOfMemory(""));
  std::string bytes;
  for (const Outcome& outcome : outcomes) {
    put_bytes(bytes, outcome.status);
    put_bytes(bytes, outcome.score);
    put_bytes(bytes, outcome.fit_status);
    put_bytes(bytes, outcome.error);
    put_bytes(bytes, outcome.error_kind);
    put_bytes(bytes, outcome.squared_error_part);
    put_bytes(bytes, std::ssize(outcome.predictions));
    for (const double prediction : outcome.predictions) put_bytes(bytes, prediction);
    if (outcome.error_kind == out_of_memory) is_finished = false;
  }
  checkpoint_.add(job.key, bytes, is_finished);
}

/// One for each candidate of the job. They are `unfinished` if it never ran.
KMLP_INLINE std::vector<Evaluator::Outcome> Evaluator::recorded(const Job& job) const {
  std::vector<Outcome> outcomes(job.path.size());
  const std::string* bytes = checkpoint_.find(job.key);
  if (bytes == nullptr) return outcomes;
  ByteReader in(*bytes);
  for (Outcome& outcome : outcomes) {
    outcome = {in.take<CandidateStatus>(), in.take<double>(), in.take<FitStatus>(),
               in.take<std::string>(),     in.take<int>(),    in.take<double>()};
    for (auto count = in.take<Index>(); count > 0; --count)
      outcome.predictions.push_back(in.take<double>());
  }
  return outcomes;
}

KMLP_INLINE void Evaluator::agree_on_interruption() {
  const FitStatus own = monitor_.interruption().value_or(FitStatus::converged);
  for (const FitStatus status : subject_.ranks.join<FitStatus>({own})) {
    if (status > interruption_.value_or(FitStatus::converged)) interruption_ = status;
  }
}

/// `outcomes` has one for each fold. A candidate that halving promoted keeps its earlier score if
/// the longer run is cut off.
KMLP_INLINE void Evaluator::conclude(Candidate& candidate, const std::vector<Outcome>& outcomes,
                                     double effort) {
  Candidate result{.parameters = candidate.parameters, .status = CandidateStatus::scored};
  double squared_error = 0;
  std::vector<double> predictions;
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
    squared_error += outcome.squared_error_part;
    predictions.insert(predictions.end(), outcome.predictions.begin(), outcome.predictions.end());
  }
  if (result.status == CandidateStatus::unfinished) return;
  if (scorer_.pools()) result.scores = scorer_.shares_of_pooled(predictions);
  const ColumnSummary summary = scorer_.summarize(result.scores);
  result.mean = summary.mean;
  result.deviation = summary.deviation;
  result.effort = effort;
  if (subject_.task == Task::regression) result.pooled_rmse = std::sqrt(squared_error);
  candidate = std::move(result);
}

}  // namespace kmlp::detail
