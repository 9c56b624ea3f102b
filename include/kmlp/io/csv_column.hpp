#pragma once
#include <algorithm>
#include <array>
#include <functional>
#include <kmlp/core/error.hpp>
#include <kmlp/core/types.hpp>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace kmlp::detail {

/// How programs and people write a value that they do not have.
[[nodiscard]] inline bool is_missing_marker(std::string_view cell) {
  constexpr std::array<std::string_view, 16> markers{"",     "?",    "NA",  "N/A",  "n/a",  "#N/A",
                                                     "NaN",  "nan",  "NAN", "null", "NULL", "inf",
                                                     "-inf", "-Inf", "Inf", "<NA>"};
  return std::find(markers.begin(), markers.end(), cell) != markers.end();
}

/// Collects the cells of one column, which must turn out to be all numbers or all text.
class CsvColumn {
 public:
  CsvColumn(std::string name, bool is_declared_text)
      : name_(std::move(name)), is_declared_text_(is_declared_text) {}

  void add(std::string_view cell, Index line) {
    if (const auto number = is_declared_text_ ? std::nullopt : parse_number(cell)) {
      numbers_.note(cell, line);
      values_.push_back(*number);
      return;
    }
    const bool missing = is_declared_text_ ? cell.empty() : is_missing_marker(cell);
    (missing ? missing_ : texts_).note(cell, line);
    auto found = codes_.find(cell);
    if (found == codes_.end()) found = codes_.emplace(cell, codes_.size()).first;
    values_.push_back(static_cast<double>(found->second));
  }

  /// Checks the column. A column of text gets its sorted categories, and positions among them as
  /// its values.
  void finish(const std::string& source) {
    const auto fail = [&](const Kind& kind, const auto&... parts) {
      throw FileError(source, ", line ", kind.first_line, ", column ", in_quotes(name_), ": ",
                      parts...);
    };
    if (missing_.count > 0) {
      fail(missing_, missing_.first.empty() ? "the cell is empty" : in_quotes(missing_.first),
           missing_.first.empty() ? "" : " is not a value", "; fill it in or remove the row");
    }
    if (numbers_.count > 0 && texts_.count > 0) {
      const bool mostly_numbers = numbers_.count >= texts_.count;
      const Kind& odd = mostly_numbers ? texts_ : numbers_;
      fail(odd, in_quotes(odd.first),
           mostly_numbers ? " is not a number, as other cells are" : " is a number among text",
           "; correct it, or list the column in the option `categorical`");
    }
    if (codes_.empty()) return;
    std::vector<double> sorted_position(codes_.size());
    for (const auto& [text, code] : codes_) {
      sorted_position[code] = static_cast<double>(categories_.size());
      categories_.push_back(text);
    }
    for (double& value : values_) value = sorted_position[static_cast<std::size_t>(value)];
  }

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const std::vector<double>& values() const { return values_; }
  [[nodiscard]] const std::vector<std::string>& categories() const { return categories_; }

 private:
  /// The cells of one kind: how many, and the first as an example.
  struct Kind {
    Index count = 0;
    Index first_line = 0;
    std::string first{};

    void note(std::string_view cell, Index line) {
      if (count++ > 0) return;
      first = cell;
      first_line = line;
    }
  };

  std::string name_;
  bool is_declared_text_;
  Kind numbers_;
  Kind texts_;
  Kind missing_;
  std::vector<double> values_;
  std::map<std::string, std::size_t, std::less<>> codes_;
  std::vector<std::string> categories_;
};

}  // namespace kmlp::detail
