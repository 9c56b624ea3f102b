#pragma once
#include <concepts>
#include <kmlp/core/types.hpp>
#include <kmlp/detail/simd/forms.hpp>
#include <kmlp/detail/simd/pack.hpp>
#include <string_view>
#include <vector>

namespace kmlp {

/// A kernel on `Sample`: a copyable value with `value(w, x)`. This suffices for every dual model.
template <class K, class Sample = ColumnVector<double>>
concept KernelPolicy = std::copy_constructible<K> && requires(const K& kernel, const Sample& x) {
  { kernel.value(x, x) } -> std::convertible_to<double>;
};

/// A kernel with `weight_gradient(w, x)` = dk/dw, which the neural models need.
template <class K, class Scalar = double>
concept DifferentiableKernel = KernelPolicy<K, ColumnVector<Scalar>> &&
                               requires(const K& kernel, const ColumnVector<Scalar>& x) {
                                 {
                                   kernel.weight_gradient(x, x)
                                 } -> std::convertible_to<ColumnVector<Scalar>>;
                               };

/// Optional: k = f(w.x), with f applied to a small fixed-size array of dot products.
template <class K, class Scalar = double>
concept DotProductKernel =
    requires(const K& kernel, const detail::Pack<Scalar>& dot) { kernel.from_dot_product(dot); };

/// Optional: k = f(|w - x|^2), with f applied to a small fixed-size array of squared distances.
template <class K, class Scalar = double>
concept DistanceKernel =
    requires(const K& kernel, const detail::Pack<Scalar>& d2) { kernel.from_squared_distance(d2); };

/// Optional: a name and named parameters, for saving and tuning.
template <class K>
concept NamedKernel = requires {
  { K::name } -> std::convertible_to<std::string_view>;
};

/// The typical sizes of what a kernel will be given, from which it may choose its parameters.
/// All are positive.
struct DataScale {
  double variance = 1;     ///< Half the mean of |w - x|^2: the sum of the features' variances.
  double dot_product = 1;  ///< The size of a large w.x: in a dual model, the mean of |x|^2.
  std::vector<double> deviations{};  ///< Of each feature, and 1 for a constant one. May be empty.
};

/// Optional: `adapt(scale)` sets the parameters that depend on the scale of the data.
template <class K>
concept AdaptiveKernel = requires(K& kernel, const DataScale& scale) { kernel.adapt(scale); };

namespace detail {

template <class K, class Scalar>
inline constexpr Form value_form = DistanceKernel<K, Scalar>     ? Form::distance
                                   : DotProductKernel<K, Scalar> ? Form::dot_product
                                                                 : Form::general;

/// Whether K is a built-in kernel that falls from 1 at the distance 0. Such a kernel works in both
/// precisions, which a user's kernel need not.
template <class K>
inline constexpr bool falls_with_distance = false;

template <class K, class Scalar>
concept HasSlope =
    (value_form<K, Scalar> == Form::distance &&
     requires(const K& k, const Pack<Scalar>& a) { k.squared_distance_slope(a, a); }) ||
    (value_form<K, Scalar> == Form::dot_product &&
     requires(const K& k, const Pack<Scalar>& a) { k.dot_product_slope(a, a); });

/// Backpropagation takes a fast form only where the kernel also gives its slope.
template <class K, class Scalar>
inline constexpr Form gradient_form = HasSlope<K, Scalar> ? value_form<K, Scalar> : Form::general;

/// f(sums), where `sums` are dot products or squared distances as the kernel's form says.
template <class K, class A>
[[nodiscard]] A value_from_sums(const K& kernel, const A& sums) {
  if constexpr (DistanceKernel<K, typename A::Scalar>) {
    return kernel.from_squared_distance(sums);
  } else {
    return kernel.from_dot_product(sums);
  }
}

/// f'(sums), given `values` = f(sums).
template <class K, class A>
[[nodiscard]] A slope_from_sums(const K& kernel, const A& sums, const A& values) {
  if constexpr (DistanceKernel<K, typename A::Scalar>) {
    return kernel.squared_distance_slope(sums, values);
  } else {
    return kernel.dot_product_slope(sums, values);
  }
}

/// f and f' at one number.
template <class Scalar>
[[nodiscard]] Scalar value_at(const auto& kernel, Scalar sum) {
  return value_from_sums(kernel, broadcast(sum))[0];
}
template <class Scalar>
[[nodiscard]] Scalar slope_at(const auto& kernel, Scalar sum) {
  return slope_from_sums(kernel, broadcast(sum), value_from_sums(kernel, broadcast(sum)))[0];
}

/// Calls `action` with the kernel itself, or with the one that an `AnyKernel` holds. Tuned code
/// goes through this once for a whole block or layer.
template <class K, class Action>
decltype(auto) with_concrete(const K& kernel, Action&& action) {
  if constexpr (requires { typename K::Alternatives; }) {
    return kernel.visit(action);
  } else {
    return action(kernel);
  }
}

template <class K>
void validate_kernel(const K& kernel) {
  if constexpr (requires { kernel.validate(); }) kernel.validate();
}

template <class K>
void adapt_kernel([[maybe_unused]] K& kernel, [[maybe_unused]] const DataScale& scale) {
  if constexpr (AdaptiveKernel<K>) kernel.adapt(scale);
}

/// What a kernel compares: its `Sample` type if it names one, else vectors of features.
template <class K, class Scalar>
struct SampleOf {
  using Type = ColumnVector<Scalar>;
};
template <class K, class Scalar>
  requires requires { typename K::Sample; }
struct SampleOf<K, Scalar> {
  using Type = typename K::Sample;
};

/// As a model's first member, this gives one short error for a type that a network cannot use.
template <class Scalar, class... Kernels>
struct RequireDifferentiable {
  static constexpr bool has_number = (RealScalar<Kernels> || ...);
  static constexpr bool has_value = (KernelPolicy<Kernels, ColumnVector<Scalar>> && ...);
  static constexpr bool has_gradient = !has_value || (DifferentiableKernel<Kernels, Scalar> && ...);
  static_assert(!has_number,
                "kmlp: the scalar type comes after the kernels: KernelMLP<RBF, Linear, float>");
  static_assert(has_value || has_number,
                "kmlp: this type is no kernel: it lacks a const member value(w, x) that takes two "
                "column vectors and returns a number, or it cannot be copied");
  static_assert(has_gradient,
                "kmlp: this kernel lacks a const member weight_gradient(w, x) that returns dk/dw "
                "as a column vector, which a network needs");
};

}  // namespace detail
}  // namespace kmlp
