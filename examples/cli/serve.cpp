// The commands that use a saved model.
#include <kmlp/io/libsvm_model.hpp>
#include <map>
#include <set>

#include "commands.hpp"
#include "data.hpp"
#include "describe.hpp"
#include "notes.hpp"
#include "support/printable.hpp"
#include "text.hpp"

namespace cli {
namespace {

using namespace kmlp;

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
                                                  : text_of(label)));
  }
  return columns;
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

/// Labels can be any text, so any scheme of names can collide. A repeated name gets a number.
void make_names_distinct(std::vector<Columns>& blocks) {
  std::set<std::string> taken;
  for (Columns& block : blocks) {
    for (std::string& name : block.names) {
      const std::string stem = name;
      for (int copy = 2; !taken.insert(name).second; ++copy) name = stem + "#" + text_of(copy);
    }
  }
}

/// The first column of the first block holds labels, if `schema` is given. A file or a pipe gets
/// them as they are, and a terminal without their control characters.
std::string to_csv(const std::vector<Columns>& blocks, const Schema* schema, bool for_terminal) {
  const auto field = [&](const std::string& text) {
    return csv_field(for_terminal ? unicode::printable(text) : text);
  };
  std::string text;
  for (const Columns& block : blocks) {
    for (const std::string& name : block.names) text += field(name) + ",";
  }
  text.back() = '\n';
  for (Index row = 0; row < blocks[0].values.rows(); ++row) {
    for (const Columns& block : blocks) {
      for (const double value : block.values.row(row)) {
        text += schema != nullptr && &block == blocks.data()
                    ? field(schema->label_text(static_cast<int>(value)))
                    : text_of(value);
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
    blocks[0].names.push_back("prediction_" + text_of(output));
  for (std::size_t i = 0; model.task() == Task::transformation && i < blocks[0].names.size(); ++i)
    blocks[0].names[i] = "component_" + text_of(i + 1);
  if (model.summary().jitter)
    blocks.push_back({{"std"}, model.predict_std(data.features(), Noise::included)});
  if (settings.probabilities) blocks.push_back(probabilities(model, data));
  if (settings.decision) blocks.push_back(decisions(model, data));
  make_names_distinct(blocks);

  const Schema* labels = model.task() == Task::classification ? &model.schema() : nullptr;
  if (!settings.out.empty()) {
    const std::string text = to_csv(blocks, labels, is_terminal(settings.out));
    uninterrupted({settings.out}, [&] { replace_file(settings.out, text); });
    result["saved_to"] = settings.out;
  } else if (settings.json) {
    result.update(to_json(blocks, labels));
  } else {
    print_text(to_csv(blocks, labels, is_terminal(settings.out)));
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
    uninterrupted({settings.libsvm, settings.range},
                  [&] { export_libsvm(model, settings.libsvm, settings.range); });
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
