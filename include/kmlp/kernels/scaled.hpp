#pragma once
#include <array>
#include <kmlp/core/error.hpp>
#include <kmlp/kernels/detail/lanes.hpp>
#include <kmlp/kernels/detail/same_sample.hpp>
#include <tuple>
#include <utility>

namespace kmlp {

/// factor k(w, x), which `factor * kernel` gives. In a Gaussian process, the factor on a kernel
/// with k(x, x) = 1 is the signal's variance. The inner kernel's parameters keep their names.
template <class Kernel>
struct Scaled : detail::SameSample<Kernel> {
  /// The kernels within.
  using Parts = std::tuple<Kernel>;

  double factor = 1.0;  ///< Finite and > 0.
  Kernel kernel{};      ///< The kernel within.

  Scaled() = default;
  /// Takes the factor and the kernel.
  Scaled(double by, Kernel inner) : factor(by), kernel(std::move(inner)) {}

  /// k(w, x).
  template <class W, class X>
  [[nodiscard]] auto value(const W& w, const X& x) const -> decltype(1.0F * kernel.value(w, x)) {
    const auto inner = 1.0F * kernel.value(w, x);
    return static_cast<decltype(inner)>(factor) * inner;
  }
  /// dk/dw.
  template <class W, class X, class Scalar = typename W::Scalar>
    requires DifferentiableKernel<Kernel, Scalar>
  [[nodiscard]] ColumnVector<Scalar> weight_gradient(const W& w, const X& x) const {
    return Scalar(factor) * kernel.weight_gradient(w, x);
  }

  /// k for an array of squared distances.
  template <class A, class Scalar = typename A::Scalar>
    requires(detail::value_form<Kernel, Scalar> == detail::Form::distance)
  [[nodiscard]] A from_squared_distance(const A& d2) const {
    return detail::value_from_sums(kernel, d2) * Scalar(factor);
  }
  /// k for an array of dot products.
  template <class A, class Scalar = typename A::Scalar>
    requires(detail::value_form<Kernel, Scalar> == detail::Form::dot_product)
  [[nodiscard]] A from_dot_product(const A& dot) const {
    return detail::value_from_sums(kernel, dot) * Scalar(factor);
  }
  /// dk by the squared distance, given k.
  template <class A, class Scalar = typename A::Scalar>
    requires detail::HasSlope<Kernel, Scalar>
  [[nodiscard]] A squared_distance_slope(const A& sums, const A& k) const {
    return detail::slope_from_sums<Kernel, A>(kernel, sums, k * Scalar(1 / factor)) *
           Scalar(factor);
  }
  /// dk by the dot product, given k.
  template <class A, class Scalar = typename A::Scalar>
    requires detail::HasSlope<Kernel, Scalar>
  [[nodiscard]] A dot_product_slope(const A& sums, const A& k) const {
    return squared_distance_slope(sums, k);
  }
  /// Writes dk by each real parameter, in their order.
  template <class A>
    requires detail::HasParameterSlopes<Kernel>
  void parameter_slopes(const A& sums, const A& /*k*/, A* out) const {
    static_cast<void>(scale<A>(&out, [&] { return detail::Lanes::from_sums(kernel, sums, &out); }));
  }

  /// Its name in model files and messages.
  static constexpr std::string_view name = "scaled";
  /// Lists the parameters by name, for files and searches.
  static void parameters(auto& self, auto&& visit) {
    visit("factor", self.factor);
    visit("", self.kernel);
  }
  /// Lists the members by name, for files and searches.
  static void fields(auto& self, auto&& visit) {
    visit("factor", self.factor);
    visit("kernel", self.kernel);
  }
  /// None of its own: its parts name theirs.
  static constexpr std::array<std::string_view, 0> adapted_parameters{};
  /// Chooses the scale from the data.
  void adapt(const DataScale& scale) { detail::adapt_kernel(kernel, scale); }
  /// Throws `InvalidParameter` for a value out of range.
  void validate() const {
    require_positive("Scaled::factor", factor);
    detail::validate_kernel(kernel);
  }

 private:
  friend detail::Lanes;

  template <class Scalar, class Out>
  [[nodiscard]] detail::Pack<Scalar> on_lanes(const detail::Pairs<Scalar>& pairs,
                                              Out slopes) const {
    return scale<detail::Pack<Scalar>>(
        slopes, [&] { return detail::Lanes::values(kernel, pairs, slopes); });
  }

  /// `inner()` gives the inner kernel's values, and writes its slopes.
  template <class P, class Out>
  [[nodiscard]] P scale([[maybe_unused]] Out slopes, const auto& inner) const {
    const auto by = static_cast<typename P::Scalar>(factor);
    if constexpr (detail::wants_slopes<Out>) {
      P* own = (*slopes)++;
      *own = inner();
      for (P* slope = own + 1; slope != *slopes; ++slope) *slope *= by;
      return *own * by;
    } else {
      return inner() * by;
    }
  }
};

}  // namespace kmlp
