#pragma once
#include <algorithm>
#include <cmath>
#include <functional>
#include <kmlp/core/memory.hpp>
#include <kmlp/core/threads.hpp>
#include <kmlp/linalg/panels.hpp>
#include <limits>
#include <vector>

namespace kmlp::detail {

/// The lower triangle of a symmetric matrix A and then, in the same memory, its factor A = L L'.
///
/// The rows lie in panels (see `panels.hpp`), each only as deep as its last row, so the whole takes
/// half of n x n. Rows that pad the last panel are those of the identity.
template <class Scalar>
class Cholesky {
 public:
  static constexpr Index width = panel_width<Scalar>;
  /// Called with the share done. It may throw to end the work.
  using Checkpoint = std::function<void(double)>;

  /// The elements are left for the caller to fill, through `panel`.
  explicit Cholesky(Index size)
      : size_(size), panels_(whole_panels<Scalar>(size) / width), data_(offset(panels_)) {
    prefer_huge_pages(data_.data(), data_.size() * sizeof(Scalar));
  }

  [[nodiscard]] static Cholesky zero(Index size) {
    Cholesky matrix(size);
    matrix.data_.setZero();
    return matrix;
  }

  /// All that the panels hold.
  [[nodiscard]] std::span<Scalar> elements() { return std::span(data_.data(), data_.size()); }

  [[nodiscard]] Index size() const { return size_; }
  [[nodiscard]] Index panels() const { return panels_; }
  [[nodiscard]] Index padded_size() const { return panels_ * width; }

  /// Element (p * width + i, j) is at `panel(p)[j * width + i]`, for j < (p + 1) * width.
  [[nodiscard]] Scalar* panel(Index p) { return data_.data() + offset(p); }
  [[nodiscard]] const Scalar* panel(Index p) const { return data_.data() + offset(p); }
  [[nodiscard]] Scalar& operator()(Index i, Index j) { return data_[position(i, j)]; }
  [[nodiscard]] const Scalar& operator()(Index i, Index j) const { return data_[position(i, j)]; }

  /// False if a pivot is lost in rounding: the matrix is singular or indefinite. The first `done`
  /// panels already hold the factor of their rows.
  [[nodiscard]] bool factor(ThreadTeam& team, const Checkpoint& checkpoint, Index done = 0) {
    std::vector<Scalar> least_pivot;
    for (Index i = 0; i < padded_size(); ++i) {
      for (Index j = 0; i >= size_ && j < padded_size(); ++j) (*this)(i, j) = i == j ? 1 : 0;
      least_pivot.push_back(16 * std::numeric_limits<Scalar>::epsilon() * std::abs((*this)(i, i)));
    }
    for (Index begin = 0; begin < padded_size(); begin += block) {
      const double share = static_cast<double>(begin) / static_cast<double>(padded_size());
      checkpoint(share * share * (3 - 2 * share));
      const Index end = std::min(begin + block, padded_size());
      team.for_each((end - begin) / width, [&](Index i) {
        const Index p = begin / width + i;
        if (p >= done) subtract_earlier(std::array{panel(p)}, 0, begin, (p + 1) * width);
      });
      for (Index p = std::max(done, begin / width); p < end / width; ++p) {
        substitute(panel(p), begin, p * width);
        if (!factor_diagonal(p, begin, least_pivot)) return false;
      }
      const Index rest = std::max(done, end / width);
      team.for_each_range(panels_ - rest, group, [&](Index first, Index last) {
        std::vector<Scalar*> below;
        for (Index i = first; i < last; ++i) below.push_back(panel(rest + i));
        solve_block(below, 0, begin, end);
      });
    }
    return true;
  }

  /// Replaces each vector v of the panels, `padded_size()` deep, by L^-1 v. Their elements before
  /// `first` must be zero.
  void solve_lower(std::span<Scalar* const> panels, Index first = 0) const {
    for (Index begin = first; begin < padded_size(); begin += block) {
      solve_block(panels, first, begin, std::min(begin + block, padded_size()));
    }
  }

  /// A^-1 b, accumulated in double.
  [[nodiscard]] std::vector<double> solve(std::vector<double> b) const {
    b.resize(static_cast<std::size_t>(padded_size()));
    std::array<double, width> part{};
    for (Index top = 0; top < padded_size(); top += width) {
      std::copy_n(&b[top], width, part.begin());
      for (Index j = 0; j < top + width; ++j) {
        const Scalar* column = &(*this)(top, j);
        if (j >= top) b[j] = part[j - top] / column[j - top];
        for (Index i = 0; i < width; ++i) part[i] -= column[i] * b[j];
      }
    }
    using Part = Eigen::Map<const Eigen::Matrix<double, width, 1>>;
    for (Index top = padded_size() - width; top >= 0; top -= width) {
      part.fill(0);
      for (Index j = top + width - 1; j >= 0; --j) {
        const Scalar* column = &(*this)(top, j);
        std::array<double, width> wide;  // NOLINT(*-member-init)
        std::copy_n(column, width, wide.begin());
        b[j] -= Part(wide.data()).dot(Part(part.data()));
        if (j >= top) part[j - top] = b[j] /= column[j - top];
      }
    }
    b.resize(static_cast<std::size_t>(size_));
    return b;
  }

  /// The diagonal of A^-1: the squared lengths of the columns of L^-1.
  [[nodiscard]] std::vector<double> inverse_diagonal(ThreadTeam& team,
                                                     const std::function<void()>& check) const {
    std::vector<double> diagonal(static_cast<std::size_t>(padded_size()));
    team.for_each_range(panels_, group, [&](Index first, Index last) {
      check();
      RowMatrix<Scalar> columns(last - first, padded_size() * width);
      invert_lower(first, last, columns.data());
      for (Index p = first; p < last; ++p) {
        for (Index j = p * width; j < padded_size(); ++j) {
          const Scalar* values = &columns(p - first, j * width);
          for (Index i = 0; i < width; ++i) diagonal[p * width + i] += values[i] * values[i];
        }
      }
    });
    diagonal.resize(static_cast<std::size_t>(size_));
    return diagonal;
  }

  /// The lower triangle of A^-1 = L^-T L^-1.
  [[nodiscard]] Cholesky inverse(ThreadTeam& team) const {
    RowMatrix<Scalar> columns(panels_, padded_size() * width);
    team.for_each_range(panels_, group, [&](Index first, Index last) {
      invert_lower(first, last, &columns(first, 0));
    });
    Cholesky result(size_);
    team.for_each(panels_, [&](Index p) {
      // It subtracts, stretch by stretch, and so changes the sign at the end.
      Eigen::Map<ColumnVector<Scalar>> sums(result.panel(p), (p + 1) * width * width);
      sums.setZero();
      std::vector<const Scalar*> rows(static_cast<std::size_t>((p + 1) * width));
      for (Index from = p * width; from < padded_size(); from += stretch) {
        for (Index j = 0; j < std::ssize(rows); ++j)
          rows[j] = &columns(j / width, from * width + j % width);
        panel_sums<Form::dot_product, Write::subtract, width, Scalar>(
            rows, &columns(p, from * width), std::min(stretch, padded_size() - from), sums.data(),
            width);
      }
      sums = -sums;
    });
    return result;
  }

  [[nodiscard]] double log_determinant() const {
    double sum = 0;
    for (Index i = 0; i < size_; ++i) sum += 2 * std::log(static_cast<double>((*this)(i, i)));
    return sum;
  }

 private:
  static constexpr Index block = 256;                ///< Columns finished between two barriers.
  static constexpr Index stretch = 96;               ///< Columns of a panel that stay in cache.
  static constexpr Index group = block / width / 2;  ///< Panels that share one pass over L.

  [[nodiscard]] static Index offset(Index p) { return width * width * (p * (p + 1) / 2); }
  [[nodiscard]] static Index position(Index i, Index j) {
    return offset(i / width) + j * width + i % width;
  }

  /// Writes the panels [first, last) of the columns of L^-1, one after another.
  void invert_lower(Index first, Index last, Scalar* out) const {
    std::fill_n(out, (last - first) * padded_size() * width, Scalar{0});
    std::vector<Scalar*> panels;
    for (Index p = first; p < last; ++p, out += padded_size() * width) {
      panels.push_back(out);
      for (Index i = 0; i < width; ++i) out[(p * width + i) * width + i] = 1;
    }
    solve_lower(panels, first * width);
  }

  /// v_j -= the sum over k in [from, to) of L_jk v_k, for `count` elements j from `first`.
  void subtract(Scalar* panel, Index first, Index count, Index from, Index to) const {
    std::array<const Scalar*, block> rows;  // NOLINT(*-member-init)
    for (Index i = 0; i < count; ++i) rows[i] = &(*this)(first + i, from);
    panel_sums<Form::dot_product, Write::subtract, width, Scalar>(std::span(rows).first(count),
                                                                  panel + from * width, to - from,
                                                                  panel + first * width, width);
  }

  /// Takes from the elements [begin, end) what the elements [first, begin) contribute.
  void subtract_earlier(std::span<Scalar* const> panels, Index first, Index begin,
                        Index end) const {
    for (Index from = first; from < begin; from += stretch) {
      for (Scalar* panel : panels) {
        subtract(panel, begin, end - begin, from, std::min(from + stretch, begin));
      }
    }
  }

  /// Forward substitution within the elements [begin, end), four at a time.
  void substitute(Scalar* panel, Index begin, Index end) const {
    for (Index four = begin; four < end; four += 4) {
      subtract(panel, four, 4, begin, four);
      for (Index j = four; j < four + 4; ++j) {
        subtract(panel, j, 1, four, j);
        scale(panel + j * width, 1 / (*this)(j, j));
      }
    }
  }

  void solve_block(std::span<Scalar* const> panels, Index first, Index begin, Index end) const {
    subtract_earlier(panels, first, begin, end);
    for (Scalar* panel : panels) substitute(panel, begin, end);
  }

  /// Finishes the square at the end of panel `p`, and zeroes what lies above the diagonal.
  bool factor_diagonal(Index p, Index begin, const std::vector<Scalar>& least_pivot) {
    for (Index i = 0; i < width; ++i) {
      const Index j = p * width + i;
      subtract(panel(p), j, 1, begin, j);
      Scalar* column = panel(p) + j * width;
      if (!(column[i] > least_pivot[j])) return false;
      std::fill_n(column, i, Scalar{0});
      scale(column, 1 / std::sqrt(column[i]));
    }
    return true;
  }

  /// Also drops elements so small that their products would be subnormal, and slow.
  static void scale(Scalar* column, Scalar factor) {
    const Scalar tiny = std::sqrt(std::numeric_limits<Scalar>::min());
    for (Index i = 0; i < width; ++i) {
      const Scalar value = column[i] * factor;
      column[i] = std::abs(value) < tiny ? 0 : value;
    }
  }

  Index size_;
  Index panels_;
  ColumnVector<Scalar> data_;
};

}  // namespace kmlp::detail
