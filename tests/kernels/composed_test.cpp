#include <kmlp/detail/gram/kernel_adapter.hpp>
#include <kmlp/detail/gram/kernel_gram.hpp>
#include <kmlp/detail/gram/matrix.hpp>
#include <kmlp/detail/gram/parameter_gradient.hpp>
#include <kmlp/kernels/check_kernel.hpp>
#include <kmlp/kernels/combination.hpp>
#include <kmlp/kernels/normalized.hpp>
#include <kmlp/kernels/per_feature.hpp>
#include <kmlp/kernels/spectrum.hpp>
#include <kmlp/kernels/weighted_degree.hpp>

#include "support/data.hpp"
#include "support/kernels.hpp"
#include "support/reference.hpp"

namespace kmlp::test {
namespace {

/// Its gradients, its values in bulk and its slopes by the parameters, all against `value`.
template <class Kernel>
void check_all_paths(const Kernel& kernel) {
  const KernelCheck check = check_kernel(kernel, {.features = 3});
  INFO(check.message());
  CHECK(check.passed());

  const Matrix x = random_matrix(37, 3, 1);
  const MatrixView<double> samples(x);
  const std::vector<Index> rows = detail::first_indices(37);
  detail::ThreadTeam team(1);
  const detail::KernelGram<double> gram(detail::make_block_kernel<double>(kernel), samples);
  CHECK(distance(detail::kernel_block(*gram.columns(rows), rows, team), plain_gram(kernel, x, x)) <
        1e-13);

  const Matrix w = random_matrix(37, 37, 2).triangularView<Eigen::Lower>();
  auto weights = detail::SymmetricMatrix<double>::zero(37);
  for (const Index i : rows) {
    for (Index j = 0; j <= i; ++j) weights(i, j) = w(i, j);
  }
  std::vector<double> expected;
  Kernel moved = kernel;
  const auto adjustable = detail::make_adjustable(moved);
  for (const detail::ParameterRef& entry : adjustable->parameters()) {
    if (!entry.is_real) continue;
    double& parameter = entry.real();
    const auto sum_at = [&](double shift) {
      const double given = std::exchange(parameter, parameter + shift);
      const double sum = plain_gram(moved, x, x).cwiseProduct(w).sum();
      parameter = given;
      return sum;
    };
    expected.push_back((sum_at(1e-6) - sum_at(-1e-6)) / 2e-6);
  }
  CHECK(distance(detail::parameter_gradient<double>(*adjustable, samples, weights, team, [] {}),
                 expected) < 1e-6);
}

std::string random_letters(Index size, detail::Random& random) {
  std::string text;
  for (Index i = 0; i < size; ++i) text += "ab\xff"[random.below(3)];
  return text;
}

}  // namespace

static_assert(DistanceKernel<decltype(2.0 * RBF{} + Laplacian{})> &&
              DotProductKernel<Product<Linear, Tanh>>);
static_assert(!DistanceKernel<Sum<RBF, Linear>> && DifferentiableKernel<Sum<RBF, Linear>, float>);
static_assert(!DifferentiableKernel<Sum<ValueOnly<RBF>, Linear>>);
static_assert(std::same_as<decltype(RBF{} + Linear{} + Tanh{} * RBF{}),
                           Sum<RBF, Linear, Product<Tanh, RBF>>>);
static_assert(
    std::same_as<decltype(normalized(2 * Spectrum{} + WeightedDegree{}))::Sample, std::string>);

TEST_CASE("The further kernels follow their formulas") {
  const Vector w{{1, 2}};
  const Vector x{{4, -2}};  // |w - x| = 5 and w.x = 0
  const auto near = [](double value) { return WithinRel(value, 1e-14); };
  const double s3 = std::numbers::sqrt3 * 2.5;
  const double s5 = std::sqrt(5) * 2.5;
  CHECK_THAT(Laplacian{0.2}.value(w, x), near(std::exp(-1)));
  CHECK(Laplacian{}.weight_gradient(w, w).isZero(0));
  CHECK(detail::slope_at(Laplacian{}, 0.0) == 0);
  CHECK_THAT(Matern32{2}.value(w, x), near((1 + s3) * std::exp(-s3)));
  CHECK_THAT(Matern52{2}.value(w, x), near((1 + s5 + s5 * s5 / 3) * std::exp(-s5)));
  CHECK_THAT((RationalQuadratic{2.5, 2}.value(w, x)), near(0.25));
  CHECK_THAT((Periodic{2, 12}.value(w, x)), near(std::exp(-2 * (0.5 + 0.75) / 4)));
  CHECK_THAT(PerFeature(RBF{0.5}, {3, 2}).value(w, x), near(std::exp(-2.5)));
  CHECK_THAT((2.0 * Laplacian{0.2} * 3.0 + Polynomial{2, 1, 3} * Laplacian{0.4}).value(w, x),
             near(6 / std::numbers::e + 9 * std::exp(-2)));
  CHECK_THAT(normalized(Polynomial{.degree = 2}).value(w, x), near(1.0 / (6 * 21)));
  CHECK(normalized(Linear{}).value(w, Vector(0 * w)) == 0);
  CHECK(std::isnan(normalized(Polynomial{}).value(w, Vector(1e60 * w))));
  CHECK_ERROR(InvalidParameter, "3 lengths for 2 features",
              PerFeature(RBF{}, {1, 2, 3}).value(w, x));
  CHECK_ERROR(InvalidParameter, "factor", (-1.0 * RBF{} + Linear{}).validate());
}

TEST_CASE("Every kernel agrees with itself on all paths") {
  std::vector<AnyKernel> kernels = five_kernels();
  kernels.insert(kernels.end(),
                 {Laplacian{0.7}, Matern32{0.8}, Matern52{1.3}, RationalQuadratic{0.9, 1.7},
                  Periodic{1.2, 1.7}, LaplacianL1{0.6}});
  for (const AnyKernel& kernel : kernels) {
    INFO(kernel.name());
    check_all_paths(kernel);
    check_all_paths(1.5 * PerFeature(kernel, {0.8, 1.1, 2}));
  }
  check_all_paths(2.0 * RBF{0.3} * Matern32{2} + Laplacian{0.5});
  check_all_paths(Tanh{0.4, 0.2} * Polynomial{2, 0.5, 0.7} * Linear{});
  check_all_paths(2.0 * RBF{0.3} * Periodic{1.2, 1.7} + Linear{});
  check_all_paths(normalized(Polynomial{2, 0.5, 0.7}) + ValueOnly<RBF>{});
  CHECK(check_kernel(normalized(Polynomial{2, 0.5, 0.7} + RBF{})).passed());
}

TEST_CASE("Parameters keep their names in a composed kernel") {
  const auto kernel = with_parameters(2.0 * RBF{} + PerFeature(Matern32{}, {1, 2}),
                                      {{"0.gamma", 5}, {"lengths.1", 7}});
  CHECK(detail::values_within(kernel) == Parameters{{"0.factor", 2},
                                                    {"0.gamma", 5},
                                                    {"1.length", 1},
                                                    {"1.lengths.0", 1},
                                                    {"1.lengths.1", 7}});
  const auto again =
      detail::from_state<std::remove_const_t<decltype(kernel)>>(detail::state_of(kernel));
  CHECK(detail::values_within(again) == detail::values_within(kernel));
}

TEST_CASE("String kernels count the words that their definitions name") {
  CHECK(Spectrum{2}.value("abab", "bab") == 3);
  CHECK(Spectrum{5}.value("abab", "abab") == 0);
  detail::Random random{1};
  for (int trial = 0; trial < 100; ++trial) {
    const std::string a = random_letters(random.below(trial == 0 ? 2000 : 40), random);
    const std::string b = random_letters(random.below(40), random);
    const int size = 1 + trial % 5;
    double anywhere = 0;
    double in_place = 0;
    for (std::size_t d = 1; std::cmp_less_equal(d, size); ++d) {
      for (std::size_t i = 0; i + d <= a.size(); ++i) {
        for (std::size_t j = 0; j + d <= b.size(); ++j) {
          if (a.substr(i, d) != b.substr(j, d)) continue;
          anywhere += std::cmp_equal(d, size) ? 1 : 0;
          in_place += i == j ? 2.0 * (size - static_cast<int>(d) + 1) / (size * (size + 1)) : 0;
        }
      }
    }
    CHECK(Spectrum{size}.value(a, b) == anywhere);
    CHECK_THAT(WeightedDegree{size}.value(a, b), WithinAbs(in_place, 1e-12));
  }
}

}  // namespace kmlp::test
