#pragma once
#include <cmath>
#include <kmlp/detail/util/text.hpp>
#include <stdexcept>
#include <string>
#include <string_view>

namespace kmlp {
namespace detail {
struct Errors;
}  // namespace detail

/// The base of every exception that the library throws.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;

  /// Throws an error of the same type, whose message starts with `context`.
  [[noreturn]] virtual void rethrow_within(const std::string& context) const {
    throw Error(detail::concat(context, ": ", what()));
  }

 private:
  friend detail::Errors;
  [[nodiscard]] virtual int error_kind_number() const { return 0; }
};

namespace detail {
template <class Derived, int number>
class ErrorKind : public Error {
 public:
  /// The message is the parts, strings and numbers, joined.
  template <class... Parts>
  explicit ErrorKind(std::string_view first, const Parts&... rest)
      : Error(concat(first, rest...)) {}

  [[noreturn]] void rethrow_within(const std::string& context) const override {
    throw Derived(context, ": ", what());
  }

 private:
  [[nodiscard]] int error_kind_number() const override { return number; }
};
}  // namespace detail

/// An option or a kernel parameter is out of range, or unknown.
struct InvalidParameter : detail::ErrorKind<InvalidParameter, 1> {
  using ErrorKind::ErrorKind;
};
/// Samples, targets or weights have the wrong shape or values.
struct InvalidData : detail::ErrorKind<InvalidData, 2> {
  using ErrorKind::ErrorKind;
};
/// A result was asked of a model that has not been fitted.
struct NotFitted : detail::ErrorKind<NotFitted, 3> {
  using ErrorKind::ErrorKind;
};
/// Training diverged, a value overflowed, or a matrix is singular.
struct NumericalError : detail::ErrorKind<NumericalError, 4> {
  using ErrorKind::ErrorKind;
};
/// A file cannot be opened, written or understood.
struct FileError : detail::ErrorKind<FileError, 5> {
  using ErrorKind::ErrorKind;
};
/// A job is too large for the memory that the process may use.
struct OutOfMemory : detail::ErrorKind<OutOfMemory, 6> {
  using ErrorKind::ErrorKind;
};
/// Work that has no usable partial result was cancelled or ran out of time.
struct Interrupted : detail::ErrorKind<Interrupted, 7> {
  using ErrorKind::ErrorKind;
};

namespace detail {

/// An error's type as a number, so that it can pass through a file or to another process. The
/// numbers are part of a checkpoint's format, and 0 stands for a plain `Error`.
struct Errors {
  [[nodiscard]] static int kind_of(const Error& error);
  [[noreturn]] static void raise(int kind, const std::string& message);
};

}  // namespace detail

/// Checks for the `validate()` of a kernel. Each throws `InvalidParameter`, naming `name`.
void require_finite(std::string_view name, double value);

/// Throws `InvalidParameter` unless `value` is finite and above 0.
void require_positive(std::string_view name, double value);

/// Throws `InvalidParameter` unless `value` is finite and at least `least`.
void require_at_least(std::string_view name, double value, double least);

}  // namespace kmlp

#ifndef KMLP_COMPILED
#include <kmlp/core/error.ipp>
#endif
