// The command compare.
#include <algorithm>
#include <kmlp/selection/compare.hpp>
#include <set>

#include "commands.hpp"
#include "figures.hpp"
#include "models.hpp"
#include "notes.hpp"
#include "parameters.hpp"
#include "problem.hpp"
#include "support/charts.hpp"
#include "trainable.hpp"
#include "wrappers.hpp"

namespace cli {
namespace {

using namespace kmlp;
using Names = std::vector<std::string>;

bool asks_for_network(const Settings& s) {
  return s.paper || s.accurate || !s.hidden_kernel.empty();
}

/// The settings for reading the data, which must suit every model.
void settle_models(Settings& s) {
  if (s.models.empty() && asks_for_network(s)) s.models = {"mlp"};
  if (asks_for_network(s) && std::ranges::count(s.models, "mlp") == 0)
    throw InvalidParameter("--paper, --accurate and --hidden-kernel apply only to --model mlp");
  for (const std::string& name : s.models) {
    const ModelKind& kind = model_named(name);
    if (kind.task && kind.task != Task::classification && kind.task != Task::regression)
      throw InvalidParameter("compare takes classifiers or regressors, but not --model ", name);
    if (kind.task && s.csv.task.value_or(*kind.task) != kind.task)
      throw InvalidParameter("--model ", name, " is for ", name_of(*kind.task));
    if (kind.task) s.csv.task = kind.task;
    if (s.model.empty() || !kind.takes_sparse_rows) s.model = name;
  }
  if (s.csv.text && s.kernels.empty()) s.kernels = {"spectrum", "weighted-degree"};
  settle_text(s);
}

/// Each model with each kernel. One model alone is compared with itself, on the paper's kernels.
std::vector<Settings> entrants(const Settings& s, const Problem& problem) {
  Names models = s.models.empty() ? Names{s.model} : s.models;
  if (s.models.empty() && s.kernels.empty() && !problem.rows().sparse)
    models.insert(models.end(), {"mlp", "auto"});
  Names kernels = s.kernels.empty() ? Names{""} : s.kernels;
  if (s.kernels.empty() && models.size() == 1 && models[0] != "auto" && !s.models.empty())
    kernels = {"linear", "polynomial", "rbf", "tanh", "logistic"};

  std::vector<Settings> all;
  std::set<std::pair<std::string, std::string>> seen;
  for (const std::string& model : models) {
    for (const std::string& kernel : kernels) {
      Settings own = s;
      own.model = model;
      own.kernel = model == "auto" ? "" : kernel;
      own.kernels.clear();
      if (model == "auto") own.scale = own.precision = "";
      if (model_named(model).is_always_double) own.precision = "";
      if (model != "mlp") {
        own.paper = own.accurate = false;
        own.hidden_kernel = "";
      }
      if (seen.emplace(own.model, own.kernel).second) all.push_back(own);
    }
  }
  return all;
}

std::vector<Contender> contenders(const Settings& s, const Problem& problem) {
  const bool needs_probabilities =
      problem.scorer().metric() && problem.scorer().metric()->needs.probabilities;
  std::vector<Contender> all;
  std::set<std::string> used;
  for (Settings& own : entrants(s, problem)) {
    own.calibrate |=
        needs_probabilities && !own.probabilities &&
        (own.paper || model_named(own.model).probabilities <= Probabilities::on_request);
    keep_what_applies(own, problem.known_parameters(own), used);
    const bool tunes = own.nested && own.model != "auto";
    settle_model(own);
    const TunablePtr bare = problem.learner(own);
    const LearnerPtr learner =
        problem.wrapped(tunes ? tuned(bare, problem.inner_search_options(own)) : bare, own);
    const std::string name = own.kernel.empty() ? own.model : own.model + " " + own.kernel;
    if (problem.task() == Task::regression) {
      all.emplace_back(name, Trainable<Task::regression>(learner, problem.data().schema));
    } else {
      all.emplace_back(name, Trainable<Task::classification>(learner, problem.data().schema));
    }
  }
  if (s.favours_rare_classes() &&
      !s.csv.text) {  // The library's baseline would not be held to the same.
    Settings plain = s;
    plain.model = "svc";
    plain.kernel = "linear";
    plain.parameters.clear();
    plain.kernels = plain.assignments = plain.grid = plain.ranges = {};
    plain.paper = false;
    plain.calibrate |= needs_probabilities;
    const LearnerPtr learner = problem.wrapped(problem.learner(plain), plain);
    all.emplace_back("linear baseline",
                     Trainable<Task::classification>(learner, problem.data().schema));
  }
  require_all_used(s, used, "models");
  return all;
}

Json describe_ranking(const Comparison& comparison, const Settings& s) {
  Json rows = Json::object();
  for (const ComparedModel& model : comparison.models) {
    if (!model.error.empty()) {
      note(s, model.name + " failed: " + model.error);
      if (s.json) rows[model.name] = {{"error", model.error}};
      continue;
    }
    Json& row = rows[model.name] = {{"score", model.cv.mean},
                                    {"difference", model.from_best.mean},
                                    {"lower", model.from_best.lower},
                                    {"upper", model.from_best.upper},
                                    {"clearly_worse", model.from_best.is_significant()},
                                    {"fit_seconds", model.fit_seconds},
                                    {"predict_seconds", model.predict_seconds}};
    if (s.json) row["fold_scores"] = model.cv.scores;
    FitStatus status = FitStatus::converged;
    for (const FitReport& report : model.cv.reports) status = std::max(status, report.status);
    const bool has_run_its_epochs =
        std::ranges::any_of(all_models(),
                            [&](const ModelKind& kind) {
                              return kind.runs_epochs && model.name.starts_with(kind.name);
                            }) &&
        status == FitStatus::iteration_limit;
    if (status != FitStatus::converged && !has_run_its_epochs)
      note(s, model.name + " " + std::string(describe(status)));
  }
  return rows;
}

}  // namespace

Exit compare_models(Settings settings) {
  check_search_is_wanted(settings);
  settle_models(settings);
  const Problem problem(settings);
  const std::vector<Contender> all = contenders(settings, problem);
  note_training_data(problem.rows(), problem.task(), settings);

  // Small data gets fewer than the usual ten folds, so that R^2 has five rows in each.
  constexpr Index usual_folds = 10;
  ComparisonOptions options{
      .folds = settings.folds,
      .seed = settings.seed,
      .metric = problem.fold_options().metric,
      .linear_baseline = !settings.favours_rare_classes() && !settings.csv.text,
      .threads = settings.threads,
      .repeats = settings.repeats};
  if (problem.rows().count < 5 * usual_folds) options.folds = problem.fold_options().folds;
  const Comparison comparison = problem.rows().with_dataset([&](const auto& data) {
    return compare(all, data, options, ProgressLine(settings).control());
  });

  const ComparedModel& best = comparison.models[0];
  Json result{{"task", name_of(problem.task())}, {"rows", problem.rows().count}};
  result.update(describe_columns(problem.data().schema));
  result.update(problem.describe_folds(static_cast<int>(best.cv.folds.size()) / settings.repeats));
  if (settings.nested) result["tuned"] = "within each fold";
  result.update({{"metric", comparison.metric},
                 {"score_is", "the mean over the folds"},
                 {"best", best.name},
                 {"level", options.level},
                 {"models", describe_ranking(comparison, settings)}});
  if (!settings.plot.empty())
    save_panels({plot::differences(comparison), plot::score_against_time(comparison)}, settings);
  print_result(result, settings);
  return success;
}

}  // namespace cli
