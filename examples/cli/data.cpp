#include "data.hpp"

#include <algorithm>
#include <fstream>
#include <iostream>
#include <kmlp/core/memory.hpp>
#include <kmlp/io/batches.hpp>
#include <kmlp/io/libsvm_model.hpp>
#include <kmlp/io/sample_rows.hpp>
#include <kmlp/kernels/kernel_formula.hpp>
#include <set>
#include <sstream>

#include "models.hpp"
#include "terminal.hpp"
#include "text.hpp"

namespace cli {
namespace {

using namespace kmlp;

bool is_libsvm(const DataFile& file, const Settings& settings) {
  if (settings.csv.delimiter) return false;
  try {
    return file.format() == DataFormat::libsvm;
  } catch (const FileError&) {
    if (settings.csv.encoding.empty()) throw;
    return false;  // only the reader of tables takes the encoding that the file needs
  }
}

/// Notes are shown only if reading succeeds.
Dataset read_table(const DataFile& file, CsvOptions options, const Settings& settings) {
  std::vector<std::string> notes;
  options.notice = [&](const std::string& text) { notes.push_back(file.name() + ": " + text); };
  Dataset data = file.read_csv(options);
  for (const std::string& text : notes) note(settings, text);
  return data;
}

Rows rows_of(Dataset table) {
  if (table.schema.text.empty()) return {std::move(table)};
  const SparseRowMatrix<double> bytes = text_rows(table.texts);
  return {std::move(table), bytes};
}

/// For a model without column names, the number of columns tells whether there is a target.
Dataset read_by_position(const Input& model, const DataFile& file, const Settings& settings) {
  CsvOptions options = settings.csv;
  if (options.target) return read_table(file, options, settings);
  options.target = "";
  const auto columns = std::ssize(file.read_csv(options).schema.columns);
  if (columns == model.features + 1) {
    note(settings, file.name() + ": took the last column for the target");
    options.target.reset();
  } else if (columns != model.features) {
    throw FileError(file.name(), " has ", columns, " columns, but the model knows ", model.features,
                    " features; give --target, --no-target or --ignore");
  }
  return read_table(file, options, settings);
}

Rows rows_of(SparseDataset data) {
  return {{RowMatrix<double>(data.rows(), 0), data.targets, {}, data.schema},
          std::move(data.features)};
}

/// A model of LIBSVM's shows that it counts from 0 only if a support vector has a feature 0. So
/// with --first-index 0, indices are matched as they are, as by svm-predict. The exception is a
/// file that has a feature 0 and fits the model when shifted by one, which is what the option asks
/// for.
void match_indices(SparseDataset& data, const Input& model, const std::string& name,
                   const Settings& settings) {
  const SparseRowMatrix<double>& features = data.features;
  bool uses_zero = false;

  // Feature 0 goes last, as one that the model has never seen.
  const Index last = std::max(features.cols() - 1, model.features);
  SparseRowMatrix<double> matched(features.rows(), last + 1);
  matched.reserve(features.nonZeros());
  for (Index row = 0; row < features.rows(); ++row) {
    matched.startVec(row);
    double first = 0;
    for (SparseRowMatrix<double>::InnerIterator entry(features, row); entry; ++entry) {
      if (entry.col() == 0) first = entry.value();
      if (entry.col() > 0) matched.insertBack(row, entry.col() - 1) = entry.value();
    }
    if (first == 0) continue;
    matched.insertBack(row, last) = first;
    uses_zero = true;
  }
  matched.finalize();

  if (uses_zero && features.cols() <= model.features) {
    return note(
        settings,
        name + ": the model has no feature 0, so index 0 is taken for its feature 1, and so on");
  }
  data.features.swap(matched);
}

/// A LIBSVM file does not store its width.
Rows read_sparse(const Input& model, const DataFile& file, const Settings& settings) {
  SparseDataset data = file.read_sparse_libsvm(
      {.first_index = settings.first_index.value_or(model.schema.first_index)});
  if (model.takes_any_width && data.schema.first_index < model.schema.first_index)
    match_indices(data, model, file.name(), settings);
  if (!model.takes_any_width) {
    if (data.features.cols() > model.features) {
      note(settings, file.name() + ": left out the features past the " + text_of(model.features) +
                         " of training");
    }
    data.features.conservativeResize(data.rows(), model.features);
  }
  Rows rows = rows_of(std::move(data));
  rows.table = conform(rows.table, model.schema);
  return rows;
}

LibsvmOptions training_options(const DataFile& file, const Settings& settings) {
  const CsvOptions& csv = settings.csv;
  if (csv.target || !csv.weights.empty() || !csv.ignore.empty() || !csv.categorical.empty() ||
      !csv.groups.empty() || csv.text) {
    throw InvalidParameter(file.name(), " is a LIBSVM file, which has no columns to name");
  }
  return {.first_index = settings.first_index.value_or(1)};
}

/// Wide data that is mostly zeros stays sparse, and so unscaled, since scaling would fill it in.
Rows read_libsvm_rows(const DataFile& file, Settings& s) {
  constexpr double most_dense_cells = 1e8;
  constexpr Index most_dense_features = 10'000'000;  // The limit of `read_libsvm`.
  Rows rows = rows_of(file.read_sparse_libsvm(training_options(file, s)));
  const double cells = static_cast<double>(rows.count) * static_cast<double>(rows.width());
  const bool is_wide = rows.features().is_sparse() &&
                       4.0 * static_cast<double>(rows.sparse->nonZeros()) < cells &&
                       (rows.width() > 1024 || cells > 1e7);
  const bool needs_dense = (!s.model.empty() && !model_named(s.model).takes_sparse_rows) ||
                           !(s.scale.empty() || s.scale == "none") || s.log_target;
  if (is_wide && !needs_dense) {
    if (s.scale.empty()) note(s, file.name() + " is wide and sparse, so it is not scaled");
    s.scale = "none";
    return rows;
  }
  if (is_wide && (cells > most_dense_cells || rows.width() > most_dense_features))
    throw InvalidData(
        file.name(),
        " is too wide to be made dense, as scaling, the networks and gp need; use --scale "
        "none and another model");
  if (cells * sizeof(double) >= 0.9 * usable_memory()) {
    throw OutOfMemory("a dense matrix of ", rows.count, " x ", rows.width(), " needs ",
                      std::llround(cells * sizeof(double) / 0x1p20),
                      " MB, but this process may use ", std::llround(usable_memory() / 0x1p20),
                      " MB; use --stream");
  }
  rows.table.features = RowMatrix<double>(*rows.sparse);
  rows.sparse.reset();
  return rows;
}

/// Enough of a file to tell its format.
DataFile start_of(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  std::string start(65536, '\0');
  start.resize(static_cast<std::size_t>(file.read(start.data(), std::ssize(start)).gcount()));
  std::istringstream text(start);
  return {text, path};
}

/// Reading a file whole takes about four times its size.
bool should_stream(const Settings& s) {
  const bool can = s.model.empty() || model_named(s.model).takes_batches;
  if (s.stream && !can) throw InvalidParameter("--stream needs --model nystroem or mlp");
  if (s.stream && s.data == "-")
    throw InvalidParameter("--stream reads DATA several times, so it must be a file");
  if (s.stream && !s.csv.groups.empty())
    throw InvalidParameter(
        "--stream makes no folds, so leave the column of --groups out with --ignore");
  std::error_code unknown;
  const auto size = static_cast<double>(std::filesystem::file_size(s.data, unknown));
  if (s.stream || !can || s.csv.text || !s.csv.more_targets.empty() || s.command != "train" ||
      unknown || 4 * size < usable_memory())
    return s.stream;
  return !s.model.empty() ||
         !is_libsvm(start_of(s.data), s);  // batches are dense, and it may be wide
}

Rows read_in_batches(Settings& s) {
  if (!s.stream) note(s, s.data + " is too large for memory, so it is read in batches");
  if (s.model.empty()) s.model = "nystroem";
  const DataFile head = start_of(s.data);
  std::set<std::string> said;
  CsvOptions csv = s.csv;
  csv.notice = [&](const std::string& remark) {
    if (said.size() < 10 && said.insert(remark).second) note(s, s.data + ": " + remark);
  };
  const BatchSource batches = is_libsvm(head, s) ? libsvm_batches(s.data, training_options(head, s))
                                                 : csv_batches(s.data, csv);
  Index count = 0;
  const auto counting = [&](const BatchSource::Visit& visit) {
    batches.for_each([&](const Dataset& batch) {
      count += batch.rows();
      visit(batch);
    });
  };
  Dataset sample = sample_rows(BatchSource(counting, batches.schema()), 5000, s.seed);
  return {std::move(sample), {}, batches, count};
}

/// How the two kinds of model file begin.
constexpr std::string_view kmlp_start = "\x89KMLP";
constexpr std::string_view libsvm_start = "svm_type";

/// False of a pipe, whose bytes would be lost by reading them.
bool starts_with(const std::string& path, std::string_view start) {
  std::error_code unknown;
  if (!std::filesystem::is_regular_file(path, unknown)) return false;
  std::string bytes(start.size(), '\0');
  std::ifstream(path, std::ios::binary).read(bytes.data(), std::ssize(bytes));
  return bytes == start;
}

bool holds_model(const std::string& path) {
  return starts_with(path, kmlp_start) || starts_with(path, libsvm_start);
}

/// A model of kmlp's, or one of LIBSVM's with the range file `range` unless that is empty.
AnyModel open_model(const std::string& path, const std::string& range, const LoadOptions& options) {
  if (!range.empty()) {
    if (starts_with(path, kmlp_start))
      throw InvalidParameter("--range is only for LIBSVM's models; kmlp's hold their scaling");
    return import_libsvm(path, range, options);
  }
  if (starts_with(path, libsvm_start)) return import_libsvm(path, options);

  // A pipe can be read only once, so its first byte must decide.
  std::error_code unknown;
  if (std::filesystem::is_other(path, unknown)) {
    std::ifstream pipe(path, std::ios::binary);
    return pipe.peek() == libsvm_start[0] ? import_libsvm(pipe, options)
                                          : load<AnyModel>(pipe, options);
  }
  return load<AnyModel>(path, options);
}

}  // namespace

DataFile open_data(const std::string& path) {
  return path == "-" ? DataFile(std::cin, "standard input") : DataFile(path);
}

Rows read_training_data(Settings& settings) {
  if (should_stream(settings)) return read_in_batches(settings);
  const DataFile file = open_data(settings.data);
  if (is_libsvm(file, settings)) return read_libsvm_rows(file, settings);
  return rows_of(read_table(file, settings.csv, settings));
}

Rows read_data_for(const Input& input, const DataFile& file, const Settings& settings) {
  const Schema& schema = input.schema;
  if (schema.text.empty() && is_libsvm(file, settings)) return read_sparse(input, file, settings);
  if (schema.text.empty() && schema.columns.empty())
    return {conform(read_by_position(input, file, settings), schema)};
  CsvOptions options = settings.csv;
  options.schema = schema;
  return rows_of(read_table(file, options, settings));
}

Rows read_test_data(const Rows& training, Task task, const Settings& s) {
  const DataFile file = open_data(s.test);
  const Input input{training.table.schema, training.width()};
  Settings settings = s;
  settings.csv.target.reset();  // the schema names the columns now
  settings.csv.text.reset();
  settings.csv.ignore = settings.csv.categorical = settings.csv.more_targets = {};
  settings.csv.groups.clear();
  std::optional<Rows> test;
  try {
    test = read_data_for(input, file, settings);
  } catch (const FileError&) {
    if (std::exchange(settings.csv.weights, "").empty()) throw;
    test = read_data_for(input, file, settings);
    note(s, file.name() + " has no usable weights, so its rows count equally");
  }
  if (test->table.targets.size() == 0 && task != Task::novelty_detection &&
      task != Task::clustering)
    throw FileError(file.name(), " lacks the target, which --test needs");
  return *test;
}

AnyModel load_model(const Settings& settings) try {
  // For export, --range names a file to write.
  const std::string range = settings.command == "export" ? "" : settings.range;
  return open_model(settings.model_file, range,
                    {.threads = settings.threads, .vote = settings.vote});
} catch (const FileError&) {
  if (!holds_model(settings.data)) throw;
  throw InvalidParameter("the model comes first, and then the data: ", settings.data, " ",
                         settings.model_file);
}

AnyModel model_in(const std::string& bytes) { return from_bytes<AnyModel>(bytes); }

}  // namespace cli
