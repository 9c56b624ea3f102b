#pragma once
#include <algorithm>
#include <kmlp/core/types.hpp>

namespace kmlp::detail {

/// A matrix of one column as a vector. This compiles much faster than Eigen's own conversion.
template <class Scalar>
[[nodiscard]] ColumnVector<Scalar> only_column(const RowMatrix<Scalar>& matrix) {
  ColumnVector<Scalar> column(matrix.rows());
  std::copy_n(matrix.data(), matrix.rows(), column.data());
  return column;
}

}  // namespace kmlp::detail
