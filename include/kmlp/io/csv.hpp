#pragma once
#include <filesystem>
#include <istream>
#include <kmlp/core/dataset.hpp>
#include <kmlp/io/csv_column.hpp>
#include <kmlp/io/csv_records.hpp>
#include <kmlp/io/files.hpp>
#include <optional>
#include <string>
#include <vector>

namespace kmlp {

struct CsvOptions {
  /// The name of the column to predict. Unset: the last one. Empty: the file has none.
  std::optional<std::string> target{};
  std::string weights{};                   ///< The name of a column of sample weights.
  std::vector<std::string> ignore{};       ///< Columns to leave out, unread.
  std::vector<std::string> categorical{};  ///< Columns that are text even where they look numeric.
  char delimiter = ',';
};

namespace detail {

/// Reads the records of one file into columns, and lays those out as a `Dataset`.
class CsvTable {
 public:
  CsvTable(std::string_view text, const CsvOptions& options, const std::string& source)
      : source_(source) {
    if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
    CsvRecords records(text, options.delimiter, source);
    if (!records.next()) throw FileError(source, " is empty");
    read_header(records, options);
    while (records.next()) read_row(records);
    if (rows_ == 0) throw FileError(source, " has a header but no rows");
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      if (roles_[i] != Role::ignored) columns_[i].finish(source);
    }
  }

  [[nodiscard]] Dataset to_dataset() const {
    Dataset data;
    std::vector<const CsvColumn*> features;
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      const CsvColumn& column = columns_[i];
      if (roles_[i] == Role::feature) {
        features.push_back(&column);
        data.schema.columns.push_back({column.name(), column.categories()});
      } else if (roles_[i] == Role::target) {
        data.targets = VectorView<double>(column.values()).vector();
        data.schema.target = column.name();
        data.schema.labels = column.categories();
      } else if (roles_[i] == Role::weights) {
        if (!column.categories().empty()) {
          throw FileError(source_, ": the weights in ", in_quotes(column.name()), " are text");
        }
        data.weights = column.values();
      }
    }
    if (features.empty()) {
      throw FileError(source_, " has no column of features; is the option `delimiter` right?");
    }
    data.features = one_hot(features, data.schema.width());
    return data;
  }

 private:
  enum class Role { feature, target, weights, ignored };

  void read_header(const CsvRecords& records, const CsvOptions& options) {
    const std::vector<std::string_view>& names = records.fields();
    if (std::all_of(names.begin(), names.end(), [](auto name) { return parse_number(name); })) {
      records.fail(": the first line must name the columns, but holds only numbers");
    }
    std::vector<std::string_view> sorted = names;
    std::sort(sorted.begin(), sorted.end());
    const auto twice = std::adjacent_find(sorted.begin(), sorted.end());
    if (twice != sorted.end()) records.fail(": two columns are named ", in_quotes(*twice));

    const auto find = [&](const std::string& name) {
      const Index position = position_of(names, name);
      if (position < 0) {
        throw FileError(source_, " has no column ", in_quotes(name), "; its columns are ",
                        comma_list(names));
      }
      return position;
    };
    roles_.assign(names.size(), Role::feature);
    const auto assign = [&](const std::string& name, Role role) {
      Role& assigned = roles_[find(name)];
      if (assigned != Role::feature && assigned != role) {
        throw InvalidParameter("the options give column ", in_quotes(name), " two roles");
      }
      assigned = role;
    };
    for (const std::string& name : options.categorical) find(name);
    for (const std::string& name : options.ignore) assign(name, Role::ignored);
    if (!options.weights.empty()) assign(options.weights, Role::weights);
    if (!options.target) {
      const auto last = std::find(roles_.rbegin(), roles_.rend(), Role::feature);
      if (last != roles_.rend()) *last = Role::target;
    } else if (!options.target->empty()) {
      assign(*options.target, Role::target);
    }
    for (const std::string_view name : names) {
      columns_.emplace_back(std::string(name), position_of(options.categorical, name) >= 0);
    }
  }

  void read_row(const CsvRecords& records) {
    const std::vector<std::string_view>& cells = records.fields();
    if (cells.size() != columns_.size()) {
      records.fail(": the row has ", cells.size(), " fields, but the header has ", columns_.size());
    }
    for (std::size_t i = 0; i < cells.size(); ++i) {
      if (roles_[i] != Role::ignored) columns_[i].add(cells[i], records.line());
    }
    ++rows_;
  }

  [[nodiscard]] RowMatrix<double> one_hot(const std::vector<const CsvColumn*>& columns,
                                          Index width) const {
    RowMatrix<double> features = RowMatrix<double>::Zero(rows_, width);
    double* out = features.data();
    for (Index row = 0; row < rows_; ++row) {
      for (const CsvColumn* column : columns) {
        const double value = column->values()[row];
        if (column->categories().empty()) {
          *out++ = value;
        } else {
          out[static_cast<Index>(value)] = 1;
          out += column->categories().size();
        }
      }
    }
    return features;
  }

  std::string source_;
  std::vector<CsvColumn> columns_;
  std::vector<Role> roles_;
  Index rows_ = 0;
};

}  // namespace detail

/// Reads a table whose first line names the columns. A column of text becomes one 0/1 feature for
/// each category; a target of text becomes the classes 0, 1, ... in the order of its sorted labels.
[[nodiscard]] inline Dataset read_csv(const std::filesystem::path& path,
                                      const CsvOptions& options = {}) {
  return detail::CsvTable(detail::read_file(path), options, path.string()).to_dataset();
}

[[nodiscard]] inline Dataset read_csv(std::istream& stream, const CsvOptions& options = {}) {
  const std::string source = "the CSV input";
  return detail::CsvTable(detail::read_all(stream, source), options, source).to_dataset();
}

}  // namespace kmlp
