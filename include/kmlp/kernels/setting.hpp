#pragma once
#include <concepts>
#include <kmlp/core/statistics.hpp>
#include <kmlp/kernels/concepts.hpp>
#include <utility>

namespace kmlp {

/// See `from_data`.
template <class Kernel>
struct FromData {
  Kernel kernel;
};

/// Asks a model to choose the scale of `kernel` from the data and to keep its other parameters, as
/// in `SVR(from_data(Polynomial{.degree = 2}))`.
template <class Kernel>
[[nodiscard]] FromData<Kernel> from_data(Kernel kernel) {
  return {std::move(kernel)};
}

namespace detail {

/// The kernel that a model was asked for, which fitting never changes.
template <class Kernel>
class KernelSetting {
 public:
  KernelSetting() : kernel_(), adapts_(true) {}

  template <std::convertible_to<Kernel> Given>
  KernelSetting(Given kernel) : kernel_(std::move(kernel)) {}

  template <std::convertible_to<Kernel> Given>
  KernelSetting(FromData<Given> request) : kernel_(std::move(request.kernel)), adapts_(true) {}

  [[nodiscard]] const Kernel& given() const { return kernel_; }

  /// The kernel to fit with. `scale()` gives the `DataScale`, and is called only if needed.
  [[nodiscard]] Kernel resolve([[maybe_unused]] const auto& scale) const {
    Kernel kernel = kernel_;
    if constexpr (AdaptiveKernel<Kernel>) {
      if (adapts_) kernel.adapt(scale());
    }
    validate_kernel(kernel);
    return kernel;
  }

 private:
  Kernel kernel_;
  bool adapts_ = false;
};

/// The kernel type that a constructor's argument stands for, for deduction guides.
template <class Argument>
struct KernelOf {
  using Type = Argument;
};
template <class Kernel>
struct KernelOf<FromData<Kernel>> {
  using Type = Kernel;
};
template <class Argument>
using KernelFor = typename KernelOf<Argument>::Type;

/// The scale of a kernel between rows of `samples`. Data without spread gets the scale 1.
template <class Scalar>
[[nodiscard]] DataScale scale_of(const MatrixView<Scalar>& samples, const SampleWeights& weights) {
  double variance = 0;
  double squared_norm = 0;
  for (const ColumnSummary& column : summarize_columns(samples, weights)) {
    if (!column.is_constant()) variance += column.deviation * column.deviation;
    squared_norm += column.deviation * column.deviation + column.mean * column.mean;
  }
  return {variance > 0 ? variance : 1, squared_norm > 0 ? squared_norm : 1};
}

}  // namespace detail
}  // namespace kmlp
