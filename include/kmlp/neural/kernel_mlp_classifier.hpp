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
  using Base::decision_function;
  using Base::fit;
  using Base::partial_fit;
  using Base::predict;
  using Base::predict_proba;

  /// Trains from a new start.
  FitReport fit(const MatrixView<Scalar>& samples, const VectorView<double>& labels,
                const FitControl& control = {}) {
    const std::vector<int> given = checked_labels(samples, labels, control);
    std::vector<int> classes =
        detail::classes_that_count(given, control.sample_weights, this->options().class_weights);
    const SampleWeights weights = weights_of(given, control);
    const FitReport report =
        this->fit_afresh(samples, code(given, classes, weights), weights, control);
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
    const std::vector<int> given = checked_labels(samples, labels, control);
    std::vector<int> present =
        classes_.empty() ? detail::find_classes(given, control.sample_weights) : classes_;
    const SampleWeights weights = weights_of(given, control, heaviest_in_stream(present));
    const FitReport report =
        this->fit_one_epoch(samples, code(given, present, weights), weights, control);
    classes_ = std::move(present);
    return report;
  }

  /// One step of backpropagation. Returns the pattern's loss before the step.
  Scalar train_pattern(const VectorView<Scalar>& x, double label) {
    detail::SmallBuffer<Scalar> buffer;
    Scalar* target = buffer.reserve(std::ssize(classes_));
    code_one(label, classes_, target);
    const double heaviest = heaviest_in_stream(classes_);
    const auto& weights = this->options().class_weights;
    const auto weight = weights.find(static_cast<int>(label));
    return this->fit_one_pattern(x, std::span<const Scalar>(target, classes_.size()),
                                 (weight == weights.end() ? 1 : weight->second) / heaviest);
  }

  [[nodiscard]] ColumnVector<int> predict(const MatrixView<Scalar>& samples) const {
    return detail::winning_classes(classes_, this->outputs(samples));
  }

  [[nodiscard]] int predict_one(const VectorView<Scalar>& x) const {
    const ColumnVector<Scalar> values = this->outputs_of_one(x);
    return detail::winning_class(classes_, values.data(), values.size());
  }

  /// The outputs, a column for each of `classes()`. With two classes it is one column, the second
  /// output minus the first, so that a positive value means the larger label.
  [[nodiscard]] RowMatrix<Scalar> decision_function(const MatrixView<Scalar>& samples) const {
    RowMatrix<Scalar> values = this->outputs(samples);
    if (values.cols() > 2) return values;
    return values.col(1) - values.col(0);
  }

  /// A column for each of `classes()`.
  [[nodiscard]] RowMatrix<Scalar> predict_proba(const MatrixView<Scalar>& samples) const {
    if (this->output_activation() != Activation::softmax) {
      throw InvalidParameter("predict_proba needs a network whose output_activation is softmax");
    }
    return this->outputs(samples);
  }

  [[nodiscard]] bool has_probabilities() const {
    return this->is_fitted() && this->output_activation() == Activation::softmax;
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

  static std::vector<int> checked_labels(const MatrixView<Scalar>& samples,
                                         const VectorView<double>& labels,
                                         const FitControl& control) {
    detail::check_training_samples(samples);
    detail::check_targets(labels, samples.rows());
    control.sample_weights.validate(samples.rows());
    return detail::to_labels(labels);
  }

  /// In a stream, the heaviest class takes the plain step.
  [[nodiscard]] double heaviest_in_stream(const std::vector<int>& classes) const {
    if (this->options().class_weighting == ClassWeighting::balanced) {
      throw InvalidParameter("a stream has no class sizes to balance; give class_weights instead");
    }
    const std::map<int, double>& given = this->options().class_weights;
    if (!this->is_fitted()) detail::check_class_weights(given, classes);
    double heaviest = 0;
    for (const int label : classes)
      heaviest = std::max(heaviest, given.contains(label) ? given.at(label) : 1);
    return heaviest > 0 ? heaviest : 1;
  }

  /// Each row's weight times that of its class, over `divisor`.
  [[nodiscard]] SampleWeights weights_of(const std::vector<int>& labels, const FitControl& control,
                                         double divisor = 1) const {
    const KernelMLPOptions& options = this->options();
    if (options.class_weights.empty() && options.class_weighting == ClassWeighting::given)
      return control.sample_weights;
    std::map<int, double> classes = detail::weigh_classes(
        labels, control.sample_weights, options.class_weights, options.class_weighting);
    std::vector<double> weights(labels.size());
    for (Index row = 0; row < std::ssize(labels); ++row)
      weights[row] = control.sample_weights[row] * classes[labels[row]] / divisor;
    return weights;
  }

  [[nodiscard]] RowMatrix<Scalar> code(const std::vector<int>& labels,
                                       const std::vector<int>& classes,
                                       const SampleWeights& weights) const {
    RowMatrix<Scalar> targets = RowMatrix<Scalar>::Zero(std::ssize(labels), std::ssize(classes));
    for (const Index row : weights.positive_rows(targets.rows())) {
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

  std::vector<int> classes_;
};

template <class Input>
KernelMLPClassifier(Input, KernelMLPOptions = {}) -> KernelMLPClassifier<detail::KernelFor<Input>>;
template <class Input, class Hidden>
KernelMLPClassifier(Input, Hidden, KernelMLPOptions = {})
    -> KernelMLPClassifier<detail::KernelFor<Input>, detail::KernelFor<Hidden>>;

}  // namespace kmlp
