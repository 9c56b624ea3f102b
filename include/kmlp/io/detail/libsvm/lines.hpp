#pragma once
#include <kmlp/core/error.hpp>
#include <kmlp/core/types.hpp>
#include <kmlp/detail/util/sparse_rows.hpp>
#include <kmlp/io/detail/limits.hpp>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

/// The lines and words of LIBSVM's text files.
namespace kmlp::detail {

class WordLines {
 public:
  /// `text` starts on line `first_line` of `source`.
  WordLines(std::string_view text, std::string source, Index first_line = 1)
      : text_(text), source_(std::move(source)), number_(first_line - 1) {}

  /// Moves to the next line that holds more than blanks and a comment. False at the end.
  bool next_line() {
    while (!text_.empty()) {
      std::size_t end = 0;
      while (end < text_.size() && text_[end] != '\n' && text_[end] != '\r') ++end;
      line_ = text_.substr(0, end);
      line_ = trim(line_.substr(0, line_.find('#')));
      is_ended_ = end < text_.size();
      text_.remove_prefix(std::min(text_.size(), end + (text_.substr(end, 2) == "\r\n" ? 2 : 1)));
      ++number_;
      if (!line_.empty()) return true;
    }
    line_ = {};
    return false;
  }

  [[nodiscard]] bool has_word() const { return !line_.empty(); }
  /// Whether the line has a line end, without which its last number may have lost digits.
  [[nodiscard]] bool is_ended() const { return is_ended_; }
  [[nodiscard]] Index line() const { return number_; }
  [[nodiscard]] const std::string& source() const { return source_; }

  [[nodiscard]] std::string_view peek() const {
    std::size_t end = 0;
    while (end < line_.size() && line_[end] != ' ' && line_[end] != '\t') ++end;
    return line_.substr(0, end);
  }

  std::string_view word() {
    const std::string_view word = peek();
    line_ = trim(line_.substr(word.size()));
    return word;
  }

  template <class Number = double>
  Number number(std::string_view what) {
    if (!has_word()) fail(what, " is missing");
    return parse<Number>(word(), what);
  }

  /// Reads the rest of the line as index:value pairs, into a new row.
  void read_features(SparseRows<double>& rows, Index first_index) {
    for (Index least = first_index; has_word();) {
      const std::string_view pair = word();
      const std::size_t colon = pair.find(':');
      if (colon == std::string_view::npos) fail(in_quotes(pair), " is not index:value");
      const auto index = parse<Index>(pair.substr(0, colon), "an index");
      if (index == 0 && first_index == 1) {
        fail("index 0, but indices start at 1; if they start at 0, set the option `first_index`");
      }
      if (index < least) fail("index ", index, " is out of order; indices must rise");
      if (index > max_feature_index) fail("index ", index, " is above ", max_feature_index);
      rows.add(index - first_index, parse<double>(pair.substr(colon + 1), "a value"));
      rows.width = std::max(rows.width, index - first_index + 1);
      least = index + 1;
    }
    rows.end_row();
  }

  template <class... Parts>
  [[noreturn]] void fail(const Parts&... parts) const {
    throw FileError(source_, ", line ", number_, ": ", parts...);
  }

 private:
  template <class Number>
  [[nodiscard]] Number parse(std::string_view text, std::string_view what) const {
    const auto value = parse_number<Number>(text);
    if (!value) {
      fail(what, " must be a ", std::is_integral_v<Number> ? "whole" : "finite", " number, but is ",
           in_quotes(text));
    }
    return *value;
  }

  std::string_view text_;
  std::string source_;
  std::string_view line_;
  Index number_;
  bool is_ended_ = true;
};

/// Appends " index:value" for each entry, with every digit.
inline void append_features(std::string& text, Entries<double> row, Index first_index) {
  for (const auto [column, value] : row)
    text += concat(" ", column + first_index, ":", plain_number(value));
}

}  // namespace kmlp::detail
