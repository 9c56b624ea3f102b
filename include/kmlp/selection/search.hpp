#pragma once
#include <algorithm>
#include <cmath>
#include <deque>
#include <kmlp/core/random.hpp>
#include <kmlp/selection/cross_validate.hpp>
#include <kmlp/selection/evaluator.hpp>
#include <kmlp/selection/search_space.hpp>
#include <vector>

namespace kmlp::detail {

/// Decides which candidates to try next, by each `SearchMethod`.
class Search {
 public:
  Search(const SearchSubject& subject, const SearchOptions& options, const Monitor& monitor)
      : subject_(subject),
        options_(options),

        folds_(splits_for(subject.task, subject.targets,
                          {options.folds, options.seed, {}, options.splits})),
        evaluator_(subject, options, metric_for(subject.task, options.metric), monitor),
        space_(given_space(options, subject.parameters)),
        random_{options.seed} {
    require_at_least("trials", options.trials, 1);
    require_positive("cache_mb", options.cache_mb);
  }

  [[nodiscard]] SearchReport run() {
    const SearchMethod method = options_.method;
    const bool is_default = space_.empty();
    if (is_default) {
      std::vector<Parameter> open = subject_.parameters;
      for (const std::string& name : options_.fixed) {
        std::erase_if(open, [&](const Parameter& p) {
          return p.path == find_parameter(subject_.parameters, name).path;
        });
      }
      space_ = default_space(open, subject_.scales(), subject_.task);
    }
    if (is_default && (method == SearchMethod::random || method == SearchMethod::evolutionary)) {
      for (Dimension& dimension : space_) dimension.values.clear();
    }
    const bool draws = method == SearchMethod::random ||
                       (method != SearchMethod::grid && !options_.ranges.empty());
    if (method == SearchMethod::evolutionary) {
      evolve();
    } else if (method == SearchMethod::automatic && is_default) {
      search_and_refine();
    } else {
      const Batch batch = add(draws ? random_points() : grid_points(space_));
      method == SearchMethod::halving ? halve(batch, 0, 1) : evaluator_.score(batch, {folds_});
    }
    return conclude();
  }

 private:
  using Batch = std::vector<Candidate*>;
  static constexpr Index many_rows = 5000;  ///< Beyond, the automatic search halves.
  static constexpr double least_rows = 500;
  static constexpr double least_epochs = 10;

  /// The points that are new, as candidates.
  Batch add(const std::vector<Parameters>& points) {
    Batch batch;
    for (const Parameters& point : points) {
      if (known_.contains(point)) continue;
      batch.push_back(known_[point] = &candidates_.emplace_back(Candidate{point}));
    }
    return batch;
  }

  /// A full run beats a short one, and then the better mean wins.
  [[nodiscard]] bool is_better(const Candidate* a, const Candidate* b) const {
    const auto rank = [this](const Candidate* c) {
      if (c->status != CandidateStatus::scored) return std::pair{0.0, 0.0};
      return std::pair{c->effort, evaluator_.metric().goal == Goal::maximize ? c->mean : -c->mean};
    };
    return rank(a) > rank(b);
  }

  [[nodiscard]] Index winner() const {
    Index best = 0;
    for (Index i = 1; i < std::ssize(candidates_); ++i)
      best = is_better(&candidates_[i], &candidates_[best]) ? i : best;
    return best;
  }

  /// Each dimension is cut into `count` slices, and each slice gets one point.
  std::vector<std::vector<double>> spread_shares(Index count) {
    std::vector<std::vector<double>> points(static_cast<std::size_t>(count));
    for (std::size_t d = 0; d < space_.size(); ++d) {
      std::vector<Index> slices = first_indices(count);
      random_.shuffle(slices);
      for (Index i = 0; i < count; ++i)
        points[i].push_back((static_cast<double>(slices[i]) + random_.uniform()) /
                            static_cast<double>(count));
    }
    return points;
  }

  std::vector<Parameters> random_points() {
    std::vector<Parameters> points;
    for (const auto& shares : spread_shares(options_.trials))
      points.push_back(point_at(space_, shares));
    return points;
  }

  /// An evolution strategy: each child is a blend of two of the three best so far, with Gaussian
  /// noise whose width shrinks from one generation to the next.
  void evolve() {
    const Index trials = options_.trials;
    std::vector<std::pair<const Candidate*, std::vector<double>>> population;
    std::vector<std::vector<double>> children =
        spread_shares(std::min(trials, std::max<Index>(6, trials / 3)));
    for (Index done = 0; !children.empty() && !evaluator_.interruption();) {
      std::vector<Parameters> points;
      points.reserve(children.size());
      for (const auto& shares : children) points.push_back(point_at(space_, shares));
      const double from = static_cast<double>(done) / static_cast<double>(trials);
      done += std::ssize(children);
      const double to = static_cast<double>(done) / static_cast<double>(trials);
      evaluator_.score(add(points), {folds_, from, to});
      for (std::size_t i = 0; i < points.size(); ++i)
        population.emplace_back(known_[points[i]], children[i]);
      detail::sort_stably(population,
                          [this](auto& a, auto& b) { return is_better(a.first, b.first); });

      children.assign(static_cast<std::size_t>(std::min<Index>(4, trials - done)), {});
      const double width = 0.3 * std::pow(0.1, to);
      for (std::vector<double>& child : children) {
        const auto& mother = population[random_.below(3)].second;
        const auto& father = population[random_.below(3)].second;
        for (std::size_t d = 0; d < space_.size(); ++d) {
          const double blend = std::lerp(mother[d], father[d], random_.uniform());
          child.push_back(std::clamp(blend + width * random_.normal(), 0.0, 1.0));
        }
      }
    }
  }

  /// The option `epochs`, if the model has it and it is not searched.
  [[nodiscard]] std::optional<double> epochs() const {
    const auto is_epochs = [](const auto& item) { return item.path == "epochs"; };
    const auto found =
        std::find_if(subject_.parameters.begin(), subject_.parameters.end(), is_epochs);
    if (found == subject_.parameters.end() || std::any_of(space_.begin(), space_.end(), is_epochs))
      return std::nullopt;
    return found->value.value_or(subject_.scales().epochs);
  }

  /// The folds with `share` of their training rows, and at least one of each class.
  [[nodiscard]] std::vector<Fold> thinned_folds(double share) const {
    std::vector<Fold> folds = folds_;
    for (Fold& fold : folds) {
      Random{options_.seed}.shuffle(fold.train);
      std::map<double, double> owed;
      std::erase_if(fold.train, [&](Index row) {
        double& credit = owed[subject_.task == Task::classification ? subject_.targets(row, 0) : 0];
        const bool keeps = credit >= 0;
        credit += share - (keeps ? 1 : 0);
        return !keeps;
      });
      std::sort(fold.train.begin(), fold.train.end());
    }
    return folds;
  }

  /// Each round keeps the best third, and gives it three times the effort.
  void halve(Batch batch, double from, double to) {
    const std::optional<double> most_epochs = epochs();
    const double room = most_epochs ? *most_epochs / least_epochs
                                    : static_cast<double>(folds_[0].train.size()) / least_rows;
    const double cuts = std::min(room, static_cast<double>(batch.size()) / 1.5);
    const int rounds = 1 + static_cast<int>(std::log(std::max(1.0, cuts)) / std::log(3));
    for (int round = 0; round < rounds && !evaluator_.interruption(); ++round) {
      const double effort = std::pow(3, round + 1 - rounds);
      const std::vector<Fold> folds = most_epochs || effort == 1 ? folds_ : thinned_folds(effort);
      Round plan{folds, std::lerp(from, to, 1.0 * round / rounds),
                 std::lerp(from, to, (round + 1.0) / rounds), effort};
      if (most_epochs && effort < 1) plan.extra["epochs"] = std::ceil(*most_epochs * effort);
      evaluator_.score(batch, plan);
      detail::sort_stably(batch, [this](auto* a, auto* b) { return is_better(a, b); });
      batch.resize((batch.size() + 2) / 3);
    }
  }

  /// The default grid, and then half steps around its winner, which may lead past the grid's edge.
  void search_and_refine() {
    const bool halves = !subject_.shares_work || subject_.targets.rows() > many_rows;
    const auto search = [&](const Batch& batch, double from, double to) {
      halves ? halve(batch, from, to) : evaluator_.score(batch, {folds_, from, to});
    };
    search(add(grid_points(space_)), 0, 0.75);
    const Candidate& best = candidates_[winner()];
    if (best.status != CandidateStatus::scored || evaluator_.interruption()) return;
    SearchSpace near = space_;
    for (std::size_t d = 0; d < near.size(); ++d) {
      const double value = best.parameters.at(near[d].path);
      near[d].values = {value / 2, value, value * 2};
      if (near[d].path == "nu" && value > 0.5) near[d].values.back() = (1 + value) / 2;
      if (near[d].path == "epsilon" || near[d].path == "learning_rate") near[d].values = {value};
      space_[d].low = std::min(space_[d].low, near[d].values.front());
      space_[d].high = std::max(space_[d].high, near[d].values.back());
    }
    search(add(grid_points(near)), 0.75, 1);
  }

  SearchReport conclude() {
    SearchReport report{.candidates = {candidates_.begin(), candidates_.end()},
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
    for (const Dimension& dimension : space_) {
      if (dimension.is_edge(report.best_parameters().at(dimension.path)))
        report.at_edge.push_back(dimension.path);
    }
    return report;
  }

  const SearchSubject& subject_;
  const SearchOptions& options_;

  std::vector<Fold> folds_;
  Evaluator evaluator_;
  SearchSpace space_;
  Random random_;
  std::deque<Candidate> candidates_;
  std::map<Parameters, Candidate*> known_;
};

}  // namespace kmlp::detail
