#pragma once
#include <kmlp/core/model.hpp>
#include <kmlp/preprocessing/scalers.hpp>
#include <optional>
#include <string_view>
#include <type_traits>
#include <utility>

namespace kmlp {

enum class TargetScaling { none, standard };

struct PipelineOptions {
  /// For regression: `standard` trains on standardised targets and predicts in the user's units.
  TargetScaling target_scaling = TargetScaling::none;
};

/// A transformer followed by a model, and itself a model: `fit` fits both, so cross-validation
/// refits the transformer in each fold. Nest pipelines for more steps.
template <Transformer Step, Model Final>
class Pipeline : public detail::ModelBase<Pipeline<Step, Final>> {
  using Base = detail::ModelBase<Pipeline>;

 public:
  using Scalar = typename Final::Scalar;
  using Samples = typename Step::Samples;
  using Options = PipelineOptions;
  static constexpr Task task = Final::task;
  static constexpr std::string_view name = "Pipeline";

  Pipeline() = default;
  Pipeline(Step transformer, Final model, const Options& options = {})
      : parts_{std::move(transformer), std::move(model)}, options_(options) {}

  using Base::fit;
  using Base::predict;

  FitReport fit(const Samples& samples, const MatrixView<double>& targets,
                const FitControl& control = {})
    requires(task != Task::novelty_detection)
  {
    return refit(samples, control, [&](Parts& parts, const auto& features) {
      if (!scales_targets()) return parts.model.fit(features, targets.matrix(), control);
      detail::check_targets(targets, features.rows());
      parts.target_scaler.fit(targets, control);
      return parts.model.fit(features, parts.target_scaler.transform(targets), control);
    });
  }

  FitReport fit(const Samples& samples, const FitControl& control = {})
    requires(task == Task::novelty_detection)
  {
    return refit(samples, control, [&](Parts& parts, const auto& features) {
      return parts.model.fit(features, control);
    });
  }

  [[nodiscard]] auto predict(const Samples& samples) const {
    return in_target_units(model().predict(features(samples)));
  }

  [[nodiscard]] auto predict_one(const VectorView<double>& x) const {
    this->require_fitted();
    if constexpr (std::derived_from<Step, detail::ColumnScaler>) {
      detail::SmallBuffer<double> buffer;
      return in_target_units(model().predict_one(transformer().transform_one(x, buffer)));
    } else {
      return in_target_units(model().predict_one(features(x.vector().transpose())));
    }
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

  [[nodiscard]] const Options& options() const { return options_; }
  [[nodiscard]] const Step& transformer() const { return parts_.transformer; }
  /// The last step, which works in scaled units.
  [[nodiscard]] const Final& model() const { return parts_.model; }
  /// Fitted only with `TargetScaling::standard`.
  [[nodiscard]] const StandardScaler& target_scaler() const { return parts_.target_scaler; }

 private:
  struct Parts {
    Step transformer;
    Final model;
    StandardScaler target_scaler{};
  };

  [[nodiscard]] bool scales_targets() const {
    return options_.target_scaling == TargetScaling::standard;
  }

  FitReport refit(const Samples& samples, const FitControl& control, const auto& fit_model) {
    if (scales_targets() && task != Task::regression) {
      throw InvalidParameter("target_scaling applies to regression models only");
    }
    Parts parts = parts_;
    parts.transformer.fit(samples, control);
    const FitReport report = fit_model(parts, parts.transformer.transform(samples));
    parts_ = std::move(parts);
    return this->finish_fit(report);
  }

  [[nodiscard]] auto features(const Samples& samples) const {
    this->require_fitted();
    return transformer().transform(samples);
  }

  /// Takes a number, or a vector or matrix that holds the outputs of one sample after another.
  template <class Result>
  [[nodiscard]] Result in_target_units(Result result) const {
    if constexpr (task == Task::regression) {
      if (!scales_targets()) return result;
      if constexpr (std::is_arithmetic_v<Result>) {
        unscale(&result, 1);
      } else {
        unscale(result.data(), result.size());
      }
    }
    return result;
  }

  void unscale(Scalar* values, Index size) const {
    const std::vector<ColumnScale>& outputs = target_scaler().columns();
    for (Index i = 0; i < size; ++i) {
      values[i] = static_cast<Scalar>(outputs[i % std::ssize(outputs)].undo(values[i]));
    }
    detail::check_predictions(values, size);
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
