#pragma once
#include <array>
#include <bit>
#include <cstdint>
#include <kmlp/detail/simd/pack.hpp>
#include <limits>
#include <numbers>
#include <type_traits>

/// Elementary functions of small fixed-size Eigen arrays, good to 3 units in the last place. Those
/// of Eigen 3.4 are partly scalar, and return subnormal numbers where these return 0.
namespace kmlp::detail::inline KMLP_ISA {

/// x, as a value that the compiler must really compute. With -ffast-math it would otherwise regroup
/// the sums around it, and lose the rounding that they are written for.
template <class A>
[[nodiscard]] A as_computed(A x) {
#if defined(__GNUC__) && (defined(__FAST_MATH__) || defined(__ASSOCIATIVE_MATH__))
  __asm__("" : "+m"(x));
#endif
  return x;
}

template <class Scalar>
struct ExpConstants;

// `series` interpolates (e^r - 1 - r) / r^2 at the Chebyshev nodes of |r| <= ln(2) / 2.
// ln 2 is split so that its high part times any exponent is exact.
template <>
struct ExpConstants<float> {
  static constexpr float ln2_high = 0x1.62ep-1F;
  static constexpr float ln2_low = 3.1946185e-5F;
  static constexpr std::array series{0.5F, 0.16666577F, 0.041666554F, 8.3632329e-3F, 1.3926251e-3F};
};

template <>
struct ExpConstants<double> {
  static constexpr double ln2_high = 0x1.62e42feep-1;
  static constexpr double ln2_low = 1.9082149292705877e-10;
  static constexpr std::array series{
      0.5000000000000001,     0.16666666666666669,   0.041666666666623824,  8.333333333330039e-3,
      1.3888888917367081e-3,  1.9841269863171557e-4, 2.4801521057868204e-5, 2.7557268276905696e-6,
      2.7620201591031547e-07, 2.5100472505694996e-08};
};

/// e^x = scale (1 + fraction), where scale is a power of two.
template <class A>
struct ExpParts {
  A scale;
  A fraction;
};

/// Needs x / ln 2 within the range of exponents. At the low end of that range the scale is 0.
template <class A>
[[nodiscard]] ExpParts<A> split_exp(const A& x) {
  using Scalar = typename A::Scalar;
  using Constants = ExpConstants<Scalar>;
  constexpr int mantissa = std::numeric_limits<Scalar>::digits - 1;
  constexpr int bias = std::numeric_limits<Scalar>::max_exponent - 1;

  // x = n ln 2 + r, with a whole n and |r| <= ln(2) / 2, so that e^x = 2^n e^r
  const A n = (x * std::numbers::log2e_v<Scalar>).rint();
  const A r = as_computed<A>(x - n * Constants::ln2_high) - n * Constants::ln2_low;

  // Adding 2^mantissa leaves n + bias in the lowest bits, from where it moves into the exponent.
  const A biased = n + static_cast<Scalar>((BitsOf<Scalar>{1} << mantissa) + bias);
  const A scale = change_bits(biased, biased, [](auto& bits, const auto&) { bits <<= mantissa; });

  // Horner's rule in r^2 on pairs of terms, which halves the chain of dependent operations.
  constexpr auto& c = Constants::series;
  constexpr std::size_t top = (c.size() - 1) / 2 * 2;
  const A r2 = r * r;
  A sum = filled<A>(c[top]);
  if constexpr (top + 1 < c.size()) sum += r * c[top + 1];
  KMLP_UNROLL
  for (std::size_t i = top; i >= 2; i -= 2) sum = sum * r2 + (r * c[i - 1] + c[i - 2]);
  return {scale, sum * r2 + r};
}

/// e^x for x <= 0. Below the normal numbers it is 0.
template <class A>
[[nodiscard]] A exp_of_negative(const A& x) {
  using Scalar = typename A::Scalar;
  constexpr Scalar lowest =
      (std::numeric_limits<Scalar>::min_exponent - 2) * std::numbers::ln2_v<Scalar>;
  const ExpParts<A> e = split_exp<A>(x.max(lowest));
  return e.scale * e.fraction + e.scale;
}

/// 1 / (1 + e^-x).
template <class A>
[[nodiscard]] A logistic(const A& x) {
  using Scalar = typename A::Scalar;
  constexpr Scalar limit = -std::numeric_limits<Scalar>::min_exponent * std::numbers::ln2_v<Scalar>;
  const ExpParts<A> e = split_exp<A>((-x).max(-limit).min(limit));
  return (e.scale * e.fraction + (e.scale + Scalar{1})).inverse();
}

/// m / (m + 2) with m = e^2x - 1, which keeps its relative accuracy near 0.
template <class A>
[[nodiscard]] A tanh(const A& x) {
  using Scalar = typename A::Scalar;
  constexpr Scalar limit = 40;
  const ExpParts<A> e = split_exp<A>((x + x).max(-limit).min(limit));
  const A m = e.scale * e.fraction + as_computed<A>(e.scale - Scalar{1});
  return m / (m + Scalar{2});
}

/// base^exponent for exponent >= 1, by squaring. For numbers and for arrays.
template <class A>
[[nodiscard]] A power(const A& base, int exponent) {
  const auto bits = static_cast<unsigned>(exponent);
  A result = base;
  for (unsigned bit = std::bit_floor(bits) >> 1U; bit != 0; bit >>= 1U) {
    result *= result;
    if ((bits & bit) != 0) result *= base;
  }
  return result;
}

/// Rounds numbers below about the square root of the smallest normal one to 0, so that no product
/// of two results is subnormal: many processors take a hundred times longer over those.
template <class Scalar, class A>
[[nodiscard]] A flush_tiny(const A& x) {
  constexpr auto absorber = static_cast<Scalar>(std::same_as<Scalar, float> ? 0x1p-38 : 0x1p-456);
  return as_computed<A>(x + absorber) - absorber;
}

}  // namespace kmlp::detail::inline KMLP_ISA
