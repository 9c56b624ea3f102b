#pragma once
#include <algorithm>
#include <functional>
#include <kmlp/gram/matrix.hpp>
#include <kmlp/linalg/block_product.hpp>
#include <optional>
#include <vector>

namespace kmlp::detail {

/// Products of a kernel matrix with blocks of vectors. Each value of the lower triangle serves
/// twice. The triangle is kept if it fits in 1 GB, and else computed anew for each product.
template <class Scalar>
class KernelProduct {
 public:
  KernelProduct(const GramSource<Scalar>& gram, Rows rows, ThreadTeam& team,
                std::function<void()> check,
                double most_bytes = std::min(0x1p30, memory_limit() / 4))
      : rows_(rows), team_(team), check_(std::move(check)), columns_(gram.columns(rows)) {
    if (std::pow(rows.size(), 2) * sizeof(Scalar) / 2 <= most_bytes)
      stored_.emplace(kernel_triangle(gram, rows, team, check_));
  }

  /// Each row of `vectors` times the matrix. The order of the additions does not depend on the
  /// threads.
  [[nodiscard]] RowMatrix<double> times(const RowMatrix<double>& vectors) const {
    const Index size = std::ssize(rows_);
    RowMatrix<Scalar> x =
        RowMatrix<Scalar>::Zero(columns_->padded_size(), padded<Scalar>(vectors.rows()));
    x.topLeftCorner(size, vectors.rows()) = vectors.transpose().cast<Scalar>();
    const Index panels = x.rows() / width;
    std::vector<RowMatrix<Scalar>> parts(static_cast<std::size_t>(std::min<Index>(8, panels)));
    team_.for_each(std::ssize(parts), [&](Index part) {
      parts[part].setZero(x.rows(), x.cols());
      for (Index p = part; p < panels; p += std::ssize(parts)) add_panel(p, x, parts[part]);
    });
    for (std::size_t part = 1; part < parts.size(); ++part) parts[0] += parts[part];
    RowMatrix<double> result =
        parts[0].topLeftCorner(size, vectors.rows()).transpose().template cast<double>();
    if (!all_finite(result)) throw_kernel_overflow();
    return result;
  }

 private:
  static constexpr Index width = panel_width<Scalar>;

  void add_panel(Index p, const RowMatrix<Scalar>& x, RowMatrix<Scalar>& sums) const {
    check_();
    const Index top = p * width;
    RowMatrix<Scalar> computed(stored_ ? 0 : width, width);
    for (Index first = 0; first <= top; first += width) {
      const Index count = std::min(width, std::ssize(rows_) - first);
      if (!stored_)
        fill_rows(*columns_, rows_.subspan(first, count), top, top + width, computed.data(), width);
      const Scalar* tile = stored_ ? &(*stored_)(top, first) : computed.data();
      const Scalar* next = stored_ && first < top ? tile + width * width : tile;
      const auto add = [&](const Numbers<Scalar>& values, Index from, Index to) {
        for (Index at = 0; at < x.cols(); at += pack_size<Scalar>) {
          block_product<Term::added_product, Scalar>(values, {&x(from, at), x.cols()}, {},
                                                     {&sums(to, at), x.cols()});
        }
      };
      if (first < top) add({tile, width, 1, count, width, next}, top, first);
      add({tile, 1, width, width, count, next}, first, top);
    }
  }

  Rows rows_;
  ThreadTeam& team_;
  std::function<void()> check_;
  std::unique_ptr<GramColumns<Scalar>> columns_;
  std::optional<Cholesky<Scalar>> stored_;
};

}  // namespace kmlp::detail
