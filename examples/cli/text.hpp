#pragma once
#include <array>
#include <charconv>
#include <kmlp/detail/util/text.hpp>
#include <optional>
#include <string>
#include <string_view>

/// Numbers to and from text, in any locale.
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
  return kmlp::detail::parse_number<Number>(text);
}

}  // namespace cli
