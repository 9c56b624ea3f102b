#pragma once
#include <cstdint>
#include <kmlp/core/types.hpp>
#include <kmlp/detail/util/finite.hpp>
#include <type_traits>

/// How the data of the tuned loops lies in memory. Nothing here depends on the instruction set, so
/// data that was laid out in one source file can be read by loops that were compiled in another.
namespace kmlp::detail {

/// The size of the widest vector register, that of AVX-512, and of a cache line.
inline constexpr int widest_pack_bytes = 64;

/// A multiple of the number of lanes in a register, on every processor.
template <class Scalar>
inline constexpr Index widest_pack = widest_pack_bytes / static_cast<Index>(sizeof(Scalar));

/// A panel holds `panel_width` vectors side by side: first element 0 of each, then element 1, and
/// so on. A row is multiplied into all of them at once, with no horizontal sums.
template <class Scalar>
inline constexpr Index panel_width = 4 * widest_pack<Scalar>;

[[nodiscard]] constexpr Index round_up(Index size, Index multiple) {
  return (size + multiple - 1) / multiple * multiple;
}

/// `size` rounded up to whole panels.
template <class Scalar>
[[nodiscard]] constexpr Index whole_panels(Index size) {
  return round_up(size, panel_width<Scalar>);
}

/// Asks the processor to fetch the cache line at `address`.
inline void prefetch([[maybe_unused]] const void* address) {
#ifdef __GNUC__
  __builtin_prefetch(address);
#endif
}

}  // namespace kmlp::detail
