#pragma once
#include <kmlp/gram/dual_model.hpp>
#include <kmlp/regression/ridge_method.hpp>
#include <optional>
#include <span>
#include <string_view>

namespace kmlp {

/// Kernel ridge regression: minimises sum_i w_i |y_i - f(x_i)|^2 + lambda |f|^2, for one or more
/// outputs, by one linear solve.
template <class Kernel, class Scalar = double>
class KernelRidge : public detail::DualModel<KernelRidge<Kernel, Scalar>, Kernel, Scalar,
                                             detail::RidgeMethod<Scalar>> {
  using Base = detail::DualModel<KernelRidge, Kernel, Scalar, detail::RidgeMethod<Scalar>>;

 public:
  using typename Base::OneSample;
  using typename Base::Samples;
  static constexpr Task task = Task::regression;
  static constexpr std::string_view name = "KernelRidge";

  using Base::Base;
  using Base::fit;
  using Base::predict;

  /// There is no partial result, so cancellation or the time limit throws `Interrupted`.
  FitReport fit(const Samples& samples, const MatrixView<double>& targets,
                const FitControl& control = {}) {
    return this->train(nullptr, samples, targets, control);
  }

  /// A row of outputs for each sample.
  [[nodiscard]] RowMatrix<Scalar> predict(const Samples& samples) const {
    return this->expansion().values(samples, this->options().threads);
  }

  /// For a model with one output.
  [[nodiscard]] Scalar predict_one(const OneSample& x) const {
    Scalar value = 0;
    predict_one(x, {&value, 1});
    return value;
  }

  /// For any number of outputs, which `outputs` must have room for exactly.
  void predict_one(const OneSample& x, std::span<Scalar> outputs) const {
    const Index count = this->expansion().outputs();
    if (std::ssize(outputs) != count) {
      throw InvalidData("the model has ", count,
                        " outputs; call predict_one(x, outputs) with a span of that size");
    }
    detail::SmallBuffer<double> buffer;
    double* values = buffer.reserve(count);
    this->expansion().evaluate_one(x, values);
    for (Scalar& output : outputs) output = static_cast<Scalar>(*values++);
  }

  /// A row for each of `support_rows()`, and a column for each output.
  [[nodiscard]] const RowMatrix<double>& coefficients() const {
    return this->solution().coefficients;
  }
  /// One for each output.
  [[nodiscard]] ColumnVector<double> intercepts() const {
    return VectorView<double>(this->solution().intercepts).vector();
  }
  /// The penalty that the fit used, whether given or chosen.
  [[nodiscard]] double lambda() const { return this->findings().lambda; }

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
