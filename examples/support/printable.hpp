#pragma once
#include <array>
#include <cstdio>
#include <string>
#include <string_view>

/// The user's text, made safe for a terminal, JSON and XML.
namespace unicode {

struct Character {
  char32_t code = 0;
  std::size_t size = 0;  ///< In bytes, or 0 if they are not UTF-8.
};

/// Decodes the first character of `bytes`, which are not empty.
[[nodiscard]] inline Character first_character(std::string_view bytes) {
  const auto lead = static_cast<unsigned char>(bytes[0]);
  if (lead < 0x80) return {lead, 1};
  const std::size_t size = lead >= 0xF0 ? 4 : lead >= 0xE0 ? 3 : 2;
  if (lead < 0xC0 || lead >= 0xF8 || bytes.size() < size) return {};
  char32_t code = lead & (0x7FU >> size);
  for (std::size_t i = 1; i < size; ++i) {
    const auto next = static_cast<unsigned char>(bytes[i]);
    if ((next & 0xC0U) != 0x80) return {};
    code = code << 6U | (next & 0x3FU);
  }
  constexpr std::array<char32_t, 5> least_code{0, 0, 0x80, 0x800, 0x10000};  // for each size
  const bool is_surrogate = code >= 0xD800 && code <= 0xDFFF;
  if (code < least_code[size] || code > 0x10FFFF || is_surrogate) return {};
  return {code, size};
}

/// The controls C0 and C1, the separators and marks that break or reverse a line, and the two codes
/// that XML forbids besides.
[[nodiscard]] inline bool is_control(char32_t code) {
  return code < 0x20 || (code >= 0x7F && code <= 0x9F) || (code >= 0x2028 && code <= 0x202E) ||
         (code >= 0x2066 && code <= 0x2069) || code == 0xFFFE || code == 0xFFFF;
}

/// Writes each control character as JSON does, as in \u001b, so that different texts stay
/// different. A byte that is not UTF-8 is written as in \xff.
[[nodiscard]] inline std::string printable(std::string_view bytes) {
  std::string safe;
  while (!bytes.empty()) {
    const auto [code, size] = first_character(bytes);
    std::array<char, 12> escape{};
    if (size == 0) {
      std::snprintf(escape.data(), escape.size(), "\\x%02x", static_cast<unsigned char>(bytes[0]));
    } else if (is_control(code)) {
      std::snprintf(escape.data(), escape.size(), "\\u%04x", static_cast<unsigned>(code));
    }
    safe += escape[0] != 0 ? std::string_view(escape.data()) : bytes.substr(0, size);
    bytes.remove_prefix(size == 0 ? 1 : size);
  }
  return safe;
}

}  // namespace unicode
