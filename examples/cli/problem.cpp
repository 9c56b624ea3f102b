#include "problem.hpp"

#include <kmlp/kernels/kernel_formula.hpp>
#include <set>

#include "data.hpp"
#include "describe.hpp"
#include "kernel_search.hpp"
#include "models.hpp"
#include "parameters.hpp"
#include "text.hpp"
#include "wrappers.hpp"

namespace cli {
namespace {

using namespace kmlp;

/// One against one needs a machine for each pair of classes, which few users expect of many.
void note_cost_of_pairs(const Settings& s, const Dataset& data) {
  constexpr Index many_classes = 100;
  constexpr Index bytes_per_pair = 48;
  if (s.model != "svc" && s.model != "nu-svc") return;
  const Index classes =
      std::ssize(std::set<double>(data.targets.data(), data.targets.data() + data.targets.size()));
  if (classes < many_classes) return;
  const Index pairs = classes * (classes - 1) / 2;
  const Index bytes = 8 * data.rows() * (classes - 1) + bytes_per_pair * pairs;
  note(s, std::to_string(classes) + " classes need " + std::to_string(pairs) +
              " machines, one for each pair, and up to " + std::to_string(1 + bytes / 1'000'000) +
              " MB for their coefficients; if the target is a quantity, use --task regression");
}

std::string target_of(const Dataset& data) {
  return data.schema.target.empty() ? "the target" : "the target \"" + data.schema.target + "\"";
}

void check_options_fit_task(const Settings& s, Task task) {
  const auto only_for = [&](Task wanted, bool is_given, const std::string& flags) {
    if (is_given && task != wanted)
      throw InvalidParameter(flags, " only to ", name_of(wanted), ", but the task is ",
                             name_of(task));
  };
  only_for(Task::regression, s.interval || s.log_target, "--interval and --log-target apply");
  only_for(Task::classification, s.calibrate || s.balanced,
           "--calibrate and --class-weighting apply");
  if (s.probabilities && task != Task::classification &&
      (s.paper || model_named(s.model).regresses_on_numbers ||
       model_named(s.model).probabilities == Probabilities::none))
    throw InvalidParameter("--probabilities does not apply to --model ", s.model);
  only_for(Task::classification, s.sets_threshold(), "a threshold applies");
}

void settle_several_targets(Settings& s) {
  if (s.model.empty() && s.command != "compare") s.model = "ridge";
  if (s.csv.task == Task::classification || s.interval)
    throw InvalidParameter("several targets take neither --task classification nor --interval");
  if (s.model.empty() || model_named(s.model).takes_several_targets) return;
  std::string others;
  for (const ModelKind& kind : all_models()) {
    if (kind.takes_several_targets) others += (others.empty() ? "" : ", ") + std::string(kind.name);
  }
  throw InvalidParameter("--model ", s.model, " learns one target; for several, use ", others);
}

/// The task that --task or the model gives, or else the one that the target suggests.
Task task_for(const Settings& s, const Dataset& data) {
  if (s.csv.task) return *s.csv.task;
  const Task suggested = guess_task(data);
  if (data.more_targets.size() > 0) return suggested;
  if (s.model.empty() || s.command == "compare" || !model_named(s.model).regresses_on_numbers) {
    note(s, "the values of " + target_of(data) + " suggest " + name_of(suggested) +
                "; see --target and --task");
    return suggested;
  }
  if (!data.schema.labels.empty()) return Task::classification;
  if (suggested == Task::classification) {
    note(s, "the values of " + target_of(data) + " look like classes, but --model " + s.model +
                " takes numbers for a quantity; to classify, give --task classification");
  }
  return Task::regression;
}

}  // namespace

void check_search_is_wanted(const Settings& s) {
  if (s.command == "tune" || s.nested) return;
  if (!s.grid.empty()) throw InvalidParameter("--grid needs --tune");
  if (!s.ranges.empty() || s.trials || s.method != SearchMethod::automatic ||
      (!s.kernels.empty() && s.command != "compare"))
    throw InvalidParameter("--range, --method, --trials and --kernels need --tune");
}

void settle_model(Settings& s) {
  const bool asks_for_network = s.paper || s.accurate || !s.hidden_kernel.empty();
  if (s.model.empty() && asks_for_network) s.model = "mlp";
  if (s.model != "mlp" && asks_for_network)
    throw InvalidParameter("--paper, --accurate and --hidden-kernel apply only to --model mlp");
  if (s.scale.empty() && s.paper) s.scale = "minmax";
  if (s.scale.empty() && s.accurate) s.scale = "robust";
  if (s.model == "auto" && (s.command == "tune" || (s.command == "cv" && s.nested)))
    throw InvalidParameter("--model auto has nothing to tune; use kmlp train or kmlp cv");
  if (s.data == "-" && s.test == "-")
    throw InvalidParameter("DATA and --test cannot both be standard input");
  require_at_least("--time-limit", std::min(s.time_limit, 1.0), 0);
  settle_text(s);
  if (!s.csv.more_targets.empty()) settle_several_targets(s);
  if (s.model.empty()) return;
  const ModelKind& kind = model_named(s.model);
  if (kind.is_always_double && s.precision == "float")
    throw InvalidParameter("--model ", s.model, " always computes in double");
  if (!kind.task) return;
  const Task task = *kind.task;
  if (task == Task::transformation && (s.command != "train" || !s.test.empty()))
    throw InvalidParameter("--model ", s.model,
                           " has no score, so it takes neither cv, tune nor --test");
  if (!has_score(task) && s.command != "train")
    throw InvalidParameter("--model ", s.model,
                           " takes neither cv nor tune; kmlp train --test scores it on other rows");
  if (s.csv.task.value_or(task) != task)
    throw InvalidParameter("--model ", s.model, " is for ", name_of(task));
  s.csv.task = task;
}

void settle_text(Settings& s) {
  if (s.csv.text && s.kernel.empty() && s.kernels.empty()) s.kernel = "spectrum";
  std::set<bool> take_text;
  if (!s.kernel.empty()) take_text.insert(KernelFormula::parse(s.kernel).takes_text());
  for (const std::string& kernel : s.kernels)
    take_text.insert(KernelFormula::parse(kernel).takes_text());
  if (take_text.size() > 1)
    throw InvalidParameter("the kernels must all take text, or all take numbers");
  if (!take_text.contains(true)) {
    if (s.csv.text) throw InvalidParameter("--text needs --kernel spectrum or weighted-degree");
    return;
  }
  if (!s.model.empty() && !model_named(s.model).takes_sparse_rows)
    throw InvalidParameter("--model ", s.model, " takes no kernel on text");
  if (!(s.scale.empty() || s.scale == "none") || s.log_target || s.stream)
    throw InvalidParameter("a kernel on text takes neither --scale, --log-target nor --stream");
  s.scale = "none";
  if (!s.csv.text) s.csv.text = "";
}

Problem::Problem(Settings& settings)
    : s_(settings),
      rows_(read_training_data(settings)),
      task_(task_for(s_, data())),
      scorer_(s_, task_, data()) {
  if (s_.model.empty())
    settings.model = task_ == Task::classification    ? "svc"
                     : data().more_targets.size() > 0 ? "ridge"
                                                      : "svr";
  if (!has_score(task_) && !s_.csv.target && !data().schema.target.empty()) {
    note(s_, "took the last column, \"" + data().schema.target + "\", for " +
                 (task_ == Task::correlation ? "the second view; see --target"
                                             : "a target, and so for no feature; see --no-target"));
  }
  check_options_fit_task(s_, task_);
  if (task_ == Task::classification) rows_.table.schema.positive = scorer_.positive();
  note_cost_of_pairs(s_, data());
  const ColumnVector<double>& targets = data().targets;
  if (task_ == Task::novelty_detection && s_.command != "train" &&
      !(data().schema.labels.empty() && targets.size() > 0 && (targets.array().abs() == 1).all())) {
    throw InvalidData(
        "to score a one-class model, the target must be 1 for normal rows and -1 for novelties");
  }
  if (task_ == Task::classification && !rows_.batches && targets.size() > 0 &&
      targets.minCoeff() == targets.maxCoeff()) {
    throw InvalidData(target_of(data()), " has the single class ",
                      data().schema.label_text(static_cast<int>(std::clamp(targets[0], -2e9, 2e9))),
                      "; a classifier needs two, so check --target");
  }
}

TunablePtr Problem::learner(Settings& settings) const {
  const ModelKind& kind = model_named(settings.model);
  if (settings.scale.empty()) settings.scale = kind.scale;
  if (!settings.kernels.empty()) return search_among_kernels(settings);
  if (settings.kernel.empty()) settings.kernel = kind.kernel;
  resolve_parameters(settings, known_parameters(settings));
  TunablePtr model = kind.make(settings, task_);
  return settings.balanced && !kind.has_class_weights ? balanced(std::move(model)) : model;
}

std::vector<Parameter> Problem::known_parameters(Settings settings) const {
  const ModelKind& kind = model_named(settings.model);
  if (settings.scale.empty()) settings.scale = kind.scale;
  if (settings.kernel.empty()) settings.kernel = kind.kernel;
  settings.parameters.clear();
  settings.assignments = settings.grid = settings.ranges = {};
  return kind.make(settings, task_)->parameters();
}

TunablePtr Problem::search_among_kernels(Settings& settings) const {
  std::vector<KernelCandidate> candidates;
  std::set<std::string> used;
  for (const std::string& kernel : settings.kernels) {
    Settings own = settings;
    own.kernel = kernel;
    own.kernels.clear();
    keep_what_applies(own, known_parameters(own), used);
    TunablePtr model = learner(own);
    candidates.push_back({kernel, std::move(model), search_options(own)});
    settings.kernel += (settings.kernel.empty() ? "" : ", ") + kernel;
  }
  require_all_used(settings, used, "kernels");
  settings.grid = settings.ranges = {};  // Each candidate has its own.
  return among_kernels(std::move(candidates));
}

LearnerPtr Problem::wrapped(LearnerPtr learner, const Settings& s) const {
  if (s.interval) return with_intervals(std::move(learner), *s.interval, s.seed, s.threads);
  if (task_ != Task::classification) return learner;
  const ModelKind& kind = model_named(s.model);
  const bool has_own = kind.probabilities != Probabilities::on_request &&
                       kind.probabilities != Probabilities::none && !s.paper;
  bool calibrates = s.calibrate || s.sets_threshold();
  if (s.probabilities && kind.probabilities == Probabilities::uncalibrated && !s.paper &&
      rows_.batches) {
    note(s, "streamed rows cannot be held out, so the probabilities are not calibrated");
  } else if (s.probabilities && kind.probabilities != Probabilities::on_request &&
             kind.probabilities != Probabilities::calibrated) {
    calibrates = true;
  }
  const bool needs_them = scorer_.metric() && scorer_.metric()->needs.probabilities;
  if (needs_them && !calibrates && !has_own && !s.probabilities)
    throw InvalidParameter("--metric ", s.metric, " needs probabilities; add --probabilities");
  if (!calibrates) return learner;

  CalibrationOptions options{
      .positive = scorer_.positive(),
      .threshold = s.threshold,
      .recall = s.recall,
      .class_weighting = s.balanced ? ClassWeighting::balanced : ClassWeighting::given,
      .seed = s.seed,
      .threads = s.threads};
  if (!s.threshold_metric.empty())
    options.threshold_metric = scorer_.metric_named(s.threshold_metric);
  return calibrated(std::move(learner), options);
}

CrossValidationOptions Problem::fold_options() const {
  CrossValidationOptions options{.folds = s_.folds.value_or(CrossValidationOptions{}.folds),
                                 .seed = s_.seed,
                                 .metric = scorer_.metric(),
                                 .threads = s_.threads,
                                 .repeats = s_.repeats,
                                 .class_scores = !s_.plot.empty()};
  const std::set<double> groups(data().groups.begin(), data().groups.end());
  if (!s_.folds && groups.size() > 1)
    options.folds = std::min(options.folds, static_cast<int>(groups.size()));
  // R^2 means little on a handful of rows. Such folds are scored by RMSE, and R^2 is taken over
  // all.
  constexpr Index least_rows_for_r2 = 5;
  if (!options.metric && task_ == Task::regression &&
      rows_.count < least_rows_for_r2 * options.folds)
    options.metric = Metric::rmse();
  return options;
}

SearchOptions Problem::search_options(const Settings& settings) const {
  const CrossValidationOptions folds = fold_options();
  SearchOptions options{.method = settings.method,
                        .grid = parse_grid(settings),
                        .ranges = parse_ranges(settings),
                        .trials = settings.trials.value_or(SearchOptions{}.trials),
                        .folds = folds.folds,
                        .seed = folds.seed,
                        .metric = folds.metric,
                        .refit = false,
                        .checkpoint = settings.checkpoint,
                        .threads = folds.threads,
                        .repeats = folds.repeats};
  // Calibration comes after the search, which can judge only the ranking that it will start from.
  const Probabilities own = model_named(settings.model).probabilities;
  const bool has_probabilities = own > Probabilities::on_request
                                     ? !settings.paper
                                     : own == Probabilities::on_request && settings.probabilities;
  const bool lacks_probabilities =
      options.metric && options.metric->needs.probabilities && !has_probabilities;
  // A threshold will change the labels, so a metric of the uncalibrated labels would mislead.
  const bool judges_labels = !options.metric || !(options.metric->needs.probabilities ||
                                                  options.metric->needs.class_scores);
  if (lacks_probabilities || (settings.sets_threshold() && judges_labels))
    options.metric = scorer_.metric_named("auc");
  for (const auto& [path, value] : settings.parameters) {
    if (path != "tolerance" && path != "cache_mb") options.fixed.push_back(path);
  }
  return options;
}

SearchOptions Problem::inner_search_options(const Settings& settings) const {
  SearchOptions options = search_options(settings);
  options.folds = std::min(options.folds, SearchOptions{}.folds);
  options.repeats = 1;
  return options;
}

Json Problem::describe_folds(int folds) const {
  Json result{{"folds", folds}};
  if (s_.repeats > 1) result["repeats"] = s_.repeats;
  result["split"] = s_.forward              ? "forward in time"
                    : data().groups.empty() ? "shuffled"
                                            : "by the groups of " + s_.csv.groups;
  return result;
}

}  // namespace cli
