#pragma once
#include <kmlp/detail/util/config.hpp>
#include <optional>
#include <string>

namespace kmlp::detail {

/// What Linux's control groups allow this process, as in a container. Unset means no limit.
struct CgroupLimits {
  std::optional<double> memory_bytes{};
  std::optional<double> cores{};
};

/// The tightest limits of the process's groups and all their ancestors, in version 1 and 2. `root`
/// stands before every path that is read.
[[nodiscard]] CgroupLimits read_cgroup_limits(const std::string& root);

/// Those of the real system, which are read once.
[[nodiscard]] const CgroupLimits& cgroup_limits();

}  // namespace kmlp::detail

#ifndef KMLP_COMPILED
#include <kmlp/detail/util/cgroups.ipp>
#endif
