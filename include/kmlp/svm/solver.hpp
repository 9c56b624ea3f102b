#pragma once
#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <kmlp/svm/linear_descent.hpp>
#include <kmlp/svm/problem.hpp>
#include <kmlp/svm/residuals.hpp>
#include <kmlp/svm/working_set.hpp>
#include <optional>
#include <vector>

namespace kmlp::detail {

/// Told the state of a solve after each round. It answers with the reason to stop, if there is one.
using RoundObserver = std::function<std::optional<FitStatus>(const Progress&)>;

/// Solves a `DualProblem` on two levels. Each round picks the variables that most violate the
/// optimality conditions, improves them in a `WorkingSet`, and then updates all other residuals in
/// one matrix product over the variables that moved.
template <class Scalar>
class SmoSolver {
 public:
  SmoSolver(const GramSource<Scalar>& gram, DualProblem& problem, const SolverSettings& settings,
            ThreadTeam& team)
      : gram_(gram),
        problem_(problem),
        variables_(problem.variables),
        settings_(settings),
        kernel_size_(largest_diagonal(gram, problem)),
        residuals_(gram, problem.variables, team),
        working_set_(gram, team, problem.epsilon, kernel_size_),
        steps_left_(settings.max_iterations > 0
                        ? settings.max_iterations
                        : std::max<Index>(10'000'000, 100 * std::ssize(variables_))) {}

  SolverResult solve(const RoundObserver& observer) {
    start(observer);
    note_sides(residuals_.active());
    SolverResult result;
    result.report.status = reach_tolerance(observer);
    residuals_.restore();
    result.gap = measure_gap();
    result.report.iterations = steps_;
    result.report.objective = objective();
    for (int group = 0; group < max_groups; ++group) result.levels[group] = level(group);
    problem_.products = residuals_.products();
    problem_.path_length = residuals_.path_length();
    return result;
  }

 private:
  // Measured on the benchmarks, where halving or doubling any of these changes little.
  static constexpr Index set_size = 1024;
  static constexpr Index largest_whole_set = 1536;  ///< So few active variables are all taken.
  static constexpr double gap_reduction = 0.25;     ///< What a round aims at.

  struct Sides {
    double rise;
    double fall;
  };

  struct Extremes {
    double gain = -unbounded;
    double loss = unbounded;

    [[nodiscard]] double gap() const { return gain - loss; }
    [[nodiscard]] double middle() const {
      if (gain == -unbounded) return loss == unbounded ? 0 : loss;
      return loss == unbounded ? gain : (gain + loss) / 2;
    }
  };

  void start(const RoundObserver& observer) {
    if (gram_.factor() != nullptr && std::ssize(variables_) > largest_whole_set) {
      problem_.make_feasible();
      LinearDescent(gram_, problem_).run(settings_.tolerance, [&] {
        if (observer({.iterations = steps_}) || steps_left_ == 0) return false;
        --steps_left_;  // a whole sweep counts as one step
        ++steps_;
        return true;
      });
      problem_.products.clear();
    }

    if (problem_.products.empty()) {
      problem_.make_feasible();
      residuals_.recompute();
    } else {
      residuals_.adopt(problem_.products, problem_.path_length);
      const auto before = residuals_.snapshot(residuals_.active());
      problem_.make_feasible();
      residuals_.catch_up(before);
    }
    stretch_warm_start();
  }

  static double largest_diagonal(const GramSource<Scalar>& gram, const DualProblem& problem) {
    double largest = 0;
    for (const Variable& v : problem.variables) {
      if (!std::isfinite(gram.diagonal(v.row))) throw_kernel_overflow();
      largest = std::max<double>(largest, std::abs(gram.diagonal(v.row)));
    }
    return largest > 0 ? largest : 1;
  }

  [[nodiscard]] double gain(Index i) const { return residuals_[i] + sides_[i].rise; }
  [[nodiscard]] double loss(Index i) const { return residuals_[i] + sides_[i].fall; }

  void note_sides(const std::vector<Index>& moved) {
    sides_.resize(variables_.size());
    for (const Index i : moved) {
      const Variable& v = variables_[i];
      sides_[i] = {v.rise(problem_.epsilon), v.fall(problem_.epsilon)};
    }
  }

  /// Calls `action(group, its active variables)`.
  void for_each_group(const auto& action) const {
    const std::span<const Index> active = residuals_.active();
    const auto second = std::partition_point(active.begin(), active.end(),
                                             [this](Index i) { return variables_[i].group == 0; });
    action(0, std::span(active.begin(), second));
    if (second != active.end()) action(1, std::span(second, active.end()));
  }

  /// The running residuals drift by rounding. Where that could matter they are computed afresh, and
  /// the stopping rule must hold for those.
  FitStatus reach_tolerance(const RoundObserver& observer) {
    const double tolerance = settings_.tolerance;
    const double rounding = std::numeric_limits<Scalar>::epsilon() * kernel_size_;
    for (int attempt = 0; attempt < 3; ++attempt) {
      const FitStatus status = run_rounds(attempt == 0 ? tolerance : tolerance / 4, observer);
      if (status != FitStatus::converged) return status;
      if (rounding * residuals_.path_length() < tolerance / 4) return status;
      residuals_.recompute();
      if (rounding * residuals_.path_length() > 10 * tolerance) break;
      if (measure_gap() < tolerance) return status;
    }
    return FitStatus::precision_limit;
  }

  FitStatus run_rounds(double tolerance, const RoundObserver& observer) {
    double next_look = 10 * tolerance;
    for (bool stuck = false;;) {
      double gap = measure_gap();
      // Variables that were set aside may have come to matter: look shortly before the end, too.
      if (gap < std::max(tolerance, next_look) || stuck) {
        const bool was_whole = residuals_.is_whole();
        residuals_.restore();
        gap = measure_gap();
        if (gap < tolerance) return FitStatus::converged;
        if (stuck && was_whole) return FitStatus::precision_limit;
        next_look = 0;
      }
      if (const auto stop = observer(progress(gap))) return *stop;
      if (steps_left_ <= 0) return FitStatus::iteration_limit;
      if (settings_.shrinking) shrink();
      stuck = !run_round(gap, tolerance);
    }
  }

  /// False if no variable moved.
  bool run_round(double gap, double tolerance) {
    choose_working_set();
    std::vector<Member> members;
    members.reserve(chosen_.size());
    for (const Index i : chosen_) {
      members.push_back({&variables_[i], residuals_[i] - extremes_[variables_[i].group].middle()});
    }
    const auto before = residuals_.snapshot(chosen_);
    const Index most = std::min(steps_left_, std::max<Index>(1000, 10 * std::ssize(chosen_)));
    const Index steps =
        working_set_.solve(members, gap, std::max(gap_reduction * gap, 0.9 * tolerance), most);
    steps_ += steps;
    steps_left_ -= steps;
    note_sides(chosen_);
    residuals_.catch_up(before);
    return before != residuals_.snapshot(chosen_);
  }

  double measure_gap() {
    extremes_ = {};
    for_each_group([this](int group, Rows members) {
      Extremes found;
      for (const Index i : members) {
        found = {std::max(found.gain, gain(i)), std::min(found.loss, loss(i))};
      }
      extremes_[group] = found;
    });
    return std::max(extremes_[0].gap(), extremes_[1].gap());
  }

  /// Sets aside the variables at a bound that no pair could move, once there are enough of them.
  void shrink() {
    const auto for_each_verdict = [this](const auto& take) {
      for_each_group([&](int group, Rows members) {
        const Extremes limits = extremes_[group];
        for (const Index i : members)
          take(i, std::min(limits.loss - gain(i), loss(i) - limits.gain) > 0);
      });
    };
    std::size_t count = 0;
    for_each_verdict([&](Index, bool is_idle) { count += is_idle ? 1 : 0; });
    if (6 * count < residuals_.active().size()) return;
    std::vector<Index> kept;
    std::vector<Index> idle;
    for_each_verdict([&](Index i, bool is_idle) { (is_idle ? idle : kept).push_back(i); });
    residuals_.shrink(std::move(kept), std::move(idle));
  }

  /// The free variables of the last set, up to a third of it, and then the worst violators on each
  /// side.
  void choose_working_set() {
    const std::vector<Index>& active = residuals_.active();
    if (std::ssize(active) <= largest_whole_set) {
      chosen_ = active;
      return;
    }
    std::vector<Index> kept;
    is_chosen_.assign(variables_.size(), false);
    for (const Index i : chosen_) {
      if (gain(i) != loss(i) || std::ssize(kept) >= set_size / 3) continue;
      kept.push_back(i);
      is_chosen_[i] = true;
    }
    chosen_.clear();
    const Index groups = variables_.back().group + 1;
    const Index share = (set_size - std::ssize(kept)) / (2 * groups);
    for_each_group([&](int, Rows members) {
      add_largest(members, share, [this](Index i) { return gain(i); });
      add_largest(members, share, [this](Index i) { return -loss(i); });
    });
    chosen_.insert(chosen_.end(), kept.begin(), kept.end());  // the newest first
  }

  void add_largest(Rows members, Index count, const auto& key) {
    candidates_.clear();
    double threshold = -unbounded;
    const auto keep_best = [&] {
      if (std::ssize(candidates_) <= count) return;
      std::nth_element(candidates_.begin(), candidates_.begin() + count, candidates_.end(),
                       std::greater<>());
      threshold = candidates_[count].first;
      candidates_.resize(static_cast<std::size_t>(count));
    };
    for (const Index i : members) {
      if (key(i) <= threshold || is_chosen_[i]) continue;
      candidates_.emplace_back(key(i), i);
      if (std::ssize(candidates_) == 4 * count) keep_best();
    }
    keep_best();
    for (const auto& [value, i] : candidates_) {
      chosen_.push_back(i);
      is_chosen_[i] = true;
    }
  }

  /// A start from a smaller C is often better when scaled up until it meets the new bounds.
  void stretch_warm_start() {
    if (problem_.sums != decltype(problem_.sums){}) return;
    double factor = unbounded;
    double quadratic = 0;
    for (const Index i : residuals_.active()) {
      const Variable& v = variables_[i];
      if (v.value != 0) factor = std::min(factor, (v.value > 0 ? v.upper : v.lower) / v.value);
      quadratic += v.value * (v.target - residuals_[i]) / 2;
    }
    const double linear = objective() - quadratic;
    if (factor == unbounded || factor * (factor * quadratic + linear) >= objective()) return;
    for (Variable& v : variables_) {
      const double bound = v.value > 0 ? v.upper : v.lower;
      const double scaled = v.value * factor;
      v.value = v.value != 0 && scaled / bound > 1 - 0x1p-46 ? bound : scaled;
    }
    residuals_.scale(factor);
  }

  [[nodiscard]] double objective() const {
    double sum = 0;
    for (Index i = 0; i < std::ssize(variables_); ++i) {
      const Variable& v = variables_[i];
      sum += problem_.epsilon * std::abs(v.value) - v.value * (v.target + residuals_[i]) / 2;
    }
    return sum;
  }

  /// The share done is that of the way from the first gap to the tolerance, in logarithms. The
  /// objective is unknown while variables are set aside, so the gap is shown in its place.
  [[nodiscard]] Progress progress(double gap) {
    first_gap_ = std::max(first_gap_, gap);
    const double way = std::log(first_gap_ / settings_.tolerance);
    return {.iterations = steps_,
            .objective = gap,
            .fraction = way > 0 ? std::min(1.0, std::log(first_gap_ / gap) / way) : 1.0};
  }

  /// The mean over the group's free variables, or the middle of the range that is optimal.
  [[nodiscard]] double level(int group) const {
    double sum = 0;
    double free = 0;
    for (const Index i : residuals_.active()) {
      if (variables_[i].group != group || gain(i) != loss(i)) continue;
      sum += gain(i);
      ++free;
    }
    return free > 0 ? sum / free : extremes_[group].middle();
  }

  const GramSource<Scalar>& gram_;
  DualProblem& problem_;
  std::vector<Variable>& variables_;
  SolverSettings settings_;
  double kernel_size_;
  Residuals<Scalar> residuals_;
  WorkingSet<Scalar> working_set_;
  Index steps_left_;
  Index steps_ = 0;
  double first_gap_ = 0;
  std::array<Extremes, max_groups> extremes_{};
  std::vector<Sides> sides_;  ///< Kept apart, since every round scans them.
  std::vector<Index> chosen_;
  std::vector<bool> is_chosen_;
  std::vector<std::pair<double, Index>> candidates_;
};

}  // namespace kmlp::detail
