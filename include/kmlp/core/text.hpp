#pragma once
#include <array>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>

/// Numbers to and from text, in any locale.
namespace kmlp::detail {

/// Inlined into every message, these two would take a tenth of a model's compile time.
[[gnu::noinline]] inline void append(std::string& text, std::string_view part) { text += part; }

/// Appends the shortest digits that read back as the same number.
template <class Number>
  requires std::is_arithmetic_v<Number>
[[gnu::noinline]] void append(std::string& text, Number number) {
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

/// The commonest numbers, such as -12.345, and NaN for any other text. With up to 15 digits, both
/// they and the power of ten are exact, so the quotient is correctly rounded.
[[nodiscard]] inline double short_decimal(std::string_view text) {
  static constexpr std::array powers{1e0, 1e1, 1e2,  1e3,  1e4,  1e5,  1e6, 1e7,
                                     1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14};
  constexpr double other = std::numeric_limits<double>::quiet_NaN();
  const std::size_t first = text.starts_with('-') ? 1 : 0;
  if (text.size() <= first || text.size() > first + 15 || text.back() == '.') return other;
  std::int64_t digits = 0;
  std::size_t decimals = 0;
  for (std::size_t i = first; i < text.size(); ++i) {
    if (text[i] >= '0' && text[i] <= '9') {
      digits = 10 * digits + (text[i] - '0');
    } else if (text[i] == '.' && decimals == 0) {
      decimals = text.size() - 1 - i;
    } else {
      return other;
    }
  }
  return std::copysign(static_cast<double>(digits) / powers[decimals],
                       0.5 - static_cast<double>(first));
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
