#pragma once
#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <kmlp/core/types.hpp>
#include <kmlp/detail/util/dates.hpp>
#include <kmlp/detail/util/text.hpp>
#include <map>
#include <optional>
#include <string>
#include <string_view>

/// What one cell of a table holds.
namespace kmlp::detail {

/// A position or count for each text, in sorted order. The reader keeps to this one type of map,
/// since each further type costs compile time.
using TextIndex = std::map<std::string, Index, std::less<>>;

[[nodiscard]] inline std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return lower;
}

/// How programs and people write a value that they do not have.
[[nodiscard]] inline bool is_missing_marker(std::string_view cell) {
  constexpr std::array<std::string_view, 18> markers{
      "",     "?",   "na",   "n/a",     "nan",     "-nan",  "null",   "inf",   "-inf",
      "<na>", "\\n", "#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"};
  return cell.size() < 8 &&
         std::find(markers.begin(), markers.end(), lower_case(cell)) != markers.end();
}

/// Removes the one of `prefixes` that `text` starts with. False if there is none.
inline bool take_prefix(std::string_view& text, std::initializer_list<std::string_view> prefixes) {
  for (const std::string_view prefix : prefixes) {
    if (!text.starts_with(prefix)) continue;
    text.remove_prefix(prefix.size());
    return true;
  }
  return false;
}

/// Reads the commonest numbers, such as -12.345, and no other text. With up to 15
/// digits, both they and the power of ten are exact, so the quotient is correctly rounded.
///
/// On numbers with six decimals it takes 20 ns, against 32 ns for `std::from_chars` of g++ 12. The
/// difference is a sixth of the time of `read_csv`.
[[nodiscard]] inline std::optional<double> short_decimal(std::string_view text) {
  static constexpr std::array powers{1e0, 1e1, 1e2,  1e3,  1e4,  1e5,  1e6, 1e7,
                                     1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14};
  const std::size_t first = text.starts_with('-') ? 1 : 0;
  if (text.size() <= first || text.size() > first + powers.size() || text.back() == '.')
    return std::nullopt;
  std::int64_t digits = 0;
  std::size_t decimals = 0;
  for (std::size_t i = first; i < text.size(); ++i) {
    if (is_digit(text[i])) {
      digits = 10 * digits + (text[i] - '0');
    } else if (text[i] == '.' && decimals == 0) {
      decimals = text.size() - 1 - i;
    } else {
      return std::nullopt;
    }
  }
  // The sign is set without a branch, which mixed signs would make unpredictable.
  const double sign = 0.5 - static_cast<double>(first);
  return std::copysign(static_cast<double>(digits) / powers[decimals], sign);
}

/// A number with the decimal mark `decimal`. Its whole part may come in groups of three (or, but
/// for the last, of two), set apart by the other mark, a space or an apostrophe.
[[nodiscard]] inline std::optional<double> parse_any_cell(std::string_view cell, char decimal) {
  if (decimal == '.') {
    if (const auto plain = parse_number(cell)) return plain;
  }
  constexpr std::string_view unicode_minus = "\xE2\x88\x92";
  std::string plain = take_prefix(cell, {"-", unicode_minus}) ? "-" : "";
  if (plain.empty()) take_prefix(cell, {"+"});
  if (cell.empty() || !(is_digit(cell[0]) || cell[0] == decimal)) return std::nullopt;
  const auto take_digits = [&] {
    std::size_t count = 0;
    while (count < cell.size() && is_digit(cell[count])) plain += cell[count++];
    cell.remove_prefix(count);
    return count;
  };
  const bool starts_with_zero = cell[0] == '0';
  std::size_t size = take_digits();
  bool is_grouped = false;
  // The last four are the no-break, narrow no-break and thin spaces, and the curly apostrophe.
  while (take_prefix(cell, {decimal == '.' ? "," : ".", " ", "'", "\xC2\xA0", "\xE2\x80\xAF",
                            "\xE2\x80\x89", "\xE2\x80\x99"})) {
    if (starts_with_zero || size > 3 || size < (is_grouped ? 2U : 1U)) return std::nullopt;
    is_grouped = true;
    size = take_digits();
  }
  if (is_grouped && size != 3) return std::nullopt;
  if (cell.starts_with(decimal)) {
    plain += '.';
    cell.remove_prefix(1);
  }
  return parse_number(plain.append(cell));
}

[[nodiscard]] inline std::optional<double> parse_cell(std::string_view cell, char decimal) {
  if (decimal == '.') {
    if (const auto quick = short_decimal(cell)) return *quick;
  }
  return parse_any_cell(cell, decimal);
}

[[nodiscard]] inline bool looks_numeric(std::string_view cell) {
  return parse_cell(cell, '.') || parse_cell(cell, ',');
}

/// For a number in some other notation, such as "4 kg", "12%" or "$5", what is written around it.
[[nodiscard]] inline std::optional<std::string> unit_of(std::string_view cell) {
  std::string_view rest = cell;
  take_prefix(rest, {"-", "("});
  // These are the dollar, euro, pound and yen, and the ways in which a spreadsheet marks text.
  if (take_prefix(rest, {"$", "\xE2\x82\xAC", "\xC2\xA3", "\xC2\xA5", "'", "=\""})) {
    if (!trim(rest).empty() && (is_digit(trim(rest)[0]) || trim(rest)[0] == '-')) return "a sign";
  }
  const std::size_t last = cell.find_last_of("0123456789");
  if (last == std::string_view::npos || !looks_numeric(cell.substr(0, last + 1)))
    return std::nullopt;
  return std::string(trim(cell.substr(last + 1)));
}

/// Whether a cell starts like a date or a time in any common spelling, such as 21/07/2021,
/// 2021-7-21, Jul 21, 2021-W29 or 2:30 PM. It decides only whether the user is told.
[[nodiscard]] inline bool resembles_date(std::string_view cell) {
  constexpr std::array<std::string_view, 12> months{
      "january", "february", "march",     "april",   "may",      "june",
      "july",    "august",   "september", "october", "november", "december"};
  // The shape has 9 for a digit, and / for a dash or a full stop.
  const std::string text = lower_case(cell.substr(0, 40));
  std::string shape;
  for (std::size_t at = 0; at < text.size();) {
    const std::size_t end =
        std::min(text.size(), text.find_first_not_of("abcdefghijklmnopqrstuvwxyz", at));
    const std::string_view word = std::string_view(text).substr(at, end - at);
    for (const std::string_view month : months) {
      if (word.size() >= 3 && month.starts_with(word) &&
          text.find_first_of("0123456789") != std::string::npos)
        return true;
    }
    if (word.empty())
      shape += is_digit(text[at]) ? '9' : text[at] == '.' || text[at] == '-' ? '/' : text[at];
    shape += word;
    at = std::max(end, at + 1);
  }
  std::string_view rest = shape;
  return take_prefix(rest, {"9999/99/99",   "9999/99/9", "9999/9/99", "9999/9/9", "99/99/9999",
                            "99/9/9999",    "9/99/9999", "9/9/9999",  "99/99/99", "99/9/99",
                            "9/99/99",      "9/9/99",    "9999/99",   "99/9999",  "9/9999",
                            "99:99",        "9:99",      "9999/w99",  "9999/q9",  "9999q9",
                            "99999999t9999"}) &&
         (rest.empty() || rest[0] == ' ' || rest[0] == 't' || rest[0] == ':' ||
          shape.starts_with("99999999t"));
}

/// Whether a cell stands in single quotes, which in CSV are part of its text.
[[nodiscard]] inline bool is_single_quoted(std::string_view cell) {
  return cell.size() > 1 && cell.starts_with('\'') && cell.ends_with('\'');
}

}  // namespace kmlp::detail
