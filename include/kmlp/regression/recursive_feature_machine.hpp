#pragma once
#include <kmlp/kernels/laplacian_l1.hpp>
#include <kmlp/regression/detail/rfm/calibration.hpp>
#include <kmlp/regression/detail/rfm/machine_model.hpp>
#include <kmlp/regression/feature_machine_options.hpp>
#include <span>
#include <string_view>
#include <vector>

namespace kmlp {

/// Kernel ridge regression with the kernel k(M^1/2 x, M^1/2 z), whose metric M is learned from the
/// model's own gradients (Radhakrishnan, Beaglehole, Pandit and Belkin, 2024). It finds the
/// features, or the combinations of them, on which the target depends. Any kernel with a
/// `weight_gradient` works.
///
///     Pipeline model(RobustScaler{}, RecursiveFeatureMachine<>{});
///     model.fit(X, y);
///     std::vector<double> shares = model.model().feature_importances();
///
/// From its base it also has `options`, `kernel`, `report`, `feature_count`, `lambda`, `metric`,
/// `metric_shape`, `feature_importances` and `input_gradient`. The report's `iterations` is the
/// round that was kept, and its `objective` is the mean squared leave-one-out error.
template <class Kernel = LaplacianL1, class ScalarType = double>
class RecursiveFeatureMachine
    : public detail::MachineModel<RecursiveFeatureMachine<Kernel, ScalarType>, Kernel, ScalarType> {
  using Base = detail::MachineModel<RecursiveFeatureMachine, Kernel, ScalarType>;

 public:
  /// The type of the numbers that it gives.
  using Scalar = ScalarType;
  /// What `fit` takes: a row for each sample.
  using Samples = MatrixView<double>;
  /// What the calls for one sample take.
  using OneSample = VectorView<double>;
  /// What it learns.
  static constexpr Task task = Task::regression;
  /// Its name in model files and messages.
  static constexpr std::string_view name = "RecursiveFeatureMachine";

  /// Takes nothing, the options, or a kernel and the options.
  using Base::Base;

  /// These also take a `Dataset`.
  using Base::fit;
  using Base::predict;

  /// `targets` has a column for each output. Cancellation or the time limit ends the fit with the
  /// best round so far, fitted on the sample of the rows, or throws `Interrupted` if there is none.
  FitReport fit(const Samples& samples, const MatrixView<double>& targets,
                const FitControl& control = {}) {
    const detail::Monitor monitor(control);
    this->check_arguments(samples, targets, control.sample_weights);
    return this->keep(
        this->train(detail::CountedRows::of(samples, targets, control.sample_weights), monitor));
  }

  /// A row of outputs for each sample.
  [[nodiscard]] RowMatrix<Scalar> predict(const Samples& samples) const {
    return detail::converted<Scalar>(this->machine().outputs(samples, this->options().threads));
  }

  /// The prediction for one sample, of a model with one output.
  [[nodiscard]] Scalar predict_one(const OneSample& x) const {
    Scalar output = 0;
    predict_one(x, {&output, 1});
    return output;
  }

  /// The same for any number of outputs, which `outputs` must have room for exactly.
  void predict_one(const OneSample& x, std::span<Scalar> outputs) const {
    this->outputs_of_one(x, outputs);
  }

 private:
  friend detail::Access;
};

/// `RecursiveFeatureMachine` on the targets +1 for a row's class and -1 for the others. Its
/// probabilities are calibrated on the leave-one-out outputs.
///
///     Pipeline model(RobustScaler{}, RecursiveFeatureMachineClassifier<>{});
///     model.fit(X, labels);
///     RowMatrix<double> probabilities = model.predict_proba(X_new);
template <class Kernel = LaplacianL1, class ScalarType = double>
class RecursiveFeatureMachineClassifier
    : public detail::MachineModel<RecursiveFeatureMachineClassifier<Kernel, ScalarType>, Kernel,
                                  ScalarType> {
  using Base = detail::MachineModel<RecursiveFeatureMachineClassifier, Kernel, ScalarType>;

 public:
  /// The type of the numbers that it gives.
  using Scalar = ScalarType;
  /// What `fit` takes: a row for each sample.
  using Samples = MatrixView<double>;
  /// What the calls for one sample take.
  using OneSample = VectorView<double>;
  /// What it learns.
  static constexpr Task task = Task::classification;
  /// Its name in model files and messages.
  static constexpr std::string_view name = "RecursiveFeatureMachineClassifier";

  /// Takes nothing, the options, or a kernel and the options.
  using Base::Base;

  /// These also take a `Dataset`.
  using Base::decision_function;
  using Base::fit;
  using Base::predict;
  using Base::predict_proba;

  /// The labels are whole numbers. It stops as `RecursiveFeatureMachine::fit` does.
  FitReport fit(const Samples& samples, const VectorView<double>& labels,
                const FitControl& control = {}) {
    const detail::Monitor monitor(control);
    const SampleWeights& weights = control.sample_weights;
    this->check_arguments(samples, labels, weights);
    std::vector<int> found = detail::find_classes(detail::to_labels(labels), weights);
    const auto data =
        detail::CountedRows::of(samples, detail::one_against_rest<double>(labels, found), weights);
    auto trained = this->train(data, monitor);
    const auto calibration = detail::Calibration::fit(trained.fit.held_out, data);
    const FitReport result = this->keep(std::move(trained));
    classes_ = std::move(found);
    calibration_ = calibration;
    return result;
  }

  /// The label of each sample.
  [[nodiscard]] ColumnVector<int> predict(const Samples& samples) const {
    return detail::winning_classes(classes(), outputs(samples));
  }

  /// The label of one sample.
  [[nodiscard]] int predict_one(const OneSample& x) const {
    detail::SmallBuffer<double> buffer;
    const std::span<double> f = buffer.span(this->machine().output_count());
    this->outputs_of_one(x, f);
    return detail::winning_class(classes_, f.data(), std::ssize(f));
  }

  /// A column for each of `classes()`, or with two classes one that is positive for the larger
  /// label.
  [[nodiscard]] RowMatrix<Scalar> decision_function(const Samples& samples) const {
    return detail::converted<Scalar>(outputs(samples));
  }
  /// Writes those of one sample.
  void decision_function_one(const OneSample& x, std::span<Scalar> values) const {
    this->outputs_of_one(x, values);
  }

  /// A column for each of `classes()`.
  [[nodiscard]] RowMatrix<Scalar> predict_proba(const Samples& samples) const {
    return detail::converted<Scalar>(calibration_.probabilities(outputs(samples)));
  }
  /// Writes those of one sample.
  void predict_proba_one(const OneSample& x, std::span<Scalar> probabilities) const {
    detail::SmallBuffer<double> buffer;
    const std::span<double> f = buffer.span(this->machine().output_count());
    this->outputs_of_one(x, f);
    detail::check_room(std::ssize(probabilities), std::ssize(classes_));
    detail::write_as<double>(probabilities,
                             [&](std::span<double> p) { calibration_.probabilities(f, p); });
  }

  /// Whether `predict_proba` can be called.
  [[nodiscard]] bool has_probabilities() const { return this->is_fitted(); }

  /// The labels in rising order.
  [[nodiscard]] const std::vector<int>& classes() const {
    this->require_fitted();
    return classes_;
  }

 private:
  friend detail::Access;

  [[nodiscard]] RowMatrix<double> outputs(const Samples& samples) const {
    return this->machine().outputs(samples, this->options().threads);
  }

  void save(const detail::StateWriter& out) const {
    Base::save(out);
    out("classes", classes_);
    out("calibration", calibration_);
  }

  void load(const detail::StateReader& in) {
    Base::load(in);
    in("classes", classes_);
    in("calibration", calibration_);
    in.require(detail::outputs_fit_classes(this->machine().output_count(), classes_) &&
                   calibration_.is_valid(),
               "has parts that do not fit together");
  }

  std::vector<int> classes_;
  detail::Calibration calibration_;
};

/// Deduces the template arguments.
template <class Kernel>
RecursiveFeatureMachine(Kernel, RecursiveFeatureMachineOptions = {})
    -> RecursiveFeatureMachine<detail::KernelFor<Kernel>>;
/// Deduces the template arguments.
RecursiveFeatureMachine(RecursiveFeatureMachineOptions) -> RecursiveFeatureMachine<>;
/// Deduces the template arguments.
template <class Kernel>
RecursiveFeatureMachineClassifier(Kernel, RecursiveFeatureMachineOptions = {})
    -> RecursiveFeatureMachineClassifier<detail::KernelFor<Kernel>>;
/// Deduces the template arguments.
RecursiveFeatureMachineClassifier(RecursiveFeatureMachineOptions)
    -> RecursiveFeatureMachineClassifier<>;

}  // namespace kmlp
