#pragma once
#include <algorithm>
#include <cmath>
#include <kmlp/core/class_weights.hpp>
#include <kmlp/core/dataset.hpp>
#include <kmlp/core/folds.hpp>
#include <kmlp/detail/util/memory.hpp>
#include <kmlp/svm/detail/machine.hpp>
#include <kmlp/svm/detail/platt_scaling.hpp>
#include <kmlp/svm/detail/solver_gram.hpp>
#include <kmlp/svm/detail/solver_monitor.hpp>
#include <kmlp/svm/detail/voting.hpp>
#include <kmlp/svm/detail/warm_start.hpp>
#include <map>
#include <mutex>
#include <vector>

namespace kmlp::detail {

/// What training needs of `SVCOptions` or `NuSVCOptions`.
struct ClassifierSettings {
  SolverSettings solver{};
  double c = 0;
  std::optional<double> nu{};  ///< If set, the machines are nu-SVC, and `c` is not used.
  bool probabilities = false;
  std::uint64_t seed = 0;
};

/// The training rows that count, class by class.
struct ClassMembers {
  std::vector<int> order;                     ///< The labels, as in `Voting`.
  std::vector<std::vector<Example>> members;  ///< With their sample weights.
  std::vector<double> class_weights;
};

/// A class whose weight is 0 is left out, as if its rows were not there.
[[nodiscard]] inline ClassMembers group_by_class(const std::vector<int>& labels,
                                                 const SampleWeights& weights,
                                                 const std::map<int, double>& given_class_weights,
                                                 ClassWeighting weighting) {
  const std::vector<int> sorted = classes_that_count(labels, weights, given_class_weights);
  ClassMembers result{sorted, std::vector<std::vector<Example>>(sorted.size()), {}};
  for (const Index row : weights.positive_rows(std::ssize(labels))) {
    const auto found = std::lower_bound(sorted.begin(), sorted.end(), labels[row]);
    if (found == sorted.end() || *found != labels[row]) continue;
    result.members[found - sorted.begin()].push_back({.row = row, .weight = weights[row]});
  }
  if (sorted.size() == 2) {  // The decision value is then positive for the larger label.
    std::swap(result.order[0], result.order[1]);
    std::swap(result.members[0], result.members[1]);
  }
  const std::map<int, double> class_weights =
      weigh_classes(labels, weights, given_class_weights, weighting);
  for (const int label : result.order) result.class_weights.push_back(class_weights.at(label));
  return result;
}

/// Each row's group in the kernel cache. A class has one of its own, unless it is too small to fill
/// a few panels. Group 0 holds the rows that take no part, and group 1 the small classes.
[[nodiscard]] inline std::vector<int> cache_groups(const ClassMembers& classes, Index rows) {
  constexpr std::size_t least_rows = 128;
  std::vector<int> group_of(static_cast<std::size_t>(rows));
  int last_group = 1;
  for (const std::vector<Example>& members : classes.members) {
    const int group = members.size() < least_rows ? 1 : ++last_group;
    for (const Example& member : members) group_of[member.row] = group;
  }
  return group_of;
}

/// Refuses at once a job whose machines cannot fit in memory.
inline void require_memory_for_pairs(const ClassMembers& classes) {
  // A pair has an intercept, a report, a sigmoid and places in several lists. The coefficients are
  // copied once, when the rows that are no support vectors are dropped.
  constexpr double bytes_per_pair = 128;
  constexpr double bytes_per_coefficient = 2 * sizeof(double);
  const auto count = static_cast<double>(classes.order.size());
  double rows = 0;
  for (const std::vector<Example>& members : classes.members)
    rows += static_cast<double>(members.size());
  const double pairs = count * (count - 1) / 2;
  require_memory(bytes_per_pair * pairs + bytes_per_coefficient * rows * (count - 1),
                 concat("training ", std::llround(pairs), " machines, one for each pair of ",
                        classes.order.size(), " classes,"),
                 "merge rare classes, or use regression if the target is a quantity");
}

/// Trains a machine for each pair of classes, and calibrates it if probabilities are wanted.
template <class Scalar>
class OneAgainstOne {
 public:
  OneAgainstOne(const DualTask<Scalar>& task, const ClassMembers& classes,
                const ClassifierSettings& settings, SvmWarmStart<Scalar>& warm_start)
      : task_(task),
        gram_(warm_start.gram(task, settings.solver.cache_mb,
                              cache_groups(classes, task.gram.size()))),
        classes_(classes),
        settings_(settings),
        pairs_(class_pairs(std::ssize(classes.order))),
        last_problems_(std::ssize(pairs_) > most_warm_pairs
                           ? nullptr
                           : warm_start.problems_for(task, std::ssize(pairs_), settings.c)),
        intercepts_(pairs_.size()),
        reports_(pairs_.size()),
        sigmoids_(settings.probabilities ? pairs_.size() : 0),
        done_(pairs_.size()) {
    Index rows = 0;
    for (const std::vector<Example>& members : classes.members) {
      first_rows_.push_back(rows);
      rows += std::ssize(members);
    }
    coefficients_ = RowMatrix<double>(rows, std::ssize(classes.order) - 1);
    if (task.start == nullptr || task.start->group_sizes.size() != classes.order.size()) return;
    place_in_start_.assign(static_cast<std::size_t>(task.gram.size()), -1);
    for (Index i = 0; i < std::ssize(task.start->rows); ++i) {
      if (task.start->rows[i] < task.gram.size()) place_in_start_[task.start->rows[i]] = i;
    }
  }

  /// A large pair gets all threads, and so does any pair behind a cache, which serves one solver at
  /// a time. The other pairs run side by side on a thread each.
  void train() {
    const bool may_run_side_by_side =
        gram_.serves_many_solvers() && std::ssize(pairs_) >= task_.team.size();
    std::vector<Index> side_by_side;
    for (Index pair = 0; pair < std::ssize(pairs_); ++pair) {
      const auto [a, b] = pairs_[pair];
      if (may_run_side_by_side && size_of(a) + size_of(b) < rows_of_large_pair) {
        side_by_side.push_back(pair);
      } else {
        train_pair(pair, task_.team);
      }
    }
    task_.team.for_each(std::ssize(side_by_side), [&](Index i) {
      ThreadTeam alone(1);
      train_pair(side_by_side[i], alone);
    });
  }

  // These three hand over the results of `train`, and so can be called once.

  [[nodiscard]] std::vector<FitReport> take_reports() { return std::move(reports_); }
  [[nodiscard]] std::vector<Sigmoid> take_sigmoids() { return std::move(sigmoids_); }

  /// All machines in LIBSVM's layout: a row is kept once if any pair uses it, with a coefficient
  /// against each other class.
  [[nodiscard]] DualSolution take_solution() {
    const Index count = std::ssize(classes_.order);
    DualSolution merged{.intercepts = std::move(intercepts_), .outputs = pair_outputs(count)};
    std::vector<Index> kept;
    for (Index own = 0; own < count; ++own) {
      const Index earlier_rows = std::ssize(kept);
      for (Index i = 0; i < size_of(own); ++i) {
        const double* c = &coefficients_(first_rows_[own] + i, 0);
        if (std::count(c, c + count - 1, 0.0) == count - 1) continue;
        kept.push_back(first_rows_[own] + i);
        merged.rows.push_back(classes_.members[own][i].row);
      }
      merged.group_sizes.push_back(std::ssize(kept) - earlier_rows);
    }
    merged.coefficients = std::ssize(kept) == coefficients_.rows()
                              ? std::move(coefficients_)
                              : take_rows(MatrixView<double>(coefficients_), kept);
    return merged;
  }

 private:
  static constexpr int calibration_folds = 5;  ///< As in LIBSVM.
  /// From this size on, a single solver has enough work for all threads.
  static constexpr Index rows_of_large_pair = 10'000;
  /// Beyond the pairs of 100 classes, keeping each for a warm start takes too much memory.
  static constexpr Index most_warm_pairs = 5000;

  [[nodiscard]] Index size_of(Index own) const { return std::ssize(classes_.members[own]); }

  void train_pair(Index pair, ThreadTeam& team) {
    const std::vector<Example> examples = examples_of(pair);
    if (settings_.nu) check_nu(pair, examples);
    DualProblem* last_problem = last_problems_ != nullptr ? last_problems_ + pair : nullptr;
    Machine machine = solve(pair, 0, examples, team, last_problem);
    if (settings_.probabilities) sigmoids_[pair] = calibrate(pair, machine, examples, team);
    keep(pair, machine);
    report_progress(pair, 1, {.iterations = machine.report.iterations});
  }

  void keep(Index pair, const Machine& machine) {
    const auto [a, b] = pairs_[pair];
    const double* next = machine.coefficients.data();
    for (const Index own : {a, b}) {
      const Index column = column_against(own, own == a ? b : a);
      for (Index i = 0; i < size_of(own); ++i)
        coefficients_(first_rows_[own] + i, column) = *next++;
    }
    intercepts_[pair] = machine.intercept;
    reports_[pair] = machine.report;
  }

  /// The rows of the pair's first class with y = +1, and then those of its second with y = -1.
  [[nodiscard]] std::vector<Example> examples_of(Index pair) const {
    const auto [a, b] = pairs_[pair];
    std::vector<Example> examples;
    examples.reserve(static_cast<std::size_t>(size_of(a) + size_of(b)));
    for (const Index own : {a, b}) {
      const Index column = column_against(own, own == a ? b : a);
      for (Example example : classes_.members[own]) {
        example.target = own == a ? 1 : -1;
        example.weight *= classes_.class_weights[own];
        if (!place_in_start_.empty() && place_in_start_[example.row] >= 0)
          example.start = task_.start->coefficients(place_in_start_[example.row], column);
        examples.push_back(example);
      }
    }
    return examples;
  }

  /// nu-SVC is feasible only if nu <= 2 min(N+, N-) / N, with N the total weights.
  void check_nu(Index pair, Examples examples) const {
    constexpr double rounding = 1e-12;
    const double limit = 2 * std::min(class_weight(examples, 1), class_weight(examples, -1)) /
                         total_weight(examples);
    if (*settings_.nu <= limit * (1 + rounding)) return;
    const auto [a, b] = pairs_[pair];
    throw InvalidParameter("nu = ", *settings_.nu, " is infeasible for the classes ",
                           classes_.order[a], " and ", classes_.order[b],
                           ", whose sizes allow at most ", limit);
  }

  /// One machine. `earlier_solves` of this pair have come before it.
  Machine solve(Index pair, int earlier_solves, Examples examples, ThreadTeam& team,
                DualProblem* last_problem) {
    const double solves = settings_.probabilities ? 1 + calibration_folds : 1;
    const auto observer = [&](const Progress& progress) {
      report_progress(pair, (earlier_solves + progress.fraction) / solves, progress);
      return task_.monitor.interruption();
    };
    const MachineTrainer<Scalar> trainer{gram_, settings_.solver, team, observer, last_problem};
    return settings_.nu ? trainer.nu_classification(examples, *settings_.nu)
                        : trainer.classification(examples, settings_.c);
  }

  /// Platt scaling. Decision values at the training rows are biased towards the margin, so they
  /// come from cross-validation, unless a class has fewer rows than there are folds. The examples'
  /// weights include the class weights, so that the most probable class follows those too.
  Sigmoid calibrate(Index pair, Machine& whole, Examples examples, ThreadTeam& team) {
    const auto [a, b] = pairs_[pair];
    const std::vector<double> values = std::min(size_of(a), size_of(b)) < calibration_folds
                                           ? decision_values(pair, whole, examples, examples, team)
                                           : cross_validated_values(pair, whole, examples, team);
    if (const auto stop = task_.monitor.interruption()) {
      // The values are incomplete. This sigmoid at least agrees with their sign.
      whole.report.status = *stop;
      return {.slope = -1};
    }
    return PlattScaling(examples, values).fit();
  }

  /// Each example's decision value by a machine that was trained without it. Those machines start
  /// from the coefficients of the pair's own.
  std::vector<double> cross_validated_values(Index pair, Machine& whole, Examples examples,
                                             ThreadTeam& team) {
    const auto part_of = [&](const std::vector<Index>& positions) {
      std::vector<Example> part;
      for (const Index i : positions) {
        part.push_back(examples[i]);
        part.back().start = whole.coefficients[i];
      }
      return part;
    };
    std::vector<int> labels;
    for (const Example& example : examples) labels.push_back(static_cast<int>(example.target));
    std::vector<double> values(examples.size());
    int solves = 1;
    for (const Fold& fold : deal_folds(labels, calibration_folds, settings_.seed)) {
      if (task_.monitor.interruption()) break;
      const std::vector<Example> training = part_of(fold.train);
      const Machine machine = solve(pair, solves++, training, team, nullptr);
      whole.report.status = std::max(whole.report.status, machine.report.status);
      const std::vector<double> tested =
          decision_values(pair, machine, training, part_of(fold.test), team);
      for (std::size_t i = 0; i < tested.size(); ++i) values[fold.test[i]] = tested[i];
    }
    return values;
  }

  /// f(x) at the `queries`, of a machine that was trained on `training`.
  [[nodiscard]] std::vector<double> decision_values(Index pair, const Machine& machine,
                                                    Examples training, Examples queries,
                                                    ThreadTeam& team) {
    const DualSolution support = support_of(machine, training);
    std::vector<Scalar> coefficients(support.rows.size());
    for (Index i = 0; i < std::ssize(coefficients); ++i)
      coefficients[i] = static_cast<Scalar>(support.coefficients(i, 0));
    std::vector<Index> rows;
    for (const Example& query : queries) rows.push_back(query.row);
    const auto columns = gram_.exact().columns(rows);
    std::vector<double> values(static_cast<std::size_t>(columns->padded_size()), machine.intercept);
    const auto observer = [&](const Progress& /*progress*/) {
      report_progress(pair, 0, {.iterations = machine.report.iterations});
      return task_.monitor.interruption();
    };
    SolverMonitor monitor(observer);
    if (monitor.goes_on())
      monitor.add_rows<Scalar>(gram_.exact(), *columns, support.rows, coefficients, values.data(),
                               team);
    values.resize(rows.size());
    return values;
  }

  /// `fraction` is the share of this pair's work that is done. Any thread may call. After a stop,
  /// the remaining pairs only get their starting point, which is no progress.
  void report_progress(Index pair, double fraction, const Progress& progress) {
    if (task_.monitor.interruption()) return;
    const std::scoped_lock lock(mutex_);
    total_done_ += std::max(0.0, fraction - done_[pair]) / static_cast<double>(pairs_.size());
    done_[pair] = std::max(done_[pair], fraction);
    task_.monitor.report(progress.iterations, progress.objective, std::min(1.0, total_done_));
  }

  const DualTask<Scalar>& task_;
  const SolverGram<Scalar>& gram_;
  const ClassMembers& classes_;
  const ClassifierSettings& settings_;
  std::vector<std::pair<Index, Index>> pairs_;
  DualProblem* last_problems_;  ///< One for each pair on a regularisation path, or null.
  /// For each training row, its place in `task_.start` or -1. Empty without such a start.
  std::vector<Index> place_in_start_;
  /// A row for each member, class by class, and a column against each other class.
  RowMatrix<double> coefficients_;
  std::vector<Index> first_rows_;  ///< Where each class starts in it.
  std::vector<double> intercepts_;
  std::vector<FitReport> reports_;
  std::vector<Sigmoid> sigmoids_;
  std::mutex mutex_;
  std::vector<double> done_;  ///< The share of each pair's work.
  double total_done_ = 0;
};

}  // namespace kmlp::detail
