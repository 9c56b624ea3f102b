#include "describe.hpp"

#include <kmlp/selection/metrics.hpp>
#include <set>

namespace cli {

using namespace kmlp;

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
                                                 {"KernelPCA", "kpca"}};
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
  Json lengths = Json::array();
  for (const Parameter& parameter : summary.parameters) {
    if (parameter.path.starts_with("kernel.lengths.")) {
      lengths.push_back(*parameter.value);
      continue;
    }
    const bool is_kernels = parameter.path.find('.') != std::string::npos;
    if (!parameter.value ||
        !(is_kernels || (telling.contains(parameter.path) && !summary.takes_any_width)))
      continue;
    shown[parameter.path] = *parameter.value;
    if (parameter.is_chosen) chosen.push_back(flag_of(parameter.path));
  }
  result["parameters"] = describe_parameters(shown);
  result["chosen_from_data"] = chosen;
  if (!lengths.empty()) result["lengths"] = lengths;
  if (summary.jitter) result["jitter"] = *summary.jitter;
  if (!summary.eigenvalues.empty()) result["eigenvalues"] = summary.eigenvalues;
  result["scale"] = summary.steps.empty()                ? "none"
                    : summary.steps[0] == "MinMaxScaler" ? "minmax"
                                                         : "standard";
  result["precision"] = summary.scalar;
  result["features"] = summary.features;
  result.update(describe_columns(model.schema()));
  if (summary.task == Task::classification) {
    for (const int label : model.classes())
      result["classes"].push_back(model.schema().label_text(label));
  }
  if (summary.support_vectors && summary.task != Task::transformation)
    result["support_vectors"] = *summary.support_vectors;
  return result;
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

}  // namespace cli
