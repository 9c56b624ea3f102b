#pragma once
#include <algorithm>
#include <cstdint>
#include <kmlp/detail/gram/block_kernel.hpp>
#include <kmlp/detail/gram/source.hpp>
#include <kmlp/detail/simd/binary_products.hpp>
#include <kmlp/detail/simd/dispatch.hpp>
#include <limits>
#include <vector>

namespace kmlp::detail {

/// Columns of the kernel matrix of samples that are all zeros and ones, as one-hot data and
/// chemical fingerprints are. With n_x the number of ones in x,
///
///     x.z = the sum over the ones k of x of z_k,      |x - z|^2 = n_x + n_z - 2 x.z.
///
/// Both are exact in bytes, so the values equal those of `ComputedColumns`.
template <class Scalar>
class BinaryColumns final : public GramColumns<Scalar> {
 public:
  /// Whether all rows list their nonzeros, all of those are 1, and no sum can exceed a byte.
  [[nodiscard]] static bool suit(const Queries<Scalar>& rows, Index features) {
    constexpr Index most_bytes_per_one = 128;  // Emptier rows are better served by an index.
    Index ones = 0;
    for (const Query<Scalar>& x : rows.all()) {
      if (!x.is_sparse() || 2 * x.count > std::numeric_limits<std::uint8_t>::max()) return false;
      for (const Entry<Scalar>& entry : x.nonzeros()) {
        if (entry.value != 1) return false;
      }
      ones += x.count;
    }
    return features * std::ssize(rows.all()) <= most_bytes_per_one * ones;
  }

  /// It borrows `kernel`, whose form must not be general, and `rows`.
  BinaryColumns(const BlockKernel<Scalar>& kernel, const Queries<Scalar>& rows, Rows chosen,
                Index features)
      : GramColumns<Scalar>(std::ssize(chosen), cost_per_value),
        kernel_(kernel),
        rows_(rows),
        lines_(features + 1),
        is_distance_(kernel.traits().form == Form::distance),
        panels_(static_cast<std::size_t>(this->padded_size() * lines_)) {
    const auto term = static_cast<std::uint8_t>(is_distance_ ? -2 : 1);
    for (Index col = 0; col < this->size(); ++col) {
      const Query<Scalar>& z = rows[chosen[col]];
      std::uint8_t* lane = &panels_[(col - col % width) * lines_ + col % width];
      lane[0] = own_term(z);
      for (const Entry<Scalar>& one : z.nonzeros()) lane[(one.column + 1) * width] = term;
    }
  }

  void values(Rows rows, Index first, Index last, Scalar* out, Index stride) const override {
    for (Index col = first; col < last; col += width) {
      for (Index r = 0; r < std::ssize(rows); ++r) {
        const Query<Scalar>& x = rows_[rows[r]];
        tuned<byte_sums<Scalar>>(x.nonzeros(), own_term(x), &panels_[col * lines_],
                                 out + r * stride + col - first);
      }
    }
    kernel_.apply(out, std::ssize(rows), last - first, stride);
  }

 private:
  static constexpr Index width = panel_width<Scalar>;
  static constexpr Index cost_per_value = 16;

  [[nodiscard]] std::uint8_t own_term(const Query<Scalar>& x) const {
    return static_cast<std::uint8_t>(is_distance_ ? x.count : 0);
  }

  const BlockKernel<Scalar>& kernel_;
  const Queries<Scalar>& rows_;
  Index lines_;  ///< Of a panel: one for n_z, and one for each feature.
  bool is_distance_;
  std::vector<std::uint8_t> panels_;
};

}  // namespace kmlp::detail
