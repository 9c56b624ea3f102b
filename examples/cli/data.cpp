#include "data.hpp"

#include <iostream>
#include <kmlp/io/libsvm_model.hpp>

#include "terminal.hpp"

namespace cli {
namespace {

using namespace kmlp;
using kmlp::detail::concat;

bool is_libsvm(const DataFile& file, const Settings& settings) {
  return !settings.csv.delimiter && file.format() == DataFormat::libsvm;
}

/// Notes are shown only if reading succeeds.
Dataset read_table(const DataFile& file, CsvOptions options, const Settings& settings) {
  std::vector<std::string> notes;
  options.notice = [&](const std::string& text) { notes.push_back(file.name() + ": " + text); };
  Dataset data = file.read_csv(options);
  for (const std::string& text : notes) note(settings, text);
  return data;
}

/// For a model without column names, the number of columns tells whether there is a target.
Dataset read_by_position(const Input& model, const DataFile& file, const Settings& settings) {
  CsvOptions options = settings.csv;
  if (options.target) return read_table(file, options, settings);
  options.target = "";
  const auto columns = std::ssize(file.read_csv(options).schema.columns);
  if (columns == model.features + 1) {
    note(settings, concat(file.name(), ": took the last column for the target"));
    options.target.reset();
  } else if (columns != model.features) {
    throw FileError(file.name(), " has ", columns, " columns, but the model knows ", model.features,
                    " features; give --target, --no-target or --ignore");
  }
  return read_table(file, options, settings);
}

/// A LIBSVM file does not store its width.
Dataset read_sparse(const Input& model, const DataFile& file, const Settings& settings) {
  Dataset data =
      file.read_libsvm({.first_index = settings.first_index.value_or(model.schema.first_index)});
  if (model.takes_any_width) return data;
  if (data.features.cols() > model.features) {
    note(settings,
         concat(file.name(), ": left out the features past the ", model.features, " of training"));
  }
  data.features.conservativeResizeLike(RowMatrix<double>::Zero(data.rows(), model.features));
  return data;
}

}  // namespace

DataFile open_data(const std::string& path) {
  return path == "-" ? DataFile(std::cin, "standard input") : DataFile(path);
}

Dataset read_training_data(const Settings& settings) {
  const DataFile file = open_data(settings.data);
  const CsvOptions& csv = settings.csv;
  if (is_libsvm(file, settings)) {
    if (csv.target || !csv.weights.empty() || !csv.ignore.empty() || !csv.categorical.empty()) {
      throw InvalidParameter(file.name(), " is a LIBSVM file, which has no columns to name");
    }
    return file.read_libsvm({.first_index = settings.first_index.value_or(1)});
  }
  Dataset data = read_table(file, csv, settings);
  for (const Column& column : data.schema.columns) {
    if (data.rows() < 20 || 2 * column.width() < data.rows()) continue;
    note(settings, concat("column \"", column.name, "\" has ", column.width(), " categories in ",
                          data.rows(), " rows; if it only names them, use `ignore`"));
  }
  return data;
}

void note_unseen_labels(const AnyModel& model, const Dataset& data, const Settings& settings) {
  if (model.task() != Task::classification) return;
  const auto is_unseen = [&](double label) {
    return kmlp::detail::position_of(model.classes(), label) < 0;
  };
  const auto count = std::count_if(data.targets.begin(), data.targets.end(), is_unseen);
  if (count > 0)
    note(settings, concat(count, " of ", data.rows(), " rows have a label that training lacked"));
}

Dataset read_data_for(const Input& input, const DataFile& file, const Settings& settings) {
  const Schema& schema = input.schema;
  if (is_libsvm(file, settings)) return conform(read_sparse(input, file, settings), schema);
  if (schema.columns.empty()) return conform(read_by_position(input, file, settings), schema);
  CsvOptions options = settings.csv;
  options.schema = schema;
  return read_table(file, options, settings);
}

AnyModel load_model(const Settings& settings) {
  const LoadOptions options{.threads = settings.threads};
  const std::string& path = settings.model_file;
  std::ifstream file(path, std::ios::binary);
  const bool is_libsvms = file.peek() == 's';  // of "svm_type"
  if (file && settings.command == "predict" && !settings.range.empty()) {
    if (!is_libsvms)
      throw InvalidParameter("--range is only for LIBSVM's models; kmlp's hold their scaling");
    return import_libsvm(path, settings.range, options);
  }
  std::error_code unknown;
  if (file && !std::filesystem::is_regular_file(path, unknown)) {  // a pipe can be opened only once
    return is_libsvms ? import_libsvm(file, options) : load<AnyModel>(file, options);
  }
  return is_libsvms ? import_libsvm(path, options) : load<AnyModel>(path, options);
}

AnyModel model_in(const std::string& bytes) { return from_bytes<AnyModel>(bytes); }

}  // namespace cli
