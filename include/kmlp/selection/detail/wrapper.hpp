#pragma once
#include <kmlp/core/parameters.hpp>
#include <kmlp/detail/model/one_row.hpp>
#include <kmlp/extend/detail/search_defaults.hpp>
#include <kmlp/extend/model_base.hpp>
#include <kmlp/preprocessing/detail/steps.hpp>
#include <optional>
#include <string_view>
#include <utility>

namespace kmlp::detail {

/// The base of a model that wraps one other. It passes on what the wrapper leaves as it is.
///
/// `Derived` has `fit_wrapped(model, samples, targets, monitor)`, which fits a copy of the model
/// within and returns the report. It may change its own state only when nothing can throw any more.
template <class Derived, Model M, class ScalarType = ModelScalar<M>>
class Wrapper : public extend::ModelBase<Derived> {
  using Base = extend::ModelBase<Derived>;

 public:
  /// The type of the model within.
  using Wrapped = M;
  /// The type of the numbers that it gives.
  using Scalar = ScalarType;
  /// What `fit` takes: a row for each sample.
  using Samples = typename M::Samples;
  /// What the calls for one sample take.
  using OneSample = typename OneOf<Samples>::Type;
  /// What it learns.
  static constexpr Task task = M::task;

  /// Folds and searches treat a wrapper as they would the model within.
  static constexpr bool takes_kernel_matrix = requires { requires M::takes_kernel_matrix; };
  /// The option that successive halving shortens in a search.
  static constexpr std::string_view effort_parameter = effort_parameter_of<M>();

  /// Fits from scratch. If it throws, the model stays as it was.
  FitReport fit(const Samples& samples, const MatrixView<double>& targets,
                const FitControl& control = {}) {
    return fit_all(samples, targets, control, {});
  }

  /// The same on a `Dataset`, with its weights and groups.
  template <class Features = RowMatrix<double>>
  FitReport fit(const BasicDataset<Features>& data, const FitControl& control = {}) try {
    return fit_all(data.features, data.all_targets(), control_for(data, task, control),
                   data.schema);
  } catch (const Error& error) {
    rethrow_with_labels(error, data.schema);
  }

  /// The model within. After a fit, it is fitted on all rows.
  [[nodiscard]] const M& model() const { return model_; }

  /// This and the calls below are those of the model within, where it has them.
  [[nodiscard]] auto decision_function(const Samples& samples) const
    requires requires(const M& m) { m.decision_function(samples); }
  {
    return fitted().decision_function(samples);
  }
  using Base::decision_function;

  /// Writes those of one sample.
  void decision_function_one(const OneSample& x, std::span<Scalar> values) const
    requires requires(const M& m, std::span<ModelScalar<M>> own) {
      m.decision_function_one(x, own);
    }
  {
    write_as<ModelScalar<M>>(
        values, [&](std::span<ModelScalar<M>> own) { fitted().decision_function_one(x, own); });
  }

  /// The prediction for one sample. A wrapper that changes predictions hides both forms.
  [[nodiscard]] auto predict_one(const OneSample& x) const
    requires PredictsOne<M>
  {
    return fitted().predict_one(x);
  }

  /// Writes its outputs to a span that has room for them exactly.
  void predict_one(const OneSample& x, std::span<Scalar> outputs) const
    requires requires(const M& m) { m.predict_one(x, outputs); }
  {
    fitted().predict_one(x, outputs);
  }

  /// The standard deviation of each prediction.
  [[nodiscard]] auto predict_std(const Samples& samples, Noise noise = Noise::excluded) const
    requires requires(const M& m) { m.predict_std(samples, noise); }
  {
    return fitted().predict_std(samples, noise);
  }
  using Base::predict_std;

  /// The same for one sample.
  [[nodiscard]] auto predict_std_one(const OneSample& x, Noise noise = Noise::excluded) const
    requires requires(const M& m) { m.predict_std_one(x, noise); }
  {
    return fitted().predict_std_one(x, noise);
  }

  /// The gradient at one sample: a row for each output.
  [[nodiscard]] auto input_gradient(const VectorView<double>& x) const
    requires Differentiable<M>
  {
    return fitted().input_gradient(x);
  }

  /// Writes the same to `gradient`, without allocating.
  void input_gradient(const VectorView<double>& x, std::span<Scalar> gradient) const
    requires Differentiable<M>
  {
    write_as<double>(gradient, [&](std::span<double> own) { gradient_into(fitted(), x, own); });
  }

  /// The number of columns that it takes.
  [[nodiscard]] Index feature_count() const
    requires requires(const M& m) { m.feature_count(); }
  {
    return fitted().feature_count();
  }

 protected:
  Wrapper() = default;
  explicit Wrapper(M model) : model_(std::move(model)) {}

  [[nodiscard]] const M& fitted() const {
    this->require_fitted();
    return model_;
  }

  void save_wrapped(const StateWriter& out) const {
    this->save_fit(out);
    out("wrapped", model_);
  }

  void load_wrapped(const StateReader& in) {
    in("wrapped", model_);
    this->load_fit(in);
  }

  /// Lists the parameters of the model within, under their own paths.
  static void wrapped_parameters(auto& self, auto&& visit) { visit("", self.model_); }

 private:
  friend Access;

  FitReport fit_all(const Samples& samples, const MatrixView<double>& targets,
                    const FitControl& control, Schema schema) {
    check_training_samples(view_of(samples));
    check_targets(targets, samples.rows());
    const Monitor monitor(control);
    M blank = blank_ ? *blank_ : model_;
    forget_step(blank);
    M model = blank;
    tell_schema(model, schema);
    FitReport report =
        Access::fit_wrapped(static_cast<Derived&>(*this), model, samples, targets, monitor);
    report.seconds = monitor.seconds();
    replace_steps(model_, model);
    blank_.emplace(std::move(blank));
    return this->finish_fit(report, std::move(schema));
  }

  // What parameter lists, folds and searches call, through `Access`.

  void parameters_used(auto&& visit) const { visit_parameters_used(model_, visit); }
  void expect_schema(const Schema& schema) { tell_schema(blank_ ? *blank_ : model_, schema); }

  void forget() {
    this->forget_fit();
    if (blank_) replace_steps(model_, *blank_);
    blank_.reset();
    forget_step(model_);
  }

  [[nodiscard]] extend::SearchSpace search_space(const Samples& samples,
                                                 const MatrixView<double>& targets,
                                                 const SampleWeights& weights) const {
    return search_space_of(model_, samples, targets, weights);
  }

  M model_;
  /// After a fit, the model as it was given. A refit starts from this, and not from the parameters
  /// that a search has set.
  std::optional<M> blank_;
};

}  // namespace kmlp::detail
