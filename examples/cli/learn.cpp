#include <sstream>

#include "commands.hpp"
#include "data.hpp"
#include "describe.hpp"
#include "figures.hpp"
#include "learner.hpp"

namespace cli {
namespace {

using namespace kmlp;

/// What the options imply before the data is read.
void settle_model(Settings& s) {
  if (s.model.empty() && (s.paper || !s.hidden_kernel.empty())) s.model = "mlp";
  if (s.model != "mlp" && (s.paper || !s.hidden_kernel.empty()))
    throw InvalidParameter("--paper and --hidden-kernel apply only to --model mlp");
  if (s.scale.empty() && s.paper) s.scale = "minmax";
  if (s.data == "-" && s.test == "-")
    throw InvalidParameter("DATA and --test cannot both be standard input");
  require_at_least("--time-limit", std::min(s.time_limit, 1.0), 0);
  if (s.model == "gp" && s.precision == "float")
    throw InvalidParameter("--model gp always computes in double");
  if (s.model == "kpca" && (s.command != "train" || !s.test.empty()))
    throw InvalidParameter("--model kpca has no score, so it takes neither cv, tune nor --test");
  if (s.model.empty() || s.model == "mlp" || s.model == "nystroem") return;
  const Task task = s.model == "one-class"     ? Task::novelty_detection
                    : s.model == "kpca"        ? Task::transformation
                    : s.model.ends_with("svc") ? Task::classification
                                               : Task::regression;
  if (s.csv.task.value_or(task) != task)
    throw InvalidParameter("--model ", s.model, " is for ", name_of(task));
  s.csv.task = task;
}

std::vector<Choices> parse_grid(const Settings& settings) {
  std::vector<Choices> grid;
  for (const std::string& text : settings.grid) {
    const std::size_t equals = text.find('=');
    Choices& choices = grid.emplace_back(Choices{path_of(text.substr(0, equals))});
    if (settings.parameters.contains(choices.parameter))
      throw InvalidParameter("--", flag_of(choices.parameter), " is both fixed and in the grid");
    std::istringstream values(equals == std::string::npos ? "?" : text.substr(equals + 1));
    for (std::string value; std::getline(values, value, ',');) {
      const auto number = kmlp::detail::parse_number(value);
      if (!number) throw InvalidParameter("--grid takes the form c=1,10, but got \"", text, "\"");
      choices.values.push_back(*number);
    }
  }
  return grid;
}

/// One run of train, cv or tune.
class Job {
 public:
  explicit Job(Settings settings)
      : s_(std::move(settings)),
        grid_(parse_grid(s_)),
        rows_(read_training_data(s_)),
        task_(s_.csv.task ? *s_.csv.task : guess_task(data_)) {
    if (s_.scale.empty()) s_.scale = "standard";
    if (s_.model.empty()) s_.model = task_ == Task::classification ? "svc" : "svr";
    if (!s_.csv.task)
      note(s_, "the values of " + target() + " suggest " + name_of(task_) +
                   "; see --target and --task");
    if (task_ == Task::novelty_detection && s_.command != "train" &&
        !scores(task_, data_, RowMatrix<double>::Ones(data_.rows(), 1)).contains("accuracy")) {
      throw InvalidData(
          "to score a one-class model, the target must be 1 for normal rows and -1 for novelties");
    }
    learner_ = learner_for(s_);
    if (!s_.test.empty()) test_ = read_test();
    if (task_ == Task::classification && !rows_.batches && data_.targets.size() > 0 &&
        data_.targets.minCoeff() == data_.targets.maxCoeff()) {
      throw InvalidData(
          target(), " has the single class ",
          data_.schema.label_text(static_cast<int>(std::clamp(data_.targets[0], -2e9, 2e9))),
          "; a classifier needs two, so check --target");
    }
  }

  void train() {
    const Stopwatch watch;
    const std::string bytes = learner_->fit(rows_, ProgressLine(s_).control());
    adopt(bytes, watch.seconds());
  }

  void cross_validate() {
    const CrossValidation cv = run_folds(*learner_, ProgressLine(s_).control());
    result_ = {{"model", s_.model},
               {"task", name_of(task_)},
               {"kernel", s_.kernel},
               {"scale", s_.scale},
               {"rows", data_.rows()}};
    result_.update(describe_columns(data_.schema));
    result_["folds"] = s_.folds;
    result_.update(fold_scores(cv));
    if (!fold_metric()) result_.update({{"deviation", cv.deviation}, {"fold_scores", cv.scores}});
    double seconds = 0;
    for (const FitReport& report : cv.reports) {
      seconds += report.seconds;
      status_ = std::max(status_, report.status);
    }
    result_.update({{"fit_seconds", seconds}, {"predict_seconds", cv.predict_seconds}});
    excuse_epochs(cv.predictions);
    if (!s_.plot.empty())
      panels_.push_back(outcome(task_, data_, cv.predictions, "cross-validated"));
  }

  void tune() {
    SearchOptions options{.grid = grid_,
                          .folds = s_.folds,
                          .seed = s_.seed,
                          .metric = fold_metric(),
                          .checkpoint = s_.checkpoint,
                          .threads = s_.threads};
    for (const auto& [path, value] : s_.parameters) {
      if (path != "tolerance" && path != "cache_mb") options.fixed.push_back(path);
    }
    const auto search = learner_->tune(rows_, options, ProgressLine(s_).control());
    if (!s_.plot.empty()) panels_.push_back(heat_map(search));
    adopt(search.best, search.seconds);
    if (!test_) {
      result_.update({{"scored_on", "the winner's folds"}, {metric(), search.best_score()}});
      Settings winner = s_;
      for (const auto& [path, value] : search.best_parameters()) winner.parameters[path] = value;
      if (task_ == Task::regression)
        result_.update(fold_scores(run_folds(*learner_for(winner), {})));
    }
    result_.update({{"best", describe_parameters(search.best_parameters())},
                    {"best_cv_score", search.best_score()},
                    {"at_edge", Json::array()}});
    for (const std::string& path : search.at_edge) result_["at_edge"].push_back(flag_of(path));
    if (!search.at_edge.empty())
      note(s_, "the winner lies on the edge of the grid; a wider one may find better");
    result_["candidates"] = describe_candidates(search);
    if (search.status == FitStatus::time_limit)
      note(s_, "the time limit ended the search before all candidates were tried");
  }

  [[nodiscard]] std::string target() const {
    return data_.schema.target.empty() ? "the target"
                                       : "the target \"" + data_.schema.target + "\"";
  }

  Exit finish() {
    if (!s_.plot.empty())
      uninterrupted([&] { plot::save_svg(panels_, s_.plot, static_cast<int>(panels_.size())); });
    result_["converged"] = status_ == FitStatus::converged;
    if (!s_.out.empty()) result_["saved_to"] = s_.out;
    print_result(result_, s_);
    if (status_ == FitStatus::converged) return success;
    print_message("error", "training " + std::string(describe(status_)) +
                               (status_ == FitStatus::time_limit ? "; raise --time-limit" : ""));
    return not_converged;
  }

 private:
  [[nodiscard]] std::string metric() const { return task_ == Task::regression ? "r2" : "accuracy"; }

  /// Saves, describes and scores the fitted model.
  void adopt(const std::string& bytes, double fit_seconds) {
    if (!s_.out.empty()) uninterrupted([&] { replace_file(s_.out, bytes); });
    const AnyModel model = model_in(bytes);
    status_ = model.report().status;
    result_ = describe_model(model);
    result_.update({{"rows", rows_.count},
                    {"iterations", model.report().iterations},
                    {"objective", model.report().objective}});
    if (s_.model == "mlp") excuse_epochs(model.predict(data_));

    const Rows& scored = test_ ? *test_ : rows_;
    const Dataset& rows = scored.table;
    const std::string which = test_                       ? "test rows"
                              : rows.rows() < rows_.count ? "a sample of the training rows"
                                                          : "training rows";
    if (test_) note_unseen_labels(model, rows, s_);
    const Stopwatch watch;
    const RowMatrix<double> predicted = model.predict(scored.features());
    const double predict_seconds = watch.seconds();
    if (task_ != Task::transformation) result_["scored_on"] = which;
    result_.update(scores(task_, rows, predicted));
    result_.update({{"fit_seconds", fit_seconds}, {"predict_seconds", predict_seconds}});
    if (s_.plot.empty()) return;
    if (s_.model == "mlp") panels_.push_back(learning_curve(model.summary().loss_curve));
    panels_.push_back(task_ == Task::transformation ? projections(rows, predicted)
                      : task_ == Task::novelty_detection
                          ? sorted_decisions(model.decision_function(scored.features()), which)
                          : outcome(task_, rows, predicted, which));
  }

  [[nodiscard]] Rows read_test() const {
    const DataFile file = open_data(s_.test);
    const Input input{data_.schema, rows_.width()};
    Settings settings = s_;
    settings.csv.target.reset();  // the schema names the columns now
    settings.csv.ignore = settings.csv.categorical = {};
    std::optional<Rows> test;
    try {
      test = read_data_for(input, file, settings);
    } catch (const FileError&) {
      if (std::exchange(settings.csv.weights, "").empty()) throw;
      test = read_data_for(input, file, settings);
      note(s_, file.name() + " has no usable weights, so its rows count equally");
    }
    if (test->table.targets.size() == 0 && task_ != Task::novelty_detection)
      throw FileError(file.name(), " lacks the target, which --test needs");
    return *test;
  }

  /// A network's plan is to run its epochs. That is a failure only if it ends worse than a
  /// constant.
  void excuse_epochs(const RowMatrix<double>& predicted) {
    if (s_.model != "mlp" || status_ != FitStatus::iteration_limit) return;
    const Json score = scores(task_, data_, predicted)[metric()];
    const bool has_learned = task_ == Task::regression
                                 ? score.is_null() || score.get<double>() >= 0
                                 : predicted.minCoeff() < predicted.maxCoeff();
    if (has_learned) status_ = FitStatus::converged;
  }

  [[nodiscard]] std::unique_ptr<Learner> learner_for(const Settings& settings) const {
    return s_.precision == "float" ? make_learner<float>(settings, task_)
                                   : make_learner<double>(settings, task_);
  }

  /// R^2 means little on a handful of rows. Such folds are scored by RMSE, and R^2 is taken over
  /// all.
  [[nodiscard]] std::optional<Metric> fold_metric() const {
    if (task_ == Task::regression && data_.rows() < Index{5} * s_.folds) return Metric::rmse();
    return std::nullopt;
  }

  [[nodiscard]] CrossValidation run_folds(const Learner& learner, const FitControl& control) const {
    return learner.cross_validate(
        rows_, {.folds = s_.folds, .seed = s_.seed, .metric = fold_metric(), .threads = s_.threads},
        control);
  }

  [[nodiscard]] Json fold_scores(const CrossValidation& cv) const {
    Json result = scores(task_, data_, cv.predictions);
    if (!fold_metric()) result[metric()] = cv.mean;
    return result;
  }

  [[nodiscard]] Json describe_candidates(const SearchReport& search) const {
    Json all = Json::array();
    std::vector<std::string> errors;
    for (const Candidate& candidate : search.candidates) {
      constexpr std::array statuses{"scored", "failed", "unfinished"};
      all.push_back({{"parameters", describe_parameters(candidate.parameters)},
                     {"status", statuses.at(static_cast<int>(candidate.status))},
                     {"mean", candidate.mean},
                     {"deviation", candidate.deviation},
                     {"effort", candidate.effort}});
      if (candidate.status == CandidateStatus::failed)
        all.back()["error"] = errors.emplace_back(candidate.error);
    }
    if (!errors.empty())
      note(s_, std::to_string(errors.size()) + " candidates failed; the first in " + errors[0]);
    return s_.json ? all : Json(all.size());
  }

  Settings s_;
  std::vector<Choices> grid_;

  Rows rows_;
  const Dataset& data_ = rows_.table;
  Task task_;
  std::optional<Rows> test_;
  std::unique_ptr<Learner> learner_;
  Json result_;
  FitStatus status_ = FitStatus::converged;
  std::vector<plot::Panel> panels_;
};

}  // namespace

Exit learn(Settings settings) {
  settle_model(settings);
  Job job(settings);
  try {
    settings.command == "train" ? job.train()
    : settings.command == "cv"  ? job.cross_validate()
                                : job.tune();
  } catch (const NumericalError& error) {
    print_message("error", error.what());
    return not_converged;
  } catch (const Interrupted& error) {
    print_message("error", std::string(error.what()) + "; raise --time-limit");
    return not_converged;
  }
  return job.finish();
}

}  // namespace cli
