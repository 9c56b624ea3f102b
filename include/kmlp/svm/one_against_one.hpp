#pragma once
#include <algorithm>
#include <kmlp/core/dataset.hpp>
#include <kmlp/core/folds.hpp>
#include <kmlp/svm/machines.hpp>
#include <kmlp/svm/options.hpp>
#include <kmlp/svm/voting.hpp>
#include <mutex>
#include <vector>

namespace kmlp::detail {

struct MarginFindings {
  Voting voting{};
  std::vector<FitReport> pair_reports{};

  static void fields(auto& self, auto&& visit) {
    visit("voting", self.voting);
    visit("pair_reports", self.pair_reports);
  }
};

/// The training rows that count, class by class.
struct ClassMembers {
  std::vector<int> order;                     ///< As in `Voting`.
  std::vector<std::vector<Example>> members;  ///< With their sample weights.
  std::vector<double> class_weights;
};

/// A class whose weight is 0 is left out, as if its rows were not there.
template <class Options>
[[nodiscard]] ClassMembers group_by_class(const std::vector<int>& labels,
                                          const SampleWeights& weights, const Options& options) {
  ClassMembers result;
  result.order = classes_that_count(labels, weights, options.class_weights);
  const std::vector<int> sorted = result.order;
  result.members.resize(sorted.size());
  for (const Index row : weights.positive_rows(std::ssize(labels))) {
    const auto found = std::lower_bound(sorted.begin(), sorted.end(), labels[row]);
    if (found == sorted.end() || *found != labels[row]) continue;
    result.members[found - sorted.begin()].push_back({.row = row, .weight = weights[row]});
  }
  if (sorted.size() == 2) {  // so that the decision value is positive for the larger label
    std::swap(result.order[0], result.order[1]);
    std::swap(result.members[0], result.members[1]);
  }
  const std::map<int, double> class_weights =
      weigh_classes(labels, weights, options.class_weights, options.class_weighting);
  for (const int label : result.order) result.class_weights.push_back(class_weights.at(label));
  return result;
}

/// Trains a machine for each pair of classes, with `SVCOptions` or `NuSVCOptions`.
template <class Scalar, class Options>
class OneAgainstOne {
 public:
  /// `start` is a solution for as many classes, and `memory` has a problem for each pair. Either
  /// may be null.
  OneAgainstOne(const GramSource<Scalar>& gram, const ClassMembers& classes, const Options& options,
                const Monitor& monitor, const DualSolution* start, DualProblem* memory)
      : gram_(gram),
        classes_(classes),
        options_(options),
        monitor_(monitor),
        start_(start),
        memory_(memory),
        pairs_(class_pairs(std::ssize(classes.order))),
        machines_(pairs_.size()),
        sigmoids_(options.probabilities ? pairs_.size() : 0),
        done_(pairs_.size()) {
    if (start == nullptr) return;
    start_place_.assign(static_cast<std::size_t>(gram.size()), -1);
    for (Index i = 0; i < std::ssize(start->rows); ++i) {
      if (start->rows[i] < gram.size()) start_place_[start->rows[i]] = i;
    }
  }

  /// A large pair gets all threads, and so does any pair behind a cache. The others run side by
  /// side.
  [[nodiscard]] DualFit<MarginFindings> train(ThreadTeam& team) {
    std::vector<Index> small;
    for (Index pair = 0; pair < std::ssize(pairs_); ++pair) {
      const auto [a, b] = pairs_[pair];
      const std::size_t size = classes_.members[a].size() + classes_.members[b].size();
      if (gram_.is_cheap() && std::ssize(pairs_) >= team.size() && size < 10000) {
        small.push_back(pair);
      } else {
        train_pair(pair, team);
      }
    }
    team.for_each(std::ssize(small), [&](Index i) {
      ThreadTeam alone(1);
      train_pair(small[i], alone);
    });
    DualFit<MarginFindings> result{.solution = merge()};
    result.findings.voting = {classes_.order, sorted_distinct(classes_.order),
                              std::move(sigmoids_)};
    for (const Machine& machine : machines_) result.findings.pair_reports.push_back(machine.report);
    return result;
  }

 private:
  static constexpr int calibration_folds = 5;

  [[nodiscard]] std::vector<Example> examples_of(Index pair) const {
    const auto [a, b] = pairs_[pair];
    std::vector<Example> examples;
    examples.reserve(classes_.members[a].size() + classes_.members[b].size());
    for (const auto& [own, other] : {std::pair{a, b}, {b, a}}) {
      for (Example example : classes_.members[own]) {
        example.target = own == a ? 1 : -1;
        example.weight *= classes_.class_weights[own];
        if (start_ != nullptr && start_place_[example.row] >= 0) {
          example.start =
              start_->coefficients(start_place_[example.row], column_against(own, other));
        }
        examples.push_back(example);
      }
    }
    return examples;
  }

  void train_pair(Index pair, ThreadTeam& team) {
    const std::vector<Example> examples = examples_of(pair);
    if constexpr (requires { options_.nu; }) check_nu(pair, examples);
    const double share = options_.probabilities ? 1.0 / (1 + calibration_folds) : 1.0;
    machines_[pair] =
        fit(examples, team, pair, 0, share, memory_ != nullptr ? memory_ + pair : nullptr);
    if (options_.probabilities) calibrate(pair, examples, team);
    advance(pair, 1, {.iterations = machines_[pair].report.iterations});
  }

  void check_nu(Index pair, std::span<const Example> examples) const {
    const double most = 2 * std::min(total_weight(examples, 1), total_weight(examples, -1)) /
                        total_weight(examples);
    if (options_.nu <= most * (1 + 1e-12)) return;
    throw InvalidParameter(
        "nu = ", options_.nu, " is infeasible for the classes ", classes_.order[pairs_[pair].first],
        " and ", classes_.order[pairs_[pair].second], ", whose sizes allow at most ", most);
  }

  /// One solve, which takes the pair's progress from `from` to `from + share`.
  Machine fit(std::span<const Example> examples, ThreadTeam& team, Index pair, double from,
              double share, DualProblem* memory = nullptr) {
    const auto observer = [&](const Progress& progress) {
      advance(pair, from + share * progress.fraction, progress);
      return monitor_.interruption();
    };
    const MachineTrainer<Scalar> trainer{gram_, solver_settings(options_), team, observer, memory};
    if constexpr (requires { options_.nu; }) {
      return trainer.nu_classification(examples, options_.nu);
    } else {
      return trainer.classification(examples, options_.c);
    }
  }

  void advance(Index pair, double fraction, const Progress& progress) {
    const std::scoped_lock lock(mutex_);
    total_done_ += std::max(0.0, fraction - done_[pair]) / static_cast<double>(pairs_.size());
    done_[pair] = std::max(done_[pair], fraction);
    monitor_.report(progress.iterations, progress.objective, std::min(1.0, total_done_));
  }

  /// Fits the sigmoid to decision values from cross-validation or, where a class has fewer rows
  /// than there are folds, to those of training.
  void calibrate(Index pair, std::vector<Example> examples, ThreadTeam& team) {
    Machine& whole = machines_[pair];
    const auto [a, b] = pairs_[pair];
    std::vector<int> sides;
    std::vector<Index> rows;
    for (std::size_t i = 0; i < examples.size(); ++i) {
      examples[i].start = whole.coefficients[i];
      sides.push_back(static_cast<int>(examples[i].target));
      rows.push_back(examples[i].row);
    }
    std::vector<double> values(examples.size());
    if (std::min(classes_.members[a].size(), classes_.members[b].size()) < calibration_folds) {
      values = values_at(whole, examples, rows, gram_, team);
    } else {
      const double share = 1.0 / (1 + calibration_folds);
      double from = 0;
      for (const Fold& fold : deal_folds(sides, calibration_folds, options_.seed)) {
        const std::vector<Example> part = take_rows(SampleView<Example>(examples), fold.train);
        const Machine machine = fit(part, team, pair, from += share, share);
        whole.report.status = std::max(whole.report.status, machine.report.status);
        const std::vector<double> held_out =
            values_at(machine, part, take_rows(SampleView<Index>(rows), fold.test), gram_, team);
        for (std::size_t i = 0; i < held_out.size(); ++i) values[fold.test[i]] = held_out[i];
      }
    }
    // Probabilities describe the data, so class weights do not enter them.
    for (Example& e : examples) e.weight /= classes_.class_weights[e.target > 0 ? a : b];
    sigmoids_[pair] = fit_sigmoid(examples, values);
  }

  /// Keeps each row once, if any pair uses it.
  [[nodiscard]] DualSolution merge() const {
    const Index count = std::ssize(classes_.order);
    DualSolution solution{.outputs = pair_outputs(count)};
    std::vector<double> coefficients;
    std::vector<double> of_row(static_cast<std::size_t>(count - 1));
    for (Index own = 0; own < count; ++own) {
      const std::size_t earlier = solution.rows.size();
      for (std::size_t i = 0; i < classes_.members[own].size(); ++i) {
        for (Index column = 0; column < count - 1; ++column) {
          const Index pair = solution.outputs[own * (count - 1) + column];
          const Index first = pairs_[pair].first;
          of_row[column] =
              machines_[pair].coefficients[first == own ? i : classes_.members[first].size() + i];
        }
        if (std::all_of(of_row.begin(), of_row.end(), [](double c) { return c == 0; })) continue;
        solution.rows.push_back(classes_.members[own][i].row);
        coefficients.insert(coefficients.end(), of_row.begin(), of_row.end());
      }
      solution.group_sizes.push_back(static_cast<Index>(solution.rows.size() - earlier));
    }
    solution.coefficients = Eigen::Map<const RowMatrix<double>>(
        coefficients.data(), std::ssize(solution.rows), count - 1);
    for (const Machine& machine : machines_) solution.intercepts.push_back(machine.intercept);
    return solution;
  }

  const GramSource<Scalar>& gram_;
  const ClassMembers& classes_;
  const Options& options_;
  const Monitor& monitor_;
  const DualSolution* start_;
  DualProblem* memory_;
  std::vector<Index> start_place_;
  std::vector<std::pair<Index, Index>> pairs_;
  std::vector<Machine> machines_;
  std::vector<Sigmoid> sigmoids_;
  std::mutex mutex_;
  std::vector<double> done_;
  double total_done_ = 0;
};

}  // namespace kmlp::detail
