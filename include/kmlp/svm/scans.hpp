#pragma once
#include <algorithm>
#include <bit>
#include <kmlp/core/pack.hpp>
#include <limits>

/// The tuned loops of sequential minimal optimisation: two passes over a working set for each step.
///
/// To find where a maximum lies without a branch, each candidate carries its position in its lowest
/// bits. That blurs the comparison by 2^-12 of the value in float, which a heuristic can bear.
namespace kmlp::detail {

inline constexpr Index max_working_set = 2048;

/// The columns of a working set, each padded to whole pairs of packs.
template <class Scalar>
struct ScanArrays {
  Scalar* residual;
  const Scalar* rise;
  const Scalar* fall;
  const Scalar* diagonal;
  const Scalar* tags;  ///< Numbers whose bits are 0, 1, 2, ...
};

template <class Scalar>
[[nodiscard]] Pack<Scalar> tagged(const Pack<Scalar>& values, const Scalar* tags) {
  return change_bits(values, load(tags), [](auto& bits, const auto& tag) {
    bits = (bits & ~BitsOf<Scalar>{max_working_set - 1}) | tag;
  });
}

template <class Scalar>
[[nodiscard]] Index tag_of(Scalar value) {
  return static_cast<Index>(std::bit_cast<BitsOf<Scalar>>(value) % max_working_set);
}

/// residual -= step (row_i - row_j) over [first, last). Returns the tagged largest gain of rising.
template <class Scalar>
[[nodiscard]] KMLP_TUNED Scalar step_and_find_riser(ScanArrays<Scalar> set, Index first, Index last,
                                                    Scalar step, const Scalar* row_i,
                                                    const Scalar* row_j) {
  using P = Pack<Scalar>;
  std::array<P, 2> best;
  best[0] = best[1] = broadcast(std::numeric_limits<Scalar>::lowest());
  for (Index k = first; k < last; k += 2 * pack_size<Scalar>) {
    for_each_pack<Scalar, 2>([&](int half, Index offset) {
      const Index at = k + offset;
      const P residual = load(set.residual + at) - (load(row_i + at) - load(row_j + at)) * step;
      store(set.residual + at, residual);
      best[half] = best[half].max(tagged<Scalar>(residual + load(set.rise + at), set.tags + at));
    });
  }
  return largest_lane(P(best[0].max(best[1])));
}

template <class Scalar>
struct Partner {
  Scalar score;  ///< Tagged: twice the decrease of the objective.
  Scalar gap;
};

/// The variable to lower while i rises, by the second-order rule of Fan, Chen and Lin (2005): the
/// largest (gain_i - loss_j)^2 / (K_ii + K_jj - 2 K_ij).
template <class Scalar>
[[nodiscard]] KMLP_TUNED Partner<Scalar> find_partner(ScanArrays<Scalar> set, Index first,
                                                      Index last, Index i, const Scalar* row_i,
                                                      Scalar least_curvature) {
  using P = Pack<Scalar>;
  const Scalar gain = set.residual[i] + set.rise[i];
  const Scalar diagonal = set.diagonal[i];
  std::array<P, 2> best;
  std::array<P, 2> gap;
  best[0] = best[1] = gap[0] = gap[1] = broadcast<Scalar>(0);
  for (Index k = first; k < last; k += 2 * pack_size<Scalar>) {
    for_each_pack<Scalar, 2>([&](int half, Index offset) {
      const Index at = k + offset;
      const P slope = (gain - (load(set.residual + at) + load(set.fall + at))).max(Scalar{0});
      const P curvature =
          (load(set.diagonal + at) + diagonal - load(row_i + at) * Scalar{2}).max(least_curvature);
      gap[half] = gap[half].max(slope);
      best[half] = best[half].max(tagged<Scalar>(slope * slope / curvature, set.tags + at));
    });
  }
  return {largest_lane(P(best[0].max(best[1]))), largest_lane(P(gap[0].max(gap[1])))};
}

}  // namespace kmlp::detail
