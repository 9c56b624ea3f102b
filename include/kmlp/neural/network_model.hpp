#pragma once
#include <kmlp/core/chain.hpp>
#include <kmlp/core/memory.hpp>
#include <kmlp/core/model.hpp>
#include <kmlp/core/state.hpp>
#include <kmlp/kernels/setting.hpp>
#include <kmlp/neural/checks.hpp>
#include <kmlp/neural/initialization.hpp>
#include <kmlp/neural/learner_state.hpp>
#include <kmlp/neural/options.hpp>
#include <kmlp/neural/streaming.hpp>
#include <kmlp/neural/training.hpp>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

namespace kmlp::detail {

/// What `KernelMLP` and `KernelMLPClassifier` share: all but the coding of the targets.
template <class Derived, class InputKernel, class HiddenKernel, class ScalarType>
class NetworkModel : public ModelBase<Derived>,
                     RequireDifferentiable<ScalarType, InputKernel, HiddenKernel> {
  static_assert(RealScalar<ScalarType>, "kmlp: the scalar type must be float or double");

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

  FitReport fit(const Dataset& data, const FitControl& control = {}) {
    return ModelBase<Derived>::fit(data, control);
  }

  /// Trains from a new start, by `partial_fit` on each batch for `epochs` passes. Rows are shuffled
  /// only within a batch, so the source must not be sorted.
  FitReport fit(const BatchSource& source, const FitControl& control = {}) {
    check_options();
    if (options_.validation_fraction > 0)
      throw InvalidParameter("validation_fraction needs all rows in memory");
    Stream stream(source, Derived::task, control);
    if (stream.ranks().size() > 1) throw InvalidParameter("a network cannot be sharded over ranks");
    Derived model = static_cast<const Derived&>(*this);
    Access::forget(model);
    const StreamSummary summary = stream.summarize();
    std::optional<double>& unit = static_cast<NetworkModel&>(model).weight_unit_;
    unit = summary.features[0].weight / static_cast<double>(summary.rows);
    const FitReport report =
        train_on_batches(model, stream, summary, epochs_for(resolved_options(), summary.rows));
    unit.reset();
    Schema schema = source.schema();
    static_cast<Derived&>(*this) = std::move(model);
    return this->finish_fit(report, std::move(schema));
  }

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
  /// For each hidden unit, the learned factor on its squared distance: its own gamma over
  /// `kernel()`'s.
  [[nodiscard]] ColumnVector<Scalar> distance_scales() const { return scales_in(network().hidden); }
  /// The learned factor on each feature, before the hidden weights meet it.
  [[nodiscard]] ColumnVector<Scalar> feature_scales() const {
    return feature_scales_in(network().hidden);
  }
  /// c x 2: the gain and the offset between each output's kernel and its activation.
  [[nodiscard]] RowMatrix<Scalar> output_gains() const { return network().output.all_gains(); }

  [[nodiscard]] Activation hidden_activation() const { return network().hidden.activation(); }
  [[nodiscard]] Activation output_activation() const {
    return options_.output_activation.value_or(
        Derived::task == Task::classification ? Activation::softmax : Activation::identity);
  }

  /// The steps taken since the start of the last `fit`, or of the stream.
  [[nodiscard]] Index patterns_seen() const { return learner().patterns_seen; }

  /// The mean loss of each epoch since the last `fit`, taken as the epoch ran.
  [[nodiscard]] const std::vector<double>& loss_curve() const { return learner().loss_curve; }
  /// The loss on the held-out rows after each epoch of the last `fit`, if it held any out.
  [[nodiscard]] const std::vector<double>& validation_curve() const {
    return learner().validation_curve;
  }

 protected:
  using LearnerType = Learner<InputKernel, HiddenKernel, Scalar>;

  [[nodiscard]] const auto& network() const { return learner().network; }

  /// Training works on a copy, so that the model stays as it was if anything throws. `weights` take
  /// the place of those in `control`.
  FitReport fit_afresh(const Samples& samples, const Samples& targets, const SampleWeights& weights,
                       const FitControl& control) {
    const Monitor monitor(control);
    check_training_set(samples, targets, weights);
    const HoldOut rows = hold_out(weights, samples.rows(), options_);
    const Index count = std::ssize(rows.training.positive_rows(samples.rows()));
    LearnerType learner = start(samples, targets, rows.training, count);
    const FitReport report =
        Training<LearnerType, Scalar>(learner, samples, targets, rows, options_, monitor)
            .fit(learner.epochs);
    learner_.emplace(std::move(learner));
    return this->finish_fit(report);
  }

  FitReport fit_one_epoch(const Samples& samples, const Samples& targets,
                          const SampleWeights& weights, const FitControl& control) {
    const Monitor monitor(control);
    check_training_set(samples, targets, weights);
    const SampleWeights& given = control.sample_weights;
    if (learner_) check_shapes(samples.cols(), targets.cols());
    const HoldOut rows{
        weights,
        {},
        weight_unit_.value_or(given.total(samples.rows()) /
                              static_cast<double>(given.positive_rows(samples.rows()).size()))};
    LearnerType learner = learner_ ? *learner_ : start(samples, targets, weights, 0);
    const FitReport report =
        Training<LearnerType, Scalar>(learner, samples, targets, rows, options_, monitor).stream();
    learner_.emplace(std::move(learner));
    return this->finish_update(report);
  }

  Scalar fit_one_pattern(const VectorView<Scalar>& x, const VectorView<Scalar>& t,
                         double weight = 1) {
    if (x.size() == 0 || t.size() == 0) throw InvalidData("the pattern or its target is empty");
    check_finite("x", x);
    check_finite("t", t);
    check_reachable<Scalar>(as_row(t), {}, output_activation());
    if (learner_) {
      check_shapes(x.size(), t.size());
      return learner_->learn_one(x.data(), t.data(), weight, options_.schedule);
    }
    check_options();
    LearnerType learner = start(as_row(x), as_row(t), {}, 0);
    const Scalar loss = learner.learn_one(x.data(), t.data(), weight, options_.schedule);
    learner_.emplace(std::move(learner));
    this->finish_update({.status = FitStatus::iteration_limit, .objective = loss});
    return loss;
  }

  /// A fitted network keeps its gains and its pace, and its scales if the units are as many.
  void assign_weights(const Samples& hidden, const Samples& output) {
    check_options();
    check_network<Scalar>(kernel(), hidden_kernel(), hidden, output);
    if (learner_) check_shapes(hidden.cols() - 1, output.rows());
    const Activation activation =
        options_.hidden_activation.value_or(shape_of<Scalar>(kernel(), hidden.cols()).activation());
    LearnerType learner{.network = {{kernel(), activation, hidden.matrix()},
                                    {hidden_kernel(), output_activation(), output.matrix(),
                                     learner_ ? network().output.gains() : RowMatrix<Scalar>()}},
                        .random = learner_ ? learner_->random : Random{options_.seed}};
    if (learner_ && hidden.rows() == network().hidden.units()) {
      if (learner_->learns_widths()) {
        learner.network.hidden.set_scales(distance_scales());
        learner.network.hidden.set_feature_scales(feature_scales());
      }
      learner.pace = learner_->pace;
      learner.patterns_seen = learner_->patterns_seen;
    } else {
      const Survey<Scalar> no_data(RowMatrix<Scalar>::Zero(1, hidden.cols() - 1),
                                   RowMatrix<Scalar>::Zero(1, output.rows()), {}, 0, options_.seed);
      learner.pace = pace_for(learner.network, no_data, resolved_options(), 0);
    }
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
    save_learner(learner(), out);
  }

  void load(const StateReader& in) {
    in.expect("scalar", scalar_name<Scalar>);
    in("options", options_);
    check_options();
    learner_.emplace(load_learner<InputKernel, HiddenKernel, Scalar>(in, output_activation()));
    in("setting", input_setting_);
    in("hidden_setting", hidden_setting_);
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
    visit("hidden_units", network().hidden.units());
    if (learner().epochs > 0) visit("epochs", learner().epochs);
    visit("weight_decay", learner().pace.weight_decay);
  }

  /// The targets' coding does not matter here. A gamma that only multiplies w.x is not worth a
  /// search where the start and the pace make up for it.
  [[nodiscard]] SearchScales scales(const Samples& samples, const MatrixView<double>& targets,
                                    const SampleWeights& weights) const {
    check_options();
    const NetworkModel probe(from_data(kernel()), hidden_setting_, options_);
    const LearnerType learner =
        probe.start(samples, targets, weights, std::ssize(weights.positive_rows(samples.rows())));
    const bool gamma_matters = learner.pace.has_hidden_centres || options_.learning_rate ||
                               options_.initialization != Initialization::from_data;
    return {.kernel = gamma_matters ? values_within(learner.network.hidden.kernel(), "kernel")
                                    : Parameters{},
            .learning_rate = options_.learning_rate.value_or(0),
            .weight_decay =
                gamma_matters ? 0 : learner.pace.weight_decay + learner.pace.most_decay / 16,
            .epochs = static_cast<double>(learner.epochs)};
  }

  [[nodiscard]] const LearnerType& learner() const {
    if (!learner_) throw NotFitted(Derived::name, " is not fitted; call fit first");
    return *learner_;
  }

  [[nodiscard]] static Eigen::Map<const RowMatrix<Scalar>> as_row(const VectorView<Scalar>& x) {
    return {x.data(), 1, x.size()};
  }

  void check_options() const {
    options_.validate();
    if (Derived::task != Task::classification &&
        (!options_.class_weights.empty() || options_.class_weighting != ClassWeighting::given)) {
      throw InvalidParameter("class weights apply to KernelMLPClassifier only");
    }
  }

  void check_training_set(const Samples& samples, const Samples& targets,
                          const SampleWeights& weights) const {
    check_training_samples(samples);
    check_targets(targets, samples.rows());
    weights.validate(samples.rows());
    check_options();
    check_reachable<Scalar>(targets, weights, output_activation());
  }

  void check_shapes(Index features, Index outputs) const {
    if (features != network().hidden.features() || outputs != network().output.outputs()) {
      throw InvalidData("the network has ", network().hidden.features(), " features and ",
                        network().output.outputs(), " outputs, but was given ", features, " and ",
                        outputs);
    }
  }

  /// With the choices made that depend on the task alone.
  [[nodiscard]] Options resolved_options() const {
    Options options = options_;
    options.output_activation = output_activation();
    options.widths = options.widths.value_or(
        Derived::task == Task::classification ? Widths::per_unit : Widths::per_unit_and_feature);
    return options;
  }

  /// `rows` is the number of rows that count, or 0 for a stream.
  [[nodiscard]] LearnerType start(const Samples& samples, const Samples& targets,
                                  const SampleWeights& weights, Index rows) const {
    const Options options = resolved_options();
    if (rows == 0 && options.initialization == Initialization::from_data)
      check_first_patterns(samples);
    const Index units = units_for(options, rows, samples.cols());
    require_memory(
        4.0 * sizeof(Scalar) * static_cast<double>(units) *
            static_cast<double>(samples.cols() + targets.cols() + Survey<Scalar>::sample_size),
        "the network", "lower hidden_units");
    const Survey<Scalar> survey(samples, targets, weights, units, options.seed);
    Random random{options.seed};
    LearnerType learner{.network = options.initialization == Initialization::from_data
                                       ? network_from_data(input_setting_, hidden_setting_, survey,
                                                           units, options, random)
                                       : network_of_unit_length(input_setting_, hidden_setting_,
                                                                survey, units, options, random),
                        .random = random,
                        .epochs = rows > 0 ? epochs_for(options, rows) : 0};
    learner.pace = pace_for(learner.network, survey, options, rows);
    return learner;
  }

  KernelSetting<InputKernel> input_setting_;
  KernelSetting<HiddenKernel> hidden_setting_;
  Options options_;
  std::optional<LearnerType> learner_;
  std::optional<double> weight_unit_;  ///< During a fit from batches, the mean weight of all rows.
};

}  // namespace kmlp::detail
