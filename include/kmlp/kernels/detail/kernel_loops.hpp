#pragma once
#include <kmlp/kernels/detail/lanes.hpp>

/// The only tuned loops of the dual models that depend on the kernel's type.
namespace kmlp::detail::inline KMLP_ISA {

/// Turns dot products or squared distances into kernel values, in place. `cols` is whole panels.
template <class Kernel, class Scalar>
KMLP_TUNED void sums_to_values(const Kernel& given, Scalar* block, Index rows, Index cols,
                               Index stride) {
  const Kernel kernel = given;  // a copy that the stores cannot alias
  for (Index row = 0; row < rows; ++row, block += stride) {
    for (Index col = 0; col < cols; col += strip_width<Scalar>) {
      for_each_pack<Scalar, packs_per_strip>([&](int, Index at) {
        store(block + col + at, value_from_sums(kernel, load(block + col + at)));
      });
    }
  }
}

/// One panel's values for a kernel that has `on_lanes`.
template <class Kernel, class Scalar>
KMLP_TUNED void panel_values(const Kernel& kernel, const Scalar* x, const Scalar* panel,
                             Index features, Scalar* out) {
  for (Index at = 0; at < panel_width<Scalar>; at += pack_size<Scalar>) {
    store(out + at,
          Lanes::values(kernel, Pairs<Scalar>{{panel + at, panel_width<Scalar>}, {x}, features},
                        nullptr));
  }
}

}  // namespace kmlp::detail::inline KMLP_ISA
