#pragma once
#include <memory>
#include <utility>

namespace kmlp {
namespace detail {
template <class T>
struct NamesSample {
  using Sample = T;
};
template <>
struct NamesSample<void> {};
}  // namespace detail

/// A kernel that calls a function. See `make_kernel`.
template <class Sample, class Function>
class FunctionKernel : public detail::NamesSample<Sample> {
 public:
  /// Takes a callable that gives k(w, x).
  explicit FunctionKernel(Function function)
      : function_(std::make_shared<const Function>(std::move(function))) {}

  /// Moving copies, so that a model which was moved from can be fitted again.
  FunctionKernel(const FunctionKernel&) = default;
  FunctionKernel& operator=(const FunctionKernel&) = default;
  ~FunctionKernel() = default;

  template <class W, class X>
  [[nodiscard]] auto value(const W& w, const X& x) const
      -> decltype(std::declval<const Function&>()(w, x)) {
    return (*function_)(w, x);
  }

 private:
  std::shared_ptr<const Function> function_;  ///< Shared, since a lambda cannot be assigned.
};

/// A kernel from a symmetric function of two `Sample`s, or of two feature vectors if no type is
/// named. Several threads may call the function at once.
template <class Sample = void, class Function>
[[nodiscard]] FunctionKernel<Sample, Function> make_kernel(Function function) {
  return FunctionKernel<Sample, Function>(std::move(function));
}

}  // namespace kmlp
