#pragma once
#include <kmlp/core/views.hpp>
#include <kmlp/decomposition/detail/components.hpp>
#include <kmlp/decomposition/pre_images.hpp>
#include <kmlp/detail/util/function_ref.hpp>
#include <span>

namespace kmlp {
class AnyKernel;
class KernelFormula;
}  // namespace kmlp

namespace kmlp::detail {

/// The point sum_i g_i phi(x_i) of a kernel's feature space.
struct FeaturePoint {
  std::span<const ColumnVector<double>> samples;  ///< x_i
  const double* coefficients = nullptr;           ///< g_i
  double squared_norm = 0;                        ///< g'K g
};

/// Returns |phi(z) - point|^2 = k(z, z) + g'K g - 2 sum_i g_i k(z, x_i), and writes its gradient by
/// z. This is all of the search that depends on the kernel's type.
template <class Kernel>
double distance_to_point(const Kernel& kernel, const FeaturePoint& point,
                         const ColumnVector<double>& z, ColumnVector<double>& gradient) {
  double value = kernel.value(z, z) + point.squared_norm;
  gradient = 2 * kernel.weight_gradient(z, z);
  for (std::size_t i = 0; i < point.samples.size(); ++i) {
    value -= 2 * point.coefficients[i] * kernel.value(z, point.samples[i]);
    gradient -= 2 * point.coefficients[i] * kernel.weight_gradient(z, point.samples[i]);
  }
  return value;
}

#ifdef KMLP_COMPILED
extern template double distance_to_point(const AnyKernel&, const FeaturePoint&,
                                         const ColumnVector<double>&, ColumnVector<double>&);
extern template double distance_to_point(const KernelFormula&, const FeaturePoint&,
                                         const ColumnVector<double>&, ColumnVector<double>&);
#endif

/// `distance_to_point`, for some kernel.
using DistanceToPoint =
    FunctionRef<double(const FeaturePoint&, const ColumnVector<double>&, ColumnVector<double>&)>;

/// A pre-image for each row of `projections`. `training` holds the samples of the `solution`.
template <class Scalar>
[[nodiscard]] PreImages<Scalar> find_pre_images(DistanceToPoint distance,
                                                const MatrixView<double>& training,
                                                const DualSolution& solution,
                                                const ComponentStatistics& statistics,
                                                const MatrixView<double>& projections, int threads);

}  // namespace kmlp::detail

#ifndef KMLP_COMPILED
#include <kmlp/decomposition/detail/pre_image_search.ipp>
#endif
