#pragma once
#include <kmlp/core/error.hpp>
#include <kmlp/core/memory.hpp>
#include <kmlp/core/types.hpp>
#include <kmlp/io/limits.hpp>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

/// The lines and words of LIBSVM's text files.
namespace kmlp::detail {

/// Rows of (column, value) pairs with rising columns, as in a compressed sparse row matrix.
struct SparseRows {
  std::vector<Index> starts{0};
  std::vector<Index> columns{};
  std::vector<double> values{};
  Index width = 0;

  [[nodiscard]] Index rows() const { return std::ssize(starts) - 1; }

  [[nodiscard]] static SparseRows of(const RowMatrix<double>& matrix) {
    SparseRows sparse{.width = matrix.cols()};
    for (Index row = 0; row < matrix.rows(); ++row) {
      for (Index col = 0; col < matrix.cols(); ++col) {
        if (matrix(row, col) == 0) continue;
        sparse.columns.push_back(col);
        sparse.values.push_back(matrix(row, col));
      }
      sparse.starts.push_back(std::ssize(sparse.columns));
    }
    return sparse;
  }

  [[nodiscard]] RowMatrix<double> dense(Index cols, const std::string& source) const {
    if (cols > max_dense_features)
      throw FileError(source, " has ", cols, " features, above the limit of ", max_dense_features,
                      " for dense data");
    require_memory(8.0 * static_cast<double>(rows()) * static_cast<double>(cols),
                   concat(source, ", as ", rows(), " x ", cols, " dense numbers,"),
                   "check its largest feature index");
    RowMatrix<double> matrix = RowMatrix<double>::Zero(rows(), cols);
    for (Index row = 0; row < rows(); ++row) {
      for (Index i = starts[row]; i < starts[row + 1]; ++i) matrix(row, columns[i]) = values[i];
    }
    return matrix;
  }
};

class WordLines {
 public:
  WordLines(std::string_view text, std::string source) : text_(text), source_(std::move(source)) {}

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
    return false;
  }

  [[nodiscard]] bool has_word() const { return !line_.empty(); }
  /// Whether the line has a line end, without which its last number may have lost digits.
  [[nodiscard]] bool is_ended() const { return is_ended_; }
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
  void read_features(SparseRows& rows, Index first_index) {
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
      rows.columns.push_back(index - first_index);
      rows.values.push_back(parse<double>(pair.substr(colon + 1), "a value"));
      rows.width = std::max(rows.width, index - first_index + 1);
      least = index + 1;
    }
    rows.starts.push_back(std::ssize(rows.columns));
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
  Index number_ = 0;
  bool is_ended_ = true;
};

/// Appends " index:value" for each feature that is not 0, with every digit.
template <class Scalar>
void append_features(std::string& text, const Scalar* features, Index size, Index first_index) {
  for (Index i = 0; i < size; ++i) {
    if (features[i] == 0) continue;
    text += concat(" ", i + first_index, ":", static_cast<double>(features[i]));
  }
}

}  // namespace kmlp::detail
