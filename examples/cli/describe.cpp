#include "describe.hpp"

#include <cmath>
#include <map>
#include <numbers>
#include <set>

#include "models.hpp"
#include "parameters.hpp"

namespace cli {

using namespace kmlp;

namespace {

std::optional<double> value_at(const ModelSummary& summary, const std::string& path) {
  for (const Parameter& parameter : summary.parameters) {
    if (parameter.path == path) return parameter.value;
  }
  return std::nullopt;
}

/// Whether the scaling of the features is not linear.
bool is_bent_by_scaler(const ModelSummary& summary) {
  return !summary.steps.empty() &&
         (summary.steps[0] == "RobustScaler" || summary.steps[0] == "RankScaler");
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

/// `value_of(j)` for each feature j, by its name.
Json by_feature(const AnyModel& model, const auto& value_of) {
  const std::vector<std::string> names = feature_names(model);
  // Appending to the list of members takes no search, which matters with very many features.
  Json::object_t result;
  std::set<std::string> taken;
  for (Index j = 0; j < model.feature_count(); ++j) {
    std::string name = names[j];
    while (!taken.insert(name).second) name += '\'';
    result.emplace_back(name, value_of(j));
  }
  return result;
}

/// For each feature by name, `distance` in the inner kernel's units as one in the user's.
Json in_own_units(const AnyModel& model, double distance) {
  const ModelSummary& summary = model.summary();
  std::vector<double> lengths;
  for (const Parameter& parameter : summary.parameters) {
    if (parameter.path.starts_with("kernel.lengths."))
      lengths.push_back(parameter.value.value_or(1));
  }
  return by_feature(model, [&](Index j) {
    return distance * (j < std::ssize(lengths) ? lengths[j] : 1) *
           (j < std::ssize(summary.feature_units) ? summary.feature_units[j] : 1);
  });
}

/// What the rows of a model's gradient belong to.
std::string name_of_output(const AnyModel& model, Index output, Index outputs) {
  const Schema& schema = model.schema();
  const auto& pairs = model.summary().pairs;
  if (std::ssize(pairs) == outputs)
    return schema.label_text(pairs[output].first) + " against " +
           schema.label_text(pairs[output].second);
  if (outputs == 1 + std::ssize(schema.more_targets) && outputs > 1)
    return output == 0 ? schema.target : schema.more_targets[output - 1];
  if (model.task() != Task::classification) return "output " + std::to_string(output + 1);
  return schema.label_text(model.classes()[outputs == 1 ? 1 : output]);
}

/// The slopes of a model with a linear kernel, in the user's units. They are taken at the columns'
/// means, since the robust and the rank scaler bend each column.
Json describe_weights(const AnyModel& model, const Settings& settings) {
  const ModelSummary& summary = model.summary();
  ColumnVector<double> middle = ColumnVector<double>::Zero(summary.features);
  Index feature = 0;
  for (const Column& column : model.schema().columns) {
    if (column.categories.empty()) middle[feature] = column.filler;
    feature += column.width();
  }
  RowMatrix<double> slopes = model.input_gradient(middle);
  if (summary.log_shift) slopes /= model.predict_one(middle) + *summary.log_shift;
  const bool is_bent = is_bent_by_scaler(summary);
  const std::string key = is_bent ? "weights_at_the_mean" : "weights";
  const bool is_plain = slopes.rows() == 1;
  Json result{{key, by_feature(model, [&](Index j) {
                 Json of_outputs;
                 for (Index o = 0; o < slopes.rows() && !is_plain; ++o)
                   of_outputs[name_of_output(model, o, slopes.rows())] = slopes(o, j);
                 return is_plain ? Json(slopes(0, j)) : of_outputs;
               })}};
  constexpr Index most_listed = 30;
  if (is_plain && !settings.json && slopes.cols() > most_listed) {  // Only the first are printed.
    std::multimap<double, std::string, std::greater<>> by_size;
    for (const auto& weight : result[key].items())
      by_size.emplace(std::abs(weight.value().get<double>()), weight.key());
    Json largest;
    for (auto at = by_size.begin(); std::ssize(largest) < most_listed; ++at)
      largest[at->second] = result[key][at->second];
    result = {{"largest_" + key, largest}};
  }
  if (is_plain && !is_bent && !summary.log_shift) {
    const RowMatrix<double> at = middle.transpose();
    const double value =
        (model.task() == Task::regression ? model.predict(at) : model.decision_function(at))(0, 0);
    result["intercept"] = value - slopes.row(0).dot(middle);
  }
  if (summary.log_shift) result["weights_are_for"] = "the logarithm of the target";
  if (is_plain && model.task() == Task::classification)
    result["weights_are_for"] = name_of_output(model, 0, 1);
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
  const std::string scaler = summary.steps.empty() ? "" : summary.steps[0];
  // Ranks have no units. A formula has spaces, and no lengths.
  if (summary.jitter && scaler != "RankScaler" && summary.kernel.find(' ') == std::string::npos)
    result["lengths"] = in_own_units(model, length_scale(summary));
  const auto period = value_at(summary, "kernel.period");
  if (period && (is_bent_by_scaler(summary) || learns_column_map(summary.parameters))) {
    // The model repeats in what the kernel sees, but not in the columns themselves.
    result["parameters"].erase("period");
    result["scaled_period"] = *period;
    return;
  }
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
  const bool has_period = summary.kernel.find("periodic") != std::string::npos;
  bool keeps_units = has_period || summary.log_shift;
  for (const double unit : summary.feature_units) keeps_units = keeps_units && unit == 1;
  return !keeps_units ? "standard" : has_period ? "centred" : "none";
}

}  // namespace

std::string name_of(Task task) {
  const std::map<Task, std::string> names{{Task::classification, "classification"},
                                          {Task::regression, "regression"},
                                          {Task::novelty_detection, "novelty detection"},
                                          {Task::transformation, "transformation"},
                                          {Task::clustering, "clustering"},
                                          {Task::correlation, "correlation"}};
  return names.at(task);
}

std::vector<std::string> feature_names(const AnyModel& model) {
  std::vector<std::string> names;
  for (const Column& column : model.schema().columns) {
    if (column.categories.empty()) names.push_back(column.name);
    for (const std::string& category : column.categories)
      names.push_back(column.name + "=" + category);
  }
  while (std::ssize(names) < model.feature_count())
    names.push_back(std::to_string(std::ssize(names) + model.schema().first_index));
  return names;
}

Json describe_parameters(const Parameters& parameters, const std::vector<Parameter>& known) {
  Json object = Json::object();
  for (const auto& [path, value] : parameters) {
    const bool is_whole = value == std::trunc(value) && std::abs(value) < 1e15;
    Json& shown = object[flag_of(path)] = is_whole ? Json(std::llround(value)) : Json(value);
    const auto own = std::ranges::find(known, path, &Parameter::path);
    if (own != known.end() && !own->choices.empty())
      shown = own->choices.at(static_cast<std::size_t>(value));
  }
  return object;
}

Json describe_correlations(const AnyModel& model, const Dataset& rows,
                           const RowMatrix<double>& projections) {
  Json result = Json::object();
  if (model.task() != Task::correlation) return result;
  const RowMatrix<double> second = model.transform_second(rows.all_targets());
  ColumnVector<double> w(rows.rows());
  for (Index row = 0; row < w.size(); ++row) w[row] = rows.weights[row];
  w /= w.sum();
  for (Index pair = 0; pair < second.cols(); ++pair) {
    // r = cov(u, v) / sqrt(var(u) var(v))
    const ColumnVector<double> u = projections.col(pair).array() - w.dot(projections.col(pair));
    const ColumnVector<double> v = second.col(pair).array() - w.dot(second.col(pair));
    result["correlations"].push_back(w.dot(u.cwiseProduct(v)) /
                                     std::sqrt(w.dot(u.cwiseAbs2()) * w.dot(v.cwiseAbs2())));
  }
  return result;
}

/// What a model without a target has found in the data.
static void describe_structure(const AnyModel& model, Json& result) {
  const ModelSummary& summary = model.summary();
  if (!summary.eigenvalues.empty()) result["eigenvalues"] = summary.eigenvalues;
  for (const double eigenvalue : summary.eigenvalues) {
    if (summary.total_variance)
      result["variance_shares"].push_back(eigenvalue / *summary.total_variance);
  }
  if (!summary.cluster_sizes.empty()) result["cluster_sizes"] = summary.cluster_sizes;
  if (summary.name == "KernelSammon") result["stress"] = model.report().objective;
  if (!summary.correlations.empty()) result["regularised_correlations"] = summary.correlations;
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
                                                 {"GaussianProcessClassifier", "gp"},
                                                 {"SparseGaussianProcess", "sparse-gp"},
                                                 {"KernelRidgeClassifier", "ridge"},
                                                 {"RBFNetwork", "rbf-network"},
                                                 {"KernelAdaline", "adaline"},
                                                 {"KernelPerceptron", "perceptron"},
                                                 {"KernelFisher", "fisher"},
                                                 {"KernelNeighbors", "neighbors"},
                                                 {"KernelQuadraticBayes", "quadratic-bayes"},
                                                 {"KernelKMeans", "kmeans"},
                                                 {"KernelSammon", "sammon"},
                                                 {"KernelCCA", "cca"},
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
      "c",         "epsilon",       "nu",           "lambda", "hidden_units",
      "epochs",    "learning_rate", "weight_decay", "noise",  "mu",
      "neighbors", "kappa"};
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
  result["parameters"] = describe_parameters(shown, summary.parameters);
  result["chosen_from_data"] = chosen;
  describe_distances(model, result);
  if (summary.jitter) result["jitter"] = *summary.jitter;
  describe_structure(model, result);
  result["scale"] = name_of_scaling(summary);
  result["precision"] = summary.scalar;
  if (model.schema().text.empty()) result["features"] = summary.features;
  result.update(describe_columns(model.schema()));
  if (summary.task == Task::classification) {
    for (const int label : model.classes())
      result["classes"].push_back(model.schema().label_text(label));
  }
  if (summary.support_vectors && has_score(summary.task))
    result["support_vectors"] = *summary.support_vectors;
  for (const EnsembleMember& member : summary.members)
    result["members"][unused_key(result["members"], member.name)] = member.weight;
  if (!summary.feature_importances.empty()) result["importances"] = importances_by_column(model);
  if (summary.log_shift) result["log_target"] = *summary.log_shift == 0 ? "ln y" : "ln(1 + y)";
  if (summary.interval_level) result["interval"] = *summary.interval_level;
  if (summary.is_calibrated) result["calibrated"] = true;
  if (summary.threshold) {
    result["threshold"] = *summary.threshold;
    result["positive"] = model.schema().label_text(*summary.positive_class);
  }
  if (result["model"] == "auto") drop_choices_of_auto(result);
  return result;
}

void drop_choices_of_auto(Json& result) {
  for (const char* key : {"kernel", "scale", "precision"}) result.erase(key);
}

Json describe_columns(const Schema& schema) {
  Json result = Json::object();
  if (!schema.target.empty()) result["target"] = schema.target;
  if (!schema.more_targets.empty()) result["more_targets"] = schema.more_targets;
  if (!schema.text.empty()) result["text"] = schema.text;
  for (const Column& column : schema.columns) {
    if (!column.categories.empty()) result["one_hot_columns"].push_back(column.name);
  }
  return result;
}

Json describe_what_was_learned(const AnyModel& model, const Settings& settings) {
  constexpr std::size_t most_pairs = 50;
  const ModelSummary& summary = model.summary();
  Json result = Json::object();
  const bool has_slopes =
      summary.name != "KernelNeighbors" && summary.name != "KernelQuadraticBayes";
  const bool is_linear = summary.kernel == "linear" && summary.hidden_kernel.empty() &&
                         has_slopes && (summary.support_vectors || summary.jitter) &&
                         has_score(summary.task);
  if (is_linear && summary.pairs.size() <= most_pairs) result = describe_weights(model, settings);
  const std::vector<double>& scales = summary.feature_scales;
  if (std::ssize(scales) == summary.features &&
      std::any_of(scales.begin(), scales.end(), [](double scale) { return scale != 1; }))
    result["feature_scales"] = by_feature(model, [&](Index j) { return scales[j]; });
  return result;
}

Json describe_search(const SearchReport& search, const std::vector<Parameter>& known,
                     const Settings& settings) {
  Json result{{"best", describe_parameters(search.best_parameters(), known)},
              {"best_cv_score", search.best_score()},
              {"searched_by", search.metric},
              {"at_edge", Json::array()}};
  for (const std::string& path : search.at_edge) result["at_edge"].push_back(flag_of(path));
  if (!search.at_edge.empty())
    note(settings, "the winner lies on the edge of the grid; a wider one may find better");
  Json all = Json::array();
  std::vector<std::string> errors;
  for (const Candidate& candidate : search.candidates) {
    constexpr std::array statuses{"scored", "failed", "unfinished"};
    all.push_back({{"parameters", describe_parameters(candidate.parameters, known)},
                   {"status", statuses.at(static_cast<int>(candidate.status))},
                   {"mean", candidate.mean},
                   {"deviation", candidate.deviation},
                   {"effort", candidate.effort}});
    if (candidate.status == CandidateStatus::failed)
      all.back()["error"] = errors.emplace_back(candidate.error);
  }
  if (!errors.empty())
    note(settings, std::to_string(errors.size()) + " candidates failed; the first in " + errors[0]);
  result["candidates"] = settings.json ? all : Json(all.size());
  if (search.status == FitStatus::time_limit)
    note(settings, "the time limit ended the search before all candidates were tried");
  return result;
}

}  // namespace cli
