#pragma once
#include <kmlp/core/chain.hpp>
#include <kmlp/core/model.hpp>
#include <kmlp/core/state.hpp>
#include <kmlp/kernels/setting.hpp>
#include <kmlp/neural/initialization.hpp>
#include <kmlp/neural/options.hpp>
#include <kmlp/neural/training.hpp>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

namespace kmlp::detail {

/// What `KernelMLP` and `KernelMLPClassifier` share: all but the coding of the targets.
template <class Derived, class InputKernel, class HiddenKernel, class ScalarType>
class NetworkModel : public ModelBase<Derived> {
  static_assert(RealScalar<ScalarType>, "kmlp: the scalar type must be float or double");
  static_assert(RequireDifferentiable<InputKernel, ScalarType>::checked);
  static_assert(RequireDifferentiable<HiddenKernel, ScalarType>::checked);

 public:
  using Scalar = ScalarType;
  using Samples = MatrixView<Scalar>;
  using Options = KernelMLPOptions;

  NetworkModel() = default;
  explicit NetworkModel(const Options& options) : options_(options) {}
  explicit NetworkModel(KernelSetting<InputKernel> kernel, const Options& options = {})
      : input_setting_(std::move(kernel)), options_(options) {}
  NetworkModel(KernelSetting<InputKernel> kernel, KernelSetting<HiddenKernel> hidden_kernel,
               const Options& options = {})
      : input_setting_(std::move(kernel)),
        hidden_setting_(std::move(hidden_kernel)),
        options_(options) {}

  [[nodiscard]] const Options& options() const { return options_; }

  /// The kernel between the inputs and the hidden units: after a fit, with the parameters chosen.
  [[nodiscard]] const InputKernel& kernel() const {
    return learner_ ? learner_->network.hidden.kernel() : input_setting_.given();
  }
  /// The kernel between the hidden units and the outputs.
  [[nodiscard]] const HiddenKernel& hidden_kernel() const {
    return learner_ ? learner_->network.output.kernel() : hidden_setting_.given();
  }

  /// The number of columns that `predict` takes.
  [[nodiscard]] Index feature_count() const { return network().hidden.features(); }

  /// H x (d + 1): a row for each hidden unit, with the weight of the constant 1 first.
  [[nodiscard]] RowMatrix<Scalar> hidden_weights() const { return network().hidden.weights(); }
  /// c x (H + 1): a row for each output, with the weight of the constant 1 first.
  [[nodiscard]] RowMatrix<Scalar> output_weights() const { return network().output.weights(); }

  /// The mean loss of each epoch since the last `fit`, taken as the epoch ran.
  [[nodiscard]] const std::vector<double>& loss_curve() const { return learner().loss_curve; }

 protected:
  using LearnerType = Learner<InputKernel, HiddenKernel, Scalar>;

  [[nodiscard]] const auto& network() const { return learner().network; }

  FitReport fit_afresh(const Samples& samples, const Samples& targets, const FitControl& control) {
    check_training_set(samples, targets, control);
    return this->finish_fit(train(start(samples, targets.cols(), control.sample_weights), samples,
                                  targets, control, options_.epochs));
  }

  FitReport fit_one_epoch(const Samples& samples, const Samples& targets,
                          const FitControl& control) {
    check_training_set(samples, targets, control);
    if (learner_) check_shapes(samples.cols(), targets.cols());
    return this->finish_update(
        train(learner_ ? *learner_ : start(samples, targets.cols(), control.sample_weights),
              samples, targets, control, 1));
  }

  Scalar fit_one_pattern(const VectorView<Scalar>& x, const VectorView<Scalar>& t) {
    if (x.size() == 0 || t.size() == 0) throw InvalidData("the pattern or its target is empty");
    check_finite("x", x);
    check_finite("t", t);
    check_reachable(t);
    if (learner_) {
      check_shapes(x.size(), t.size());
      return step(*learner_, x, t);
    }
    LearnerType learner = start(as_row(x), t.size(), {});
    const Scalar loss = step(learner, x, t);
    learner_.emplace(std::move(learner));
    this->finish_update({.status = FitStatus::iteration_limit, .objective = loss});
    return loss;
  }

  void assign_weights(const Samples& hidden, const Samples& output) {
    check_network(kernel(), hidden_kernel(), hidden, output);
    if (learner_) check_shapes(hidden.cols() - 1, output.rows());
    LearnerType learner = assemble(kernel(), hidden_kernel(), hidden.matrix(), output.matrix(),
                                   learner_ ? learner_->random : Random{options_.seed});
    learner_.emplace(std::move(learner));
    this->finish_update({.status = FitStatus::iteration_limit});
  }

  [[nodiscard]] RowMatrix<Scalar> outputs(const Samples& samples) const {
    check_queries(samples, network().hidden.features());
    RowMatrix<Scalar> result = network().predict(samples, options_.threads);
    check_predictions(result.data(), result.size());
    return result;
  }

  [[nodiscard]] ColumnVector<Scalar> outputs_of_one(const VectorView<Scalar>& x) const {
    check_vector("x", x, network().hidden.features());
    return VectorView<Scalar>(outputs(as_row(x))).vector();
  }

  [[nodiscard]] Activation output_activation() const {
    return options_.output_activation.value_or(
        Derived::task == Task::classification ? Activation::logistic : Activation::identity);
  }

  void forget() {
    this->forget_fit();
    learner_.reset();
  }

  void save(const StateWriter& out) const {
    this->save_fit(out);
    out("scalar", scalar_name<Scalar>);
    out("options", options_);
    out("setting", input_setting_);
    out("hidden_setting", hidden_setting_);
    out("kernel", kernel());
    out("hidden_kernel", hidden_kernel());
    out("hidden_weights", hidden_weights());
    out("output_weights", output_weights());
    out("random", learner().random.state);
    out("loss_curve", loss_curve());
  }

  void load(const StateReader& in) {
    in.expect("scalar", scalar_name<Scalar>);
    in("options", options_);
    const auto input_kernel = in.get<InputKernel>("kernel");
    const auto output_kernel = in.get<HiddenKernel>("hidden_kernel");
    in("setting", input_setting_);
    in("hidden_setting", hidden_setting_);
    const auto hidden = in.get<RowMatrix<Scalar>>("hidden_weights");
    const auto output = in.get<RowMatrix<Scalar>>("output_weights");
    check_network(input_kernel, output_kernel, hidden, output);
    learner_.emplace(
        assemble(input_kernel, output_kernel, hidden, output, {in.get<std::uint64_t>("random")}));
    in("loss_curve", learner_->loss_curve);
    this->load_fit(in);
  }

 private:
  friend Access;

  static void parameters(auto& self, auto&& visit) {
    visit("kernel", self.input_setting_);
    visit("hidden_kernel", self.hidden_setting_);
    Options::fields(self.options_, visit);
  }

  void parameters_used(auto&& visit) const {
    visit("kernel", kernel());
    visit("hidden_kernel", hidden_kernel());
    visit("hidden_units", hidden_weights().rows());
    visit("learning_rate", learner().learning_rate);
  }

  [[nodiscard]] SearchScales scales(const Samples& samples, const MatrixView<double>& /*targets*/,
                                    const SampleWeights& weights) const {
    NetworkModel probe(from_data(kernel()), hidden_setting_, options_);
    const LearnerType learner = probe.start(samples, 1, weights);
    return {.kernel = values_within(learner.network.hidden.kernel(), "kernel"),
            .learning_rate = learner.learning_rate,
            .epochs = static_cast<double>(options_.epochs)};
  }

  void check_network(const InputKernel& input_kernel, const HiddenKernel& output_kernel,
                     const Samples& hidden, const Samples& output) const {
    options_.validate();
    validate_kernel(input_kernel);
    validate_kernel(output_kernel);
    if (hidden.rows() < 1 || hidden.cols() < 2 || output.rows() < 1 ||
        output.cols() != hidden.rows() + 1) {
      throw InvalidData("the weights must be H x (d + 1) and c x (H + 1), but are ", hidden.rows(),
                        " x ", hidden.cols(), " and ", output.rows(), " x ", output.cols());
    }
    check_finite("the hidden weights", hidden);
    check_finite("the output weights", output);
  }

  [[nodiscard]] const LearnerType& learner() const {
    if (!learner_) throw NotFitted(Derived::name, " is not fitted; call fit first");
    return *learner_;
  }

  [[nodiscard]] static Eigen::Map<const RowMatrix<Scalar>> as_row(const VectorView<Scalar>& x) {
    return {x.data(), 1, x.size()};
  }

  void check_training_set(const Samples& samples, const Samples& targets,
                          const FitControl& control) const {
    check_training_samples(samples);
    check_targets(targets, samples.rows());
    check_reachable(targets);
    control.sample_weights.validate(samples.rows());
  }

  void check_reachable(const Samples& targets) const {
    if (output_activation() == Activation::identity) return;
    const Scalar least = output_activation() == Activation::tanh ? -1 : 0;
    for (const Scalar target : std::span(targets.data(), targets.size())) {
      if (target < least || target > 1) {
        throw InvalidData("the target ", target, " lies outside [", least,
                          ", 1], the range of the output activation; scale the targets or set "
                          "output_activation to Activation::identity");
      }
    }
  }

  void check_shapes(Index features, Index outputs) const {
    if (features != network().hidden.features() || outputs != network().output.outputs()) {
      throw InvalidData("the network has ", network().hidden.features(), " features and ",
                        network().output.outputs(), " outputs, but was given ", features, " and ",
                        outputs);
    }
  }

  [[nodiscard]] LearnerType start(const Samples& samples, Index outputs,
                                  const SampleWeights& weights) const {
    options_.validate();
    const Index inputs = samples.cols() + 1;
    const Index units = options_.hidden_units ? *options_.hidden_units : 2 * inputs;
    Random random{options_.seed};
    const RowMatrix<Scalar> hidden = random_unit_rows<Scalar>(units, inputs, random);
    const RowMatrix<Scalar> output = random_unit_rows<Scalar>(outputs, units + 1, random);
    const auto input_scale = [&] {
      return scale_against_unit_weights(1 + scale_of(samples, weights).dot_product, inputs);
    };
    const auto hidden_scale = [&] {  // hidden values are about 1/2
      return scale_against_unit_weights(1 + static_cast<double>(units) / 4, units + 1);
    };
    return assemble(input_setting_.resolve(input_scale), hidden_setting_.resolve(hidden_scale),
                    hidden, output, random);
  }

  [[nodiscard]] LearnerType assemble(const InputKernel& input_kernel,
                                     const HiddenKernel& output_kernel,
                                     const RowMatrix<Scalar>& hidden,
                                     const RowMatrix<Scalar>& output, Random random) const {
    const double usual_rate = output_activation() == Activation::logistic ? 0.2 : 0.02;
    return {.network = {{input_kernel, options_.hidden_activation, hidden},
                        {output_kernel, output_activation(), output}},
            .learning_rate = options_.learning_rate.value_or(usual_rate),
            .random = random};
  }

  /// Trains a copy, so that the model stays as it was if anything throws.
  FitReport train(LearnerType learner, const Samples& samples, const Samples& targets,
                  const FitControl& control, int epochs) {
    const FitReport report =
        Training<LearnerType, Scalar>(learner, samples, targets, options_, control).run(epochs);
    learner_.emplace(std::move(learner));
    return report;
  }

  static Scalar step(LearnerType& learner, const VectorView<Scalar>& x,
                     const VectorView<Scalar>& t) {
    learner.network.hidden.gather(x.data(), learner.state.hidden);
    const Scalar loss = learner.network.learn(
        x.data(), t.data(), static_cast<Scalar>(learner.learning_rate), x.data(), learner.state);
    if (!std::isfinite(loss)) learner.throw_diverged();
    return loss;
  }

  KernelSetting<InputKernel> input_setting_;
  KernelSetting<HiddenKernel> hidden_setting_;
  Options options_;
  std::optional<LearnerType> learner_;
};

}  // namespace kmlp::detail
