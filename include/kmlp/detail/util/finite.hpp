#pragma once
#include <bit>
#include <concepts>
#include <cstdint>
#include <limits>
#include <type_traits>

#if defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__
#define KMLP_FINITE_MATH
#endif

/// Tests for NaN and infinity that also work under -ffast-math, where the compiler assumes that
/// there are none, and so turns `std::isfinite` into `true`.
namespace kmlp::detail {

/// The unsigned integer as wide as `Scalar`.
template <class Scalar>
using BitsOf = std::conditional_t<sizeof(Scalar) == 4, std::uint32_t, std::uint64_t>;

/// The bits of |x|, which as integers are in the order of the numbers, then infinity, then NaNs.
template <std::floating_point Scalar>
[[nodiscard]] BitsOf<Scalar> magnitude_bits(Scalar x) {
  auto bits = std::bit_cast<BitsOf<Scalar>>(x);
#if defined(__clang__) && defined(KMLP_FINITE_MATH)
  __asm__("" : "+r"(bits));  // clang would recognise the test, and drop it.
#endif
  return bits & (std::numeric_limits<BitsOf<Scalar>>::max() >> 1U);
}

/// The bits of infinity: an exponent of all ones, and a mantissa of 0.
template <std::floating_point Scalar>
inline constexpr BitsOf<Scalar> infinity_bits =
    BitsOf<Scalar>{2 * std::numeric_limits<Scalar>::max_exponent - 1}
    << (std::numeric_limits<Scalar>::digits - 1U);

template <std::floating_point Scalar>
[[nodiscard]] bool is_finite(Scalar x) {
  return magnitude_bits(x) < infinity_bits<Scalar>;
}

template <std::floating_point Scalar>
[[nodiscard]] bool is_nan(Scalar x) {
  return magnitude_bits(x) > infinity_bits<Scalar>;
}

/// x > y, and false if either is NaN. Under -ffast-math the operator may give either answer then.
template <std::floating_point Scalar>
[[nodiscard]] bool is_greater(Scalar x, std::type_identity_t<Scalar> y) {
#ifdef KMLP_FINITE_MATH
  if (is_nan(x) || is_nan(y)) return false;
#endif
  return x > y;
}

/// Stands for "no limit", or for "nothing found yet" in the search for a minimum. It is infinity,
/// unless the compiler may assume that there is none. `is_huge` recognises both forms.
template <std::floating_point Scalar>
inline constexpr Scalar huge =
#ifdef KMLP_FINITE_MATH
    std::numeric_limits<Scalar>::max();
#else
    std::numeric_limits<Scalar>::infinity();
#endif

/// Whether |x| is the largest number, infinity or NaN.
template <std::floating_point Scalar>
[[nodiscard]] bool is_huge(Scalar x) {
  return magnitude_bits(x) >= infinity_bits<Scalar> - 1;
}

}  // namespace kmlp::detail
