#pragma once
#include <kmlp/detail/util/random.hpp>

namespace kmlp::extend {

/// A generator that gives the same numbers on every platform, which the standard library's
/// distributions do not. `Random random{seed}` has `next()`, `uniform()`, `below(bound)`,
/// `normal()` and `shuffle(vector)`.
using Random = detail::Random;

}  // namespace kmlp::extend
