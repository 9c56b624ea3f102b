#include <cmath>
#include <kmlp/detail/linalg/lanczos.hpp>
#include <numbers>

#include "support/catch.hpp"

namespace kmlp::test {
namespace {

/// The k largest eigenpairs of `a` must have these values, and orthonormal vectors with A y =
/// theta y. Returns the number of vectors that were multiplied.
Index check_lanczos(const Matrix& a, const std::vector<double>& expected) {
  const Index k = std::ssize(expected);
  Index products = 0;
  const auto multiply = [&](const Matrix& v) {
    products += v.rows();
    return detail::product(v, a);
  };
  const auto [values, vectors] =
      detail::BlockLanczos<double>::largest(multiply, a.rows(), k, {.relative = 1e-11});
  CHECK(distance(values, expected) < 1e-9);
  CHECK(distance(detail::row_products(vectors, vectors), Matrix::Identity(k, k)) < 1e-12);
  CHECK(distance(detail::product(vectors, a), Matrix(values.asDiagonal() * vectors)) < 1e-9);
  return products;
}

/// P diag(d) P has the eigenvalues d, where P = I - 2 1 1' / n is a reflection.
Matrix with_eigenvalues(const std::vector<double>& d) {
  const Index n = std::ssize(d);
  Matrix p = Matrix::Constant(n, n, -2.0 / static_cast<double>(n));
  for (Index i = 0; i < n; ++i) p(i, i) += 1;
  Matrix p_d = p;
  for (Index i = 0; i < p.size(); ++i) p_d.data()[i] *= d[i % n];
  return detail::product(p_d, p);
}

}  // namespace

// The matrix with 2 on its diagonal and 1 beside it has the eigenvalues 2 + 2 cos(j pi / (n + 1)).
TEST_CASE("Lanczos finds the eigenvalues of a tridiagonal Toeplitz matrix") {
  const Index n = GENERATE(3, 10, 60);
  Matrix a = 2 * Matrix::Identity(n, n);
  for (Index i = 1; i < n; ++i) a(i, i - 1) = a(i - 1, i) = 1;
  const double angle = std::numbers::pi / static_cast<double>(n + 1);
  check_lanczos(
      a, {2 + 2 * std::cos(angle), 2 + 2 * std::cos(2 * angle), 2 + 2 * std::cos(3 * angle)});
}

TEST_CASE("Lanczos finds a repeated eigenvalue as often as it occurs, and stops early") {
  std::vector<double> d{5, 5, 5, 5, 3, 3, -9};
  while (d.size() < 200) d.push_back(std::pow(0.9, d.size()));
  CHECK(check_lanczos(with_eigenvalues(d), {5, 5, 5, 5, 3, 3}) < 180);
}

TEST_CASE("Lanczos goes on when the Krylov space ends before it has enough pairs") {
  std::vector<double> d(50);
  d[7] = 4;
  d[20] = 1;
  check_lanczos(with_eigenvalues(d), {4, 1, 0, 0});
  check_lanczos(Matrix::Identity(30, 30), {1, 1, 1});
}

}  // namespace kmlp::test
