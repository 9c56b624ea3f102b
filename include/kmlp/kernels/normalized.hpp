#pragma once
#include <array>
#include <cmath>
#include <kmlp/core/error.hpp>
#include <kmlp/core/parameters.hpp>
#include <kmlp/detail/util/finite.hpp>
#include <kmlp/kernels/detail/same_sample.hpp>
#include <limits>
#include <tuple>
#include <utility>

namespace kmlp {
namespace detail {
template <class Scalar>
class PairGradient;
}  // namespace detail

/// k(w, x) / sqrt(k(w, w) k(x, x)): the cosine of the angle in the kernel's feature space, and 0
/// for a sample with k(x, x) = 0. The inner kernel's parameters keep their names.
template <class Kernel>
struct Normalized : detail::SameSample<Kernel> {
  Kernel kernel{};  ///< The kernel within.

  Normalized() = default;
  /// Takes the kernel within.
  explicit Normalized(Kernel inner) : kernel(std::move(inner)) {}

  /// k(w, x).
  template <class W, class X>
  [[nodiscard]] auto value(const W& w, const X& x) const -> decltype(1.0F * kernel.value(w, x)) {
    return kernel.value(w, x) * inverse_length(w) * inverse_length(x);
  }
  /// The derivative of k(w, w) is 2 weight_gradient(w, w), since k is symmetric.
  template <class W, class X, class Scalar = typename W::Scalar>
    requires DifferentiableKernel<Kernel, Scalar>
  [[nodiscard]] ColumnVector<Scalar> weight_gradient(const W& w, const X& x) const {
    const Scalar inverse = inverse_length(w);
    return inverse * inverse_length(x) *
           (kernel.weight_gradient(w, x) -
            kernel.value(w, x) * inverse * inverse * kernel.weight_gradient(w, w));
  }

  /// Its name in model files and messages.
  static constexpr std::string_view name = "normalized";
  /// Lists the parameters by name, for files and searches.
  static void parameters(auto& self, auto&& visit) { visit("", self.kernel); }
  /// Lists the members by name, for files and searches.
  static void fields(auto& self, auto&& visit) { visit("kernel", self.kernel); }
  /// None of its own: its parts name theirs.
  static constexpr std::array<std::string_view, 0> adapted_parameters{};
  /// Chooses the scale from the data.
  void adapt(const DataScale& scale) { detail::adapt_kernel(kernel, scale); }
  /// Throws `InvalidParameter` for a value out of range.
  void validate() const { detail::validate_kernel(kernel); }

 private:
  template <class Scalar>
  friend class detail::PairGradient;

  [[nodiscard]] auto inverse_length(const auto& x) const {
    return inverse_root(1.0F * kernel.value(x, x));
  }

  /// NaN where k(x, x) is negative or has overflowed, which the models report.
  [[nodiscard]] static auto inverse_root(auto squared) {
    return squared == 0 && !detail::is_nan(squared) ? 0 : std::sqrt(squared) / squared;
  }
};

/// Wraps a kernel in `Normalized`.
template <class Kernel>
[[nodiscard]] Normalized<Kernel> normalized(Kernel kernel) {
  return Normalized<Kernel>(std::move(kernel));
}

}  // namespace kmlp
