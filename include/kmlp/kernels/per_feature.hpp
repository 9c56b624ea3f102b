#pragma once
#include <array>
#include <cmath>
#include <kmlp/core/error.hpp>
#include <kmlp/core/views.hpp>
#include <kmlp/kernels/detail/lanes.hpp>
#include <tuple>
#include <vector>

namespace kmlp {
namespace detail {
template <class Scalar>
class PairGradient;
}  // namespace detail

/// A length for each feature: k(w / lengths, x / lengths). A long one makes its feature matter
/// little, so a Gaussian process that learns them shows which features count.
///
/// The inner kernel's parameters keep their names. In a network, the constant 1 is the first
/// feature.
template <class Kernel>
struct PerFeature {
  /// The kernels within.
  using Parts = std::tuple<Kernel>;

  Kernel kernel{};                ///< The kernel within.
  std::vector<double> lengths{};  ///< Finite and > 0. Empty means 1 for all.

  /// k(w, x).
  template <class W, class X, class Scalar = typename W::Scalar>
  [[nodiscard]] Scalar value(const W& w, const X& x) const {
    return at_scaled(w, x, [](const auto& inner, const auto& u, const auto& v) {
      return static_cast<Scalar>(inner.value(u, v));
    });
  }
  /// dk/dw.
  template <class W, class X, class Scalar = typename W::Scalar>
    requires DifferentiableKernel<Kernel, Scalar>
  [[nodiscard]] ColumnVector<Scalar> weight_gradient(const W& w, const X& x) const {
    return divided(at_scaled(w, x, [](const auto& inner, const auto& u, const auto& v) {
      return ColumnVector<Scalar>(inner.weight_gradient(u, v));
    }));
  }

  /// Its name in model files and messages.
  static constexpr std::string_view name = "per-feature";
  /// Lists the parameters by name, for files and searches.
  static void parameters(auto& self, auto&& visit) {
    visit("", self.kernel);
    visit("lengths", self.lengths);
  }
  /// Lists the members by name, for files and searches.
  static void fields(auto& self, auto&& visit) {
    visit("kernel", self.kernel);
    visit("lengths", self.lengths);
  }
  /// None of its own: its parts name theirs.
  static constexpr std::array<std::string_view, 0> adapted_parameters{};
  /// Lengths that were not given become the features' standard deviations.
  void adapt(const DataScale& scale) {
    if (lengths.empty()) lengths = scale.deviations;
    if (lengths.empty() || lengths.size() != scale.deviations.size())
      return detail::adapt_kernel(kernel, scale);
    DataScale inner{.variance = 0};
    for (std::size_t j = 0; j < lengths.size(); ++j) {
      inner.deviations.push_back(scale.deviations[j] / lengths[j]);
      inner.variance += inner.deviations[j] * inner.deviations[j];
    }
    inner.dot_product = inner.variance * scale.dot_product / scale.variance;
    detail::adapt_kernel(kernel, inner);
  }
  /// Throws `InvalidParameter` for a value out of range.
  void validate() const {
    for (const double length : lengths) require_positive("PerFeature::lengths", length);
    detail::validate_kernel(kernel);
  }

 private:
  friend detail::Lanes;
  template <class Scalar>
  friend class detail::PairGradient;

  [[nodiscard]] bool is_of_distance() const {
    return detail::with_concrete(kernel, []<class K>(const K&) { return DistanceKernel<K>; });
  }

  void check_width(Index features) const {
    if (lengths.empty() || std::ssize(lengths) == features) return;
    throw InvalidParameter("PerFeature has ", lengths.size(), " lengths for ", features,
                           " features; in a network, the constant 1 is the first feature");
  }

  template <class Scalar>
  [[nodiscard]] ColumnVector<Scalar> divided(ColumnVector<Scalar> x) const {
    check_width(x.size());
    for (Index j = 0; j < std::ssize(lengths); ++j) x[j] /= static_cast<Scalar>(lengths[j]);
    return x;
  }

  /// A distance is taken before the scaling, which keeps the digits of data far from the origin.
  template <class W, class X, class Vector = ColumnVector<typename W::Scalar>>
  [[nodiscard]] auto at_scaled(const W& w, const X& x, const auto& action) const {
    if (is_of_distance())
      return action(kernel, divided(Vector(w - x)), Vector(Vector::Zero(x.size())));
    return action(kernel, divided(Vector(w)), divided(Vector(x)));
  }

  template <class Scalar, class Out, class P = detail::Pack<Scalar>>
  [[nodiscard]] P on_lanes(const detail::Pairs<Scalar>& pairs, Out slopes) const {
    check_width(pairs.features);
    if (lengths.empty()) return detail::Lanes::values(kernel, pairs, slopes);
    return detail::with_concrete(kernel, [&]<class K>(const K& inner) -> P {
      constexpr detail::Form form = detail::value_form<K, Scalar>;
      if constexpr (form == detail::Form::general) {
        return on_scaled_lanes(pairs, slopes);
      } else {
        const auto term = [&](Index j) -> P {
          return detail::term<form>(pairs.w[j], pairs.x[j]) * Scalar(1 / (lengths[j] * lengths[j]));
        };
        P sums = detail::filled<P>(0);
        for (Index j = 0; j < pairs.features; ++j) sums += term(j);
        P k = detail::Lanes::from_sums(inner, sums, slopes);
        if constexpr (detail::wants_slopes<Out>) {
          const P slope = detail::slope_from_sums(inner, sums, k);
          for (Index j = 0; j < pairs.features; ++j)
            *(*slopes)++ = slope * term(j) * Scalar(-2 / lengths[j]);
        }
        return k;
      }
    });
  }

  /// For an inner kernel with no fast form, the slopes by the lengths are central differences.
  template <class Scalar, class Out, class P = detail::Pack<Scalar>>
  [[nodiscard]] P on_scaled_lanes(const detail::Pairs<Scalar>& pairs, Out slopes) const {
    constexpr Index lanes = detail::pack_size<Scalar>;
    detail::SmallBuffer<Scalar, 1024> buffer;
    Scalar* both = buffer.reserve(2 * lanes * pairs.features);
    const detail::Pairs<Scalar> scaled{
        {both, 2 * lanes}, {both + lanes, 2 * lanes}, pairs.features};
    const auto scale = [&](Index j, double length) {
      detail::store<Scalar>(both + 2 * lanes * j, pairs.w[j] / Scalar(length));
      detail::store<Scalar>(both + 2 * lanes * j + lanes, pairs.x[j] / Scalar(length));
    };
    for (Index j = 0; j < pairs.features; ++j) scale(j, lengths[j]);
    P k = detail::Lanes::values(kernel, scaled, slopes);
    if constexpr (detail::wants_slopes<Out>) {
      for (Index j = 0; j < pairs.features; ++j) {
        const double step = 1e-6 * lengths[j];
        scale(j, lengths[j] + step);
        const P above = detail::Lanes::values(kernel, scaled, nullptr);
        scale(j, lengths[j] - step);
        *(*slopes)++ = (above - detail::Lanes::values(kernel, scaled, nullptr)) / Scalar(2 * step);
        scale(j, lengths[j]);
      }
    }
    return k;
  }
};

/// Deduces the template arguments.
template <class Kernel>
PerFeature(Kernel, std::vector<double> = {}) -> PerFeature<Kernel>;

}  // namespace kmlp
