#pragma once
#include <algorithm>
#include <cmath>
#include <kmlp/detail/util/random.hpp>
#include <kmlp/selection/cross_validate.hpp>
#include <kmlp/selection/detail/dimensions.hpp>
#include <kmlp/selection/detail/evaluator.hpp>
#include <kmlp/selection/detail/search.hpp>
#include <map>
#include <optional>
#include <vector>

namespace kmlp::detail {

/// Decides which candidates to try next, by each `SearchMethod`. An `Evaluator` scores them.
class Search {
 public:
  Search(const SearchSubject& subject, const SearchOptions& options, const Monitor& monitor)
      : subject_(subject),
        options_(options),
        folds_(splits_for(subject.task, subject.targets,
                          {.folds = options.folds,
                           .seed = options.seed,
                           .splits = options.splits,
                           .repeats = options.repeats},
                          monitor.control())),
        evaluator_(subject, options,
                   FoldScorer(subject.task, metric_for(subject.task, options.metric), folds_,
                              subject.targets, subject.weights),
                   monitor, candidates_),
        dimensions_(given_dimensions(options, subject.parameters)),
        random_{options.seed} {
    require_at_least("trials", options.trials, 1);
    require_positive("cache_mb", options.cache_mb);
  }

  [[nodiscard]] SearchReport run() {
    const bool is_default = dimensions_.empty();
    if (is_default)
      dimensions_ = default_dimensions(default_space(), subject_.parameters, options_.fixed);
    switch (options_.method) {
      case SearchMethod::automatic:
        if (is_default) {
          search_and_refine();
        } else {
          evaluator_.score(add(given_points()), {folds_});
        }
        break;
      case SearchMethod::grid:
        evaluator_.score(add(grid_points(dimensions_)), {folds_});
        break;
      case SearchMethod::random:
        if (is_default) use_intervals();
        evaluator_.score(add(random_points()), {folds_});
        break;
      case SearchMethod::evolutionary:
        if (is_default) use_intervals();
        evolve();
        break;
      case SearchMethod::halving:
        successive_halving(add(given_points()), 0, 1);
        break;
    }
    return conclude();
  }

 private:
  /// A point in the unit cube: for each dimension, the share of the way from its low end to its
  /// high end.
  using Shares = std::vector<double>;

  /// The points that are new, as candidates.
  Batch add(const std::vector<Parameters>& points) {
    Batch batch;
    for (const Parameters& point : points) {
      if (positions_.contains(point)) continue;
      positions_[point] = std::ssize(candidates_);
      batch.push_back(std::ssize(candidates_));
      candidates_.push_back({point});
    }
    return batch;
  }

  /// A candidate with a score beats one without, a longer run beats a shorter one, and then the
  /// better mean wins.
  [[nodiscard]] bool is_better(Index first, Index second) const {
    const Candidate& a = candidates_[first];
    const Candidate& b = candidates_[second];
    if (a.status != CandidateStatus::scored) return false;
    if (b.status != CandidateStatus::scored) return true;
    if (a.effort != b.effort) return a.effort > b.effort;
    return evaluator_.metric().goal == Goal::maximize ? a.mean > b.mean : a.mean < b.mean;
  }

  [[nodiscard]] Index winner() const {
    Index best = 0;
    for (Index i = 1; i < std::ssize(candidates_); ++i) {
      if (is_better(i, best)) best = i;
    }
    return best;
  }

  /// The model computes this from the data, so it is asked at most once.
  const extend::SearchSpace& default_space() {
    if (!default_space_) default_space_ = subject_.default_space();
    return *default_space_;
  }

  /// Replaces each list of values by the interval that it spans.
  void use_intervals() {
    for (Dimension& dimension : dimensions_) dimension.values.clear();
  }

  /// Random points if there are ranges, and otherwise the grid.
  std::vector<Parameters> given_points() {
    return options_.ranges.empty() ? grid_points(dimensions_) : random_points();
  }

  std::vector<Parameters> random_points() {
    return points_at(dimensions_, latin_hypercube(options_.trials));
  }

  /// Latin hypercube sampling: each dimension is cut into `count` slices, and each slice gets one
  /// point.
  std::vector<Shares> latin_hypercube(Index count) {
    std::vector<Shares> points(static_cast<std::size_t>(count));
    for (std::size_t d = 0; d < dimensions_.size(); ++d) {
      std::vector<Index> slices = first_indices(count);
      random_.shuffle(slices);
      for (Index i = 0; i < count; ++i)
        points[i].push_back((static_cast<double>(slices[i]) + random_.uniform()) /
                            static_cast<double>(count));
    }
    return points;
  }

  /// A (mu + lambda) evolution strategy in the unit cube, with a fixed schedule for the step size.
  void evolve() {
    constexpr Index mu = 3;      // The parents are the best so many of all generations.
    constexpr Index lambda = 4;  // The children of a generation.
    constexpr Index least_founders = 6;
    constexpr Index trials_per_founder = 3;
    constexpr double first_sigma = 0.3;
    constexpr double sigma_decay = 0.1;  // Over the whole search.

    const Index trials = options_.trials;
    std::vector<Shares> population;
    std::vector<Index> candidate_of;  // For each of the population.
    std::vector<Index> ranking;       // Positions in the population, the best first.
    std::vector<Shares> children =
        latin_hypercube(std::min(trials, std::max(least_founders, trials / trials_per_founder)));
    while (!children.empty() && !evaluator_.interruption()) {
      // 1. Evaluation.
      const std::vector<Parameters> points = points_at(dimensions_, children);
      const double from = static_cast<double>(population.size()) / static_cast<double>(trials);
      const double to =
          static_cast<double>(population.size() + children.size()) / static_cast<double>(trials);
      evaluator_.score(add(points), {folds_, from, to});

      // 2. Selection.
      for (std::size_t i = 0; i < points.size(); ++i) {
        ranking.push_back(std::ssize(population));
        population.push_back(children[i]);
        candidate_of.push_back(positions_[points[i]]);
      }
      const auto is_fitter = [&](Index a, Index b) {
        // Of two that are as fit, the older comes first.
        return a < b ? !is_better(candidate_of[b], candidate_of[a])
                     : is_better(candidate_of[a], candidate_of[b]);
      };
      std::sort(ranking.begin(), ranking.end(), PositionOrder(is_fitter));

      // 3. Recombination and mutation: child = mother + u (father - mother) + sigma N(0, 1).
      const double sigma = first_sigma * std::pow(sigma_decay, to);
      children = std::vector<Shares>(
          static_cast<std::size_t>(std::min(lambda, trials - std::ssize(population))));
      for (Shares& child : children) {
        const Shares& mother = population[ranking[random_.below(mu)]];
        const Shares& father = population[ranking[random_.below(mu)]];
        for (std::size_t d = 0; d < dimensions_.size(); ++d) {
          const double blend = std::lerp(mother[d], father[d], random_.uniform());
          child.push_back(std::clamp(blend + sigma * random_.normal(), 0.0, 1.0));
        }
      }
    }
  }

  /// Successive halving: each round keeps the best 1 / eta of the candidates, and gives them eta
  /// times the effort. The last round has the full effort. Effort is the model's
  /// `effort_parameter`, or else the number of training rows.
  void successive_halving(Batch batch, double from, double to) {
    constexpr std::size_t eta = 3;
    constexpr double least_effort = 10;  // Of the first round, below which scores say too little.
    constexpr double least_rows = 500;
    constexpr double least_finalists = 1.5;  // So that the last round compares at least two.

    const std::optional<double> full = full_effort();
    const double effort_ratio =
        full ? *full / least_effort : static_cast<double>(folds_[0].train.size()) / least_rows;
    const double reduction =
        std::min(effort_ratio, static_cast<double>(batch.size()) / least_finalists);
    const int rounds = 1 + static_cast<int>(std::log(std::max(1.0, reduction)) / std::log(eta));
    for (int round = 0; round < rounds && !evaluator_.interruption(); ++round) {
      const double effort = std::pow(eta, round + 1 - rounds);
      const std::vector<Fold> folds = full || effort == 1 ? folds_ : subsampled_folds(effort);
      Round plan{folds, std::lerp(from, to, 1.0 * round / rounds),
                 std::lerp(from, to, (round + 1.0) / rounds), effort};
      if (full && effort < 1)
        plan.extra[std::string(subject_.effort_parameter)] = std::ceil(*full * effort);
      evaluator_.score(batch, plan);
      const Batch last_round = batch;  // Its order decides a tie.
      const auto best_first = [&](Index a, Index b) {
        const bool was_ahead = std::find(last_round.begin(), last_round.end(), a) <
                               std::find(last_round.begin(), last_round.end(), b);
        return was_ahead ? !is_better(b, a) : is_better(a, b);
      };
      std::sort(batch.begin(), batch.end(), PositionOrder(best_first));
      batch.resize((batch.size() + eta - 1) / eta);
    }
  }

  /// The value of the `effort_parameter` in a full fit, if the model has one that is not searched.
  std::optional<double> full_effort() {
    for (const Dimension& dimension : dimensions_) {
      if (dimension.path == subject_.effort_parameter) return std::nullopt;
    }
    for (const Parameter& parameter : subject_.parameters) {
      if (parameter.path == subject_.effort_parameter)
        return parameter.value ? *parameter.value : default_space().full_effort;
    }
    return std::nullopt;
  }

  /// The folds with `share` of the training rows of each class, and at least one.
  [[nodiscard]] std::vector<Fold> subsampled_folds(double share) const {
    std::vector<Fold> folds = folds_;
    for (Fold& fold : folds) {
      Random{options_.seed}.shuffle(fold.train);
      std::vector<Index> kept;
      std::map<double, double>
          credits;  // Each row earns its class `share`, and keeping one costs 1.
      for (const Index row : fold.train) {
        double& credit =
            credits[subject_.task == Task::classification ? subject_.targets(row, 0) : 0];
        const bool keeps = credit >= 0;
        credit += share - (keeps ? 1 : 0);
        if (keeps) kept.push_back(row);
      }
      std::sort(kept.begin(), kept.end());
      fold.train = std::move(kept);
    }
    return folds;
  }

  /// The default grid, and then half steps around its winner, which may lead past the grid's edge.
  void search_and_refine() {
    constexpr Index many_rows = 5000;       // Beyond, halving pays even for models that share work.
    constexpr double share_of_grid = 0.75;  // In the reported progress.
    const bool halves = !subject_.shares_work || subject_.targets.rows() > many_rows;
    const auto search = [&](const Dimensions& grid, double from, double to) {
      const Batch batch = add(grid_points(grid));
      if (halves) {
        successive_halving(batch, from, to);
      } else {
        evaluator_.score(batch, {folds_, from, to});
      }
    };
    search(dimensions_, 0, share_of_grid);
    const Candidate& best = candidates_[winner()];
    if (best.status != CandidateStatus::scored || evaluator_.interruption()) return;
    Dimensions neighbourhood = dimensions_;
    for (std::size_t d = 0; d < dimensions_.size(); ++d) {
      Dimension& whole = dimensions_[d];
      neighbourhood[d].values = whole.values_around(best.parameters.at(whole.path));
      whole.low = std::min(whole.low, neighbourhood[d].values.front());
      whole.high = std::max(whole.high, neighbourhood[d].values.back());
    }
    search(neighbourhood, share_of_grid, 1);
  }

  SearchReport conclude() {
    SearchReport report{.candidates = candidates_,
                        .winner = winner(),
                        .metric = evaluator_.metric().name,
                        .status = evaluator_.interruption().value_or(FitStatus::converged)};
    if (candidates_.empty() || candidates_[report.winner].status != CandidateStatus::scored) {
      Monitor::throw_if(evaluator_.interruption(), "before any candidate was scored, the search");
      try {
        evaluator_.rethrow_first_failure();
      } catch (const Error& error) {
        error.rethrow_within("every candidate failed; the first");
      }
    }
    for (const Dimension& dimension : dimensions_) {
      if (dimension.is_edge(report.best_parameters().at(dimension.path)))
        report.at_edge.push_back(dimension.path);
    }
    return report;
  }

  const SearchSubject& subject_;
  const SearchOptions& options_;
  std::vector<Fold> folds_;
  std::vector<Candidate> candidates_;
  std::map<Parameters, Index> positions_;  ///< In `candidates_`.
  Evaluator evaluator_;
  Dimensions dimensions_;
  std::optional<extend::SearchSpace> default_space_;
  Random random_;
};

KMLP_INLINE SearchReport run_search(const SearchSubject& subject, const SearchOptions& options,
                                    const Monitor& monitor) {
  return Search(subject, options, monitor).run();
}

KMLP_INLINE FitControl refit_control(const FitControl& control) {
  return {.sample_weights = control.sample_weights,
          .stop_token = control.stop_token,
          .groups = control.groups,
          .in_time_order = control.in_time_order};
}

}  // namespace kmlp::detail
