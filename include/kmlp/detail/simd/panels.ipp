#pragma once
#include <array>
#include <kmlp/detail/simd/pack.hpp>
#include <kmlp/detail/simd/panels.hpp>

namespace kmlp::detail::inline KMLP_ISA {

/// `panel_sums` for `height` rows and one strip of a panel, with all sums in registers.
template <Form form, Write write, int height, Index step, class Scalar>
void strip_sums(const Scalar* const* rows, const Scalar* strip, Index depth, Scalar* out,
                Index stride) {
  const auto for_each_sum = [](const auto& action) {
    KMLP_UNROLL
    for (int row = 0; row < height; ++row) {
      KMLP_UNROLL
      for (int i = 0; i < packs_per_strip; ++i)
        action(row * packs_per_strip + i, row, i * pack_size<Scalar>);
    }
  };
  std::array<Pack<Scalar>, std::size_t{height} * packs_per_strip> sums;
  for_each_sum([&](int i, int row, Index at) {
    if constexpr (write == Write::resume) {
      sums[i] = load(out + row * stride + at);
    } else {
      sums[i] = broadcast<Scalar>(0);
    }
  });
  for (Index k = 0; k < depth; ++k, strip += panel_width<Scalar>) {
    std::array<Pack<Scalar>, packs_per_strip> packs;
    for_each_pack<Scalar, packs_per_strip>(
        [&](int i, Index at) { packs[i] = height > 1 ? load_once(strip + at) : load(strip + at); });
    // sum_rv += x_rk z_vk, or (x_rk - z_vk)^2
    for_each_sum([&](int i, int row, Index) {
      sums[i] += term<form>(broadcast(rows[row][k * step]), packs[i % packs_per_strip]);
    });
  }
  for_each_sum([&](int i, int row, Index at) {
    Scalar* to = out + row * stride + at;
    if constexpr (write == Write::subtract) sums[i] = load(to) - sums[i];
    store(to, sums[i]);
  });
}

template <Form form, Write write, Index step, class Scalar>
KMLP_TUNED void panel_sums(std::span<const Scalar* const> rows, const Scalar* panel, Index depth,
                           Scalar* out, Index stride) {
  constexpr int height = pack_bytes == 64 ? 4 : 2;  // The sums then fill half the registers.
  const Index count = std::ssize(rows);
  for (Index at = 0; at < panel_width<Scalar>; at += strip_width<Scalar>) {
    Index row = 0;
    for (; row + height <= count; row += height) {
      strip_sums<form, write, height, step>(&rows[row], panel + at, depth, out + row * stride + at,
                                            stride);
    }
    for (; row < count; ++row) {
      strip_sums<form, write, 1, step>(&rows[row], panel + at, depth, out + row * stride + at,
                                       stride);
    }
  }
}

template <Form form, class Scalar>
void deep_panel_sums(std::span<const Scalar*> rows, const Scalar* panel, Index depth, Scalar* out,
                     Index stride) {
  constexpr Index stretch_bytes = 16384;  // Half of a small first-level cache.
  constexpr Index stretch = stretch_bytes / (panel_width<Scalar> * sizeof(Scalar));
  const bool is_cut = rows.size() > 4 && depth > 2 * stretch;
  // The first stretch takes the remainder, so that all others are whole.
  Index length = is_cut ? (depth - 1) % stretch + 1 : depth;
  panel_sums<form, Write::assign, 1, Scalar>(rows, panel, length, out, stride);
  for (Index done = length; done < depth; done += stretch) {
    for (const Scalar*& row : rows) row += length;
    length = stretch;
    panel_sums<form, Write::resume, 1, Scalar>(rows, panel + done * panel_width<Scalar>, length,
                                               out, stride);
  }
}

/// sums[v] += the sum over r of weights[r] * row(r)[v], for a `width` of whole strips.
template <class Scalar>
void add_weighted_rows(std::span<const Scalar> weights, const auto& row, Index width,
                       double* sums) {
  for (Index first = 0; first < width; first += strip_width<Scalar>) {
    std::array<Pack<Scalar>, packs_per_strip> packs;
    for_each_pack<Scalar, packs_per_strip>([&](int i, Index) { packs[i] = broadcast<Scalar>(0); });
    for (Index r = 0; r < std::ssize(weights); ++r) {
      const Scalar* strip = row(r) + first;
      for_each_pack<Scalar, packs_per_strip>(
          [&](int i, Index at) { packs[i] += load(strip + at) * weights[r]; });
    }
    alignas(pack_bytes) std::array<Scalar, strip_width<Scalar>> partial;  // NOLINT(*-member-init)
    for_each_pack<Scalar, packs_per_strip>([&](int i, Index at) { store(&partial[at], packs[i]); });
    for (const Scalar value : partial) *sums++ += static_cast<double>(value);
  }
}

template <class Scalar>
KMLP_TUNED void add_combination(std::span<const Scalar> weights, const Scalar* rows, Index stride,
                                double* sums) {
  add_weighted_rows(weights, [&](Index r) { return rows + r * stride; }, panel_width<Scalar>, sums);
}

template <class Scalar>
KMLP_TUNED void add_scattered_rows(std::span<const Scalar> weights, const Scalar* const* rows,
                                   Index width, double* sums) {
  add_weighted_rows(weights, [&](Index r) { return rows[r]; }, width, sums);
}

template <class Scalar>
KMLP_TUNED void add_dot_products(const Scalar* rows, Index stride, const Scalar* x, Index size,
                                 std::span<const Index> places, double* sums) {
  for (const Index place : places) {
    sums[place] += static_cast<double>(padded_dot(x, rows, size));
    rows += stride;
  }
}

}  // namespace kmlp::detail::inline KMLP_ISA
