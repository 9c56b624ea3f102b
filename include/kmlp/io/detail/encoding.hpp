#pragma once
#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdint>
#include <kmlp/core/error.hpp>
#include <kmlp/core/types.hpp>
#include <kmlp/io/csv_options.hpp>
#include <kmlp/io/files.hpp>
#include <optional>
#include <string>
#include <string_view>

#if __has_include(<iconv.h>)
#include <iconv.h>
#else
#include <locale>
#endif

/// From the bytes of a text file to UTF-8, through the system's iconv.
namespace kmlp::detail {

inline constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

#if __has_include(<iconv.h>)
class Converter {
 public:
  explicit Converter(const std::string& from, const char* to = "UTF-8")
      : from_(from), handle_(iconv_open(to, from.c_str())) {
    if (reinterpret_cast<std::intptr_t>(handle_) == -1) {
      throw InvalidParameter("this system cannot convert from the encoding ", in_quotes(from),
                             "; `iconv -l` lists those that it knows");
    }
  }
  Converter(const Converter&) = delete;
  Converter& operator=(const Converter&) = delete;
  ~Converter() { iconv_close(handle_); }

  /// Why a conversion stopped: at the end of the bytes, before a character of which they hold only
  /// the start, or before bytes that are no character.
  enum class Stop { end, incomplete, invalid };

  /// Appends the characters at the front of `bytes` to `text`, and removes them from `bytes`.
  Stop convert(std::string_view& bytes, std::string& text) {
    char* in = const_cast<char*>(bytes.data());  // iconv does not write to its input
    std::size_t left = bytes.size();
    int error = 0;
    while (left > 0 && (error == 0 || error == E2BIG)) error = step(&in, &left, text);
    bytes.remove_prefix(bytes.size() - left);
    if (left == 0) return Stop::end;
    return error == EINVAL ? Stop::incomplete : Stop::invalid;
  }

  /// Converts a piece of the file `source`, and refuses what is not in the encoding. Unless the
  /// piece `is_last`, the start of a character may remain in `bytes`.
  void convert_piece(std::string_view& bytes, bool is_last, const std::string& source,
                     std::string& text) {
    const std::size_t size = bytes.size();
    const Stop stop = convert(bytes, text);
    offset_ += size - bytes.size();
    if (stop == Stop::invalid) {
      throw FileError(source, " is damaged ", from_, " from byte ", offset_ + 1,
                      "; if it has another encoding, set the option `encoding`");
    }
    if (!is_last) return;
    if (stop == Stop::incomplete) throw FileError(source, " is ", from_, " that is cut short");
    step(nullptr, nullptr, text);  // an encoding with combining marks holds back its last letter
  }

 private:
  /// Makes one call of iconv, and returns its error number or 0.
  int step(char** in, std::size_t* left, std::string& text) {
    std::array<char, 32768> buffer;  // NOLINT(*-member-init)
    char* out = buffer.data();
    std::size_t space = buffer.size();
    const bool failed = iconv(handle_, in, left, &out, &space) == static_cast<std::size_t>(-1);
    const int error = failed ? errno : 0;
    text.append(buffer.data(), buffer.size() - space);
    return error;
  }

  std::string from_;
  iconv_t handle_;
  std::size_t offset_ = 0;
};

[[nodiscard]] inline bool decodes_as_utf8(std::string_view bytes) {
  // UCS-4 is built into glibc, so UTF-8 can be read even where its other converters are missing.
  std::string codes;
  if (Converter("UTF-8", "UCS-4BE").convert(bytes, codes) != Converter::Stop::end) return false;
  constexpr std::string_view last_unicode("\x00\x10\xFF\xFF", 4);
  for (std::size_t at = 0; at < codes.size(); at += last_unicode.size()) {
    if (std::string_view(codes).substr(at, last_unicode.size()) > last_unicode) return false;
  }
  return true;
}

#else
/// Without iconv, as with a plain MinGW, only UTF-8 can be read.
class Converter {
 public:
  explicit Converter(const std::string& from, const char* to = nullptr) {
    throw FileError("the text is ", to == nullptr ? from : "not UTF-8",
                    ", but this program was built without iconv and reads ",
                    "only UTF-8; save the file as UTF-8, and leave the option `encoding` unset");
  }
  enum class Stop { end };
  Stop convert(std::string_view& /*bytes*/, std::string& /*text*/) { return Stop::end; }
  void convert_piece(std::string_view& /*bytes*/, bool /*is_last*/, const std::string& /*source*/,
                     std::string& /*text*/) {}
};

[[nodiscard]] inline bool decodes_as_utf8(std::string_view bytes) {
  using Decoder = std::codecvt<char32_t, char8_t, std::mbstate_t>;
  const auto* first = reinterpret_cast<const char8_t*>(bytes.data());
  std::mbstate_t state{};
  return std::use_facet<Decoder>(std::locale::classic())
             .length(state, first, first + bytes.size(), bytes.size()) == std::ssize(bytes);
}
#endif

[[nodiscard]] inline bool is_utf8(std::string_view bytes) {
  // ASCII is valid, and tables are mostly ASCII. So iconv gets only the blocks with other bytes,
  // each extended to the next ASCII byte so that no character is cut.
  constexpr std::size_t block_size = 64;
  const auto is_ascii = [](char c) { return static_cast<unsigned char>(c) < 0x80; };
  std::string others;
  while (!bytes.empty()) {
    std::size_t size = std::min(block_size, bytes.size());
    char all_bits = 0;
    for (std::size_t i = 0; i < size; ++i) all_bits |= bytes[i];
    if (!is_ascii(all_bits)) {
      while (size < bytes.size() && !is_ascii(bytes[size - 1])) ++size;
      for (std::size_t i = 0; i < size; ++i) {
        if (!is_ascii(bytes[i]) || (i > 0 && !is_ascii(bytes[i - 1]))) others += bytes[i];
      }
    }
    bytes.remove_prefix(size);
  }
  return others.empty() || decodes_as_utf8(others);
}

/// Counts the line ends, which are LF, CR or CR LF.
[[nodiscard]] inline Index count_lines(std::string_view text) {
  Index lines = std::count(text.begin(), text.end(), '\n');
  for (std::size_t at = text.find('\r'); at != std::string_view::npos;
       at = text.find('\r', at + 1)) {
    if (!text.substr(at).starts_with("\r\n")) ++lines;
  }
  return lines;
}

/// How much of a file is UTF-8, from which one decision is made for all of it.
class Utf8Tally {
 public:
  /// `bytes` are whole lines, from `first_line` on.
  void add(std::string_view bytes, Index first_line) {
    const std::string_view all = bytes;
    Converter converter("UTF-8", "UTF-16LE");
    std::string unused;
    while (!bytes.empty()) {
      const std::string_view before = bytes;
      const bool is_valid = converter.convert(bytes, unused) == Converter::Stop::end;
      unused.clear();
      // Only the first byte of a character beyond ASCII has its two highest bits set.
      for (const char c : before.substr(0, before.size() - bytes.size()))
        characters_ += static_cast<unsigned char>(c) >= 0xC0 ? 1 : 0;
      if (is_valid) return;
      if (stray_bytes_++ == 0)
        stray_line_ = first_line + count_lines(all.substr(0, all.size() - bytes.size()));
      bytes.remove_prefix(1);
    }
  }

  /// Tells the user that a table which is not UTF-8 is read as Windows-1252. If it is mostly UTF-8,
  /// that would garble most of its letters, and is an error.
  void report(const std::string& source, const CsvOptions& options) const {
    if (characters_ > stray_bytes_) {
      throw FileError(source, ", line ", stray_line_, " is not UTF-8, though most of the file is; ",
                      "correct the line, or set the option `encoding`");
    }
    notify(options, "line ", stray_line_, " is not UTF-8, so the whole file is read as ",
           "Windows-1252; if it has another encoding, set the option `encoding`");
  }

 private:
  Index characters_ = 0;  ///< Beyond ASCII.
  Index stray_bytes_ = 0;
  Index stray_line_ = 0;  ///< The first that has one.
};

/// Tells UTF-16 by its byte-order mark, or by the zero byte in an ASCII character.
[[nodiscard]] inline bool is_utf16(std::string_view bytes) {
  return bytes.starts_with("\xFE\xFF") || bytes.starts_with("\xFF\xFE") ||
         (bytes.size() > 1 && (bytes[0] == 0) != (bytes[1] == 0));
}

/// The five bytes that Windows-1252 leaves undefined become the replacement character, U+FFFD.
[[nodiscard]] inline std::string from_windows_1252(std::string_view bytes) {
  Converter converter("CP1252");
  std::string text;
  while (converter.convert(bytes, text) != Converter::Stop::end) {
    text += "\xEF\xBF\xBD";
    bytes.remove_prefix(1);
  }
  return text;
}

/// Names the files that people most often mistake for a table of text.
inline void refuse_packed_file(std::string_view bytes, const std::string& source) {
  if (bytes.starts_with("PK\3\4") || bytes.starts_with("\xD0\xCF\x11\xE0"))
    throw FileError(source, " is a workbook or an archive; save the sheet as CSV");
  if (bytes.starts_with("\x1F\x8B")) throw FileError(source, " is compressed; unpack it first");
}

/// The content of a text file as UTF-8. If `encoding` is empty, what is neither UTF-16 nor UTF-8 is
/// Windows-1252.
class Text {
 public:
  /// Refers to `bytes` if they need no conversion.
  Text(std::string_view bytes, const std::string& source, const std::string& encoding = "")
      : view_(bytes) {
    decode(source, encoding);
  }
  Text(std::string&& bytes, const std::string& source, const std::string& encoding = "")
      : storage_(std::move(bytes)), view_(storage_) {
    decode(source, encoding);
  }
  Text(const Text&) = delete;
  Text& operator=(const Text&) = delete;
  ~Text() = default;

  [[nodiscard]] std::string_view view() const { return view_; }

  /// The text of a table, in which a wrong guess at the encoding would garble names and labels.
  [[nodiscard]] std::string_view table(const std::string& source, const CsvOptions& options) const {
    if (guess_) guess_->report(source, options);
    return view_;
  }

 private:
  void decode(const std::string& source, std::string encoding) {
    refuse_packed_file(view_, source);
    if (encoding.empty() && is_utf16(view_))
      encoding = view_[0] == 0 || view_.starts_with("\xFE\xFF") ? "UTF-16BE" : "UTF-16LE";
    if (!encoding.empty()) {
      std::string text;
      Converter(encoding).convert_piece(view_, true, source, text);
      keep(std::move(text));
    }
    if (view_.starts_with(byte_order_mark)) view_.remove_prefix(byte_order_mark.size());
    if (view_.ends_with('\x1A')) view_.remove_suffix(1);  // the end mark of DOS
    if (view_.find('\0') != std::string_view::npos) {
      throw FileError(source,
                      " holds zero bytes, so it is not text in UTF-8, UTF-16 or Windows-1252",
                      "; if it has another encoding, set the option `encoding`");
    }
    if (!encoding.empty() || is_utf8(view_)) return;
    std::string text = from_windows_1252(view_);
    guess_.emplace();
    guess_->add(view_, 1);
    keep(std::move(text));
  }

  void keep(std::string text) {
    storage_ = std::move(text);
    view_ = storage_;
  }

  std::string storage_;
  std::string_view view_;
  std::optional<Utf8Tally> guess_;  ///< Set if the text was taken for Windows-1252.
};

[[nodiscard]] inline Text read_text(const std::filesystem::path& path,
                                    const std::string& encoding = "") {
  return {read_file(path, true), path.string(), encoding};
}

[[nodiscard]] inline Text read_text(std::istream& stream, const std::string& source,
                                    const std::string& encoding = "") {
  return {read_all(stream, source, true), source, encoding};
}

}  // namespace kmlp::detail
