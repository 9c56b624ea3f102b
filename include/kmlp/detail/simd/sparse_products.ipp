#pragma once
#include <array>
#include <kmlp/detail/simd/pack.hpp>
#include <kmlp/detail/simd/sparse_products.hpp>

namespace kmlp::detail::inline KMLP_ISA {

/// Calls `take(offset, pack of dot products)` for each pack of `sparse_dots`.
template <class Scalar>
void for_each_sparse_dot(Entries<Scalar> x, const Scalar* vectors, Index width, const auto& take) {
  using Packs = std::array<Pack<Scalar>, packs_per_strip>;
  for (Index first = 0; first < width; first += strip_width<Scalar>) {
    // Two chains of additions hide each other's latency.
    Packs even;
    Packs odd;
    const auto add = [&](Packs& sums, const Entry<Scalar>& entry) {
      const Scalar* z = vectors + entry.column * width + first;
      for_each_pack<Scalar, packs_per_strip>(
          [&](int i, Index at) { sums[i] += load(z + at) * entry.value; });
    };
    for_each_pack<Scalar, packs_per_strip>(
        [&](int i, Index) { even[i] = odd[i] = broadcast<Scalar>(0); });
    std::size_t k = 0;
    for (; k + 1 < x.size(); k += 2) {
      add(even, x[k]);
      add(odd, x[k + 1]);
    }
    if (k < x.size()) add(even, x[k]);
    for_each_pack<Scalar, packs_per_strip>(
        [&](int i, Index at) { take(first + at, Pack<Scalar>(even[i] + odd[i])); });
  }
}

/// |x - z|^2 = |x|^2 + |z|^2 - 2 x.z. `shortfall` becomes positive where that `is_cancelled`.
template <class Scalar>
[[nodiscard]] Pack<Scalar> dot_to_distance(const Pack<Scalar>& dot, const Pack<Scalar>& norms,
                                           Pack<Scalar>& shortfall) {
  const Pack<Scalar> distance = norms - dot * Scalar{2};
  shortfall = shortfall.max(norms * Scalar(least_trusted_share) - distance);
  return distance;
}

template <class Scalar>
KMLP_TUNED void sparse_dots(Entries<Scalar> x, const Scalar* vectors, Index width, Scalar* out) {
  for_each_sparse_dot(x, vectors, width,
                      [&](Index at, const Pack<Scalar>& dot) { store(out + at, dot); });
}

template <class Scalar>
KMLP_TUNED bool dots_to_distances(Scalar x_norm, const Scalar* z_norms, Scalar* values,
                                  Index size) {
  Pack<Scalar> shortfall = broadcast<Scalar>(0);
  for (Index at = 0; at < size; at += pack_size<Scalar>) {
    store(values + at,
          dot_to_distance<Scalar>(load(values + at), load(z_norms + at) + x_norm, shortfall));
  }
  return largest_lane(shortfall) != 0;
}

template <class Scalar>
KMLP_TUNED bool sparse_distances(Entries<Scalar> x, Scalar x_norm, const Scalar* panel,
                                 const Scalar* z_norms, Scalar* out) {
  Pack<Scalar> shortfall = broadcast<Scalar>(0);
  for_each_sparse_dot(x, panel, panel_width<Scalar>, [&](Index at, const Pack<Scalar>& dot) {
    store(out + at, dot_to_distance<Scalar>(dot, load(z_norms + at) + x_norm, shortfall));
  });
  return largest_lane(shortfall) != 0;
}

}  // namespace kmlp::detail::inline KMLP_ISA
