#pragma once
#include <functional>
#include <kmlp/detail/simd/dispatch.hpp>
#include <kmlp/kernels/concepts.hpp>
#include <kmlp/kernels/laplacian_l1.hpp>

namespace kmlp {
class AnyKernel;
class KernelFormula;
}  // namespace kmlp

/// A kernel's gradient without the kernel's type.
namespace kmlp::detail {

/// Most kernels are f(s) for a sum s over the features. Then dk/dw_j is one slope for the pair,
/// times a direction that depends on feature j alone.
enum class GradientForm {
  dot_product,  ///< s = sum_j w_j x_j,        with the direction x_j
  distance,     ///< s = sum_j (w_j - x_j)^2,  with the direction w_j - x_j
  l1_distance,  ///< s = sum_j |w_j - x_j|,    with the direction sign(w_j - x_j)
  general,
};

template <class Scalar>
struct KernelGradient {
  using Vector = ColumnVector<Scalar>;

  /// dk/dw, for every kernel.
  std::function<Vector(const Vector& w, const Vector& x)> of_pair;
  GradientForm form = GradientForm::general;
  /// Unless the form is general, replaces each sum by its slope. `count` is a multiple of
  /// `widest_pack`.
  std::function<void(Scalar* sums, Index count)> sums_to_slopes{};
};

template <class Kernel, class Scalar>
concept HasSlopeOfSum = std::same_as<Kernel, LaplacianL1> || HasSlope<Kernel, Scalar>;

inline namespace KMLP_ISA {

/// Replaces each sum s by the slope of `GradientForm`. `count` is a multiple of `widest_pack`.
template <class Kernel, class Scalar>
KMLP_TUNED void sums_to_slopes(const Kernel& given, Scalar* sums, Index count) {
  using P = Pack<Scalar>;
  const Kernel kernel = given;  // a copy that the stores cannot alias
  for (Index at = 0; at < count; at += pack_size<Scalar>) {
    const P s = load(sums + at);
    if constexpr (std::same_as<Kernel, LaplacianL1>) {
      // f'(s) = -gamma exp(-gamma s)
      const auto rate = static_cast<Scalar>(-kernel.gamma);
      store<Scalar>(sums + at, exp_of_negative<P>(s * rate) * rate);
    } else {
      // The derivative of (w_j - x_j)^2 brings a factor 2.
      constexpr Scalar factor = DistanceKernel<Kernel, Scalar> ? 2 : 1;
      store<Scalar>(sums + at, slope_from_sums(kernel, s, value_from_sums(kernel, s)) * factor);
    }
  }
}

}  // namespace KMLP_ISA

template <class Scalar, class Kernel>
[[nodiscard]] KernelGradient<Scalar> make_kernel_gradient(const Kernel& given) {
  return with_concrete(given, []<class K>(const K& kernel) {
    using Vector = ColumnVector<Scalar>;
    KernelGradient<Scalar> result{[kernel](const Vector& w, const Vector& x) -> Vector {
      return kernel.weight_gradient(w, x);
    }};
    if constexpr (HasSlopeOfSum<K, Scalar>) {
      result.form = std::same_as<K, LaplacianL1> ? GradientForm::l1_distance
                    : DistanceKernel<K, Scalar>  ? GradientForm::distance
                                                 : GradientForm::dot_product;
      result.sums_to_slopes = [kernel](Scalar* sums, Index count) {
        tuned<sums_to_slopes<K, Scalar>>(kernel, sums, count);
      };
    }
    return result;
  });
}

#ifdef KMLP_COMPILED
extern template KernelGradient<float> make_kernel_gradient<float>(const AnyKernel&);
extern template KernelGradient<double> make_kernel_gradient<double>(const AnyKernel&);
extern template KernelGradient<float> make_kernel_gradient<float>(const KernelFormula&);
extern template KernelGradient<double> make_kernel_gradient<double>(const KernelFormula&);
#endif

}  // namespace kmlp::detail
