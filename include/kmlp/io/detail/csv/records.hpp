#pragma once
#include <algorithm>
#include <forward_list>
#include <kmlp/core/error.hpp>
#include <kmlp/io/detail/limits.hpp>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace kmlp::detail {

/// Cuts CSV text into records of fields, as RFC 4180 says, with any line end. It drops the padding
/// around fields and skips records that hold nothing.
class CsvRecords {
 public:
  /// `text` starts on line `first_line` of `source`.
  CsvRecords(std::string_view text, char delimiter, std::string source, Index first_line = 1)
      : text_(text), delimiter_(delimiter), source_(std::move(source)), line_(first_line) {}

  /// Moves to the next record. False at the end.
  bool next() {
    for (Index blanks = 0; at_ < text_.size(); ++blanks) {
      read_record();
      for (const std::string_view field : fields_) {
        if (field.empty()) continue;
        passed_over_ += blanks;
        return true;
      }
    }
    return false;
  }

  /// Valid until the next call of `next`.
  [[nodiscard]] const std::vector<std::string_view>& fields() const { return fields_; }

  /// The line on which the record starts, and the text from there on.
  [[nodiscard]] Index line() const { return record_line_; }
  [[nodiscard]] std::string_view from_here() const { return text_.substr(record_start_); }

  /// Whether a quoted field of the record holds a line end.
  [[nodiscard]] bool spans_lines() const { return spans_lines_; }

  /// How many bytes of the text have been read.
  [[nodiscard]] std::size_t end() const { return at_; }

  /// How many empty records stood before this one.
  [[nodiscard]] Index passed_over() const { return passed_over_; }
  [[nodiscard]] bool is_last() const {
    return text_.find_first_not_of(" \t\r\n,;|", at_) == std::string_view::npos;
  }

  template <class... Parts>
  [[noreturn]] void fail(const Parts&... parts) const {
    throw FileError(source_, ", line ", record_line_, parts...);
  }

 private:
  [[nodiscard]] bool ends_field(char c) const {
    return c == delimiter_ || c == '\n' || c == '\r' || (c == '\t' && delimiter_ == ' ');
  }

  void skip_padding() {
    while (at_ < text_.size() && (text_[at_] == ' ' || (text_[at_] == '\t' && delimiter_ != '\t')))
      ++at_;
  }

  /// Removes blanks and no-break spaces from both ends.
  [[nodiscard]] static std::string_view unpadded(std::string_view field) {
    field = trim(field);
    while (field.starts_with("\xC2\xA0")) field = trim(field.substr(2));
    while (field.ends_with("\xC2\xA0")) field = trim(field.substr(0, field.size() - 2));
    return field;
  }

  void read_record() {
    fields_.clear();
    unescaped_.clear();
    record_line_ = line_;
    record_start_ = at_;
    spans_lines_ = false;
    while (true) {
      skip_padding();
      fields_.push_back(
          unpadded(at_ < text_.size() && text_[at_] == '"' ? quoted_field() : bare_field()));
      if (std::ssize(fields_) > max_columns)
        fail(": the row has more than the limit of ", max_columns, " columns");
      if (delimiter_ == ' ') skip_padding();
      if (at_ == text_.size()) return;
      if (text_[at_] == '\n' || text_[at_] == '\r') break;
      if (delimiter_ != ' ') ++at_;
    }
    at_ += text_.substr(at_).starts_with("\r\n") ? 2 : 1;
    ++line_;
  }

  std::string_view bare_field() {
    const std::size_t start = at_;
    std::size_t end = start;
    while (end < text_.size() && !ends_field(text_[end])) ++end;
    at_ = end;
    return text_.substr(start, end - start);
  }

  /// A field in which text follows the closing quote keeps its quotes, and so is no number.
  std::string_view quoted_field() {
    const std::size_t start = at_;
    // Most quoted fields hold no quote or line end, and need no copy.
    std::size_t close = start + 1;
    while (close < text_.size() && text_[close] != '"' && text_[close] != '\n' &&
           text_[close] != '\r')
      ++close;
    if (close + 1 < text_.size() && text_[close] == '"' && ends_field(text_[close + 1])) {
      at_ = close + 1;
      return text_.substr(start + 1, close - start - 1);
    }
    std::string& field = unescaped_.emplace_front();
    for (++at_;; ++at_) {
      if (at_ == text_.size()) fail(": a quote in field ", fields_.size() + 1, " is never closed");
      const char c = text_[at_];
      if (c == '"') {  // it closes the field unless it is doubled
        ++at_;
        if (!text_.substr(at_).starts_with('"')) break;
      }
      if (c == '\r' && text_.substr(at_).starts_with("\r\n")) continue;
      if (c == '\n' || c == '\r') ++line_;
      field += c == '\r' ? '\n' : c;
    }
    spans_lines_ = line_ != record_line_;
    if (unpadded(bare_field()).empty()) return field;
    if (line_ != record_line_)
      fail(": a quote in field ", fields_.size() + 1, " is closed only in the middle of line ",
           line_);
    return text_.substr(start, at_ - start);
  }

  std::string_view text_;
  char delimiter_;
  std::string source_;
  std::size_t at_ = 0;
  std::size_t record_start_ = 0;
  Index line_;
  Index record_line_ = 1;
  Index passed_over_ = 0;
  bool spans_lines_ = false;
  std::vector<std::string_view> fields_;
  /// The text of quoted fields. A list never moves it, so that `fields_` can refer to it.
  std::forward_list<std::string> unescaped_;
};

}  // namespace kmlp::detail
