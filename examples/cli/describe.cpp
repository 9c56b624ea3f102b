#include "describe.hpp"

#include <cmath>
#include <kmlp/selection/metrics.hpp>
#include <map>
#include <numbers>
#include <set>

namespace cli {

using namespace kmlp;

namespace {

std::optional<double> value_at(const ModelSummary& summary, const std::string& path) {
  for (const Parameter& parameter : summary.parameters) {
    if (parameter.path == path) return parameter.value;
  }
  return std::nullopt;
}

std::string unused_key(const Json& object, std::string name) {
  while (object.contains(name)) name += '\'';
  return name;
}

/// The most important first. The share of a column of categories is that of all its features.
Json importances_by_column(const AnyModel& model) {
  const std::vector<double>& shares = model.summary().feature_importances;
  const std::vector<Column>& columns = model.schema().columns;
  std::multimap<double, std::string, std::greater<>> ranked;
  for (std::size_t feature = 0, i = 0; feature < shares.size(); ++i) {
    const std::size_t width =
        i < columns.size() ? std::max<std::size_t>(1, columns[i].categories.size()) : 1;
    double share = 0;
    for (const std::size_t end = std::min(feature + width, shares.size()); feature < end; ++feature)
      share += shares[feature];
    ranked.emplace(share, i < columns.size() ? columns[i].name : std::to_string(i + 1));
  }
  Json result = Json::object();
  for (const auto& [share, name] : ranked) result[unused_key(result, name)] = share;
  return result;
}

/// For each feature by name, `distance` in the inner kernel's units as one in the user's.
Json in_own_units(const AnyModel& model, double distance) {
  const ModelSummary& summary = model.summary();
  std::vector<std::string> names;
  for (const Column& column : model.schema().columns) {
    if (column.categories.empty()) names.push_back(column.name);
    for (const std::string& category : column.categories)
      names.push_back(column.name + "=" + category);
  }
  std::vector<double> lengths;
  for (const Parameter& parameter : summary.parameters) {
    if (parameter.path.starts_with("kernel.lengths."))
      lengths.push_back(parameter.value.value_or(1));
  }
  Json result = Json::object();
  for (Index j = 0; j < summary.features; ++j) {
    const std::string name =
        unused_key(result, j < std::ssize(names) ? names[j] : std::to_string(j + 1));
    result[name] = distance * (j < std::ssize(lengths) ? lengths[j] : 1) *
                   (j < std::ssize(summary.feature_units) ? summary.feature_units[j] : 1);
  }
  return result;
}

/// The l for which the kernel is a function of x / l in its usual form.
double length_scale(const ModelSummary& summary) {
  const double length = value_at(summary, "kernel.length").value_or(1);
  const double gamma = value_at(summary, "kernel.gamma").value_or(1);
  // exp(-2 sin^2(pi d / period) / length^2) is exp(-d^2 / (2 l^2)) for a short distance d.
  if (const auto period = value_at(summary, "kernel.period"))
    return length * *period / (2 * std::numbers::pi);
  if (summary.kernel == "rbf") return 1 / std::sqrt(2 * gamma);   // exp(-d^2 / (2 l^2))
  if (summary.kernel.starts_with("laplacian")) return 1 / gamma;  // exp(-d / l)
  return length / std::sqrt(gamma);
}

/// Adds the lengths of a Gaussian process, and puts a period in the columns' own units.
void describe_distances(const AnyModel& model, Json& result) {
  const ModelSummary& summary = model.summary();
  if (!summary.steps.empty() && summary.steps[0] == "RankScaler") return;  // Ranks have no units.
  if (summary.name == "GaussianProcess")
    result["lengths"] = in_own_units(model, length_scale(summary));
  const auto period = value_at(summary, "kernel.period");
  const bool is_scaled = !summary.feature_units.empty() || result.contains("lengths");
  if (!period || !is_scaled) return;
  const Json periods = in_own_units(model, *period);
  bool is_shared = true;
  for (const Json& each : periods) is_shared = is_shared && each == periods.front();
  if (is_shared) {
    result["parameters"].update(describe_parameters({{"period", periods.front().get<double>()}}));
  } else {
    result["parameters"].erase("period");
    result["periods"] = periods;
  }
}

std::string name_of_scaling(const ModelSummary& summary) {
  if (summary.steps.empty()) return "none";
  if (summary.steps[0] == "MinMaxScaler") return "minmax";
  if (summary.steps[0] == "RobustScaler") return "robust";
  if (summary.steps[0] == "RankScaler") return "rank";
  bool keeps_units = summary.kernel == "periodic";
  for (const double unit : summary.feature_units) keeps_units = keeps_units && unit == 1;
  return keeps_units ? "centred" : "standard";
}

}  // namespace

std::string name_of(Task task) {
  return task == Task::classification   ? "classification"
         : task == Task::regression     ? "regression"
         : task == Task::transformation ? "transformation"
                                        : "novelty detection";
}

Json describe_parameters(const Parameters& parameters) {
  Json object = Json::object();
  for (const auto& [path, value] : parameters) {
    const bool is_whole = value == std::trunc(value) && std::abs(value) < 1e15;
    object[flag_of(path)] = is_whole ? Json(std::llround(value)) : Json(value);
  }
  return object;
}

Json describe_model(const AnyModel& model) {
  const ModelSummary& summary = model.summary();
  const std::map<std::string, std::string> names{{"SVC", "svc"},
                                                 {"NuSVC", "nu-svc"},
                                                 {"SVR", "svr"},
                                                 {"NuSVR", "nu-svr"},
                                                 {"OneClassSVM", "one-class"},
                                                 {"KernelRidge", "ridge"},
                                                 {"NystroemRidge", "nystroem"},
                                                 {"NystroemRidgeClassifier", "nystroem"},
                                                 {"KernelMLP", "mlp"},
                                                 {"KernelMLPClassifier", "mlp"},
                                                 {"GaussianProcess", "gp"},
                                                 {"KernelPCA", "kpca"},
                                                 {"RecursiveFeatureMachine", "rfm"},
                                                 {"RecursiveFeatureMachineClassifier", "rfm"},
                                                 {"AutoRegressor", "auto"},
                                                 {"AutoClassifier", "auto"}};
  Json result{{"model", names.contains(summary.name) ? names.at(summary.name) : summary.name},
              {"task", name_of(summary.task)},
              {"kernel", summary.kernel}};
  if (!summary.hidden_kernel.empty()) result["hidden_kernel"] = summary.hidden_kernel;

  // A LIBSVM file holds only the kernel's parameters.
  const std::set<std::string> telling{
      "c",      "epsilon",       "nu",           "lambda", "hidden_units",
      "epochs", "learning_rate", "weight_decay", "noise"};
  Parameters shown;
  Json chosen = Json::array();
  for (const Parameter& parameter : summary.parameters) {
    if (parameter.path.starts_with("kernel.lengths.")) continue;
    const bool is_kernels = parameter.path.find('.') != std::string::npos;
    if (!parameter.value ||
        !(is_kernels || (telling.contains(parameter.path) && !summary.takes_any_width)))
      continue;
    shown[parameter.path] = *parameter.value;
    if (parameter.is_chosen) chosen.push_back(flag_of(parameter.path));
  }
  result["parameters"] = describe_parameters(shown);
  result["chosen_from_data"] = chosen;
  describe_distances(model, result);
  if (summary.jitter) result["jitter"] = *summary.jitter;
  if (!summary.eigenvalues.empty()) result["eigenvalues"] = summary.eigenvalues;
  result["scale"] = name_of_scaling(summary);
  result["precision"] = summary.scalar;
  result["features"] = summary.features;
  result.update(describe_columns(model.schema()));
  if (summary.task == Task::classification) {
    for (const int label : model.classes())
      result["classes"].push_back(model.schema().label_text(label));
  }
  if (summary.support_vectors && summary.task != Task::transformation)
    result["support_vectors"] = *summary.support_vectors;
  for (const EnsembleMember& member : summary.members)
    result["members"][unused_key(result["members"], member.name)] = member.weight;
  if (!summary.feature_importances.empty()) result["importances"] = importances_by_column(model);
  if (result["model"] == "auto") drop_choices_of_auto(result);
  return result;
}

void drop_choices_of_auto(Json& result) {
  for (const char* key : {"kernel", "scale", "precision"}) result.erase(key);
}

Json describe_columns(const Schema& schema) {
  Json result = Json::object();
  if (!schema.target.empty()) result["target"] = schema.target;
  for (const Column& column : schema.columns) {
    if (!column.categories.empty()) result["one_hot_columns"].push_back(column.name);
  }
  return result;
}

Json scores(Task task, const Dataset& data, const RowMatrix<double>& predicted) {
  Json result = Json::object();
  const auto truth = data.targets.array();
  if (task == Task::novelty_detection) {
    result["novelties"] = (predicted.array() < 0).count();
    if (!data.schema.labels.empty() || (truth.abs() != 1).any()) return result;
  }
  if (task == Task::transformation || data.targets.size() == 0 || predicted.cols() != 1)
    return result;
  if (task != Task::regression) {
    if ((truth == truth.round()).all())
      result["accuracy"] = accuracy(data.targets, predicted, data.weights);
    return result;
  }
  try {
    result["r2"] = r2(data.targets, predicted, data.weights);
  } catch (const InvalidData&) {  // the true values are all equal
    result["r2"] = nullptr;
  }
  result["rmse"] = rmse(data.targets, predicted, data.weights);
  return result;
}

double share_of_commonest_class(const Dataset& data) {
  std::map<double, double> weights;
  double most = 0;
  for (Index row = 0; row < data.rows(); ++row)
    most = std::max(most, weights[data.targets[row]] += data.weights[row]);
  return most / data.weights.total(data.rows());
}

double target_variance(const Dataset& data) {
  const double total = data.weights.total(data.rows());
  double mean = 0;
  for (Index row = 0; row < data.rows(); ++row)
    mean += data.weights[row] / total * data.targets[row];
  double variance = 0;
  for (Index row = 0; row < data.rows(); ++row)
    variance += data.weights[row] / total * std::pow(data.targets[row] - mean, 2);
  return variance;
}

bool is_no_better_than_constant(Task task, const Dataset& data, const Json& scored) {
  const char* key = task == Task::regression ? "r2" : "accuracy";
  if (task == Task::novelty_detection || !scored.contains(key) || scored[key].is_null())
    return false;
  const double score = scored[key].get<double>();
  if (task == Task::regression) return score <= 0;
  // The margin is for rounding, and for a mean over folds whose sizes differ by one.
  constexpr double rounding = 1e-9;
  const double margin = data.weights.empty() ? 0.5 / static_cast<double>(data.rows()) : rounding;
  return score < 1 && score <= share_of_commonest_class(data) + margin;
}

}  // namespace cli
