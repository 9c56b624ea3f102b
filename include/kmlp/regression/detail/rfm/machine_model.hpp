#pragma once
#include <kmlp/detail/gram/kernel_adapter.hpp>
#include <kmlp/detail/model/one_row.hpp>
#include <kmlp/extend/model_base.hpp>
#include <kmlp/regression/detail/rfm/feature_machine.hpp>
#include <memory>
#include <utility>

namespace kmlp::detail {

template <class Scalar, class Kernel>
[[nodiscard]] MachineKernel<Scalar> make_machine_kernel(const Kernel& kernel) {
  return {make_block_kernel<Scalar>(kernel), make_kernel_gradient<Scalar>(kernel)};
}

/// For a kernel that has adapted to the data, the metric's root starts at this multiple of the
/// identity. A wide kernel suits a metric that is still plain. But a wide one of the L1 distance is
/// nearly a sum over the features, and so misses their interactions.
template <class Scalar>
[[nodiscard]] double start_of_adapted_metric(const MachineKernel<Scalar>& kernel,
                                             const RecursiveFeatureMachineOptions& options) {
  if (options.rounds == 0) return 1;
  return kernel.gradient.form == GradientForm::l1_distance ? 1.2 : 0.4;
}

/// What the regressor and the classifier among the recursive feature machines share.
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

  /// M, features x features.
  [[nodiscard]] RowMatrix<double> metric() const { return machine().metric.matrix(); }
  /// Whether M is diagonal or full.
  [[nodiscard]] MetricShape metric_shape() const { return machine().metric.shape; }

  /// For each feature, M_kk times its variance, as a share of their sum.
  [[nodiscard]] const std::vector<double>& feature_importances() const {
    return machine().importances;
  }

  /// The penalty that the fit used, whether given or chosen.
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

  [[nodiscard]] Trained train(const CountedRows& data, const Monitor& monitor) const {
    Kernel chosen = resolve_on(setting_, MatrixView<double>(data.features), data.weights);
    const MachineKernel<Scalar> erased = make_machine_kernel<Scalar>(chosen);
    const double scale = setting_.depends_on_data() ? start_of_adapted_metric(erased, options_) : 1;
    auto fit = FeatureMachine<Scalar>::learn(options_, erased, scale, data, monitor);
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

  FitReport keep(Trained trained) {
    state_ = std::make_shared<const State>(
        State{std::move(trained.kernel), std::move(trained.fit.machine)});
    return this->finish_fit(trained.fit.report);
  }

  [[nodiscard]] const FeatureMachine<Scalar>& machine() const {
    this->require_fitted();
    return state_->machine;
  }

  template <class Number>
  void outputs_of_one(const VectorView<double>& x, std::span<Number> outputs) const {
    write_as<double>(outputs, [&](std::span<double> own) { machine().outputs_of_one(x, own); });
  }

  void save(const StateWriter& out) const {
    this->save_fit(out);
    out("scalar", scalar_name<Scalar>);
    out("options", options_);
    out("setting", setting_);
    out("kernel", kernel());
    machine().save(out);
  }

  void load(const StateReader& in) {
    in.expect("scalar", scalar_name<Scalar>);
    in("options", options_);
    options_.validate();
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

  static void parameters(auto& self, auto&& visit) {
    visit("kernel", self.setting_);
    Options::fields(self.options_, visit);
  }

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
