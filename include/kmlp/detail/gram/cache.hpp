#pragma once
#include <algorithm>
#include <kmlp/detail/gram/source.hpp>
#include <kmlp/detail/util/small_buffer.hpp>
#include <list>
#include <memory>
#include <unordered_map>
#include <utility>
#include <vector>

namespace kmlp::detail {

/// Keeps the values of a costly Gram source that were used last, within a budget of memory. Results
/// do not depend on that budget. One solver at a time may use it.
///
/// The columns may come in groups, and what is kept is a segment: one row's values against one
/// group. With a group for each class, a pair of classes computes no other columns, and a row's
/// segment against its own class serves all pairs.
template <class Scalar>
class CachedGram final : public GramSource<Scalar> {
 public:
  /// `group_of` has a number from 0 for each column, or is empty. Whatever the budget is, the cache
  /// holds one tile of rows. It allocates a segment only when that is first needed.
  CachedGram(const GramSource<Scalar>& source, double megabytes, std::span<const int> group_of = {})
      : source_(source), budget_(megabytes * 0x1p20 / sizeof(Scalar)) {
    for (Index col = 0; col < source.size(); ++col) {
      const int group = group_of.empty() ? 0 : group_of[col];
      if (group >= std::ssize(groups_)) groups_.resize(static_cast<std::size_t>(group) + 1);
      places_.push_back({group, static_cast<int>(groups_[group].members.size())});
      groups_[group].members.push_back(col);
    }
  }

  [[nodiscard]] Index size() const override { return source_.size(); }
  [[nodiscard]] Scalar diagonal(Index row) const override { return source_.diagonal(row); }
  [[nodiscard]] bool is_cheap() const override { return false; }
  [[nodiscard]] std::unique_ptr<GramColumns<Scalar>> columns(Rows chosen) const override {
    return std::make_unique<Columns>(*this, chosen);
  }
  [[nodiscard]] Index segments_held() const { return std::ssize(segments_); }

 private:
  struct Group {
    std::vector<Index> members;
    std::unique_ptr<GramColumns<Scalar>> columns;  ///< Null until they are needed.
  };

  /// Where a column is: in which group, and where within that.
  struct Place {
    int group;
    int offset;
  };

  struct Segment {
    Index key;
    ColumnVector<Scalar> values;
  };
  using Segments = std::list<Segment>;

  class Columns final : public GramColumns<Scalar> {
   public:
    Columns(const CachedGram& cache, Rows chosen)
        : GramColumns<Scalar>(std::ssize(chosen), cost_of_lookup, max_stretch),
          cache_(cache),
          chosen_(chosen.begin(), chosen.end()) {
      for (const Index col : chosen) {
        const auto [group, offset] = cache.places_[col];
        const auto number = std::find(groups_.begin(), groups_.end(), group) - groups_.begin();
        if (number == std::ssize(groups_)) {
          groups_.push_back(group);
          row_size_ += cache.columns_of(group).padded_size();
        }
        places_.push_back({static_cast<int>(number), offset});
      }
      places_.resize(static_cast<std::size_t>(this->padded_size()));
    }

    [[nodiscard]] Index rows_at_once() const override {
      return cache_.columns_of(groups_[0]).rows_at_once();
    }

    [[nodiscard]] bool is_at_hand(Index row) const override {
      return std::all_of(groups_.begin(), groups_.end(),
                         [&](int group) { return cache_.holds(row, group); });
    }

    /// The rows must have been fetched.
    void values(Rows rows, Index first, Index last, Scalar* out, Index stride) const override {
      SmallBuffer<const Scalar*> buffer;
      const Scalar** segments = buffer.reserve(std::ssize(groups_));
      for (const Index row : rows) {
        for (std::size_t i = 0; i < groups_.size(); ++i) segments[i] = cache_.held(row, groups_[i]);
        for (Index col = first; col < last; ++col)
          out[col - first] = segments[places_[col].group][places_[col].offset];
        out += stride;
      }
    }

    /// A short piece of a missing row is computed alone. The whole row follows in `add_rows`,
    /// together with others, which reads the samples from memory once for them all.
    void whole_rows(Rows rows, Scalar* out, ThreadTeam& team) const override {
      if (!is_at_hand(rows[0]) && 4 * this->padded_size() < row_size_) {
        if (!direct_) direct_ = cache_.source_.columns(chosen_);
        return direct_->whole_rows(rows, out, team);
      }
      fetch(rows, team);
      values(rows, 0, this->padded_size(), out, this->padded_size());
    }

    void add_rows(Rows rows, std::span<const Scalar> weights, double* sums,
                  ThreadTeam& team) const override {
      // A batch is whole tiles, so its size does not change the order of the additions.
      constexpr double most_tiles = 8;
      const double tiles_in_budget = cache_.budget_ / static_cast<double>(tile_rows * row_size_);
      const Index batch =
          tile_rows * static_cast<Index>(std::clamp(tiles_in_budget, 1.0, most_tiles));
      for (Index first = 0; first < std::ssize(rows); first += batch) {
        const Index count = std::min(batch, std::ssize(rows) - first);
        fetch(rows.subspan(first, count), team);
        GramColumns<Scalar>::add_rows(rows.subspan(first, count), weights.subspan(first, count),
                                      sums, team);
      }
    }

   private:
    void fetch(Rows rows, ThreadTeam& team) const {
      cache_.fetch(rows, groups_, std::max(tile_rows, std::ssize(rows)) * row_size_, team);
    }

    const CachedGram& cache_;
    std::vector<Index> chosen_;
    std::vector<int> groups_;    ///< Those that the chosen columns are in.
    Index row_size_ = 0;         ///< Of a row's segments against them.
    std::vector<Place> places_;  ///< With positions in `groups_` for the groups.
    mutable std::unique_ptr<GramColumns<Scalar>> direct_;
  };

  [[nodiscard]] const GramColumns<Scalar>& columns_of(int number) const {
    Group& group = groups_[number];
    if (!group.columns) group.columns = source_.columns(group.members);
    return *group.columns;
  }

  [[nodiscard]] Index key_of(Index row, int group) const { return group * size() + row; }
  [[nodiscard]] bool holds(Index row, int group) const {
    return index_.contains(key_of(row, group));
  }
  [[nodiscard]] const Scalar* held(Index row, int group) const {
    return index_.at(key_of(row, group))->values.data();
  }

  /// Makes the segments of these rows and groups present. `least_budget` has room for them all.
  void fetch(Rows rows, std::span<const int> groups, Index least_budget, ThreadTeam& team) const {
    // Those that are present go to the front first, where they are safe from eviction.
    std::vector<std::vector<Index>> missing(groups.size());
    for (std::size_t i = 0; i < groups.size(); ++i) {
      for (const Index row : rows) {
        if (const auto found = index_.find(key_of(row, groups[i])); found != index_.end()) {
          segments_.splice(segments_.begin(), segments_, found->second);
        } else if (std::find(missing[i].begin(), missing[i].end(), row) == missing[i].end()) {
          missing[i].push_back(row);
        }
      }
    }
    const double budget = std::max(budget_, static_cast<double>(least_budget));
    for (std::size_t i = 0; i < groups.size(); ++i) {
      if (!missing[i].empty()) compute(missing[i], groups[i], budget, team);
    }
  }

  /// If the kernel throws, none of the segments is kept.
  void compute(Rows rows, int group, double budget, ThreadTeam& team) const {
    const GramColumns<Scalar>& columns = columns_of(group);
    const Index length = columns.padded_size();
    evict_down_to(budget - static_cast<double>(std::ssize(rows) * length));
    Segments fresh;
    std::vector<Scalar*> starts;
    for (const Index row : rows) {
      fresh.push_back({key_of(row, group), ColumnVector<Scalar>(length)});
      starts.push_back(fresh.back().values.data());
    }

    const auto keep = [&](Index row, Index height, Index col, const Scalar* tile, Index stride) {
      for (Index i = 0; i < height; ++i)
        std::copy_n(tile + i * stride, panel_width<Scalar>, starts[row + i] + col);
    };
    team.for_each_range(
        length, columns.columns_per_task(std::ssize(rows)),
        [&](Index first, Index last) { columns.for_each_tile(rows, first, last, keep); });

    while (!fresh.empty()) {
      index_.emplace(fresh.front().key, fresh.begin());
      segments_.splice(segments_.begin(), fresh, fresh.begin());
      values_held_ += length;
    }
  }

  /// Drops the segments that were used least recently.
  void evict_down_to(double values) const {
    for (; static_cast<double>(values_held_) > values; segments_.pop_back()) {
      values_held_ -= segments_.back().values.size();
      index_.erase(segments_.back().key);
    }
  }

  const GramSource<Scalar>& source_;
  double budget_;  ///< A number of values.
  std::vector<Place> places_;
  mutable std::vector<Group> groups_;
  mutable Segments segments_;  ///< The most recently used first.
  mutable std::unordered_map<Index, typename Segments::iterator> index_;
  mutable Index values_held_ = 0;
};

}  // namespace kmlp::detail
