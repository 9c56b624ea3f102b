#pragma once
#include <kmlp/kernels/any_kernel.hpp>
#include <vector>

namespace kmlp::test {

/// Hides every ability of a kernel but its value.
template <class Kernel>
struct ValueOnly {
  Kernel inner{};
  [[nodiscard]] auto value(const auto& w, const auto& x) const { return inner.value(w, x); }
};

/// Hides every ability of a kernel but its value and its gradient.
template <class Kernel>
struct TwoMethods {
  Kernel inner{};
  [[nodiscard]] auto value(const auto& w, const auto& x) const { return inner.value(w, x); }
  [[nodiscard]] auto weight_gradient(const auto& w, const auto& x) const {
    return inner.weight_gradient(w, x);
  }
};

/// The five kernels, with no parameter at its default.
inline std::vector<AnyKernel> five_kernels() {
  return {Linear{}, Polynomial{.degree = 4, .gamma = 0.15, .coef0 = 0.6}, RBF{.gamma = 0.08},
          Tanh{.gamma = 0.7, .coef0 = -0.2}, Logistic{.gamma = 1.3, .coef0 = 0.4}};
}

}  // namespace kmlp::test
