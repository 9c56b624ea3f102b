#pragma once
#include <cstdio>
#include <filesystem>
#include <iosfwd>
#include <kmlp/core/error.hpp>
#include <kmlp/core/types.hpp>
#include <kmlp/detail/util/config.hpp>
#include <string>
#include <string_view>

namespace kmlp {

/// Writes a new file beside `path` and renames it, so that a failed or killed write leaves the old
/// file whole. A link is followed, the old permissions and, where allowed, the owner are kept, and
/// a read-only file is refused. What cannot be renamed is written directly: a device, a pipe, a
/// mount point, or an open descriptor such as /dev/stdout, which is continued from its position.
void replace_file(const std::filesystem::path& path, std::string_view bytes);

/// Where a path that is to be written leads.
struct Destination {
  std::filesystem::path file;  ///< After all links, whether or not it exists.
  /// Whether bytes are added to it, as to a device, a pipe or an open descriptor. Anything else is
  /// replaced.
  bool is_stream = false;
  int descriptor = -1;  ///< If the path names one that this process has open.
};

/// Follows `path` as `replace_file` would. Throws `FileError` if its links form a loop.
[[nodiscard]] Destination destination_of(const std::filesystem::path& path);

/// Throws `FileError` if `replace_file` or `save` is sure to fail on `path`, so call it before a
/// long fit.
void check_writable(const std::filesystem::path& path);

namespace detail {

/// The message for `errno`.
[[nodiscard]] std::string last_system_error();

/// Returns all that is left in `stream`. `name` is for messages. With `is_text`, a line past the
/// limit is refused, which also ends the reading of an endless device.
[[nodiscard]] std::string read_all(std::istream& stream, const std::string& name, bool is_text,
                                   std::size_t expected_size = 0);
[[nodiscard]] std::string read_file(const std::filesystem::path& path, bool is_text = false);

void write_all(std::ostream& stream, std::string_view bytes);

/// Writes and closes `file`, and waits for the disk if `durable`. Returns false on any failure.
[[nodiscard]] bool write_and_close(std::FILE* file, std::string_view bytes, bool durable);

}  // namespace detail
}  // namespace kmlp

#ifndef KMLP_COMPILED
#include <kmlp/io/files.ipp>
#endif
