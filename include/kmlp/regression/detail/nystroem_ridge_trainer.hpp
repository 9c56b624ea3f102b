#pragma once
#include <kmlp/core/batch_source.hpp>
#include <kmlp/detail/gram/kernel_adapter.hpp>
#include <kmlp/detail/gram/solution.hpp>
#include <kmlp/detail/util/labels.hpp>
#include <kmlp/extend/search_space.hpp>
#include <optional>
#include <span>
#include <utility>
#include <vector>

namespace kmlp {
struct NystroemRidgeOptions;
}  // namespace kmlp

namespace kmlp::detail {

struct NystroemRidgeFittedValues {
  double lambda = 0;
  std::vector<int> classes{};  ///< Empty in regression.

  static void fields(auto& self, auto&& visit) {
    visit("lambda", self.lambda);
    visit("classes", self.classes);
  }
};

/// The trainer of `NystroemRidge` and its classifier; see `extend::ExpansionModel`. The model's
/// header includes the definitions, since they need its options.
template <class Scalar, Task kind>
struct NystroemRidgeTrainer {
  using Options = NystroemRidgeOptions;
  using FittedValues = NystroemRidgeFittedValues;
  struct WarmStart {};

  static DualFit<FittedValues> train(const Options& options, const DualTask<Scalar>& task,
                                     WarmStart& warm_start);

  struct StreamedFit {
    LandmarksPtr<Scalar> centres;
    DualFit<FittedValues> fit;
  };

  /// The same fit from batches. Once the first pass has summarised the features, `kernel_for` gives
  /// the kernel.
  static StreamedFit train_on_batches(
      const Options& options, const BatchSource& source, const FitControl& control,
      FunctionRef<BlockKernelPtr<Scalar>(const std::vector<ColumnSummary>&)> kernel_for);

  /// That, with the kernel of a `setting`, which it also returns.
  template <class Kernel>
  static std::pair<Kernel, StreamedFit> train_on_batches(const Options& options,
                                                         const KernelSetting<Kernel>& setting,
                                                         const BatchSource& source,
                                                         const FitControl& control) {
    std::optional<Kernel> kernel;
    StreamedFit result =
        train_on_batches(options, source, control, [&](const std::vector<ColumnSummary>& features) {
          kernel.emplace(setting.resolve([&] { return scale_of(features); }));
          return make_block_kernel<Scalar>(*kernel);
        });
    return {std::move(*kernel), std::move(result)};
  }

  static void decide(const FittedValues& fitted_values, std::span<double> values, double* label)
    requires(kind == Task::classification)
  {
    *label = winning_class(fitted_values.classes, values.data(), std::ssize(values));
  }
  static bool accepts(const FittedValues& fitted_values, const DualSolution& solution) {
    if (!solution.is_one_group()) return false;
    if (kind == Task::regression) return fitted_values.classes.empty();
    return outputs_fit_classes(std::ssize(solution.intercepts), fitted_values.classes);
  }
  static std::vector<extend::SearchAxis> search_axes(const extend::ProblemScale& scale) {
    return {extend::lambda_axis(scale)};
  }
};

}  // namespace kmlp::detail
