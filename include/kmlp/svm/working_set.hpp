#pragma once
#include <algorithm>
#include <array>
#include <kmlp/gram/source.hpp>
#include <kmlp/svm/problem.hpp>
#include <kmlp/svm/scans.hpp>
#include <memory>
#include <span>
#include <vector>

namespace kmlp::detail {

/// A variable of the working set, with its residual measured from the middle of its group's gap.
struct Member {
  Variable* variable;
  double residual;
};

/// Sequential minimal optimisation on some hundred variables, small enough to stay in the
/// processor's cache. A row of their kernel matrix is computed when a step first needs it.
template <class Scalar>
class WorkingSet {
 public:
  WorkingSet(const GramSource<Scalar>& gram, ThreadTeam& team, double epsilon, double kernel_size)
      : gram_(gram),
        team_(team),
        epsilon_(epsilon),
        least_curvature_(static_cast<Scalar>(kernel_size) *
                         std::numeric_limits<Scalar>::epsilon()) {}

  /// Moves the members until their gap, now `gap`, is below `goal`. Returns the number of steps.
  Index solve(std::span<const Member> members, double gap, double goal, Index max_steps) {
    arrange(members, gap);
    std::array<Scalar, max_groups> risers{};
    const Scalar* row_i = arrays_.data() + 3 * size_;  // any finite row serves the step of 0
    const Scalar* row_j = row_i;
    Scalar step = 0;
    for (Index steps = 0; steps < max_steps; ++steps) {
      for (int g = 0; g < groups_; ++g) {
        risers[g] = step_and_find_riser(view(), bounds_[g], bounds_[g + 1], step, row_i, row_j);
      }
      const auto [i, j] = choose_pair(risers, static_cast<Scalar>(goal / unit_));
      if (i == j) return steps;
      row_i = row(i);
      row_j = row(j);
      step = take_step(i, j, row_i[j]);
      if (step == 0) return steps;
    }
    return max_steps;
  }

 private:
  /// Stands for an infinite offset, whose bits could not carry a tag.
  static constexpr Scalar blocked = std::numeric_limits<Scalar>::max() / 8;

  [[nodiscard]] ScanArrays<Scalar> view() {
    Scalar* first = arrays_.data();
    return {first, first + size_, first + 2 * size_, first + 3 * size_, first + 4 * size_};
  }

  /// Lays the members out group by group. Residuals are kept in units of the gap, so that the
  /// precision of `Scalar` is spent on the differences that matter.
  void arrange(std::span<const Member> members, double gap) {
    unit_ = gap;
    std::vector<const Member*> slots;
    groups_ = 0;
    for (int group = 0; group < max_groups; ++group) {
      for (const Member& member : members) {
        if (member.variable->group == group) slots.push_back(&member);
      }
      slots.resize(static_cast<std::size_t>(round_up(std::ssize(slots), 2 * pack_size<Scalar>)));
      if (std::ssize(slots) > bounds_[groups_]) bounds_[++groups_] = std::ssize(slots);
    }
    size_ = std::ssize(slots);
    arrays_.setZero(5, size_);
    variables_.assign(slots.size(), nullptr);
    std::vector<Index> rows(slots.size(), members[0].variable->row);
    for (Index k = 0; k < size_; ++k) {
      arrays_(1, k) = -blocked;
      arrays_(2, k) = blocked;
      arrays_(4, k) = std::bit_cast<Scalar>(static_cast<BitsOf<Scalar>>(k));
      if (slots[k] == nullptr) continue;
      variables_[k] = slots[k]->variable;
      rows[k] = variables_[k]->row;
      arrays_(0, k) = in_units(slots[k]->residual);
      arrays_(3, k) = gram_.diagonal(rows[k]);
      refresh_offsets(k);
    }
    if (rows == rows_) return;  // the rows that are there still hold
    rows_ = std::move(rows);
    columns_ = gram_.columns(rows_);
    stride_ = columns_->padded_size();
    if (block_.size() < size_ * stride_) block_.resize(size_ * stride_);
    place_.assign(slots.size(), nullptr);
    filled_ = 0;
  }

  [[nodiscard]] Scalar in_units(double value) const {
    return static_cast<Scalar>(std::clamp<double>(value / unit_, -blocked, blocked));
  }

  void refresh_offsets(Index k) {
    arrays_(1, k) = in_units(variables_[k]->rise(epsilon_));
    arrays_(2, k) = in_units(variables_[k]->fall(epsilon_));
  }

  const Scalar* row(Index k) {
    if (place_[k] == nullptr) fill_rows(k);
    return place_[k];
  }

  /// Computes row k and, if they come almost free, those of the worst violators that lack theirs.
  void fill_rows(Index k) {
    Scalar* out = block_.data() + stride_ * filled_;
    wanted_.clear();
    const auto want = [&](Index member) {
      place_[member] = block_.data() + stride_ * filled_++;
      wanted_.push_back(rows_[member]);
    };
    want(k);
    while (std::ssize(wanted_) < columns_->rows_at_once()) {
      const Index next = worst_without_row();
      if (next < 0) break;
      want(next);
    }
    columns_->whole_rows(wanted_, out, team_);
  }

  /// -1 if none of them could move towards the middle of the gap.
  [[nodiscard]] Index worst_without_row() const {
    Index worst = -1;
    Scalar most = 0;
    for (Index k = 0; k < size_; ++k) {
      const Scalar violation =
          std::max(arrays_(0, k) + arrays_(1, k), -arrays_(0, k) - arrays_(2, k));
      if (!(violation > most) || place_[k] != nullptr) continue;
      most = violation;
      worst = k;
    }
    return worst;
  }

  /// The best pair of any group, or twice the same variable if no gap reaches `goal`.
  std::pair<Index, Index> choose_pair(const std::array<Scalar, max_groups>& risers, Scalar goal) {
    std::pair<Index, Index> pair;
    Scalar best = 0;
    for (int g = 0; g < groups_; ++g) {
      if (!(risers[g] > -blocked / 2)) continue;
      const Index i = tag_of(risers[g]);
      const Partner<Scalar> partner =
          find_partner(view(), bounds_[g], bounds_[g + 1], i, row(i), least_curvature_);
      if (!(partner.gap >= goal && partner.score > best)) continue;
      best = partner.score;
      pair = {i, tag_of(partner.score)};
    }
    return pair;
  }

  /// Raises i and lowers j as far as pays. Returns the step in units of the gap.
  Scalar take_step(Index i, Index j, Scalar k_ij) {
    if (variables_[i] == nullptr || variables_[j] == nullptr) return 0;
    Variable& riser = *variables_[i];
    Variable& faller = *variables_[j];
    const double slope = (arrays_(0, i) + arrays_(1, i)) - (arrays_(0, j) + arrays_(2, j));
    if (!(slope > 0)) return 0;
    const double curvature = std::max(least_curvature_, arrays_(3, i) + arrays_(3, j) - 2 * k_ij);
    const double ceiling = riser.ceiling(epsilon_);
    const double floor = faller.floor(epsilon_);
    const double headroom = ceiling - riser.value;
    const double legroom = faller.value - floor;
    const double step = std::min({slope * unit_ / curvature, headroom, legroom});
    // A variable within rounding of its limit lands on it, or it would count as free.
    const double reach = step * (1 + 0x1p-46);
    riser.value = headroom <= reach ? ceiling : riser.value + step;
    faller.value = legroom <= reach ? floor : faller.value - step;
    refresh_offsets(i);
    refresh_offsets(j);
    return std::max(static_cast<Scalar>(step / unit_), std::numeric_limits<Scalar>::min());
  }

  const GramSource<Scalar>& gram_;
  ThreadTeam& team_;
  double epsilon_;
  Scalar least_curvature_;  ///< Stands in where an indefinite kernel has none.
  double unit_ = 1;
  int groups_ = 0;
  std::array<Index, max_groups + 1> bounds_{};
  Index size_ = 0;
  RowMatrix<Scalar> arrays_;  ///< The rows of `ScanArrays`.
  std::vector<Variable*> variables_;
  std::vector<Index> rows_;
  std::vector<Index> wanted_;
  std::unique_ptr<GramColumns<Scalar>> columns_;
  ColumnVector<Scalar> block_;
  Index stride_ = 0;
  Index filled_ = 0;
  std::vector<Scalar*> place_;
};

}  // namespace kmlp::detail
