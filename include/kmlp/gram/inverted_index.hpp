#pragma once
#include <array>
#include <bit>
#include <cstdint>
#include <kmlp/core/sparse.hpp>
#include <kmlp/gram/queries.hpp>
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
          full_[slot.start + lane] = entry.value;
        } else {
          postings_[slot.start + slot.count++] = {lane, entry.value};
        }
      }
    }
  }

  /// Writes `capacity` dot products.
  KMLP_TUNED void dots(Entries<Scalar> query, Scalar* out) const {
    for (const Entry<Scalar>& entry : query) prefetch(&slots_[home_of(entry.column)]);
    std::fill_n(out, capacity, Scalar{0});
    for (const auto [feature, value] : query) {
      const Slot& slot = slots_[find(feature)];
      for (int i = 0; i < slot.count; ++i) {
        const Entry<Scalar>& posting = postings_[slot.start + i];
        out[posting.column] += posting.value * value;
      }
      if (slot.count != is_full) continue;
      for (Index at = 0; at < capacity; at += pack_size<Scalar>)
        store<Scalar>(out + at, load(out + at) + load(&full_[slot.start + at]) * value);
    }
  }

 private:
  /// The count of a feature that so many rows have that its values are kept as a dense vector.
  static constexpr int is_full = -1;

  struct Slot {
    int feature = -1;
    int count = 0;
    std::size_t start = 0;
  };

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
      slot.start = is_common ? full : postings;
      (is_common ? full : postings) += is_common ? capacity : slot.count;
      slot.count = is_common ? is_full : 0;
    }
    postings_.resize(postings);
    full_.resize(full);
  }

  std::vector<Slot> slots_;
  std::vector<Entry<Scalar>> postings_;  ///< Their `column` is the number of a row.
  std::vector<Scalar> full_;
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

  /// Like `values` in landmarks.hpp. It is fastest on whole blocks.
  void sums(Form form, std::span<const FeatureQuery<Scalar>> queries, Index first, Index last,
            Scalar* out, Index stride) const {
    alignas(pack_bytes) std::array<Scalar, block> all;  // NOLINT(*-member-init)
    for (Index start = first / block * block; start < last; start += block) {
      const Index from = std::max(first, start);
      const Index to = std::min(last, start + block);
      for (Index row = 0; row < std::ssize(queries); ++row) {
        blocks_[start / block].dots(queries[row].nonzeros(), all.data());
        if (form == Form::distance) to_distances(queries[row], start, all.data());
        std::copy_n(&all[from - start], to - from, out + row * stride + from - first);
      }
    }
  }

 private:
  KMLP_TUNED void to_distances(const FeatureQuery<Scalar>& query, Index start, Scalar* sums) const {
    Pack<Scalar> shortfall = broadcast<Scalar>(0);
    for (Index at = 0; at < block; at += pack_size<Scalar>) {
      Pack<Scalar> sum = load(sums + at);
      dot_to_distance<Scalar>(sum, load(&norms_[start + at]) + query.squared_norm, shortfall);
      store(sums + at, sum);
    }
    if (largest_lane(shortfall) == 0) return;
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
