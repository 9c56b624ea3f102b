#pragma once
#include <kmlp/detail/util/memory.hpp>

namespace kmlp {

/// The bytes that this process may use: the machine's memory, or the limit of the process or of its
/// container if that is lower. A job that needs more throws `OutOfMemory`.
[[nodiscard]] inline double usable_memory() { return detail::memory_limit(); }

}  // namespace kmlp
