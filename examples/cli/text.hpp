#pragma once
#include <array>
#include <charconv>
#include <cmath>
#include <optional>
#include <sstream>
#include <string>
#include <string_view>
#include <type_traits>

/// Numbers to and from text. The command never leaves the "C" locale.
namespace cli {

/// The shortest digits that read back as the same number.
template <class Number>
[[nodiscard]] std::string text_of(Number number) {
  std::array<char, 32> digits{};
  return {digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), number).ptr};
}

/// The finite number that the whole of `text` spells, with or without a plus sign.
template <class Number = double>
[[nodiscard]] std::optional<Number> number_of(std::string_view text) {
  if (std::is_unsigned_v<Number> && text.starts_with('-')) return std::nullopt;  // it would wrap
  std::istringstream stream{std::string(text)};
  Number number{};
  if (stream >> std::noskipws >> number && stream.eof() && std::isfinite(number)) return number;
  return std::nullopt;
}

}  // namespace cli
