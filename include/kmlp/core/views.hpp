#pragma once
#include <algorithm>
#include <array>
#include <cstddef>
#include <initializer_list>
#include <kmlp/core/error.hpp>
#include <kmlp/core/types.hpp>
#include <kmlp/detail/util/allocator_guard.hpp>
#include <kmlp/detail/util/small_buffer.hpp>
#include <memory>
#include <ranges>
#include <span>
#include <string_view>
#include <type_traits>
#include <vector>

namespace kmlp {
namespace detail {

template <class Derived>
void as_eigen(const Eigen::DenseBase<Derived>&);

template <class T>
concept EigenDense = requires(const T& t) { detail::as_eigen(t); };

template <class Derived>
void as_sparse(const Eigen::SparseMatrixBase<Derived>&);
template <class T>
concept EigenSparse = requires(const T& t) { detail::as_sparse(t); };

/// `std::vector<double>`, `std::span<const float>`, `std::array<int, 3>` and the like.
template <class T>
concept NumberRange = !EigenDense<T> && std::ranges::sized_range<const T> &&
                      std::is_arithmetic_v<std::ranges::range_value_t<const T>>;

template <class T>
concept NumberRows = !EigenDense<T> && std::ranges::sized_range<const T> &&
                     NumberRange<std::ranges::range_value_t<const T>>;

/// Eigen 3.4's `IndexedView` claims direct access, but has no `data()`.
template <class T, class Scalar>
concept InMemoryAs =
    std::same_as<typename T::Scalar, Scalar> && (T::Flags & Eigen::DirectAccessBit) != 0 &&
    requires(const T& matrix) { matrix.data(); };

/// A matrix or vector that owns its elements and keeps them row by row.
template <class T, class Scalar>
concept PlainRows = std::derived_from<T, Eigen::PlainObjectBase<T>> && InMemoryAs<T, Scalar> &&
                    (T::IsRowMajor != 0 || T::ColsAtCompileTime == 1);

}  // namespace detail

/// A read-only argument that takes any Eigen matrix, map or expression, a `std::vector` or
/// `std::span` of numbers (as one column), or a vector of rows. Contiguous row-major data of the
/// same scalar type is borrowed, anything else is converted. A view lasts for one call.
template <class Scalar>
class MatrixView {
 public:
  /// Takes a matrix, a map or an expression of Eigen's.
  template <detail::EigenDense Matrix>
  MatrixView(const Matrix& matrix) : rows_(matrix.rows()), cols_(matrix.cols()) {
    if constexpr (detail::PlainRows<Matrix, Scalar>) {
      data_ = matrix.data();
    } else if constexpr (detail::InMemoryAs<Matrix, typename Matrix::Scalar>) {
      borrow_or_copy(matrix.data(), matrix.rowStride(), matrix.colStride());
    } else {
      Eigen::Map<RowMatrix<Scalar>>(own(), rows_, cols_) = matrix.matrix().template cast<Scalar>();
    }
  }

  /// Takes a range of numbers, as one column.
  template <detail::NumberRange Range>
  MatrixView(const Range& column) : rows_(std::ranges::ssize(column)), cols_(1) {
    if constexpr (std::ranges::contiguous_range<const Range> &&
                  std::same_as<std::ranges::range_value_t<const Range>, Scalar>) {
      data_ = std::ranges::data(column);
    } else {
      convert(column, own());
    }
  }

  /// Takes a range of rows. Throws `InvalidData` if their lengths differ.
  template <detail::NumberRows Rows>
  MatrixView(const Rows& rows)
      : rows_(std::ranges::ssize(rows)),
        cols_(rows_ == 0 ? 0 : std::ranges::ssize(*std::ranges::begin(rows))) {
    Scalar* out = own();
    Index row = 0;
    for (const auto& values : rows) {
      if (std::ranges::ssize(values) != cols_) {
        throw InvalidData("row ", row, " has ", std::ranges::ssize(values),
                          " values, but row 0 has ", cols_);
      }
      convert(values, out + row++ * cols_);
    }
  }

  /// Converts from another scalar type.
  template <class Other>
  MatrixView(const MatrixView<Other>& other) : MatrixView(other.matrix()) {}

  MatrixView(const MatrixView&) = delete;
  MatrixView& operator=(const MatrixView&) = delete;
  ~MatrixView() = default;

  /// The number of rows.
  [[nodiscard]] Index rows() const { return rows_; }
  /// The number of columns.
  [[nodiscard]] Index cols() const { return cols_; }
  /// The number of elements.
  [[nodiscard]] Index size() const { return rows_ * cols_; }
  /// The elements, row by row.
  [[nodiscard]] const Scalar* data() const { return data_; }
  /// The first element of a row.
  [[nodiscard]] const Scalar* row_data(Index row) const { return data_ + row * cols_; }
  /// One element. The position is not checked.
  [[nodiscard]] Scalar operator()(Index row, Index col) const { return row_data(row)[col]; }
  /// The elements as a matrix of Eigen's.
  [[nodiscard]] Eigen::Map<const RowMatrix<Scalar>> matrix() const { return {data_, rows_, cols_}; }

 protected:
  /// Treats all elements as one column.
  void reshape_to_column() {
    rows_ = size();
    cols_ = 1;
  }

 private:
  Scalar* own() {
    Scalar* copy = copy_.reserve(size());
    data_ = copy;
    return copy;
  }

  /// Element (i, j) is `first[i * row_step + j * col_step]`.
  template <class Number>
  void borrow_or_copy(const Number* first, Index row_step, Index col_step) {
    if ((cols_ <= 1 || col_step == 1) && (rows_ <= 1 || row_step == cols_)) {
      if constexpr (std::same_as<Number, Scalar>) {
        data_ = first;
      } else {
        convert(std::span(first, static_cast<std::size_t>(size())), own());
      }
      return;
    }
    Scalar* out = own();
    for (Index i = 0; i < rows_; ++i) {
      for (Index j = 0; j < cols_; ++j)
        *out++ = static_cast<Scalar>(first[i * row_step + j * col_step]);
    }
  }

  static void convert(const auto& values, Scalar* out) {
    for (const auto value : values) *out++ = static_cast<Scalar>(value);
  }

  Index rows_;
  Index cols_;
  const Scalar* data_ = nullptr;
  detail::SmallBuffer<Scalar> copy_;
};

/// A `MatrixView` that must be one row or one column. It also takes a list in braces.
template <class Scalar>
class VectorView : public MatrixView<Scalar> {
 public:
  /// Takes one row, one column or a range of numbers. Throws `InvalidData` for a matrix.
  template <class Values>
    requires detail::EigenDense<Values> || detail::NumberRange<Values>
  VectorView(const Values& values) : MatrixView<Scalar>(values) {
    check_shape(this->rows(), this->cols());
    this->reshape_to_column();
  }

  /// The same for another view.
  template <class Other>
  VectorView(const MatrixView<Other>& other) : VectorView(other.matrix()) {}

  /// The same for a sparse vector.
  template <detail::EigenSparse Values>
  VectorView(const Values& values) : MatrixView<Scalar>(unpacked(values)) {}

  /// Takes a list in braces.
  VectorView(std::initializer_list<Scalar> values) : MatrixView<Scalar>(values) {}

  /// One element. The position is not checked.
  [[nodiscard]] Scalar operator[](Index i) const { return this->data()[i]; }
  /// The elements as a vector of Eigen's.
  [[nodiscard]] Eigen::Map<const ColumnVector<Scalar>> vector() const {
    return {this->data(), this->size()};
  }

 private:
  static void check_shape(Index rows, Index cols) {
    if (rows > 1 && cols > 1) {
      throw InvalidData("expected a vector, but got a ", rows, " x ", cols,
                        " matrix; pass one row or one column");
    }
  }

  /// An expression, so that the view copies it.
  static auto unpacked(const auto& sparse) {
    check_shape(sparse.rows(), sparse.cols());
    return ColumnVector<Scalar>::NullaryExpr(sparse.size(), [dense = sparse.toDense()](Index i) {
      return static_cast<Scalar>(dense.data()[i]);
    });
  }
};

/// Samples of any type, borrowed from a `std::vector`, `std::span` or `std::array` for one call.
template <class Sample>
class SampleView {
 public:
  /// Borrows contiguous samples.
  template <std::convertible_to<std::span<const Sample>> Range>
  SampleView(const Range& samples) : samples_(samples) {}

  /// The number of samples.
  [[nodiscard]] Index rows() const { return std::ssize(samples_); }
  /// The address of one.
  [[nodiscard]] const Sample* row_data(Index row) const { return samples_.data() + row; }

 private:
  std::span<const Sample> samples_;
};

}  // namespace kmlp
