#pragma once
#include <kmlp/detail/gram/solution.hpp>
#include <kmlp/extend/search_space.hpp>
#include <kmlp/svm/detail/warm_start.hpp>
#include <kmlp/svm/options.hpp>
#include <span>
#include <vector>

namespace kmlp::detail {

struct OneClassFittedValues {
  static constexpr std::size_t mark_count = 10;
  /// Of a LIBSVM model with probabilities: the decision values at which they step up by a tenth.
  std::vector<double> density_marks{};

  /// Throws `InvalidParameter` if there are no marks.
  void require_probabilities() const;

  /// The probability of the label +1 at this decision value.
  [[nodiscard]] double probability_inside(double value) const;

  static void fields(auto& self, auto&& visit) { visit("density_marks", self.density_marks); }
};

/// The trainer of `OneClassSVM`, as `extend::ExpansionModel` calls it.
template <class Scalar>
struct OneClassTrainer {
  using Options = OneClassSVMOptions;
  using FittedValues = OneClassFittedValues;
  using WarmStart = SvmWarmStart<Scalar>;

  static DualFit<FittedValues> train(const Options& options, const DualTask<Scalar>& task,
                                     WarmStart& warm_start);

  static void decide(const FittedValues& /*fitted_values*/, std::span<double> values, double* out) {
    *out = values[0] > 0 ? 1 : -1;
  }

  static bool accepts(const FittedValues& fitted_values, const DualSolution& solution) {
    const std::size_t marks = fitted_values.density_marks.size();
    return solution.has_one_output() && (marks == 0 || marks == FittedValues::mark_count);
  }

  static std::vector<extend::SearchAxis> search_axes(const extend::ProblemScale& scale);
};

}  // namespace kmlp::detail

#ifndef KMLP_COMPILED
#include <kmlp/svm/detail/one_class_trainer.ipp>
#endif
