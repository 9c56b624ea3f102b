#include "notes.hpp"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <kmlp/preprocessing/data_warnings.hpp>
#include <set>

#include "models.hpp"
#include "terminal.hpp"
#include "text.hpp"

namespace cli {
namespace {

using namespace kmlp;
using Kind = DataWarning::Kind;

bool matters(Kind kind, const Rows& rows, const Settings& s) {
  switch (kind) {
    case Kind::repeated_rows:
      return s.command != "train" && s.csv.groups.empty() && !s.forward;
    case Kind::sorted_rows:
      return rows.batches.has_value();
    case Kind::small_weights:  // The others have no C.
      return s.model == "svc" || s.model == "svr" || s.model == "nu-svr";
    case Kind::beyond_float:
      return s.precision == "float";
    default:
      return true;
  }
}

/// The line of a row, both counted from 1. It is known if each line that is not blank holds one
/// row, but for a header.
std::optional<Index> line_of(Index row, const Rows& rows, const std::string& path,
                             const Settings& settings) {
  std::error_code unknown;
  if (path == "-" || !std::filesystem::is_regular_file(path, unknown)) return std::nullopt;
  const std::vector<std::string>& names = rows.table.schema.file_columns;
  std::ifstream file(path, std::ios::binary);
  std::vector<Index> lines;
  bool may_have_header = false;
  Index number = 0;
  for (std::string line; std::getline(file, line);) {
    std::erase(line, '\0');  // of UTF-16
    if (++number <= settings.csv.skip_lines || line.find_first_not_of(" \t\r") == std::string::npos)
      continue;
    if (lines.empty() && !names.empty() && !number_of(names.back()))
      may_have_header = line.find(names.back()) != std::string::npos;
    lines.push_back(number);
  }
  const Index headers = std::ssize(lines) - rows.count;
  if (headers != (may_have_header ? 1 : 0) || row < 1 || row > rows.count) return std::nullopt;
  return lines[headers + row - 1];
}

}  // namespace

std::string with_lines(std::string message, const Rows& rows, const std::string& path,
                       const Settings& settings) {
  if (message.find("fold ") != std::string::npos) return message;  // It counts the fold's rows.
  struct Phrase {
    std::string_view preposition;
    std::string_view noun;
    Index first_row;
  };
  for (const auto& [preposition, noun, first_row] :
       {Phrase{" in ", "data row ", 1}, Phrase{" of ", "row ", 0}}) {
    const std::size_t start = message.rfind(std::string(preposition).append(noun));
    if (start == std::string::npos) continue;
    const std::size_t digits = start + preposition.size() + noun.size();
    const std::size_t end =
        std::min(message.find_first_not_of("0123456789", digits), message.size());
    const auto number = number_of<Index>(message.substr(digits, end - digits));
    if (!number) continue;
    const Index row = *number - first_row + 1;
    std::string place(preposition);
    if (first_row == 1 && rows.table.rows() < rows.count) {
      place.clear();  // A warning on a stream counts the rows of a sample.
    } else if (const auto line = line_of(row, rows, path, settings)) {
      place += "line " + text_of(*line);
    } else {
      place += "data row " + text_of(row);
    }
    return message.replace(start, end - start, place);
  }
  return message;
}

void note_training_data(const Rows& rows, Task task, const Settings& settings) {
  if (settings.quiet) return;
  for (const DataWarning& warning : data_warnings(rows.table, task)) {
    if (matters(warning.kind, rows, settings))
      note(settings, with_lines(warning.message, rows, settings.data, settings));
  }
}

void note_test_data(const Rows& rows, Task task, const Settings& settings) {
  if (settings.quiet || settings.test == settings.data) return;
  const std::string name = settings.test == "-" ? "standard input" : settings.test;
  for (const DataWarning& warning : data_warnings(rows.table, task)) {
    if (warning.kind == Kind::wild_cell)
      note(settings, name + ": " + with_lines(warning.message, rows, settings.test, settings));
  }
}

void note_unseen_labels(const AnyModel& model, const Dataset& data, const Settings& settings) {
  if (model.task() != Task::classification) return;
  const std::set<double> known(model.classes().begin(), model.classes().end());
  std::set<double> unseen;
  Index count = 0;
  for (const double label : data.targets) {
    if (known.contains(label)) continue;
    unseen.insert(label);
    ++count;
  }
  if (count == 0) return;
  const auto quoted = [](const std::set<double>& labels, const Schema& schema) {
    constexpr int most_labels = 5;
    constexpr double largest_label = 2e9;
    std::string list;
    int shown = 0;
    for (const double label : labels) {
      if (shown == most_labels) return list + ", ...";
      const bool is_whole = label == std::trunc(label) && std::abs(label) < largest_label;
      list += shown++ > 0 ? ", \"" : "\"";
      list += is_whole ? schema.label_text(static_cast<int>(label)) : text_of(label);
      list += '"';
    }
    return list;
  };
  note(settings, text_of(count) + " of " + text_of(data.rows()) +
                     " rows have a label that training lacked: " + quoted(unseen, data.schema) +
                     ". The model knows " + quoted(known, model.schema()) +
                     "; check the spelling, or train with those classes");
}

void note_choices_across_groups(const std::vector<Parameter>& parameters, const Settings& s) {
  if (s.csv.groups.empty() && !s.forward) return;
  const std::string flag = s.forward ? "--forward" : "--groups";
  const Probabilities own = model_named(s.model).probabilities;
  if (s.probabilities && !s.calibrate && !s.sets_threshold() &&
      (own == Probabilities::on_request || own == Probabilities::calibrated)) {
    note(s, "the model calibrates its own probabilities without regard to " + flag +
                ", so they may be too sure; --calibrate heeds it");
  }
  const auto chosen = std::ranges::find_if(parameters, [](const Parameter& each) {
    return each.is_chosen &&
           (each.path == "lambda" || each.path == "mu" || each.path == "neighbors");
  });
  if (chosen == parameters.end() || s.command == "tune" || s.nested) return;
  note(s, "the model chooses its " + chosen->path + " without regard to " + flag +
              ", and so may overfit; kmlp tune --grid " + chosen->path + "=... heeds it");
}

void note_timid_probabilities(const AnyModel& model, const Rows& rows, const Settings& settings) {
  constexpr Index small_class = 20;
  const Index classes = std::ssize(model.classes());
  if (settings.quiet || model.summary().pairs.empty() || classes < 3 ||
      rows.count >= small_class * classes)
    return;
  note(settings,
       "with so few rows in each class, the probabilities of an SVC's pairs are far too "
       "low; --calibrate gives better ones");
}

}  // namespace cli
