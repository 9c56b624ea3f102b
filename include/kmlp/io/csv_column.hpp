#pragma once
#include <algorithm>
#include <cmath>
#include <deque>
#include <functional>
#include <kmlp/io/csv_cells.hpp>
#include <kmlp/io/csv_options.hpp>
#include <kmlp/io/limits.hpp>
#include <limits>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace kmlp::detail {

enum class ColumnType { unknown, numbers, text };

/// Of the cells of a column that are not missing.
struct ColumnTally {
  double known = 0;
  double mean = 0;
  std::vector<double> counts{};  ///< For each category.

  /// The mean, or the position of the commonest category.
  [[nodiscard]] double filler() const {
    return counts.empty()
               ? mean
               : static_cast<double>(position_of_largest(counts.data(), std::ssize(counts)));
  }

  void require_value(const std::string& source, const std::string& name) const {
    if (known == 0)
      throw FileError(source, ": column ", in_quotes(name),
                      " has no value; list it in the option `ignore`");
  }
};

/// Reads the cells of one column, which turns out to hold numbers or text by what most cells are.
/// Each cell becomes a double: its number, the code of its text, or NaN.
class CsvColumn {
 public:
  CsvColumn(std::string name, ColumnType type, const std::string& source)
      : name_(std::move(name)), type_(type), source_(&source) {}

  double read(std::string_view cell, char decimal, Index row, Index line) {
    if (type_ != ColumnType::text) {
      if (const auto number = parse_cell(cell, decimal)) return numbers_.note(cell, line), *number;
    }
    constexpr double none = std::numeric_limits<double>::quiet_NaN();
    if (type_ == ColumnType::text ? is_missing_text(cell) : is_missing_marker(cell))
      return missing_.note(cell, line), none;
    texts_.note(cell, line);
    if (type_ == ColumnType::numbers) return none;
    auto found = codes_.find(cell);
    if (found == codes_.end() && std::ssize(codes_) <= max_categories)
      found = codes_.emplace(cell, codes_.size()).first;
    text_cells_.emplace_back(row, found == codes_.end() ? 0 : found->second);
    return none;
  }

  /// Lets a cell such as "NA" be a category if it is one of these.
  void expect(const std::vector<std::string>& categories) { expected_ = &categories; }

  /// Checks the column. For one of text, calls `set(row, position among its sorted categories)`.
  void finish(Missing missing, const std::function<void(Index, double)>& set) {
    const bool is_text = type_ == ColumnType::text ||
                         (type_ == ColumnType::unknown && texts_.count > numbers_.count);
    constexpr std::string_view advice = "; correct it, or set the option `missing` to drop or fill";
    if (is_text) check_text();
    if (missing == Missing::error && !is_text && texts_.count > 0 &&
        (missing_.count == 0 || texts_.first_line < missing_.first_line)) {
      fail(texts_, in_quotes(texts_.first), " is not a number", advice,
           type_ == ColumnType::unknown ? ", or list the column in `categorical`" : "");
    }
    if (missing == Missing::error && missing_.count > 0) {
      fail(missing_,
           missing_.first.empty() ? "the cell is empty"
                                  : in_quotes(missing_.first) + " marks a missing value",
           advice);
    }
    if (!is_text) return;
    std::vector<double> positions(codes_.size());
    for (const auto& [text, code] : codes_) {
      positions[code] = static_cast<double>(categories_.size());
      categories_.push_back(text);
    }
    for (const auto& [row, code] : text_cells_) set(row, positions[code]);
  }

  /// A remark on two categories that differ only in case, spaces or a full stop, if there are such.
  [[nodiscard]] std::optional<std::string> near_duplicates() const {
    std::map<std::string, const std::string*> seen;
    for (const std::string& category : categories_) {
      std::string key = lower_case(category);
      if (key.ends_with('.')) key.pop_back();
      std::erase_if(key, [](char c) { return c == ' ' || c == '\xC2' || c == '\xA0'; });
      const auto [other, is_new] = seen.emplace(key, &category);
      if (is_new) continue;
      return concat("column ", in_quotes(name_), " has both ", in_quotes(*other->second), " and ",
                    in_quotes(category), ", which count as different");
    }
    return std::nullopt;
  }

  [[nodiscard]] const std::string& name() const { return name_; }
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

  [[nodiscard]] bool is_missing_text(std::string_view cell) const {
    return cell.empty() ||
           (expected_ != nullptr && is_missing_marker(cell) && position_of(*expected_, cell) < 0);
  }

  template <class... Parts>
  [[noreturn]] void fail(const Kind& kind, const Parts&... parts) const {
    throw FileError(*source_, ", line ", kind.first_line, ", column ", in_quotes(name_), ": ",
                    parts...);
  }

  void check_text() const {
    if (type_ == ColumnType::unknown) {
      constexpr std::string_view advice =
          "; write plain numbers, or list the column in the option `categorical` or `ignore`";
      if (numbers_.count > 0)
        fail(texts_, in_quotes(texts_.first), " is not a number, but line ", numbers_.first_line,
             " has ", numbers_.first, advice);
      std::map<std::string, std::size_t> units;
      for (const auto& [text, code] : codes_) {
        const auto unit = unit_of(text);
        if (unit && 2 * ++units[*unit] > codes_.size() &&
            (codes_.size() > 2 || unit->empty() || *unit == "%")) {
          fail(texts_, in_quotes(texts_.first),
               " and the cells below look like numbers with a unit or another decimal mark",
               advice);
        }
      }
    }
    if (std::ssize(codes_) > max_categories) {
      fail(texts_, "the column has more than the limit of ", max_categories,
           " categories; list it in the option `ignore`");
    }
  }

  std::string name_;
  ColumnType type_;
  const std::string* source_;
  const std::vector<std::string>* expected_ = nullptr;
  Kind numbers_;
  Kind texts_;
  Kind missing_;
  std::map<std::string, std::size_t, std::less<>> codes_;
  std::vector<std::pair<Index, std::size_t>> text_cells_;
  std::vector<std::string> categories_;
};

}  // namespace kmlp::detail
