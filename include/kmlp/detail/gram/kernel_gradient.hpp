#pragma once
#include <functional>
#include <kmlp/detail/simd/dispatch.hpp>
#include <kmlp/kernels/concepts.hpp>
#include <kmlp/kernels/detail/pair_gradient.hpp>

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

/// Writes dk(w, x)/dw to its last argument.
template <class Scalar>
using GradientOfPair = void(PairGradient<Scalar>&, const Scalar* w, const Scalar* x, Scalar*);

template <class Scalar>
struct KernelGradient {
  std::function<GradientOfPair<Scalar>> of_pair;  ///< For every kernel.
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
    KernelGradient<Scalar> result{[kernel](PairGradient<Scalar>& pair, const Scalar* w,
                                           const Scalar* x, Scalar* g) { pair(kernel, w, x, g); }};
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
#endif

}  // namespace kmlp::detail
