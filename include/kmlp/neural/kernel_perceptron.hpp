#pragma once
#include <kmlp/core/labels.hpp>
#include <kmlp/neural/single_layer.hpp>
#include <string_view>
#include <vector>

namespace kmlp {

/// One layer of kernel units with explicit weights, which learns only from its mistakes. With two
/// classes, t = -1 or +1 and w += eta t dy/dw where t y <= 0; with `Linear` this is Rosenblatt's
/// rule, from w = 0. With more, each class has a unit: the right one moves up, and its best rival
/// down. The loss is the share of mistakes.
template <class Kernel, class Scalar = double>
class KernelPerceptron
    : public detail::SingleLayerModel<KernelPerceptron<Kernel, Scalar>, Kernel, Scalar> {
  using Base = detail::SingleLayerModel<KernelPerceptron, Kernel, Scalar>;

 public:
  static constexpr Task task = Task::classification;
  static constexpr std::string_view name = "KernelPerceptron";

  using Base::Base;
  using Base::decision_function;
  using Base::fit;
  using Base::predict;

  FitReport fit(const MatrixView<Scalar>& samples, const VectorView<double>& labels,
                const FitControl& control = {}) {
    detail::check_training_samples(samples);
    detail::check_targets(labels, samples.rows());
    control.sample_weights.validate(samples.rows());
    std::vector<int> classes =
        detail::find_classes(detail::to_labels(labels), control.sample_weights);
    const FitReport report =
        this->train(samples, detail::one_against_rest<Scalar>(labels, classes), control);
    classes_ = std::move(classes);
    return report;
  }

  [[nodiscard]] ColumnVector<int> predict(const MatrixView<Scalar>& samples) const {
    return detail::winning_classes(classes_, this->outputs(samples));
  }

  [[nodiscard]] int predict_one(const VectorView<Scalar>& x) const {
    const ColumnVector<Scalar> values = this->outputs_of_one(x);
    return detail::winning_class(classes_, values.data(), values.size());
  }

  /// A column for each of `classes()`, or with two classes one that is positive for the larger
  /// label.
  [[nodiscard]] RowMatrix<Scalar> decision_function(const MatrixView<Scalar>& samples) const {
    return this->outputs(samples);
  }

  /// The labels in rising order.
  [[nodiscard]] const std::vector<int>& classes() const { return this->require_fitted(), classes_; }

 private:
  friend Base;
  friend detail::Access;

  static Scalar judge(const typename Base::Layer& layer, const Scalar* t, Scalar rate,
                      detail::UnitState<Scalar>& state) {
    const Scalar* y = state.values();
    const Index right = detail::position_of_largest(t, layer.outputs());
    Index rival = -1;
    for (Index i = 0; i < layer.outputs(); ++i) {
      if (i != right && (rival < 0 || y[i] > y[rival])) rival = i;
    }
    if (rival < 0 ? t[0] * y[0] > 0 : y[right] > y[rival]) return 0;
    for (Index i = 0; i < layer.outputs(); ++i)
      state.steps()[i] = i == right || i == rival ? rate * t[i] * state.slopes()[i] : 0;
    return 1;
  }

  void save(const detail::StateWriter& out) const {
    Base::save(out);
    out("classes", classes_);
  }

  void load(const detail::StateReader& in) {
    Base::load(in);
    in("classes", classes_);
    in.require(detail::outputs_fit_classes(this->layer().outputs(), classes_),
               "has classes that do not fit its outputs");
  }

  std::vector<int> classes_;
};

template <class Kernel>
KernelPerceptron(Kernel, SingleLayerOptions = {}) -> KernelPerceptron<detail::KernelFor<Kernel>>;

}  // namespace kmlp
