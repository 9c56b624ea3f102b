#pragma once
#include <algorithm>
#include <kmlp/core/error.hpp>
#include <kmlp/detail/simd/dispatch.hpp>
#include <kmlp/detail/simd/pack.hpp>
#include <kmlp/detail/simd/vector_math.hpp>
#include <kmlp/kernels/concepts.hpp>
#include <kmlp/kernels/detail/pair_gradient.hpp>
#include <kmlp/neural/detail/unit_function.hpp>
#include <utility>

#ifdef KMLP_COMPILED
#include <kmlp/kernels/any_kernel.hpp>
#endif

namespace kmlp::detail::inline KMLP_ISA {

/// For a kernel k = f(a) of the net input a: activations = z(f(a)), and derivatives = z'(k) f'(a),
/// or twice that for a distance. It is one loop, because a small network would spend much of its
/// time waiting for values to pass through memory from one loop to the next.
template <class Kernel, class Scalar>
KMLP_TUNED void apply_kernel(const Kernel& given, const UnitSettings<Scalar>& given_settings,
                             UnitValues<Scalar> units) {
  // Copies that the stores cannot alias.
  const Kernel kernel = given;
  const UnitSettings<Scalar> settings = given_settings;
  constexpr bool is_distance = DistanceKernel<Kernel, Scalar>;
  for (Index at = 0; at < units.width; at += pack_size<Scalar>) {
    Pack<Scalar> a = load(units.net_inputs() + at);
    Pack<Scalar> factor = broadcast<Scalar>(is_distance ? 2 : 1);
    // k_h = f(scale_h a_h), so by the chain rule its derivative has the factor scale_h too.
    if (is_distance && settings.distance_scales != nullptr) {
      const Pack<Scalar> scale = load(settings.distance_scales + at);
      a *= scale;
      factor *= scale;
      store(units.net_inputs() + at, a);
    }
    const Pack<Scalar> k = value_from_sums(kernel, a);
    const Pack<Scalar> slope = flush_tiny<Scalar, Pack<Scalar>>(slope_from_sums(kernel, a, k));
    store_activations(settings, {k, slope * factor}, units, at);
  }
}

#if defined(KMLP_COMPILED) && !defined(KMLP_INLINE_TUNED_LOOPS)
// The library has this loop for the built-in kernels. Without these declarations, a file that pairs
// one of them with a kernel of its own would compile it again, and in a Debug build that slow copy
// could replace the library's.
// NOLINTBEGIN(*-macro-parentheses): the arguments are a keyword and types
#define KMLP_APPLY_KERNEL(prefix, K)                                                          \
  prefix template void apply_kernel(const K&, const UnitSettings<float>&, UnitValues<float>); \
  prefix template void apply_kernel(const K&, const UnitSettings<double>&, UnitValues<double>);
#define KMLP_APPLY_BUILT_IN_KERNELS(prefix) \
  KMLP_APPLY_KERNEL(prefix, RBF)            \
  KMLP_APPLY_KERNEL(prefix, Linear)         \
  KMLP_APPLY_KERNEL(prefix, Polynomial)     \
  KMLP_APPLY_KERNEL(prefix, Tanh)           \
  KMLP_APPLY_KERNEL(prefix, Logistic)       \
  KMLP_APPLY_KERNEL(prefix, Laplacian)      \
  KMLP_APPLY_KERNEL(prefix, Matern32)       \
  KMLP_APPLY_KERNEL(prefix, Matern52)       \
  KMLP_APPLY_KERNEL(prefix, RationalQuadratic)
// NOLINTEND(*-macro-parentheses)
KMLP_APPLY_BUILT_IN_KERNELS(extern)
#endif

/// A kernel policy as a layer calls it: on whole packs of net inputs where it has a fast form with
/// a slope, and else on one pair of vectors at a time.
template <class Kernel, class Scalar>
class LayerKernel {
 public:
  explicit LayerKernel(const Kernel& kernel)
      : kernel_(kernel),
        form_(with_concrete(kernel, []<class K>(const K&) { return gradient_form<K, Scalar>; })) {}

  [[nodiscard]] Form form() const { return form_; }

  /// Calls `action.operator()<form>()`. Only for an `AnyKernel` is this a branch at run time.
  void with_form(const auto& action) const {
    if constexpr (!requires { typename Kernel::Alternatives; }) {
      action.template operator()<gradient_form<Kernel, Scalar>>();
    } else if (form_ == Form::dot_product) {
      action.template operator()<Form::dot_product>();
    } else if (form_ == Form::distance) {
      action.template operator()<Form::distance>();
    } else {
      action.template operator()<Form::general>();
    }
  }

  /// `apply_kernel`. The form must not be `general`.
  void apply(const UnitSettings<Scalar>& settings, const UnitValues<Scalar>& units) const {
    with_concrete(kernel_, [&]<class K>(const K& kernel) {
      if constexpr (gradient_form<K, Scalar> != Form::general)
        tuned<apply_kernel<K, Scalar>>(kernel, settings, units);
    });
  }

  /// k(w, x), by the kernel's own `value`.
  [[nodiscard]] double value(const Scalar* w, const Scalar* x, Index size) const {
    ColumnVector<Scalar> first(size);
    ColumnVector<Scalar> second(size);
    std::copy_n(w, size, first.data());
    std::copy_n(x, size, second.data());
    return static_cast<double>(kernel_.value(std::as_const(first), std::as_const(second)));
  }

  /// Returns k(w, x), and writes dk/dw unless `gradient` is null. The form must be `general`.
  Scalar of_pair(PairGradient<Scalar>& pair, const Scalar* w, const Scalar* x,
                 Scalar* gradient = nullptr) const {
    return with_concrete(kernel_, [&]<class K>([[maybe_unused]] const K& kernel) {
      if constexpr (gradient_form<K, Scalar> == Form::general) return pair(kernel, w, x, gradient);
      return Scalar{0};
    });
  }

 private:
  Kernel kernel_;
  Form form_;
};

}  // namespace kmlp::detail::inline KMLP_ISA
