#pragma once
#include <kmlp/detail/gram/kernel_adapter.hpp>
#include <kmlp/detail/model/one_row.hpp>
#include <kmlp/extend/model_base.hpp>
#include <kmlp/regression/detail/rfm/feature_machine.hpp>
#include <memory>
#include <utility>

namespace kmlp::detail {

// Erases the kernel's type, so that `FeatureMachine` is compiled once for all kernels.
//
// The comments of these two functions have two slashes because the API reference reads this file
// without the functions, and would attach their documentation to `MachineModel`.
template <class Scalar, class Kernel>
[[nodiscard]] MachineKernel<Scalar> make_machine_kernel(const Kernel& kernel) {
  return {make_block_kernel<Scalar>(kernel), make_kernel_gradient<Scalar>(kernel)};
}

// The s for which the metric's root starts as R = s I, if the kernel's width was chosen from the
// data. An s below 1 shrinks all distances, and so widens the kernel, which suits a metric that has
// not yet learned which features matter. But a wide kernel of the L1 distance is nearly a sum over
// the features, and misses their interactions. With no rounds, the metric must stay the identity.
template <class Scalar>
[[nodiscard]] double start_of_adapted_metric(const MachineKernel<Scalar>& kernel,
                                             const RecursiveFeatureMachineOptions& options) {
  if (options.rounds == 0) return 1;
  return kernel.gradient.form == GradientForm::l1_distance ? 1.2 : 0.4;
}

/// What the regressor and the classifier among the recursive feature machines share. Both are
/// kernel ridge regression under a learned metric M with the symmetric root R:
///
///     f(x) = sum_i c_i k(R x_i, R x) + b,   M = R R
template <class Derived, class Kernel, class Scalar>
class MachineModel : public extend::ModelBase<Derived> {
  [[no_unique_address]] RequireDifferentiable<Scalar, Kernel> kernel_check_;

 public:
  /// What the constructors take.
  using Options = RecursiveFeatureMachineOptions;

  MachineModel() = default;
  /// With these options, and any kernel chosen from the data.
  explicit MachineModel(const Options& options) : options_(options) {}
  /// Takes a kernel, or `from_data(kernel)`.
  explicit MachineModel(KernelSetting<Kernel> kernel, const Options& options = {})
      : setting_(std::move(kernel)), options_(options) {}
  KMLP_ASSIGN_THROUGH_COPY(MachineModel, Kernel);

  /// The options as they were given.
  [[nodiscard]] const Options& options() const { return options_; }

  /// After a fit, the kernel with the parameters that were chosen.
  [[nodiscard]] const Kernel& kernel() const { return state_ ? state_->kernel : setting_.given(); }

  /// The number of columns that it takes.
  [[nodiscard]] Index feature_count() const { return machine().metric.features(); }

  /// The learned metric M, features x features.
  [[nodiscard]] RowMatrix<double> metric() const { return machine().metric.matrix(); }
  /// Whether M is diagonal or full.
  [[nodiscard]] MetricShape metric_shape() const { return machine().metric.shape; }

  /// For each feature k, M_kk var(x_k) / sum_j M_jj var(x_j).
  [[nodiscard]] const std::vector<double>& feature_importances() const {
    return machine().importances;
  }

  /// The ridge penalty that the fit used, whether given or chosen.
  [[nodiscard]] double lambda() const { return machine().lambda; }

  /// df_o/dx_k at one sample: a row for each output, and a column for each feature.
  [[nodiscard]] RowMatrix<Scalar> input_gradient(const VectorView<double>& x) const {
    RowMatrix<Scalar> gradient(machine().output_count(), x.size());
    input_gradient(x, span_of(gradient));
    return gradient;
  }
  /// Writes the same to `gradient`, row by row, without allocating.
  void input_gradient(const VectorView<double>& x, std::span<Scalar> gradient) const {
    write_as<double>(gradient, [&](std::span<double> own) { machine().gradient(x, own); });
  }

 protected:
  /// A fit, which the model takes over with `keep`.
  struct Trained {
    Kernel kernel;
    typename FeatureMachine<Scalar>::Fit fit;
  };

  /// Fits without changing the model, so that a fit that throws leaves the previous one in place.
  [[nodiscard]] Trained train(const CountedRows& data, const Monitor& monitor) const {
    // 1. Choose the kernel's width from the data, unless it was given.
    Kernel chosen = resolve_on(setting_, MatrixView<double>(data.features), data.weights);
    const MachineKernel<Scalar> erased = make_machine_kernel<Scalar>(chosen);
    const double scale = setting_.depends_on_data() ? start_of_adapted_metric(erased, options_) : 1;
    // 2. On a sample of the rows, alternate between kernel ridge regression and replacing M by the
    //    fit's average gradient outer product (AGOP), the mean of grad f(x_i) grad f(x_i)'.
    auto fit = FeatureMachine<Scalar>::learn(options_, erased, scale, data, monitor);
    // 3. Keep the best M and its lambda, and solve for the coefficients on all rows.
    FeatureMachine<Scalar>::fit_all_rows(fit, options_, data, monitor);
    return {std::move(chosen), std::move(fit)};
  }

  void check_arguments(const MatrixView<double>& samples, const MatrixView<double>& targets,
                       const SampleWeights& weights) const {
    options_.validate();
    check_training_samples(samples);
    weights.validate(samples.rows());
    check_targets(targets, samples.rows());
  }

  /// Makes `trained` the model's fit, and returns its report.
  FitReport keep(Trained trained) {
    state_ = std::make_shared<const State>(
        State{std::move(trained.kernel), std::move(trained.fit.machine)});
    return this->finish_fit(trained.fit.report);
  }

  [[nodiscard]] const FeatureMachine<Scalar>& machine() const {
    this->require_fitted();
    return state_->machine;
  }

  /// f(x), which the machine gives in double, as numbers of the type `Number`.
  template <class Number>
  void outputs_of_one(const VectorView<double>& x, std::span<Number> outputs) const {
    write_as<double>(outputs, [&](std::span<double> own) { machine().outputs_of_one(x, own); });
  }

  void save(const StateWriter& out) const {
    this->save_fit(out);
    out("scalar", scalar_name<Scalar>);
    out("options", options_);
    // "setting" says how a new fit chooses its kernel, and "kernel" is what this fit chose.
    out("setting", setting_);
    out("kernel", kernel());
    machine().save(out);
  }

  void load(const StateReader& in) {
    in.expect("scalar", scalar_name<Scalar>);
    in("options", options_);
    options_.validate();
    // Reading into a copy of the given kernel keeps any members that a file does not hold.
    Kernel saved = setting_.given();
    in("kernel", saved);
    validate_kernel(saved);
    in("setting", setting_);
    auto fitted = FeatureMachine<Scalar>::read(in, make_machine_kernel<Scalar>(saved));
    state_ = std::make_shared<const State>(State{std::move(saved), std::move(fitted)});
    this->load_fit(in);
  }

 private:
  friend Access;

  struct State {
    Kernel kernel;
    FeatureMachine<Scalar> machine;
  };

  /// The settings by name, as a search reads and changes them.
  static void parameters(auto& self, auto&& visit) {
    visit("kernel", self.setting_);
    Options::fields(self.options_, visit);
  }

  /// The values that the fit used for the settings that it may choose.
  void parameters_used(auto&& visit) const {
    visit("kernel", kernel());
    visit("lambda", lambda());
  }

  void forget() {
    this->forget_fit();
    state_.reset();
  }

  KernelSetting<Kernel> setting_;
  Options options_;
  std::shared_ptr<const State> state_;  ///< Shared by copies, and replaced but never changed.
};

}  // namespace kmlp::detail
