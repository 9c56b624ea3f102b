// Writes one kernel, checks it, and gives it to a network and to two dual models.
#include <cstdio>
#include <kmlp/kmlp.hpp>

namespace {

using namespace kmlp;

/// Inverse multiquadric kernel, k(w, x) = 1 / sqrt(1 + gamma |w - x|^2).
struct InverseMultiquadric {
  double gamma = 0.05;

  /// This alone makes it work in every dual model.
  template <class W, class X, class Scalar = typename W::Scalar>
  [[nodiscard]] Scalar value(const W& w, const X& x) const {
    return 1 / std::sqrt(1 + Scalar(gamma) * (w - x).squaredNorm());
  }

  /// dk/dw = -gamma k^3 (w - x), which adds the networks.
  template <class W, class X, class Scalar = typename W::Scalar>
  [[nodiscard]] ColumnVector<Scalar> weight_gradient(const W& w, const X& x) const {
    const Scalar k = value(w, x);
    return Scalar(-gamma) * k * k * k * (w - x);
  }
};

void score(const char* name, const auto& model, const Dataset& data) {
  const CrossValidation result = cross_validate(standardized(model), data);
  std::printf("%-12s R^2 %.3f +- %.3f\n", name, result.mean, result.deviation);
}

}  // namespace

int main() try {
  const InverseMultiquadric kernel;
  std::printf("%s\n", check_kernel(kernel).message().c_str());

  const Dataset data = read_csv(KMLP_EXAMPLE_DATA "/diabetes.csv");
  std::printf("Diabetes progression (Efron et al., 2004), by 5-fold cross-validation\n");
  score("KernelMLP", KernelMLP(kernel), data);
  score("SVR", SVR(kernel), data);
  score("KernelRidge", KernelRidge(kernel), data);
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
