#pragma once
#include <functional>
#include <kmlp/kernels/concepts.hpp>
#include <kmlp/kernels/laplacian_l1.hpp>

namespace kmlp {
class AnyKernel;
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

inline namespace KMLP_ISA {

/// Replaces each pack of `values` by `change(pack)`.
template <class Scalar>
void change_packs(Scalar* values, Index count, const auto& change) {
  for (Index at = 0; at < count; at += pack_size<Scalar>)
    store<Scalar>(values + at, change(load(values + at)));
}

}  // namespace KMLP_ISA

template <class Scalar, class Kernel>
[[nodiscard]] KernelGradient<Scalar> make_kernel_gradient(const Kernel& given) {
  return with_concrete(given, []<class K>(const K& kernel) {
    using Vector = ColumnVector<Scalar>;
    using P = Pack<Scalar>;
    KernelGradient<Scalar> result{[kernel](const Vector& w, const Vector& x) -> Vector {
      return kernel.weight_gradient(w, x);
    }};
    if constexpr (std::same_as<K, LaplacianL1>) {
      result.form = GradientForm::l1_distance;
      result.sums_to_slopes = [rate = Scalar(-kernel.gamma)](Scalar* sums, Index count) {
        change_packs(sums, count,
                     [&](const P& s) -> P { return exp_of_negative<P>(s * rate) * rate; });
      };
    } else if constexpr (HasSlope<K, Scalar>) {
      constexpr bool is_distance = DistanceKernel<K, Scalar>;
      result.form = is_distance ? GradientForm::distance : GradientForm::dot_product;
      result.sums_to_slopes = [kernel](Scalar* sums, Index count) {
        // The derivative of (w_j - x_j)^2 brings a factor 2.
        change_packs(sums, count, [&](const P& s) -> P {
          return slope_from_sums(kernel, s, value_from_sums(kernel, s)) *
                 Scalar(is_distance ? 2 : 1);
        });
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
