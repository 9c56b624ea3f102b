#pragma once
#include <array>
#include <kmlp/core/forms.hpp>
#include <kmlp/core/pack.hpp>
#include <kmlp/core/sparse.hpp>
#include <span>

/// The tuned matrix product behind kernel blocks and the Cholesky factorisation.
///
/// A panel holds `panel_width` vectors side by side: first element 0 of each, then element 1, and
/// so on. A row is multiplied into all of them at once, with no horizontal sums.
namespace kmlp::detail {

inline constexpr int packs_per_panel = 4;

template <class Scalar>
inline constexpr Index panel_width = packs_per_panel * pack_size<Scalar>;

/// `size` rounded up to whole panels.
template <class Scalar>
[[nodiscard]] constexpr Index whole_panels(Index size) {
  return round_up(size, panel_width<Scalar>);
}

/// `resume` goes on from the sums that are there.
enum class Write { assign, resume, subtract };

template <Form form, Write write, int height, Index step, class Scalar>
void panel_tile(const Scalar* const* rows, const Scalar* panel, Index depth, Scalar* out,
                Index stride) {
  const auto for_each_sum = [](const auto& action) {
    KMLP_UNROLL
    for (int row = 0; row < height; ++row) {
      for_each_pack<Scalar, packs_per_panel>(
          [&](int i, Index at) { action(row * packs_per_panel + i, row, at); });
    }
  };
  std::array<Pack<Scalar>, std::size_t{height} * packs_per_panel> sums;
  for_each_sum([&](int i, int row, Index at) {
    sums[i] = write == Write::resume ? load(out + row * stride + at) : broadcast<Scalar>(0);
  });
  for (Index k = 0; k < depth; ++k, panel += panel_width<Scalar>) {
    std::array<Pack<Scalar>, packs_per_panel> packs;
    for_each_pack<Scalar, packs_per_panel>(
        [&](int i, Index at) { packs[i] = height > 1 ? load_once(panel + at) : load(panel + at); });
    for_each_sum([&](int i, int row, Index) {
      sums[i] += term<form>(broadcast(rows[row][k * step]), packs[i % packs_per_panel]);
    });
  }
  for_each_sum([&](int i, int row, Index at) {
    Scalar* to = out + row * stride + at;
    if constexpr (write == Write::subtract) sums[i] = load(to) - sums[i];
    store(to, sums[i]);
  });
}

/// For each row r and each vector v of the panel, writes (or subtracts) their dot product or
/// squared distance at `out[r * stride + v]`. The elements of a row lie `step` apart.
template <Form form, Write write = Write::assign, Index step = 1, class Scalar>
KMLP_TUNED void panel_sums(std::span<const Scalar* const> rows, const Scalar* panel, Index depth,
                           Scalar* out, Index stride) {
  constexpr int height = pack_bytes == 64 ? 4 : 2;  // as many sums as half the registers
  const Index count = std::ssize(rows);
  Index row = 0;
  for (; row + height <= count; row += height) {
    panel_tile<form, write, height, step>(&rows[row], panel, depth, out + row * stride, stride);
  }
  for (; row < count; ++row) {
    panel_tile<form, write, 1, step>(&rows[row], panel, depth, out + row * stride, stride);
  }
}

/// `panel_sums` to the same bits, for a panel of any depth: all rows meet one stretch of it, which
/// stays in the first-level cache, before the next. It advances the pointers in `rows`.
template <Form form, class Scalar>
void deep_panel_sums(std::span<const Scalar*> rows, const Scalar* panel, Index depth, Scalar* out,
                     Index stride) {
  constexpr Index stretch = 16384 / (packs_per_panel * pack_bytes);
  const Index head = rows.size() > 4 && depth > 2 * stretch ? (depth - 1) % stretch + 1 : depth;
  panel_sums<form, Write::assign, 1, Scalar>(rows, panel, head, out, stride);
  for (Index done = head, step = head; done < depth; done += step = stretch) {
    for (const Scalar*& row : rows) row += step;
    panel_sums<form, Write::resume, 1, Scalar>(rows, panel + done * panel_width<Scalar>, stretch,
                                               out, stride);
  }
}

/// The dot products of a sparse row with the vectors of a panel, one in each lane.
template <class Scalar>
[[nodiscard]] auto sparse_panel_dots(Entries<Scalar> row, const Scalar* panel) {
  using Packs = std::array<Pack<Scalar>, packs_per_panel>;
  Packs dots;
  Packs odd;  // a second chain of additions, which hides their latency
  const auto add = [&](Packs& sums, const Entry<Scalar>& entry) {
    const Scalar* elements = panel + entry.column * panel_width<Scalar>;
    for_each_pack<Scalar, packs_per_panel>(
        [&](int i, Index at) { sums[i] += load(elements + at) * entry.value; });
  };
  for_each_pack<Scalar, packs_per_panel>(
      [&](int i, Index) { dots[i] = odd[i] = broadcast<Scalar>(0); });
  std::size_t k = 0;
  for (; k + 1 < row.size(); k += 2) {
    add(dots, row[k]);
    add(odd, row[k + 1]);
  }
  if (k < row.size()) add(dots, row[k]);
  for_each_pack<Scalar, packs_per_panel>([&](int i, Index) { dots[i] += odd[i]; });
  return dots;
}

/// sums[v] += the sum over r of weights[r] * rows[r * stride + v], for one panel's width.
template <class Scalar>
KMLP_TUNED void add_combination(std::span<const Scalar> weights, const Scalar* rows, Index stride,
                                double* sums) {
  alignas(pack_bytes) std::array<Scalar, panel_width<Scalar>> partial;  // NOLINT(*-member-init)
  std::array<Pack<Scalar>, packs_per_panel> packs;
  for_each_pack<Scalar, packs_per_panel>([&](int i, Index) { packs[i] = broadcast<Scalar>(0); });
  for (const Scalar weight : weights) {
    for_each_pack<Scalar, packs_per_panel>(
        [&](int i, Index at) { packs[i] += load(rows + at) * weight; });
    rows += stride;
  }
  for_each_pack<Scalar, packs_per_panel>([&](int i, Index at) { store(&partial[at], packs[i]); });
  for (const Scalar value : partial) *sums++ += static_cast<double>(value);
}

/// a.b, reading on to the end of the last pack.
template <class Scalar>
[[nodiscard]] Scalar padded_dot(const Scalar* a, const Scalar* b, Index size) {
  constexpr Index lanes = pack_size<Scalar>;
  Pack<Scalar> even = broadcast<Scalar>(0);
  Pack<Scalar> odd = even;
  Index at = 0;
  for (; at + lanes < size; at += 2 * lanes) {
    even += load(a + at) * load(b + at);
    odd += load(a + at + lanes) * load(b + at + lanes);
  }
  if (at < size) even += load(a + at) * load(b + at);
  return Pack<Scalar>(even + odd).sum();
}

}  // namespace kmlp::detail
