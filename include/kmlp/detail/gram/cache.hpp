#pragma once
#include <algorithm>
#include <array>
#include <kmlp/detail/gram/source.hpp>
#include <kmlp/detail/util/random.hpp>
#include <list>
#include <memory>
#include <utility>
#include <vector>

namespace kmlp::detail {

/// Keeps the rows of a costly Gram source that were used last, within a budget of memory. Results
/// do not depend on that budget. One solver at a time may use it.
template <class Scalar>
class CachedGram final : public GramSource<Scalar> {
 public:
  /// It holds one tile of rows at least, and allocates a row only when it is first needed.
  CachedGram(const GramSource<Scalar>& source, double megabytes)
      : source_(source),
        all_columns_(source.columns(first_indices(source.size()))),
        place_(static_cast<std::size_t>(source.size()), rows_.end()) {
    const double row_bytes = static_cast<double>(all_columns_->padded_size()) * sizeof(Scalar);
    const double rows = std::min(megabytes * 0x1p20 / row_bytes, static_cast<double>(size()));
    capacity_ = std::max(tile_rows, static_cast<Index>(rows));
  }

  [[nodiscard]] Index size() const override { return source_.size(); }
  [[nodiscard]] Scalar diagonal(Index row) const override { return source_.diagonal(row); }
  [[nodiscard]] bool is_cheap() const override { return false; }
  [[nodiscard]] std::unique_ptr<GramColumns<Scalar>> columns(Rows chosen) const override {
    return std::make_unique<Columns>(*this, chosen);
  }
  [[nodiscard]] Index rows_held() const { return std::ssize(rows_); }
  /// The row must have been fetched.
  [[nodiscard]] const Scalar* held(Index row) const { return place_[row]->values.data(); }

 private:
  struct Row {
    Index number;
    ColumnVector<Scalar> values;
  };
  using Place = typename std::list<Row>::iterator;
  static constexpr Index vacant = -1;  ///< The number of a row that holds no values.

  class Columns final : public GatheredColumns<Scalar, CachedGram> {
   public:
    Columns(const CachedGram& cache, Rows chosen)
        : GatheredColumns<Scalar, CachedGram>(cache, chosen), cache_(cache) {}

    [[nodiscard]] Index rows_at_once() const override {
      return cache_.all_columns_->rows_at_once();
    }

    /// A short piece of a missing row is computed alone. The whole row follows in `add_rows`,
    /// together with others, which reads the samples from memory once for them all.
    void whole_rows(Rows rows, Scalar* out, ThreadTeam& team) const override {
      if (!cache_.holds(rows[0]) && 4 * this->size() < cache_.size()) {
        if (!direct_) direct_ = cache_.source_.columns(this->chosen());
        return direct_->whole_rows(rows, out, team);
      }
      cache_.fetch(rows, team);
      this->values(rows, 0, this->padded_size(), out, this->padded_size());
    }

    void add_rows(Rows rows, std::span<const Scalar> weights, double* sums,
                  ThreadTeam& team) const override {
      for (Index first = 0; first < std::ssize(rows); first += tile_rows) {
        const Index count = std::min(tile_rows, std::ssize(rows) - first);
        cache_.fetch(rows.subspan(first, count), team);
        GramColumns<Scalar>::add_rows(rows.subspan(first, count), weights.subspan(first, count),
                                      sums, team);
      }
    }

   private:
    const CachedGram& cache_;

    mutable std::unique_ptr<GramColumns<Scalar>> direct_;
  };

  [[nodiscard]] bool holds(Index row) const { return place_[row] != rows_.end(); }

  /// Makes up to `tile_rows` rows present. If the kernel throws, none of the missing ones is.
  void fetch(Rows wanted, ThreadTeam& team) const {
    std::vector<Index> missing;
    for (const Index row : wanted) {
      if (holds(row)) {
        rows_.splice(rows_.begin(), rows_, place_[row]);
      } else if (std::find(missing.begin(), missing.end(), row) == missing.end()) {
        missing.push_back(row);
      }
    }
    if (missing.empty()) return;
    std::array<Place, tile_rows> places;
    for (std::size_t i = 0; i < missing.size(); ++i) places[i] = vacate_row();
    compute(missing, places, team);
    for (std::size_t i = 0; i < missing.size(); ++i) {
      places[i]->number = missing[i];
      place_[missing[i]] = places[i];
    }
  }

  /// A new row while the budget lasts, and then the least recently used one, moved to the front.
  [[nodiscard]] Place vacate_row() const {
    if (rows_held() < capacity_)
      rows_.push_back({vacant, ColumnVector<Scalar>(all_columns_->padded_size())});
    const Index evicted = std::exchange(rows_.back().number, vacant);
    if (evicted != vacant) place_[evicted] = rows_.end();
    rows_.splice(rows_.begin(), rows_, std::prev(rows_.end()));
    return rows_.begin();
  }

  void compute(Rows rows, const std::array<Place, tile_rows>& places, ThreadTeam& team) const {
    const auto keep = [&](Index, Index height, Index col, const Scalar* tile, Index stride) {
      for (Index i = 0; i < height; ++i)
        std::copy_n(tile + i * stride, panel_width<Scalar>, &places[i]->values[col]);
    };
    team.for_each_range(
        all_columns_->padded_size(), all_columns_->columns_per_task(std::ssize(rows)),
        [&](Index first, Index last) { all_columns_->for_each_tile(rows, first, last, keep); });
  }

  const GramSource<Scalar>& source_;
  std::unique_ptr<GramColumns<Scalar>> all_columns_;
  Index capacity_;
  mutable std::list<Row> rows_;  ///< The most recently used first.
  mutable std::vector<Place> place_;
};

/// `source` itself if its values are cheap, else a cache in front of it.
template <class Scalar>
class MaybeCached {
 public:
  MaybeCached(const GramSource<Scalar>& source, double megabytes) : source_(source) {
    if (!source.is_cheap()) cache_ = std::make_unique<CachedGram<Scalar>>(source, megabytes);
  }

  [[nodiscard]] const GramSource<Scalar>& get() const { return cache_ ? *cache_ : source_; }

 private:
  const GramSource<Scalar>& source_;
  std::unique_ptr<CachedGram<Scalar>> cache_;
};

}  // namespace kmlp::detail
