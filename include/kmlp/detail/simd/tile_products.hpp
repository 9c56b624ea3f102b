#pragma once
#include <array>
#include <kmlp/detail/simd/pack.hpp>

/// T v and T'u in double, for a matrix T of `tile_depth` rows in float or double. Each row has
/// `size` numbers, which is a multiple of `widest_pack`.
namespace kmlp::detail::inline KMLP_ISA {

inline constexpr int tile_depth = 8;

/// Loads a pack of doubles from numbers of either type.
template <class Scalar>
[[nodiscard]] Pack<double> load_wide(const Scalar* from) {
  if constexpr (std::same_as<Scalar, double>) return load(from);
  std::array<double, pack_size<double>> lanes;  // NOLINT(*-member-init)
#ifdef __GNUC__
  // Eigen 3.4 converts one lane at a time.
  typedef Scalar Narrow __attribute__((vector_size(pack_size<double> * sizeof(Scalar))));
  typedef double Widened __attribute__((vector_size(pack_bytes)));
  Narrow narrow;
  std::memcpy(&narrow, from, sizeof narrow);
  const Widened wide = __builtin_convertvector(narrow, Widened);
  std::memcpy(lanes.data(), &wide, sizeof wide);
#else
  std::copy_n(from, lanes.size(), lanes.begin());
#endif
  return load(lanes.data());
}

/// T v
template <class Scalar>
[[nodiscard]] KMLP_TUNED std::array<double, tile_depth> tile_times(const Scalar* tile, Index size,
                                                                   const double* v) {
  std::array<Pack<double>, tile_depth> sums;
  for_each_pack<double, tile_depth>([&](int row, Index) { sums[row] = broadcast(0.0); });
  for (Index at = 0; at < size; at += pack_size<double>) {
    const Pack<double> part = load(v + at);
    for_each_pack<double, tile_depth>(
        [&](int row, Index) { sums[row] += load_wide(tile + row * size + at) * part; });
  }
  std::array<double, tile_depth> products{};
  for_each_pack<double, tile_depth>([&](int row, Index) { products[row] = sums[row].sum(); });
  return products;
}

/// sums += T'u
template <class Scalar>
KMLP_TUNED void add_tile_rows(const Scalar* tile, Index size, std::array<double, tile_depth> u,
                              double* sums) {
  for (Index at = 0; at < size; at += pack_size<double>) {
    Pack<double> sum = load(sums + at);
    for_each_pack<double, tile_depth>(
        [&](int row, Index) { sum += load_wide(tile + row * size + at) * u[row]; });
    store(sums + at, sum);
  }
}

}  // namespace kmlp::detail::inline KMLP_ISA
