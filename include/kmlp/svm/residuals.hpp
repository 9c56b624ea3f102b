#pragma once
#include <cmath>
#include <kmlp/core/random.hpp>
#include <kmlp/gram/source.hpp>
#include <kmlp/svm/problem.hpp>
#include <memory>
#include <utility>
#include <vector>

namespace kmlp::detail {

/// Keeps F = y - Kc up to date for the active variables, while c changes.
///
/// Shrinking sets variables aside together with a note of c at that time. Restoring them costs only
/// the net change since, so it never takes more kernel values than keeping them would have.
template <class Scalar>
class Residuals {
 public:
  Residuals(const GramSource<Scalar>& gram, const std::vector<Variable>& variables,
            ThreadTeam& team)
      : gram_(gram), variables_(variables), team_(team), values_(variables.size()) {}

  /// The active variables, in rising order.
  [[nodiscard]] const std::vector<Index>& active() const { return active_; }
  [[nodiscard]] bool is_whole() const { return active_.size() == variables_.size(); }
  [[nodiscard]] double operator[](Index variable) const { return values_[variable]; }
  /// The root of the sum of all squared changes of c, to which rounding errors are proportional.
  [[nodiscard]] double path_length() const { return std::sqrt(squared_path_); }

  /// Computes all residuals from nothing.
  void recompute() {
    set_aside_.clear();
    squared_path_ = 0;
    activate(first_indices(std::ssize(variables_)));
    Snapshot zero;
    for (const Index i : active_) {
      values_[i] = variables_[i].target;
      zero.emplace_back(i, 0.0);
    }
    catch_up(zero);
  }

  /// Takes over Kc from an earlier solve.
  void adopt(const std::vector<double>& products, double path_length) {
    activate(first_indices(std::ssize(variables_)));
    for (const Index i : active_) values_[i] = variables_[i].target - products[i];
    squared_path_ = path_length * path_length;
  }

  /// Kc. No variable may be set aside.
  [[nodiscard]] std::vector<double> products() const {
    std::vector<double> result;
    result.reserve(active_.size());
    for (const Index i : active_) result.push_back(variables_[i].target - values_[i]);
    return result;
  }

  /// Values of c, each with the number of its variable.
  using Snapshot = std::vector<std::pair<Index, double>>;

  [[nodiscard]] Snapshot snapshot(const std::vector<Index>& chosen) const {
    Snapshot values;
    values.reserve(chosen.size());
    for (const Index i : chosen) values.emplace_back(i, variables_[i].value);
    return values;
  }

  /// Applies to the active variables what has changed since `before`.
  void catch_up(const Snapshot& before) {
    if (!columns_) columns_ = columns_of(active_);
    squared_path_ += apply(before, active_, *columns_);
  }

  /// Follows a multiplication of all of c by `factor`.
  void scale(double factor) {
    for (const Index i : active_) {
      values_[i] = variables_[i].target - factor * (variables_[i].target - values_[i]);
    }
    squared_path_ *= factor * factor;
  }

  /// `kept` and `idle` together are the active variables.
  void shrink(std::vector<Index> kept, std::vector<Index> idle) {
    set_aside_.push_back({std::move(idle), snapshot(kept)});
    activate(std::move(kept));
  }

  void restore() {
    if (is_whole()) return;
    activate(first_indices(std::ssize(variables_)));
    for (const Batch& batch : set_aside_) apply(batch.then, batch.idle, *columns_of(batch.idle));
    set_aside_.clear();
  }

 private:
  struct Batch {
    std::vector<Index> idle;
    Snapshot then;
  };

  void activate(std::vector<Index> chosen) {
    active_ = std::move(chosen);
    columns_.reset();
  }

  [[nodiscard]] std::unique_ptr<GramColumns<Scalar>> columns_of(
      const std::vector<Index>& chosen) const {
    std::vector<Index> rows;
    rows.reserve(chosen.size());
    for (const Index i : chosen) rows.push_back(variables_[i].row);
    return gram_.columns(rows);
  }

  /// Returns the sum of the squared changes.
  double apply(const Snapshot& before, const std::vector<Index>& targets,
               const GramColumns<Scalar>& columns) {
    std::vector<Index> rows;
    std::vector<Scalar> changes;
    double squared = 0;
    for (const auto& [i, old_value] : before) {
      const double change = variables_[i].value - old_value;
      if (change == 0) continue;
      rows.push_back(variables_[i].row);
      changes.push_back(static_cast<Scalar>(change));
      squared += change * change;
    }
    if (rows.empty()) return 0;
    sums_.assign(static_cast<std::size_t>(columns.padded_size()), 0.0);
    columns.add_rows(rows, changes, sums_.data(), team_);
    if (!all_finite(sums_.data(), columns.size())) throw_kernel_overflow();
    for (std::size_t k = 0; k < targets.size(); ++k) values_[targets[k]] -= sums_[k];
    return squared;
  }

  const GramSource<Scalar>& gram_;
  const std::vector<Variable>& variables_;
  ThreadTeam& team_;
  std::vector<double> values_;
  std::vector<Index> active_;
  std::unique_ptr<GramColumns<Scalar>> columns_;
  std::vector<Batch> set_aside_;
  std::vector<double> sums_;
  double squared_path_ = 0;
};

}  // namespace kmlp::detail
