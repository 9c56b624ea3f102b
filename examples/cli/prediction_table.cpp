#include "prediction_table.hpp"

#include <cmath>
#include <kmlp/io/csv.hpp>
#include <kmlp/io/files.hpp>

#include "support/printable.hpp"
#include "text.hpp"

namespace cli {

using namespace kmlp;

std::vector<std::string> numbered(const std::string& stem, Index count) {
  std::vector<std::string> names;
  for (Index number = 1; number <= count; ++number) names.push_back(stem + text_of(number));
  return names;
}

std::vector<std::string> names_for_targets(const std::string& stem, const Schema& schema,
                                           Index count) {
  std::vector<std::string> names = numbered(stem + "_", count);
  names[0] = stem;
  if (count == 1 || count != 1 + std::ssize(schema.more_targets)) return names;
  for (Index i = 0; i < count; ++i)
    names[i] = stem + "_" + (i == 0 ? schema.target : schema.more_targets[i - 1]);
  return names;
}

PredictionTable::PredictionTable(Task task, const Schema& schema, const ModelOutputs& outputs)
    : schema_(schema) {
  const Index count = outputs.predictions.cols();
  const bool projects = task == Task::transformation || task == Task::correlation;
  add({projects
           ? numbered("component_", count)
           : names_for_targets(task == Task::clustering ? "cluster" : "prediction", schema, count),
       outputs.predictions, task == Task::classification});
  if (outputs.standard_deviations.cols() > 0) add({{"std"}, outputs.standard_deviations});
  if (outputs.intervals.cols() > 0) add({{"lower", "upper"}, outputs.intervals});
  if (outputs.probabilities.cols() == 0) return;
  Columns probabilities{{}, outputs.probabilities};
  for (const int label : outputs.classes) {
    probabilities.names.push_back("probability_" + (task == Task::classification
                                                        ? schema.label_text(label)
                                                        : text_of(label)));
  }
  add(std::move(probabilities));
}

void PredictionTable::add(Columns columns) {
  for (std::string& name : columns.names) {
    const std::string stem = name;
    for (int copy = 2; !names_.insert(name).second; ++copy) name = stem + "#" + text_of(copy);
  }
  blocks_.push_back(std::move(columns));
}

void PredictionTable::insert_empty_rows(const std::vector<Index>& positions) {
  for (Columns& block : blocks_) {
    RowMatrix<double> spread = RowMatrix<double>::Constant(
        block.values.rows() + std::ssize(positions), block.values.cols(), std::nan(""));
    Index passed = 0;
    for (Index row = 0; row < block.values.rows(); ++row) {
      while (passed < std::ssize(positions) && positions[passed] == row + passed) ++passed;
      spread.row(row + passed) = block.values.row(row);
    }
    block.values = std::move(spread);
  }
}

std::string PredictionTable::to_csv(bool for_terminal) const {
  const auto field = [&](const std::string& text) {
    return csv_field(for_terminal ? unicode::printable(text) : text);
  };
  std::string text;
  for (const Columns& block : blocks_) {
    for (const std::string& name : block.names) text += field(name) + ",";
  }
  text.back() = '\n';
  for (Index row = 0; row < blocks_[0].values.rows(); ++row) {
    for (const Columns& block : blocks_) {
      for (const double value : block.values.row(row)) {
        if (!std::isnan(value))
          text += block.holds_labels ? field(schema_.label_text(static_cast<int>(value)))
                                     : text_of(value);
        text += ',';
      }
    }
    text.back() = '\n';
  }
  return text;
}

Json PredictionTable::to_json() const {
  Json table = Json::object();
  for (const Columns& block : blocks_) {
    for (Index col = 0; col < block.values.cols(); ++col) {
      Json& column = table[block.names[col]];
      for (const double value : block.values.col(col)) {
        column.push_back(block.holds_labels ? Json(schema_.label_text(static_cast<int>(value)))
                                            : Json(value));
      }
    }
  }
  return table;
}

void PredictionTable::save(const std::string& path) const {
  const std::string text = to_csv(is_terminal(path));
  uninterrupted({path}, [&] { replace_file(path, text); });
}

}  // namespace cli
