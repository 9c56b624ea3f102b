#include <kmlp/core/feature_view.hpp>
#include <kmlp/core/views.hpp>

#include "support/data.hpp"

namespace kmlp::test {

TEST_CASE("A view borrows row-major data of its scalar type") {
  const Matrix matrix = random_matrix(4, 3, 1);
  CHECK(MatrixView<double>(matrix).data() == matrix.data());
  CHECK(MatrixView<double>(matrix.middleRows(1, 2)).data() == &matrix(1, 0));
  CHECK(VectorView<double>(matrix.row(2)).data() == &matrix(2, 0));
  const std::vector<double> values{1, 2, 3};
  CHECK(VectorView<double>(values).data() == values.data());
  CHECK(VectorView<double>(std::span(values)).data() == values.data());
}

TEST_CASE("A view converts every other layout, expression and scalar type") {
  const Matrix matrix = random_matrix(40, 30, 1);
  const Eigen::MatrixXd by_columns = matrix;
  const auto equals = [](const MatrixView<double>& view, const Matrix& expected) {
    return view.rows() == expected.rows() && view.matrix() == expected;
  };
  CHECK(equals(by_columns, matrix));
  CHECK(equals(by_columns.transpose(), matrix.transpose()));
  CHECK(equals(matrix.leftCols(2), matrix.leftCols(2)));
  CHECK(equals(matrix.col(1), matrix.col(1)));
  CHECK(equals(by_columns.row(1), matrix.row(1)));
  CHECK(equals(matrix.col(1).reverse(), matrix.col(1).reverse()));
  CHECK(equals(2 * matrix.array(), 2 * matrix));
  CHECK(equals(std::vector<int>{1, 2}, Matrix{{1}, {2}}));
  CHECK(equals(std::vector<std::vector<float>>{{1, 2}, {3, 4}}, Matrix{{1, 2}, {3, 4}}));
}

TEST_CASE("A view refuses the wrong shape") {
  CHECK_ERROR(InvalidData, "2 x 3 matrix", VectorView<double>(random_matrix(2, 3, 1)));
  const std::vector<std::vector<double>> ragged{{1, 2}, {3}};
  CHECK_ERROR(InvalidData, "row 1 has 1 values", MatrixView<double>(ragged));
}

TEST_CASE("A view takes a selection of rows and columns") {
  const Matrix x{{1, 2, 3}, {4, 5, 6}, {7, 8, 9}};
  const auto all = Eigen::seq(0, 2);
  CHECK(distance(x(Eigen::seq(0, 2, 2), all), Matrix{{1, 2, 3}, {7, 8, 9}}) == 0);
  CHECK(distance(x(all, std::vector{2, 0}), Matrix{{3, 1}, {6, 4}, {9, 7}}) == 0);
  CHECK(distance(x(Eigen::seq(2, 0, -2), Eigen::seq(0, 2, 2)), Matrix{{7, 9}, {1, 3}}) == 0);
  CHECK(distance(MatrixView<float>(x.transpose()), Matrix{{1, 4, 7}, {2, 5, 8}, {3, 6, 9}}) == 0);
}

TEST_CASE("A sparse vector keeps its shape, as a dense one does") {
  Eigen::SparseVector<double> sparse_column(3);
  sparse_column.insert(1) = 5;
  const FeatureView<double> as_column(sparse_column);
  CHECK(distance(as_column.dense(), column({0, 5, 0})) == 0);
  const FeatureView<double> as_row(sparse_column.transpose());
  CHECK(distance(as_row.dense(), Matrix{{0, 5, 0}}) == 0);
  const Eigen::SparseMatrix<double> matrix = Matrix{{0, 1}, {2, 0}, {0, 3}}.sparseView();
  CHECK(distance(FeatureView<double>(matrix.col(1)).dense(), column({1, 0, 3})) == 0);
  CHECK(distance(FeatureView<double>(matrix.row(1)).dense(), Matrix{{2, 0}}) == 0);
}

}  // namespace kmlp::test
