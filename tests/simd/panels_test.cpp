#include <kmlp/detail/simd/dispatch.hpp>
#include <kmlp/detail/simd/panels.hpp>
#include <kmlp/detail/simd/sparse_products.hpp>

#include "support/data.hpp"

namespace kmlp::test {
namespace {

/// Small whole numbers, on which every order of additions gives the same result.
Matrix whole_numbers(Index rows, Index cols, std::uint64_t seed) {
  Matrix numbers = random_matrix(rows, cols, seed);
  for (double& number : std::span(numbers.data(), numbers.size())) number = std::round(4 * number);
  return numbers;
}

/// The dot products, or the squared distances, of the rows of `x` with the columns of `z`.
Matrix plain_sums(detail::Form form, const Matrix& x, const Matrix& z) {
  Matrix sums = Matrix::Zero(x.rows(), z.cols());
  for (Index i = 0; i < x.rows(); ++i) {
    for (Index j = 0; j < z.cols(); ++j) {
      for (Index k = 0; k < x.cols(); ++k) {
        sums(i, j) +=
            form == detail::Form::distance ? std::pow(x(i, k) - z(k, j), 2) : x(i, k) * z(k, j);
      }
    }
  }
  return sums;
}

}  // namespace

TEMPLATE_TEST_CASE("Products with a panel equal plain loops", "", float, double) {
  using detail::Form;
  constexpr Index width = detail::panel_width<TestType>;
  const Index depth = GENERATE(1, 5, 200);
  const Matrix x = whole_numbers(7, depth, 1);
  const Matrix z = whole_numbers(depth, width, 2);
  const MatrixView<TestType> queries(x);
  const MatrixView<TestType> panel(z);
  const auto rows = [&] {
    std::vector<const TestType*> pointers(7);
    for (Index i = 0; i < 7; ++i) pointers[i] = queries.row_data(i);
    return pointers;
  };
  RowMatrix<TestType> out(7, width);
  std::vector<const TestType*> advanced = rows();
  detail::tuned<detail::deep_panel_sums<Form::dot_product, TestType>>(advanced, panel.data(), depth,
                                                                      out.data(), width);
  CHECK(distance(out, plain_sums(Form::dot_product, x, z)) == 0);
  advanced = rows();
  detail::tuned<detail::deep_panel_sums<Form::distance, TestType>>(advanced, panel.data(), depth,
                                                                   out.data(), width);
  CHECK(distance(out, plain_sums(Form::distance, x, z)) == 0);

  const Matrix first_row = Eigen::Map<const Matrix>(x.data(), 1, depth);
  const Matrix dots = plain_sums(Form::dot_product, first_row, z);
  Matrix sums = Matrix::Zero(1, width);
  detail::tuned<detail::add_combination<TestType>>({queries.data(), queries.data() + depth},
                                                   panel.data(), width, sums.data());
  CHECK(distance(sums, dots) == 0);

  std::vector<const TestType*> scattered(depth);
  for (Index k = 0; k < depth; ++k) scattered[k] = panel.row_data(k);
  std::fill_n(sums.data(), width, 0.0);
  detail::tuned<detail::add_scattered_rows<TestType>>({queries.data(), queries.data() + depth},
                                                      scattered.data(), width, sums.data());
  CHECK(distance(sums, dots) == 0);

  RowMatrix<TestType> row(1, width);
  const auto sparse = detail::SparseRows<TestType>::of(first_row);
  detail::tuned<detail::sparse_dots<TestType>>(sparse[0], panel.data(), width, row.data());
  CHECK(distance(row, dots) == 0);

  const Matrix norms = plain_sums(Form::distance, Matrix::Zero(1, depth), z);
  const Matrix distances = plain_sums(Form::distance, first_row, z);
  const TestType x_norm = detail::squared_norm(sparse[0]);
  bool is_cancelled = false;
  for (Index j = 0; j < width; ++j) is_cancelled |= 16 * distances(0, j) < x_norm + norms(0, j);
  CHECK(detail::tuned<detail::dots_to_distances<TestType>>(
            x_norm, MatrixView<TestType>(norms).data(), row.data(), width) == is_cancelled);
  CHECK(distance(row, distances) == 0);

  std::fill_n(row.data(), width, TestType{0});
  CHECK(detail::tuned<detail::sparse_distances<TestType>>(sparse[0], x_norm, panel.data(),
                                                          MatrixView<TestType>(norms).data(),
                                                          row.data()) == is_cancelled);
  CHECK(distance(row, distances) == 0);
}

TEMPLATE_TEST_CASE("Dot products of padded rows equal plain loops", "", float, double) {
  const Index size = GENERATE(1, 16, 37);
  const Index stride = size + detail::widest_pack<TestType>;
  const Matrix rows = whole_numbers(2, stride, 3);
  Matrix x = whole_numbers(stride, 1, 4);
  std::fill(x.data() + size, x.data() + stride, 0);
  const Matrix expected = plain_sums(detail::Form::dot_product, rows, x);
  std::array<double, 3> sums{10, 20, 30};
  detail::tuned<detail::add_dot_products<TestType>>(MatrixView<TestType>(rows).data(), stride,
                                                    MatrixView<TestType>(x).data(), size,
                                                    std::array<Index, 2>{2, 0}, sums.data());
  CHECK(sums == std::array{10 + expected(1, 0), 20.0, 30 + expected(0, 0)});
}

}  // namespace kmlp::test
