#pragma once
#include <array>
#include <bit>
#include <cstdint>
#include <kmlp/detail/gram/queries.hpp>
#include <kmlp/detail/simd/dispatch.hpp>
#include <kmlp/detail/simd/forms.hpp>
#include <kmlp/detail/simd/sparse_products.hpp>
#include <kmlp/detail/util/small_buffer.hpp>
#include <kmlp/detail/util/sparse_rows.hpp>
#include <vector>

namespace kmlp::detail {

/// Up to `capacity` sparse rows, listed by feature. A query's dot products with all of them cost a
/// look-up for each of its entries, and a product for each feature that it shares with a row.
template <class Scalar>
class InvertedIndex {
 public:
  static constexpr Index capacity = 256;

  /// Of the rows from `first` on.
  InvertedIndex(const SparseRows<Scalar>& rows, Index first) {
    const Index last = std::min(rows.rows(), first + capacity);
    slots_.resize(std::bit_ceil<std::size_t>(3 * (rows.starts[last] - rows.starts[first]) / 2 + 2));
    std::vector<Slot*> places;
    for (Index row = first; row < last; ++row) {
      for (const Entry<Scalar>& entry : rows[row]) {
        Slot& slot = *places.emplace_back(&slots_[find(entry.column)]);
        slot.feature = entry.column;
        ++slot.count;
      }
    }
    reserve_lists();
    auto place = places.begin();
    for (Index row = first; row < last; ++row) {
      const auto lane = static_cast<int>(row - first);
      for (const Entry<Scalar>& entry : rows[row]) {
        Slot& slot = **place++;
        if (slot.count == is_full) {
          full_(static_cast<Index>(slot.start), lane) = entry.value;
        } else {
          postings_[slot.start + slot.count++] = {lane, entry.value};
        }
      }
    }
  }

  /// Writes `capacity` dot products.
  void dots(Entries<Scalar> query, Scalar* out) const {
    for (const Entry<Scalar>& entry : query) prefetch(&slots_[home_of(entry.column)]);
    SmallBuffer<Entry<Scalar>> scratch;
    Entry<Scalar>* common = scratch.reserve(2 * std::ssize(query));  // by rows of `full_`
    Entry<Scalar>* rare = common + query.size();                     // by places in `slots_`
    std::size_t commons = 0;
    std::size_t rares = 0;
    for (const auto [feature, value] : query) {
      const std::size_t at = find(feature);
      if (slots_[at].count == is_full) {
        common[commons++] = {static_cast<int>(slots_[at].start), value};
      } else {
        rare[rares++] = {static_cast<int>(at), value};
      }
    }
    tuned<sparse_dots<Scalar>>({common, commons}, full_.data(), capacity, out);
    for (const auto [at, value] : Entries<Scalar>(rare, rares)) {
      const Slot& slot = slots_[at];
      for (const auto [row, posted] : Entries<Scalar>(postings_).subspan(slot.start, slot.count))
        out[row] += posted * value;
    }
  }

 private:
  /// The count of a feature that so many rows have that its values are kept as a dense vector.
  static constexpr int is_full = -1;

  struct Slot {
    int feature = -1;
    int count = 0;
    std::size_t start = 0;  ///< In `postings_`, or the row of `full_`.
  };

  /// Fibonacci hashing: the factor is 2^64 over the golden ratio.
  [[nodiscard]] std::size_t home_of(int feature) const {
    return (static_cast<std::uint64_t>(feature) * 0x9e3779b97f4a7c15U >> 32U) & (slots_.size() - 1);
  }

  /// The feature's slot in the hash table, or an empty one.
  [[nodiscard]] std::size_t find(int feature) const {
    std::size_t at = home_of(feature);
    while (slots_[at].feature != feature && slots_[at].feature >= 0)
      at = (at + 1) & (slots_.size() - 1);
    return at;
  }

  /// Turns the counts into places.
  void reserve_lists() {
    std::size_t postings = 0;
    std::size_t full = 0;
    for (Slot& slot : slots_) {
      const bool is_common = slot.count >= capacity / 8;
      std::size_t& used = is_common ? full : postings;
      slot.start = used;
      used += is_common ? 1 : slot.count;
      slot.count = is_common ? is_full : 0;
    }
    postings_.resize(postings);
    full_ = RowMatrix<Scalar>(static_cast<Index>(full), capacity);
    std::fill_n(full_.data(), full_.size(), Scalar{0});
  }

  std::vector<Slot> slots_;
  std::vector<Entry<Scalar>> postings_;  ///< Their `column` is the number of a row.
  RowMatrix<Scalar> full_;               ///< A row for each common feature.
};

/// Wide sparse samples as the columns of a matrix of dot products or squared distances.
template <class Scalar>
class SparseColumns {
 public:
  static constexpr Index block = InvertedIndex<Scalar>::capacity;

  explicit SparseColumns(SparseRows<Scalar> rows)
      : rows_(std::move(rows)), norms_(static_cast<std::size_t>(round_up(rows_.rows(), block))) {
    for (Index row = 0; row < rows_.rows(); ++row) norms_[row] = squared_norm(rows_[row]);
    for (Index first = 0; first < rows_.rows(); first += block) blocks_.emplace_back(rows_, first);
  }

  [[nodiscard]] const SparseRows<Scalar>& rows() const { return rows_; }

  /// Fills the tile with dot products or squared distances. It is fastest on whole blocks.
  void sums(Form form, const Tile<Scalar>& tile) const {
    alignas(widest_pack_bytes) std::array<Scalar, block> all;  // NOLINT(*-member-init)
    for (Index start = tile.first / block * block; start < tile.last; start += block) {
      const Index from = std::max(tile.first, start);
      const Index to = std::min(tile.last, start + block);
      for (Index row = 0; row < tile.rows(); ++row) {
        blocks_[start / block].dots(tile.queries[row].nonzeros(), all.data());
        if (form == Form::distance) to_distances(tile.queries[row], start, all.data());
        std::copy_n(&all[from - start], to - from, tile.at(row, from));
      }
    }
  }

 private:
  void to_distances(const Query<Scalar>& query, Index start, Scalar* sums) const {
    if (!tuned<dots_to_distances<Scalar>>(query.squared_norm, &norms_[start], sums, block)) return;
    for (Index row = start; row < std::min(start + block, rows_.rows()); ++row, ++sums) {
      if (is_cancelled(*sums, query.squared_norm + norms_[row]))
        *sums = squared_distance(query.nonzeros(), rows_[row]);
    }
  }

  SparseRows<Scalar> rows_;
  std::vector<Scalar> norms_;  ///< Squared.
  std::vector<InvertedIndex<Scalar>> blocks_;
};

}  // namespace kmlp::detail
