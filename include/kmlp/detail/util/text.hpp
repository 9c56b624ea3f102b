#pragma once
#include <array>
#include <charconv>
#include <cmath>
#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <kmlp/detail/util/config.hpp>
#include <kmlp/detail/util/finite.hpp>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <version>

/// Numbers to and from text, in any locale.
namespace kmlp::detail {

/// A string or a number in a message. A number is written with the fewest digits that read back as
/// the same number.
class TextPiece {
 public:
  explicit TextPiece(std::string_view text) : text_(text) {}
  explicit TextPiece(float number) : kind_(Kind::single), real_(number) {}
  explicit TextPiece(double number) : kind_(Kind::real), real_(number) {}
  explicit TextPiece(long double number) : TextPiece(static_cast<double>(number)) {}
  template <std::integral Integer>
  explicit TextPiece(Integer number)
      : kind_(std::is_signed_v<Integer> ? Kind::signed_integer : Kind::unsigned_integer),
        integer_(static_cast<std::uint64_t>(number)) {}

  void append_to(std::string& text) const;

 private:
  enum class Kind { text, single, real, signed_integer, unsigned_integer };
  Kind kind_ = Kind::text;
  std::string_view text_;
  double real_ = 0;
  std::uint64_t integer_ = 0;
};

[[nodiscard]] std::string join_pieces(std::initializer_list<TextPiece> pieces);

/// Appends a string or a number.
void append(std::string& text, const auto& part) { TextPiece(part).append_to(text); }

/// Joins strings and numbers.
template <class... Parts>
[[nodiscard]] std::string concat(const Parts&... parts) {
  return join_pieces({TextPiece(parts)...});
}

/// As `concat`, but a whole number is written out: 100000, not 1e+05.
[[nodiscard]] std::string plain_number(double value);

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
[[nodiscard]] std::string in_quotes(std::string_view text);

[[nodiscard]] inline std::string_view trim(std::string_view text) {
  const auto is_blank = [](char c) { return c == ' ' || c == '\t'; };
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

[[nodiscard]] inline bool is_digit(char c) { return c >= '0' && c <= '9'; }

#ifndef __cpp_lib_to_chars
/// For a standard library whose `std::from_chars` reads only integers, such as libc++ 19. These
/// take the same texts as that function would, through `strtod_l` in the C locale.
[[nodiscard]] bool read_number(std::string_view text, float& number);
[[nodiscard]] bool read_number(std::string_view text, double& number);
#endif

/// Returns whether the whole of `text` is a number.
[[nodiscard]] bool read_number(std::string_view text, auto& number) {
  const auto result = std::from_chars(text.data(), text.data() + text.size(), number);
  return result.ec == std::errc{} && result.ptr == text.data() + text.size();
}

/// The finite number that the whole of `text` spells, or nothing. Unlike `std::from_chars` it takes
/// a plus sign and refuses "nan" and "inf".
template <class Number = double>
[[nodiscard]] std::optional<Number> parse_number(std::string_view text) {
  if (text.size() > 1 && text[0] == '+' && text[1] != '-') text.remove_prefix(1);
  Number number{};
  if (!read_number(text, number) || !is_finite(static_cast<double>(number))) return std::nullopt;
  return number;
}

}  // namespace kmlp::detail

#ifndef KMLP_COMPILED
#include <kmlp/detail/util/text.ipp>
#endif
