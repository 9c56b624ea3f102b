#pragma once
#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <kmlp/detail/util/function_ref.hpp>
#include <kmlp/io/csv_options.hpp>
#include <kmlp/io/detail/csv/cells.hpp>
#include <kmlp/io/detail/limits.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace kmlp::detail {

inline constexpr std::string_view single_quotes =
    "CSV takes single quotes for part of the text, so remove them or write double quotes";

/// NaN. It is read from memory, since -ffast-math lets a compiler drop code that has it as a
/// constant.
[[nodiscard]] inline double no_value() {
  const volatile std::uint64_t all_ones = ~std::uint64_t{0};
  return std::bit_cast<double>(std::uint64_t{all_ones});
}

enum class ColumnType { unknown, numbers, text };

/// Statistics of the cells of a column that are not missing.
struct ColumnTally {
  double known = 0;  ///< How many there are.
  double mean = 0;
  std::vector<double> counts{};  ///< For each category.
  bool has_dates = false;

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
/// Each cell becomes a double: its number, its date in days, the code of its text, or NaN, which
/// only `is_nan` may test for.
class CsvColumn {
 public:
  CsvColumn(std::string name, ColumnType type, const std::string& source)
      : name_(std::move(name)), type_(type), source_(&source) {}

  double read(std::string_view cell, char decimal, Index row, Index line) {
    if (type_ != ColumnType::text) {
      if (const auto number = parse_cell(cell, decimal)) {
        numbers_.note(cell, line);
        return *number;
      }
    }
    if (type_ == ColumnType::text ? is_missing_text(cell) : is_missing_marker(cell)) {
      missing_.note(cell, line);
      return no_value();
    }
    const auto days = type_ == ColumnType::text ? std::nullopt : parse_iso_days(cell);
    (!days ? texts_ : starts_as_time(cell) ? times_ : dates_).note(cell, line);
    // A date gets a code too, since its column may yet turn out to be text.
    if (days || type_ != ColumnType::numbers) add_text(cell, row);
    return days ? *days : no_value();
  }

  /// Lets a cell such as "NA" be a category if it is one of these.
  void expect(const std::vector<std::string>& categories) { expected_ = &categories; }

  /// Checks the column, and calls `set(row, value)` where `read` could not know the value. In a
  /// column of text, that is the position among its sorted categories.
  void finish(Missing missing, FunctionRef<void(Index, double)> set) {
    const bool is_text = holds_text();
    constexpr std::string_view advice = "; correct it, or set the option `missing` to drop or fill";
    if (is_text) check_text();
    if (!is_text && numbers_.count >= moments()) discard_dates(set);
    if (!is_text) check_one_notation();
    if (missing == Missing::error && !is_text && texts_.count > 0 &&
        (missing_.count == 0 || texts_.first_line < missing_.first_line)) {
      fail(texts_, in_quotes(texts_.first),
           has_dates() ? " is not a date or time of ISO 8601" : " is not a number", advice,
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
    for (std::size_t i = 0; i < text_rows_.size(); ++i)
      set(text_rows_[i], positions[text_codes_[i]]);
  }

  /// Whether its numbers come from dates or times. This and the remarks are for after `finish`.
  [[nodiscard]] bool has_dates() const { return categories_.empty() && moments() > 0; }

  /// A remark on how dates or quotes were read, if there are any.
  [[nodiscard]] std::optional<std::string> reading() const {
    const std::string column = "column " + in_quotes(name_);
    if (has_dates()) {
      return column + (dates_.count > 0 ? " holds dates, which are read as days since 1970-01-01"
                                        : " holds times, which are read as fractions of a day");
    }
    if (type_ != ColumnType::unknown || categories_.empty()) return std::nullopt;
    Index dates = 0;
    Index quoted = 0;
    for (const std::string& category : categories_) {
      dates += resembles_date(category) ? 1 : 0;
      quoted += is_single_quoted(category) ? 1 : 0;
    }
    if (2 * quoted > std::ssize(categories_))
      return concat(column, " has cells such as ", in_quotes(texts_.first), "; ", single_quotes);
    if (2 * dates <= std::ssize(categories_)) return std::nullopt;
    return concat(column, " seems to hold dates or times, but line ", texts_.first_line, " has ",
                  in_quotes(texts_.first),
                  ", so each is a category of its own; to have them read as "
                  "numbers, write all as in ISO 8601: 2021-07-21, 14:30 or 2021-07-21T14:30");
  }

  /// A remark on two categories that differ only in case, spaces or a full stop, if there are such.
  [[nodiscard]] std::optional<std::string> near_duplicates() const {
    TextIndex seen;
    for (Index i = 0; i < std::ssize(categories_); ++i) {
      std::string lower = lower_case(categories_[i]);
      if (lower.ends_with('.')) lower.pop_back();
      std::string key;
      for (const char c : lower) {
        if (c != ' ' && c != '\xC2' && c != '\xA0') key += c;  // C2 A0 is a no-break space
      }
      const Index first = seen.try_emplace(std::move(key), Index{i}).first->second;
      if (first == i) continue;
      return concat("column ", in_quotes(name_), " has both ", in_quotes(categories_[first]),
                    " and ", in_quotes(categories_[i]), ", which count as different");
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

  [[nodiscard]] Index moments() const { return dates_.count + times_.count; }

  /// Codes such as the seasons "2011-12" and "2012-13" are valid dates only by chance. So more than
  /// a few other texts among dates make the column text.
  [[nodiscard]] bool holds_text() const {
    constexpr Index dates_per_typo = 10;
    if (type_ != ColumnType::unknown) return type_ == ColumnType::text;
    if (moments() > numbers_.count) return dates_per_typo * texts_.count > moments();
    return texts_.count > numbers_.count;
  }

  /// Texts are numbered as they come. One more than the limit is enough for `finish` to refuse.
  void add_text(std::string_view cell, Index row) {
    auto found = codes_.find(cell);
    if (found == codes_.end() && std::ssize(codes_) <= max_categories)
      found = codes_.try_emplace(std::string(cell), std::ssize(codes_)).first;
    text_rows_.push_back(row);
    text_codes_.push_back(found == codes_.end() ? 0 : found->second);
  }

  [[nodiscard]] bool is_missing_text(std::string_view cell) const {
    return cell.empty() ||
           (expected_ != nullptr && is_missing_marker(cell) && position_of(*expected_, cell) < 0);
  }

  template <class... Parts>
  [[noreturn]] void fail(const Kind& kind, const Parts&... parts) const {
    throw FileError(*source_, ", line ", kind.first_line, ", column ", in_quotes(name_), ": ",
                    parts..., is_single_quoted(kind.first) ? concat("; ", single_quotes) : "");
  }

  /// Among numbers, a date is an unreadable cell like any other text. Spreadsheets make such cells.
  void discard_dates(FunctionRef<void(Index, double)> set) {
    for (const Index row : text_rows_) set(row, no_value());
    for (Kind* kind : {&dates_, &times_}) {
      if (kind->count > 0 && (texts_.count == 0 || kind->first_line < texts_.first_line))
        texts_ = *kind;
      *kind = {};
    }
  }

  /// Numbers, dates and times of day have no common scale.
  void check_one_notation() const {
    const Kind& commoner = dates_.count >= times_.count ? dates_ : times_;
    const Kind& other = dates_.count >= times_.count ? times_ : dates_;
    for (const Kind* odd : {&numbers_, &other}) {
      if (odd->count == 0 || commoner.count == 0) continue;
      fail(*odd, in_quotes(odd->first), " is of another kind than ", in_quotes(commoner.first),
           " in line ", commoner.first_line, "; a column holds either numbers, dates or times");
    }
  }

  void check_text() const {
    if (type_ == ColumnType::unknown) {
      constexpr std::string_view advice =
          "; write plain numbers, or list the column in the option `categorical` or `ignore`";
      if (numbers_.count > 0)
        fail(texts_, in_quotes(texts_.first), " is not a number, but line ", numbers_.first_line,
             " has ", numbers_.first, advice);
      // Most categories share one unit. Two alone, such as "1st" and "2nd", prove too little.
      TextIndex units;
      for (const auto& [text, code] : codes_) {
        const auto unit = unit_of(text);
        if (unit && 2 * ++units[*unit] > std::ssize(codes_) &&
            (codes_.size() > 2 || unit->empty() || *unit == "%")) {
          if (is_single_quoted(texts_.first)) fail(texts_, in_quotes(texts_.first), " is quoted");
          fail(texts_, in_quotes(texts_.first),
               " and the cells below look like numbers with a unit or another decimal mark",
               advice);
        }
      }
    }
    if (std::ssize(codes_) > max_categories) {
      fail(texts_, "the column has more than the limit of ", max_categories,
           " categories; list it in the option `ignore`",
           resembles_date(texts_.first) ? ", or write its dates as in ISO 8601: 2021-07-21" : "");
    }
  }

  std::string name_;
  ColumnType type_;
  const std::string* source_;
  const std::vector<std::string>* expected_ = nullptr;
  Kind numbers_;
  Kind dates_;
  Kind times_;
  Kind texts_;
  Kind missing_;
  TextIndex codes_;
  std::vector<Index> text_rows_;   ///< The rows whose cell is text,
  std::vector<Index> text_codes_;  ///< and the code of each.
  std::vector<std::string> categories_;
};

}  // namespace kmlp::detail
