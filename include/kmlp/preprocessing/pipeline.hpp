#pragma once
#include <kmlp/core/chain.hpp>
#include <kmlp/core/model.hpp>
#include <kmlp/core/state.hpp>
#include <kmlp/preprocessing/scalers.hpp>
#include <kmlp/preprocessing/target_units.hpp>
#include <optional>
#include <string_view>
#include <type_traits>
#include <utility>

namespace kmlp {

enum class TargetScaling { none, standard };

struct PipelineOptions {
  /// For regression: `standard` trains on standardised targets and predicts in the user's units.
  TargetScaling target_scaling = TargetScaling::none;

  static void fields(auto& self, auto&& visit) { visit("target_scaling", self.target_scaling); }
};

namespace detail {
template <class Samples>
struct OneOf {
  using Type = VectorView<double>;
};
template <class Sample>
struct OneOf<SampleView<Sample>> {
  using Type = Sample;
};
}  // namespace detail

/// A transformer followed by a model, and itself a model: `fit` fits both, so cross-validation
/// refits the transformer in each fold. Nest pipelines for more steps.
template <Transformer Step, Model Final>
class Pipeline : public detail::ModelBase<Pipeline<Step, Final>> {
  using Base = detail::ModelBase<Pipeline>;

 public:
  using Scalar = typename Final::Scalar;
  using Samples = typename Step::Samples;
  using OneSample = typename detail::OneOf<Samples>::Type;
  using Options = PipelineOptions;
  static constexpr Task task = Final::task;
  static constexpr std::string_view name = "Pipeline";
  static constexpr bool shares_work = detail::SharesWork<Final>;

  /// The steps with parameters, from this one on. The last of them is "transformer" in a path, the
  /// one before it "transformer2", and so on.
  static constexpr int tunable_steps = [] {
    int count = detail::HasParameters<Step> ? 1 : 0;
    if constexpr (requires { Final::tunable_steps; }) count += Final::tunable_steps;
    return count;
  }();

  /// With a `StandardScaler` this is `standardized(Final{})`, so that the type of that can stand
  /// for it.
  Pipeline()
    requires std::default_initializable<Step> && std::default_initializable<Final>
      : parts_() {
    if (std::same_as<Step, StandardScaler> && Regressor<Final>)
      options_.target_scaling = TargetScaling::standard;
  }
  Pipeline(Step transformer, Final model, const Options& options = {})
      : parts_{std::move(transformer), std::move(model)}, options_(options) {}

  using Base::decision_function;
  using Base::fit;
  using Base::partial_fit;
  using Base::predict;
  using Base::predict_proba;
  using Base::predict_std;

  FitReport fit(const Samples& samples, const MatrixView<double>& targets,
                const FitControl& control = {})
    requires(detail::has_targets(task))
  {
    return refit(samples, targets, control);
  }

  FitReport fit(const Samples& samples, const FitControl& control = {})
    requires(!detail::has_targets(task))
  {
    return refit(samples, std::span<const double>{}, control);
  }

  /// For steps that all take batches. Each scaler costs one more pass.
  FitReport fit(const BatchSource& source, const FitControl& control = {})
    requires requires(Step& step, Final& last) {
      step.fit(source);
      last.fit(source);
    }
  {
    check_options();
    detail::Stream stream(source, task, control);
    const auto quiet = [&] { return stream.monitor().inner_control({}); };
    Parts parts = parts_;
    const auto features = [](const Dataset& batch) {
      return Dataset{batch.features, {}, batch.weights};
    };
    parts.transformer.fit(stream.mapped(features), quiet());
    const auto targets = [](const Dataset& batch) {
      return Dataset{batch.targets, {}, batch.weights};
    };
    if (scales_targets()) parts.units.scaler.fit(stream.mapped(targets), quiet());
    const auto scaled = [&](const Dataset& batch) {
      return Dataset{parts.transformer.transform(batch.features),
                     parts.units.to_model(batch.targets), batch.weights};
    };
    FitControl last = quiet();
    last.progress = control.progress;
    const FitReport report = parts.model.fit(stream.mapped(scaled), last);
    Schema schema = source.schema();
    parts_ = std::move(parts);
    return this->finish_fit(report, std::move(schema));
  }

  [[nodiscard]] auto predict(const Samples& samples) const {
    return parts_.units.to_user(model().predict(features(samples)));
  }

  [[nodiscard]] auto predict_one(const OneSample& x) const {
    return with_features_of(
        x, [this](const auto& z) { return parts_.units.to_user(model().predict_one(z)); });
  }

  /// For any number of outputs, which `outputs` must have room for exactly.
  void predict_one(const OneSample& x, std::span<Scalar> outputs) const
    requires requires(const Final& m, const ColumnVector<double>& z) { m.predict_one(z, outputs); }
  {
    with_features_of(x, [&](const auto& z) { model().predict_one(z, outputs); });
    parts_.units.to_user(outputs);
  }

  /// One more epoch of a network. The first call fits the scalers on its rows, and they then stay.
  FitReport partial_fit(const Samples& samples, const MatrixView<double>& targets,
                        const FitControl& control = {})
    requires requires(Final& m, const RowMatrix<double>& x) { m.partial_fit(x, x); }
  {
    const auto learn = [&](Parts& parts) {
      return parts.model.partial_fit(parts.transformer.transform(samples),
                                     parts.units.to_model(targets), control);
    };
    if (this->is_fitted()) return this->finish_update(learn(parts_));
    if (samples.rows() == 1)
      throw InvalidData(
          "the first partial_fit of a pipeline fits its scalers, which needs more than one row");
    Parts parts = parts_;
    prepare(parts, samples, targets, control);
    const FitReport report = learn(parts);
    parts_ = std::move(parts);
    return this->finish_fit(report);
  }

  /// One step of a network, after a `fit` or `partial_fit` has fitted the scalers.
  Scalar train_pattern(const OneSample& x, const VectorView<double>& target)
    requires Regressor<Final>
  {
    return with_pattern(x, [&](const auto& z) {
      detail::SmallBuffer<double> buffer;
      return parts_.model.train_pattern(z, parts_.units.to_model(target, buffer));
    });
  }
  template <class Number>
    requires std::is_arithmetic_v<Number>
  Scalar train_pattern(const OneSample& x, Number target) {
    if constexpr (Regressor<Final>) {
      return train_pattern(x, std::span(&target, 1));
    } else {
      return with_pattern(x, [&](const auto& z) { return parts_.model.train_pattern(z, target); });
    }
  }

  void declare_classes(const VectorView<double>& labels)
    requires requires(Final& m) { m.declare_classes(labels); }
  {
    parts_.model.declare_classes(labels);
  }

  /// A pipeline that ends in a transformer is itself one.
  [[nodiscard]] auto transform(const Samples& samples) const
    requires(task == Task::transformation)
  {
    return predict(samples);
  }

  /// The scalers stay as they were fitted.
  void add_points(const Samples& samples, const MatrixView<double>& targets,
                  const SampleWeights& weights = {})
    requires requires(Final& m, const RowMatrix<double>& x) { m.add_points(x, x); }
  {
    const auto transformed = features(samples);
    parts_.model.add_points(transformed, parts_.units.to_model(targets), weights);
    this->finish_update(model().report());
  }

  /// These three are those of a Gaussian process, in the targets' own units.
  [[nodiscard]] auto predict_std(const Samples& samples, Noise noise = Noise::excluded) const
    requires requires(const Final& m, const RowMatrix<double>& x) { m.predict_std(x); }
  {
    return parts_.units.spread_to_user(model().predict_std(features(samples), noise), 1);
  }

  [[nodiscard]] auto predict_covariance(const Samples& samples) const
    requires requires(const Final& m, const RowMatrix<double>& x) { m.predict_covariance(x); }
  {
    return parts_.units.spread_to_user(model().predict_covariance(features(samples)), 2);
  }

  [[nodiscard]] auto sample(const Samples& samples, Index count = 1, std::uint64_t seed = 0) const
    requires requires(const Final& m, const RowMatrix<double>& x) { m.sample(x); }
  {
    return parts_.units.to_user(model().sample(features(samples), count, seed));
  }

  [[nodiscard]] auto decision_function(const Samples& samples) const
    requires requires(const Final& m, const RowMatrix<double>& x) { m.decision_function(x); }
  {
    return model().decision_function(features(samples));
  }

  [[nodiscard]] auto predict_proba(const Samples& samples) const
    requires requires(const Final& m, const RowMatrix<double>& x) { m.predict_proba(x); }
  {
    return model().predict_proba(features(samples));
  }

  [[nodiscard]] const std::vector<int>& classes() const
    requires Classifier<Final>
  {
    return model().classes();
  }

  [[nodiscard]] bool has_probabilities() const
    requires requires(const Final& m) { m.has_probabilities(); }
  {
    return model().has_probabilities();
  }

  /// The number of columns that `predict` takes.
  [[nodiscard]] Index feature_count() const
    requires requires(const Step& step) { step.feature_count(); }
  {
    return transformer().feature_count();
  }

  [[nodiscard]] const Options& options() const { return options_; }
  [[nodiscard]] const Step& transformer() const { return parts_.transformer; }
  /// The last step, which works in scaled units.
  [[nodiscard]] const Final& model() const { return parts_.model; }
  /// That of the last step, for scaled features.
  [[nodiscard]] const auto& kernel() const
    requires requires(const Final& m) { m.kernel(); }
  {
    return model().kernel();
  }

  /// Fitted only with `TargetScaling::standard`.
  [[nodiscard]] const StandardScaler& target_scaler() const { return parts_.units.scaler; }

 private:
  struct Parts {
    Step transformer;
    Final model;
    detail::TargetUnits units{};
  };

  [[nodiscard]] bool scales_targets() const {
    return options_.target_scaling == TargetScaling::standard;
  }

  friend detail::Access;

  [[nodiscard]] static std::string step_path() {
    return tunable_steps > 1 ? detail::concat("transformer", tunable_steps) : "transformer";
  }

  static void parameters(auto& self, auto&& visit) {
    visit(step_path(), self.parts_.transformer);
    visit("", self.parts_.model);
  }

  void parameters_used(auto&& visit) const {
    const auto in_transformer = [&](std::string_view path, const auto& part) {
      visit(detail::join_path(step_path(), path), part);
    };
    if constexpr (requires { detail::Access::parameters_used(transformer(), in_transformer); })
      detail::Access::parameters_used(transformer(), in_transformer);
    if constexpr (requires { detail::Access::parameters_used(model(), visit); })
      detail::Access::parameters_used(model(), visit);
  }

  void forget() {
    this->forget_fit();
    if constexpr (requires { detail::Access::forget(parts_.transformer); })
      detail::Access::forget(parts_.transformer);
    if constexpr (requires { detail::Access::forget(parts_.model); })
      detail::Access::forget(parts_.model);
  }

  void save(const detail::StateWriter& out) const {
    this->save_fit(out);
    out("task", task);
    out("options", options_);
    out("transformer", transformer());
    out("final", model());
    if (scales_targets()) out("target_scaler", target_scaler());
  }

  void load(const detail::StateReader& in) {
    in("options", options_);
    in("transformer", parts_.transformer);
    in("final", parts_.model);
    in.require(in.get<Task>("task") == task, "has the wrong task");
    if (scales_targets()) in("target_scaler", parts_.units.scaler);
    in.require(!scales_targets() || task == Task::regression, "scales the targets of no regressor");
    this->load_fit(in);
  }

  void check_options() const {
    if (scales_targets() && task != Task::regression)
      throw InvalidParameter("target_scaling applies to regression models only");
  }

  /// Fits all but the model.
  void prepare(Parts& parts, const Samples& samples, const MatrixView<double>& targets,
               const FitControl& control) const {
    check_options();
    FitControl quiet = control;  // progress is the last step's
    quiet.progress = nullptr;
    if constexpr (requires { parts.transformer.fit(samples, control); }) {
      parts.transformer.fit(samples, quiet);
    } else {
      parts.transformer.fit(samples, targets.matrix(), quiet);
    }
    if (!scales_targets()) return;
    detail::check_targets(targets, samples.rows());
    parts.units.scaler.fit(targets, control);
  }

  [[nodiscard]] detail::SearchScales scales(const Samples& samples,
                                            const MatrixView<double>& targets,
                                            const SampleWeights& weights) const {
    Parts parts = parts_;
    prepare(parts, samples, targets, {weights});
    detail::SearchScales all = detail::scales_of(model(), parts.transformer.transform(samples),
                                                 parts.units.to_model(targets), weights);
    if constexpr (Model<Step>) {
      for (const auto& [path, value] :
           detail::scales_of(parts_.transformer, samples, targets, weights).kernel)
        all.kernel[detail::join_path(step_path(), path)] = value;
    }
    return all;
  }

  /// The transformer is fitted once for the whole chain, on the fold's training rows.
  static void run_chain(const std::vector<Pipeline>& pipelines, const Samples& samples,
                        const MatrixView<double>& targets, const detail::Chain& chain) {
    Pipeline first = pipelines[0];
    const std::vector<Index>& rows = chain.fold.train;
    first.prepare(first.parts_, detail::take_rows(samples, rows), detail::take_rows(targets, rows),
                  chain.monitor.inner_control(chain.weights.subset(rows)));
    std::vector<Final> models;
    models.reserve(pipelines.size());
    for (const Pipeline& pipeline : pipelines) models.push_back(pipeline.model());
    detail::Chain inner = chain;
    inner.shelf = nullptr;
    inner.take = [&](Index i, const FitReport& report, RowMatrix<double> predicted) {
      chain.take(i, report, first.parts_.units.to_user(std::move(predicted)));
    };
    detail::run_chain(models, first.transformer().transform(samples),
                      first.parts_.units.to_model(targets), inner);
  }

  FitReport refit(const Samples& samples, const MatrixView<double>& targets,
                  const FitControl& control) {
    Parts parts = parts_;
    prepare(parts, samples, targets, control);
    const FitReport report = detail::fit_any(parts.model, parts.transformer.transform(samples),
                                             parts.units.to_model(targets), control);
    parts_ = std::move(parts);
    return this->finish_fit(report);
  }

  [[nodiscard]] auto features(const Samples& samples) const {
    this->require_fitted();
    return transformer().transform(samples);
  }

  /// Calls `action` with one sample, transformed. Scalers do that without allocating.
  auto with_features_of(const OneSample& x, const auto& action) const {
    this->require_fitted();
    [[maybe_unused]] detail::SmallBuffer<double> buffer;
    if constexpr (requires { transformer().transform_one(x, buffer); }) {
      return action(transformer().transform_one(x, buffer));
    } else if constexpr (requires { transformer().transform_one(x); }) {
      return action(transformer().transform_one(x));
    } else if constexpr (requires { x.vector(); }) {
      return action(features(x.vector().transpose()));
    } else {
      return action(features(std::span(&x, 1)));
    }
  }

  Scalar with_pattern(const OneSample& x, const auto& learn) const {
    if (!this->is_fitted())
      throw NotFitted("the pipeline's scalers are not fitted; call partial_fit on the first rows");
    return with_features_of(x, learn);
  }

  Parts parts_;
  Options options_;
};

/// `model` behind a `StandardScaler`. A regression model also gets its targets standardised.
template <Model Final>
[[nodiscard]] Pipeline<StandardScaler, Final> standardized(Final model) {
  return {StandardScaler{},
          std::move(model),
          {.target_scaling = Regressor<Final> ? TargetScaling::standard : TargetScaling::none}};
}

}  // namespace kmlp
