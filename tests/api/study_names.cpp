// As public_names.cpp, for scores, comparisons, intervals, calibration and explanations.
#include <kmlp/kmlp.hpp>

// NOLINTBEGIN(misc-use-internal-linkage): nothing calls these, and they must not be dropped
namespace api::study {

using namespace kmlp;
using Matrix = RowMatrix<double>;
using Vector = ColumnVector<double>;

/// Compiles only if each value converts to `T`.
template <class T>
void are(const std::convertible_to<T> auto&... /*values*/) {}

void metrics(const Vector& y, const Matrix& p, const SampleWeights& w) {
  const ClassMetricOptions o{.positive = 1, .average = Average::macro, .classes = {}};
  are<Average>(Average::weighted, Average::micro);
  are<double>(precision(y, y, w, o), recall(y, y, w, o), f1(y, y, w, o), balanced_accuracy(y, y, w),
              matthews_correlation(y, y, w), roc_auc(y, p, w, o), average_precision(y, p, w, o),
              log_loss(y, p, w, o), brier_score(y, p, w, o));
  are<ClassReport>(class_report(y, y, w)[0],
                   ClassReport{.label = 0, .weight = 0, .precision = 0, .recall = 0, .f1 = 0});
  are<RocPoint>(roc_curve(y, p, w, o)[0],
                RocPoint{.threshold = 0, .false_positive_rate = 0, .true_positive_rate = 0});
  are<CalibrationBin>(calibration_curve(y, p, w, o, 10)[0],
                      CalibrationBin{.predicted = 0, .observed = 0, .weight = 0});
  are<IntervalScore>(interval_score(y, p, w), IntervalScore{.coverage = 0, .width = 0});
  are<Metric>(Metric::precision(o), Metric::recall(o), Metric::f1(o), Metric::balanced_accuracy(),
              Metric::matthews_correlation(), Metric::roc_auc(o), Metric::average_precision(o),
              Metric::log_loss(o), Metric::brier_score(o),
              Metric{.score_outputs = {}, .needs = {}});
  const ModelOutputs outputs{.predictions = p,
                             .classes = {},
                             .class_scores = p,
                             .probabilities = p,
                             .standard_deviations = p,
                             .intervals = p};
  const OutputChoice choice{
      .class_scores = true, .probabilities = true, .standard_deviations = true, .intervals = true};
  are<double>(Metric::f1()(y, outputs, w));
  are<ModelOutputs>(outputs_of(AnyModel(), p, choice),
                    outputs_of(AnyModel(), Dataset{}, OutputChoice::all()),
                    constant_outputs(Task::regression, y, 1, w));
  are<SampleWeights>(balanced_weights(y, w));
}

void folds(const Dataset& data) {
  const FitControl control{.groups = data.groups, .in_time_order = false};
  are<CsvOptions>(CsvOptions{.groups = "", .dropped = [](Index) {}});
  const CrossValidationOptions options{.threads = 0, .repeats = 1, .class_scores = true};
  const CrossValidation cv =
      cross_validate_constant(Task::regression, data.targets, options, control);
  are<Matrix>(cv.class_scores, cv.probabilities, cv.standard_deviations, cv.intervals,
              cv.tested_outputs().predictions);
  are<Index>(cv.classes[0], cv.folds[0].test[0], cv.tested_rows()[0]);
  const PairedDifference difference = paired_difference(cv, cv, 0.95);
  are<double>(difference.mean, difference.lower, difference.upper, difference.is_significant());

  Tuned tuned(SVC<RBF>{}, {.threads = 0, .repeats = 1});
  tuned.fit(data);
  are<SearchReport>(tuned.search());
  are<SearchOptions>(tuned.search_options());
  are<SVC<RBF>>(tuned.model());

  const std::vector<Contender> contenders{{"tuned", tuned}};
  are<std::string>(contenders[0].name());
  are<Task>(contenders[0].task());
  const ComparisonOptions how{.folds = 2,
                              .seed = 0,
                              .metric = {},
                              .splits = {},
                              .level = 0.9,
                              .constant_baseline = true,
                              .linear_baseline = true,
                              .threads = 0,
                              .repeats = 1};
  are<Comparison>(compare(contenders, data, how, control),
                  compare(contenders, data.features, data.targets),
                  Comparison{.metric = "",
                             .models = {ComparedModel{.name = "",
                                                      .is_baseline = false,
                                                      .error = "",
                                                      .cv = cv,
                                                      .from_best = {},
                                                      .fit_seconds = 0,
                                                      .predict_seconds = 0}}});
}

void uncertainty(const Dataset& data, const AnyModel& any) {
  Calibrated calibrated(SVC<RBF>{}, CalibrationOptions{.folds = 5,
                                                       .positive = 1,
                                                       .threshold = 0.5,
                                                       .recall = {},
                                                       .threshold_metric = {},
                                                       .class_weighting = ClassWeighting::given,
                                                       .seed = 0,
                                                       .threads = 0});
  calibrated.fit(data);
  are<std::optional<double>>(calibrated.threshold(), calibrated.positive_class());
  Conformal conformal(
      with_log_target(SVR<RBF>{}),
      ConformalOptions{.level = 0.9, .folds = 5, .adaptive = true, .seed = 0, .threads = 0});
  conformal.fit(data);
  are<Matrix>(calibrated.predict_proba(data), calibrated.decision_function(data),
              conformal.predict_interval(data), any.predict_interval(data));
  are<bool>(conformal.has_intervals(), any.has_intervals(), any.has_standard_deviations(),
            any.summary().is_calibrated);
  const ModelSummary& summary = any.summary();
  are<std::optional<double>>(conformal.level(), conformal.model().log_shift(), summary.log_shift,
                             summary.interval_level, summary.threshold, summary.positive_class,
                             summary.validation_curve[0], summary.feature_scales[0]);
  are<TargetScaling>(TargetScaling::logarithmic);
  are<StandardScalerOptions>(StandardScalerOptions{.unit_variance = false, .zero_mean = false});
}

void explanations(const Dataset& data, const AnyModel& model) {
  are<Importances>(
      permutation_importance(model, data, {.seed = 0, .metric = {}, .threads = 0, .repeats = 5},
                             {}),
      Importances{.metric = "",
                  .score = 0,
                  .columns = {ColumnImportance{.column = "", .mean = 0, .deviation = 0}}});
  are<PartialDependence>(
      partial_dependence(model, data, "x", {.points = 2, .rows = 1, .seed = 0, .threads = 0}, {}),
      PartialDependence{.column = "", .values = {}, .categories = {}, .classes = {}, .means = {}});
}

}  // namespace api::study
// NOLINTEND(misc-use-internal-linkage)
