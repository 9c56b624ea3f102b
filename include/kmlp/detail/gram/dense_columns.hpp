#pragma once
#include <algorithm>
#include <array>
#include <kmlp/detail/gram/queries.hpp>
#include <kmlp/detail/simd/dispatch.hpp>
#include <kmlp/detail/simd/pack.hpp>
#include <kmlp/detail/simd/panels.hpp>
#include <kmlp/detail/simd/sparse_products.hpp>
#include <numeric>
#include <span>

namespace kmlp::detail {

/// Dense samples as the columns of a matrix of dot products or squared distances.
template <class Scalar>
class DenseColumns {
 public:
  DenseColumns() = default;

  /// `lanes` samples lie side by side: `panel_width`, or 1 if `sums` is never called.
  DenseColumns(const MatrixView<Scalar>& samples, std::span<const Index> rows, Index lanes)
      : size_(std::ssize(rows)), features_(samples.cols()), lanes_(lanes) {
    const Index padded_size = round_up(size_, lanes);
    data_ = ColumnVector<Scalar>(padded_size * features_);
    for (Index col = 0; col < padded_size; col += lanes) {
      if (lanes == 1) {
        std::copy_n(samples.row_data(rows[col]), features_, data_.data() + start_of(col));
      } else {
        fill_panel(samples, rows, col);
      }
    }
    if (lanes == 1 || Query<Scalar>::most_listed(features_) < 0) return;
    norms_ = ColumnVector<Scalar>(padded_size);
    const std::vector<Scalar> origin(static_cast<std::size_t>(features_));
    const Scalar* query = origin.data();
    for (Index col = 0; col < padded_size; col += lanes) {
      tuned<panel_sums<Form::distance, Write::assign, 1, Scalar>>({&query, 1}, panel_at(col),
                                                                  features_, &norms_[col], 0);
    }
  }

  /// The panel, or with one lane the sample, that starts with column `col`.
  [[nodiscard]] const Scalar* panel_at(Index col) const { return data_.data() + col * features_; }

  [[nodiscard]] RowMatrix<Scalar> samples() const {
    RowMatrix<Scalar> rows(size_, features_);
    for (Index col = 0; col < size_; ++col) copy_sample(col, rows.data() + col * features_);
    return rows;
  }

  void copy_sample(Index col, Scalar* out) const {
    const Scalar* first = data_.data() + start_of(col);
    for (Index k = 0; k < features_; ++k) out[k] = first[k * lanes_];
  }

  /// Drops the first sample, and puts x after the last.
  void slide(const Scalar* x) {
    for (Index col = 0; col < size_; ++col) {
      const bool is_last = col + 1 == size_;
      const Scalar* from = is_last ? x : data_.data() + start_of(col + 1);
      const Index step = is_last ? 1 : lanes_;
      Scalar* to = data_.data() + start_of(col);
      for (Index k = 0; k < features_; ++k) to[k * lanes_] = from[k * step];
    }
    if (norms_.size() == 0) return;
    std::copy_n(norms_.data() + 1, size_ - 1, norms_.data());
    norms_[size_ - 1] = std::inner_product(x, x + features_, x, Scalar{0});
  }

  /// Fills the tile with dot products or squared distances.
  template <Form form>
  void sums(const Tile<Scalar>& tile) const {
    std::array<const Scalar*, tile_rows> dense;  // NOLINT(*-member-init)
    for (Index col = tile.first; col < tile.last; col += panel_width<Scalar>) {
      for (Index row = 0; row < tile.rows();) {
        // A run of dense queries meets the panel together.
        std::size_t run = 0;
        for (const Query<Scalar>& query : tile.queries.subspan(row)) {
          if (query.is_sparse()) break;
          dense[run++] = query.numbers();
        }
        if (run > 0) {
          tuned<deep_panel_sums<form, Scalar>>(std::span(dense).first(run), panel_at(col),
                                               features_, tile.at(row, col), tile.stride);
        } else {
          sparse_sums<form>(tile.queries[row], col, tile.at(row, col));
        }
        row += std::max<Index>(1, static_cast<Index>(run));
      }
    }
  }

 private:
  /// Copies the samples from `first` on into their panel. Columns past the end repeat the last one.
  void fill_panel(const MatrixView<Scalar>& samples, std::span<const Index> rows, Index first) {
    constexpr Index together = 8;  // So many pointers stay in registers.
    for (Index col = first; col < first + lanes_; col += together) {
      std::array<const Scalar*, together> from;  // NOLINT(*-member-init)
      for (Index i = 0; i < together; ++i)
        from[i] = samples.row_data(rows[std::min(col + i, size_ - 1)]);
      Scalar* to = data_.data() + start_of(col);
      for (Index k = 0; k < features_; ++k, to += panel_width<Scalar>) {
        std::array<Scalar, together> numbers;  // NOLINT(*-member-init)
        KMLP_UNROLL
        for (Index i = 0; i < together; ++i) numbers[i] = from[i][k];
        std::copy(numbers.begin(), numbers.end(), to);
      }
    }
  }

  /// The sums of a query that lists its nonzeros, for the panel that starts with column `col`.
  template <Form form>
  void sparse_sums(const Query<Scalar>& query, Index col, Scalar* out) const {
    if constexpr (form == Form::dot_product) {
      tuned<sparse_dots<Scalar>>(query.nonzeros(), panel_at(col), panel_width<Scalar>, out);
    } else {
      const Scalar* norms = norms_.data() + col;
      if (!tuned<sparse_distances<Scalar>>(query.nonzeros(), query.squared_norm, panel_at(col),
                                           norms, out))
        return;
      std::array<Scalar, panel_width<Scalar>> direct;  // NOLINT(*-member-init)
      const Scalar* x = query.numbers();
      tuned<panel_sums<form, Write::assign, 1, Scalar>>({&x, 1}, panel_at(col), features_,
                                                        direct.data(), 0);
      for (Index v = 0; v < panel_width<Scalar>; ++v) {
        if (is_cancelled(out[v], norms[v] + query.squared_norm)) out[v] = direct[v];
      }
    }
  }

  [[nodiscard]] Index start_of(Index col) const {
    const Index lane = col & (lanes_ - 1);
    return (col - lane) * features_ + lane;
  }

  Index size_ = 0;
  Index features_ = 0;
  Index lanes_ = 1;
  ColumnVector<Scalar> data_;
  ColumnVector<Scalar> norms_;  ///< Squared, for queries that list their nonzeros.
};

}  // namespace kmlp::detail
