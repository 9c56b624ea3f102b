// The tuned loops for the program's own instruction set, and the choice of a wider one.
#include <kmlp/compiled/loops/table.hpp>

namespace kmlp::detail {

inline namespace KMLP_ISA {
KMLP_APPLY_BUILT_IN_KERNELS()
}  // namespace KMLP_ISA

namespace {

template <auto loop>
struct Itself {
  static constexpr auto call = loop;
};

/// Listing these loops also instantiates them for the library's other files.
const LoopTable& own_loops() {
  static const LoopTable table = LoopLister<Itself>().list();
  return table;
}

LoopTable widest_loops() {
#ifdef KMLP_DISPATCH
  __builtin_cpu_init();  // A model may be fitted before main begins.
  const bool has_avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
  const bool has_avx512 = has_avx2 && __builtin_cpu_supports("avx512f") &&
                          __builtin_cpu_supports("avx512dq") &&
                          __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw");
  if (has_avx512) return avx512_loops();
  if (has_avx2 && pack_bytes < widest_pack_bytes) return avx2_loops();
#endif
  return own_loops();
}

const LoopTable& chosen_loops() {
  static const LoopTable table = widest_loops();
  return table;
}

}  // namespace

AnyLoop version_for_processor(AnyLoop loop) {
  for (std::size_t i = 0; i < own_loops().size; ++i) {
    if (own_loops().loops[i] == loop) return chosen_loops().loops[i];
  }
  return loop;
}

int tuned_pack_bytes() { return chosen_loops().pack_bytes; }

}  // namespace kmlp::detail
