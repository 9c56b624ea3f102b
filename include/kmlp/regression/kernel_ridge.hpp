#pragma once
#include <kmlp/regression/linear_expansion.hpp>
#include <kmlp/regression/ridge_method.hpp>
#include <string_view>

namespace kmlp {

/// Kernel ridge regression: minimises sum_i w_i |y_i - f(x_i)|^2 + lambda |f|^2, for one or more
/// outputs, by one linear solve.
template <class Kernel, class Scalar = double>
class KernelRidge : public detail::LinearExpansion<KernelRidge<Kernel, Scalar>, Kernel, Scalar,
                                                   detail::RidgeMethod<Scalar>> {
  using Base = detail::LinearExpansion<KernelRidge, Kernel, Scalar, detail::RidgeMethod<Scalar>>;

 public:
  static constexpr std::string_view name = "KernelRidge";

  using Base::Base;

  /// For each training row, its targets minus the prediction of a model fitted without it.
  [[nodiscard]] const RowMatrix<double>& leave_one_out_residuals() const {
    if (!this->findings().left_out) {
      throw InvalidParameter("leave_one_out_residuals needs a fit with the option leave_one_out");
    }
    return *this->findings().left_out;
  }
};

template <class Kernel>
KernelRidge(Kernel, KernelRidgeOptions = {}) -> KernelRidge<detail::KernelFor<Kernel>>;

}  // namespace kmlp
