#pragma once
#include <kmlp/gram/dual_model.hpp>
#include <span>

namespace kmlp::detail {

/// A `DualModel` for regression with one or more outputs, fitted by a penalised linear solve.
template <class Derived, class Kernel, class Scalar, class Method>
class LinearExpansion : public DualModel<Derived, Kernel, Scalar, Method> {
  using Base = DualModel<Derived, Kernel, Scalar, Method>;

 public:
  using typename Base::OneSample;
  using typename Base::Samples;
  static constexpr Task task = Task::regression;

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
    check_room(std::ssize(outputs), count);
    SmallBuffer<double> buffer;
    double* values = buffer.reserve(count);
    this->expansion().evaluate_one(x, values);
    for (Scalar& output : outputs) output = static_cast<Scalar>(*values++);
  }

  /// A row for each of `support_rows()`, and a column for each output.
  [[nodiscard]] const RowMatrix<double>& coefficients() const {
    return this->solution().coefficients;
  }
  /// The penalty that the fit used, whether given or chosen.
  [[nodiscard]] double lambda() const { return this->findings().lambda; }
};

}  // namespace kmlp::detail
