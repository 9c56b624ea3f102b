#pragma once
#include <kmlp/detail/util/parameter_list.hpp>
#include <string>
#include <vector>

namespace kmlp::detail {

/// Which parameters of a kernel are left to the data: the part of a `KernelSetting` that does not
/// depend on the kernel's type.
struct KernelChoice {
  bool adapts = false;
  std::vector<std::string> pinned{};  ///< Parameters that were set, and so are not adapted.

  [[nodiscard]] bool leaves_open(const std::string& path) const;

  /// Whether adapting the kernel with these parameters may change any that is not pinned.
  [[nodiscard]] bool leaves_any_open(const ParameterList& kernel) const;

  /// Gives the pinned parameters of `adapted` the values that they have in `given`.
  void restore_pinned(const ParameterList& given, const ParameterList& adapted) const;
};

}  // namespace kmlp::detail

#ifndef KMLP_COMPILED
#include <kmlp/kernels/detail/kernel_choice.ipp>
#endif
