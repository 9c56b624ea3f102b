#pragma once
#include <kmlp/core/types.hpp>
#include <kmlp/detail/util/small_buffer.hpp>
#include <span>

namespace kmlp::extend {

/// A matrix whose elements belong to someone else.
using MatrixSpan = Eigen::Map<RowMatrix<double>>;

/// A matrix for the temporaries of a prediction. A small one lies on the stack, and a larger one in
/// memory that the thread keeps, so that a call for one sample need not allocate.
/// The order of Eigen's sums depends on the address, so a fixed alignment makes them repeatable.
class alignas(64) ScratchMatrix : private detail::SmallBuffer<double, 2048>, public MatrixSpan {
 public:
  /// The elements are not filled.
  ScratchMatrix(Index rows, Index cols) : MatrixSpan(reserve(rows * cols), rows, cols) {}

  /// A matrix that borrows the elements.
  [[nodiscard]] MatrixSpan view() { return {data(), rows(), cols()}; }
  /// The elements, row by row.
  [[nodiscard]] std::span<double> elements() { return {data(), static_cast<std::size_t>(size())}; }
};

}  // namespace kmlp::extend
