#pragma once
#include <algorithm>
#include <kmlp/detail/model/fold_choice.hpp>
#include <kmlp/kernels/linear.hpp>
#include <kmlp/preprocessing/pipeline.hpp>
#include <kmlp/regression/nystroem_ridge.hpp>
#include <kmlp/selection/baseline.hpp>
#include <kmlp/selection/compare.hpp>
#include <kmlp/svm/svc.hpp>

namespace kmlp::detail {

/// Sparse rows are not scaled, which would fill them in.
template <class T>
[[nodiscard]] Contender linear_baseline(Task task, const Metric& metric,
                                        const FeatureView<T>& features, std::uint64_t seed) {
  const std::string name = "linear baseline";
  if (task == Task::regression) {
    const NystroemRidge<Linear, T> ridge({.seed = seed});
    return features.is_sparse() ? Contender(name, ridge) : Contender(name, standardized(ridge));
  }
  const SVC<Linear, T> svc({.probabilities = metric.needs.probabilities, .seed = seed});
  return features.is_sparse() ? Contender(name, svc) : Contender(name, standardized(svc));
}

inline void check_contenders(const std::vector<Contender>& contenders) {
  if (contenders.empty()) throw InvalidParameter("there are no models to compare");
  for (const Contender& contender : contenders) {
    if (contender.task() == contenders[0].task() && has_targets(contender.task())) continue;
    throw InvalidParameter(
        "the models to compare must all be classifiers or all be regressors, but ",
        in_quotes(contender.name()), " is not");
  }
}

/// Puts the best first, and gives each its times and its difference from that one.
inline void rank_models(std::vector<ComparedModel>& models, Goal goal, double level) {
  const auto merit = [&](const ComparedModel& model) {
    return std::pair(model.error.empty(), (goal == Goal::maximize ? 1 : -1) * model.cv.mean);
  };
  std::vector<ComparedModel> ranked;
  for (ComparedModel& model : models) {
    auto place = ranked.begin();
    while (place != ranked.end() && merit(*place) >= merit(model)) ++place;
    ranked.insert(place, std::move(model));
  }
  models = std::move(ranked);
  for (ComparedModel& model : models) {
    if (!model.error.empty()) continue;
    model.from_best = paired_difference(model.cv, models[0].cv, level);
    const auto folds = static_cast<double>(model.cv.reports.size());
    for (const FitReport& report : model.cv.reports) model.fit_seconds += report.seconds / folds;
    model.predict_seconds = model.cv.predict_seconds / folds;
  }
}

template <class T>
Comparison run_comparison(std::vector<Contender> contenders, const FeatureView<T>& features,
                          const MatrixView<double>& targets, const Schema& schema,
                          const ComparisonOptions& options, const FitControl& control) {
  constexpr int usual_folds = 10;
  check_contenders(contenders);
  require_share("level", options.level);
  check_training_samples(features);
  check_targets(targets, features.rows());
  const Task task = contenders[0].task();
  const Metric metric = metric_for(task, options.metric);
  const CrossValidationOptions shared{
      .folds = options.folds.value_or(folds_within_groups(usual_folds, control.groups)),
      .seed = options.seed,
      .metric = metric,
      .splits = options.splits,
      .threads = options.threads,
      .repeats = options.repeats};
  const std::size_t own = contenders.size();
  if (options.linear_baseline)
    contenders.push_back(linear_baseline(task, metric, features, options.seed));

  const Monitor monitor(control);
  Comparison result{metric.name};
  int first_failure = 0;
  for (std::size_t i = 0; i < contenders.size(); ++i) {
    ComparedModel model{contenders[i].name(), i >= own};
    const double part = 1 / static_cast<double>(contenders.size());
    FitControl stage =
        monitor.control_for_stage(static_cast<double>(i) * part, static_cast<double>(i + 1) * part);
    // An error of the user's callback ends the comparison, and is no failure of the model.
    bool is_in_callback = false;
    if (stage.progress) {
      stage.progress = [&, report = stage.progress](const Progress& progress) {
        is_in_callback = true;
        report(progress);
        is_in_callback = false;
      };
    }
    try {
      model.cv = contenders[i].cross_validate(features, targets, schema, shared, stage);
    } catch (const Interrupted&) {
      throw;
    } catch (const Error& error) {
      if (is_in_callback) throw;
      model.error = with_labels(error.what(), schema);
      if (i == 0) first_failure = Errors::kind_of(error);
    }
    result.models.push_back(std::move(model));
    const auto has_failed = [](const ComparedModel& each) { return !each.error.empty(); };
    if (i + 1 == own && std::all_of(result.models.begin(), result.models.end(), has_failed))
      Errors::raise(first_failure, concat(contenders[0].name(), ": ", result.models[0].error));
  }
  if (options.constant_baseline) {
    result.models.push_back(
        {.name = "constant baseline",
         .is_baseline = true,
         .cv = cross_validate_constant(task, targets, shared, monitor.control_for_stage(1, 1))});
  }
  rank_models(result.models, metric.goal, options.level);
  return result;
}

}  // namespace kmlp::detail
