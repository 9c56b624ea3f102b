#pragma once
#include <atomic>
#include <cerrno>
#include <chrono>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <istream>
#include <kmlp/core/error.hpp>
#include <kmlp/core/memory.hpp>
#include <kmlp/io/encoding.hpp>
#include <kmlp/io/limits.hpp>
#include <ostream>
#include <string>
#include <system_error>

#if __has_include(<unistd.h>)
#include <unistd.h>
#endif

namespace kmlp {
namespace detail {

[[nodiscard]] inline std::string last_system_error() {
  return std::generic_category().message(errno);
}

/// All that is left in `stream`. `name` is for messages. Text may have no overlong line.
[[nodiscard]] inline std::string read_all(std::istream& stream, const std::string& name,
                                          std::size_t expected_size = 0, bool is_text = false) {
  constexpr std::size_t piece = 1U << 16U;
  if (!stream) throw FileError("cannot read ", name, ": the stream has failed");
  std::string bytes;
  for (std::size_t line = 0; stream;) {
    const std::size_t filled = bytes.size();
    if (filled + piece > bytes.capacity()) {
      const std::size_t room = std::max(expected_size, 2 * filled) + piece;
      require_memory(static_cast<double>(room + filled), name,
                     "read it in batches, as docs/large-data.md shows");
      bytes.reserve(room);
      prefer_huge_pages(bytes.data(), room);
    }
    bytes.resize(filled + piece);
    stream.read(bytes.data() + filled, piece);
    bytes.resize(filled + static_cast<std::size_t>(stream.gcount()));
    const std::size_t last = std::string_view(bytes).substr(filled).find_last_of("\r\n");
    line = last == std::string_view::npos ? line + bytes.size() - filled
                                          : bytes.size() - filled - last;
    if (is_text && line > max_line_bytes)
      throw FileError(name, " has a line past the limit of ", max_line_bytes, " bytes");
  }
  if (stream.bad()) throw FileError("cannot read ", name, ": ", last_system_error());
  return bytes;
}

[[nodiscard]] inline std::string read_file(const std::filesystem::path& path,
                                           bool is_text = false) {
  std::ifstream file(path, std::ios::binary);
  if (!file) throw FileError("cannot open ", path.string(), ": ", last_system_error());
  std::error_code unknown;
  const auto size = std::filesystem::file_size(path, unknown);
  return read_all(file, path.string(), unknown ? 0 : size, is_text);
}

/// As UTF-8, whatever the file's encoding.
[[nodiscard]] inline std::string read_text(const std::filesystem::path& path) {
  return decode_text(read_file(path, true), path.string());
}

[[nodiscard]] inline std::string read_text(std::istream& stream, const std::string& name) {
  return decode_text(read_all(stream, name, 0, true), name);
}

inline void write_all(std::ostream& stream, std::string_view bytes) {
  stream.write(bytes.data(), static_cast<std::streamsize>(bytes.size()));
  if (!stream.flush()) throw FileError("cannot write to the stream");
}

/// Writes and closes `file`, and waits for the disk if `durable`. False on any failure.
[[nodiscard]] inline bool write_and_close(std::FILE* file, std::string_view bytes,
                                          [[maybe_unused]] bool durable) {
  if (file == nullptr) return false;
  bool written =
      std::fwrite(bytes.data(), 1, bytes.size(), file) == bytes.size() && std::fflush(file) == 0;
#ifdef _POSIX_FSYNC
  written = written && (!durable || fsync(fileno(file)) == 0);
#endif
  return std::fclose(file) == 0 && written;
}

}  // namespace detail

/// Writes a new file beside `path` and renames it, so that a failed or killed write leaves the old
/// file whole. A link is followed, the old permissions are kept, and a device is written directly.
inline void replace_file(const std::filesystem::path& path, std::string_view bytes) {
  using detail::concat, detail::last_system_error, detail::write_and_close;
  namespace fs = std::filesystem;
  std::error_code error;
  const fs::file_status old = fs::status(path, error);
  if (fs::exists(old) && !fs::is_regular_file(old)) {
    if (write_and_close(std::fopen(path.string().c_str(), "wb"), bytes, false)) return;
    throw FileError("cannot write ", path.string(), ": ", last_system_error());
  }
  fs::path target = fs::canonical(path, error);
  if (error) target = path;
  static std::atomic<int> counter = 0;
  const fs::path temporary =
      target.parent_path() /
      concat(".kmlp-", std::chrono::system_clock::now().time_since_epoch().count(), "-", ++counter);
  std::FILE* file = std::fopen(temporary.string().c_str(), "wbx");
  if (file == nullptr) throw FileError("cannot write ", path.string(), ": ", last_system_error());
  if (fs::exists(old)) fs::permissions(temporary, old.permissions(), error);
  if (write_and_close(file, bytes, true)) {
    fs::rename(temporary, target, error);
    if (!error) return;
  } else {
    error.assign(errno, std::generic_category());
  }
  const std::string reason = error.message();
  fs::remove(temporary, error);
  throw FileError("cannot write ", path.string(), ": ", reason);
}

}  // namespace kmlp
