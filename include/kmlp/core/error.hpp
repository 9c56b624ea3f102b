#pragma once
#include <cmath>
#include <kmlp/core/text.hpp>
#include <stdexcept>
#include <string>
#include <string_view>

namespace kmlp {

/// The base of every exception that the library throws.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;

  /// Throws an error of the same type, whose message starts with `context`.
  [[noreturn]] virtual void rethrow_within(const std::string& context) const {
    throw Error(context + ": " + what());
  }
};

namespace detail {
template <class Derived>
class ErrorKind : public Error {
 public:
  /// The message is the parts, strings and numbers, joined.
  template <class... Parts>
  explicit ErrorKind(std::string_view first, const Parts&... rest)
      : Error(concat(first, rest...)) {}

  [[noreturn]] void rethrow_within(const std::string& context) const override {
    throw Derived(context, ": ", what());
  }
};
}  // namespace detail

/// An option or a kernel parameter is out of range, or unknown.
struct InvalidParameter : detail::ErrorKind<InvalidParameter> {
  using ErrorKind::ErrorKind;
};
/// Samples, targets or weights have the wrong shape or values.
struct InvalidData : detail::ErrorKind<InvalidData> {
  using ErrorKind::ErrorKind;
};
/// A result was asked of a model that has not been fitted.
struct NotFitted : detail::ErrorKind<NotFitted> {
  using ErrorKind::ErrorKind;
};
/// Training diverged, a value overflowed, or a matrix is singular.
struct NumericalError : detail::ErrorKind<NumericalError> {
  using ErrorKind::ErrorKind;
};
/// A file cannot be opened, written or understood.
struct FileError : detail::ErrorKind<FileError> {
  using ErrorKind::ErrorKind;
};
/// A job is too large for the memory that the process may use.
struct OutOfMemory : detail::ErrorKind<OutOfMemory> {
  using ErrorKind::ErrorKind;
};
/// Work that has no usable partial result was cancelled or ran out of time.
struct Interrupted : detail::ErrorKind<Interrupted> {
  using ErrorKind::ErrorKind;
};

namespace detail {

/// An error's type as a number, so that it can pass through a file or to another process. The order
/// is part of a checkpoint's format.
template <class... Kinds>
struct ErrorKinds {
  [[nodiscard]] static int kind_of(const Error& error) {
    int kind = 0;
    return ((++kind, dynamic_cast<const Kinds*>(&error) != nullptr) || ...) ? kind : 0;
  }
  [[noreturn]] static void raise(int kind, const std::string& message) {
    ((--kind == 0 ? throw Kinds(message) : void()), ...);
    throw Error(message);
  }
};
using Errors = ErrorKinds<InvalidParameter, InvalidData, NotFitted, NumericalError, FileError,
                          OutOfMemory, Interrupted>;

}  // namespace detail

/// Checks for the `validate()` of a kernel. Each throws `InvalidParameter`, naming `name`.
inline void require_finite(std::string_view name, double value) {
  if (!std::isfinite(value)) throw InvalidParameter(name, " must be finite, but is ", value);
}

inline void require_positive(std::string_view name, double value) {
  require_finite(name, value);
  if (value <= 0) throw InvalidParameter(name, " must be greater than 0, but is ", value);
}

inline void require_at_least(std::string_view name, double value, double least) {
  require_finite(name, value);
  if (value < least) throw InvalidParameter(name, " must be at least ", least, ", but is ", value);
}

}  // namespace kmlp
