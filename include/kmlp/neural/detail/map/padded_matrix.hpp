#pragma once
#include <algorithm>
#include <kmlp/core/views.hpp>
#include <kmlp/detail/simd/block_product.hpp>
#include <kmlp/detail/simd/dispatch.hpp>
#include <kmlp/neural/detail/aligned_vector.hpp>

namespace kmlp::detail {

/// A small matrix whose rows are padded with zeros to whole packs, as the tuned product and Adam's
/// step need them.
template <class Scalar>
class PaddedMatrix {
 public:
  PaddedMatrix() = default;

  /// Zeros. A copy shares the arena, and so must not outlive it either.
  PaddedMatrix(Index rows, Index cols, Arena* arena = nullptr)
      : rows_(rows), cols_(cols), values_(aligned_zeros<Scalar>(rows * stride(), arena)) {}

  explicit PaddedMatrix(const MatrixView<Scalar>& matrix)
      : PaddedMatrix(matrix.rows(), matrix.cols()) {
    for (Index i = 0; i < rows_; ++i) std::copy_n(matrix.row_data(i), cols_, row(i));
  }

  [[nodiscard]] Index rows() const { return rows_; }
  [[nodiscard]] Index cols() const { return cols_; }
  [[nodiscard]] Index stride() const { return round_up(cols_, widest_pack<Scalar>); }
  [[nodiscard]] bool empty() const { return values_.empty(); }

  [[nodiscard]] Scalar* row(Index i) { return values_.data() + i * stride(); }
  [[nodiscard]] const Scalar* row(Index i) const { return values_.data() + i * stride(); }

  /// All elements, with the padding.
  [[nodiscard]] AlignedVector<Scalar>& values() { return values_; }
  [[nodiscard]] const AlignedVector<Scalar>& values() const { return values_; }

  [[nodiscard]] RowMatrix<Scalar> unpadded() const {
    RowMatrix<Scalar> matrix(rows_, cols_);
    for (Index i = 0; i < rows_; ++i) std::copy_n(row(i), cols_, matrix.data() + i * cols_);
    return matrix;
  }

  [[nodiscard]] PaddedMatrix transposed(Arena* arena = nullptr) const {
    PaddedMatrix result(cols_, rows_, arena);
    for (Index i = 0; i < rows_; ++i) {
      for (Index j = 0; j < cols_; ++j) result.row(j)[i] = row(i)[j];
    }
    return result;
  }

  /// this += A B
  void add_product(const PaddedMatrix& a, const PaddedMatrix& b) {
    tuned<add_matrix_product<Scalar>>({a.row(0), a.stride(), 1, a.rows_, a.cols_}, b.row(0), row(0),
                                      cols_, stride());
  }

  /// this += A' B
  void add_transposed_product(const PaddedMatrix& a, const PaddedMatrix& b) {
    tuned<add_matrix_product<Scalar>>({a.row(0), 1, a.stride(), a.cols_, a.rows_}, b.row(0), row(0),
                                      cols_, stride());
  }

 private:
  Index rows_ = 0;
  Index cols_ = 0;
  AlignedVector<Scalar> values_;
};

}  // namespace kmlp::detail
