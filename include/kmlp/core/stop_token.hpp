#pragma once
#include <version>

/// `StopSource` asks a fit to stop, through the `StopToken` that its `get_token()` returns. They
/// are `std::stop_source` and `std::stop_token` if the standard library has those, as libc++ does
/// only from version 20. Elsewhere they are substitutes, with the members below.
#ifdef __cpp_lib_jthread
#include <stop_token>

namespace kmlp {
using StopToken = std::stop_token;
using StopSource = std::stop_source;
}  // namespace kmlp

#else
#include <atomic>
#include <memory>

namespace kmlp {

/// Tells a fit whether its `StopSource` wants it to stop, as `std::stop_token` does.
class StopToken {
 public:
  /// Whether the source has asked for that.
  [[nodiscard]] bool stop_requested() const noexcept { return requested_ && *requested_; }
  /// Whether the token has a source.
  [[nodiscard]] bool stop_possible() const noexcept { return requested_ != nullptr; }

 private:
  friend class StopSource;
  std::shared_ptr<std::atomic<bool> > requested_;  ///< Null in a token without a source.
};

/// Cancels the fits that hold its token, from any thread.
class StopSource {
 public:
  StopSource() { token_.requested_ = std::make_shared<std::atomic<bool> >(false); }

  /// The token for a `FitControl`.
  [[nodiscard]] StopToken get_token() const noexcept { return token_; }
  /// Whether `request_stop` has been called.
  [[nodiscard]] bool stop_requested() const noexcept { return token_.stop_requested(); }

  /// Any thread may call this. It returns whether the request is the first.
  bool request_stop() noexcept { return token_.requested_ && !token_.requested_->exchange(true); }

 private:
  StopToken token_;
};

}  // namespace kmlp
#endif
