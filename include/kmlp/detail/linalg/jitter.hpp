#pragma once
#include <algorithm>
#include <kmlp/detail/util/finite.hpp>
#include <kmlp/detail/util/function_ref.hpp>
#include <optional>

namespace kmlp::detail {

/// Jitter is a small addition to the diagonal of a matrix that is positive semi-definite in theory,
/// but that rounding has left without a Cholesky factor. The caller chooses its unit.
struct JitterRange {
  double start = 0;        ///< The first value to try, which may be 0.
  double least_raise = 0;  ///< No later value is lower. It must be positive if `start` is 0.
  double limit = 0;        ///< No later value is higher.
};

/// The one rule for adding jitter: it grows tenfold until `suffices(jitter)`. The result is that
/// jitter, or empty if none in the range does.
[[nodiscard]] inline std::optional<double> find_jitter(const JitterRange& range,
                                                       FunctionRef<bool(double)> suffices) {
  constexpr double growth = 10;
  double jitter = range.start;
  while (!suffices(jitter)) {
    jitter = std::max(growth * jitter, range.least_raise);
    if (is_nan(jitter) || jitter > range.limit) return std::nullopt;
  }
  return jitter;
}

}  // namespace kmlp::detail
