#pragma once
#include <algorithm>
#include <array>
#include <kmlp/gram/queries.hpp>
#include <span>

namespace kmlp::detail {

/// One panel's sums for a query that lists its nonzeros. `norms` are the panel's squared lengths.
template <Form form, class Scalar>
KMLP_TUNED void sparse_panel_sums(const FeatureQuery<Scalar>& query, const Scalar* panel,
                                  const Scalar* norms, Index features, Scalar* out) {
  auto sums = sparse_panel_dots<Scalar>(query.nonzeros(), panel);
  Pack<Scalar> shortfall = broadcast<Scalar>(0);
  for_each_pack<Scalar, packs_per_panel>([&](int i, Index at) {
    if constexpr (form == Form::distance)
      dot_to_distance<Scalar>(sums[i], load(norms + at) + query.squared_norm, shortfall);
    store(out + at, sums[i]);
  });
  if (form != Form::distance || largest_lane(shortfall) == 0) return;
  std::array<Scalar, panel_width<Scalar>> direct;  // NOLINT(*-member-init)
  panel_sums<form, Write::assign, 1, Scalar>({&query.dense, 1}, panel, features, direct.data(), 0);
  for (Index v = 0; v < panel_width<Scalar>; ++v) {
    if (is_cancelled(out[v], norms[v] + query.squared_norm)) out[v] = direct[v];
  }
}

/// Dense samples as the columns of a matrix of dot products or squared distances.
template <class Scalar>
class DenseColumns {
 public:
  DenseColumns() = default;

  /// `lanes` samples lie side by side: `panel_width`, or 1 if `sums` is never called.
  DenseColumns(const MatrixView<Scalar>& samples, std::span<const Index> rows, Index lanes)
      : size_(std::ssize(rows)), features_(samples.cols()), lanes_(lanes) {
    const Index padded_size = round_up(size_, lanes);
    data_.resize(padded_size * features_);
    for (Index col = 0; col < padded_size; ++col) {
      const Scalar* from = samples.row_data(rows[std::min(col, size_ - 1)]);
      Scalar* to = data_.data() + start_of(col);
      for (Index k = 0; k < features_; ++k) to[k * lanes] = from[k];
    }
    if (lanes == 1 || FeatureQuery<Scalar>::room_for(features_) < 0) return;
    norms_.resize(padded_size);
    const std::vector<Scalar> origin(static_cast<std::size_t>(features_));
    const Scalar* query = origin.data();
    for (Index col = 0; col < padded_size; col += lanes) {
      panel_sums<Form::distance, Write::assign, 1, Scalar>({&query, 1}, panel_at(col), features_,
                                                           &norms_[col], 0);
    }
  }

  /// The panel, or with one lane the sample, that starts with column `col`.
  [[nodiscard]] const Scalar* panel_at(Index col) const { return data_.data() + col * features_; }

  [[nodiscard]] RowMatrix<Scalar> samples() const {
    RowMatrix<Scalar> rows(size_, features_);
    for (Index col = 0; col < size_; ++col) {
      for (Index k = 0; k < features_; ++k) rows(col, k) = data_[start_of(col) + k * lanes_];
    }
    return rows;
  }

  /// Like `values` in landmarks.hpp.
  template <Form form>
  void sums(std::span<const FeatureQuery<Scalar>> queries, Index first, Index last, Scalar* out,
            Index stride) const {
    const Index count = std::ssize(queries);
    std::array<const Scalar*, tile_rows> dense;  // NOLINT(*-member-init)

    for (Index col = first; col < last; col += panel_width<Scalar>) {
      const Scalar* panel = panel_at(col);
      for (Index row = 0, end = 1; row < count; row = end++) {
        Scalar* to = out + row * stride + col - first;
        if (queries[row].is_sparse()) {
          sparse_panel_sums<form>(queries[row], panel, &norms_[col], features_, to);
          continue;
        }
        for (end = row; end < count && !queries[end].is_sparse(); ++end)
          dense[end - row] = queries[end].dense;
        deep_panel_sums<form>(std::span(dense).first(end - row), panel, features_, to, stride);
      }
    }
  }

 private:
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
