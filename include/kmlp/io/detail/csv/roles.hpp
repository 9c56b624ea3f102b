#pragma once
#include <algorithm>
#include <kmlp/io/detail/csv/layout.hpp>
#include <string>
#include <vector>

namespace kmlp::detail {

/// What each column of a file is for.
class CsvRoles {
 public:
  CsvRoles(const CsvLayout& layout, const CsvOptions& options, const std::string& source)
      : options_(options), source_(source), claims_(layout.width), categorical_(layout.width) {
    name_columns(layout);
    // The options claim their columns first. A schema then names the features, or else they are
    // all the columns that are left.
    for (const std::string& name : options.ignore) claim(name, true);
    if (!options.weights.empty()) weights = claim(options.weights);
    if (!options.groups.empty()) groups = claim(options.groups);
    if (options.target && !options.target->empty()) target = claim(*options.target);
    for (const std::string& name : options.more_targets) more_targets.push_back(claim(name));
    if (options.text && !options.text->empty()) text = claim(*options.text);
    if (follows_schema(options)) {
      follow(*options.schema);
    } else {
      take_the_rest();
    }
    if (target < 0 && !more_targets.empty())
      throw InvalidParameter("the option more_targets needs a target");
    for (const std::string& name : options.categorical) categorical_[find(name)] = 1;
  }

  [[nodiscard]] bool is_categorical(Index col) const { return categorical_[col] != 0; }

  /// The names of the columns that are part of the table.
  [[nodiscard]] std::vector<std::string> shown_names() const {
    std::vector<std::string> shown;
    for (const std::string& name : names) {
      if (!name.empty()) shown.push_back(name);
    }
    return shown;
  }

  std::vector<std::string> names;  ///< Empty for a column that is no part of the table.
  std::vector<Index> features;
  Index target = -1;  ///< This and the other roles are -1 if no column has them.
  std::vector<Index> more_targets;
  Index text = -1;
  Index weights = -1;
  Index groups = -1;

 private:
  /// The columns that have no name, and no cell in any row, in rising order.
  [[nodiscard]] std::vector<Index> blank_columns(const CsvLayout& layout) const {
    std::vector<Index> blank;
    for (Index col = 0; col < layout.width; ++col) {
      if (layout.header.empty() || layout.header[col].empty()) blank.push_back(col);
    }
    CsvRecords records(layout.body, layout.delimiter, source_, layout.first_line);
    // Each record strikes out the columns in which it has a cell.
    while (!blank.empty() && records.next()) {
      std::size_t kept = 0;
      for (const Index col : blank) {
        if (col >= std::ssize(records.fields()) || records.fields()[col].empty())
          blank[kept++] = col;
      }
      blank.resize(kept);
    }
    return blank;
  }

  /// A column takes its name from the header, or else its position among those shown, from 1.
  void name_columns(const CsvLayout& layout) {
    const std::vector<Index> blank = blank_columns(layout);
    auto next_blank = blank.begin();
    names.resize(layout.width);
    bool is_first = true;
    for (Index col = 0; col < layout.width; ++col) {
      if (next_blank != blank.end() && *next_blank == col) {
        ++next_blank;
        continue;
      }
      const std::string name = layout.header.empty() ? "" : layout.header[col];
      // R and pandas write their row numbers in a first column without a name.
      if (std::exchange(is_first, false) && !layout.header.empty() &&
          (name.empty() || name == "Unnamed: 0") && layout.width > 1) {
        notify(options_, "left out the first column, which has no name, as row numbers");
        continue;
      }
      shown_.push_back(col);
      names[col] = name.empty() ? concat(shown_.size()) : name;
    }
    if (options_.schema && (layout.header.empty() || is_by_position(*options_.schema)))
      name_by_position(*options_.schema);
    for (const Index col : shown_) {
      if (!by_name_.try_emplace(std::string(names[col]), Index{col}).second)
        throw FileError(source_, ": two columns are named ", in_quotes(names[col]));
    }
  }

  /// Whether the schema comes from a file without a header.
  [[nodiscard]] static bool is_by_position(const Schema& schema) {
    for (std::size_t i = 0; i < schema.file_columns.size(); ++i) {
      if (schema.file_columns[i] != concat(i + 1)) return false;
    }
    return !schema.file_columns.empty();
  }

  /// The columns are those of the training file, those without its target, or its features alone.
  void name_by_position(const Schema& schema) {
    if (!follows_schema(options_)) return;
    // The first of those three lists that has the file's width is taken.
    std::vector<std::string> known = schema.file_columns;
    if (known.size() != shown_.size()) {
      known.clear();
      for (const std::string& name : schema.file_columns) {
        if (name != schema.target && position_of(schema.more_targets, name) < 0)
          known.push_back(name);
      }
    }
    if (known.size() != shown_.size()) {
      known.clear();
      for (const Column& column : schema.columns) known.push_back(column.name);
      if (!schema.text.empty()) known.push_back(schema.text);
      // A schema that comes from no file may be followed by the target.
      if (schema.file_columns.empty() && known.size() + 1 == shown_.size())
        known.push_back(schema.target);
    }
    if (known.size() != shown_.size()) {
      throw FileError(source_, " has ", shown_.size(),
                      " columns and no names to match, but training had ", schema.columns.size(),
                      " besides the target");
    }
    for (std::size_t i = 0; i < known.size(); ++i) names[shown_[i]] = known[i];
  }

  /// By name, else by a name that differs only in case. -1 if there is none.
  [[nodiscard]] Index look_up(const std::string& name) const {
    if (const auto exact = by_name_.find(std::string_view(name)); exact != by_name_.end())
      return exact->second;
    std::vector<Index> alike;
    for (const Index col : shown_) {
      if (lower_case(names[col]) == lower_case(name)) alike.push_back(col);
    }
    return alike.size() == 1 ? alike[0] : -1;
  }

  /// `look_up`, and then a name such as "3" as a position from 1. Throws if there is no such
  /// column.
  [[nodiscard]] Index find(const std::string& name, bool by_position = true) const {
    if (look_up(name) >= 0) return look_up(name);
    const Index position = by_position ? parse_number<Index>(name).value_or(0) : 0;
    if (position >= 1 && position <= std::ssize(shown_)) return shown_[position - 1];
    const bool may_be_list = name.find(',') != std::string::npos;
    throw FileError(source_, " has no column ", in_quotes(name),
                    may_be_list ? "; name each column on its own" : "", "; its columns are ",
                    comma_list(shown_names()));
  }

  /// Finds a column that the options give a role, and so is no feature.
  Index claim(const std::string& name, bool may_repeat = false) {
    const Index col = find(name);
    ++claims_[col];
    if (claims_[col] > 1 && !may_repeat)
      throw InvalidParameter("the options give column ", in_quotes(name), " two roles");
    return col;
  }

  /// pandas gives its saved index these names when it reads the file again, and again.
  [[nodiscard]] static bool is_pandas_index(std::string_view name) {
    return name == "Unnamed: 0" || name.starts_with("Unnamed: 0.");
  }

  /// The columns without a role are the features. Unless the options name a target, it is the last.
  void take_the_rest() {
    for (const Index col : shown_) {
      if (claims_[col] > 0) continue;
      if (is_pandas_index(names[col]) && position_of(options_.categorical, names[col]) < 0) {
        notify(options_, "left out the column ", in_quotes(names[col]), " as row numbers");
      } else {
        features.push_back(col);
      }
    }
    if (!options_.target && !features.empty()) {
      target = features.back();
      features.pop_back();
    }
    if (features.empty() && text < 0)
      throw FileError(source_, " has no column of features; is the option `delimiter` right?");
    if (options_.text) keep_only_text();
  }

  /// A string kernel reads one column: the one that the options name, or the only one left.
  void keep_only_text() {
    std::vector<std::string> others;
    for (const Index col : features) others.push_back(names[col]);
    if (text < 0 && features.size() > 1)
      throw FileError(source_, ": the text may be in any of the columns ", comma_list(others),
                      "; name it in the option `text`");
    if (text >= 0 && !features.empty())
      notify(options_, "left out ", comma_list(others), ", since the kernel reads only the text");
    if (text < 0) text = features[0];
    features.clear();
  }

  /// The features are those of training, in its order. The targets may be absent.
  void follow(const Schema& schema) {
    for (const Column& column : schema.columns) features.push_back(find(column.name, false));
    if (!schema.text.empty() && text < 0) text = find(schema.text, false);
    if (!options_.target && !schema.target.empty()) target = look_up(schema.target);
    if (target < 0 || !options_.more_targets.empty()) return;
    for (const std::string& name : schema.more_targets) more_targets.push_back(find(name, false));
  }

  const CsvOptions& options_;
  const std::string& source_;
  std::vector<Index> shown_;  ///< The columns that are part of the table.
  TextIndex by_name_;
  std::vector<Index> claims_;       ///< For each column, how often the options give it a role.
  std::vector<Index> categorical_;  ///< For each column, 1 if the options call it text.
};

}  // namespace kmlp::detail
