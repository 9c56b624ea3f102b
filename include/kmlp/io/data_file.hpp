#pragma once
#include <kmlp/io/csv.hpp>
#include <kmlp/io/libsvm_data.hpp>
#include <string>

namespace kmlp {

enum class DataFormat { csv, libsvm };

/// The text of a file or stream of data in either format, which can be read more than once.
class DataFile {
 public:
  explicit DataFile(const std::filesystem::path& path)
      : name_(path.string()), text_(detail::read_text(path)) {}
  /// `name` is for messages.
  DataFile(std::istream& stream, std::string name)
      : name_(std::move(name)), text_(detail::read_text(stream, name_)) {}

  [[nodiscard]] const std::string& name() const { return name_; }

  /// LIBSVM if, in the first line with several words, most after the first are index:value.
  [[nodiscard]] DataFormat format() const {
    const auto is_pair = [](std::string_view word) {
      const std::size_t colon = word.find(':');
      return colon != std::string_view::npos &&
             (word.starts_with("qid:") || detail::parse_number<Index>(word.substr(0, colon)));
    };
    for (detail::WordLines lines(text_, name_); lines.next_line();) {
      const std::string_view first = lines.word();
      if (!detail::parse_number(first) && !is_pair(first)) break;
      if (!lines.has_word()) continue;
      Index balance = 0;
      while (lines.has_word()) balance += is_pair(lines.word()) ? 1 : -1;
      return balance > 0 ? DataFormat::libsvm : DataFormat::csv;
    }
    return DataFormat::csv;
  }

  [[nodiscard]] Dataset read_csv(const CsvOptions& options = {}) const {
    return detail::parse_csv(text_, options, name_);
  }
  [[nodiscard]] Dataset read_libsvm(const LibsvmOptions& options = {}) const {
    return detail::parse_libsvm<Dataset>(text_, options, name_);
  }
  [[nodiscard]] SparseDataset read_sparse_libsvm(const LibsvmOptions& options = {}) const {
    return detail::parse_libsvm<SparseDataset>(text_, options, name_);
  }

 private:
  std::string name_;
  std::string text_;
};

}  // namespace kmlp
