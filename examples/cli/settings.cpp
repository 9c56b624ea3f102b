#include "settings.hpp"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <kmlp/kernels/kernel_formula.hpp>
#include <map>
#include <set>

#include "models.hpp"
#include "scorer.hpp"
#include "support/printable.hpp"
#include "text.hpp"

namespace cli {
namespace {

using Text = const std::string&;

double number_in(Text text, Text flag) {
  const auto number = number_of(text);
  if (!number) throw CLI::ValidationError(flag, "needs a finite number, but got \"" + text + "\"");
  return *number;
}

template <class Whole>
void add_count(CLI::App& app, Text flag, auto& value, Whole least, Text help) {
  const auto take = [&value, flag, least](Text text) {
    const auto number = number_of<Whole>(text);
    if (!number || *number < least)
      throw CLI::ValidationError(flag, "needs a whole number of at least " + std::to_string(least));
    const Whole whole = *number;
    value = whole;
  };
  app.add_option_function<std::string>(flag, take, help)->type_name("N");
}

/// A number from 0 to 1, which may be 1 only if `may_be_whole`.
CLI::Option* add_share(CLI::App& app, Text flag, std::optional<double>& value, bool may_be_whole,
                       Text help) {
  const auto take = [&value, flag, may_be_whole](Text text) {
    value = number_in(text, flag);
    if (*value <= 0 || *value > 1 || (*value == 1 && !may_be_whole))
      throw CLI::ValidationError(flag,
                                 "needs a share between 0 and 1, such as 0.9, but got " + text);
  };
  return app.add_option_function<std::string>(flag, take, help)->type_name("SHARE");
}

/// A metric may also be spelled as in a result, with underscores.
CLI::Option* add_metric_name(CLI::App& app, Text flag, std::string& name, Text help) {
  return app.add_option(flag, name, help)->check(CLI::IsMember(metric_names()))->transform(flag_of);
}

/// An option whose words stand for values.
template <class Value, class Target>
void add_choice(CLI::App& app, Text flag, Target& target,
                const std::map<std::string, Value>& choices, Text help) {
  std::vector<std::string> words;
  words.reserve(choices.size());
  for (const auto& [word, value] : choices) words.push_back(word);
  app.add_option_function<std::string>(
         flag, [&target, choices](Text word) { target = choices.at(word); }, help)
      ->check(CLI::IsMember(words));
}

void add_common(CLI::App& app, Settings& s) {
  app.option_defaults()->group("Output");
  app.add_flag("--json", s.json, "Print one JSON object");
  app.add_flag("--quiet", s.quiet, "No progress and no notes");
  add_count(app, "--threads", s.threads, 0, "0, the default, means all cores");
}

void add_data(CLI::App& app, Settings& s) {
  app.add_option("DATA", s.data, "A CSV, TSV or LIBSVM file, or - for standard input")->required();
  app.option_defaults()->group("Data");
  kmlp::CsvOptions& csv = s.csv;
  const auto take_targets = [&](const std::vector<std::string>& names) {
    csv.target = names[0];
    csv.more_targets.assign(names.begin() + 1, names.end());
  };
  auto* target = app.add_option_function<std::vector<std::string>>(
                        "--target", take_targets,
                        "A column's name or number; by default the last. May be repeated")
                     ->allow_extra_args(false);
  app.add_flag_callback(
         "--no-target", [&] { csv.target = ""; }, "The file has no target")
      ->excludes(target);
  app.add_option_function<std::string>(
         "--text", [&](Text name) { csv.text = name; },
         "The column that a kernel on text reads; by default the only one left")
      ->type_name("COLUMN");
  app.add_option("--weights", csv.weights, "A column of sample weights");
  app.add_option("--ignore", csv.ignore, "A column to leave out; may be repeated")
      ->allow_extra_args(false);
  app.add_option("--categorical", csv.categorical, "A column to read as text; may be repeated")
      ->allow_extra_args(false);
  using kmlp::Missing;
  add_choice<Missing>(app, "--missing", csv.missing,
                      {{"error", Missing::error}, {"drop", Missing::drop}, {"fill", Missing::fill}},
                      "What to do with missing and unreadable cells");
  add_choice<char>(app, "--delimiter", csv.delimiter,
                   {{",", ','}, {";", ';'}, {"|", '|'}, {"tab", '\t'}, {"space", ' '}},
                   "By default told from the file");
  add_choice<char>(app, "--decimal", csv.decimal, {{".", '.'}, {",", ','}},
                   "The decimal mark; by default told from the file");
  add_choice<bool>(app, "--header", csv.header, {{"yes", true}, {"no", false}},
                   "By default told from the file");
  add_count<kmlp::Index>(app, "--skip-lines", csv.skip_lines, 0, "Lines above the table");
  app.add_option("--encoding", csv.encoding, "Of a table; any name that `iconv -l` lists");
  add_choice<int>(app, "--first-index", s.first_index, {{"0", 0}, {"1", 1}},
                  "Of the features in a LIBSVM file");
}

void add_scores(CLI::App& app, Settings& s) {
  app.option_defaults()->group("Scores");
  add_metric_name(app, "--metric", s.metric,
                  "To report and to choose by; by default accuracy or r2");
  app.add_option("--positive", s.positive,
                 "The class that a metric or a threshold is about; by default the rarer of two")
      ->type_name("LABEL");
  using kmlp::Average;
  add_choice<Average>(
      app, "--average", s.average,
      {{"macro", Average::macro}, {"weighted", Average::weighted}, {"micro", Average::micro}},
      "Of a metric over the classes; by default macro if there are more than two");
}

/// The name of a kernel, or a sum of products of them.
CLI::Validator kernel_check() {
  const auto fault_in = [](Text formula) -> std::string {
    if (formula.find(',') != std::string::npos)
      return "takes one kernel or formula; for a list, use --kernels with tune or compare";
    try {
      static_cast<void>(kmlp::KernelFormula::parse(formula));
      return "";
    } catch (const kmlp::InvalidParameter& error) {
      return unicode::printable(error.what());
    }
  };
  return {fault_in, "KERNEL"};
}

void add_search(CLI::App& app, Settings& s) {
  app.option_defaults()->group("Search");
  app.add_option("--grid", s.grid, "As in c=1,10; may be repeated. By default from the data")
      ->allow_extra_args(false);
  app.add_option("--range", s.ranges,
                 "To draw from, as in c=0.1:100 or nu=0.1:0.9:linear; may be repeated")
      ->allow_extra_args(false);
  using kmlp::SearchMethod;
  add_choice<SearchMethod>(app, "--method", s.method,
                           {{"automatic", SearchMethod::automatic},
                            {"grid", SearchMethod::grid},
                            {"random", SearchMethod::random},
                            {"evolutionary", SearchMethod::evolutionary},
                            {"halving", SearchMethod::halving}},
                           "Of the search");
  add_count(app, "--trials", s.trials, 1,
            "The candidates that are drawn from the ranges; by default 40");
  if (app.get_name() == "compare") return;
  app.add_option("--kernels", s.kernels,
                 "As in rbf,linear: search the parameters of each, and keep the best")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->check(kernel_check())
      ->excludes("--kernel");
}

void add_folds(CLI::App& app, Settings& s) {
  app.option_defaults()->group("Folds");
  auto* groups =
      app.add_option("--groups", s.csv.groups,
                     "A column whose equal values stay in one fold, such as a patient's number");
  groups->type_name("COLUMN");
  app.add_flag("--forward", s.forward, "The rows are in time order, so train only on earlier ones")
      ->excludes(groups);
  if (app.get_name() == "train") return;
  const bool compares = app.get_name() == "compare";
  add_count(app, "--folds", s.folds, 2, compares ? "By default 10" : "By default 5");
  add_count(app, "--repeats", s.repeats, 1, "So many sets of folds, each shuffled anew");
  if (app.get_name() != "tune")
    app.add_flag("--tune", s.nested,
                 "Search the parameters within each fold: nested cross-validation");
  add_search(app, s);
}

void add_uncertainty(CLI::App& app, Settings& s) {
  app.option_defaults()->group("Rare classes and uncertainty");
  add_choice<bool>(app, "--class-weighting", s.balanced, {{"balanced", true}, {"given", false}},
                   "With balanced, every class weighs the same in training");
  app.add_flag("--probabilities", s.probabilities,
               "Calibrated probabilities; an SVC gets those of LIBSVM, which can be exported");
  app.add_flag("--calibrate", s.calibrate, "Calibrate any classifier on its out-of-fold outputs");
  auto* threshold = add_share(app, "--threshold", s.threshold, true,
                              "Predict the positive class from this probability on");
  auto* recall = add_share(app, "--recall", s.recall, true,
                           "Choose the threshold that finds this share of the positive class");
  recall->excludes(threshold);
  add_metric_name(app, "--threshold-metric", s.threshold_metric,
                  "Choose the threshold that is best for this metric")
      ->excludes(threshold, recall);
  if (app.get_name() != "compare")
    add_share(app, "--interval", s.interval, false, "Learn prediction intervals of this level");
  app.add_flag("--log-target", s.log_target, "Learn the logarithm of a skewed target");
}

void add_seed(CLI::App& app, Settings& s, Text help) {
  add_count<std::uint64_t>(app, "--seed", s.seed, 0, help);
}

void add_time_limit(CLI::App& app, Settings& s) {
  app.add_option_function<std::string>(
         "--time-limit", [&](Text text) { s.time_limit = number_in(text, "--time-limit"); },
         "For training")
      ->type_name("SECONDS");
}

void add_plot(CLI::App& app, Settings& s) {
  app.add_option("--plot", s.plot, "Draw the result into an SVG file")->group("Output");
}

void add_model(CLI::App& app, Settings& s) {
  app.option_defaults()->group("Model");
  const CLI::Validator kernels = kernel_check();
  std::vector<std::string> names;
  for (const ModelKind& kind : all_models()) names.emplace_back(kind.name);
  if (app.get_name() == "compare") {
    const auto add_list = [&](Text flag, std::vector<std::string>& list, Text help) {
      return app.add_option(flag, list, help)->delimiter(',')->allow_extra_args(false);
    };
    add_list("--model,--models", s.models, "As in svc,mlp; by default svc or svr, mlp and auto")
        ->check(CLI::IsMember(names));
    add_list("--kernel,--kernels", s.kernels,
             "For each model; one model alone gets the paper's five")
        ->check(kernels);
  } else {
    app.add_option("--model", s.model, "By default svc or svr; auto is the most accurate")
        ->check(CLI::IsMember(names));
    app.add_option(
           "--kernel", s.kernel,
           "linear, polynomial, rbf, tanh, logistic, laplacian, laplacian-l1, matern32, matern52, "
           "rational-quadratic, periodic, spectrum or weighted-degree, or a formula such as "
           "\"rbf + periodic * rbf\". By default rbf, and laplacian-l1 for rfm")
        ->check(kernels);
  }
  add_choice<kmlp::Task>(
      app, "--task", s.csv.task,
      {{"classification", kmlp::Task::classification}, {"regression", kmlp::Task::regression}},
      "By default told from the target's values");
  app.add_option("--hidden-kernel", s.hidden_kernel, "Of a network; by default linear")
      ->check(kernels);
  app.add_option("--scale", s.scale,
                 "Of the features; by default standard, and robust for rfm and --accurate")
      ->check(CLI::IsMember({"standard", "minmax", "robust", "rank", "none"}));
  app.add_option("--precision", s.precision, "By default double")
      ->check(CLI::IsMember({"float", "double"}));
  for (const auto& [name, help] : std::initializer_list<std::pair<std::string, std::string>>{
           {"gamma", "The kernel's scale; by default from the data"},
           {"degree", "Of the polynomial and weighted-degree kernels"},
           {"word-size", "Of the spectrum kernel"},
           {"coef0", "The constant in the polynomial, tanh and logistic kernels"},
           {"length", "Of the matern, rational-quadratic and periodic kernels"},
           {"alpha", "Of the rational-quadratic kernel"},
           {"period", "Of the periodic kernel, in the columns' own units"},
           {"c", "The cost of an error in svc, svr and nu-svr"},
           {"epsilon", "Half the width of svr's tube"},
           {"nu", "The share of errors in nu-svc, nu-svr and one-class"},
           {"lambda",
            "The penalty of ridge, nystroem, rbf-network and rfm; by default from the data"},
           {"centres", "Of nystroem and rbf-network"},
           {"inducing", "The rows that sparse-gp keeps"},
           {"clusters", "Of kmeans"},
           {"neighbors", "Of neighbors; by default from the data"},
           {"mu", "The regularisation of fisher; by default from the data"},
           {"kappa", "The regularisation of cca"},
           {"rounds", "Of rfm: the most updates of its metric"},
           {"networks", "Of auto: the Kernel MLPs that it averages"},
           {"noise", "The noise variance of gp, sparse-gp and quadratic-bayes; by default learned"},
           {"restarts", "Further searches for the parameters of gp"},
           {"components", "Of kpca, sammon and cca"},
           {"tolerance", "Of the stopping rule"},
           {"cache-mb", "Memory for kernel values"},
           {"epochs", "Of a network"},
           {"hidden-units", "Of a network"},
           {"weight-decay", "Of a network"},
           {"batch-size", "Of a network: above 1, Adam on all threads"},
           {"validation-fraction", "Of a network: the rows held out for early stopping"},
           {"learning-rate", "Of a network"}}) {
    const auto take = [&s, flag = name](Text text) {
      s.parameters[path_of(flag)] = number_in(text, "--" + flag);
    };
    app.add_option_function<std::string>("--" + name, take, help)->type_name("NUMBER");
  }
  app.add_option("--set", s.assignments,
                 "Any option or kernel parameter, as in widths=fixed; may be repeated")
      ->allow_extra_args(false)
      ->type_name("PATH=VALUE");
  app.add_flag_callback(
      "--no-intercept", [&] { s.parameters["intercept"] = 0; }, "For ridge and nystroem");
  auto* paper = app.add_flag("--paper", s.paper, "A network trained as in Rauber and Berns");
  app.add_flag("--accurate", s.accurate, "A network that learns its input map")->excludes(paper);
  add_seed(app, s, "For folds, calibration, centres and networks");
  add_time_limit(app, s);
}

/// Says where the first option that was not understood belongs.
std::string misplaced_option(const CLI::App& app) {
  const std::vector<std::string> words = app.remaining(/*recurse*/ true);
  const auto word = std::ranges::find_if(words, [](Text text) { return text.starts_with("--"); });
  if (word == words.end() || *word == "--") return "";
  const std::string flag = word->substr(0, word->find('='));
  std::string owners;
  for (const CLI::App* command : app.get_subcommands({})) {
    if (command->get_option_no_throw(flag) == nullptr) continue;
    if (command->parsed()) return flag + " must come after the word " + command->get_name();
    owners += (owners.empty() ? "" : ", ") + command->get_name();
  }
  return owners.empty() ? "there is no option " + flag : flag + " is an option only of " + owners;
}

std::string usage_message(const CLI::App* app, const CLI::Error& error) {
  const bool has_extras = dynamic_cast<const CLI::ExtrasError*>(&error) != nullptr;
  const std::string cause = has_extras ? misplaced_option(*app) : "";
  return unicode::printable(cause.empty() ? error.what() : cause) +
         "\nRun with --help for more information.\n";
}

}  // namespace

std::vector<std::string> Settings::given_paths() const {
  std::vector<std::string> paths;
  paths.reserve(parameters.size());
  for (const auto& [path, value] : parameters) paths.push_back(path);
  for (const std::vector<std::string>* list : {&assignments, &grid, &ranges}) {
    for (const std::string& text : *list) paths.push_back(path_in(text));
  }
  return paths;
}

bool Settings::gives_period() const {
  if (kernel != "periodic" && kernel.find("periodic") != std::string::npos) return true;
  return std::ranges::count(given_paths(), "kernel.period") > 0;
}

std::string path_in(const std::string& assignment) {
  return path_of(assignment.substr(0, assignment.find('=')));
}

std::string path_of(std::string flag) {
  std::replace(flag.begin(), flag.end(), '-', '_');
  const std::set<std::string> of_kernels{"gamma", "degree", "coef0",    "length",
                                         "alpha", "period", "word_size"};
  return of_kernels.contains(flag) ? "kernel." + flag : flag;
}

std::string flag_of(std::string path) {
  if (path.starts_with("kernel.")) path.erase(0, 7);
  std::replace(path.begin(), path.end(), '_', '-');
  return path;
}

std::optional<Exit> parse_arguments(int argc, char** argv, Settings& s) {
  CLI::App app("Kernel methods, from a table to a trained model", "kmlp");
  app.require_subcommand(0, 1);
  app.failure_message(usage_message);
  app.set_version_flag("--version", KMLP_VERSION);
  CLI::App& train = *app.add_subcommand("train", "Fit a model");
  CLI::App& cv = *app.add_subcommand("cv", "Score a model by cross-validation");
  CLI::App& tune = *app.add_subcommand("tune", "Search for the best parameters, and fit them");
  CLI::App& compare = *app.add_subcommand("compare", "Rank models or kernels on the same folds");
  CLI::App& predict = *app.add_subcommand("predict", "Write a model's predictions as CSV");
  CLI::App& explain = *app.add_subcommand("explain", "Show which columns a model uses, and how");
  CLI::App& info = *app.add_subcommand("info", "Describe a model");
  CLI::App& convert =
      *app.add_subcommand("export", "Write a model as a C header, or in LIBSVM's format");
  CLI::App& distill = *app.add_subcommand("distill", "Shrink a model into a small network");
  for (CLI::App* command : {&train, &tune, &distill}) {
    command->add_option("--out", s.out, "The model file to write");
    command->add_option("--test", s.test, "A file to score the model on");
  }
  cv.add_option("--out", s.out, "A CSV file for the out-of-fold predictions");
  train.add_flag("--stream", s.stream, "Read DATA in batches, for nystroem or mlp");
  tune.add_option("--checkpoint", s.checkpoint,
                  "A file that keeps the finished fits, to resume from");
  for (CLI::App* command : {&predict, &explain, &info, &convert, &distill})
    command->add_option("MODEL", s.model_file, "A model of kmlp or LIBSVM")->required();
  predict.add_option("--out", s.out, "The CSV file to write, in place of standard output");
  predict.add_flag("--probabilities", s.probabilities, "Add a column for each class");
  predict.add_flag("--vote", s.vote, "An SVC with probabilities predicts by the plain vote");
  predict.add_flag("--decision", s.decision, "Add the decision values");
  predict.add_flag("--pre-images", s.pre_images,
                   "Add each row as kpca rebuilds it, without its noise");
  for (CLI::App* command : {&predict, &explain, &distill})
    command->add_option("--range", s.range,
                        "The range file of svm-scale that a LIBSVM model needs");
  convert.add_option("--libsvm", s.libsvm, "The file to write, for a support vector machine");
  convert.add_option("--range", s.range,
                     "The range file to write, for a model that scales its features");
  convert
      .add_option("--c-header", s.c_header,
                  "The header to write, whose name begins the names in it")
      ->excludes("--libsvm", "--range");
  add_count(distill, "--hidden-units", s.student_units, 1, "Of the network; by default 256");
  add_count<kmlp::Index>(distill, "--generated-rows", s.generated_rows, 0,
                         "Made up near the real ones; by default from their number");
  add_count(distill, "--epochs", s.student_epochs, 1,
            "Over all rows; by default from their number");
  add_seed(distill, s, "For the generated rows and the network");
  add_time_limit(distill, s);
  add_data(distill, s);
  explain
      .add_option(
          "--column", s.columns,
          "To show the partial dependence on; may be repeated. By default the three most important")
      ->allow_extra_args(false);
  add_count(explain, "--repeats", s.shuffles, 1, "Shuffles of each column; by default 5");
  add_seed(explain, s, "For the shuffles");
  for (CLI::App* command : {&train, &cv, &tune, &compare, &predict, &explain}) {
    add_data(*command, s);
    add_scores(*command, s);
  }
  for (CLI::App* command : {&train, &cv, &tune, &compare}) {
    add_model(*command, s);
    add_folds(*command, s);
    add_uncertainty(*command, s);
  }
  for (CLI::App* command : {&train, &cv, &tune, &compare, &explain}) add_plot(*command, s);
  for (CLI::App* command : app.get_subcommands({})) add_common(*command, s);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? success : bad_usage;
  }
  if (app.get_subcommands().empty()) {
    std::cerr << app.help();
    return bad_usage;
  }
  s.command = app.get_subcommands()[0]->get_name();
  if (s.metric.empty()) s.metric = s.threshold_metric;
  // Among models that find the same share of the positive class, the best has the fewest false
  // alarms.
  if (s.metric.empty() && s.recall && s.command == "compare") s.metric = "precision";
  if (s.command == "predict" && s.out == "-") s.out.clear();
  return std::nullopt;
}

}  // namespace cli
