// The commands that use a saved model.
#include <kmlp/io/libsvm_model.hpp>

#include "commands.hpp"
#include "data.hpp"
#include "describe.hpp"

namespace cli {
namespace {

using namespace kmlp;
using kmlp::detail::concat;

struct Columns {
  std::vector<std::string> names;
  RowMatrix<double> values;
};

/// A target that is incomplete or unreadable costs only the score.
Rows read_queries(const AnyModel& model, Settings settings) {
  if (settings.csv.missing == Missing::drop)
    throw InvalidParameter(
        "predict writes a line for every row, so it cannot drop any; use --missing fill");
  const DataFile file = open_data(settings.data);
  const Input input{model.schema(), model.feature_count(), model.summary().takes_any_width};
  const bool has_columns = !model.schema().columns.empty();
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

Columns probabilities(const AnyModel& model, const Rows& data) {
  if (!model.has_probabilities())
    throw InvalidParameter(
        "the model has no probabilities; train a classifier with --probabilities");
  Columns columns{{}, model.predict_proba(data.features())};
  for (const int label : model.classes()) {
    columns.names.push_back("probability_" + (model.task() == Task::classification
                                                  ? model.schema().label_text(label)
                                                  : concat(label)));
  }
  return columns;
}

Columns decisions(const AnyModel& model, const Rows& data) {
  Columns columns{{"decision"},
                  model.task() == Task::regression ? model.predict(data.features())
                                                   : model.decision_function(data.features())};
  if (columns.values.cols() == 1) return columns;
  const Schema& schema = model.schema();
  columns.names.clear();
  for (Index i = 0; i < columns.values.cols(); ++i) {
    const auto& pairs = model.summary().pairs;
    columns.names.push_back("decision_" + (model.classes().empty() ? concat(i + 1)
                                           : pairs.empty()
                                               ? schema.label_text(model.classes()[i])
                                               : schema.label_text(pairs[i].first) + "_" +
                                                     schema.label_text(pairs[i].second)));
  }
  return columns;
}

/// The first column of the first block holds labels, if `schema` is given.
std::string to_csv(const std::vector<Columns>& blocks, const Schema* schema) {
  std::string text;
  for (const Columns& block : blocks) {
    for (const std::string& name : block.names) text += csv_field(name) + ",";
  }
  text.back() = '\n';
  for (Index row = 0; row < blocks[0].values.rows(); ++row) {
    for (const Columns& block : blocks) {
      for (const double value : block.values.row(row)) {
        text += schema != nullptr && &block == blocks.data()
                    ? csv_field(schema->label_text(static_cast<int>(value)))
                    : concat(value);
        text += ',';
      }
    }
    text.back() = '\n';
  }
  return text;
}

Json to_json(const std::vector<Columns>& blocks, const Schema* schema) {
  Json table = Json::object();
  for (const Columns& block : blocks) {
    for (Index col = 0; col < block.values.cols(); ++col) {
      Json& column = table[block.names[col]];
      for (const double value : block.values.col(col)) {
        column.push_back(schema != nullptr && &block == blocks.data()
                             ? Json(schema->label_text(static_cast<int>(value)))
                             : Json(value));
      }
    }
  }
  return table;
}

}  // namespace

Exit predict(const Settings& settings) {
  const AnyModel model = load_model(settings);
  const Rows data = read_queries(model, settings);
  const Stopwatch watch;
  std::vector<Columns> blocks{{{"prediction"}, model.predict(data.features())}};
  Json result{{"rows", data.count}, {"predict_seconds", watch.seconds()}};
  result.update(scores(model.task(), data.table, blocks[0].values));
  note_unseen_labels(model, data.table, settings);
  for (Index output = 2; output <= blocks[0].values.cols(); ++output)
    blocks[0].names.push_back(concat("prediction_", output));
  for (std::size_t i = 0; model.task() == Task::transformation && i < blocks[0].names.size(); ++i)
    blocks[0].names[i] = concat("component_", i + 1);
  if (model.summary().jitter)
    blocks.push_back({{"std"}, model.predict_std(data.features(), Noise::included)});
  if (settings.probabilities) blocks.push_back(probabilities(model, data));
  if (settings.decision) blocks.push_back(decisions(model, data));

  const Schema* labels = model.task() == Task::classification ? &model.schema() : nullptr;
  if (!settings.out.empty()) {
    const std::string text = to_csv(blocks, labels);
    uninterrupted([&] { replace_file(settings.out, text); });
    result["saved_to"] = settings.out;
  } else if (settings.json) {
    result.update(to_json(blocks, labels));
  } else {
    print_text(to_csv(blocks, labels));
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
  print_result(result, settings);
  return success;
}

Exit export_model(const Settings& settings) {
  const AnyModel model = load_model(settings);
  if (!model.summary().steps.empty() && settings.range.empty()) {
    throw InvalidParameter(
        "the model scales its features, which LIBSVM keeps in a range file; name one with --range");
  }
  try {
    uninterrupted([&] { export_libsvm(model, settings.libsvm, settings.range); });
  } catch (const InvalidParameter& error) {  // the fault lies with the model, not with the command
    throw FileError(settings.model_file, ": ", error.what());
  }
  if (model.schema().width() > std::ssize(model.schema().columns)) {
    note(settings,
         "the exported model takes each column of text as one 0/1 feature for each category, in "
         "sorted order");
  }
  Json result{{"saved_to", settings.libsvm}};
  if (!settings.range.empty()) result["range"] = settings.range;
  print_result(result, settings);
  return success;
}

}  // namespace cli
