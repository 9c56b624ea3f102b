#pragma once
#include <memory>

namespace kmlp::detail {

/// Copy on write: the object, after it has been copied if another owner shares it. It must have
/// been made as a `T`, and not as a `const T`.
template <class T>
[[nodiscard]] T& unshared(std::shared_ptr<const T>& owner) {
  // Releasing a copy orders this thread after the owners that have let go before.
  if (std::shared_ptr<const T>(owner).use_count() > 2) owner = std::make_shared<T>(*owner);
  return const_cast<T&>(*owner);
}

}  // namespace kmlp::detail
