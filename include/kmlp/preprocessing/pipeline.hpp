#pragma once
#include <kmlp/core/model.hpp>
#include <kmlp/detail/model/one_row.hpp>
#include <kmlp/extend/detail/search_defaults.hpp>
#include <kmlp/extend/model_base.hpp>
#include <kmlp/preprocessing/detail/pipeline_engine.hpp>
#include <kmlp/preprocessing/detail/steps.hpp>
#include <kmlp/preprocessing/scalers.hpp>
#include <kmlp/preprocessing/target_scaling.hpp>
#include <optional>
#include <span>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

namespace kmlp {

/// The options of `Pipeline`.
struct PipelineOptions {
  TargetScaling target_scaling = TargetScaling::none;  ///< For regression, or a CCA's second view.

  /// Lists the members by name, for files and searches.
  static void fields(auto& self, auto&& visit) { visit("target_scaling", self.target_scaling); }
};

/// A transformer followed by a model, and itself a model: `fit` fits both, so cross-validation
/// refits the transformer in each fold. Nest pipelines for more steps.
///
///     Pipeline model(MinMaxScaler{}, SVC<RBF>({.c = 10}));
///     model.fit(X, labels);
///     ColumnVector<int> predicted = model.predict(X_new);
///
/// The last step is any `Model` with `fit(X, y, control)` and `predict(X)`. The other calls exist
/// where that step has them. All take and give values in the user's units.
template <Transformer Step, Model Final>
class Pipeline : public extend::ModelBase<Pipeline<Step, Final>> {
  using Base = extend::ModelBase<Pipeline>;

 public:
  using Scalar = detail::ModelScalar<Final>;  ///< That of the last step, or else `double`.
  /// What `fit` takes: a row for each sample.
  using Samples = typename Step::Samples;
  /// What the calls for one sample take.
  using OneSample = typename detail::OneOf<Samples>::Type;
  /// What the constructors take.
  using Options = PipelineOptions;
  /// What it learns.
  static constexpr Task task = Final::task;
  /// Its name in model files and messages.
  static constexpr std::string_view name = "Pipeline";

  /// A search treats a pipeline as it would the last step.
  static constexpr bool shares_work = detail::SharesWork<Final>;
  /// The option that successive halving shortens in a search.
  static constexpr std::string_view effort_parameter = detail::effort_parameter_of<Final>();
  /// The option along which a search starts each fit from the one before.
  static constexpr std::string_view warm_start_parameter = detail::warm_start_parameter_of<Final>();

  /// The steps with parameters, from this one on. The last of them is "transformer" in a path, the
  /// one before it "transformer2", and so on.
  static constexpr int tunable_steps = detail::count_tunable_steps<Step, Final>();

  /// With a `StandardScaler` this equals `standardized(Final{})`.
  Pipeline()
    requires std::default_initializable<Step> && std::default_initializable<Final>
      : parts_() {
    if (std::same_as<Step, StandardScaler>)
      options_.target_scaling = detail::usual_target_scaling(task);
  }
  /// Takes the two unfitted steps.
  Pipeline(Step transformer, Final model, const Options& options = {})
      : parts_{std::move(transformer), std::move(model)}, options_(options) {}
  KMLP_ASSIGN_THROUGH_COPY(Pipeline, Step, Final);

  /// These also take a `Dataset`, whose columns are matched by name.
  using Base::decision_function;
  using Base::predict;
  using Base::predict_interval;
  using Base::predict_proba;
  using Base::predict_std;

  /// Fits the transformer, and then the model on its output. If either throws, the pipeline stays
  /// as it was.
  FitReport fit(const Samples& samples, const MatrixView<double>& targets,
                const FitControl& control = {})
    requires(detail::has_targets(task))
  {
    return fit_all(samples, targets, control);
  }

  /// The same, for a task without targets.
  FitReport fit(const Samples& samples, const FitControl& control = {})
    requires(!detail::has_targets(task))
  {
    return fit_all(samples, std::span<const double>{}, control);
  }

  /// The same on a `Dataset`. The pipeline keeps its schema, and scalers leave the one-hot columns
  /// as they are.
  template <class Features = RowMatrix<double>>
  FitReport fit(const BasicDataset<Features>& data, const FitControl& control = {}) try {
    return fit_all(data.features, data.all_targets(), detail::control_for(data, task, control),
                   data.schema);
  } catch (const Error& error) {
    detail::rethrow_with_labels(error, data.schema);
  }

  /// The same, for steps that all take batches. Each scaler costs one more pass.
  FitReport fit(const BatchSource& source, const FitControl& control = {})
    requires requires(Step& step, Final& last) {
      step.fit(source);
      last.fit(source);
    }
  {
    try {
      return fit_batches(source, control);
    } catch (const Error& error) {
      detail::rethrow_with_labels(error, source.schema());
    }
  }

  /// One more epoch of a network. The first call fits the scalers on its rows, and they then stay.
  FitReport partial_fit(const Samples& samples, const MatrixView<double>& targets,
                        const FitControl& control = {})
    requires requires(Final& m, const RowMatrix<double>& x) { m.partial_fit(x, x); }
  {
    return fit_one_epoch(samples, targets, control);
  }

  /// The same on a `Dataset`. The first call keeps its schema, and later ones are matched to that.
  FitReport partial_fit(const Dataset& data, const FitControl& control = {})
    requires requires(Final& m, const RowMatrix<double>& x) { m.partial_fit(x, x); }
  {
    if (this->is_fitted()) return Base::partial_fit(data, control);
    try {
      return fit_one_epoch(data.features, data.all_targets(),
                           detail::control_for(data, task, control), data.schema);
    } catch (const Error& error) {
      detail::rethrow_with_labels(error, data.schema);
    }
  }

  /// One step of a network, after a `fit` or `partial_fit` has fitted the scalers.
  Scalar train_pattern(const OneSample& x, const VectorView<double>& target)
    requires Regressor<Final>
  {
    detail::check_ready_for_patterns(this->is_fitted());
    return with_features_of(x, [&](const auto& z) {
      detail::SmallBuffer<double> buffer;
      return parts_.model.train_pattern(z, parts_.units.to_model(target, buffer));
    });
  }

  /// The same, for one target or a label.
  template <class Number>
    requires std::is_arithmetic_v<Number>
  Scalar train_pattern(const OneSample& x, Number target) {
    if constexpr (Regressor<Final>) {
      return train_pattern(x, std::span(&target, 1));
    } else {
      detail::check_ready_for_patterns(this->is_fitted());
      return with_features_of(x,
                              [&](const auto& z) { return parts_.model.train_pattern(z, target); });
    }
  }

  /// Tells a network all labels before its first `partial_fit`.
  void declare_classes(const VectorView<double>& labels)
    requires requires(Final& m) { m.declare_classes(labels); }
  {
    parts_.model.declare_classes(labels);
  }

  /// Gives a Gaussian process more rows. The scalers stay as they were fitted.
  void add_points(const Samples& samples, const MatrixView<double>& targets,
                  const SampleWeights& weights = {})
    requires requires(Final& m, const RowMatrix<double>& x) { m.add_points(x, x); }
  {
    const auto transformed = features(samples);
    parts_.model.add_points(transformed, parts_.units.to_model(targets, weights), weights);
    this->finish_update(model().report());
  }

  /// The same for one row.
  void add_point(const OneSample& x, double target, double weight = 1)
    requires requires(Final& m, const ColumnVector<double>& z) { m.add_point(z, target); }
  {
    with_features_of(x, [&](const auto& z) {
      detail::SmallBuffer<double> buffer;
      const double scaled = weight == 0 ? 0 : parts_.units.to_model({target}, buffer)[0];
      parts_.model.add_point(z, scaled, weight);
    });
    this->finish_update(model().report());
  }

  /// Has a Gaussian process learn its parameters again. The scalers stay as they were fitted.
  FitReport relearn(const FitControl& control = {})
    requires requires(Final& m) { m.relearn(); }
  {
    return this->finish_update(parts_.model.relearn(control));
  }

  /// The number of rows that a Gaussian process holds.
  [[nodiscard]] Index row_count() const
    requires requires(const Final& m) { m.row_count(); }
  {
    return model().row_count();
  }

  /// The last step's predictions, in its type.
  [[nodiscard]] auto predict(const Samples& samples) const {
    return parts_.units.to_user(model().predict(features(samples)));
  }

  /// The same for one sample.
  [[nodiscard]] auto predict_one(const OneSample& x) const
    requires detail::PredictsOne<Final>
  {
    return with_features_of(
        x, [this](const auto& z) { return parts_.units.to_user(model().predict_one(z)); });
  }

  /// The same for any number of outputs, which `outputs` must have room for exactly.
  void predict_one(const OneSample& x, std::span<Scalar> outputs) const
    requires requires(const Final& m, const ColumnVector<double>& z) { m.predict_one(z, outputs); }
  {
    with_features_of(x, [&](const auto& z) { model().predict_one(z, outputs); });
    parts_.units.to_user(outputs);
  }

  /// The last step's `input_gradient`, in the user's units of both the features and the targets.
  [[nodiscard]] RowMatrix<Scalar> input_gradient(const VectorView<double>& x) const
    requires detail::Differentiable<Final> && detail::PassesGradients<Step>
  {
    RowMatrix<double> by_z = with_features_of(
        x, [this](const auto& z) { return detail::copy_of(model().input_gradient(z)); });
    RowMatrix<Scalar> gradient(by_z.rows(), x.size());
    gradient_to_user(detail::span_of(by_z), x, detail::span_of(gradient));
    return gradient;
  }

  /// Writes the same to `gradient`, row by row, without allocating.
  void input_gradient(const VectorView<double>& x, std::span<Scalar> gradient) const
    requires detail::Differentiable<Final> && detail::PassesGradients<Step>
  {
    with_features_of(x, [&](const auto& z) {
      detail::SmallBuffer<double> buffer;
      const std::span<double> by_z =
          buffer.span(detail::gradient_rows(std::ssize(gradient), x.size()) * std::ssize(z));
      detail::gradient_into(model(), z, by_z);
      gradient_to_user(by_z, x, gradient);
    });
  }

  /// The gradient of a Gaussian process's `predict_std` at one sample, as one row.
  [[nodiscard]] RowMatrix<Scalar> std_gradient(const VectorView<double>& x,
                                               Noise noise = Noise::excluded) const
    requires requires(const Final& m) { m.std_gradient(x); } && detail::PassesGradients<Step>
  {
    RowMatrix<Scalar> gradient(1, x.size());
    std_gradient(x, detail::span_of(gradient), noise);
    return gradient;
  }

  /// Writes the same to `gradient`, without allocating.
  void std_gradient(const VectorView<double>& x, std::span<Scalar> gradient,
                    Noise noise = Noise::excluded) const
    requires requires(const Final& m) { m.std_gradient(x); } && detail::PassesGradients<Step>
  {
    detail::check_gradient_room(std::ssize(gradient), 1, x.size());
    with_features_of(x, [&](const auto& z) {
      detail::SmallBuffer<double> buffer;
      const std::span<double> by_z = buffer.span(std::ssize(z));
      detail::write_as<Scalar>(by_z,
                               [&](std::span<Scalar> own) { model().std_gradient(z, own, noise); });
      // The deviation is u s, for the targets' unit u and the last step's deviation s.
      double y = 0;
      if (log_shift()) detail::predict_into(*this, x, {&y, 1});
      for (double& slope : by_z) slope = parts_.units.deviation_to_user(slope, y);
      if (log_shift()) {
        // Here it is u s (y + shift), so its derivative gains the term u s dy.
        detail::SmallBuffer<double> of_mean;
        const std::span<double> dy = of_mean.span(std::ssize(z));
        detail::gradient_into(model(), z, dy);
        parts_.units.gradient_to_user(dy, {&y, 1});
        const double u_s = target_scaler().columns()[0].unit * model().predict_std_one(z, noise);
        for (std::size_t j = 0; j < dy.size(); ++j) by_z[j] += u_s * dy[j];
      }
      chain_through_transformer(by_z, x, gradient);
    });
  }

  /// A pipeline that ends in a transformer is itself one.
  [[nodiscard]] auto transform(const Samples& samples) const
    requires(task == Task::transformation || task == Task::correlation)
  {
    return predict(samples);
  }

  /// Writes the same for one sample to `components`, without allocating.
  void transform_one(const OneSample& x, std::span<Scalar> components) const
    requires requires(const Final& m) { m.component_count(); } && (!Classifier<Final>)
  {
    predict_one(x, components);
  }

  /// The number of columns that `transform` gives.
  [[nodiscard]] Index component_count() const
    requires requires(const Final& m) { m.component_count(); } && (!Classifier<Final>)
  {
    return model().component_count();
  }

  /// That of a `KernelCCA`, for its second view.
  [[nodiscard]] auto transform_second(const MatrixView<double>& second) const
    requires requires(const Final& m, const RowMatrix<double>& y) { m.transform_second(y); }
  {
    this->require_fitted();
    return model().transform_second(parts_.units.to_model(second));
  }

  /// Those of a `KernelPCA` behind a scaler, with the samples in the user's units.
  [[nodiscard]] auto pre_images(const MatrixView<double>& projections) const
    requires detail::IsScaler<Step> && requires(const Final& m) { m.pre_images(projections); }
  {
    auto found = model().pre_images(projections);
    using Found = typename decltype(found.samples)::Scalar;
    found.samples =
        detail::converted<Found>(transformer().inverse_transform(detail::copy_of(found.samples)));
    return found;
  }

  /// The standard deviation of each prediction of a Gaussian process. Of logarithmic targets, this
  /// and the covariance are right to first order.
  [[nodiscard]] auto predict_std(const Samples& samples, Noise noise = Noise::excluded) const
    requires requires(const Final& m, const RowMatrix<double>& x) { m.predict_std(x); }
  {
    auto result = parts_.units.spread_to_user(model().predict_std(features(samples), noise), 1);
    if (log_shift()) parts_.units.undo_logarithm(result, detail::copy_of(predict(samples)));
    return result;
  }

  /// The same for one sample.
  [[nodiscard]] Scalar predict_std_one(const OneSample& x, Noise noise = Noise::excluded) const
    requires requires(const Final& m, const ColumnVector<double>& z) { m.predict_std_one(z); }
  {
    const double deviation =
        with_features_of(x, [&](const auto& z) { return model().predict_std_one(z, noise); });
    double predicted = 0;
    if (log_shift()) detail::predict_into(*this, x, {&predicted, 1});
    return static_cast<Scalar>(parts_.units.deviation_to_user(deviation, predicted));
  }

  /// The covariance matrix of its predictions.
  [[nodiscard]] auto predict_covariance(const Samples& samples) const
    requires requires(const Final& m, const RowMatrix<double>& x) { m.predict_covariance(x); }
  {
    auto result = parts_.units.spread_to_user(model().predict_covariance(features(samples)), 2);
    if (!log_shift()) return result;
    const RowMatrix<double> predicted = detail::copy_of(predict(samples));
    parts_.units.undo_logarithm(result, predicted, /*also_columns*/ true);
    return result;
  }

  /// The lower and the upper end for each sample, if `has_intervals()`.
  [[nodiscard]] RowMatrix<double> predict_interval(const Samples& samples) const
    requires requires(const Final& m, const RowMatrix<double>& x) { m.predict_interval(x); }
  {
    return parts_.units.to_user(model().predict_interval(features(samples)));
  }

  /// Writes the two ends for one sample.
  void predict_interval_one(const OneSample& x, std::span<double> ends) const
    requires requires(const Final& m, const ColumnVector<double>& z) {
      m.predict_interval_one(z, ends);
    }
  {
    with_features_of(x, [&](const auto& z) { model().predict_interval_one(z, ends); });
    parts_.units.to_user(ends);
  }

  /// Whether `predict_interval` can be called.
  [[nodiscard]] bool has_intervals() const
    requires requires(const Final& m) { m.has_intervals(); }
  {
    return model().has_intervals();
  }

  /// `count` functions drawn from its posterior.
  [[nodiscard]] auto sample(const Samples& samples, Index count = 1, std::uint64_t seed = 0) const
    requires requires(const Final& m, const RowMatrix<double>& x) { m.sample(x); }
  {
    return parts_.units.to_user(model().sample(features(samples), count, seed));
  }

  /// The values from which a classifier takes its labels.
  [[nodiscard]] auto decision_function(const Samples& samples) const
    requires requires(const Final& m, const RowMatrix<double>& x) { m.decision_function(x); }
  {
    return model().decision_function(features(samples));
  }

  /// Writes those of one sample.
  void decision_function_one(const OneSample& x, std::span<Scalar> values) const
    requires requires(const Final& m, const ColumnVector<double>& z) {
      m.decision_function_one(z, values);
    }
  {
    with_features_of(x, [&](const auto& z) { model().decision_function_one(z, values); });
  }

  /// A column of probabilities for each class, if `has_probabilities()`.
  [[nodiscard]] auto predict_proba(const Samples& samples) const
    requires requires(const Final& m, const RowMatrix<double>& x) { m.predict_proba(x); }
  {
    return model().predict_proba(features(samples));
  }

  /// Writes those of one sample.
  void predict_proba_one(const OneSample& x, std::span<Scalar> probabilities) const
    requires requires(const Final& m, const ColumnVector<double>& z) {
      m.predict_proba_one(z, probabilities);
    }
  {
    with_features_of(x, [&](const auto& z) { model().predict_proba_one(z, probabilities); });
  }

  /// Whether `predict_proba` can be called.
  [[nodiscard]] bool has_probabilities() const
    requires requires(const Final& m) { m.has_probabilities(); }
  {
    return model().has_probabilities();
  }

  /// The labels in rising order.
  [[nodiscard]] const std::vector<int>& classes() const
    requires Classifier<Final>
  {
    return model().classes();
  }

  /// The number of columns that `predict` takes.
  [[nodiscard]] Index feature_count() const
    requires requires(const Step& step) { step.feature_count(); }
  {
    return transformer().feature_count();
  }

  /// The options as they were given.
  [[nodiscard]] const Options& options() const { return options_; }

  /// The first step.
  [[nodiscard]] const Step& transformer() const { return parts_.transformer; }

  /// The last step, which works in scaled units.
  [[nodiscard]] const Final& model() const { return parts_.model; }

  /// That of the last step, for scaled features.
  [[nodiscard]] const auto& kernel() const
    requires requires(const Final& m) { m.kernel(); }
  {
    return model().kernel();
  }

  /// After a fit with `TargetScaling::logarithmic`, the s in ln(y + s), which is 0 or 1.
  [[nodiscard]] std::optional<double> log_shift() const { return parts_.units.log_shift; }

  /// Of the targets or their logarithms. It is not fitted with `TargetScaling::none`.
  [[nodiscard]] const StandardScaler& target_scaler() const { return parts_.units.scaler; }

 private:
  friend detail::Access;

  /// A fit works on a copy of these, and replaces them when it has succeeded.
  struct Parts {
    Step transformer;
    Final model;
    detail::TargetUnits units{};

    /// A scaler keeps each column in its place, so the schema also holds for the step after it.
    void expect_schema(const Schema& schema) {
      detail::tell_schema(transformer, schema);
      if constexpr (detail::IsScaler<Step>) detail::tell_schema(model, schema);
    }
  };

  /// A fitted pipeline from fitted parts.
  Pipeline(Step transformer, Final model, detail::TargetUnits units, const FitReport& report,
           Schema schema = {})
      : parts_{std::move(transformer), std::move(model), std::move(units)},
        options_{parts_.units.scaling()} {
    this->finish_fit(report, std::move(schema));
  }

  [[nodiscard]] bool scales_targets() const {
    return options_.target_scaling != TargetScaling::none;
  }

  /// Fits all but the model.
  void fit_preprocessing(Step& step, detail::TargetUnits& units, const Samples& samples,
                         const MatrixView<double>& targets, const FitControl& control) const {
    detail::check_target_scaling(scales_targets(), task);
    if constexpr (requires { step.fit(samples, control); }) {
      step.fit(samples, detail::without_progress(control));
    } else {
      step.fit(samples, targets.matrix(), detail::without_progress(control));
    }
    if (!scales_targets()) return;
    detail::check_targets(targets, samples.rows());
    units.fit(targets, control, options_.target_scaling);
    units.scales_outputs = task == Task::regression;
  }

  FitReport fit_all(const Samples& samples, const MatrixView<double>& targets,
                    const FitControl& control, Schema schema = {}) {
    const detail::Monitor clock(control);
    Parts parts = parts_;
    parts.expect_schema(schema);
    fit_preprocessing(parts.transformer, parts.units, samples, targets, control);
    const auto transformed = parts.transformer.transform(samples);
    const FitReport report = detail::fit_any(parts.model, transformed,
                                             parts.units.to_model(targets, control.sample_weights),
                                             detail::with_time_left(control, clock));
    detail::replace_steps(parts_, parts);
    return this->finish_fit(report, std::move(schema));
  }

  FitReport fit_batches(const BatchSource& source, const FitControl& control) {
    Parts parts = parts_;
    parts.expect_schema(source.schema());
    const FitReport report = detail::fit_streamed_steps(
        {[&](const BatchSource& x, const FitControl& c) { parts.transformer.fit(x, c); },
         [&](const RowMatrix<double>& x) { return parts.transformer.transform(x); },
         [&](const BatchSource& x, const FitControl& c) { return parts.model.fit(x, c); }},
        parts.units, options_.target_scaling, task, source, control);
    Schema schema = source.schema();
    detail::replace_steps(parts_, parts);
    return this->finish_fit(report, std::move(schema));
  }

  FitReport fit_one_epoch(const Samples& samples, const MatrixView<double>& targets,
                          const FitControl& control, Schema schema = {}) {
    const detail::Monitor clock(control);
    const auto learn = [&](Parts& parts) {
      const auto transformed = parts.transformer.transform(samples);
      return parts.model.partial_fit(transformed,
                                     parts.units.to_model(targets, control.sample_weights),
                                     detail::with_time_left(control, clock));
    };
    if (this->is_fitted()) return this->finish_update(learn(parts_));
    detail::check_first_batch(samples.rows());
    Parts parts = parts_;
    parts.expect_schema(schema);
    fit_preprocessing(parts.transformer, parts.units, samples, targets, control);
    const FitReport report = learn(parts);
    detail::replace_steps(parts_, parts);
    return this->finish_fit(report, std::move(schema));
  }

  [[nodiscard]] auto features(const Samples& samples) const {
    this->require_fitted();
    return transformer().transform(samples);
  }

  /// Calls `action` with one sample, transformed.
  auto with_features_of(const OneSample& x, const auto& action) const {
    using Component = detail::ModelScalar<Step>;
    this->require_fitted();
    if constexpr (detail::IsScaler<Step>) {
      detail::SmallBuffer<double> buffer;
      return action(detail::ColumnMaps::of(transformer()).apply_to_one(x, buffer));
    } else if constexpr (requires(std::span<Component> z) {
                           transformer().transform_one(x, z), transformer().component_count();
                         }) {
      detail::SmallBuffer<Component> buffer;
      const std::span<Component> z = buffer.span(transformer().component_count());
      transformer().transform_one(x, z);
      return action(Eigen::Map<const ColumnVector<Component>>(z.data(), std::ssize(z)));
    } else if constexpr (requires { transformer().transform_one(x); }) {
      return action(transformer().transform_one(x));
    } else if constexpr (requires { x.vector(); }) {
      return action(features(x.vector().transpose()));
    } else {
      return action(features(std::span(&x, 1)));
    }
  }

  /// The chain rule, dy/dx = dy/df df/dz dz/dx, from the last step's df/dz. That is overwritten.
  void gradient_to_user(std::span<double> by_z, const VectorView<double>& x,
                        std::span<Scalar> gradient) const {
    detail::SmallBuffer<double> buffer;
    const std::span<double> predicted =
        buffer.span(log_shift() ? target_scaler().feature_count() : 0);
    if (log_shift()) detail::predict_into(*this, x, predicted);
    parts_.units.gradient_to_user(by_z, predicted);
    chain_through_transformer(by_z, x, gradient);
  }

  /// The last part of that: dy/dx = dy/dz dz/dx.
  void chain_through_transformer(std::span<const double> by_z, const VectorView<double>& x,
                                 std::span<Scalar> gradient) const {
    detail::write_as<double>(gradient, [&](std::span<double> by_x) {
      if constexpr (detail::IsScaler<Step>) {
        detail::ColumnMaps::of(transformer()).chain(by_z, x, by_x);
      } else {
        detail::SmallBuffer<double> buffer;
        const std::span<double> of_step =
            buffer.span(std::ssize(by_z) / (std::ssize(by_x) / x.size()) * x.size());
        detail::transform_gradient_into(transformer(), x, of_step);
        detail::chain(by_z, of_step, x.size(), by_x);
      }
    });
    detail::check_predictions(gradient.data(), std::ssize(gradient));
  }

  // What parameter lists, files and searches call, through `detail::Access`.

  static void parameters(auto& self, auto&& visit) {
    visit(detail::transformer_path(tunable_steps), self.parts_.transformer);
    visit("", self.parts_.model);
  }

  void parameters_used(auto&& visit) const {
    detail::visit_parameters_used(transformer(), [&](std::string_view path, const auto& part) {
      visit(detail::join_path(detail::transformer_path(tunable_steps), path), part);
    });
    detail::visit_parameters_used(model(), visit);
  }

  void expect_schema(const Schema& schema) { parts_.expect_schema(schema); }

  void forget() {
    this->forget_fit();
    detail::forget_step(parts_.transformer);
    detail::forget_step(parts_.model);
  }

  void save(const detail::StateWriter& out) const {
    this->save_fit(out);
    out("task", task);
    out("options", options_);
    out("transformer", transformer());
    out("final", model());
    if (scales_targets()) out("target_scaler", target_scaler());
    out("log_shift", log_shift());
  }

  void load(const detail::StateReader& in) {
    in("options", options_);
    in("transformer", parts_.transformer);
    in("final", parts_.model);
    parts_.units = detail::load_target_units(in, options_.target_scaling, task);
    this->load_fit(in);
  }

  /// That of the last step on the transformed data, and the axes of the transformer's kernel.
  [[nodiscard]] extend::SearchSpace search_space(const Samples& samples,
                                                 const MatrixView<double>& targets,
                                                 const SampleWeights& weights) const {
    Step step = transformer();
    detail::TargetUnits units;
    fit_preprocessing(step, units, samples, targets, {weights});
    extend::SearchSpace space = detail::search_space_of(model(), step.transform(samples),
                                                        units.to_model(targets, weights), weights);
    if constexpr (requires { requires Model<Step> && Step::task != Task::correlation; }) {
      detail::add_transformer_axes(
          space, detail::search_space_of(transformer(), samples, targets, weights), tunable_steps);
    }
    return space;
  }

  /// The transformer is fitted once for the whole path, on the fold's training rows.
  static void fit_path(const std::vector<Pipeline>& pipelines, const Samples& samples,
                       const MatrixView<double>& targets, const detail::RegularizationPath& path) {
    Step step = pipelines[0].transformer();
    detail::TargetUnits units;
    pipelines[0].fit_preprocessing(
        step, units, detail::take_rows(detail::view_of(samples), path.fold.train),
        detail::take_rows(targets, path.fold.train), path.training_control());
    std::vector<Final> models;
    models.reserve(pipelines.size());
    for (const Pipeline& pipeline : pipelines) models.push_back(pipeline.model());
    const auto transformed = step.transform(samples);
    const RowMatrix<double> scaled =
        units.to_model(targets, path.weights.only(path.fold.train, targets.rows()));
    detail::run_inner_path(path, units, [&](const detail::RegularizationPath& inner) {
      detail::fit_path(models, transformed, scaled, inner);
    });
  }

  Parts parts_;
  Options options_;
};

/// `model` behind a `StandardScaler`. A regression model also gets its targets standardised, and a
/// `KernelCCA` its second view.
template <Model Final>
[[nodiscard]] Pipeline<StandardScaler, Final> standardized(Final model) {
  return {StandardScaler{},
          std::move(model),
          {.target_scaling = detail::usual_target_scaling(Final::task)}};
}

/// The same for a regressor, which learns the logarithm of its targets.
template <Regressor Final>
[[nodiscard]] Pipeline<StandardScaler, Final> with_log_target(Final model) {
  return {StandardScaler{}, std::move(model), {.target_scaling = TargetScaling::logarithmic}};
}

}  // namespace kmlp
