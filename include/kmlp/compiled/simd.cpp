#include <kmlp/detail/simd/panels.ipp>
#include <kmlp/detail/simd/sparse_products.ipp>

namespace kmlp::detail::inline KMLP_ISA {

// NOLINTBEGIN(*-macro-parentheses): T is a type
#define KMLP_INSTANTIATE(T)                                                                       \
  template void panel_sums<Form::distance, Write::assign, 1>(std::span<const T* const>, const T*, \
                                                             Index, T*, Index);                   \
  template void panel_sums<Form::dot_product, Write::assign, panel_width<T>>(                     \
      std::span<const T* const>, const T*, Index, T*, Index);                                     \
  template void panel_sums<Form::dot_product, Write::subtract, panel_width<T>>(                   \
      std::span<const T* const>, const T*, Index, T*, Index);                                     \
  template void deep_panel_sums<Form::dot_product>(std::span<const T*>, const T*, Index, T*,      \
                                                   Index);                                        \
  template void deep_panel_sums<Form::distance>(std::span<const T*>, const T*, Index, T*, Index); \
  template void add_combination(std::span<const T>, const T*, Index, double*);                    \
  template void add_dot_products(const T*, Index, const T*, Index, std::span<const Index>,        \
                                 double*);                                                        \
  template void sparse_dots(Entries<T>, const T*, Index, T*);                                     \
  template bool sparse_distances(Entries<T>, T, const T*, const T*, T*);                          \
  template bool dots_to_distances(T, const T*, T*, Index);
// NOLINTEND(*-macro-parentheses)
KMLP_INSTANTIATE(float)
KMLP_INSTANTIATE(double)
#undef KMLP_INSTANTIATE

}  // namespace kmlp::detail::inline KMLP_ISA
