#pragma once
#include <functional>
#include <kmlp/core/types.hpp>
#include <kmlp/detail/linalg/cholesky.hpp>
#include <kmlp/extend/scratch.hpp>
#include <kmlp/extend/workers.hpp>
#include <memory>
#include <optional>
#include <string_view>

/// The library's tuned linear algebra, for the author of a model. It runs on the `Workers` that it
/// is given, stops when they must, and gives the same bits on any number of threads.
///
/// Vectors are the rows of matrices. `Real` must be `double`. It is a template parameter so that a
/// header-only program compiles only what it calls.
namespace kmlp::extend {

/// Throws `OutOfMemory` unless so many `numbers` fit. `advice` names what to do instead.
void require_memory_for(double numbers, std::string_view what, std::string_view advice);

/// A B', the dot products of the rows of A with those of B.
template <class Real>
[[nodiscard]] RowMatrix<Real> row_products(const RowMatrix<Real>& a, const RowMatrix<Real>& b,
                                           const Workers& workers = {});

/// A A', in half the time.
template <class Real>
[[nodiscard]] RowMatrix<Real> own_products(const RowMatrix<Real>& a, const Workers& workers = {});

/// The factor L of a positive definite matrix A = L L'. It holds one triangle, which copies share.
template <class Real>
class Cholesky {
 public:
  Cholesky() = default;

  /// `element(i, j)` gives A_ij for j <= i, on several threads. The result is empty if A is
  /// singular or indefinite, as far as rounding lets one tell.
  template <class Element>
  [[nodiscard]] static std::optional<Cholesky> of(Index size, const Element& element,
                                                  const Workers& workers = {}) {
    constexpr Index width = detail::SymmetricMatrix<Real>::width;
    detail::SymmetricMatrix<Real> a(size);
    workers.for_each(a.panels(), [&](Index panel) {
      std::fill(a.panel(panel), a.panel(panel + 1), Real{0});
      for (Index i = panel * width; i < std::min(size, (panel + 1) * width); ++i) {
        for (Index j = 0; j <= i; ++j) a(i, j) = element(i, j);
      }
    });
    return factor(std::move(a), workers);
  }

  /// The number of rows of A.
  [[nodiscard]] Index size() const { return l_->size(); }
  /// log det A
  [[nodiscard]] Real log_determinant() const;

  /// A^-1 b
  [[nodiscard]] ColumnVector<Real> solve(const ColumnVector<Real>& b) const;

  /// L^-1 v for each row v. The square of its length is v' A^-1 v.
  [[nodiscard]] RowMatrix<Real> whiten(RowMatrix<Real> rows, const Workers& workers = {}) const;

  /// The same in place. For one row it does not allocate.
  void whiten_in_place(MatrixSpan rows, const Workers& workers = {}) const;

  /// A^-1
  [[nodiscard]] RowMatrix<Real> inverse(const Workers& workers = {}) const;

 private:
  [[nodiscard]] static std::optional<Cholesky> factor(detail::SymmetricMatrix<Real> a,
                                                      const Workers& workers);

  std::shared_ptr<const detail::CholeskyFactor<Real>> l_;
};

/// Eigenvalues with their vectors.
template <class Real>
struct Eigenpairs {
  ColumnVector<Real> values{};  ///< In falling order.
  RowMatrix<Real> vectors{};    ///< A row of unit length for each value.
};

/// All eigenpairs of a symmetric matrix.
template <class Real>
[[nodiscard]] Eigenpairs<Real> eigenpairs(const RowMatrix<Real>& a, const Workers& workers = {});

/// The `count` largest of a symmetric matrix A, by the Lanczos method. `times(V)` returns V A. It
/// ends when each residual is below `tolerance` times the largest eigenvalue.
template <class Real>
[[nodiscard]] Eigenpairs<Real> largest_eigenpairs(
    Index size, Index count, const std::function<RowMatrix<Real>(const RowMatrix<Real>&)>& times,
    Real tolerance, const Workers& workers = {});

}  // namespace kmlp::extend

#ifndef KMLP_COMPILED
#include <kmlp/extend/linear_algebra.ipp>
#endif
