#pragma once
#include <kmlp/gram/dual_model.hpp>
#include <span>

namespace kmlp::detail {

/// A `DualModel` whose outputs are new features, learned without targets.
template <class Derived, class Kernel, class Scalar, class Method>
class KernelTransformer : public DualModel<Derived, Kernel, Scalar, Method> {
  using Base = DualModel<Derived, Kernel, Scalar, Method>;

 public:
  using typename Base::OneSample;
  using typename Base::Samples;
  static constexpr Task task = Task::transformation;
  static constexpr bool shares_work = false;

  using Base::Base;
  using Base::fit;

  /// There is no partial result, so cancellation or the time limit throws `Interrupted`.
  FitReport fit(const Samples& samples, const FitControl& control = {}) {
    return this->train(nullptr, samples, std::span<const double>{}, control);
  }

  /// A row of features for each sample.
  [[nodiscard]] RowMatrix<Scalar> transform(const Samples& samples) const {
    return this->expansion().values(samples, this->options().threads);
  }
  template <class Features>
  [[nodiscard]] RowMatrix<Scalar> transform(const BasicDataset<Features>& data) const {
    return transform(conformed_features(data, this->schema()));
  }
  [[nodiscard]] ColumnVector<Scalar> transform_one(const OneSample& x) const {
    ColumnVector<double> values(this->expansion().outputs());
    this->expansion().evaluate_one(x, values.data());
    return values.cast<Scalar>();
  }

  /// The same, by the names under which a pipeline or an `AnyModel` calls its last step.
  using Base::predict;
  [[nodiscard]] RowMatrix<Scalar> predict(const Samples& samples) const {
    return transform(samples);
  }
  [[nodiscard]] ColumnVector<Scalar> predict_one(const OneSample& x) const {
    return transform_one(x);
  }
};

}  // namespace kmlp::detail
