#pragma once
#include <kmlp/core/folds.hpp>
#include <kmlp/extend/model_base.hpp>
#include <kmlp/neural/detail/single_layer_engine.hpp>
#include <kmlp/neural/detail/typed_kernels.hpp>
#include <kmlp/neural/single_layer.hpp>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

namespace kmlp {

/// One layer of kernel units with explicit weights, for regression.
///
///     KernelAdaline<Tanh> adaline({.epochs = 50});
///     adaline.fit(X, T);
///     RowMatrix<double> Y = adaline.predict(X);
///
/// It computes y_i = gain_i k(w_i, (1, x)) + offset_i, and learns by w_i += eta (t_i - y_i)
/// dy_i/dw_i. With `Linear` this is the rule of Widrow and Hoff, from w = 0.
/// `detail/single_layer_rules.hpp` has the rule. `is_fitted`, `report` and `schema` are as in every
/// model.
template <class Kernel, class ScalarType = double>
class KernelAdaline : public extend::ModelBase<KernelAdaline<Kernel, ScalarType>> {
  [[no_unique_address]] detail::RequireDifferentiable<ScalarType, Kernel> kernel_check_;
  static_assert(RealScalar<ScalarType>, "kmlp: the scalar type must be float or double");
  using Base = extend::ModelBase<KernelAdaline>;

 public:
  /// The type of the numbers that it gives.
  using Scalar = ScalarType;
  /// What `fit` takes: a row for each sample.
  using Samples = MatrixView<Scalar>;
  /// What the constructors take.
  using Options = SingleLayerOptions;

  /// What it learns.
  static constexpr Task task = Task::regression;
  /// Its name in model files and messages.
  static constexpr std::string_view name = "KernelAdaline";
  /// The option that successive halving shortens in a search.
  static constexpr std::string_view effort_parameter = "epochs";

  /// A kernel that is passed is used as it is. One that is left out, or wrapped in `from_data`,
  /// gets its scale from the data.
  KernelAdaline() = default;
  /// With these options, and any kernel chosen from the data.
  explicit KernelAdaline(const Options& options) : engine_(rule, options) {}
  /// Takes a kernel, or `from_data(kernel)`.
  explicit KernelAdaline(extend::KernelSetting<Kernel> kernel, const Options& options = {})
      : kernel_{{std::move(kernel)}}, engine_(rule, options) {}
  KMLP_ASSIGN_THROUGH_COPY(KernelAdaline, Kernel);

  /// Trains from a new start. Rows of `samples` and `targets` belong together.
  FitReport fit(const Samples& samples, const MatrixView<Scalar>& targets,
                const FitControl& control = {}) {
    return this->finish_fit(kernel_.choose_in(
        [&](const auto& choose) { return engine_.fit(samples, targets, control, choose); }));
  }
  /// The same for the features, targets and weights of a `Dataset`, whose schema the model keeps.
  using Base::fit;

  /// A row of outputs for each sample.
  [[nodiscard]] RowMatrix<Scalar> predict(const Samples& samples) const {
    return fitted().predict(samples);
  }
  /// The same for a `Dataset`, whose columns are matched by name to those of training.
  using Base::predict;
  /// The outputs for one sample.
  [[nodiscard]] ColumnVector<Scalar> predict_one(const VectorView<Scalar>& x) const {
    return fitted().predict_one(x);
  }
  /// Writes them to `outputs`, whose size must be their number.
  void predict_one(const VectorView<Scalar>& x, std::span<Scalar> outputs) const {
    fitted().predict_one(x, outputs);
  }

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
  static constexpr detail::LearningRule rule = detail::LearningRule::adaline;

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
KernelAdaline(Kernel, SingleLayerOptions = {}) -> KernelAdaline<detail::KernelFor<Kernel>>;

}  // namespace kmlp
