#pragma once
#include <algorithm>
#include <cmath>
#include <kmlp/detail/gram/kernel_gram.hpp>
#include <kmlp/detail/gram/matrix.hpp>
#include <kmlp/detail/gram/parameter_gradient.hpp>
#include <kmlp/detail/util/random.hpp>

namespace kmlp::detail {

/// By central differences of the whole matrix, for a kernel that gives no derivatives.
template <class T>
[[nodiscard]] std::vector<T> gradient_by_differences(AdjustableKernel& kernel,
                                                     const AnySamples<T>& samples,
                                                     const SymmetricMatrix<T>& w, ThreadTeam& team,
                                                     FunctionRef<void()> check) {
  // About the cube root of epsilon, which balances the truncation error against rounding.
  constexpr T relative_step = 1e-5;
  const auto matrix_at = [&](double& parameter, T value) {
    const T given = parameter;
    parameter = value;
    const BlockKernelPtr<T> moved = kernel.snapshot();
    parameter = given;
    return kernel_matrix(KernelGram<T>(moved, samples), first_indices(samples.rows()), team, check);
  };
  const auto flat = [](const SymmetricMatrix<T>& matrix) {
    return Eigen::Map<const ColumnVector<T>>(matrix.panel(0), std::ssize(matrix.elements()));
  };
  std::vector<T> gradient;
  for (const ParameterRef& parameter : kernel.parameters()) {
    if (!parameter.is_real) continue;
    // sum_ij W_ij (K_ij(theta + h) - K_ij(theta - h)) / 2h
    const T theta = parameter.real();
    const T h = theta == 0 ? relative_step : relative_step * std::abs(theta);
    const SymmetricMatrix<T> above = matrix_at(parameter.real(), theta + h);
    const SymmetricMatrix<T> below = matrix_at(parameter.real(), theta - h);
    gradient.push_back(flat(w).dot(flat(above) - flat(below)) / (2 * h));
  }
  return gradient;
}

template <class T>
std::vector<T> parameter_gradient(AdjustableKernel& kernel, const AnySamples<T>& samples,
                                  const SymmetricMatrix<T>& w, ThreadTeam& team,
                                  FunctionRef<void()> check) {
  if (!kernel.has_derivatives()) return gradient_by_differences(kernel, samples, w, team, check);
  constexpr Index width = panel_width<T>;
  Index count = 0;
  for (const ParameterRef& parameter : kernel.parameters()) count += parameter.is_real ? 1 : 0;
  const Landmarks<T> panels(kernel.snapshot(), samples, first_indices(samples.rows()));

  // Each panel has sums of its own, so that the result does not depend on the threads. The longest
  // panels go first.
  std::vector<T> parts(static_cast<std::size_t>(w.panels() * count));
  team.for_each(w.panels(), [&](Index from_end) {
    check();
    const Index p = w.panels() - 1 - from_end;
    kernel.panel_gradient({panels.panel_at(p * width), samples.numbers().dense(),
                           std::min(samples.rows(), (p + 1) * width), w.panel(p)},
                          std::span(parts).subspan(p * count, count));
  });
  std::vector<T> gradient(static_cast<std::size_t>(count));
  for (Index i = 0; i < std::ssize(parts); ++i) gradient[i % count] += parts[i];
  return gradient;
}

}  // namespace kmlp::detail
