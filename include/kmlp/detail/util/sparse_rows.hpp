#pragma once
#include <algorithm>
#include <kmlp/core/error.hpp>
#include <kmlp/core/types.hpp>
#include <kmlp/detail/util/memory.hpp>
#include <limits>
#include <span>
#include <vector>

namespace kmlp::detail {

/// An element of a sparse row.
template <class Scalar>
struct Entry {
  int column;
  Scalar value;
};

template <class Scalar>
using Entries = std::span<const Entry<Scalar>>;

/// Whether a matrix is small or full enough to be held dense, which is then the faster form.
[[nodiscard]] inline bool is_narrow(Index rows, Index cols, Index nonzeros) {
  // These limits were measured on support vector machines.
  return cols <= 32 || (cols <= 1024 && rows * cols <= 16 * nonzeros);
}

/// A compressed sparse row matrix, with rising columns and without zeros.
template <class Scalar>
struct SparseRows {
  Index width = 0;
  std::vector<Index> starts{0};
  std::vector<Entry<Scalar>> entries{};

  [[nodiscard]] Index rows() const { return std::ssize(starts) - 1; }
  [[nodiscard]] bool is_narrow() const {
    return detail::is_narrow(rows(), width, std::ssize(entries));
  }
  [[nodiscard]] Entries<Scalar> operator[](Index row) const {
    return {entries.data() + starts[row], entries.data() + starts[row + 1]};
  }

  /// Appends to the row that `end_row` will close.
  void add(Index column, Scalar value) {
    if (value != 0) entries.push_back({static_cast<int>(column), value});
  }
  void end_row() { starts.push_back(std::ssize(entries)); }

  template <class Other>
  void add_row(Entries<Other> row) {
    for (const auto [column, value] : row) add(column, static_cast<Scalar>(value));
    end_row();
  }

  template <class Other>
  [[nodiscard]] SparseRows<Other> cast() const {
    SparseRows<Other> result{width};
    for (Index row = 0; row < rows(); ++row) result.add_row((*this)[row]);
    return result;
  }

  [[nodiscard]] SparseRows take(std::span<const Index> chosen) const;

  /// `advice` is for the error if that cannot fit.
  [[nodiscard]] RowMatrix<Scalar> dense(std::string_view advice = "keep it sparse") const;

  /// `Matrix` is a `SparseRowMatrix`.
  template <class Matrix>
  [[nodiscard]] Matrix to_eigen() const {
    if (entries.size() > std::numeric_limits<int>::max())
      throw OutOfMemory("Eigen's sparse matrix cannot hold ", entries.size(), " nonzeros");
    Matrix matrix(rows(), width);
    matrix.resizeNonZeros(std::ssize(entries));
    for (Index row = 0; row <= rows(); ++row)
      matrix.outerIndexPtr()[row] = static_cast<int>(starts[row]);
    for (std::size_t i = 0; i < entries.size(); ++i) {
      matrix.innerIndexPtr()[i] = entries[i].column;
      matrix.valuePtr()[i] = entries[i].value;
    }
    return matrix;
  }

  template <class Other>
  [[nodiscard]] static SparseRows of(const RowMatrix<Other>& dense) {
    SparseRows result{dense.cols()};
    for (Index row = 0; row < dense.rows(); ++row, result.end_row()) {
      for (Index col = 0; col < dense.cols(); ++col)
        result.add(col, static_cast<Scalar>(dense(row, col)));
    }
    return result;
  }

  /// Takes any of Eigen's sparse matrices and expressions.
  template <class Matrix>
  [[nodiscard]] static SparseRows of(const Matrix& matrix) {
    // Eigen would silently transpose a vector that it binds to a row-major matrix.
    if constexpr (Matrix::ColsAtCompileTime == 1 && Matrix::RowsAtCompileTime != 1) {
      return of_column(matrix);
    } else {
      return of_rows(matrix);
    }
  }

  template <class Vector>
  [[nodiscard]] static SparseRows of_column(const Vector& column) {
    const ColumnVector<typename Vector::Scalar> dense = column;
    SparseRows result{1};
    for (const auto value : dense) {
      result.add(0, static_cast<Scalar>(value));
      result.end_row();
    }
    return result;
  }

  template <class Matrix>
  [[nodiscard]] static SparseRows of_rows(const Matrix& matrix) {
    using Rows = Eigen::Ref<const Eigen::SparseMatrix<typename Matrix::Scalar, Eigen::RowMajor,
                                                      typename Matrix::StorageIndex>>;
    const Rows source(matrix);
    if (source.cols() > std::numeric_limits<int>::max())
      throw InvalidData("a sparse matrix cannot have ", source.cols(), " columns");
    SparseRows result{source.cols()};
    result.entries.reserve(static_cast<std::size_t>(source.nonZeros()));
    for (Index row = 0; row < source.rows(); ++row) {
      Index least = 0;
      for (typename Rows::InnerIterator it(source, row); it; least = it.index() + 1, ++it) {
        if (it.index() < least || it.index() >= result.width)
          throw InvalidData("the columns of sparse row ", row, " must rise and lie in range");
        result.add(it.index(), static_cast<Scalar>(it.value()));
      }
      result.end_row();
    }
    return result;
  }

  void save(const auto& out) const {
    std::vector<Index> columns;
    std::vector<Scalar> values;
    for (const auto [column, value] : entries) {
      columns.push_back(column);
      values.push_back(value);
    }
    out("width", width);
    out("starts", starts);
    out("columns", columns);
    out("values", values);
  }

  void load(const auto& in) {
    in("width", width);
    const auto bounds = in.template get<std::vector<Index>>("starts");
    const auto columns = in.template get<std::vector<Index>>("columns");
    const auto values = in.template get<ColumnVector<Scalar>>("values");
    in.require(width > 0 && width <= std::numeric_limits<int>::max() && !bounds.empty() &&
                   bounds[0] == 0 && std::is_sorted(bounds.begin(), bounds.end()) &&
                   bounds.back() == values.size() && std::ssize(columns) == values.size(),
               "has lists that do not fit together");
    for (std::size_t row = 0; row + 1 < bounds.size(); ++row, end_row()) {
      for (Index i = bounds[row], least = 0; i < bounds[row + 1]; least = columns[i++] + 1) {
        in.require(columns[i] >= least && columns[i] < width, "has columns out of order");
        add(columns[i], values[i]);
      }
    }
  }
};

template <class Scalar>
[[nodiscard]] Scalar squared_norm(Entries<Scalar> row) {
  Scalar sum = 0;
  for (const auto [column, value] : row) sum += value * value;
  return sum;
}

/// |a - b|^2, subtracted directly.
template <class Scalar>
[[nodiscard]] Scalar squared_distance(Entries<Scalar> a, Entries<Scalar> b) {
  Scalar sum = 0;
  std::size_t i = 0;
  std::size_t j = 0;
  while (i < a.size() && j < b.size()) {
    const int column = std::min(a[i].column, b[j].column);
    const Scalar first = a[i].column == column ? a[i++].value : 0;
    const Scalar second = b[j].column == column ? b[j++].value : 0;
    sum += (first - second) * (first - second);
  }
  return sum + squared_norm(a.subspan(i)) + squared_norm(b.subspan(j));
}

}  // namespace kmlp::detail

#ifndef KMLP_COMPILED
#include <kmlp/detail/util/sparse_rows.ipp>
#endif
