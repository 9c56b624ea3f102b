#pragma once
#include <kmlp/core/parameters.hpp>
#include <kmlp/gram/kernel_gram.hpp>
#include <kmlp/gram/matrix.hpp>
#include <string>
#include <vector>

/// The gradient of sum_ij W_ij k(x_i, x_j) by a kernel's parameters of type `double`. W is
/// symmetric and given as a triangle that is 0 above the diagonal and past the last row, with twice
/// the elements below the diagonal.
namespace kmlp::detail {

/// Calls `action(path, parameter)` for each of those parameters.
void for_each_real(auto& kernel, const auto& action) {
  for_each_parameter(kernel, "", [&]<class T>(const std::string& path, T& value) {
    if constexpr (std::same_as<std::remove_const_t<T>, double>) action(path, value);
  });
}

/// Adds one panel's part to `sums`. `slopes` is room for as many packs.
template <class Kernel>
KMLP_TUNED void add_panel_gradient(const Kernel& kernel, const MatrixView<double>& samples,
                                   Index rows, const double* panel, const double* weights,
                                   std::span<Pack<double>> sums, Pack<double>* slopes) {
  constexpr Index width = panel_width<double>;
  for (Index row = 0; row < rows; ++row) {
    for (Index at = 0; at < width; at += pack_size<double>) {
      Pack<double>* cursor = slopes;
      static_cast<void>(Lanes::values(
          kernel, Pairs<double>{{panel + at, width}, {samples.row_data(row)}, samples.cols()},
          &cursor));
      const Pack<double> weight = load(weights + row * width + at);
      for (std::size_t i = 0; i < sums.size(); ++i) sums[i] += weight * slopes[i];
    }
  }
}

/// By central differences of the whole matrix, for a kernel that gives no slopes.
template <class Kernel>
[[nodiscard]] std::vector<double> gradient_by_differences(const Kernel& kernel, const auto& samples,
                                                          const Cholesky<double>& weights,
                                                          ThreadTeam& team) {
  using Flat = Eigen::Map<const ColumnVector<double>>;
  const Index size = weights.panel(weights.panels()) - weights.panel(0);
  Kernel moved = kernel;
  const auto matrix = [&] {
    return kernel_triangle(KernelGram<Kernel, double>(moved, samples),
                           first_indices(samples.rows()), team, [] {});
  };
  std::vector<double> gradient;
  for_each_real(moved, [&](const std::string&, double& parameter) {
    const double given = parameter;
    const double step = given == 0 ? 1e-5 : 1e-5 * std::abs(given);
    parameter = given + step;
    const Cholesky<double> above = matrix();
    parameter = given - step;
    const Cholesky<double> below = matrix();
    parameter = given;
    gradient.push_back(
        Flat(weights.panel(0), size).dot(Flat(above.panel(0), size) - Flat(below.panel(0), size)) /
        (2 * step));
  });
  return gradient;
}

template <class Kernel>
[[nodiscard]] std::vector<double> parameter_gradient(const Kernel& kernel, const auto& samples,
                                                     const Cholesky<double>& weights,
                                                     ThreadTeam& team) {
  if constexpr (OnFeatures<Kernel> && Lanes::serve<Kernel, true>()) {
    constexpr Index width = panel_width<double>;
    const FeatureLandmarks<Kernel, double> set(kernel, samples, first_indices(samples.rows()));
    const Index count = count_reals(kernel);
    std::vector<Pack<double>> sums(static_cast<std::size_t>(weights.panels() * count),
                                   broadcast(0.0));
    team.for_each(weights.panels(), [&](Index from_end) {
      const Index p = weights.panels() - 1 - from_end;
      std::vector<Pack<double>> slopes(static_cast<std::size_t>(count));
      add_panel_gradient(kernel, samples, std::min(samples.rows(), (p + 1) * width),
                         set.panel_at(p * width), weights.panel(p),
                         std::span(sums).subspan(p * count, count), slopes.data());
    });
    std::vector<double> gradient(static_cast<std::size_t>(count));
    for (Index i = 0; i < std::ssize(sums); ++i) gradient[i % count] += sums[i].sum();
    return gradient;
  } else {
    return gradient_by_differences(kernel, samples, weights, team);
  }
}

}  // namespace kmlp::detail
