#pragma once
#include <kmlp/detail/util/labels.hpp>
#include <kmlp/kernels/detail/kernel_choice.hpp>

namespace kmlp::detail {

KMLP_INLINE bool KernelChoice::leaves_open(const std::string& path) const {
  return adapts && position_of(pinned, path) < 0;
}

KMLP_INLINE bool KernelChoice::leaves_any_open(const ParameterList& kernel) const {
  bool is_open = adapts && (pinned.empty() || kernel.has_empty_list());
  for (const ParameterRef& parameter : kernel)
    is_open = is_open || (parameter.adapted != Adapted::no && leaves_open(parameter.path));
  return is_open;
}

KMLP_INLINE void KernelChoice::restore_pinned(const ParameterList& given,
                                              const ParameterList& adapted) const {
  for (const std::string& path : pinned) {
    const ParameterRef* from = given.find(path);
    const ParameterRef* to = adapted.find(path);
    if (from != nullptr && from->value && to != nullptr) to->set(*from->value);
  }
}

}  // namespace kmlp::detail
