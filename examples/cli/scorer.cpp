#include "scorer.hpp"

#include <array>
#include <kmlp/selection/baseline.hpp>
#include <map>

#include "describe.hpp"
#include "models.hpp"
#include "text.hpp"

namespace cli {
namespace {

using namespace kmlp;

struct MetricKind {
  std::string_view flag;
  std::string_view alias;
  Metric (*plain)() = nullptr;
  Metric (*of_classes)(const ClassMetricOptions&) = nullptr;
  bool is_for_regression = false;

  [[nodiscard]] Metric make(const ClassMetricOptions& options) const {
    return plain != nullptr ? plain() : of_classes(options);
  }
};

constexpr std::array metric_kinds{
    MetricKind{"accuracy", "", Metric::accuracy},
    MetricKind{"balanced-accuracy", "", Metric::balanced_accuracy},
    MetricKind{"precision", "", nullptr, Metric::precision},
    MetricKind{"recall", "", nullptr, Metric::recall},
    MetricKind{"f1", "", nullptr, Metric::f1},
    MetricKind{"matthews-correlation", "mcc", Metric::matthews_correlation},
    MetricKind{"roc-auc", "auc", nullptr, Metric::roc_auc},
    MetricKind{"average-precision", "", nullptr, Metric::average_precision},
    MetricKind{"log-loss", "", nullptr, Metric::log_loss},
    MetricKind{"brier-score", "brier", nullptr, Metric::brier_score},
    MetricKind{"r2", "", Metric::r2, nullptr, true},
    MetricKind{"rmse", "", Metric::rmse, nullptr, true},
    MetricKind{"mae", "", Metric::mae, nullptr, true}};

const MetricKind& kind_named(const std::string& name) {
  for (const MetricKind& kind : metric_kinds) {
    if (kind.flag == name || kind.alias == name) return kind;
  }
  throw InvalidParameter("there is no metric named ", name);
}

/// Whether the targets can be compared with a prediction of that task.
bool has_truth(Task task, const Dataset& data) {
  const auto truth = data.targets.array();
  if (task == Task::transformation || task == Task::correlation || truth.size() == 0) return false;
  if (task == Task::novelty_detection)
    return data.schema.labels.empty() && (truth.abs() == 1).all();
  return task == Task::regression || ((truth == truth.round()) && truth.abs() < 2e9).all();
}

Json regression_scores(const MatrixView<double>& truth, const MatrixView<double>& predicted,
                       const SampleWeights& weights) {
  Json result;
  try {
    result["r2"] = r2(truth, predicted, weights);
  } catch (const InvalidData&) {  // the true values are all equal
    result["r2"] = nullptr;
  }
  result["rmse"] = rmse(truth, predicted, weights);
  return result;
}

/// The total weight of each class.
std::map<int, double> class_sizes(const Dataset& data) {
  std::map<int, double> sizes;
  for (Index row = 0; row < data.targets.size(); ++row)
    sizes[static_cast<int>(data.targets[row])] += data.weights[row];
  return sizes;
}

int class_spelled(const std::string& text, const std::vector<int>& classes, const Schema& schema) {
  constexpr std::size_t longest_list = 200;
  std::string known;
  for (const int label : classes) {
    if (schema.label_text(label) == text || (schema.labels.empty() && number_of(text) == label))
      return label;
    if (known.size() < longest_list)
      known += (known.empty() ? "" : ", ") + schema.label_text(label);
  }
  throw InvalidParameter("--positive names \"", text, "\", but the classes are ", known);
}

}  // namespace

std::vector<std::string> metric_names() {
  std::vector<std::string> names;
  for (const MetricKind& kind : metric_kinds) {
    names.emplace_back(kind.flag);
    if (!kind.alias.empty()) names.emplace_back(kind.alias);
  }
  return names;
}

Scorer::Scorer(const Settings& settings, Task task, const Dataset& data)
    : settings_(settings), task_(task), data_(data) {
  if (task != Task::regression && has_truth(task, data)) {
    const std::map<int, double> sizes = class_sizes(data);
    std::vector<int> classes;
    classes.reserve(sizes.size());
    for (const auto& [label, size] : sizes) classes.push_back(label);
    if (classes.size() == 2)
      positive_ = classes[sizes.at(classes[0]) < sizes.at(classes[1]) ? 0 : 1];
    if (!settings.positive.empty())
      positive_ = class_spelled(settings.positive, classes, data.schema);
  }
  choose_metric();
}

Scorer::Scorer(const Settings& settings, const AnyModel& model, const Dataset& data)
    : settings_(settings), task_(model.task()), data_(data) {
  const std::vector<int>& classes = model.classes();
  if (classes.size() == 2) positive_ = classes[1];
  if (model.schema().positive) positive_ = model.schema().positive;
  if (model.summary().positive_class) positive_ = model.summary().positive_class;
  if (!settings.positive.empty() && !classes.empty())
    positive_ = class_spelled(settings.positive, classes, model.schema());
  choose_metric();
  if (metric_ && data.targets.size() == 0)
    note(settings, "there is no score, since the data has no target");
}

void Scorer::choose_metric() {
  if (task_ == Task::regression && (!settings_.positive.empty() || settings_.average))
    throw InvalidParameter("--positive and --average apply only to a classifier");
  if (settings_.metric.empty()) return;
  metric_ = metric_named(settings_.metric);
  key_ = kind_named(settings_.metric).make({}).name;
}

Metric Scorer::metric_named(const std::string& name) const {
  const MetricKind& kind = kind_named(name);
  if (!has_score(task_) || kind.is_for_regression != (task_ == Task::regression))
    throw InvalidParameter("the metric ", name, " does not apply to ", name_of(task_));
  if (settings_.average || !positive_ || kind.plain != nullptr)
    return kind.make({.average = settings_.average});
  Metric metric = kind.make({.positive = positive_});
  metric.name = kind.make({}).name + " of " + data_.schema.label_text(*positive_);
  return metric;
}

Json Scorer::scores(const Dataset& rows, const ModelOutputs& outputs) const {
  const RowMatrix<double>& predicted = outputs.predictions;
  Json result = Json::object();
  if (task_ == Task::novelty_detection) result["novelties"] = (predicted.array() < 0).count();
  const RowMatrix<double> truth = rows.all_targets();
  if (!has_truth(task_, rows) || predicted.cols() != truth.cols()) return result;
  if (task_ == Task::regression) {
    result = regression_scores(truth, predicted, rows.weights);
  } else if (task_ == Task::clustering) {
    result["adjusted_rand_index"] = adjusted_rand_index(truth, predicted, rows.weights);
  } else {
    result["accuracy"] = accuracy(rows.targets, predicted, rows.weights);
    if (settings_.favours_rare_classes())
      result["balanced_accuracy"] = balanced_accuracy(rows.targets, predicted, rows.weights);
  }
  if (!metric_ || result.contains(key_)) return result;
  try {
    result[key_] = (*metric_)(truth, outputs, rows.weights);
  } catch (const InvalidData&) {  // the rows lack a class that it needs
    result[key_] = nullptr;
  } catch (const InvalidParameter&) {  // a constant knows only the classes of its own rows
    if (outputs.classes.size() != 1) throw;
    result[key_] = nullptr;
  }
  return result;
}

std::string Scorer::key_of_folds(const std::optional<Metric>& of_folds) const {
  if (metric_) return key_;
  return of_folds ? of_folds->name : task_ == Task::regression ? "r2" : "accuracy";
}

/// A classifier's metric is the mean over the folds, as in a search.
Json Scorer::scores(const CrossValidation& cv, const std::optional<Metric>& of_folds) const {
  Json result = scores(subset(data_, cv.tested_rows()), cv.tested_outputs());
  result[key_of_folds(of_folds)] = task_ == Task::regression ? cv.pooled : cv.mean;
  return result;
}

Json Scorer::details(const Dataset& rows, const ModelOutputs& outputs) const {
  Json result = Json::object();
  if (outputs.intervals.cols() == 2) {
    const auto [coverage, width] = interval_score(rows.targets, outputs.intervals, rows.weights);
    result = {{"coverage", coverage}, {"interval_width", width}};
    constexpr double standard_errors = 4;
    const double level = settings_.interval.value_or(0);
    if (coverage <
        level - standard_errors * std::sqrt(level * (1 - level) / static_cast<double>(rows.rows())))
      note(settings_,
           "the intervals hold fewer rows than their level, so these rows differ from those of "
           "training, as after a drift");
  }
  for (Index i = 0; !rows.schema.more_targets.empty() && i < outputs.predictions.cols(); ++i) {
    result["per_target"][i == 0 ? rows.schema.target : rows.schema.more_targets[i - 1]] =
        regression_scores(rows.all_targets().col(i), outputs.predictions.col(i), rows.weights);
  }
  if (task_ == Task::regression) return result;
  const bool is_about_a_class = metric_ && metric_->name != key_ && !settings_.average;
  if (positive_ && (is_about_a_class || settings_.sets_threshold()))
    result["positive"] = data_.schema.label_text(*positive_);

  // Nobody can read a larger table, and its size grows as the square.
  const std::size_t most_classes = settings_.json ? 200 : 40;
  const std::vector<ClassReport> classes =
      class_report(rows.targets, outputs.predictions, rows.weights);
  for (const auto& [label, weight, precision, recall, f1] : classes) {
    if (classes.size() > most_classes && !settings_.json) break;
    result["per_class"][rows.schema.label_text(label)] = {
        {rows.weights.empty() ? "rows" : "weight",
         rows.weights.empty() ? Json(std::llround(weight)) : Json(weight)},
        {"recall", recall},
        {"precision", precision},
        {"f1", f1}};
  }
  if (classes.size() > most_classes) return result;
  const ConfusionMatrix matrix = confusion_matrix(rows.targets, outputs.predictions);
  for (Index i = 0; i < matrix.counts.rows(); ++i) {
    Json& row = result["confusion_matrix"][rows.schema.label_text(matrix.classes[i])];
    for (Index j = 0; j < matrix.counts.cols(); ++j)
      row[rows.schema.label_text(matrix.classes[j])] = matrix.counts(i, j);
  }
  return result;
}

Json Scorer::report(const Dataset& rows, const ModelOutputs& outputs) const {
  Json result = scores(rows, outputs);
  if (!has_score(task_) || !has_truth(task_, rows) ||
      outputs.predictions.cols() != 1 + rows.more_targets.cols())
    return result;
  const Dataset& learned = has_truth(task_, data_) ? data_ : rows;
  if (metric_ && key_ != "r2" && result[key_].is_null())
    note(settings_, "there is no " + metric_->name + ", since the rows lack a class that it needs");
  result["constant"] =
      scores(rows, constant_outputs(task_, learned.all_targets(), rows.rows(), learned.weights));
  result["constant"].erase("novelties");
  if (task_ == Task::regression && &learned == &rows && !result["r2"].is_null())
    result["constant"]["r2"] = 0.0;  // It is so by definition, but for rounding.
  result.update(details(rows, outputs));
  return result;
}

Json Scorer::constant_on_folds(const CrossValidationOptions& options) const {
  const FitControl control{
      .sample_weights = data_.weights, .groups = data_.groups, .in_time_order = settings_.forward};
  Json result =
      scores(cross_validate_constant(task_, data_.all_targets(), options, control), options.metric);
  result.erase("novelties");
  return result;
}

Json Scorer::report(const CrossValidation& cv, CrossValidationOptions options) const {
  options.splits = cv.folds;
  Json result = scores(cv, options.metric);
  result["constant"] = constant_on_folds(options);
  if (settings_.repeats > 1) result["all_repeats_count_in"] = key_of_folds(options.metric);
  constexpr double flattery = 0.1;
  if (settings_.forward && key_of_folds(options.metric) == "r2" && cv.pooled > cv.mean + flattery) {
    note(settings_,
         "r2 is that of all tested rows together, which a trend in the target flatters; "
         "judge by the fold scores, or by rmse");
  }
  result.update(details(subset(data_, cv.tested_rows()), cv.tested_outputs()));
  return result;
}

bool Scorer::is_no_better_than_constant(const Dataset& rows, const Json& report) const {
  constexpr double rounding = 1e-9;
  const char* usual = task_ == Task::regression ? "r2" : "accuracy";
  if (task_ == Task::novelty_detection || !report.contains(usual) || report[usual].is_null())
    return false;
  if (task_ == Task::regression) return report[usual].get<double>() <= 0;

  // Whoever asks for a rare class does not mind losing accuracy.
  const std::string key = metric_ && key_ != "recall" ? key_ : "balanced_accuracy";
  if (key != usual && report.contains(key) && report.contains("constant")) {
    if (report[key].is_null() || report["constant"][key].is_null()) return false;
    const double sign = key == key_ && metric_->goal == Goal::minimize ? -1 : 1;
    return sign * (report[key].get<double>() - report["constant"][key].get<double>()) <= rounding;
  }
  double commonest = 0;
  for (const auto& [label, size] : class_sizes(rows))
    commonest = std::max(commonest, size / rows.weights.total(rows.rows()));
  // The margin is for a mean over folds whose sizes differ by one.
  const double margin = rows.weights.empty() ? 0.5 / static_cast<double>(rows.rows()) : rounding;
  const double score = report[usual].get<double>();
  return score < 1 && score <= commonest + margin;
}

}  // namespace cli
