#pragma once
#include <kmlp/detail/util/sparse_rows.hpp>

namespace kmlp::detail {

template <class Scalar>
SparseRows<Scalar> SparseRows<Scalar>::take(std::span<const Index> chosen) const {
  SparseRows result{width};
  std::size_t count = 0;
  for (const Index row : chosen) count += (*this)[row].size();
  result.entries.reserve(count);
  for (const Index row : chosen) result.add_row((*this)[row]);
  return result;
}

template <class Scalar>
RowMatrix<Scalar> SparseRows<Scalar>::dense(std::string_view advice) const {
  require_memory(static_cast<double>(rows()) * static_cast<double>(width) * sizeof(Scalar),
                 concat("a dense matrix of ", rows(), " x ", width), advice);
  RowMatrix<Scalar> matrix = RowMatrix<Scalar>::Zero(rows(), width);
  for (Index row = 0; row < rows(); ++row) {
    for (const auto [column, value] : (*this)[row]) matrix(row, column) = value;
  }
  return matrix;
}

}  // namespace kmlp::detail
