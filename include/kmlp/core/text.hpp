#pragma once
#include <array>
#include <charconv>
#include <cmath>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>

/// Numbers to and from text, in any locale.
namespace kmlp::detail {

inline void append(std::string& text, std::string_view part) { text += part; }

/// Appends the shortest digits that read back as the same number.
template <class Number>
  requires std::is_arithmetic_v<Number>
void append(std::string& text, Number number) {
  std::array<char, 64> digits{};
  const auto result = std::to_chars(digits.data(), digits.data() + digits.size(), number);
  text.append(digits.data(), result.ptr);
}

/// Joins strings and numbers.
template <class... Parts>
[[nodiscard]] std::string concat(const Parts&... parts) {
  std::string text;
  (append(text, parts), ...);
  return text;
}

/// As `concat`, but a whole number is written out: 100000, not 1e+05.
[[nodiscard]] inline std::string plain_number(double value) {
  return std::abs(value) < 1e15 && value == std::trunc(value)
             ? concat(static_cast<long long>(value))
             : concat(value);
}

/// "a, b, c", cut short after `most` items.
template <class Range>
[[nodiscard]] std::string comma_list(const Range& items, int most = 30) {
  std::string text;
  int count = 0;
  for (const auto& item : items) {
    if (count == most) return text + ", ...";
    if (count++ > 0) text += ", ";
    append(text, item);
  }
  return text;
}

/// A piece of the user's input as a message shows it: in quotes, and never long.
[[nodiscard]] inline std::string in_quotes(std::string_view text) {
  constexpr std::size_t longest = 60;
  return concat("\"", text.substr(0, longest), text.size() > longest ? "...\"" : "\"");
}

[[nodiscard]] inline std::string_view trim(std::string_view text) {
  const auto is_blank = [](char c) { return c == ' ' || c == '\t'; };
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

/// The finite number that the whole of `text` spells, or nothing. Unlike `std::from_chars` it takes
/// a plus sign and refuses "nan" and "inf".
template <class Number = double>
[[nodiscard]] std::optional<Number> parse_number(std::string_view text) {
  if (text.size() > 1 && text[0] == '+' && text[1] != '-') text.remove_prefix(1);
  Number number{};
  const auto result = std::from_chars(text.data(), text.data() + text.size(), number);
  if (result.ec != std::errc{} || result.ptr != text.data() + text.size()) return std::nullopt;
  if (!std::isfinite(static_cast<double>(number))) return std::nullopt;
  return number;
}

}  // namespace kmlp::detail
