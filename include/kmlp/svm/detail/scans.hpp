#pragma once
#include <algorithm>
#include <array>
#include <bit>
#include <kmlp/detail/simd/pack.hpp>
#include <limits>

/// The tuned loops of sequential minimal optimisation: the two passes over the working set with
/// which a step selects i and j. problem.hpp has the notation, and working_set.hpp the step.
///
/// To find where a maximum lies without a branch, each candidate is tagged: its lowest bits are
/// replaced by its position. That blurs a comparison by 2^-12 of the value in float, which at worst
/// selects a pair that is almost the best.
namespace kmlp::detail {

/// A tag has 11 bits.
inline constexpr Index max_working_set = 2048;

/// The loops take two packs at a time. Each group of a working set is padded to a multiple of this
/// many variables, which suits every instruction set.
template <class Scalar>
inline constexpr Index scan_width = 2 * widest_pack<Scalar>;

/// What the loops read of each variable t of a working set. Padding is in neither I_up nor I_low.
template <class Scalar>
struct ScanArrays {
  Scalar* residual = nullptr;    ///< F_t
  Scalar* up_offset = nullptr;   ///< up_t - F_t
  Scalar* low_offset = nullptr;  ///< low_t - F_t
  Scalar* diagonal = nullptr;    ///< K_tt
  Scalar* tags = nullptr;        ///< The number whose bits are t.

  static constexpr Index count = 5;
};

/// The result of the second pass.
template <class Scalar>
struct SecondIndex {
  Scalar decrease;   ///< b_ij^2 / a_ij, twice what the step takes off f. It is tagged with j.
  Scalar violation;  ///< m - M, or 0 if that is negative.
};

/// The position that a tagged value carries.
template <class Scalar>
[[nodiscard]] Index tag_of(Scalar value) {
  return static_cast<Index>(std::bit_cast<BitsOf<Scalar>>(value) % max_working_set);
}

}  // namespace kmlp::detail

namespace kmlp::detail::inline KMLP_ISA {

template <class Scalar>
[[nodiscard]] Pack<Scalar> tagged(const Pack<Scalar>& values, const Scalar* tags) {
  return change_bits(values, load(tags), [](auto& bits, const auto& tag) {
    bits = (bits & ~BitsOf<Scalar>{max_working_set - 1}) | tag;
  });
}

/// Updates the residuals in [first, last) after c_i rose and c_j fell by `step`, and returns the
/// new m, tagged with the next i.
template <class Scalar>
[[nodiscard]] KMLP_TUNED Scalar update_and_select_i(ScanArrays<Scalar> set, Index first, Index last,
                                                    Scalar step, const Scalar* row_i,
                                                    const Scalar* row_j) {
  using P = Pack<Scalar>;
  std::array<P, 2> m;  // Two running maxima hide each other's latency.
  m[0] = m[1] = broadcast(std::numeric_limits<Scalar>::lowest());
  for (Index k = first; k < last; k += 2 * pack_size<Scalar>) {
    for_each_pack<Scalar, 2>([&](int half, Index offset) {
      const Index t = k + offset;
      // F_t -= step (K_it - K_jt)
      const P residual = load(set.residual + t) - (load(row_i + t) - load(row_j + t)) * step;
      store(set.residual + t, residual);
      // m = max up_t
      m[half] = m[half].max(tagged<Scalar>(residual + load(set.up_offset + t), set.tags + t));
    });
  }
  return largest_lane(P(m[0].max(m[1])));
}

/// Selects j in [first, last) by second-order information, which is WSS 3 of Fan, Chen and Lin:
/// among the t that form a violating pair with i, the one with the largest b_it^2 / a_it.
template <class Scalar>
[[nodiscard]] KMLP_TUNED SecondIndex<Scalar> select_j(ScanArrays<Scalar> set, Index first,
                                                      Index last, Index i, const Scalar* row_i,
                                                      Scalar tau) {
  using P = Pack<Scalar>;
  const Scalar up_i = set.residual[i] + set.up_offset[i];
  const Scalar k_ii = set.diagonal[i];
  std::array<P, 2> decrease;
  std::array<P, 2> violation;
  decrease[0] = decrease[1] = violation[0] = violation[1] = broadcast<Scalar>(0);
  for (Index k = first; k < last; k += 2 * pack_size<Scalar>) {
    for_each_pack<Scalar, 2>([&](int half, Index offset) {
      const Index t = k + offset;
      // b_it = up_i - low_t, or 0 unless (i, t) is a violating pair
      const P b = (up_i - (load(set.residual + t) + load(set.low_offset + t))).max(Scalar{0});
      // a_it = K_ii + K_tt - 2 K_it, and at least tau
      const P a = (load(set.diagonal + t) + k_ii - load(row_i + t) * Scalar{2}).max(tau);
      // m - M = max b_it, since up_i = m
      violation[half] = violation[half].max(b);
      decrease[half] = decrease[half].max(tagged<Scalar>(b * b / a, set.tags + t));
    });
  }
  return {largest_lane(P(decrease[0].max(decrease[1]))),
          largest_lane(P(violation[0].max(violation[1])))};
}

}  // namespace kmlp::detail::inline KMLP_ISA
