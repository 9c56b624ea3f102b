#pragma once
#include <cmath>
#include <kmlp/detail/gram/solution.hpp>
#include <kmlp/detail/util/statistics.hpp>
#include <limits>

namespace kmlp::detail {

/// Whether the coefficients are so large that rounding the kernel values moves the predictions by a
/// hundredth of the targets' size. Throws if they have overflowed.
template <class Scalar>
[[nodiscard]] bool is_swamped_by_rounding(const DualSolution& solution,
                                          const DualTask<Scalar>& task) {
  if (!all_finite(solution.coefficients.data(), solution.coefficients.size()))
    throw NumericalError("the coefficients overflowed; raise lambda or scale the targets");
  const auto outputs = summarize_columns(task.targets, task.weights);
  for (Index o = 0; o < task.targets.cols(); ++o) {
    // Independent errors add up to epsilon sqrt(sum_i (c_i K_ii)^2).
    double norm = 0;
    for (Index i = 0; i < std::ssize(solution.rows); ++i)
      norm = std::hypot(norm, solution.coefficients(i, o) * task.gram.diagonal(solution.rows[i]));
    const double size = outputs[o].is_constant() ? std::abs(outputs[o].mean) : outputs[o].deviation;
    if (norm * std::numeric_limits<Scalar>::epsilon() > size / 100) return true;
  }
  return false;
}

}  // namespace kmlp::detail
