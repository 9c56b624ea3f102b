#pragma once
#include <algorithm>
#include <array>
#include <kmlp/core/text.hpp>
#include <optional>
#include <string>
#include <string_view>

/// What one cell of a table holds.
namespace kmlp::detail {

[[nodiscard]] inline bool is_digit(char c) { return c >= '0' && c <= '9'; }

[[nodiscard]] inline std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return lower;
}

/// How programs and people write a value that they do not have.
[[nodiscard]] inline bool is_missing_marker(std::string_view cell) {
  constexpr std::array<std::string_view, 15> markers{"",     "?",    "na",      "n/a",     "#n/a",
                                                     "nan",  "-nan", "null",    "inf",     "-inf",
                                                     "<na>", "\\n",  "#div/0!", "#value!", "#ref!"};
  return cell.size() < 8 &&
         std::find(markers.begin(), markers.end(), lower_case(cell)) != markers.end();
}

/// Removes the one of `prefixes` that `text` starts with. False if there is none.
inline bool take_prefix(std::string_view& text, std::initializer_list<std::string_view> prefixes) {
  for (const std::string_view prefix : prefixes) {
    if (text.starts_with(prefix)) return text.remove_prefix(prefix.size()), true;
  }
  return false;
}

/// A number with the decimal mark `decimal`. Its whole part may come in groups of three (or, but
/// for the last, of two), set apart by the other mark, a space or an apostrophe.
[[nodiscard]] inline std::optional<double> parse_any_cell(std::string_view cell, char decimal) {
  if (decimal == '.') {
    if (const auto plain = parse_number(cell)) return plain;
  }
  std::string plain = take_prefix(cell, {"-", "\xE2\x88\x92"}) ? "-" : "";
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
  const double quick = short_decimal(cell);
  if (decimal == '.' && !std::isnan(quick)) return quick;
  return parse_any_cell(cell, decimal);
}

[[nodiscard]] inline bool looks_numeric(std::string_view cell) {
  return parse_cell(cell, '.') || parse_cell(cell, ',');
}

/// For a number in some other notation, such as "4 kg", "12%" or "$5", what is written around it.
[[nodiscard]] inline std::optional<std::string> unit_of(std::string_view cell) {
  std::string_view rest = cell;
  take_prefix(rest, {"-", "("});
  if (take_prefix(rest, {"$", "\xE2\x82\xAC", "\xC2\xA3", "\xC2\xA5", "'", "=\""})) {
    if (!trim(rest).empty() && (is_digit(trim(rest)[0]) || trim(rest)[0] == '-')) return "a sign";
  }
  const std::size_t last = cell.find_last_of("0123456789");
  if (last == std::string_view::npos || !looks_numeric(cell.substr(0, last + 1)))
    return std::nullopt;
  return std::string(trim(cell.substr(last + 1)));
}

}  // namespace kmlp::detail
