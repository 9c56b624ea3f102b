#pragma once
#include <concepts>
#include <kmlp/core/labels.hpp>
#include <kmlp/core/parameters.hpp>
#include <kmlp/core/statistics.hpp>
#include <kmlp/kernels/concepts.hpp>
#include <string>
#include <utility>
#include <vector>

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

  /// Whether the kernel was left to the data, and the parameter at `path` was not set since.
  [[nodiscard]] bool leaves_open(const std::string& path) const {
    return adapts_ && position_of(pinned_, path) < 0;
  }

  /// Whether `resolve` may give another kernel for other data.
  [[nodiscard]] bool depends_on_data() const {
    return AdaptiveKernel<Kernel> && adapts_ &&
           (pinned_.empty() || !chosen_paths().empty() || has_lengths());
  }

  /// The kernel to fit with. `scale()` gives the `DataScale`, and is called only if needed.
  [[nodiscard]] Kernel resolve(const auto& scale) const {
    Kernel kernel = depends_on_data() ? adapted(scale()) : kernel_;
    validate_kernel(kernel);
    return kernel;
  }

  /// The kernel's parameters, with those unset that the data decides. Setting one ends that.
  template <class Self>
  static void parameters(Self& self, auto&& visit) {
    const std::vector<std::string> chosen = self.chosen_paths();
    for_each_parameter(self.kernel_, "", [&]<class T>(const std::string& path, T& value) {
      if (std::is_const_v<Self> && position_of(chosen, path) < 0) return visit(path, value);
      std::optional<std::remove_const_t<T>> given;
      visit(path, given);
      if constexpr (!std::is_const_v<Self>) {
        if (!given) return;
        value = *given;
        self.pinned_.push_back(path);
      }
    });
  }

  static void fields(auto& self, auto&& visit) {
    visit("kernel", self.kernel_);
    visit("adapts", self.adapts_);
    visit("pinned", self.pinned_);
  }

 private:
  [[nodiscard]] Kernel adapted(const DataScale& scale) const {
    Kernel kernel = kernel_;
    adapt_kernel(kernel, scale);
    const Parameters given = values_within(kernel_);
    for_each_parameter(kernel, "", [&](const std::string& path, auto& value) {
      if (position_of(pinned_, path) >= 0 && given.contains(path))
        assign_parameter(path, value, given.at(path));
    });
    return kernel;
  }

  /// Whether there is a parameter for each feature, which only data can tell.
  [[nodiscard]] bool has_lengths() const {
    return values_within(adapted({.deviations = {2}})).size() > values_within(kernel_).size();
  }

  /// The parameters that differ between two scales of data.
  [[nodiscard]] std::vector<std::string> chosen_paths() const {
    std::vector<std::string> paths;
    if (!adapts_) return paths;
    Parameters other = values_within(adapted({3, 5}));
    for (const auto& [path, value] : values_within(adapted({}))) {
      if (other[path] != value) paths.push_back(path);
    }
    return paths;
  }

  Kernel kernel_;
  bool adapts_ = false;
  std::vector<std::string> pinned_;  ///< Parameters that were set, and so are not adapted.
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

/// The scale of a kernel between rows with these columns. Data without spread gets the scale 1.
[[nodiscard]] inline DataScale scale_of(const std::vector<ColumnSummary>& columns) {
  double variance = 0;
  double squared_norm = 0;
  std::vector<double> deviations;
  for (const ColumnSummary& column : columns) {
    if (!column.is_constant()) variance += column.deviation * column.deviation;
    squared_norm += column.deviation * column.deviation + column.mean * column.mean;
    deviations.push_back(column.is_constant() ? 1 : column.deviation);
  }
  return {variance > 0 ? variance : 1, squared_norm > 0 ? squared_norm : 1, deviations};
}

template <class Scalar>
[[nodiscard]] DataScale scale_of(const MatrixView<Scalar>& samples, const SampleWeights& weights) {
  return scale_of(summarize_columns(samples, weights));
}

template <class Scalar>
[[nodiscard]] DataScale scale_of(const FeatureView<Scalar>& samples, const SampleWeights& weights) {
  if (!samples.is_sparse()) return scale_of(samples.dense(), weights);
  // A length for each of more features would cost more memory than the data.
  const bool has_deviations = samples.cols() <= 1'000'000;
  std::vector<double> deviations(static_cast<std::size_t>(has_deviations ? samples.cols() : 0), 1);
  std::vector<ColumnSummary> columns;
  summarize_nonzero_columns(samples.sparse(), weights,
                            [&](Index number, const ColumnSummary& column) {
                              columns.push_back(column);
                              if (has_deviations && !column.is_constant())
                                deviations[number] = column.deviation;
                            });
  DataScale scale = scale_of(columns);
  scale.deviations = std::move(deviations);
  return scale;
}

}  // namespace detail
}  // namespace kmlp
