#pragma once
#include <algorithm>
#include <kmlp/core/labels.hpp>
#include <kmlp/kernels/linear.hpp>
#include <kmlp/neural/network_model.hpp>
#include <string_view>
#include <utility>
#include <vector>

namespace kmlp {

/// A `KernelMLP` with one output for each class, trained on 1-of-c targets. The largest output
/// wins.
template <class InputKernel, class HiddenKernel = Linear, class Scalar = double>
class KernelMLPClassifier
    : public detail::NetworkModel<KernelMLPClassifier<InputKernel, HiddenKernel, Scalar>,
                                  InputKernel, HiddenKernel, Scalar> {
  using Base = detail::NetworkModel<KernelMLPClassifier, InputKernel, HiddenKernel, Scalar>;

 public:
  static constexpr Task task = Task::classification;
  static constexpr std::string_view name = "KernelMLPClassifier";

  using Base::Base;
  using Base::fit;
  using Base::predict;

  /// Trains from new random weights.
  FitReport fit(const MatrixView<Scalar>& samples, const VectorView<double>& labels,
                const FitControl& control = {}) {
    std::vector<int> classes = classes_in(samples, labels, control);
    const FitReport report = this->fit_afresh(samples, code(labels, classes, control), control);
    classes_ = std::move(classes);
    return report;
  }

  /// Names the classes before `train_pattern`, or before a `partial_fit` whose first batch may lack
  /// some of them.
  void declare_classes(const VectorView<double>& labels) {
    std::vector<int> classes = detail::find_classes(detail::to_labels(labels));
    if (this->is_fitted() && classes != classes_) {
      throw InvalidData("the classes of a fitted network cannot change; call fit to start afresh");
    }
    classes_ = std::move(classes);
  }

  /// One more epoch over these rows. An unfitted network takes its shape from them.
  FitReport partial_fit(const MatrixView<Scalar>& samples, const VectorView<double>& labels,
                        const FitControl& control = {}) {
    std::vector<int> present = classes_in(samples, labels, control, classes_);
    const FitReport report = this->fit_one_epoch(samples, code(labels, present, control), control);
    classes_ = std::move(present);
    return report;
  }

  /// One step of backpropagation. Returns the pattern's loss before the step.
  Scalar train_pattern(const VectorView<Scalar>& x, double label) {
    detail::SmallBuffer<Scalar> buffer;
    Scalar* target = buffer.reserve(std::ssize(classes_));
    code_one(label, classes_, target);
    return this->fit_one_pattern(x, std::span<const Scalar>(target, classes_.size()));
  }

  [[nodiscard]] ColumnVector<int> predict(const MatrixView<Scalar>& samples) const {
    const RowMatrix<Scalar> values = this->outputs(samples);
    ColumnVector<int> labels(values.rows());
    for (Index row = 0; row < values.rows(); ++row) labels[row] = winner(&values(row, 0));
    return labels;
  }

  [[nodiscard]] int predict_one(const VectorView<Scalar>& x) const {
    return winner(this->outputs_of_one(x).data());
  }

  /// The outputs, a column for each of `classes()`. With two classes it is one column, the second
  /// output minus the first, so that a positive value means the larger label.
  [[nodiscard]] RowMatrix<Scalar> decision_function(const MatrixView<Scalar>& samples) const {
    RowMatrix<Scalar> values = this->outputs(samples);
    if (values.cols() > 2) return values;
    return values.col(1) - values.col(0);
  }

  /// The labels in rising order.
  [[nodiscard]] const std::vector<int>& classes() const {
    if (classes_.empty()) this->require_fitted();
    return classes_;
  }

  /// Replaces the weights, laid out as `hidden_weights()` and `output_weights()` return them. The
  /// classes must be known, from a fit or from `declare_classes`.
  void set_weights(const MatrixView<Scalar>& hidden, const MatrixView<Scalar>& output) {
    if (output.rows() != std::ssize(classes_)) {
      throw InvalidData("the output weights have ", output.rows(), " rows for ", classes_.size(),
                        " classes; fit or call declare_classes first");
    }
    this->assign_weights(hidden, output);
  }

 private:
  friend detail::Access;

  void forget() {
    Base::forget();
    classes_.clear();
  }

  void save(const detail::StateWriter& out) const {
    Base::save(out);
    out("classes", classes_);
  }

  void load(const detail::StateReader& in) {
    Base::load(in);
    in("classes", classes_);
    in.require(classes_.size() > 1 && classes_ == detail::sorted_distinct(classes_) &&
                   std::ssize(classes_) == this->network().output.outputs(),
               "has classes that do not fit its outputs");
  }

  static std::vector<int> classes_in(const MatrixView<Scalar>& samples,
                                     const VectorView<double>& labels, const FitControl& control,
                                     const std::vector<int>& known = {}) {
    detail::check_training_samples(samples);
    detail::check_targets(labels, samples.rows());
    control.sample_weights.validate(samples.rows());
    if (!known.empty()) return known;
    return detail::find_classes(detail::to_labels(labels), control.sample_weights);
  }

  [[nodiscard]] RowMatrix<Scalar> code(const VectorView<double>& labels,
                                       const std::vector<int>& classes,
                                       const FitControl& control) const {
    RowMatrix<Scalar> targets = RowMatrix<Scalar>::Zero(labels.size(), std::ssize(classes));
    for (const Index row : control.sample_weights.positive_rows(labels.size())) {
      code_one(labels[row], classes, &targets(row, 0));
    }
    return targets;
  }

  /// 1 for the class, and the low end of the activation's range for the others.
  void code_one(double label, const std::vector<int>& classes, Scalar* target) const {
    const Index position = detail::position_of(classes, label);
    if (position < 0) {
      throw InvalidData("the label ", label, " is not among the network's classes (",
                        detail::comma_list(classes), "); name them all first with declare_classes");
    }
    const Scalar off = this->output_activation() == Activation::tanh ? -1 : 0;
    std::fill_n(target, classes.size(), off);
    target[position] = 1;
  }

  [[nodiscard]] int winner(const Scalar* values) const {
    return classes_[detail::position_of_largest(values, std::ssize(classes_))];
  }

  std::vector<int> classes_;
};

template <class Input>
KernelMLPClassifier(Input, KernelMLPOptions = {}) -> KernelMLPClassifier<detail::KernelFor<Input>>;
template <class Input, class Hidden>
KernelMLPClassifier(Input, Hidden, KernelMLPOptions = {})
    -> KernelMLPClassifier<detail::KernelFor<Input>, detail::KernelFor<Hidden>>;

}  // namespace kmlp
