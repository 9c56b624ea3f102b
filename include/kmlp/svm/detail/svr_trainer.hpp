#pragma once
#include <kmlp/detail/gram/block_kernel.hpp>
#include <kmlp/detail/gram/solution.hpp>
#include <kmlp/detail/util/statistics.hpp>
#include <kmlp/extend/search_space.hpp>
#include <kmlp/svm/detail/warm_start.hpp>
#include <kmlp/svm/options.hpp>
#include <optional>
#include <span>
#include <vector>

namespace kmlp::detail {

/// A LIBSVM model does not tell its C and epsilon, but may have the scale of its errors.
struct SvrFittedValues {
  std::optional<double> c{};
  std::optional<double> epsilon{};
  std::optional<double> laplace_scale{};

  /// `c` or `epsilon`. Throws `InvalidParameter` if it is unset.
  [[nodiscard]] static double known(const std::optional<double>& value);

  static void fields(auto& self, auto&& visit) {
    visit("c", self.c);
    visit("epsilon", self.epsilon);
    visit("laplace_scale", self.laplace_scale);
  }
};

/// The trainer of `SVR` and `NuSVR`, as `extend::ExpansionModel` calls it.
template <class Scalar, class OptionsType>
struct SvrTrainer {
  using Options = OptionsType;
  using FittedValues = SvrFittedValues;
  using WarmStart = SvmWarmStart<Scalar>;

  static DualFit<FittedValues> train(const Options& options, const DualTask<Scalar>& task,
                                     WarmStart& warm_start);

  static void decide(const FittedValues& /*fitted_values*/, std::span<double> values, double* out) {
    *out = values[0];
  }

  static bool accepts(const FittedValues& /*fitted_values*/, const DualSolution& solution) {
    return solution.has_one_output();
  }

  /// Of the targets that are not wild. The ranges of a search are measured in their deviation.
  static ColumnSummary summarize_for_search(const BlockKernelPtr<Scalar>& kernel,
                                            const AnySamples<Scalar>& samples,
                                            const MatrixView<double>& targets,
                                            const SampleWeights& weights);

  static std::vector<extend::SearchAxis> search_axes(const extend::ProblemScale& scale);
};

}  // namespace kmlp::detail

#ifndef KMLP_COMPILED
#include <kmlp/svm/detail/svr_trainer.ipp>
#endif
