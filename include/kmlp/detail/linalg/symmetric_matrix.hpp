#pragma once
#include <algorithm>
#include <kmlp/detail/simd/layout.hpp>
#include <kmlp/detail/util/memory.hpp>
#include <span>

namespace kmlp::detail {

/// A symmetric n x n matrix, of which only the lower triangle is stored.
///
/// The rows lie in panels of `width` (see `simd/layout.hpp`). Each panel ends with its square on
/// the diagonal, so the whole takes half of n x n elements. The last panel is padded with rows.
template <class Scalar>
class SymmetricMatrix {
 public:
  static constexpr Index width = panel_width<Scalar>;

  /// The elements are left for the caller to fill.
  explicit SymmetricMatrix(Index size)
      : size_(size), panels_(whole_panels<Scalar>(size) / width), data_(offset(panels_)) {
    prefer_huge_pages(data_.data(), data_.size() * sizeof(Scalar));
  }

  [[nodiscard]] static SymmetricMatrix zero(Index size) {
    SymmetricMatrix matrix(size);
    std::fill_n(matrix.data_.data(), matrix.data_.size(), Scalar{0});
    return matrix;
  }

  [[nodiscard]] Index size() const { return size_; }
  [[nodiscard]] Index panels() const { return panels_; }
  [[nodiscard]] Index padded_size() const { return panels_ * width; }

  /// For j <= i, or for any j within the square on the diagonal.
  [[nodiscard]] Scalar& operator()(Index i, Index j) { return data_[position(i, j)]; }
  [[nodiscard]] const Scalar& operator()(Index i, Index j) const { return data_[position(i, j)]; }

  /// Element (p * width + i, j) is at `panel(p)[j * width + i]`, for j < (p + 1) * width.
  [[nodiscard]] Scalar* panel(Index p) { return data_.data() + offset(p); }
  [[nodiscard]] const Scalar* panel(Index p) const { return data_.data() + offset(p); }

  /// All that the panels hold, the padding included.
  [[nodiscard]] std::span<Scalar> elements() { return {panel(0), panel(panels_)}; }
  [[nodiscard]] std::span<const Scalar> elements() const { return {panel(0), panel(panels_)}; }

 private:
  [[nodiscard]] static Index offset(Index p) { return width * width * (p * (p + 1) / 2); }
  [[nodiscard]] static Index position(Index i, Index j) {
    return offset(i / width) + j * width + i % width;
  }

  Index size_;
  Index panels_;
  ColumnVector<Scalar> data_;
};

}  // namespace kmlp::detail
