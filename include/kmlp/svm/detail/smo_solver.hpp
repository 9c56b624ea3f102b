#pragma once
#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <kmlp/detail/util/finite.hpp>
#include <kmlp/svm/detail/coordinate_descent.hpp>
#include <kmlp/svm/detail/problem.hpp>
#include <kmlp/svm/detail/residuals.hpp>
#include <kmlp/svm/detail/solver_settings.hpp>
#include <kmlp/svm/detail/working_set.hpp>
#include <limits>
#include <vector>

namespace kmlp::detail {

struct SolverResult {
  FitReport report{};
  double violation = 0;                     ///< The largest m - M of a group.
  std::array<double, max_groups> biases{};  ///< b of each group: with one group, the intercept.
  double max_up = 0;                        ///< m of the first group.
  double finest_tolerance = 0;              ///< Rounding errors hide any smaller violation.
  double kernel_rounding = 0;               ///< The rounding error of one kernel value.
};

/// Whether the stopping rule may be tested on residuals that have this error.
[[nodiscard]] inline bool is_harmless(double error, double tolerance) {
  return error < tolerance / 4;
}

/// Solves a `DualProblem` by decomposition on two levels. Each round picks the variables that most
/// violate the optimality conditions, improves them by SMO steps in a `WorkingSet`, and then
/// updates all other residuals in one matrix product over the variables that moved. problem.hpp has
/// the notation, and `run_rounds` is the main loop.
template <class Scalar>
class SmoSolver {
 public:
  SmoSolver(const GramSource<Scalar>& gram, DualProblem& problem, const SolverSettings& settings,
            ThreadTeam& team, RoundObserver observer)
      : gram_(gram),
        problem_(problem),
        variables_(problem.variables),
        settings_(settings),
        monitor_(observer),
        kernel_size_(largest_diagonal(gram, problem)),
        residuals_(gram, problem.variables, team, monitor_),
        working_set_(gram, team, monitor_, problem.epsilon, kernel_size_),
        step_limit_(settings.max_iterations > 0 ? settings.max_iterations
                                                : default_step_limit(std::ssize(variables_))),
        steps_(settings.earlier_steps),
        offsets_(variables_.size()) {}

  /// Leaves the solution in the problem's variables. After a stop, the residuals of inactive
  /// variables are out of date, so the objective is an estimate.
  SolverResult solve() {
    start();
    return finish(problem_.error_of_products > 0 ? reach_tolerance_from_rough()
                                                 : reach_tolerance());
  }

  /// The same for a start that another solver will finish. It stops early where its rounding errors
  /// would hide any further progress.
  SolverResult solve_roughly() {
    start();
    is_rough_ = true;
    return finish(run_rounds(settings_.tolerance));
  }

 private:
  // These were measured on the benchmarks, where halving or doubling any of them changes little.
  static constexpr Index working_set_size = 1024;
  static constexpr Index largest_whole_set = 1536;  ///< Up to so many, all variables are taken.
  static constexpr Index most_carried_over = working_set_size / 3;  ///< From one set to the next.
  static constexpr double round_reduction = 0.25;  ///< A round aims at this share of m - M,
  static constexpr double round_floor = 0.9;       ///< but at no less than this of the tolerance.
  static constexpr Index round_steps_per_member = 10;  ///< A round may take so many steps,
  static constexpr Index least_round_steps = 1000;     ///< or so many if that is more.
  static constexpr std::size_t shrink_one_in = 6;  ///< Shrinking waits until it removes so much.

  /// As in LIBSVM, all variables are made active once when m - M falls below this many tolerances.
  static constexpr double unshrink_tolerances = 10;

  /// A rough solver leaves it to the next to bring m - M below this share of what it first was.
  static constexpr double rough_reduction = 1e-6;

  static_assert(largest_whole_set + max_groups * scan_width<Scalar> <= max_working_set);

  /// LIBSVM's limit.
  static Index default_step_limit(Index variables) {
    return std::max<Index>(10'000'000, 100 * variables);
  }

  struct Offsets {
    double up = 0;
    double low = 0;
  };

  /// m and M of a group. They are infinite if I_up or I_low is empty.
  struct Extremes {
    double max_up = -unbounded;
    double min_low = unbounded;

    [[nodiscard]] double violation() const { return max_up - min_low; }
    [[nodiscard]] double middle() const {
      if (max_up == -unbounded) return min_low == unbounded ? 0 : min_low;
      return min_low == unbounded ? max_up : (max_up + min_low) / 2;
    }
  };

  [[nodiscard]] double up(Index t) const { return residuals_[t] + offsets_[t].up; }
  [[nodiscard]] double low(Index t) const { return residuals_[t] + offsets_[t].low; }

  /// Whether c_t is at no bound, nor at 0 in regression.
  [[nodiscard]] bool is_free(Index t) const { return up(t) == low(t); }

  /// Whether the working set holds all active variables, so that its kernel rows serve for their
  /// residuals too. The linear kernel has a faster way to those.
  [[nodiscard]] bool is_whole() const {
    return chosen_.size() == residuals_.active().size() && gram_.factor() == nullptr;
  }

  /// Runs rounds until m - M < `tolerance` holds for all variables.
  FitStatus run_rounds(double tolerance) {
    double unshrink_below = unshrink_tolerances * tolerance;
    bool is_stuck = false;
    while (!monitor_.stop()) {
      // 1. The stopping rule. Shrinking is only a guess, so it must hold without it.
      double violation = measure_violation();
      if (violation < unshrink_below || is_stuck) {
        const bool was_shrunk = !residuals_.all_active();
        residuals_.unshrink();
        violation = measure_violation();
        if (violation < tolerance) return FitStatus::converged;
        if (is_stuck && !was_shrunk) return FitStatus::precision_limit;
        unshrink_below = tolerance;
      }
      if (is_rough_ && violation < std::max(finest_tolerance(), rough_reduction * first_violation_))
        return FitStatus::precision_limit;
      if (!monitor_.goes_on(progress(violation))) break;
      if (steps_ >= step_limit_) return FitStatus::iteration_limit;

      // 2. Shrinking, and the choice of the working set among the variables that remain.
      if (settings_.shrinking && !(is_whole() && working_set_.is_worth_keeping())) shrink();
      choose_working_set();

      // 3. SMO steps within the working set.
      const auto before = residuals_.snapshot(chosen_);
      solve_working_set(violation, std::max(round_reduction * violation, round_floor * tolerance));

      // 4. F -= K (c - c before), for all active variables.
      if (is_whole()) {
        residuals_.update(before, working_set_.kernel_times_change());
      } else {
        residuals_.update(before);
      }
      update_offsets(chosen_);
      is_stuck = !residuals_.has_changed(before);
    }
    return monitor_.stop().value_or(FitStatus::cancelled);
  }

  /// Finds m and M of each group among the active variables, and returns the largest m - M.
  double measure_violation() {
    for (int group = 0; group < max_groups; ++group) {
      Extremes found;
      for (const Index t : active_in(group))
        found = {std::max(found.max_up, up(t)), std::min(found.min_low, low(t))};
      extremes_[group] = found;
    }
    return std::max(extremes_[0].violation(), extremes_[1].violation());
  }

  /// LIBSVM's shrinking: a variable with up_t < M and low_t > m is in no violating pair. It is at a
  /// bound and will probably stay there, so it is made inactive.
  void shrink() {
    const auto is_settled = [this](Index t, Extremes group) {
      return std::min(group.min_low - up(t), low(t) - group.max_up) > 0;
    };
    std::size_t count = 0;
    for (int group = 0; group < max_groups; ++group) {
      for (const Index t : active_in(group)) count += is_settled(t, extremes_[group]) ? 1 : 0;
    }
    if (shrink_one_in * count < residuals_.active().size()) return;
    std::vector<Index> kept;
    std::vector<Index> settled;
    for (int group = 0; group < max_groups; ++group) {
      for (const Index t : active_in(group))
        (is_settled(t, extremes_[group]) ? settled : kept).push_back(t);
    }
    residuals_.shrink(std::move(kept), std::move(settled));
  }

  /// Takes the largest up_t and the smallest low_t of each group in equal numbers. Free variables
  /// of the last set are carried over, newest first, which keeps the rounds from zigzagging.
  void choose_working_set() {
    if (std::ssize(residuals_.active()) <= largest_whole_set) {
      chosen_ = residuals_.active();
      return;
    }
    std::vector<Index> carried;
    is_chosen_.assign(variables_.size(), false);
    for (const Index t : chosen_) {
      if (!is_free(t) || std::ssize(carried) >= most_carried_over) continue;
      carried.push_back(t);
      is_chosen_[t] = true;
    }
    chosen_.clear();
    const int groups = variables_.back().group + 1;
    const Index count = (working_set_size - std::ssize(carried)) / (2 * Index{groups});
    for (int group = 0; group < groups; ++group) {
      choose_largest(active_in(group), count, [this](Index t) { return up(t); });
      choose_largest(active_in(group), count, [this](Index t) { return -low(t); });
    }
    chosen_.insert(chosen_.end(), carried.begin(), carried.end());
  }

  /// Adds to `chosen_` the `count` variables `among` these that have the largest finite `key`.
  void choose_largest(Rows among, Index count, const auto& key) {
    // The list is cut back whenever it is this long, and the threshold then rejects most others.
    const Index longest_list = 4 * count;
    double threshold = -unbounded;
    const auto cut_back = [&] {
      if (std::ssize(candidates_) <= count) return;
      std::nth_element(candidates_.begin(), candidates_.begin() + count, candidates_.end(),
                       std::greater<>());
      threshold = candidates_[count].first;
      candidates_.resize(static_cast<std::size_t>(count));
    };
    candidates_.clear();
    for (const Index t : among) {
      if (key(t) <= threshold || is_chosen_[t]) continue;
      candidates_.emplace_back(key(t), t);
      if (std::ssize(candidates_) == longest_list) cut_back();
    }
    cut_back();
    for (const auto& [value, t] : candidates_) {
      chosen_.push_back(t);
      is_chosen_[t] = true;
    }
  }

  void solve_working_set(double violation, double goal) {
    std::vector<Member> members;
    members.reserve(chosen_.size());
    for (const Index t : chosen_)
      members.push_back({&variables_[t], residuals_[t] - extremes_[variables_[t].group].middle()});
    const Index limit = std::max(least_round_steps, round_steps_per_member * std::ssize(chosen_));
    steps_ += working_set_.solve(members, violation, goal, std::min(step_limit_ - steps_, limit));
  }

  /// b = the mean of up_t over the group's free variables, or (m + M) / 2 if there are none.
  [[nodiscard]] double bias(int group) const {
    double sum = 0;
    double count = 0;
    for (const Index t : active_in(group)) {
      if (!is_free(t)) continue;
      sum += up(t);
      ++count;
    }
    return count > 0 ? sum / count : extremes_[group].middle();
  }

  /// f(c) = sum of epsilon |c_t| - c_t (y_t + F_t) / 2. All variables must be active.
  [[nodiscard]] double objective() const {
    double sum = 0;
    for (Index t = 0; t < std::ssize(variables_); ++t) {
      const Variable& v = variables_[t];
      sum += problem_.epsilon * std::abs(v.value) - v.value * (v.target + residuals_[t]) / 2;
    }
    return sum;
  }

  [[nodiscard]] double kernel_rounding() const {
    return std::numeric_limits<Scalar>::epsilon() * kernel_size_;
  }

  /// An estimate of the rounding error of a residual.
  [[nodiscard]] double residual_error() const {
    return kernel_rounding() * residuals_.path_length();
  }

  /// The stopping rule is trusted while that error is below the tolerance. In float, where large
  /// problems reach this at the default tolerance, it may be ten times as large.
  [[nodiscard]] double finest_tolerance() const {
    return residual_error() / (std::same_as<Scalar, float> ? 10 : 1);
  }

  /// The running residuals drift by rounding. Where that could matter they are computed afresh, and
  /// the stopping rule must hold for those.
  FitStatus reach_tolerance() {
    constexpr int attempts = 3;
    const double tolerance = settings_.tolerance;
    for (int attempt = 0; attempt < attempts; ++attempt) {
      // Later attempts aim lower, to leave room for the error.
      const FitStatus status = run_rounds(attempt == 0 ? tolerance : tolerance / 4);
      if (status != FitStatus::converged) return status;
      if (is_harmless(residual_error(), tolerance)) return status;
      if (!residuals_.recompute() || finest_tolerance() > tolerance) break;
      if (measure_violation() < tolerance) return status;
    }
    return FitStatus::precision_limit;
  }

  /// `reach_tolerance`, when the residuals came from a rough solver. They are computed afresh for
  /// the support vectors, and wherever their error could hide a violation.
  FitStatus reach_tolerance_from_rough() {
    constexpr double safety = 4;
    double error = problem_.error_of_products;
    std::vector<bool> is_exact(variables_.size());
    for (bool has_converged = false;; has_converged = true) {
      measure_violation();
      std::vector<Index> doubtful;
      for (const Index t : residuals_.active()) {
        const auto [max_up, min_low] = extremes_[variables_[t].group];
        const double distance = std::min(max_up - up(t), low(t) - min_low);
        if (is_exact[t] || (variables_[t].value == 0 && distance > safety * error)) continue;
        is_exact[t] = true;
        doubtful.push_back(t);
      }
      if (has_converged && doubtful.empty()) return FitStatus::converged;
      if (!doubtful.empty()) error = std::max(error, residuals_.recompute(doubtful));
      if (const FitStatus status = reach_tolerance(); status != FitStatus::converged) return status;
    }
  }

  SolverResult finish(FitStatus status) {
    SolverResult result;
    residuals_.unshrink();
    result.report.status = monitor_.stop().value_or(status);
    result.violation = measure_violation();
    result.max_up = extremes_[0].max_up;
    result.finest_tolerance = finest_tolerance();
    result.kernel_rounding = kernel_rounding();
    result.report.iterations = steps_;
    result.report.objective = objective();
    for (int group = 0; group < max_groups; ++group) result.biases[group] = bias(group);
    problem_.products = monitor_.stop() ? std::vector<double>() : residuals_.products();
    problem_.path_length = residuals_.path_length();
    return result;
  }

  /// Finds a feasible c to start from, and its residuals. If it is stopped, c is 0 or a warm start.
  void start() {
    monitor_.goes_on();
    if (gram_.factor() != nullptr && std::ssize(variables_) > largest_whole_set)
      start_by_coordinate_descent();
    if (problem_.products.empty()) {
      problem_.make_feasible();
      if (!residuals_.recompute()) {
        for (Variable& v : variables_) v.value = 0;
        residuals_.recompute();
      }
    } else {
      residuals_.adopt(problem_.products, problem_.path_length);
      const auto before = residuals_.snapshot(residuals_.active());
      problem_.make_feasible();
      residuals_.update(before);
    }
    scale_warm_start();
    update_offsets(residuals_.active());
  }

  /// With the linear kernel, this does most of the work of a large problem. A sweep counts as a
  /// step.
  void start_by_coordinate_descent() {
    problem_.make_feasible();
    DualCoordinateDescent<Scalar>(gram_, problem_).run(settings_.tolerance, [&] {
      if (!monitor_.goes_on({.iterations = steps_}) || steps_ >= step_limit_) return false;
      ++steps_;
      return true;
    });
    problem_.products.clear();
  }

  /// The solution for a smaller C is often a better start when it is multiplied by the factor s
  /// with which it meets the new bounds (alpha seeding). That keeps only sums of 0.
  void scale_warm_start() {
    if (problem_.sums[0] != 0 || problem_.sums[1] != 0) return;
    double s = unbounded;
    double quadratic = 0;  // c'Kc / 2
    for (const Index t : residuals_.active()) {
      const Variable& v = variables_[t];
      if (v.value != 0) s = std::min(s, (v.value > 0 ? v.upper : v.lower) / v.value);
      quadratic += v.value * (v.target - residuals_[t]) / 2;
    }
    // f(s c) = s^2 quadratic + s linear
    const double linear = objective() - quadratic;
    if (s == unbounded || s * (s * quadratic + linear) >= objective()) return;
    for (Variable& v : variables_) {
      const double bound = v.value > 0 ? v.upper : v.lower;
      const double scaled = v.value * s;
      v.value = v.value != 0 && scaled / bound > 1 - bound_tolerance ? bound : scaled;
    }
    residuals_.scale(s);
  }

  /// The share done is that of the way from the first violation to the tolerance, in logarithms.
  /// The objective is unknown while variables are inactive, so the violation is shown in its place.
  [[nodiscard]] Progress progress(double violation) {
    first_violation_ = std::max(first_violation_, violation);
    const double way = std::log(first_violation_ / settings_.tolerance);
    const double done = std::log(first_violation_ / violation);
    return {.iterations = steps_,
            .objective = violation,
            .fraction = way > 0 ? std::min(1.0, done / way) : 1.0};
  }

  [[nodiscard]] Rows active_in(int group) const {
    const Rows active = residuals_.active();
    const auto second = std::partition_point(active.begin(), active.end(),
                                             [this](Index t) { return variables_[t].group == 0; });
    return group == 0 ? Rows(active.begin(), second) : Rows(second, active.end());
  }

  void update_offsets(const std::vector<Index>& moved) {
    for (const Index t : moved) {
      const Variable& v = variables_[t];
      offsets_[t] = {v.up_offset(problem_.epsilon), v.low_offset(problem_.epsilon)};
    }
  }

  static double largest_diagonal(const GramSource<Scalar>& gram, const DualProblem& problem) {
    double largest = 0;
    for (const Variable& v : problem.variables) {
      if (!is_finite(gram.diagonal(v.row))) throw_kernel_overflow();
      largest = std::max<double>(largest, std::abs(gram.diagonal(v.row)));
    }
    return largest > 0 ? largest : 1;
  }

  const GramSource<Scalar>& gram_;
  DualProblem& problem_;
  std::vector<Variable>& variables_;
  SolverSettings settings_;
  SolverMonitor monitor_;
  double kernel_size_;  ///< The largest |K_tt|.
  Residuals<Scalar> residuals_;
  WorkingSet<Scalar> working_set_;
  Index step_limit_;
  Index steps_;
  bool is_rough_ = false;
  double first_violation_ = 0;
  std::array<Extremes, max_groups> extremes_{};
  std::vector<Offsets> offsets_;  ///< Kept apart from the variables, since every round scans them.
  std::vector<Index> chosen_;     ///< The working set.
  std::vector<bool> is_chosen_;
  std::vector<std::pair<double, Index>> candidates_;
};

}  // namespace kmlp::detail
