#pragma once
#include <algorithm>
#include <filesystem>
#include <fstream>
#include <kmlp/detail/util/function_ref.hpp>
#include <kmlp/detail/util/memory.hpp>
#include <kmlp/io/detail/encoding.hpp>
#include <kmlp/io/detail/line_limit.hpp>
#include <optional>
#include <string>
#include <string_view>

namespace kmlp::detail {

/// The size of `text` up to its last line end, or 0. A final CR may be half of one.
[[nodiscard]] inline std::size_t whole_lines(std::string_view text) {
  if (text.ends_with('\r')) text.remove_suffix(1);
  return text.find_last_of("\r\n") + 1;
}

/// Reads a file piece by piece. If an encoding is named, the pieces are converted to UTF-8 as they
/// arrive, so that line ends can be found in any encoding.
class PieceReader {
 public:
  PieceReader(const std::filesystem::path& path, const std::string& encoding)
      : name_(path.string()) {
    std::error_code ignored;
    if (exists(path, ignored) && !is_regular_file(path, ignored))
      throw FileError(name_, " is no plain file, and batches are read more than once");
    file_.open(path, std::ios::binary);
    if (!file_) throw FileError("cannot open ", name_, ": ", last_system_error());
    if (!encoding.empty()) converter_.emplace(encoding);
  }

  [[nodiscard]] bool at_end() const { return !file_; }

  /// Appends to `bytes` until it has at least `size` of them, or the file ends.
  void fill(std::string& bytes, std::size_t size) {
    while (bytes.size() < size && !at_end()) {
      read(converter_ ? unconverted_ : bytes, size - bytes.size());
      if (!converter_) return;
      std::string_view rest = unconverted_;
      converter_->convert_piece(rest, at_end(), name_, bytes);
      unconverted_.erase(0, unconverted_.size() - rest.size());
    }
  }

 private:
  void read(std::string& bytes, std::size_t count) {
    const std::size_t filled = bytes.size();
    bytes.resize(filled + count);
    file_.read(bytes.data() + filled, static_cast<std::streamsize>(count));
    if (file_.bad()) throw FileError("cannot read ", name_, ": ", last_system_error());
    bytes.resize(filled + static_cast<std::size_t>(file_.gcount()));
    line_limit_.add(std::string_view(bytes).substr(filled), name_);
  }

  std::string name_;
  std::ifstream file_;
  std::optional<Converter> converter_;
  std::string unconverted_;
  LineLimit line_limit_;
};

/// Calls `take(bytes, their first line)` for chunks of a text file, which are UTF-8 if `encoding`
/// is named and otherwise as in the file. A chunk has about `size` bytes, and the last up to twice
/// that. `cut(bytes)` says how many of them make whole records.
inline void for_each_chunk(const std::filesystem::path& path, const std::string& encoding,
                           std::size_t size, FunctionRef<std::size_t(std::string_view)> cut,
                           FunctionRef<void(std::string_view, Index)> take) {
  const std::string name = path.string();
  PieceReader file(path, encoding);
  std::string bytes;
  Index line = 1;
  std::size_t wanted = size;
  while (true) {
    file.fill(bytes, 2 * wanted);
    if (line == 1 && is_utf16(bytes))
      throw FileError(name, " is UTF-16; to read it in batches, set the option `encoding`");
    if (file.at_end()) return take(bytes, line);

    const std::size_t end = cut(std::string_view(bytes).substr(0, wanted));
    if (end == 0) {  // the first record is longer than the chunk
      // The first chunk must have room for a header and for rows of the greatest length.
      if (static_cast<double>(wanted) > std::min<double>(2 * max_line_bytes, memory_limit() / 16)) {
        throw FileError(name, ", line ", line, ": the row does not end within ", wanted,
                        " bytes; is a quote left open?");
      }
      wanted *= 2;
      continue;
    }
    const std::string_view chunk = std::string_view(bytes).substr(0, end);
    take(chunk, line);
    line += count_lines(chunk);
    bytes.erase(0, end);
    wanted = size;
  }
}

/// Calls `take(bytes, their first line)` for chunks of whole lines, as they are in the file.
inline void for_each_run_of_lines(const std::filesystem::path& path, std::size_t size,
                                  FunctionRef<void(std::string_view, Index)> take) {
  const auto cut = [](std::string_view bytes) { return whole_lines(bytes); };
  for_each_chunk(path, "", size, cut, take);
}

}  // namespace kmlp::detail
