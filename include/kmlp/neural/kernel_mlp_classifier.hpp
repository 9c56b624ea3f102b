#pragma once
#include <kmlp/core/batch_source.hpp>
#include <kmlp/core/folds.hpp>
#include <kmlp/extend/model_base.hpp>
#include <kmlp/kernels/linear.hpp>
#include <kmlp/neural/detail/network_engine.hpp>
#include <kmlp/neural/detail/typed_kernels.hpp>
#include <kmlp/neural/options.hpp>
#include <string_view>
#include <utility>
#include <vector>

namespace kmlp {

/// A `KernelMLP` with one output for each class, trained on 1-of-c targets. The largest output
/// wins.
///
///     KernelMLPClassifier<RBF> net;
///     net.fit(X, y);
///     ColumnVector<int> labels = net.predict(X);
///     RowMatrix<double> probabilities = net.predict_proba(X);
///
/// `kernel_mlp.hpp` has the equations, and `detail/backpropagation.hpp` the forward and backward
/// passes. `is_fitted`, `report` and `schema` are as in every model.
template <class InputKernel, class HiddenKernel = Linear, class ScalarType = double>
class KernelMLPClassifier
    : public extend::ModelBase<KernelMLPClassifier<InputKernel, HiddenKernel, ScalarType>> {
  [[no_unique_address]] detail::RequireDifferentiable<ScalarType, InputKernel, HiddenKernel>
      kernel_check_;
  static_assert(RealScalar<ScalarType>, "kmlp: the scalar type must be float or double");
  using Base = extend::ModelBase<KernelMLPClassifier>;

 public:
  /// The type of the numbers that it gives.
  using Scalar = ScalarType;
  /// What `fit` takes: a row for each sample.
  using Samples = MatrixView<Scalar>;
  /// What the constructors take.
  using Options = KernelMLPOptions;

  /// What it learns.
  static constexpr Task task = Task::classification;
  /// Its name in model files and messages.
  static constexpr std::string_view name = "KernelMLPClassifier";
  /// The option that successive halving shortens in a search.
  static constexpr std::string_view effort_parameter = "epochs";

  /// A kernel that is passed is used as it is. One that is left out, or wrapped in `from_data`,
  /// gets its scale from the data.
  KernelMLPClassifier() = default;
  /// With these options, and any kernel chosen from the data.
  explicit KernelMLPClassifier(const Options& options) : engine_(task, name, options) {}
  /// Takes the input kernel, or `from_data(kernel)`.
  explicit KernelMLPClassifier(extend::KernelSetting<InputKernel> kernel,
                               const Options& options = {})
      : kernels_{{std::move(kernel)}, {}}, engine_(task, name, options) {}
  /// Takes both kernels.
  KernelMLPClassifier(extend::KernelSetting<InputKernel> kernel,
                      extend::KernelSetting<HiddenKernel> hidden_kernel,
                      const Options& options = {})
      : kernels_{{std::move(kernel)}, {std::move(hidden_kernel)}}, engine_(task, name, options) {}
  KMLP_ASSIGN_THROUGH_COPY(KernelMLPClassifier, InputKernel, HiddenKernel);

  /// Trains from a new start. Labels are whole numbers, one for each row of `samples`.
  FitReport fit(const Samples& samples, const VectorView<double>& labels,
                const FitControl& control = {}) {
    return this->finish_fit(kernels_.choose_in(
        [&](const auto& choose) { return engine_.fit_labels(samples, labels, control, choose); }));
  }
  /// The same for the features, targets and weights of `data`, whose schema the model keeps.
  FitReport fit(const Dataset& data, const FitControl& control = {}) {
    return Base::fit(data, control);
  }
  /// Trains from a new start, by `partial_fit` on each batch for `epochs` passes. Rows are shuffled
  /// only within a batch, so the source must not be sorted.
  FitReport fit(const BatchSource& source, const FitControl& control = {}) {
    Schema schema = source.schema();
    const FitReport report = kernels_.choose_in(
        [&](const auto& choose) { return engine_.fit(source, control, choose); });
    return this->finish_fit(report, std::move(schema));
  }

  /// Names the classes before `train_pattern`, or before a `partial_fit` whose first batch may lack
  /// some of them.
  void declare_classes(const VectorView<double>& labels) { engine_.declare_classes(labels); }

  /// Runs one more epoch over these rows. An unfitted network takes its shape from them.
  FitReport partial_fit(const Samples& samples, const VectorView<double>& labels,
                        const FitControl& control = {}) {
    return this->finish_update(kernels_.choose_in([&](const auto& choose) {
      return engine_.partial_fit_labels(samples, labels, control, choose);
    }));
  }
  /// The same for a `Dataset`. Its columns are matched by name to those of the first.
  using Base::partial_fit;

  /// Takes one step of backpropagation, and returns the pattern's loss before the step. The
  /// learning rate is multiplied by the label's class weight divided by the largest class weight.
  Scalar train_pattern(const VectorView<Scalar>& x, double label) {
    const Scalar loss = kernels_.choose_in(
        [&](const auto& choose) { return engine_.train_label(x, label, choose); });
    if (!this->is_fitted())
      this->finish_update({.status = FitStatus::iteration_limit, .objective = loss});
    return loss;
  }

  /// The label of each sample.
  [[nodiscard]] ColumnVector<int> predict(const Samples& samples) const {
    return engine_.predict_labels(samples);
  }
  /// The same for a `Dataset`, whose columns are matched by name to those of training.
  using Base::predict;
  /// The label of one sample.
  [[nodiscard]] int predict_one(const VectorView<Scalar>& x) const {
    return engine_.predict_label(x);
  }

  /// The outputs, a column for each of `classes()`. With two classes it is one column, the second
  /// output minus the first, so that a positive value means the larger label.
  [[nodiscard]] RowMatrix<Scalar> decision_function(const Samples& samples) const {
    return engine_.decision_function(samples);
  }
  /// The same for a `Dataset`.
  using Base::decision_function;
  /// Writes those of one sample.
  void decision_function_one(const VectorView<Scalar>& x, std::span<Scalar> values) const {
    engine_.decision_function_one(x, values);
  }

  /// The probabilities, a column for each of `classes()`. The output activation must be softmax.
  [[nodiscard]] RowMatrix<Scalar> predict_proba(const Samples& samples) const {
    return engine_.predict_proba(samples);
  }
  /// The same for a `Dataset`.
  using Base::predict_proba;
  /// Writes those of one sample.
  void predict_proba_one(const VectorView<Scalar>& x, std::span<Scalar> probabilities) const {
    engine_.predict_proba_one(x, probabilities);
  }
  /// Whether `predict_proba` can be called.
  [[nodiscard]] bool has_probabilities() const {
    return this->is_fitted() && output_activation() == Activation::softmax;
  }

  /// The labels in rising order.
  [[nodiscard]] const std::vector<int>& classes() const {
    if (engine_.classes().empty()) this->require_fitted();
    return engine_.classes();
  }

  /// At one sample: a row for each column of `decision_function`, and a column for each feature.
  [[nodiscard]] RowMatrix<Scalar> input_gradient(const VectorView<Scalar>& x) const {
    return engine_.input_gradient(x);
  }
  /// Writes the same to `gradient`, row by row, without allocating.
  void input_gradient(const VectorView<Scalar>& x, std::span<Scalar> gradient) const {
    engine_.input_gradient(x, gradient);
  }

  /// The options as they were given.
  [[nodiscard]] const Options& options() const { return engine_.options; }
  /// k1, between the inputs and the hidden units. After a fit it has the parameters chosen.
  [[nodiscard]] const InputKernel& kernel() const { return kernels_.input.current(); }
  /// k2, between the hidden units and the outputs.
  [[nodiscard]] const HiddenKernel& hidden_kernel() const { return kernels_.hidden.current(); }
  /// The activations z of the two layers, as the options or their defaults set them.
  [[nodiscard]] Activation hidden_activation() const { return engine_.network().hidden.activation; }
  /// That of the outputs.
  [[nodiscard]] Activation output_activation() const { return engine_.output_activation(); }
  /// The number of columns that `predict` takes.
  [[nodiscard]] Index feature_count() const { return engine_.network().hidden.features; }

  /// H x (d + 1): a row for each hidden unit, with the weight of the constant 1 first.
  [[nodiscard]] RowMatrix<Scalar> hidden_weights() const {
    return engine_.network().hidden.weight_rows();
  }
  /// c x (H + 1): a row for each output, with the weight of the constant 1 first.
  [[nodiscard]] RowMatrix<Scalar> output_weights() const {
    return engine_.network().output.weight_rows();
  }
  /// Replaces the weights, laid out as `hidden_weights()` and `output_weights()` return them.
  /// The classes must be known, from a fit or from `declare_classes`.
  void set_weights(const MatrixView<Scalar>& hidden, const MatrixView<Scalar>& output) {
    engine_.set_weights(hidden, output, kernels_.passes());
    this->finish_update({.status = FitStatus::iteration_limit});
  }
  /// For each hidden unit, the learned factor on its squared distance: its own gamma over
  /// `kernel()`'s.
  [[nodiscard]] ColumnVector<Scalar> distance_scales() const {
    return engine_.network().hidden.all_distance_scales();
  }
  /// The learned factor on each feature, before the hidden weights meet it.
  [[nodiscard]] ColumnVector<Scalar> feature_scales() const {
    return engine_.network().hidden.all_feature_scales();
  }
  /// c x 2: the gain and the offset between each output's kernel and its activation.
  [[nodiscard]] RowMatrix<Scalar> output_gains() const {
    return engine_.network().output.gain_rows();
  }
  /// What the network has learned to do to its features before the hidden units see them.
  [[nodiscard]] InputMap input_map() const { return engine_.input_map(); }

  /// The number of patterns learned since the start of the last `fit`, or of the stream.
  [[nodiscard]] Index patterns_seen() const { return engine_.patterns_seen(); }
  /// The mean loss of each epoch since the start of the last `fit`, taken as the epoch ran.
  [[nodiscard]] const std::vector<double>& loss_curve() const { return engine_.loss_curve(); }
  /// The loss on the held-out rows after each epoch of the last `fit`, if it held any out.
  [[nodiscard]] const std::vector<double>& validation_curve() const {
    return engine_.validation_curve();
  }

 private:
  friend detail::Access;

  /// `fit` on a probability for each of `labels`, in the place of each row's class.
  FitReport fit_probabilities(const Samples& samples, const MatrixView<Scalar>& probabilities,
                              const std::vector<int>& labels, const FitControl& control) {
    declare_classes(labels);
    return this->finish_fit(kernels_.choose_in(
        [&](const auto& choose) { return engine_.fit(samples, probabilities, control, choose); }));
  }

  static void parameters(auto& self, auto&& visit) {
    visit("kernel", self.kernels_.input.setting);
    visit("hidden_kernel", self.kernels_.hidden.setting);
    Options::fields(self.engine_.options, visit);
  }
  void parameters_used(auto&& visit) const {
    visit("kernel", kernel());
    visit("hidden_kernel", hidden_kernel());
    engine_.parameters_used(visit);
  }
  [[nodiscard]] extend::SearchSpace search_space(const Samples& samples,
                                                 const MatrixView<double>& targets,
                                                 const SampleWeights& weights) const {
    return kernels_.search_space(engine_, samples, targets, weights);
  }
  void forget() {
    this->forget_fit();
    kernels_.forget();
    engine_.forget();
  }
  void save(const detail::StateWriter& out) const {
    this->save_fit(out);
    kernels_.save(out);
    engine_.save(out);
  }
  void load(const detail::StateReader& in) {
    kernels_.load(in);
    engine_.load(in, kernels_.passes());
    this->load_fit(in);
  }

  detail::NetworkKernels<InputKernel, HiddenKernel, Scalar> kernels_;
  detail::NetworkEngine<Scalar> engine_{task, name};
};

/// Deduces the template arguments.
template <class Input>
KernelMLPClassifier(Input, KernelMLPOptions = {}) -> KernelMLPClassifier<detail::KernelFor<Input>>;
/// Deduces the template arguments.
template <class Input, class Hidden>
KernelMLPClassifier(Input, Hidden, KernelMLPOptions = {})
    -> KernelMLPClassifier<detail::KernelFor<Input>, detail::KernelFor<Hidden>>;

}  // namespace kmlp
