#pragma once
#include <algorithm>
#include <kmlp/detail/gram/matrix.hpp>
#include <kmlp/detail/simd/block_product.hpp>
#include <kmlp/detail/simd/dispatch.hpp>
#include <kmlp/detail/util/checks.hpp>
#include <memory>
#include <optional>
#include <vector>

namespace kmlp::detail {

/// Products of a kernel matrix K with blocks of vectors. Only the lower triangle of K is computed.
/// It is kept if it fits in `most_bytes`, and else computed anew for each product.
template <class Scalar>
class KernelProduct {
 public:
  /// It borrows `rows` and `team`. Here and in `times`, `check` may throw to stop.
  KernelProduct(const GramSource<Scalar>& gram, Rows rows, ThreadTeam& team,
                FunctionRef<void()> check, double most_bytes = default_bytes())
      : rows_(rows), team_(team), columns_(gram.columns(rows)) {
    const auto size = static_cast<double>(rows.size());
    if (size * size * sizeof(Scalar) / 2 <= most_bytes)
      stored_.emplace(kernel_matrix(gram, rows, team, check));
  }

  /// V K. The order of the additions does not depend on the threads.
  [[nodiscard]] RowMatrix<double> times(const RowMatrix<double>& v,
                                        FunctionRef<void()> check) const {
    // The tuned loop takes the vectors as columns, so it computes Y = K X with X = V'.
    const Index count = v.rows();
    Matrix x = Matrix::Zero(columns_->padded_size(), round_up(count, widest_pack<Scalar>));
    for (Index i = 0; i < v.cols(); ++i) {
      for (Index j = 0; j < count; ++j) x(i, j) = static_cast<Scalar>(v(j, i));
    }

    // A panel adds to many rows of Y, so each of a fixed number of tasks has sums of its own.
    constexpr Index most_tasks = 8;
    const Index panels = x.rows() / width;
    const Index tasks = std::min(most_tasks, panels);
    std::vector<Matrix> y(static_cast<std::size_t>(tasks));
    team_.for_each(tasks, [&](Index task) {
      y[task] = Matrix(Matrix::Zero(x.rows(), x.cols()));
      for (Index p = task; p < panels; p += tasks) {
        check();
        add_panel(p, x, count, y[task]);
      }
    });
    for (Index task = 1; task < tasks; ++task) y[0] += y[task];

    RowMatrix<Wide<Scalar>> result(count, v.cols());
    for (Index i = 0; i < v.cols(); ++i) {
      for (Index j = 0; j < count; ++j) result(j, i) = y[0](i, j);
    }
    if (!all_finite(result.data(), result.size())) throw_kernel_overflow();
    return result;
  }

 private:
  using Matrix = RowMatrix<Scalar>;
  static constexpr Index width = panel_width<Scalar>;

  /// 1 GB, or a quarter of the memory if that is less.
  [[nodiscard]] static double default_bytes() { return std::min(0x1p30, memory_limit() / 4); }

  /// Adds to `count` columns of Y what the squares K_pq of panel `p` and their transposes give.
  void add_panel(Index p, const Matrix& x, Index count, Matrix& y) const {
    const Index top = p * width;
    Matrix computed(stored_ ? 0 : width, width);
    for (Index left = 0; left <= top; left += width) {
      const Index columns = std::min(width, std::ssize(rows_) - left);
      if (!stored_) {
        fill_rows(*columns_, rows_.subspan(left, columns), top, top + width, computed.data(),
                  width);
      }
      const Scalar* square = stored_ ? &(*stored_)(top, left) : computed.data();
      const Scalar* next = stored_ && left < top ? square + width * width : square;
      // Y_q += K_pq' X_p
      if (left < top) {
        tuned<add_matrix_product<Scalar>>({square, width, 1, columns, width, next}, &x(top, 0),
                                          &y(left, 0), count, x.cols());
      }
      // Y_p += K_pq X_q
      tuned<add_matrix_product<Scalar>>({square, 1, width, width, columns, next}, &x(left, 0),
                                        &y(top, 0), count, x.cols());
    }
  }

  Rows rows_;
  ThreadTeam& team_;
  std::unique_ptr<GramColumns<Scalar>> columns_;
  std::optional<SymmetricMatrix<Scalar>> stored_;
};

}  // namespace kmlp::detail
