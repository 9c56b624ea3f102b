#pragma once
#include <array>
#include <charconv>
#include <kmlp/detail/util/text.hpp>

#ifndef __cpp_lib_to_chars
#include <cerrno>
#include <clocale>
#include <cstdlib>
#if __has_include(<xlocale.h>)
#include <xlocale.h>
#endif
#endif

namespace kmlp::detail {

#ifndef __cpp_lib_to_chars
/// `convert` is `strtof_l` or `strtod_l`.
[[nodiscard]] bool read_in_c_locale(std::string_view text, auto& number, const auto& convert) {
  // Those functions would also take blanks, a plus sign and hexadecimal digits.
  if (text.empty() || text[0] == '+' || text.find_first_not_of("0123456789.eE+-") < text.size())
    return false;
  static const locale_t c_locale = newlocale(LC_ALL_MASK, "C", nullptr);
  const std::string terminated(text);
  char* end = nullptr;
  errno = 0;
  number = convert(terminated.c_str(), &end, c_locale);
  const bool has_underflowed = errno == ERANGE && magnitude_bits(number) == 0;
  return *end == '\0' && !has_underflowed;
}

KMLP_INLINE bool read_number(std::string_view text, float& number) {
  return read_in_c_locale(text, number, strtof_l);
}

KMLP_INLINE bool read_number(std::string_view text, double& number) {
  return read_in_c_locale(text, number, strtod_l);
}
#endif

KMLP_INLINE void TextPiece::append_to(std::string& text) const {
  std::array<char, 32> digits{};
  char* const first = digits.data();
  char* const last = first + digits.size();
  switch (kind_) {
    case Kind::text:
      text += text_;
      break;
    case Kind::single:
      text.append(first, std::to_chars(first, last, static_cast<float>(real_)).ptr - first);
      break;
    case Kind::real:
      text.append(first, std::to_chars(first, last, real_).ptr - first);
      break;
    case Kind::signed_integer:
      text.append(first,
                  std::to_chars(first, last, static_cast<std::int64_t>(integer_)).ptr - first);
      break;
    case Kind::unsigned_integer:
      text.append(first, std::to_chars(first, last, integer_).ptr - first);
      break;
  }
}

KMLP_INLINE std::string join_pieces(std::initializer_list<TextPiece> pieces) {
  std::string text;
  for (const TextPiece& piece : pieces) piece.append_to(text);
  return text;
}

KMLP_INLINE std::string plain_number(double value) {
  return is_finite(value) && std::abs(value) < 1e15 && value == std::trunc(value)
             ? concat(static_cast<long long>(value))
             : concat(value);
}

KMLP_INLINE std::string in_quotes(std::string_view text) {
  constexpr std::size_t longest = 60;
  return concat("\"", text.substr(0, longest), text.size() > longest ? "...\"" : "\"");
}

}  // namespace kmlp::detail
