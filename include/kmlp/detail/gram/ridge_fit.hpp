#pragma once
#include <kmlp/detail/gram/solution.hpp>
#include <memory>
#include <optional>

namespace kmlp::detail {

template <class Scalar>
class Tridiagonal;

struct RidgeFittedValues {
  double lambda = 0;
  std::optional<RowMatrix<double>> left_out{};  ///< The leave-one-out residuals.

  static void fields(auto& self, auto&& visit) {
    visit("lambda", self.lambda);
    visit("left_out", self.left_out);
  }
};

/// The reduced kernel matrix, which serves every lambda of a search.
template <class Scalar>
using RidgeWarmStart = std::shared_ptr<const Tridiagonal<Scalar>>;

/// Kernel ridge regression on the task's targets. An unset lambda has the least leave-one-out
/// error.
template <class Scalar>
[[nodiscard]] DualFit<RidgeFittedValues> fit_ridge(const DualTask<Scalar>& task,
                                                   std::optional<double> given_lambda,
                                                   bool intercept, bool leave_one_out,
                                                   RidgeWarmStart<Scalar>& warm_start);

}  // namespace kmlp::detail

#ifndef KMLP_COMPILED
#include <kmlp/detail/gram/ridge_fit.ipp>
#endif
