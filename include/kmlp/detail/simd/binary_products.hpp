#pragma once
#include <array>
#include <cstdint>
#include <cstring>
#include <kmlp/detail/simd/pack.hpp>
#include <kmlp/detail/util/sparse_rows.hpp>

/// The tuned loop for samples of zeros and ones. Their dot products and squared distances are small
/// whole numbers, so a register holds four times as many of them as of `float`.
namespace kmlp::detail::inline KMLP_ISA {

/// A panel of bytes is made of lines of `panel_width`. For each lane v, and modulo 256,
///
///     out[v] = start + line 0 at v + the sum over x's columns k of line k + 1 at v.
template <class Scalar>
KMLP_TUNED void byte_sums(Entries<Scalar> x, std::uint8_t start, const std::uint8_t* panel,
                          Scalar* out) {
  constexpr int width = panel_width<Scalar>;
#ifdef __GNUC__
  // Eigen has no vectors of bytes.
  typedef std::uint8_t Bytes __attribute__((vector_size(width < pack_bytes ? width : pack_bytes)));
#else
  using Bytes = std::uint8_t;
#endif
  constexpr std::size_t pieces = width / sizeof(Bytes);
  Bytes sums[pieces];  // NOLINT(*-c-arrays): a template argument would lose the attribute
  const auto add_line = [&](const std::uint8_t* line) {
    KMLP_UNROLL
    for (std::size_t i = 0; i < pieces; ++i) {
      Bytes bytes;
      std::memcpy(&bytes, line + i * sizeof bytes, sizeof bytes);
      sums[i] += bytes;
    }
  };
  KMLP_UNROLL
  for (Bytes& sum : sums) sum = Bytes{} + start;
  add_line(panel);
  for (const Entry<Scalar>& one : x) add_line(panel + (one.column + Index{1}) * width);

  std::array<std::uint8_t, width> lanes;  // NOLINT(*-member-init)
  std::memcpy(lanes.data(), sums, width);
  for (int v = 0; v < width; ++v) out[v] = lanes[v];
}

}  // namespace kmlp::detail::inline KMLP_ISA
