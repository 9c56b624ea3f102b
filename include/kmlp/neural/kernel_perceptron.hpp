#pragma once
#include <kmlp/core/folds.hpp>
#include <kmlp/extend/model_base.hpp>
#include <kmlp/neural/detail/single_layer_engine.hpp>
#include <kmlp/neural/detail/typed_kernels.hpp>
#include <kmlp/neural/single_layer.hpp>
#include <string_view>
#include <utility>
#include <vector>

namespace kmlp {

/// One layer of kernel units with explicit weights, which learns only from its mistakes.
///
///     KernelPerceptron<RBF> perceptron;
///     perceptron.fit(X, y);
///     ColumnVector<int> labels = perceptron.predict(X);
///
/// With two classes, t = -1 or +1 and w += eta t dy/dw where t y <= 0; with `Linear` this is
/// Rosenblatt's rule, from w = 0. With more, each class has a unit: the right one moves up, and its
/// best rival down. The loss is the share of mistakes.
/// `detail/single_layer_rules.hpp` has the rule. `is_fitted`, `report` and `schema` are as in every
/// model.
template <class Kernel, class ScalarType = double>
class KernelPerceptron : public extend::ModelBase<KernelPerceptron<Kernel, ScalarType>> {
  [[no_unique_address]] detail::RequireDifferentiable<ScalarType, Kernel> kernel_check_;
  static_assert(RealScalar<ScalarType>, "kmlp: the scalar type must be float or double");
  using Base = extend::ModelBase<KernelPerceptron>;

 public:
  /// The type of the numbers that it gives.
  using Scalar = ScalarType;
  /// What `fit` takes: a row for each sample.
  using Samples = MatrixView<Scalar>;
  /// What the constructors take.
  using Options = SingleLayerOptions;

  /// What it learns.
  static constexpr Task task = Task::classification;
  /// Its name in model files and messages.
  static constexpr std::string_view name = "KernelPerceptron";
  /// The option that successive halving shortens in a search.
  static constexpr std::string_view effort_parameter = "epochs";

  /// A kernel that is passed is used as it is. One that is left out, or wrapped in `from_data`,
  /// gets its scale from the data.
  KernelPerceptron() = default;
  /// With these options, and any kernel chosen from the data.
  explicit KernelPerceptron(const Options& options) : engine_(rule, options) {}
  /// Takes a kernel, or `from_data(kernel)`.
  explicit KernelPerceptron(extend::KernelSetting<Kernel> kernel, const Options& options = {})
      : kernel_{{std::move(kernel)}}, engine_(rule, options) {}
  KMLP_ASSIGN_THROUGH_COPY(KernelPerceptron, Kernel);

  /// Trains from a new start. Labels are whole numbers, one for each row of `samples`.
  FitReport fit(const Samples& samples, const VectorView<double>& labels,
                const FitControl& control = {}) {
    return this->finish_fit(kernel_.choose_in(
        [&](const auto& choose) { return engine_.fit_labels(samples, labels, control, choose); }));
  }
  /// The same for the features, targets and weights of a `Dataset`, whose schema the model keeps.
  using Base::fit;

  /// The label of each sample.
  [[nodiscard]] ColumnVector<int> predict(const Samples& samples) const {
    return fitted().predict_labels(samples);
  }
  /// The same for a `Dataset`, whose columns are matched by name to those of training.
  using Base::predict;
  /// The label of one sample.
  [[nodiscard]] int predict_one(const VectorView<Scalar>& x) const {
    return fitted().predict_label(x);
  }

  /// The outputs, a column for each of `classes()`. With two classes it is one column, which is
  /// positive for the larger label.
  [[nodiscard]] RowMatrix<Scalar> decision_function(const Samples& samples) const {
    return fitted().predict(samples);
  }
  /// The same for a `Dataset`.
  using Base::decision_function;
  /// Writes those of one sample.
  void decision_function_one(const VectorView<Scalar>& x, std::span<Scalar> values) const {
    fitted().predict_one(x, values);
  }

  /// The labels in rising order.
  [[nodiscard]] const std::vector<int>& classes() const { return fitted().classes(); }

  /// The options as they were given.
  [[nodiscard]] const Options& options() const { return engine_.options; }
  /// After a fit, the kernel has the parameters chosen.
  [[nodiscard]] const Kernel& kernel() const { return kernel_.only.current(); }
  /// The number of columns that `predict` takes.
  [[nodiscard]] Index feature_count() const { return fitted().layer().inputs - 1; }
  /// A row for each output, with the weight of the constant 1 first.
  [[nodiscard]] RowMatrix<Scalar> weights() const { return fitted().layer().weight_rows(); }
  /// A gain and an offset for each output: 1 and 0 with a linear kernel.
  [[nodiscard]] RowMatrix<Scalar> output_gains() const { return fitted().layer().gain_rows(); }
  /// The mean loss of each epoch, taken as it ran.
  [[nodiscard]] const std::vector<double>& loss_curve() const { return fitted().loss_curve(); }

 private:
  friend detail::Access;
  static constexpr detail::LearningRule rule = detail::LearningRule::perceptron;

  [[nodiscard]] const detail::SingleLayerEngine<Scalar>& fitted() const {
    this->require_fitted();
    return engine_;
  }

  static void parameters(auto& self, auto&& visit) {
    visit("kernel", self.kernel_.only.setting);
    Options::fields(self.engine_.options, visit);
  }
  void parameters_used(auto&& visit) const { visit("kernel", kernel()); }
  [[nodiscard]] extend::SearchSpace search_space(const Samples& samples,
                                                 const MatrixView<double>& targets,
                                                 const SampleWeights& weights) const {
    return kernel_.search_space(engine_, samples, targets, weights);
  }
  void forget() {
    this->forget_fit();
    kernel_.forget();
    engine_.forget();
  }
  void save(const detail::StateWriter& out) const {
    this->save_fit(out);
    kernel_.save(out);
    engine_.save(out);
  }
  void load(const detail::StateReader& in) {
    kernel_.load(in);
    engine_.load(in, kernel_.passes());
    this->load_fit(in);
  }

  detail::SingleLayerKernel<Kernel, Scalar> kernel_;
  detail::SingleLayerEngine<Scalar> engine_{rule};
};

/// Deduces the template arguments.
template <class Kernel>
KernelPerceptron(Kernel, SingleLayerOptions = {}) -> KernelPerceptron<detail::KernelFor<Kernel>>;

}  // namespace kmlp
