#pragma once
#include <concepts>
#include <kmlp/core/parameters.hpp>
#include <kmlp/detail/util/checks.hpp>
#include <kmlp/kernels/concepts.hpp>
#include <kmlp/kernels/detail/data_scale.hpp>
#include <kmlp/kernels/detail/kernel_choice.hpp>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

namespace kmlp {

/// See `from_data`.
template <class Kernel>
struct FromData {
  Kernel kernel;  ///< Its scale is replaced.
};

/// Asks a model to choose the scale of `kernel` from the data and to keep its other parameters, as
/// in `SVR(from_data(Polynomial{.degree = 2}))`.
template <class Kernel>
[[nodiscard]] FromData<Kernel> from_data(Kernel kernel) {
  return {std::move(kernel)};
}

namespace extend {

/// The scale of these rows, as the library's kernel machines measure it. Throws `InvalidData`
/// unless the samples and the weights are valid for training.
template <RealScalar Scalar = double>
[[nodiscard]] DataScale data_scale(const FeatureView<std::type_identity_t<Scalar>>& samples,
                                   const SampleWeights& weights = {}) {
  detail::check_training_samples(samples);
  weights.validate(samples.rows());
  return detail::scale_of(samples, weights);
}

/// The kernel that a model was asked for, which fitting never changes. A model's constructor takes
/// one, and so accepts a kernel, which is used as it is, or `from_data(kernel)`.
template <class Kernel>
class KernelSetting {
 public:
  /// The default kernel, with its scale left to the data.
  KernelSetting() : kernel_(), choice_{.adapts = true} {}
  /// A kernel that is used as it is.
  template <std::convertible_to<Kernel> Given>
  KernelSetting(Given kernel) : kernel_(std::move(kernel)) {}
  /// A kernel whose scale is left to the data.
  template <std::convertible_to<Kernel> Given>
  KernelSetting(FromData<Given> request)
      : kernel_(std::move(request.kernel)), choice_{.adapts = true} {}

  /// The kernel before any adapting.
  [[nodiscard]] const Kernel& given() const { return kernel_; }

  /// Whether the kernel was left to the data, and the parameter at `path` was not set since.
  [[nodiscard]] bool leaves_open(const std::string& path) const {
    return choice_.leaves_open(path);
  }

  /// Whether `resolve` may give another kernel for other data.
  [[nodiscard]] bool depends_on_data() const {
    return AdaptiveKernel<Kernel> && choice_.leaves_any_open(detail::ParameterList(kernel_));
  }

  /// The kernel to fit with, validated. `scale()` gives the `DataScale`, as `data_scale` does, and
  /// is called only if needed.
  [[nodiscard]] Kernel resolve(const auto& scale) const {
    Kernel kernel = kernel_;
    if (depends_on_data()) {
      detail::adapt_kernel(kernel, scale());
      choice_.restore_pinned(detail::ParameterList(kernel_), detail::ParameterList(kernel));
    }
    detail::validate_kernel(kernel);
    return kernel;
  }

  /// What a model file keeps.
  static void fields(auto& self, auto&& visit) {
    visit("kernel", self.kernel_);
    visit("adapts", self.choice_.adapts);
    visit("pinned", self.choice_.pinned);
  }

 private:
  friend detail::ParameterList;

  void list_parameters(detail::ParameterList& list, const std::string& path) {
    list.add_setting(path, kernel_, choice_.adapts, choice_.pinned);
  }

  Kernel kernel_;
  detail::KernelChoice choice_;
};

/// The kernel type that a constructor's argument stands for, for deduction guides.
template <class Argument>
struct KernelOf {
  /// The argument itself.
  using Type = Argument;
};
/// The same for `from_data(kernel)`.
template <class Kernel>
struct KernelOf<FromData<Kernel>> {
  /// The kernel within.
  using Type = Kernel;
};
/// Short for `KernelOf<Argument>::Type`.
template <class Argument>
using KernelFor = typename KernelOf<Argument>::Type;

}  // namespace extend

namespace detail {

using extend::KernelSetting;

using extend::KernelFor;

}  // namespace detail
}  // namespace kmlp
