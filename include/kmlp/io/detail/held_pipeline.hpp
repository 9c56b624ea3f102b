#pragma once
#include <kmlp/io/detail/model_holder.hpp>
#include <kmlp/preprocessing/any_scaler.hpp>
#include <kmlp/preprocessing/pipeline.hpp>
#include <utility>

namespace kmlp::detail {

/// An `AnyModel` as the last step of a `Pipeline`. A pipeline must know its task when it is
/// compiled, but it predicts in the same way for all, so one task stands for them.
template <class Erased>
struct AnyFinal : Erased {
  using Scalar = double;
  static constexpr Task task = Task::regression;
};

/// A scaler before a model whose type and task are known only at run time. `Erased` is `AnyModel`:
/// this is a template so that it is compiled only where it is used.
template <class Erased>
class HeldPipeline final : public Holder<Pipeline<AnyScaler, AnyFinal<Erased>>> {
  using Steps = Pipeline<AnyScaler, AnyFinal<Erased>>;
  using Base = Holder<Steps>;

 public:
  HeldPipeline(AnyScaler scaler, const Erased& last, TargetUnits units, const FitReport& fit_report,
               const Schema& training_schema)
      : Base(Access::make<Steps>(std::move(scaler), AnyFinal<Erased>{last}, std::move(units),
                                 fit_report)),
        predicts_floats_(last.summary().scalar == "float" && last.task() == Task::regression) {
    this->schema = training_schema;
    this->classes = last.classes();
  }

  [[nodiscard]] RowMatrix<double> predict(const FeatureView<double>& samples) const override {
    RowMatrix<double> result = Base::predict(samples);
    for (double& value : std::span(result.data(), result.size())) value = rounded(value);
    return result;
  }

  void predict_one(const VectorView<double>& x, std::span<double> out) const override {
    Base::predict_one(x, out);
    for (double& value : out) value = rounded(value);
  }

  void save(const StateWriter& out) const override {
    Base::save(out);
    out("task", this->summary.task);
    out("schema", this->schema);
  }

 private:
  /// The target's scaling is undone in double, and the result must end as the saved model's did.
  [[nodiscard]] double rounded(double value) const {
    return predicts_floats_ ? static_cast<float>(value) : value;
  }

  bool predicts_floats_;
};

}  // namespace kmlp::detail
