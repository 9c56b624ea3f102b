#pragma once
#include <algorithm>
#include <array>
#include <cstdint>
#include <kmlp/core/error.hpp>
#include <string>
#include <string_view>

/// From the bytes of a text file to UTF-8.
namespace kmlp::detail {

inline void append_utf8(std::string& text, std::uint32_t code) {
  const unsigned tail = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  constexpr std::array<std::uint32_t, 4> leads{0, 0xC0, 0xE0, 0xF0};
  text += static_cast<char>(leads[tail] | code >> (6 * tail));
  for (unsigned i = tail; i-- > 0;) text += static_cast<char>(0x80U | (code >> (6 * i) & 0x3FU));
}

/// The length of the character that `bytes` starts with, or 0 if that is no UTF-8.
[[nodiscard]] inline std::size_t utf8_length(std::string_view bytes) {
  const auto lead = static_cast<unsigned char>(bytes[0]);
  if (lead < 0x80) return 1;
  const std::size_t length = lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
  if (lead < 0xC2 || lead > 0xF4 || bytes.size() < length) return 0;
  // The second byte also rules out overlong forms, surrogates, and codes past U+10FFFF.
  int low = lead == 0xE0 ? 0xA0 : lead == 0xF0 ? 0x90 : 0x80;
  int high = lead == 0xED ? 0x9F : lead == 0xF4 ? 0x8F : 0xBF;
  for (std::size_t i = 1; i < length; ++i, low = 0x80, high = 0xBF) {
    const int next = static_cast<unsigned char>(bytes[i]);
    if (next < low || next > high) return 0;
  }
  return length;
}

[[nodiscard]] inline bool is_utf8(std::string_view bytes) {
  unsigned char high_bits = 0;
  for (const char c : bytes) high_bits |= static_cast<unsigned char>(c);
  if (high_bits < 0x80) return true;
  while (!bytes.empty() && utf8_length(bytes) > 0) bytes.remove_prefix(utf8_length(bytes));
  return bytes.empty();
}

[[nodiscard]] inline std::string from_windows_1252(std::string_view bytes) {
  constexpr std::u16string_view from_0x80 =
      u"\u20AC\uFFFD\u201A\u0192\u201E\u2026\u2020\u2021\u02C6\u2030\u0160\u2039\u0152"
      u"\uFFFD\u017D\uFFFD\uFFFD\u2018\u2019\u201C\u201D\u2022\u2013\u2014\u02DC\u2122"
      u"\u0161\u203A\u0153\uFFFD\u017E\u0178";
  std::string text;
  for (const char c : bytes) {
    const auto byte = static_cast<unsigned char>(c);
    append_utf8(text, byte >= 0x80 && byte < 0xA0 ? from_0x80[byte - 0x80] : byte);
  }
  return text;
}

[[nodiscard]] inline std::string from_utf16(std::string_view bytes, bool is_big_endian,
                                            const std::string& source) {
  const auto unit = [&](std::size_t at) -> std::uint32_t {
    if (at + 1 >= bytes.size()) throw FileError(source, " is UTF-16 that is cut short");
    const std::uint32_t first = static_cast<unsigned char>(bytes[at]);
    const std::uint32_t second = static_cast<unsigned char>(bytes[at + 1]);
    return is_big_endian ? first << 8U | second : second << 8U | first;
  };
  std::string text;
  for (std::size_t at = 0; at < bytes.size(); at += 2) {
    std::uint32_t code = unit(at);
    if (code >= 0xD800 && code < 0xE000) {
      const std::uint32_t low = unit(at += 2) - 0xDC00;
      if (code >= 0xDC00 || low >= 0x400) throw FileError(source, " is damaged UTF-16");
      code = 0x10000 + ((code - 0xD800) << 10U) + low;
    }
    append_utf8(text, code);
  }
  return text;
}

/// By its byte-order mark or its zero bytes.
[[nodiscard]] inline bool is_utf16(std::string_view bytes) {
  return bytes.starts_with("\xFE\xFF") || bytes.starts_with("\xFF\xFE") ||
         (bytes.size() > 1 && (bytes[0] == 0) != (bytes[1] == 0));
}

/// What is neither UTF-16 nor UTF-8 is Windows-1252.
[[nodiscard]] inline std::string decode_text(std::string bytes, const std::string& source) {
  if (bytes.starts_with("PK\3\4") || bytes.starts_with("\xD0\xCF\x11\xE0")) {
    throw FileError(source, " is a workbook or an archive; save the sheet as CSV");
  }
  if (bytes.starts_with("\x1F\x8B")) throw FileError(source, " is compressed; unpack it first");
  if (is_utf16(bytes))
    bytes = from_utf16(bytes, bytes[0] == 0 || bytes.starts_with("\xFE\xFF"), source);
  if (bytes.starts_with("\xEF\xBB\xBF")) bytes.erase(0, 3);
  if (bytes.ends_with('\x1A')) bytes.pop_back();  // the end mark of DOS
  if (bytes.find('\0') != std::string::npos)
    throw FileError(source,
                    " holds zero bytes, so it is not text in UTF-8, UTF-16 or Windows-1252");
  return is_utf8(bytes) ? std::move(bytes) : from_windows_1252(bytes);
}

}  // namespace kmlp::detail
