#pragma once
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <kmlp/core/error.hpp>
#include <kmlp/detail/util/random.hpp>
#include <kmlp/kernels/concepts.hpp>
#include <string>
#include <vector>

namespace kmlp {

/// The options of `check_kernel`.
struct KernelCheckOptions {
  int features = 5;         ///< Of the random samples.
  int trials = 50;          ///< So many pairs are tried.
  double radius = 1.0;      ///< Features are drawn evenly from [-radius, radius].
  double tolerance = 1e-6;  ///< Relative to the size of the values compared.
  std::uint64_t seed = 0;   ///< Of the random choices.
};

/// What `check_kernel` found: one sentence for each law that the kernel breaks.
struct KernelCheck {
  std::vector<std::string> problems{};  ///< A sentence for each rule that the kernel breaks.

  /// Whether there are no problems.
  [[nodiscard]] bool passed() const { return problems.empty(); }
  /// The same.
  explicit operator bool() const { return passed(); }
  /// All problems as one text.
  [[nodiscard]] std::string message() const {
    std::string text;
    for (const std::string& problem : problems) text += (text.empty() ? "" : "\n") + problem;
    return passed() ? "the kernel passed the checks of symmetry and derivatives; definiteness is "
                      "not among them"
                    : text;
  }
};

namespace detail {

class KernelChecker {
 public:
  using Vector = ColumnVector<double>;

  explicit KernelChecker(const KernelCheckOptions& options) : options_(options) {}

  template <class Kernel>
  void check_at(const Kernel& kernel, const Vector& w, const Vector& x) {
    const double k = kernel.value(w, x);
    expect("value(x, w) differs from value(w, x)", kernel.value(x, w), k, std::abs(k));
    if constexpr (DifferentiableKernel<Kernel>) check_gradient(kernel, w, x);
    if constexpr (value_form<Kernel, double> != Form::general) check_fast_form(kernel, w, x);
  }

  [[nodiscard]] const KernelCheck& result() const { return result_; }

 private:
  template <class Kernel>
  void check_gradient(const Kernel& kernel, const Vector& w, const Vector& x) {
    const Vector gradient = kernel.weight_gradient(w, x);
    expect("weight_gradient has the wrong size", static_cast<double>(gradient.size()),
           static_cast<double>(w.size()), 0);
    for (Index i = 0; i < std::min(w.size(), gradient.size()); ++i) {
      expect_derivative("weight_gradient differs from the finite difference of value", gradient[i],
                        kernel, w, x, i);
    }
  }

  template <class Kernel>
  void check_fast_form(const Kernel& kernel, const Vector& w, const Vector& x) {
    constexpr bool distance = DistanceKernel<Kernel>;
    const Pack<double> sums = broadcast(distance ? (w - x).squaredNorm() : w.dot(x));
    const Pack<double> values = value_from_sums(kernel, sums);
    const double k = kernel.value(w, x);
    expect(distance ? "from_squared_distance differs from value"
                    : "from_dot_product differs from value",
           values[0], k, std::abs(k));
    if constexpr (HasSlope<Kernel, double>) {
      const double slope = slope_from_sums(kernel, sums, values)[0];
      expect_derivative(distance ? "squared_distance_slope differs from the finite difference"
                                 : "dot_product_slope differs from the finite difference",
                        slope * (distance ? 2 * (w[0] - x[0]) : x[0]), kernel, w, x, 0);
    }
  }

  /// Compares with a central difference of fourth order. Its rounding error grows with |k| / step.
  template <class Kernel>
  void expect_derivative(const char* law, double found, const Kernel& kernel, const Vector& w,
                         const Vector& x, Index i) {
    const double step = 1e-4 * options_.radius;
    const auto at = [&](double steps) -> double {
      Vector moved = w;
      moved[i] += steps * step;
      return kernel.value(moved, x);
    };
    const double derivative = (8 * (at(1) - at(-1)) - (at(2) - at(-2))) / (12 * step);
    expect(law, found, derivative, std::abs(derivative) + std::abs(at(0)) / options_.radius);
  }

  void expect(const char* law, double found, double expected, double size) {
    if (std::abs(found - expected) <= options_.tolerance * size + 1e-300) return;
    const auto same_law = [&](const std::string& problem) { return problem.starts_with(law); };
    if (std::any_of(result_.problems.begin(), result_.problems.end(), same_law)) return;
    result_.problems.push_back(concat(law, ": ", found, " against ", expected));
  }

  KernelCheckOptions options_;
  KernelCheck result_;
};

}  // namespace detail

/// Tests a kernel at random points: that it is finite and symmetric, that `weight_gradient` and the
/// slopes equal finite differences of `value`, and that the fast forms equal `value`.
template <class Kernel>
[[nodiscard]] KernelCheck check_kernel(const Kernel& kernel,
                                       const KernelCheckOptions& options = {}) {
  static_assert(KernelPolicy<Kernel>,
                "kmlp: this type is no kernel: it lacks a const member value(w, x)");
  require_at_least("features", options.features, 1);
  require_at_least("trials", options.trials, 1);
  require_positive("radius", options.radius);
  require_positive("tolerance", options.tolerance);
  detail::validate_kernel(kernel);

  detail::KernelChecker checker(options);
  detail::Random random{options.seed};
  ColumnVector<double> w(options.features);
  ColumnVector<double> x(options.features);
  for (int trial = 0; trial < options.trials; ++trial) {
    for (double& feature : w) feature = random.uniform(-options.radius, options.radius);
    for (double& feature : x) feature = random.uniform(-options.radius, options.radius);
    detail::with_concrete(kernel, [&](const auto& concrete) { checker.check_at(concrete, w, x); });
  }
  return checker.result();
}

}  // namespace kmlp
