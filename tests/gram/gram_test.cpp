#include <kmlp/detail/gram/cache.hpp>
#include <kmlp/detail/gram/kernel_adapter.hpp>
#include <kmlp/detail/gram/kernel_gram.hpp>
#include <kmlp/detail/gram/matrix.hpp>
#include <kmlp/detail/gram/product.hpp>
#include <kmlp/kernels/function_kernel.hpp>

#include "support/data.hpp"
#include "support/kernels.hpp"
#include "support/reference.hpp"

namespace kmlp::test {

TEST_CASE("A cache holds no row that the kernel failed to compute") {
  const Matrix x = random_matrix(40, 2, 1);
  const MatrixView<double> samples(x);
  bool fails = false;
  const auto kernel = make_kernel([&](const Vector& a, const Vector& b) {
    if (fails) throw NumericalError("no value");
    return a[0] * b[0];
  });
  const detail::KernelGram<double> gram(detail::make_block_kernel<double>(kernel), samples);
  const detail::CachedGram<double> cache(gram, 1);
  const auto columns = cache.columns(detail::first_indices(40));
  const std::array<Index, 1> wanted{3};
  std::vector<double> row(static_cast<std::size_t>(columns->padded_size()));
  detail::ThreadTeam team(1);
  fails = true;
  CHECK_ERROR(NumericalError, "no value", columns->whole_rows(wanted, row.data(), team));
  fails = false;
  columns->whole_rows(wanted, row.data(), team);
  for (Index j = 0; j < 40; ++j) CHECK(row[j] == x(3, 0) * x(j, 0));
}

TEMPLATE_TEST_CASE("Tuned kernel blocks equal plain kernel calls", "", float, double) {
  const Index features = GENERATE(1, 7, 33, 300);
  Matrix x = random_matrix(75, features, 1).cast<float>().cast<double>();
  for (Index row = 0; row < 75; row += 3)
    x.row(row) = (x.row(row).array() > 0.6).select(x.row(row), 0);
  const MatrixView<TestType> samples(x);
  const std::vector<Index> rows = detail::first_indices(75);
  const double allowed = 200 * std::numeric_limits<TestType>::epsilon();
  detail::ThreadTeam team(1);
  for (const AnyKernel& kernel : five_kernels()) {
    CAPTURE(features, kernel.name());
    const Matrix expected = plain_gram(kernel, x, x);
    const double size = expected.cwiseAbs().maxCoeff();
    const detail::KernelGram<TestType> gram(detail::make_block_kernel<TestType>(kernel), samples);
    const auto columns = gram.columns(rows);
    RowMatrix<TestType> block(75, columns->padded_size());
    detail::fill_rows(*columns, rows, 0, block.cols(), block.data(), block.cols());
    CHECK(distance(block.leftCols(75), expected) < allowed * size);

    const std::vector<TestType> weights(75, 0.25);
    Vector sums = Vector::Zero(block.cols());
    columns->add_rows(rows, weights, sums.data(), team);
    CHECK(distance(sums.head(75), expected.rowwise().sum() / 4) < 10 * allowed * size);
  }
}

TEMPLATE_TEST_CASE("Kernel values of zeros and ones equal plain kernel calls", "", float, double) {
  // Rows with 127 ones and none in common are as far apart as a byte can count. 128 are too many.
  constexpr Index features = 800;
  constexpr Index size = 70;
  const Index most_ones = GENERATE(20, 127, 128);
  Matrix x = Matrix::Zero(size, features);
  detail::Random random;
  for (Index k = 0; k < most_ones; ++k) {
    x(0, k) = x(1, features - 1 - k) = 1;
    for (Index row = 3; row < size; ++row) x(row, random.below(features)) = 1;
  }
  const MatrixView<TestType> samples(x);
  const std::vector<Index> rows = detail::first_indices(size);
  for (const AnyKernel& kernel : {AnyKernel(RBF{0.01}), AnyKernel(Polynomial{2, 0.01, 1})}) {
    CAPTURE(most_ones, kernel.name());
    const detail::KernelGram<TestType> gram(detail::make_block_kernel<TestType>(kernel), samples);
    CHECK(gram.is_cheap() == (most_ones < 128));
    const auto columns = gram.columns(rows);
    RowMatrix<TestType> block(size, columns->padded_size());
    detail::fill_rows(*columns, rows, 0, block.cols(), block.data(), block.cols());
    CHECK(distance(block.leftCols(size), plain_gram(kernel, x, x)) <
          20 * std::numeric_limits<TestType>::epsilon());
  }
}

TEST_CASE("A cache with groups computes only the groups that are asked for") {
  constexpr Index size = 90;
  const Matrix x = random_matrix(size, 2, 1);
  const MatrixView<double> samples(x);
  const ValueOnly<RBF> kernel;
  const detail::KernelGram<double> gram(detail::make_block_kernel<double>(kernel), samples);
  std::vector<int> group_of(size);
  for (int i = 0; i < size; ++i) group_of[i] = i % 3;
  const detail::CachedGram<double> cache(gram, 1, group_of);
  const Matrix expected = plain_gram(kernel, x, x);
  detail::ThreadTeam team(1);
  const Index wanted = 4;
  const auto check_without = [&](int left_out, Index segments) {
    std::vector<Index> chosen = detail::first_indices(size);
    std::erase_if(chosen, [&](Index i) { return group_of[i] == left_out; });
    const auto columns = cache.columns(chosen);
    std::vector<double> row(static_cast<std::size_t>(columns->padded_size()));
    columns->whole_rows({&wanted, 1}, row.data(), team);
    for (std::size_t i = 0; i < chosen.size(); ++i)
      CHECK_THAT(row[i], WithinAbs(expected(wanted, chosen[i]), 1e-15));
    CHECK(cache.segments_held() == segments);
  };
  check_without(2, 2);
  check_without(0, 3);
  check_without(1, 3);
}

TEST_CASE("The cache keeps to its budget and returns what the kernel would") {
  const Matrix x = random_matrix(256, 2, 1);
  const MatrixView<double> samples(x);
  const ValueOnly<RBF> kernel;
  const detail::KernelGram<double> gram(detail::make_block_kernel<double>(kernel), samples);
  const detail::CachedGram<double> cache(gram, 40.0 * 256 * 8 / 0x1p20);
  const auto columns = cache.columns(detail::first_indices(256));
  const Matrix expected = plain_gram(kernel, x, x);
  detail::ThreadTeam team(1);
  detail::Random random;
  Matrix row(1, 256);
  double worst = 0;
  for (int visit = 0; visit < 500; ++visit) {
    const Index wanted = random.below(60);
    columns->whole_rows({&wanted, 1}, row.data(), team);
    worst = std::max(worst, distance(row, expected.row(wanted)));
  }
  CHECK(worst < 1e-15);
  CHECK(cache.segments_held() == 40);
}

TEMPLATE_TEST_CASE("The product with a kernel matrix equals the plain one", "", float, double) {
  const Matrix x = random_matrix(150, 3, 1);
  const Matrix vectors = random_matrix(19, 150, 2);
  const MatrixView<TestType> samples(x);
  const AnyKernel kernel = RBF{};
  const detail::KernelGram<TestType> gram(detail::make_block_kernel<TestType>(kernel), samples);
  const std::vector<Index> rows = detail::first_indices(150);
  detail::ThreadTeam team(2);
  for (const double bytes : {0.0, 1e9}) {
    const detail::KernelProduct<TestType> product(gram, rows, team, [] {}, bytes);
    CHECK(distance(product.times(vectors, [] {}), vectors.lazyProduct(plain_gram(kernel, x, x))) <
          200 * std::numeric_limits<TestType>::epsilon());
  }
}

}  // namespace kmlp::test
