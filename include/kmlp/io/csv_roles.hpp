#pragma once
#include <algorithm>
#include <kmlp/io/csv_layout.hpp>
#include <map>
#include <set>
#include <string>
#include <vector>

namespace kmlp::detail {

/// What each column of a file is for.
class CsvRoles {
 public:
  CsvRoles(const CsvLayout& layout, const CsvOptions& options, const std::string& source)
      : options_(options), source_(source) {
    name_columns(layout);
    for (const std::string& name : options.ignore) claim(name, true);
    if (!options.weights.empty()) weights = claim(options.weights);
    if (options.target && !options.target->empty()) target = claim(*options.target);
    options.schema && !options.schema->columns.empty() ? follow(*options.schema) : take_the_rest();
    for (const std::string& name : options.categorical) categorical.insert(find(name));
  }

  std::vector<std::string> names;  ///< Empty for a column that is no part of the table.
  std::vector<Index> features;
  Index target = -1;
  Index weights = -1;
  std::set<Index> categorical;

 private:
  /// Which columns have no cell in any row.
  [[nodiscard]] std::vector<bool> blank_columns(const CsvLayout& layout) const {
    std::vector<Index> suspects;
    for (Index col = 0; col < layout.width; ++col) {
      if (layout.header.empty() || layout.header[col].empty()) suspects.push_back(col);
    }
    for (CsvRecords records(layout.body, layout.delimiter, source_, layout.first_line);
         !suspects.empty() && records.next();) {
      std::erase_if(suspects, [&](Index col) {
        return col < std::ssize(records.fields()) && !records.fields()[col].empty();
      });
    }
    std::vector<bool> blank(static_cast<std::size_t>(layout.width));
    for (const Index col : suspects) blank[col] = true;
    return blank;
  }

  void name_columns(const CsvLayout& layout) {
    const std::vector<bool> blank = blank_columns(layout);
    names.resize(blank.size());
    bool is_first = true;
    for (Index col = 0; col < layout.width; ++col) {
      if (blank[col]) continue;
      const std::string name = layout.header.empty() ? "" : layout.header[col];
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
      if (!by_name_.emplace(names[col], col).second)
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
    if (schema.columns.empty()) return;
    std::vector<std::string> known = schema.file_columns;
    if (known.size() != shown_.size()) std::erase(known, schema.target);
    if (known.size() != shown_.size()) {
      known.clear();
      for (const Column& column : schema.columns) known.push_back(column.name);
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
    if (by_name_.contains(name)) return by_name_.at(name);
    std::vector<Index> alike = shown_;
    std::erase_if(alike, [&](Index col) { return lower_case(names[col]) != lower_case(name); });
    return alike.size() == 1 ? alike[0] : -1;
  }

  [[nodiscard]] Index find(const std::string& name, bool by_position = true) const {
    if (look_up(name) >= 0) return look_up(name);
    const Index position = by_position ? parse_number<Index>(name).value_or(0) : 0;
    if (position >= 1 && position <= std::ssize(shown_)) return shown_[position - 1];
    std::vector<std::string> all = names;
    std::erase(all, "");
    throw FileError(source_, " has no column ", in_quotes(name), "; its columns are ",
                    comma_list(all));
  }

  Index claim(const std::string& name, bool may_repeat = false) {
    const Index col = find(name);
    if (!claimed_.insert(col).second && !may_repeat)
      throw InvalidParameter("the options give column ", in_quotes(name), " two roles");
    return col;
  }

  void take_the_rest() {
    features = shown_;
    std::erase_if(features, [this](Index col) { return claimed_.contains(col); });
    if (!options_.target && !features.empty()) {
      target = features.back();
      features.pop_back();
    }
    if (features.empty())
      throw FileError(source_, " has no column of features; is the option `delimiter` right?");
  }

  void follow(const Schema& schema) {
    for (const Column& column : schema.columns) features.push_back(find(column.name, false));
    if (!options_.target && !schema.target.empty()) target = look_up(schema.target);
  }

  const CsvOptions& options_;
  const std::string& source_;
  std::vector<Index> shown_;
  std::map<std::string, Index> by_name_;
  std::set<Index> claimed_;
};

}  // namespace kmlp::detail
