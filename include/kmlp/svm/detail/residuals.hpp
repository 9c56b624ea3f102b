#pragma once
#include <algorithm>
#include <cmath>
#include <kmlp/detail/gram/source.hpp>
#include <kmlp/detail/util/random.hpp>
#include <kmlp/svm/detail/problem.hpp>
#include <kmlp/svm/detail/solver_monitor.hpp>
#include <memory>
#include <utility>
#include <vector>

namespace kmlp::detail {

/// Keeps the residuals F = y - Kc, which are the negative gradient, up to date for the active
/// variables while c changes.
///
/// Shrinking makes variables inactive, and notes c at that time. Reconstructing their residuals
/// then costs only the net change of c since, so it never takes more kernel values than keeping
/// them active would have. This takes the place of LIBSVM's G bar.
///
/// The monitor may stop any product with K. The active residuals then still belong to c.
template <class Scalar>
class Residuals {
 public:
  Residuals(const GramSource<Scalar>& gram, std::vector<Variable>& variables, ThreadTeam& team,
            SolverMonitor& monitor)
      : gram_(gram),
        variables_(variables),
        team_(team),
        monitor_(monitor),
        values_(variables.size()) {}

  /// The active variables, in rising order.
  [[nodiscard]] const std::vector<Index>& active() const { return active_; }
  [[nodiscard]] bool all_active() const { return active_.size() == variables_.size(); }
  [[nodiscard]] double operator[](Index variable) const { return values_[variable]; }
  /// The root of the sum of all squared changes of c, to which rounding errors are proportional.
  [[nodiscard]] double path_length() const { return std::sqrt(squared_path_); }

  /// Computes all residuals from nothing, when no variable is inactive. If it is stopped, they stay
  /// as they were, and it returns false.
  bool recompute() {
    activate(first_indices(std::ssize(variables_)));
    Snapshot zero;
    std::vector<double> fresh;
    for (const Index i : active_) {
      fresh.push_back(variables_[i].target);
      zero.emplace_back(i, 0.0);
    }
    columns_ = columns_of(active_);
    if (!apply(zero, active_, *columns_, fresh)) return false;
    values_ = std::move(fresh);
    squared_path_ = squared_change(zero);
    return true;
  }

  /// Computes the residuals of the `chosen` variables from nothing. Returns the largest correction,
  /// or 0 if it is stopped.
  double recompute(const std::vector<Index>& chosen) {
    Snapshot zero;
    for (Index i = 0; i < std::ssize(variables_); ++i) zero.emplace_back(i, 0.0);
    std::vector<double> fresh = values_;
    for (const Index i : chosen) fresh[i] = variables_[i].target;
    if (!apply(zero, chosen, *columns_of(chosen), fresh)) return 0;
    double largest = 0;
    for (const Index i : chosen) largest = std::max(largest, std::abs(fresh[i] - values_[i]));
    values_ = std::move(fresh);
    return largest;
  }

  /// Takes over Kc from an earlier solve.
  void adopt(const std::vector<double>& products, double path_length) {
    activate(first_indices(std::ssize(variables_)));
    for (const Index i : active_) values_[i] = variables_[i].target - products[i];
    squared_path_ = path_length * path_length;
  }

  /// Kc. All variables must be active.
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

  [[nodiscard]] bool has_changed(const Snapshot& before) const {
    return std::any_of(before.begin(), before.end(), [this](const auto& old) {
      return variables_[old.first].value != old.second;
    });
  }

  /// F -= K (c - c before), for the active variables. If it is stopped, c returns to `before`.
  void update(const Snapshot& before) {
    if (!has_changed(before)) return;
    if (!columns_) columns_ = columns_of(active_);
    if (apply(before, active_, *columns_, values_)) {
      squared_path_ += squared_change(before);
    } else {
      for (const auto& [i, old_value] : before) variables_[i].value = old_value;
    }
  }

  /// The same, given `products` = K (c - c before) at the active variables.
  void update(const Snapshot& before, const std::vector<double>& products) {
    subtract(products, active_, values_);
    squared_path_ += squared_change(before);
  }

  /// F = y - factor (y - F), after all of c was multiplied by `factor`.
  void scale(double factor) {
    for (const Index i : active_) {
      values_[i] = variables_[i].target - factor * (variables_[i].target - values_[i]);
    }
    squared_path_ *= factor * factor;
  }

  /// `kept` and `settled` together are the active variables.
  void shrink(std::vector<Index> kept, std::vector<Index> settled) {
    inactive_.push_back({std::move(settled), snapshot(kept)});
    activate(std::move(kept));
  }

  /// Reconstructs the residuals of the inactive variables, and makes them active unless it is
  /// stopped.
  void unshrink() {
    if (all_active()) return;
    for (; !inactive_.empty(); inactive_.pop_back()) {
      const ShrunkBatch& batch = inactive_.back();
      if (!monitor_.goes_on()) return;
      if (!has_changed(batch.active_then)) continue;
      if (!apply(batch.active_then, batch.variables, *columns_of(batch.variables), values_)) return;
    }
    activate(first_indices(std::ssize(variables_)));
  }

 private:
  /// The variables that one call of `shrink` made inactive.
  struct ShrunkBatch {
    std::vector<Index> variables;
    Snapshot active_then;  ///< The variables that stayed active, which alone can have changed.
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

  /// |c - c before|^2
  [[nodiscard]] double squared_change(const Snapshot& before) const {
    double sum = 0;
    for (const auto& [i, old_value] : before) {
      const double change = variables_[i].value - old_value;
      sum += change * change;
    }
    return sum;
  }

  /// F -= K (c - c before) for the variables `updated`, whose `columns` these are. If it is
  /// stopped, it changes nothing and returns false.
  bool apply(const Snapshot& before, const std::vector<Index>& updated,
             const GramColumns<Scalar>& columns, std::vector<double>& residuals) {
    std::vector<Index> rows;
    std::vector<Scalar> changes;
    for (const auto& [i, old_value] : before) {
      const double change = variables_[i].value - old_value;
      if (change == 0) continue;
      rows.push_back(variables_[i].row);
      changes.push_back(static_cast<Scalar>(change));
    }
    if (rows.empty()) return true;
    sums_.assign(static_cast<std::size_t>(columns.padded_size()), 0.0);
    if (!monitor_.add_rows<Scalar>(gram_, columns, rows, changes, sums_.data(), team_))
      return false;
    subtract(sums_, updated, residuals);
    return true;
  }

  static void subtract(const std::vector<double>& products, const std::vector<Index>& updated,
                       std::vector<double>& residuals) {
    if (!all_finite(products.data(), std::ssize(updated))) throw_kernel_overflow();
    for (std::size_t k = 0; k < updated.size(); ++k) residuals[updated[k]] -= products[k];
  }

  const GramSource<Scalar>& gram_;
  std::vector<Variable>& variables_;
  ThreadTeam& team_;
  SolverMonitor& monitor_;
  std::vector<double> values_;
  std::vector<Index> active_;
  std::unique_ptr<GramColumns<Scalar>> columns_;
  std::vector<ShrunkBatch> inactive_;
  std::vector<double> sums_;
  double squared_path_ = 0;
};

}  // namespace kmlp::detail
