#pragma once
#include <algorithm>
#include <cmath>
#include <kmlp/detail/gram/block_kernel.hpp>
#include <kmlp/detail/gram/source.hpp>
#include <kmlp/detail/util/finite.hpp>
#include <memory>
#include <utility>
#include <vector>

namespace kmlp::detail {

template <class Scalar>
class KernelGram;

/// The kernel matrix of `samples` in float, for a kernel of the distance. It is empty if rounding
/// would change the problem by much.
template <class Scalar>
[[nodiscard]] RoughGram make_rough_gram(const FloatKernel& kernel,
                                        const MatrixView<Scalar>& samples) {
  // A shift changes no distance. Each feature's range is moved so that it includes 0, which keeps
  // the digits of data far from the origin, and the zeros of sparse data.
  const Index features = samples.cols();
  std::vector<Scalar> least(samples.row_data(0), samples.row_data(0) + features);
  std::vector<Scalar> greatest = least;
  for (Index i = 0; i < samples.rows(); ++i) {
    const Scalar* x = samples.row_data(i);
    for (Index k = 0; k < features; ++k) {
      least[k] = std::min(least[k], x[k]);
      greatest[k] = std::max(greatest[k], x[k]);
    }
  }
  std::vector<Scalar> origin(least.size());
  Scalar squared_radius = 0;  // Of a ball around `origin` that holds all samples.
  for (Index k = 0; k < features; ++k) {
    origin[k] = least[k] > 0 || greatest[k] < 0 ? least[k] / 2 + greatest[k] / 2 : 0;
    const Scalar reach = std::max(greatest[k] - origin[k], origin[k] - least[k]);
    squared_radius += reach * reach;
  }

  // Rounding moves a sample by up to epsilon times the radius, which must be far below the kernel's
  // width. With a very small radius the kernel is nearly constant, and float loses what varies.
  constexpr double most_widths = 1000;
  constexpr double least_widths = 0.01;
  const double radius = std::sqrt(squared_radius);
  if (!is_finite(radius) || radius > most_widths * kernel.width ||
      radius < least_widths * kernel.width)
    return {};

  RowMatrix<float> rounded(samples.rows(), features);
  for (Index i = 0; i < samples.rows(); ++i) {
    const Scalar* x = samples.row_data(i);
    float* to = &rounded(i, 0);
    for (Index k = 0; k < features; ++k) to[k] = static_cast<float>(x[k] - origin[k]);
  }
  // The type depends on `Scalar`, so that only a program that comes here compiles it.
  using Gram = KernelGram<std::conditional_t<std::same_as<Scalar, double>, float, Scalar>>;
  return {
      std::make_shared<const Gram>(kernel.kernel, FeatureView<float>::owning(std::move(rounded))),
      1 + radius / kernel.width};
}

}  // namespace kmlp::detail
