#pragma once
#include <array>
#include <kmlp/core/model.hpp>
#include <kmlp/decomposition/detail/cca_trainer.hpp>
#include <kmlp/detail/gram/expansion.hpp>
#include <kmlp/detail/gram/kernel_gram.hpp>
#include <kmlp/extend/model_base.hpp>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

namespace kmlp {

/// What takes the place of K^2 in the constraint on each view.
enum class CCARegularization {
  ridge,    ///< K^2 + kappa K (Hardoon, Szedmak and Shawe-Taylor, 2004).
  squared,  ///< (K + kappa I)^2 (Bach and Jordan, 2002, whose n kappa / 2 is this kappa).
};
/// The names of the values, in their order.
[[nodiscard]] constexpr auto enumerator_names(CCARegularization /*any*/) {
  return std::array{"ridge", "squared"};
}

/// The options of `KernelCCA`.
struct KernelCCAOptions {
  int components = 2;  ///< At most so many pairs.
  double kappa = 1;    ///< Without it, flexible kernels correlate any two views perfectly.
  CCARegularization regularization = CCARegularization::ridge;  ///< The form of the penalty.
  int threads = 0;                                              ///< 0 means all cores.

  /// Throws `InvalidParameter` for a value out of range.
  void validate() const {
    require_at_least("components", components, 1);
    require_at_least("kappa", kappa, 0);
    require_at_least("threads", threads, 0);
  }

  /// Lists the members by name, for files and searches.
  static void fields(auto& self, auto&& visit) {
    visit("components", self.components);
    visit("kappa", self.kappa);
    visit("regularization", self.regularization);
    visit("threads", self.threads);
  }
};

/// Kernel canonical correlation analysis: pairs of functions, one of each of two views of the same
/// samples, whose values correlate most. Their training values have the mean 0 and the mean
/// square 1.
///
///     KernelCCA cca(RBF{.gamma = 0.5}, Linear{}, {.components = 2});
///     cca.fit(X, T);
///     RowMatrix<double> u = cca.transform(X);
///     RowMatrix<double> v = cca.transform_second(T);
///
/// In a `Dataset` or a `Pipeline`, its second view is the targets. `standardized(cca)` scales both.
template <class Kernel, class SecondKernel = Kernel, class ScalarType = double>
class KernelCCA : public extend::ModelBase<KernelCCA<Kernel, SecondKernel, ScalarType>> {
  using First = detail::KernelExpansion<Kernel, ScalarType>;
  using Second = detail::KernelExpansion<SecondKernel, ScalarType>;
  using Base = extend::ModelBase<KernelCCA>;
  using Trainer = detail::CcaTrainer<ScalarType>;

 public:
  /// The type of the numbers that it gives.
  using Scalar = ScalarType;
  /// What the constructors take.
  using Options = KernelCCAOptions;
  /// What `fit` takes: a row for each sample.
  using Samples = typename First::Samples;
  /// What `fit` takes as the second view.
  using SecondSamples = typename Second::Samples;
  /// What it learns.
  static constexpr Task task = Task::correlation;
  /// Its name in model files and messages.
  static constexpr std::string_view name = "KernelCCA";

  /// Without kernels, each fit chooses their scales from the data.
  KernelCCA() = default;
  /// With these options, and any kernel chosen from the data.
  explicit KernelCCA(const Options& options) : options_(options) {}
  /// The same kernel for both views.
  explicit KernelCCA(extend::KernelSetting<Kernel> kernel, const Options& options = {})
    requires std::same_as<Kernel, SecondKernel>
      : setting_(kernel), second_setting_(std::move(kernel)), options_(options) {}
  /// A kernel for each view.
  KernelCCA(extend::KernelSetting<Kernel> kernel, extend::KernelSetting<SecondKernel> second_kernel,
            const Options& options = {})
      : setting_(std::move(kernel)), second_setting_(std::move(second_kernel)), options_(options) {}
  KMLP_ASSIGN_THROUGH_COPY(KernelCCA, Kernel, SecondKernel);

  /// These also take a `Dataset`.
  using Base::fit;
  using Base::predict;
  using Base::transform;

  /// Row i of both views is the same sample. There is no partial result, so cancellation or the
  /// time limit throws `Interrupted`.
  FitReport fit(const Samples& samples, const SecondSamples& second,
                const FitControl& control = {}) {
    const detail::Monitor monitor(control);
    const SampleWeights& weights = control.sample_weights;
    options_.validate();
    Trainer::check_views(samples, detail::sample_kind<Kernel>, second,
                         detail::sample_kind<SecondKernel>);
    weights.validate(samples.rows());

    const Kernel x_kernel = detail::resolve_on(setting_, samples, weights);
    const SecondKernel y_kernel = detail::resolve_on(second_setting_, second, weights);
    const detail::KernelGram<Scalar> x_gram(detail::make_block_kernel<Scalar>(x_kernel), samples);
    const detail::KernelGram<Scalar> y_gram(detail::make_block_kernel<Scalar>(y_kernel), second);
    detail::CcaFit fit = Trainer::train(options_, x_gram, y_gram, weights, monitor);

    First x(x_kernel, x_gram.landmarks(fit.first.rows), fit.first);
    Second y(y_kernel, y_gram.landmarks(fit.second.rows), fit.second);
    views_.emplace(std::move(x), std::move(y));
    correlations_ = std::move(fit.correlations);
    return this->finish_fit(
        {.iterations = 1, .objective = -correlations_[0], .seconds = monitor.seconds()});
  }

  /// The values of the first view's functions: a row for each sample, and a column for each pair.
  [[nodiscard]] RowMatrix<Scalar> transform(const Samples& samples) const {
    return views().first.values(samples, options_.threads);
  }

  /// The same for one sample.
  [[nodiscard]] ColumnVector<Scalar> transform_one(const typename First::OneSample& x) const {
    ColumnVector<Scalar> components(component_count());
    transform_one(x, detail::span_of(components));
    return components;
  }
  /// Writes it to `components`, without allocating.
  void transform_one(const typename First::OneSample& x, std::span<Scalar> components) const {
    views().first.outputs_of_one(x, components);
  }

  /// The number of columns that `transform` gives.
  [[nodiscard]] Index component_count() const { return views().first.outputs(); }

  /// `transform`, by the name that a pipeline or an `AnyModel` calls.
  [[nodiscard]] RowMatrix<Scalar> predict(const Samples& samples) const {
    return transform(samples);
  }

  /// Writes the same for one sample to `components`, without allocating.
  void predict_one(const typename First::OneSample& x, std::span<Scalar> components) const {
    transform_one(x, components);
  }

  /// `transform` for the second view.
  [[nodiscard]] RowMatrix<Scalar> transform_second(const SecondSamples& samples) const {
    return views().second.values(samples, options_.threads);
  }

  /// The gradient of `transform` at one sample: a row for each pair, and a column for each feature.
  [[nodiscard]] RowMatrix<Scalar> input_gradient(const VectorView<Scalar>& x) const
    requires detail::HasInputGradient<Kernel, Scalar>
  {
    return views().first.input_gradient(x);
  }
  /// Writes the same to `gradient`, row by row, without allocating.
  void input_gradient(const VectorView<Scalar>& x, std::span<Scalar> gradient) const
    requires detail::HasInputGradient<Kernel, Scalar>
  {
    views().first.input_gradient(x, gradient);
  }

  /// The regularised correlation of each pair, falling. Pairs with none are dropped.
  [[nodiscard]] const std::vector<double>& correlations() const {
    this->require_fitted();
    return correlations_;
  }

  /// The number of columns in the first view.
  [[nodiscard]] Index feature_count() const
    requires(!detail::OnObjects<Kernel>)
  {
    return views().first.landmarks().features();
  }

  /// The options as they were given.
  [[nodiscard]] const Options& options() const { return options_; }

  /// After a fit, these two have the parameters that were chosen.
  [[nodiscard]] const Kernel& kernel() const {
    return views_ ? views_->first.kernel() : setting_.given();
  }
  /// That of the second view.
  [[nodiscard]] const SecondKernel& second_kernel() const {
    return views_ ? views_->second.kernel() : second_setting_.given();
  }

 private:
  friend detail::Access;

  [[nodiscard]] const std::pair<First, Second>& views() const {
    this->require_fitted();
    return *views_;
  }

  static void parameters(auto& self, auto&& visit) {
    visit("kernel", self.setting_);
    visit("second_kernel", self.second_setting_);
    Options::fields(self.options_, visit);
  }

  void parameters_used(auto&& visit) const {
    visit("kernel", kernel());
    visit("second_kernel", second_kernel());
  }

  void forget() {
    this->forget_fit();
    views_.reset();
  }

  void save(const detail::StateWriter& out) const {
    this->save_fit(out);
    out("scalar", detail::scalar_name<Scalar>);
    out("options", options_);
    out("setting", setting_);
    out("second_setting", second_setting_);
    out("correlations", correlations_);
    views().first.save(out.at("first"));
    views().second.save(out.at("second"));
  }

  void load(const detail::StateReader& in) {
    in.expect("scalar", detail::scalar_name<Scalar>);
    in("options", options_);
    options_.validate();
    views_.emplace(First::load(in.at("first"), setting_.given()),
                   Second::load(in.at("second"), second_setting_.given()));
    in("setting", setting_);
    in("second_setting", second_setting_);
    in("correlations", correlations_);
    in.require(views_->first.outputs() == std::ssize(correlations_) &&
                   views_->second.outputs() == std::ssize(correlations_),
               "has parts that do not fit together");
    this->load_fit(in);
  }

  extend::KernelSetting<Kernel> setting_;
  extend::KernelSetting<SecondKernel> second_setting_;
  Options options_;
  std::optional<std::pair<First, Second>> views_;
  std::vector<double> correlations_;
};

/// Deduces the template arguments.
template <class Kernel>
KernelCCA(Kernel, KernelCCAOptions = {}) -> KernelCCA<detail::KernelFor<Kernel>>;
/// Deduces the template arguments.
template <class Kernel, class SecondKernel>
KernelCCA(Kernel, SecondKernel, KernelCCAOptions = {})
    -> KernelCCA<detail::KernelFor<Kernel>, detail::KernelFor<SecondKernel>>;

}  // namespace kmlp

#ifndef KMLP_COMPILED
#include <kmlp/decomposition/detail/cca_trainer.ipp>
#endif
