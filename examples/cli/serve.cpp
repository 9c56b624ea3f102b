// The commands predict and info.
#include <map>

#include "commands.hpp"
#include "data.hpp"
#include "describe.hpp"
#include "notes.hpp"
#include "prediction_table.hpp"
#include "scorer.hpp"
#include "text.hpp"

namespace cli {
namespace {

using namespace kmlp;

/// A target that is incomplete or unreadable costs only the score.
Rows read_queries(const AnyModel& model, Settings settings) {
  if (settings.csv.missing == Missing::drop)
    throw InvalidParameter(
        "predict writes a line for every row, so it cannot drop any; use --missing fill");
  const DataFile file = open_data(settings.data);
  const Input input{model.schema(), model.feature_count(), model.summary().takes_any_width};
  const bool has_columns = !model.schema().columns.empty() || !model.schema().text.empty();
  if (settings.csv.missing == Missing::fill && !has_columns)
    throw InvalidParameter("--missing fill needs a model that was trained on a table");
  const Missing missing = std::exchange(settings.csv.missing, Missing::error);
  std::string reason;
  try {
    return read_data_for(input, file, settings);
  } catch (const FileError& error) {
    if (!has_columns || !settings.csv.target.value_or("").empty() || !settings.csv.weights.empty())
      throw;
    reason = error.what();
  }
  settings.csv.missing = missing;
  settings.csv.target = "";
  Rows data = read_data_for(input, file, settings);
  if (settings.json || !settings.out.empty())
    note(settings, "there is no score, because of " + reason.substr(0, reason.find(';')));
  return data;
}

/// "decision_A_B" for each pair of classes. Since (a, b_c) and (a_b, c) would share that name, such
/// pairs get "decision_(a)_(b_c)".
std::vector<std::string> pair_names(const AnyModel& model) {
  const auto name = [&](std::pair<int, int> pair, const std::string& open,
                        const std::string& close) {
    return "decision_" + open + model.schema().label_text(pair.first) + close + "_" + open +
           model.schema().label_text(pair.second) + close;
  };
  std::map<std::string, int> uses;
  for (const auto& pair : model.summary().pairs) ++uses[name(pair, "", "")];
  std::vector<std::string> names;
  for (const auto& pair : model.summary().pairs)
    names.push_back(uses[name(pair, "", "")] == 1 ? name(pair, "", "") : name(pair, "(", ")"));
  return names;
}

Columns decisions(const AnyModel& model, const Rows& data) {
  Columns columns{{"decision"},
                  model.task() == Task::regression ? model.predict(data.features())
                                                   : model.decision_function(data.features())};
  if (columns.values.cols() == 1) return columns;
  columns.names = pair_names(model);
  for (Index i = std::ssize(columns.names); i < columns.values.cols(); ++i) {
    columns.names.push_back("decision_" + (model.classes().empty()
                                               ? text_of(i + 1)
                                               : model.schema().label_text(model.classes()[i])));
  }
  return columns;
}

void add_pre_images(PredictionTable& table, const AnyModel& model,
                    const RowMatrix<double>& projections) {
  if (!model.summary().total_variance || !model.schema().text.empty())
    throw InvalidParameter("--pre-images applies only to --model kpca, on numbers");
  const PreImages<double> found = model.pre_images(projections);
  table.add({feature_names(model), found.samples});
  table.add({{"pre_image_distance"}, found.distances});
}

}  // namespace

Exit predict(const Settings& settings) {
  const AnyModel model = load_model(settings);
  const Rows data = read_queries(model, settings);
  const Scorer scorer(settings, model, data.table);
  if (settings.probabilities && !model.has_probabilities())
    throw InvalidParameter(
        "the model has no probabilities; train a classifier with --probabilities");
  OutputChoice choice = scorer.metric() ? scorer.metric()->needs : OutputChoice{};
  choice.probabilities |= settings.probabilities;
  choice.standard_deviations = choice.intervals = true;
  const Stopwatch watch;
  ModelOutputs outputs = outputs_of(model, data.features(), choice);
  Json result{{"rows", data.count}, {"predict_seconds", watch.seconds()}};
  if (!settings.out.empty() || settings.json) result.update(scorer.report(data.table, outputs));
  note_unseen_labels(model, data.table, settings);

  if (!settings.probabilities) outputs.probabilities = {};
  PredictionTable table(model.task(), model.schema(), outputs);
  if (settings.decision) table.add(decisions(model, data));
  if (settings.pre_images) add_pre_images(table, model, outputs.predictions);
  if (model.task() == Task::correlation && data.table.targets.size() > 0) {
    table.add({numbered("second_component_", outputs.predictions.cols()),
               model.transform_second(data.table.all_targets())});
    result.update(describe_correlations(model, data.table, outputs.predictions));
  }
  if (!settings.out.empty()) {
    table.save(settings.out);
    result["saved_to"] = settings.out;
  } else if (settings.json) {
    result.update(table.to_json());
  } else {
    if (scorer.metric()) note(settings, "the score is printed only with --out or --json");
    print_text(table.to_csv(is_terminal(settings.out)));
    return success;
  }
  print_result(result, settings);
  return success;
}

Exit show_info(const Settings& settings) {
  const AnyModel model = load_model(settings);
  Json result = describe_model(model);
  for (const Column& column : model.schema().columns) result["columns"].push_back(column.name);
  result["probabilities"] = model.has_probabilities();
  result.update(describe_what_was_learned(model, settings));
  print_result(result, settings);
  return success;
}

}  // namespace cli
