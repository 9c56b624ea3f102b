#pragma once
#include <algorithm>
#include <filesystem>
#include <fstream>
#include <functional>
#include <kmlp/io/files.hpp>
#include <string>
#include <string_view>

namespace kmlp::detail {

/// The size of `text` up to its last line end, or 0. A final CR may be half of one.
[[nodiscard]] inline std::size_t whole_lines(std::string_view text) {
  if (text.ends_with('\r')) text.remove_suffix(1);
  return text.find_last_of("\r\n") + 1;
}

[[nodiscard]] inline Index count_lines(std::string_view text) {
  Index lines = std::count(text.begin(), text.end(), '\n');
  for (std::size_t at = 0; (at = text.find('\r', at)) != std::string_view::npos;)
    lines += text.substr(++at).starts_with('\n') ? 0 : 1;
  return lines;
}

/// Calls `take(text, its first line)` for pieces of a text file, as UTF-8. A piece has about `size`
/// bytes, and the last up to twice that. `cut(bytes)` says how many of them make whole records.
inline void for_each_chunk(const std::filesystem::path& path, std::size_t size,
                           const std::function<std::size_t(std::string_view)>& cut,
                           const std::function<void(std::string_view, Index)>& take) {
  const std::string name = path.string();
  std::error_code unknown;
  if (exists(path, unknown) && !is_regular_file(path, unknown))
    throw FileError(name, " is no plain file, and batches are read more than once");
  std::ifstream file(path, std::ios::binary);
  if (!file) throw FileError("cannot open ", name, ": ", last_system_error());
  std::string bytes;
  Index line = 1;
  for (std::size_t wanted = size;;) {
    const std::size_t filled = bytes.size();
    bytes.resize(std::max(filled, 2 * wanted));
    file.read(bytes.data() + filled, static_cast<std::streamsize>(bytes.size() - filled));
    if (file.bad()) throw FileError("cannot read ", name, ": ", last_system_error());
    bytes.resize(filled + static_cast<std::size_t>(file.gcount()));
    if (line == 1 && is_utf16(bytes))
      throw FileError(name, " is UTF-16, which cannot be read in batches; save it as UTF-8");
    const std::size_t end = file ? cut(std::string_view(bytes).substr(0, wanted)) : bytes.size();
    if (file && end == 0) {
      if (static_cast<double>(wanted) < std::min<double>(max_line_bytes, memory_limit() / 16)) {
        wanted *= 2;
        continue;
      }
      throw FileError(name, ", line ", line, ": the row does not end within ", wanted,
                      " bytes; is a quote left open?");
    }
    const std::string text = decode_text(bytes.substr(0, end), name);
    take(text, line);
    wanted = size;
    if (!file) return;
    line += count_lines(text);
    bytes.erase(0, end);
  }
}

}  // namespace kmlp::detail
