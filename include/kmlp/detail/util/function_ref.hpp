#pragma once
#include <type_traits>
#include <utility>

namespace kmlp::detail {

template <class Signature>
class FunctionRef;

/// A callback that is borrowed for one call, as C++26's `std::function_ref`. Unlike a
/// `std::function` it never allocates, and it takes almost no time to compile.
template <class Result, class... Arguments>
class FunctionRef<Result(Arguments...)> {
 public:
  template <class Callable>
    requires(!std::is_same_v<Callable, FunctionRef>)
  FunctionRef(const Callable& callable)
      : callable_(&callable), call_([](const void* erased, Arguments... arguments) -> Result {
          const Callable& target = *static_cast<const Callable*>(erased);
          return static_cast<Result>(target(static_cast<Arguments&&>(arguments)...));
        }) {}

  Result operator()(Arguments... arguments) const {
    return call_(callable_, static_cast<Arguments&&>(arguments)...);
  }

 private:
  const void* callable_;
  Result (*call_)(const void*, Arguments...);
};

/// The `check` of a computation that is never interrupted.
struct NoCheck {
  void operator()() const {}
};

}  // namespace kmlp::detail
