#pragma once

#include <kmlp/core/views.hpp>
#include <kmlp/detail/util/sparse_rows.hpp>
#include <memory>
#include <utility>

namespace kmlp {

/// Rows of features, dense or sparse: all that a `MatrixView` takes, and any of Eigen's sparse
/// matrices. A narrow sparse matrix is made dense, which is faster, and a wide one never is. A view
/// lasts for one call.
template <class Scalar>
class FeatureView {
 public:
  /// Borrows another view.
  FeatureView(const MatrixView<Scalar>& view) : dense_(std::shared_ptr<void>(), &view) {}

  /// Takes anything that a `MatrixView` takes.
  template <class Values>
    requires std::convertible_to<const Values&, MatrixView<Scalar>>
  FeatureView(const Values& values) : dense_(std::make_shared<const MatrixView<Scalar>>(values)) {}

  /// Takes a sparse matrix.
  template <detail::EigenSparse Matrix>
  FeatureView(const Matrix& matrix)
      : FeatureView(detail::SparseRows<Scalar>::of(matrix), /*may_be_dense*/ true) {}

  /// Converts from another scalar type.
  template <class Other>
  FeatureView(const FeatureView<Other>& other)
      : FeatureView(other.is_sparse() ? FeatureView(other.sparse().template cast<Scalar>(), false)
                                      : FeatureView(other.dense().matrix())) {}

  /// These two keep their argument.
  FeatureView(detail::SparseRows<Scalar> rows, bool may_be_dense) {
    if (may_be_dense && rows.is_narrow()) {
      *this = owning(rows.dense());
    } else {
      sparse_ = std::make_shared<const detail::SparseRows<Scalar>>(std::move(rows));
    }
  }
  /// A view that keeps its matrix.
  [[nodiscard]] static FeatureView owning(RowMatrix<Scalar> matrix) {
    struct Owner {
      explicit Owner(RowMatrix<Scalar>&& given) : kept(std::move(given)) {}
      RowMatrix<Scalar> kept;
      MatrixView<Scalar> view{kept};
    };
    const auto owner = std::make_shared<const Owner>(std::move(matrix));
    FeatureView result(owner->view);
    result.dense_ = {owner, &owner->view};
    return result;
  }

  /// The number of samples.
  [[nodiscard]] Index rows() const { return sparse_ ? sparse_->rows() : dense_->rows(); }
  /// The number of features.
  [[nodiscard]] Index cols() const { return sparse_ ? sparse_->width : dense_->cols(); }
  /// Whether the rows are held as sparse ones.
  [[nodiscard]] bool is_sparse() const { return sparse_ != nullptr; }

  /// Only the one that `is_sparse()` names exists.
  [[nodiscard]] const MatrixView<Scalar>& dense() const { return *dense_; }
  /// The rows, if `is_sparse()`.
  [[nodiscard]] const detail::SparseRows<Scalar>& sparse() const { return *sparse_; }

 private:
  std::shared_ptr<const MatrixView<Scalar>> dense_;
  std::shared_ptr<const detail::SparseRows<Scalar>> sparse_;
};

namespace detail {

/// Whether `Samples` is a `FeatureView`.
template <class Samples>
concept MayBeSparse = requires(const Samples& samples) { samples.is_sparse(); };

}  // namespace detail
}  // namespace kmlp
