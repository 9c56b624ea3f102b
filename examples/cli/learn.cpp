#include <set>
#include <sstream>

#include "commands.hpp"
#include "data.hpp"
#include "describe.hpp"
#include "figures.hpp"
#include "learner.hpp"
#include "models.hpp"
#include "notes.hpp"
#include "text.hpp"

namespace cli {
namespace {

using namespace kmlp;

/// What the options imply before the data is read.
void settle_model(Settings& s) {
  const bool asks_for_network = s.paper || s.accurate || !s.hidden_kernel.empty();
  if (s.model.empty() && asks_for_network) s.model = "mlp";
  if (s.model != "mlp" && asks_for_network)
    throw InvalidParameter("--paper, --accurate and --hidden-kernel apply only to --model mlp");
  if (s.scale.empty() && s.paper) s.scale = "minmax";
  if (s.scale.empty() && s.accurate) s.scale = "robust";
  if (s.model == "auto" && s.command == "tune")
    throw InvalidParameter("--model auto has nothing to tune; use kmlp train or kmlp cv");
  if (s.data == "-" && s.test == "-")
    throw InvalidParameter("DATA and --test cannot both be standard input");
  require_at_least("--time-limit", std::min(s.time_limit, 1.0), 0);
  if (s.model == "gp" && s.precision == "float")
    throw InvalidParameter("--model gp always computes in double");
  if (s.model == "kpca" && (s.command != "train" || !s.test.empty()))
    throw InvalidParameter("--model kpca has no score, so it takes neither cv, tune nor --test");
  if (s.model.empty() || !model_named(s.model).task) return;
  const Task task = *model_named(s.model).task;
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
      const auto number = number_of(value);
      if (!number) throw InvalidParameter("--grid takes the form c=1,10, but got \"", text, "\"");
      choices.values.push_back(*number);
    }
  }
  return grid;
}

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

/// One run of train, cv or tune.
class Job {
 public:
  explicit Job(Settings settings)
      : s_(std::move(settings)),
        grid_(parse_grid(s_)),
        rows_(read_training_data(s_)),
        task_(s_.csv.task ? *s_.csv.task : guess_task(data_)) {
    is_default_model_ = s_.model.empty();
    if (is_default_model_) s_.model = task_ == Task::classification ? "svc" : "svr";
    if (s_.kernel.empty()) s_.kernel = model_named(s_.model).kernel;
    if (s_.scale.empty()) s_.scale = model_named(s_.model).scale;
    if (!s_.csv.task)
      note(s_, "the values of " + target() + " suggest " + name_of(task_) +
                   "; see --target and --task");
    note_cost_of_pairs(s_, data_);
    if (task_ == Task::novelty_detection && s_.command != "train" &&
        !scores(task_, data_, RowMatrix<double>::Ones(data_.rows(), 1)).contains("accuracy")) {
      throw InvalidData(
          "to score a one-class model, the target must be 1 for normal rows and -1 for novelties");
    }
    learner_ = model_named(s_.model).make(s_, task_);
    if (!s_.test.empty()) test_ = read_test();
    if (task_ == Task::classification && !rows_.batches && data_.targets.size() > 0 &&
        data_.targets.minCoeff() == data_.targets.maxCoeff()) {
      throw InvalidData(
          target(), " has the single class ",
          data_.schema.label_text(static_cast<int>(std::clamp(data_.targets[0], -2e9, 2e9))),
          "; a classifier needs two, so check --target");
    }
  }

  Exit run() {
    try {
      note_training_data(rows_, task_, s_);
      if (test_) note_test_data(*test_, task_, s_);
      if (s_.command == "train") train();
      if (s_.command == "cv") cross_validate();
      if (s_.command == "tune") tune();
    } catch (const InvalidData& error) {
      throw InvalidData(with_lines(error.what(), rows_, s_.data, s_));
    } catch (const NumericalError& error) {
      print_message("error", error.what());
      return not_converged;
    } catch (const Interrupted& error) {
      print_message("error", std::string(error.what()) + "; raise --time-limit");
      return not_converged;
    }
    return finish();
  }

 private:
  void train() {
    const Stopwatch watch;
    const std::string bytes = learner_->fit(rows_, ProgressLine(s_).control());
    adopt(bytes, watch.seconds());
  }

  void cross_validate() {
    const Stopwatch watch;
    const CrossValidation cv = learner_->cross_validate(
        rows_, {.folds = s_.folds, .seed = s_.seed, .metric = fold_metric(), .threads = s_.threads},
        ProgressLine(s_).control());
    result_ = {{"model", s_.model},
               {"task", name_of(task_)},
               {"kernel", s_.kernel},
               {"scale", s_.gives_period() && s_.scale != "none" ? "centred" : s_.scale},
               {"rows", data_.rows()}};
    if (s_.model == "auto") drop_choices_of_auto(result_);
    result_.update(describe_columns(data_.schema));
    result_["folds"] = s_.folds;
    result_.update(scores(task_, data_, cv.predictions));
    if (task_ != Task::regression) result_["accuracy"] = cv.mean;  // as in a search
    if (!fold_metric()) result_.update({{"deviation", cv.deviation}, {"fold_scores", cv.scores}});
    double seconds = 0;
    for (const FitReport& report : cv.reports) {
      seconds += report.seconds;
      status_ = std::max(status_, report.status);
    }
    result_.update({{"fit_seconds", seconds}, {"predict_seconds", cv.predict_seconds}});
    if (has_run_its_epochs()) judge_folds_of_network(s_.time_limit - watch.seconds());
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
      result_["scored_on"] = "the winner's folds";
      result_.update(scores_of(search.candidates[search.winner]));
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
      uninterrupted({s_.plot},
                    [&] { plot::save_svg(panels_, s_.plot, static_cast<int>(panels_.size())); });
    result_["converged"] = status_ == FitStatus::converged;
    if (!s_.out.empty()) result_["saved_to"] = s_.out;
    if (is_default_model_ && !rows_.sparse)
      result_["hint"] = "--model auto is usually more accurate";
    print_result(result_, s_);
    if (status_ == FitStatus::converged) {
      note_constant();
      return success;
    }
    if (s_.model == "auto" && status_ == FitStatus::time_limit) {
      note(s_,
           "the time limit ended training, so this is the best model so far; it may have learned "
           "from only a sample of the rows");
      return success;
    }
    print_message("error", failure());
    return not_converged;
  }

  [[nodiscard]] std::string failure() const {
    if (has_run_its_epochs()) {
      return "training did not converge: the network is no better than a constant, even on its "
             "training rows; try another kernel, --learning-rate or --scale, or more --epochs";
    }
    return "training " + std::string(describe(status_)) +
           (status_ == FitStatus::time_limit ? "; raise --time-limit" : "");
  }

  void note_constant() const {
    if (!is_no_better_than_constant(task_, test_ ? test_->table : data_, result_)) return;
    const std::string constant = task_ == Task::regression ? "the mean" : "the commonest class";
    std::string advice =
        "the features may say little about the target, or the model may need other parameters";
    if (s_.command != "tune" && s_.model != "auto") advice += ", which kmlp tune searches";
    if (task_ == Task::classification) advice += "; to favour a rare class, give --weights";
    if (has_network_learned_ && (test_ || s_.command != "train"))
      advice =
          "the network overfits its training rows, so try --weight-decay, --validation-fraction or "
          "fewer --hidden-units";
    note(s_, "the model is no better than a constant: always predicting " + constant +
                 " scores at least as well; " + advice);
  }

  /// Saves, describes and scores the fitted model.
  void adopt(const std::string& bytes, double fit_seconds) {
    if (!s_.out.empty()) uninterrupted({s_.out}, [&] { replace_file(s_.out, bytes); });
    const AnyModel model = model_in(bytes);
    status_ = model.report().status;
    result_ = describe_model(model);
    result_.update({{"rows", rows_.count},
                    {"iterations", model.report().iterations},
                    {"objective", model.report().objective}});
    if (has_run_its_epochs()) judge_network(model);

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

  [[nodiscard]] bool has_run_its_epochs() const {
    return s_.model == "mlp" && status_ == FitStatus::iteration_limit;
  }

  /// A network's plan is to run its epochs. That is a failure only if it ends no better than a
  /// constant on its own training rows.
  void judge_network(const AnyModel& model) {
    has_network_learned_ =
        !is_no_better_than_constant(task_, data_, scores(task_, data_, model.predict(data_)));
    if (has_network_learned_) status_ = FitStatus::converged;
  }

  /// After a bad score, only a fit on all rows tells overfitting from a failure to learn.
  void judge_folds_of_network(double seconds_left) {
    if (!is_no_better_than_constant(task_, data_, result_)) {
      status_ = FitStatus::converged;
      return;
    }
    Settings rest = s_;
    rest.time_limit = std::max(0.0, seconds_left);
    const AnyModel model = model_in(learner_->fit(rows_, ProgressLine(rest).control()));
    status_ = std::max(status_, model.report().status);
    judge_network(model);
  }

  /// R^2 means little on a handful of rows. Such folds are scored by RMSE, and R^2 is taken over
  /// all.
  [[nodiscard]] std::optional<Metric> fold_metric() const {
    if (task_ == Task::regression && data_.rows() < Index{5} * s_.folds) return Metric::rmse();
    return std::nullopt;
  }

  /// As those of `cv`: R^2 and RMSE are of all out-of-fold predictions together.
  [[nodiscard]] Json scores_of(const Candidate& winner) const {
    if (task_ != Task::regression) return {{"accuracy", winner.mean}};
    const bool has_r2 = !result_.at("r2").is_null();
    const double r2 = 1 - winner.pooled_rmse * winner.pooled_rmse / target_variance(data_);
    return {{"r2", has_r2 ? Json(r2) : Json()}, {"rmse", winner.pooled_rmse}};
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
  bool is_default_model_ = false;
  bool has_network_learned_ = false;
  std::vector<plot::Panel> panels_;
};

}  // namespace

Exit learn(Settings settings) {
  settle_model(settings);
  return Job(std::move(settings)).run();
}

}  // namespace cli
