#include "support/kernels.hpp"

#include <kmlp/kernels/check_kernel.hpp>
#include <kmlp/kernels/setting.hpp>

#include "support/data.hpp"

namespace kmlp::test {

static_assert(DifferentiableKernel<RBF, float> && DistanceKernel<RBF> && !DotProductKernel<RBF>);
static_assert(DotProductKernel<Tanh> && NamedKernel<Tanh> && !AdaptiveKernel<Linear>);
static_assert(KernelPolicy<ValueOnly<RBF>> && !DifferentiableKernel<ValueOnly<RBF>>);
static_assert(DifferentiableKernel<AnyKernel> && !KernelPolicy<int>);

TEMPLATE_TEST_CASE("Kernels follow their formulas", "", float, double) {
  const ColumnVector<TestType> w{{1, 2}};
  const ColumnVector<TestType> x{{3, -1}};  // w.x = 1 and |w - x|^2 = 13
  const auto near = [](double value) {
    return WithinRel(value, 4.0 * std::numeric_limits<TestType>::epsilon());
  };
  CHECK(Linear{}.value(w, x) == 1);
  CHECK(Polynomial{}.value(w, x) == 8);
  CHECK(Polynomial{2, 0.5, 3}.value(w, x) == 12.25);
  CHECK_THAT(RBF{0.125}.value(w, x), near(std::exp(-1.625)));
  CHECK_THAT(RBF::from_sigma(2).value(w, x), near(std::exp(-13.0 / 8)));
  CHECK_THAT(LaplacianL1{0.25}.value(w, x), near(std::exp(-1.25)));
  CHECK_THAT((Tanh{2, -0.5}.value(w, x)), near(std::tanh(1.5)));
  CHECK_THAT((Logistic{2, -0.5}.value(w, x)), near(1 / (1 + std::exp(-1.5))));
}

TEST_CASE("Every built-in kernel passes check_kernel") {
  std::vector<AnyKernel> kernels = five_kernels();
  kernels.emplace_back(Polynomial{.degree = 1, .gamma = 2, .coef0 = 0});
  kernels.emplace_back(Polynomial{.degree = 7});
  for (const AnyKernel& kernel : kernels) {
    const KernelCheck check = check_kernel(kernel);
    INFO(kernel.name() << ": " << check.message());
    CHECK(check.passed());
  }
  CHECK(check_kernel(ValueOnly<RBF>{}).passed());
}

namespace {

struct MisprintedLogistic : TwoMethods<Logistic> {
  [[nodiscard]] Vector weight_gradient(const Vector& w, const Vector& x) const {
    return -inner.weight_gradient(w, x);
  }
};

struct Lopsided {
  [[nodiscard]] double value(const Vector& w, const Vector& x) const { return w[0] * x[1]; }
};

struct WrongSlope : RBF {
  template <class A>
  [[nodiscard]] A squared_distance_slope(const A& /*d2*/, const A& k) const {
    return k;
  }
};

struct WrongFastForm : ValueOnly<Linear> {
  template <class A>
  [[nodiscard]] A from_dot_product(const A& dot) const {
    return dot + 1;
  }
};

}  // namespace

TEST_CASE("check_kernel names the law that a kernel breaks") {
  check_contains(check_kernel(MisprintedLogistic{}).message(), "weight_gradient differs");
  check_contains(check_kernel(Lopsided{}).message(), "value(x, w) differs");
  check_contains(check_kernel(WrongSlope{}).message(), "squared_distance_slope differs");
  check_contains(check_kernel(WrongFastForm{}).message(), "from_dot_product differs");
  CHECK(check_kernel(WrongSlope{}).problems.size() == 1);
}

TEST_CASE("Invalid kernel parameters are named") {
  CHECK_ERROR(InvalidParameter, "RBF::gamma", RBF{0}.validate());
  CHECK_ERROR(InvalidParameter, "sigma", RBF::from_sigma(-1));
  CHECK_ERROR(InvalidParameter, "Polynomial::degree", Polynomial{0}.validate());
  CHECK_ERROR(InvalidParameter, "Tanh::coef0", Tanh{1, nan}.validate());
  CHECK_ERROR(InvalidParameter, "Logistic::gamma", AnyKernel(Logistic{infinity}).validate());
}

TEST_CASE("AnyKernel finds a kernel by its name") {
  for (const AnyKernel& kernel : five_kernels()) {
    CHECK(AnyKernel::named(kernel.name()).name() == kernel.name());
  }
  CHECK(AnyKernel::named("polynomial").get_if<Polynomial>()->degree == 3);
  CHECK(AnyKernel().get_if<Tanh>() == nullptr);
  CHECK_ERROR(InvalidParameter, "choose from rbf, linear", AnyKernel::named("gauss"));
}

TEST_CASE("A kernel takes its scale from the data only when asked") {
  const Matrix samples{{0, 10}, {2, 14}};  // variances 1 and 4; mean squared length 150
  const auto scale = [&] { return detail::scale_of(MatrixView<double>(samples), {}); };
  CHECK(extend::KernelSetting<RBF>().resolve(scale).gamma == 0.2);
  CHECK(extend::KernelSetting<RBF>(RBF{}).resolve(scale).gamma == 1);
  const Polynomial chosen =
      extend::KernelSetting<Polynomial>(from_data(Polynomial{.degree = 2})).resolve(scale);
  CHECK(chosen.degree == 2);
  CHECK_THAT(chosen.gamma, WithinRel(1.0 / 150, 1e-15));
}

}  // namespace kmlp::test
