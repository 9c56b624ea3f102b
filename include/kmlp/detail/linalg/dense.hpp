#pragma once
#include <kmlp/core/types.hpp>
#include <kmlp/detail/util/function_ref.hpp>

/// Dense products and the symmetric eigenproblem. Each calls `check` between its steps, which may
/// throw to stop. `T` is always `double`. It is a template parameter so that a header-only program
/// compiles only those that it calls, since Eigen's product takes seconds to compile.
namespace kmlp::detail {

/// A B
template <class T>
[[nodiscard]] RowMatrix<T> product(const RowMatrix<T>& a, const RowMatrix<T>& b,
                                   FunctionRef<void()> check = NoCheck{});

/// A B', the dot products of the rows of A with those of B.
template <class T>
[[nodiscard]] RowMatrix<T> row_products(const RowMatrix<T>& a, const RowMatrix<T>& b,
                                        FunctionRef<void()> check = NoCheck{});

template <class T>
struct Eigenpairs {
  ColumnVector<T> values;  ///< In falling order.
  RowMatrix<T> vectors;    ///< A row of unit length for each value.
};

/// All eigenpairs of a symmetric matrix.
template <class T>
[[nodiscard]] Eigenpairs<T> all_eigenpairs(const RowMatrix<T>& matrix,
                                           FunctionRef<void()> check = NoCheck{});

}  // namespace kmlp::detail

#ifndef KMLP_COMPILED
#include <kmlp/detail/linalg/dense.ipp>
#endif
