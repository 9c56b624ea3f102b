// The commands train, cv and tune.
#include "commands.hpp"
#include "data.hpp"
#include "describe.hpp"
#include "figures.hpp"
#include "models.hpp"
#include "notes.hpp"
#include "prediction_table.hpp"
#include "problem.hpp"
#include "wrappers.hpp"

namespace cli {
namespace {

using namespace kmlp;

/// One run of train, cv or tune.
class Job {
 public:
  explicit Job(Settings settings)
      : s_(std::move(settings)),
        is_default_model_(s_.model.empty()),
        problem_(with_dropped_rows_noted(s_)),
        bare_(problem_.learner(s_)),
        learner_(problem_.wrapped(
            s_.nested ? tuned(bare_, problem_.inner_search_options(s_)) : bare_, s_)) {
    s_.csv.dropped = nullptr;
    if (!s_.test.empty()) test_ = read_test_data(rows_, task_, s_);
  }

  Exit run() {
    try {
      note_training_data(rows_, task_, s_);
      note_choices_across_groups(bare_->parameters(), s_);
      if (test_) note_test_data(*test_, task_, s_);
      if (s_.command == "train") train();
      if (s_.command == "cv") cross_validate();
      if (s_.command == "tune") tune();
    } catch (const InvalidData& error) {
      throw InvalidData(with_lines(error.what(), rows_, s_.data, s_));
    }
    return finish();
  }

 private:
  Settings& with_dropped_rows_noted(Settings& settings) {
    if (settings.command == "cv")
      settings.csv.dropped = [this](Index row) { dropped_.push_back(row); };
    return settings;
  }

  void train() {
    const Stopwatch watch;
    const std::string bytes = learner_->fit(rows_, ProgressLine(s_).control());
    score(adopt(bytes), watch.seconds());
  }

  void cross_validate() {
    const Stopwatch watch;
    const CrossValidationOptions options = problem_.fold_options();
    const CrossValidation cv =
        cli::cross_validate(learner_, task_, rows_, options, ProgressLine(s_).control());
    result_ = {{"model", s_.model},
               {"task", name_of(task_)},
               {"kernel", s_.kernel},
               {"scale", s_.gives_period() && s_.scale != "none" ? "centred" : s_.scale},
               {"rows", data_.rows()}};
    if (s_.model == "auto") drop_choices_of_auto(result_);
    result_.update(describe_columns(data_.schema));
    result_.update(problem_.describe_folds(options.folds));
    if (s_.nested) result_["tuned"] = "within each fold";
    result_.update(scorer_.report(cv, options));
    if (scorer_.metric() || !options.metric)
      result_.update({{"deviation", cv.deviation}, {"fold_scores", cv.scores}});
    double seconds = 0;
    for (const FitReport& report : cv.reports) {
      seconds += report.seconds;
      status_ = std::max(status_, report.status);
    }
    result_.update({{"fit_seconds", seconds}, {"predict_seconds", cv.predict_seconds}});
    if (has_run_its_epochs()) judge_folds_of_network(s_.time_limit - watch.seconds());
    draw_folds(cv);
    if (!s_.out.empty()) save_predictions(cv);
  }

  void tune() {
    const Stopwatch watch;
    const SearchReport search =
        bare_->search(rows_, problem_.search_options(s_), ProgressLine(s_).control());
    if (!s_.plot.empty())
      panels_.push_back(search_chart(search, problem_.search_options(s_).metric));
    // The time limit is for the search alone.
    Settings unlimited = s_;
    unlimited.time_limit = Settings{}.time_limit;
    const TunablePtr winner = bare_->with(search.best_parameters());
    learner_ = problem_.wrapped(winner, s_);
    const AnyModel model = adopt(learner_->fit(rows_, ProgressLine(unlimited).control()));
    if (test_) {
      score(model, watch.seconds());
    } else {
      const double fit_seconds = watch.seconds();
      score_winner(search, /*is_wrapped*/ learner_ != winner, unlimited);
      const Stopwatch prediction;
      static_cast<void>(model.predict(rows_.features()));
      result_.update({{"fit_seconds", fit_seconds}, {"predict_seconds", prediction.seconds()}});
    }
    result_.update(describe_search(search, bare_->parameters(), s_));
  }

  /// A search keeps no predictions, so tables and charts take one more run of the winner's folds.
  void score_winner(const SearchReport& search, bool is_wrapped, const Settings& unlimited) {
    const CrossValidationOptions options = problem_.fold_options();
    const Candidate& winner = search.candidates[search.winner];
    result_["scored_on"] = "the winner's folds";
    result_.update(problem_.describe_folds(options.folds));
    const CrossValidation cv =
        cli::cross_validate(learner_, task_, rows_, options, ProgressLine(unlimited).control());
    result_.update(scorer_.report(cv, options));
    if (task_ != Task::regression && !is_wrapped)
      result_[scorer_.metric() ? scorer_.key() : "accuracy"] = winner.mean;
    draw_folds(cv);
  }

  /// Saves and describes the fitted model.
  AnyModel adopt(const std::string& bytes) {
    if (!s_.out.empty()) uninterrupted({s_.out}, [&] { replace_file(s_.out, bytes); });
    const AnyModel model = model_in(bytes);
    status_ = model.report().status;
    result_ = describe_model(model);
    result_.update({{"rows", rows_.count},
                    {"iterations", model.report().iterations},
                    {"objective", model.report().objective}});
    if (has_run_its_epochs()) judge_network(model);
    if (s_.plot.empty()) return model;
    if (model_named(s_.model).runs_epochs) panels_.push_back(learning_curve(model.summary()));
    if (task_ == Task::regression && data_.features.cols() == 1 && data_.more_targets.size() == 0)
      panels_.push_back(fitted_curve(model, data_));
    return model;
  }

  /// On the test rows, or else on those of training.
  void score(const AnyModel& model, double fit_seconds) {
    const Rows& scored = test_ ? *test_ : rows_;
    const Dataset& rows = scored.table;
    const std::string which = test_                       ? "test rows"
                              : rows.rows() < rows_.count ? "a sample of the training rows"
                                                          : "training rows";
    if (test_) note_unseen_labels(model, rows, s_);
    const Stopwatch watch;
    const ModelOutputs outputs = outputs_of(model, scored.features(), wanted_outputs());
    const double predict_seconds = watch.seconds();
    if (task_ != Task::transformation) result_["scored_on"] = which;
    result_.update(scorer_.report(rows, outputs));
    result_.update(describe_correlations(model, rows, outputs.predictions));
    result_.update({{"fit_seconds", fit_seconds}, {"predict_seconds", predict_seconds}});
    if (s_.probabilities && !model.summary().is_calibrated)
      note_timid_probabilities(model, scored, s_);
    if (s_.plot.empty()) return;
    if (task_ == Task::transformation) {
      panels_.push_back(
          projections(rows, outputs.predictions,
                      s_.model == "sammon" ? "Sammon map" : "Kernel principal components"));
    } else if (task_ == Task::clustering) {
      if (scored.sparse) throw InvalidParameter("--plot draws clusters only on a table of numbers");
      panels_.push_back(clusters(rows, outputs.predictions));
    } else if (task_ == Task::correlation) {
      panels_.push_back(
          first_canonical_pair(outputs.predictions, model.transform_second(rows.all_targets())));
    } else if (task_ == Task::novelty_detection) {
      panels_.push_back(sorted_decisions(model.decision_function(scored.features()), which));
    } else {
      draw_outcome(panels_, task_, rows, outputs, scorer_.positive(), which);
    }
  }

  [[nodiscard]] OutputChoice wanted_outputs() const {
    OutputChoice choice = scorer_.metric() ? scorer_.metric()->needs : OutputChoice{};
    choice.intervals = true;
    if (!s_.plot.empty()) choice.class_scores = choice.probabilities = true;
    return choice;
  }

  void draw_folds(const CrossValidation& cv) {
    if (s_.plot.empty()) return;
    draw_outcome(panels_, task_, subset(data_, cv.tested_rows()), cv.tested_outputs(),
                 scorer_.positive(), "cross-validated");
  }

  /// A line for each row of the file, which is empty if the row was dropped.
  void save_predictions(const CrossValidation& cv) const {
    PredictionTable table(
        task_, data_.schema,
        {cv.predictions, cv.classes, {}, cv.probabilities, cv.standard_deviations, cv.intervals});
    table.add({names_for_targets("truth", data_.schema, 1 + data_.more_targets.cols()),
               data_.all_targets(), task_ == Task::classification});
    Columns folds{{"fold"}, RowMatrix<double>::Constant(data_.rows(), 1, std::nan(""))};
    const std::size_t per_repeat = cv.folds.size() / static_cast<std::size_t>(s_.repeats);
    for (std::size_t i = 0; i < cv.folds.size(); ++i) {
      for (const Index row : cv.folds[i].test)
        folds.values(row, 0) = static_cast<double>(i % per_repeat + 1);
    }
    table.add(std::move(folds));
    table.insert_empty_rows(dropped_);
    table.save(s_.out);
  }

  Exit finish() {
    save_panels(panels_, s_);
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
    if (!scorer_.is_no_better_than_constant(test_ ? test_->table : data_, result_)) return;
    const std::string constant = task_ == Task::regression ? "the mean" : "the commonest class";
    std::string advice =
        "the features may say little about the target, or the model may need other parameters";
    if (s_.command != "tune" && s_.model != "auto") advice += ", which kmlp tune searches";
    if (task_ == Task::classification && !s_.favours_rare_classes())
      advice += "; to favour a rare class, give --class-weighting balanced, --recall or --weights";
    if (has_network_learned_ && (test_ || s_.command != "train"))
      advice =
          "the network overfits its training rows, so try --weight-decay, --validation-fraction or "
          "fewer --hidden-units";
    note(s_, "the model is no better than a constant: always predicting " + constant +
                 " scores at least as well; " + advice);
  }

  [[nodiscard]] bool has_run_its_epochs() const {
    return model_named(s_.model).runs_epochs && status_ == FitStatus::iteration_limit;
  }

  /// A network's plan is to run its epochs. That is a failure only if it ends no better than a
  /// constant on its own training rows.
  void judge_network(const AnyModel& model) {
    const Json report = scorer_.report(data_, outputs_of(model, data_, wanted_outputs()));
    has_network_learned_ = !scorer_.is_no_better_than_constant(data_, report);
    if (has_network_learned_) status_ = FitStatus::converged;
  }

  /// After a bad score, only a fit on all rows tells overfitting from a failure to learn.
  void judge_folds_of_network(double seconds_left) {
    if (!scorer_.is_no_better_than_constant(data_, result_)) {
      status_ = FitStatus::converged;
      return;
    }
    Settings rest = s_;
    rest.time_limit = std::max(0.0, seconds_left);
    const AnyModel model = model_in(learner_->fit(rows_, ProgressLine(rest).control()));
    status_ = std::max(status_, model.report().status);
    judge_network(model);
  }

  Settings s_;
  bool is_default_model_;
  std::vector<Index> dropped_;  ///< The positions of the file's rows that were left out.
  Problem problem_;
  const Rows& rows_ = problem_.rows();
  const Dataset& data_ = problem_.data();
  const Scorer& scorer_ = problem_.scorer();
  Task task_ = problem_.task();
  TunablePtr bare_;
  LearnerPtr learner_;  ///< `bare_` with all that is wrapped around it.
  std::optional<Rows> test_;

  Json result_;
  FitStatus status_ = FitStatus::converged;
  bool has_network_learned_ = false;
  std::vector<plot::Panel> panels_;
};

}  // namespace

Exit learn(Settings settings) {
  check_search_is_wanted(settings);
  settle_model(settings);
  return Job(std::move(settings)).run();
}

}  // namespace cli
