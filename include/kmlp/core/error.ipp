#pragma once
#include <cmath>
#include <kmlp/core/error.hpp>
#include <kmlp/detail/util/finite.hpp>

namespace kmlp {

KMLP_INLINE int detail::Errors::kind_of(const Error& error) { return error.error_kind_number(); }

KMLP_INLINE void detail::Errors::raise(int kind, const std::string& message) {
  const auto throw_if_same = [kind](const auto& error) {
    if (kind_of(error) == kind) throw error;
  };  // NOLINT(*-throw-by-value*)
  throw_if_same(InvalidParameter(message));
  throw_if_same(InvalidData(message));
  throw_if_same(NotFitted(message));
  throw_if_same(NumericalError(message));
  throw_if_same(FileError(message));
  throw_if_same(OutOfMemory(message));
  throw_if_same(Interrupted(message));
  throw Error(message);
}

KMLP_INLINE void require_finite(std::string_view name, double value) {
  if (!detail::is_finite(value)) throw InvalidParameter(name, " must be finite, but is ", value);
}

KMLP_INLINE void require_positive(std::string_view name, double value) {
  require_finite(name, value);
  if (value <= 0) throw InvalidParameter(name, " must be greater than 0, but is ", value);
}

KMLP_INLINE void require_at_least(std::string_view name, double value, double least) {
  require_finite(name, value);
  if (value < least) throw InvalidParameter(name, " must be at least ", least, ", but is ", value);
}

}  // namespace kmlp
