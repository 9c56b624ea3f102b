#pragma once
#include <algorithm>
#include <deque>
#include <kmlp/core/error.hpp>
#include <kmlp/core/types.hpp>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace kmlp::detail {

/// Cuts CSV text into records of fields, as RFC 4180 says, with any line end. It drops the padding
/// around fields and skips records that hold nothing.
class CsvRecords {
 public:
  CsvRecords(std::string_view text, char delimiter, std::string source)
      : text_(text), delimiter_(delimiter), source_(std::move(source)) {}

  /// Moves to the next record. False at the end.
  bool next() {
    while (at_ < text_.size()) {
      read_record();
      const auto filled = [](std::string_view field) { return !field.empty(); };
      if (std::any_of(fields_.begin(), fields_.end(), filled)) return true;
    }
    return false;
  }

  /// Valid until the next call of `next`.
  [[nodiscard]] const std::vector<std::string_view>& fields() const { return fields_; }

  /// The line on which the record starts, from 1.
  [[nodiscard]] Index line() const { return record_line_; }

  template <class... Parts>
  [[noreturn]] void fail(const Parts&... parts) const {
    throw FileError(source_, ", line ", record_line_, parts...);
  }

 private:
  [[nodiscard]] bool ends_field(char c) const { return c == delimiter_ || c == '\n' || c == '\r'; }

  void skip_padding() {
    while (at_ < text_.size() && (text_[at_] == ' ' || text_[at_] == '\t') &&
           text_[at_] != delimiter_) {
      ++at_;
    }
  }

  void read_record() {
    fields_.clear();
    unescaped_.clear();
    record_line_ = line_;
    while (true) {
      skip_padding();
      fields_.push_back(at_ < text_.size() && text_[at_] == '"' ? quoted_field() : bare_field());
      if (at_ == text_.size()) return;
      if (text_[at_] != delimiter_) break;
      ++at_;
    }
    at_ += text_.substr(at_).starts_with("\r\n") ? 2 : 1;
    ++line_;
  }

  std::string_view bare_field() {
    const std::size_t start = at_;
    while (at_ < text_.size() && !ends_field(text_[at_])) ++at_;
    return trim(text_.substr(start, at_ - start));
  }

  std::string_view quoted_field() {
    std::string& field = unescaped_.emplace_back();
    for (++at_;; ++at_) {
      if (at_ == text_.size()) fail(": a quote in field ", fields_.size() + 1, " is never closed");
      const char c = text_[at_];
      if (c == '"' && !text_.substr(++at_).starts_with('"')) break;
      if (c == '\n' || (c == '\r' && !text_.substr(at_).starts_with("\r\n"))) ++line_;
      field += c;
    }
    skip_padding();
    if (at_ < text_.size() && !ends_field(text_[at_])) {
      fail(": text follows the closing quote of field ", fields_.size() + 1);
    }
    return trim(field);
  }

  std::string_view text_;
  char delimiter_;
  std::string source_;
  std::size_t at_ = 0;
  Index line_ = 1;
  Index record_line_ = 1;
  std::vector<std::string_view> fields_;
  std::deque<std::string> unescaped_;
};

}  // namespace kmlp::detail
