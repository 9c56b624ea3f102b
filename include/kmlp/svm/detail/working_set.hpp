#pragma once
#include <algorithm>
#include <array>
#include <cmath>
#include <kmlp/detail/gram/source.hpp>
#include <kmlp/detail/simd/dispatch.hpp>
#include <kmlp/detail/util/finite.hpp>
#include <kmlp/svm/detail/problem.hpp>
#include <kmlp/svm/detail/scans.hpp>
#include <kmlp/svm/detail/solver_monitor.hpp>
#include <limits>
#include <memory>
#include <span>
#include <vector>

namespace kmlp::detail {

/// A variable of the working set.
struct Member {
  Variable* variable;
  double residual;  ///< F_t - (m + M) / 2. A shift of all residuals of a group changes no step.
};

/// Sequential minimal optimisation (SMO) on about a thousand variables, few enough to stay in the
/// processor's cache, while all others are held fixed. `solve` is LIBSVM's algorithm, in the
/// notation of problem.hpp. A row of the kernel matrix is computed when a step first needs it.
template <class Scalar>
class WorkingSet {
 public:
  /// `kernel_size` is the largest |K_tt|.
  WorkingSet(const GramSource<Scalar>& gram, ThreadTeam& team, SolverMonitor& monitor,
             double epsilon, double kernel_size)
      : gram_(gram),
        team_(team),
        monitor_(monitor),
        epsilon_(epsilon),
        tau_(static_cast<Scalar>(kernel_size) * std::numeric_limits<Scalar>::epsilon()) {}

  /// Takes steps until m - M among the members is below `goal`, and returns their number.
  /// `violation` is m - M of the whole problem.
  Index solve(std::span<const Member> members, double violation, double goal, Index max_steps) {
    arrange(members, violation);
    std::array<Scalar, max_groups> m{};
    Scalar last_step = 0;
    const Scalar* row_i = set_.diagonal;  // Any finite row serves for a step of 0.
    const Scalar* row_j = row_i;
    for (Index steps = 0; steps < max_steps; ++steps) {
      if (monitor_.stop()) return steps;

      // 1. F_t -= d (K_it - K_jt) for the last step. The same pass finds i = arg max up_t.
      for (int g = 0; g < groups_; ++g)
        m[g] = tuned<update_and_select_i<Scalar>>(set_, starts_[g], starts_[g + 1], last_step,
                                                  row_i, row_j);

      // 2. Stop if m - M < goal. Otherwise j = arg max b_it^2 / a_it over the violating pairs.
      const auto [i, j] = select_pair(m, static_cast<Scalar>(goal / unit_));
      if (i == j || variables_[i] == nullptr || variables_[j] == nullptr) return steps;
      row_i = row(i);
      row_j = row(j);
      Variable& c_i = *variables_[i];
      Variable& c_j = *variables_[j];

      // 3. Moving to c_i + d and c_j - d changes f by a d^2 / 2 - b d, which is least at d = b / a.
      //    b = up_i - low_j
      const double b = up(i) - low(j);
      if (!is_greater(b, 0)) return steps;
      //    a = K_ii + K_jj - 2 K_ij, and at least tau
      const double a = std::max(tau_, set_.diagonal[i] + set_.diagonal[j] - 2 * row_i[j]);

      // 4. Clip: d = min(b / a, the distance of c_i to its bound, that of c_j).
      const double bound_i = c_i.limit_above(epsilon_);
      const double bound_j = c_j.limit_below(epsilon_);
      const double distance_i = bound_i - c_i.value;
      const double distance_j = c_j.value - bound_j;
      const double d = std::min({b * unit_ / a, distance_i, distance_j});

      // 5. c_i += d and c_j -= d. Either may thereby enter or leave I_up and I_low.
      const double reach = d * (1 + bound_tolerance);
      c_i.value = distance_i <= reach ? bound_i : c_i.value + d;
      c_j.value = distance_j <= reach ? bound_j : c_j.value - d;
      update_offsets(i);
      update_offsets(j);
      ++steps_on_block_;
      last_step = std::max(static_cast<Scalar>(d / unit_), std::numeric_limits<Scalar>::min());
    }
    return max_steps;
  }

  /// K (c - c before the last `solve`) at each member, from the rows that the steps have used.
  [[nodiscard]] std::vector<double> kernel_times_change() const {
    std::vector<const Scalar*> rows;
    std::vector<Scalar> changes;
    for (Index t = 0; t < size_; ++t) {
      if (variables_[t] == nullptr || variables_[t]->value == start_values_[t]) continue;
      rows.push_back(kernel_rows_[t]);
      changes.push_back(static_cast<Scalar>(variables_[t]->value - start_values_[t]));
    }
    // Few rows at a time are summed in `Scalar`, and those sums in double.
    constexpr Index together = 16;
    std::vector<double> sums(static_cast<std::size_t>(columns_->padded_size()));
    for (Index first = 0; first < std::ssize(rows); first += together) {
      const Index count = std::min(together, std::ssize(rows) - first);
      tuned<add_scattered_rows<Scalar>>(std::span(changes).subspan(first, count), &rows[first],
                                        std::ssize(sums), sums.data());
    }
    std::vector<double> of_members;
    of_members.reserve(sums.size());
    for (Index t = 0; t < size_; ++t) {
      if (variables_[t] != nullptr) of_members.push_back(sums[t]);
    }
    return of_members;
  }

  /// Other members would need their kernel rows anew. That pays only once the steps on these
  /// members have cost as much as their rows, and a row costs as much as several steps.
  [[nodiscard]] bool is_worth_keeping() const {
    constexpr Index steps_per_row = 8;
    return steps_on_block_ < steps_per_row * std::count(is_used_.begin(), is_used_.end(), 1);
  }

 private:
  /// Stands for an infinite offset, whose bits could not carry a tag. A few can be added without
  /// overflow.
  static constexpr Scalar excluded = std::numeric_limits<Scalar>::max() / 8;

  /// With a slow kernel a round is long, so the monitor is also asked after so many new rows.
  static constexpr Index rows_between_checks = 128;

  [[nodiscard]] Scalar up(Index t) const { return set_.residual[t] + set_.up_offset[t]; }
  [[nodiscard]] Scalar low(Index t) const { return set_.residual[t] + set_.low_offset[t]; }

  /// `m` is tagged with each group's i. Returns the pair (i, j) of the group in which f falls most,
  /// or twice the same variable if m - M is below `goal` in all.
  std::pair<Index, Index> select_pair(const std::array<Scalar, max_groups>& m, Scalar goal) {
    std::pair<Index, Index> pair;
    Scalar largest_decrease = 0;
    for (int g = 0; g < groups_; ++g) {
      if (!(m[g] > -excluded / 2)) continue;  // I_up is empty.
      const Index i = first_index(g, m[g]);
      const SecondIndex<Scalar> j =
          tuned<select_j<Scalar>>(set_, starts_[g], starts_[g + 1], i, row(i), tau_);
      if (!(j.violation >= goal && j.decrease > largest_decrease)) continue;
      largest_decrease = j.decrease;
      pair = {i, tag_of(j.decrease)};
    }
    return pair;
  }

  /// The i of group `g`, from its tagged `m`. A tagged 0 is a subnormal number, and loses its tag
  /// in a program that flushes those to zero, as one linked with -ffast-math does.
  [[nodiscard]] Index first_index(int g, Scalar m) const {
    if (magnitude_bits(m) != 0) return tag_of(m);
    Index i = starts_[g];
    for (Index t = i + 1; t < starts_[g + 1]; ++t) i = up(t) > up(i) ? t : i;
    return i;
  }

  [[nodiscard]] Scalar in_units(double value) const {
    if (std::abs(value) >= unbounded) return value > 0 ? excluded : -excluded;
    return static_cast<Scalar>(std::clamp<double>(value / unit_, -excluded, excluded));
  }

  void update_offsets(Index t) {
    set_.up_offset[t] = in_units(variables_[t]->up_offset(epsilon_) + edges_[t]);
    set_.low_offset[t] = in_units(variables_[t]->low_offset(epsilon_) + edges_[t]);
  }

  /// Fills the `ScanArrays` with the members, group by group.
  void arrange(std::span<const Member> members, double violation) {
    unit_ = violation;
    std::vector<const Member*> slots;  // Null for padding.
    groups_ = 0;
    for (int group = 0; group < max_groups; ++group) {
      for (const Member& member : members) {
        if (member.variable->group == group) slots.push_back(&member);
      }
      slots.resize(static_cast<std::size_t>(round_up(std::ssize(slots), scan_width<Scalar>)));
      if (std::ssize(slots) > starts_[groups_]) starts_[++groups_] = std::ssize(slots);
    }
    size_ = std::ssize(slots);
    Scalar* first = reserve(arrays_, ScanArrays<Scalar>::count * size_);
    set_ = {first, first + size_, first + 2 * size_, first + 3 * size_, first + 4 * size_};
    variables_.assign(slots.size(), nullptr);
    start_values_.resize(slots.size());
    edges_.resize(slots.size());
    std::vector<Index> rows(slots.size(), members[0].variable->row);
    for (Index t = 0; t < size_; ++t) {
      set_.tags[t] = std::bit_cast<Scalar>(static_cast<BitsOf<Scalar>>(t));
      if (slots[t] == nullptr) {
        set_.residual[t] = set_.diagonal[t] = 0;
        set_.up_offset[t] = -excluded;
        set_.low_offset[t] = excluded;
        continue;
      }
      variables_[t] = slots[t]->variable;
      start_values_[t] = variables_[t]->value;
      rows[t] = variables_[t]->row;
      edges_[t] = slots[t]->residual > 0 ? epsilon_ : -epsilon_;
      set_.residual[t] = in_units(slots[t]->residual - edges_[t]);
      set_.diagonal[t] = gram_.diagonal(rows[t]);
      update_offsets(t);
    }
    if (rows != rows_) start_kernel_block(std::move(rows));
  }

  /// Room for `size` numbers, aligned for the tuned loops. The old contents may be lost.
  static Scalar* reserve(ColumnVector<Scalar>& storage, Index size) {
    if (storage.size() < size) {
      storage = ColumnVector<Scalar>();
      storage = ColumnVector<Scalar>(size);
    }
    return storage.data();
  }

  /// Forgets the kernel values of the last working set.
  void start_kernel_block(std::vector<Index> rows) {
    const bool most_were_used =
        2 * std::count(is_used_.begin(), is_used_.end(), 1) > std::ssize(is_used_);
    rows_ = std::move(rows);
    columns_ = gram_.columns(rows_);
    next_free_row_ = reserve(kernel_block_, size_ * columns_->padded_size());
    kernel_rows_.assign(rows_.size(), nullptr);
    is_used_.assign(rows_.size(), 0);
    steps_on_block_ = 0;
    if (most_were_used && gram_.is_cheap()) compute_all_rows();
  }

  /// Steps ask for rows one at a time, on one thread. All threads can share the whole block.
  void compute_all_rows() {
    const Index width = columns_->padded_size();
    for (Index t = 0; t < size_; ++t) kernel_rows_[t] = next_free_row_ + t * width;
    team_.for_each_range(size_, tile_rows, [&](Index first, Index last) {
      columns_->values(Rows(rows_).subspan(first, last - first), 0, width, kernel_rows_[first],
                       width);
    });
  }

  /// K_tu for all members u.
  const Scalar* row(Index t) {
    if (kernel_rows_[t] == nullptr) compute_rows(t);
    is_used_[t] = 1;
    return kernel_rows_[t];
  }

  /// Computes row t and, if more rows come almost free, those that the next steps may need.
  void compute_rows(Index t) {
    Scalar* out = next_free_row_;
    wanted_.clear();
    const Index most = columns_->is_at_hand(rows_[t]) ? 1 : columns_->rows_at_once();
    for (Index next = t; next >= 0;) {
      kernel_rows_[next] = next_free_row_;
      next_free_row_ += columns_->padded_size();
      wanted_.push_back(rows_[next]);
      next = std::ssize(wanted_) < most ? worst_violator_without_row() : -1;
    }
    columns_->whole_rows(wanted_, out, team_);
    unchecked_rows_ += std::ssize(wanted_);
    if (unchecked_rows_ < rows_between_checks) return;
    unchecked_rows_ = 0;
    monitor_.goes_on();
  }

  /// The member whose up_t is furthest above (m + M) / 2, or whose low_t is furthest below it. -1
  /// if there is none.
  [[nodiscard]] Index worst_violator_without_row() const {
    Index worst = -1;
    Scalar largest = 0;
    for (Index t = 0; t < size_; ++t) {
      const Scalar violation = std::max(up(t), -low(t));
      if (!(violation > largest) || kernel_rows_[t] != nullptr) continue;
      if (columns_->is_at_hand(rows_[t])) continue;
      largest = violation;
      worst = t;
    }
    return worst;
  }

  const GramSource<Scalar>& gram_;
  ThreadTeam& team_;
  SolverMonitor& monitor_;
  double epsilon_;
  /// The papers' tau, which replaces a curvature that is not positive, as with an indefinite
  /// kernel. LIBSVM fixes it at 1e-12. Here it is the rounding error of a kernel value.
  Scalar tau_;

  /// Residuals and offsets are held in multiples of this, the violation when `solve` began, so that
  /// the precision of `Scalar` is spent on the differences that matter.
  double unit_ = 1;
  int groups_ = 0;
  std::array<Index, max_groups + 1> starts_{};  ///< Where each group starts, and the last ends.
  Index size_ = 0;                              ///< With the padding.
  ColumnVector<Scalar> arrays_;                 ///< The memory of `set_`.
  ScanArrays<Scalar> set_;
  std::vector<Variable*> variables_;  ///< Null for padding.
  std::vector<double> start_values_;  ///< Theirs, when `solve` began.
  /// In regression, each residual is held as its distance from the nearer edge of the tube.
  /// Otherwise it would cancel against an offset of epsilon, and float would lose a small
  /// violation.
  std::vector<double> edges_;

  std::vector<Index> rows_;  ///< Each member's row in the whole kernel matrix.
  std::unique_ptr<GramColumns<Scalar>> columns_;
  ColumnVector<Scalar> kernel_block_;  ///< The rows so far, in the order of their computation.
  Scalar* next_free_row_ = nullptr;
  std::vector<Scalar*> kernel_rows_;  ///< Each member's row in the block, or null.
  std::vector<char> is_used_;         ///< Whether a step has asked for that row.
  Index steps_on_block_ = 0;
  std::vector<Index> wanted_;
  Index unchecked_rows_ = 0;
};

}  // namespace kmlp::detail
