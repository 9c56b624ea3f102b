#pragma once
#include <array>
#include <kmlp/detail/util/text.hpp>
#include <kmlp/kernels/detail/lanes.hpp>
#include <kmlp/kernels/detail/same_sample.hpp>
#include <kmlp/kernels/scaled.hpp>
#include <tuple>
#include <type_traits>
#include <utility>

namespace kmlp {

/// How a `Combination` joins its parts.
enum class Operation { sum, product };

/// The sum or the product of kernels, which `a + b` and `a * b` give. The parameters of the parts
/// are under "0", "1", and so on. It has every ability that all its parts share.
template <Operation operation, class... Kernels>
struct Combination : detail::SameSample<Kernels...> {
  /// The kernels within.
  using Parts = std::tuple<Kernels...>;

  Parts parts{};  ///< In the order of the formula.

  Combination() = default;
  /// Takes the parts.
  explicit Combination(Kernels... kernels) : parts(std::move(kernels)...) {}

  /// k(w, x).
  template <class W, class X,
            class Number = std::common_type_t<
                float, decltype(std::declval<const Kernels&>().value(std::declval<const W&>(),
                                                                     std::declval<const X&>()))...>>
  [[nodiscard]] Number value(const W& w, const X& x) const {
    Number total = is_sum ? 0 : 1;
    each(*this, [&](const auto& part) { take(total, static_cast<Number>(part.value(w, x))); });
    return total;
  }
  /// dk/dw.
  template <class W, class X, class Scalar = typename W::Scalar>
    requires(DifferentiableKernel<Kernels, Scalar> && ...)
  [[nodiscard]] ColumnVector<Scalar> weight_gradient(const W& w, const X& x) const {
    Scalar product = 1;
    ColumnVector<Scalar> gradient = ColumnVector<Scalar>::Zero(w.size());
    each(*this, [&](const auto& part) {
      const Scalar k = is_sum ? 1 : static_cast<Scalar>(part.value(w, x));
      gradient = k * gradient + product * part.weight_gradient(w, x);
      product *= k;
    });
    return gradient;
  }

  /// k for an array of squared distances.
  template <class A, class Scalar = typename A::Scalar>
    requires((detail::value_form<Kernels, Scalar> == detail::Form::distance) && ...)
  [[nodiscard]] A from_squared_distance(const A& d2) const {
    return combine<A>(nullptr, [&](const auto& part) { return detail::value_from_sums(part, d2); });
  }
  /// k for an array of dot products.
  template <class A, class Scalar = typename A::Scalar>
    requires((detail::value_form<Kernels, Scalar> == detail::Form::dot_product) && ...)
  [[nodiscard]] A from_dot_product(const A& dot) const {
    return combine<A>(nullptr,
                      [&](const auto& part) { return detail::value_from_sums(part, dot); });
  }
  /// dk by the squared distance, given k.
  template <class A, class Scalar = typename A::Scalar>
    requires(detail::HasSlope<Kernels, Scalar> && ...)
  [[nodiscard]] A squared_distance_slope(const A& sums, const A& /*k*/) const {
    A product = detail::filled<A>(1);
    A slope = detail::filled<A>(0);
    each(*this, [&](const auto& part) {
      const A k = detail::value_from_sums(part, sums);
      if constexpr (!is_sum) slope *= k;
      slope += product * detail::slope_from_sums(part, sums, k);
      if constexpr (!is_sum) product *= k;
    });
    return slope;
  }
  /// dk by the dot product, given k.
  template <class A, class Scalar = typename A::Scalar>
    requires(detail::HasSlope<Kernels, Scalar> && ...)
  [[nodiscard]] A dot_product_slope(const A& sums, const A& k) const {
    return squared_distance_slope(sums, k);
  }
  /// Writes dk by each real parameter, in their order.
  template <class A>
    requires(detail::HasParameterSlopes<Kernels> && ...)
  void parameter_slopes(const A& sums, const A& /*k*/, A* out) const {
    static_cast<void>(combine<A>(
        &out, [&](const auto& part) { return detail::Lanes::from_sums(part, sums, &out); }));
  }

  /// Its name in model files and messages.
  static constexpr std::string_view name = operation == Operation::sum ? "sum" : "product";
  /// Lists the parameters by name, for files and searches.
  static void parameters(auto& self, auto&& visit) {
    static constexpr std::string_view numbers = "0 1 2 3 4 5 6 7 8 9 10111213141516171819";
    static_assert(sizeof...(Kernels) <= numbers.size() / 2);
    std::size_t i = 0;
    each(self, [&](auto& part) { visit(numbers.substr(2 * i, i < 10 ? 1 : 2), part), ++i; });
  }
  /// None of its own: its parts name theirs.
  static constexpr std::array<std::string_view, 0> adapted_parameters{};
  /// Chooses the scale from the data.
  void adapt(const DataScale& scale) {
    each(*this, [&](auto& part) { detail::adapt_kernel(part, scale); });
  }
  /// Throws `InvalidParameter` for a value out of range.
  void validate() const {
    each(*this, [](const auto& part) { detail::validate_kernel(part); });
  }

 private:
  friend detail::Lanes;
  static constexpr bool is_sum = operation == Operation::sum;

  static void each(auto& self, const auto& action) {
    std::apply([&](auto&... part) { (action(part), ...); }, self.parts);
  }

  static void take(auto& total, const auto& k) {
    if constexpr (is_sum) {
      total += k;
    } else {
      total *= k;
    }
  }

  template <class Scalar, class Out>
  [[nodiscard]] detail::Pack<Scalar> on_lanes(const detail::Pairs<Scalar>& pairs,
                                              Out slopes) const {
    return combine<detail::Pack<Scalar>>(
        slopes, [&](const auto& part) { return detail::Lanes::values(part, pairs, slopes); });
  }

  /// `values_of(part)` gives a part's values, and writes its slopes.
  template <class P, class Out>
  [[nodiscard]] P combine([[maybe_unused]] Out slopes, const auto& values_of) const {
    P total = detail::filled<P>(is_sum ? 0 : 1);
    if constexpr (detail::wants_slopes<Out> && !is_sum) {
      P* const first = *slopes;
      each(*this, [&](const auto& part) {
        const P* const own = *slopes;
        const P k = values_of(part);
        for (P* slope = first; slope != *slopes; ++slope) *slope *= slope < own ? k : total;
        total *= k;
      });
    } else {
      each(*this, [&](const auto& part) { take(total, values_of(part)); });
    }
    return total;
  }
};

/// The type of `a + b`.
template <class... Kernels>
using Sum = Combination<Operation::sum, Kernels...>;
/// The type of `a * b`.
template <class... Kernels>
using Product = Combination<Operation::product, Kernels...>;

namespace detail {

template <class K>
concept Operand = KernelPolicy<K, typename SampleOf<K, double>::Type>;

/// So that a + b + c has three parts, and not two.
template <Operation operation, class K>
[[nodiscard]] std::tuple<K> operands(const K& kernel) {
  return {kernel};
}
template <Operation operation, class... Kernels>
[[nodiscard]] std::tuple<Kernels...> operands(const Combination<operation, Kernels...>& kernel) {
  return kernel.parts;
}

template <Operation operation>
[[nodiscard]] auto combined(const auto& a, const auto& b) {
  return std::apply(
      []<class... Kernels>(const Kernels&... parts) {
        return Combination<operation, Kernels...>(parts...);
      },
      std::tuple_cat(operands<operation>(a), operands<operation>(b)));
}

}  // namespace detail

/// The sum of two kernels.
template <detail::Operand A, detail::Operand B>
[[nodiscard]] auto operator+(const A& a, const B& b) {
  return detail::combined<Operation::sum>(a, b);
}

/// The product of two kernels.
template <detail::Operand A, detail::Operand B>
[[nodiscard]] auto operator*(const A& a, const B& b) {
  return detail::combined<Operation::product>(a, b);
}

/// A kernel times a positive number.
template <detail::Operand Kernel>
[[nodiscard]] Scaled<Kernel> operator*(double factor, const Kernel& kernel) {
  return {factor, kernel};
}

/// The same for a kernel that has a factor already.
template <detail::Operand Kernel>
[[nodiscard]] Scaled<Kernel> operator*(double factor, const Scaled<Kernel>& scaled) {
  return {factor * scaled.factor, scaled.kernel};
}

/// The same with the number last.
template <detail::Operand Kernel>
[[nodiscard]] auto operator*(const Kernel& kernel, double factor) {
  return factor * kernel;
}

}  // namespace kmlp
