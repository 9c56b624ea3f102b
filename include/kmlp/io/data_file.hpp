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

  /// LIBSVM if the first line with several words is a number and then index:value.
  [[nodiscard]] DataFormat format() const {
    detail::WordLines lines(text_, name_);
    while (lines.next_line() && detail::parse_number(lines.word())) {
      if (!lines.has_word()) continue;
      const std::string_view pair = lines.word();
      const std::size_t colon = pair.find(':');
      const bool is_pair =
          colon != std::string_view::npos &&
          (pair.starts_with("qid:") || detail::parse_number<Index>(pair.substr(0, colon)));
      return is_pair ? DataFormat::libsvm : DataFormat::csv;
    }
    return DataFormat::csv;
  }

  [[nodiscard]] Dataset read_csv(const CsvOptions& options = {}) const {
    return detail::parse_csv(text_, options, name_);
  }
  [[nodiscard]] Dataset read_libsvm(const LibsvmOptions& options = {}) const {
    return detail::parse_libsvm(text_, options, name_);
  }

 private:
  std::string name_;
  std::string text_;
};

}  // namespace kmlp
