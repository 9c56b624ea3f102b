#pragma once
#include <kmlp/core/batch_source.hpp>
#include <kmlp/core/folds.hpp>
#include <kmlp/extend/model_base.hpp>
#include <kmlp/kernels/linear.hpp>
#include <kmlp/neural/detail/network_engine.hpp>
#include <kmlp/neural/detail/typed_kernels.hpp>
#include <kmlp/neural/options.hpp>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

namespace kmlp {

/// The Kernel Multilayer Perceptron of Rauber and Berns: a network with one hidden layer, in which
/// kernels take the place of the neurons' inner products.
///
///     KernelMLP<RBF> net({.hidden_units = 50});
///     net.fit(X, T);                          // a row of T for each row of X
///     net.train_pattern(X.row(0), T.row(0));  // one more step
///     RowMatrix<double> Y = net.predict(X);
///
/// With the activation z, the input kernel k1 and the hidden kernel k2, it computes
///
///     theta_h = z(k1(w_h, (1, x)))        y_i = z(k2(w_i, (1, theta)))
///
/// and learns by backpropagation. `forward` and `backward` in `detail/backpropagation.hpp` follow
/// the paper's equations line by line. `KernelMLPOptions::paper()` is the paper's protocol; the
/// defaults learn better, and sooner. `is_fitted`, `report` and `schema` are as in every model.
template <class InputKernel, class HiddenKernel = Linear, class ScalarType = double>
class KernelMLP : public extend::ModelBase<KernelMLP<InputKernel, HiddenKernel, ScalarType>> {
  [[no_unique_address]] detail::RequireDifferentiable<ScalarType, InputKernel, HiddenKernel>
      kernel_check_;
  static_assert(RealScalar<ScalarType>, "kmlp: the scalar type must be float or double");
  using Base = extend::ModelBase<KernelMLP>;

 public:
  /// The type of the numbers that it gives.
  using Scalar = ScalarType;
  /// What `fit` takes: a row for each sample.
  using Samples = MatrixView<Scalar>;
  /// What the constructors take.
  using Options = KernelMLPOptions;

  /// What it learns.
  static constexpr Task task = Task::regression;
  /// Its name in model files and messages.
  static constexpr std::string_view name = "KernelMLP";
  /// The option that successive halving shortens in a search.
  static constexpr std::string_view effort_parameter = "epochs";

  /// A kernel that is passed is used as it is. One that is left out, or wrapped in `from_data`,
  /// gets its scale from the data.
  KernelMLP() = default;
  /// With these options, and any kernel chosen from the data.
  explicit KernelMLP(const Options& options) : engine_(task, name, options) {}
  /// Takes the input kernel, or `from_data(kernel)`.
  explicit KernelMLP(extend::KernelSetting<InputKernel> kernel, const Options& options = {})
      : kernels_{{std::move(kernel)}, {}}, engine_(task, name, options) {}
  /// Takes both kernels.
  KernelMLP(extend::KernelSetting<InputKernel> kernel,
            extend::KernelSetting<HiddenKernel> hidden_kernel, const Options& options = {})
      : kernels_{{std::move(kernel)}, {std::move(hidden_kernel)}}, engine_(task, name, options) {}
  KMLP_ASSIGN_THROUGH_COPY(KernelMLP, InputKernel, HiddenKernel);

  /// Trains from a new start. Rows of `samples` and `targets` belong together.
  FitReport fit(const Samples& samples, const MatrixView<Scalar>& targets,
                const FitControl& control = {}) {
    return this->finish_fit(kernels_.choose_in(
        [&](const auto& choose) { return engine_.fit(samples, targets, control, choose); }));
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

  /// Runs one more epoch over these rows. An unfitted network takes its shape from them.
  FitReport partial_fit(const Samples& samples, const MatrixView<Scalar>& targets,
                        const FitControl& control = {}) {
    return this->finish_update(kernels_.choose_in([&](const auto& choose) {
      return engine_.partial_fit(samples, targets, control, choose);
    }));
  }
  /// The same for a `Dataset`. Its columns are matched by name to those of the first.
  using Base::partial_fit;

  /// Takes one step of backpropagation, and returns the pattern's loss before the step.
  Scalar train_pattern(const VectorView<Scalar>& x, const VectorView<Scalar>& t) {
    const Scalar loss =
        kernels_.choose_in([&](const auto& choose) { return engine_.train_pattern(x, t, choose); });
    if (!this->is_fitted())
      this->finish_update({.status = FitStatus::iteration_limit, .objective = loss});
    return loss;
  }
  /// The same for a network with one output.
  template <class Number>
    requires std::is_arithmetic_v<Number>
  Scalar train_pattern(const VectorView<Scalar>& x, Number t) {
    return train_pattern(x, std::span(&t, 1));
  }

  /// A row of outputs for each sample.
  [[nodiscard]] RowMatrix<Scalar> predict(const Samples& samples) const {
    return engine_.predict(samples);
  }
  /// The same for a `Dataset`, whose columns are matched by name to those of training.
  using Base::predict;
  /// The outputs for one sample.
  [[nodiscard]] ColumnVector<Scalar> predict_one(const VectorView<Scalar>& x) const {
    return engine_.predict_one(x);
  }
  /// Writes them to `outputs`, whose size must be their number, without allocating.
  void predict_one(const VectorView<Scalar>& x, std::span<Scalar> outputs) const {
    engine_.predict_one(x, outputs);
  }

  /// dy_i/dx_j at one sample: a row for each output, and a column for each feature.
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
  /// An unfitted network takes its shape from them.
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
KernelMLP(Input, KernelMLPOptions = {}) -> KernelMLP<detail::KernelFor<Input>>;
/// Deduces the template arguments.
template <class Input, class Hidden>
KernelMLP(Input, Hidden, KernelMLPOptions = {})
    -> KernelMLP<detail::KernelFor<Input>, detail::KernelFor<Hidden>>;

}  // namespace kmlp
