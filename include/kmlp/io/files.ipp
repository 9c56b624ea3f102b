#pragma once
#include <atomic>
#include <cerrno>
#include <chrono>
#include <fstream>
#include <kmlp/detail/util/memory.hpp>
#include <kmlp/io/detail/file_system.hpp>
#include <kmlp/io/detail/line_limit.hpp>
#include <kmlp/io/files.hpp>
#include <system_error>

namespace kmlp {
namespace detail {

KMLP_INLINE std::string last_system_error() { return std::generic_category().message(errno); }

KMLP_INLINE std::string read_all(std::istream& stream, const std::string& name, bool is_text,
                                 std::size_t expected_size) {
  constexpr std::size_t piece_size = 65536;
  if (!stream) throw FileError("cannot read ", name, ": the stream has failed");
  std::string bytes;
  LineLimit line_limit;
  while (stream) {
    const std::size_t filled = bytes.size();
    if (filled + piece_size > bytes.capacity()) {
      const std::size_t capacity = std::max(expected_size, 2 * filled) + piece_size;
      require_memory(static_cast<double>(capacity + filled), name,
                     "read it in batches, as docs/large-data.md shows");
      bytes.reserve(capacity);
      prefer_huge_pages(bytes.data(), capacity);
    }
    bytes.resize(filled + piece_size);
    stream.read(bytes.data() + filled, piece_size);
    bytes.resize(filled + static_cast<std::size_t>(stream.gcount()));
    if (is_text) line_limit.add(std::string_view(bytes).substr(filled), name);
  }
  if (stream.bad()) throw FileError("cannot read ", name, ": ", last_system_error());
  return bytes;
}

KMLP_INLINE std::string read_file(const std::filesystem::path& path, bool is_text) {
  std::ifstream file(path, std::ios::binary);
  if (!file) throw FileError("cannot open ", path.string(), ": ", last_system_error());
  std::error_code size_error;
  const auto size = std::filesystem::file_size(path, size_error);
  return read_all(file, path.string(), is_text, size_error ? 0 : size);
}

KMLP_INLINE void write_all(std::ostream& stream, std::string_view bytes) {
  stream.write(bytes.data(), static_cast<std::streamsize>(bytes.size()));
  if (!stream.flush()) throw FileError("cannot write to the stream");
}

KMLP_INLINE bool write_and_close(std::FILE* file, std::string_view bytes, bool durable) {
  if (file == nullptr) return false;
  const bool written = std::fwrite(bytes.data(), 1, bytes.size(), file) == bytes.size() &&
                       std::fflush(file) == 0 && (!durable || sync_file(file));
  return std::fclose(file) == 0 && written;
}

[[noreturn]] inline void throw_unwritable(const std::filesystem::path& path,
                                          const std::string& reason) {
  throw FileError("cannot write ", path.string(), ": ", reason);
}

/// Writes a new file beside `file`, like it in owner and permissions, and renames it to `file`.
[[nodiscard]] inline std::error_code write_and_rename(const std::filesystem::path& file,
                                                      std::string_view bytes) {
  namespace fs = std::filesystem;
  static std::atomic<int> counter = 0;
  const fs::path temporary =
      file.parent_path() /
      concat(".kmlp-", std::chrono::system_clock::now().time_since_epoch().count(), "-", ++counter);
  std::FILE* stream = std::fopen(temporary.string().c_str(), "wbx");
  if (stream == nullptr) return {errno, std::generic_category()};
  std::error_code ignored;
  if (const fs::file_status old = fs::status(file, ignored); fs::exists(old)) {
    copy_owner(file, stream);
    fs::permissions(temporary, old.permissions(), ignored);
  }
  std::error_code error;
  if (write_and_close(stream, bytes, true)) {
    fs::rename(temporary, file, error);
  } else {
    error.assign(errno, std::generic_category());
  }
  if (error) fs::remove(temporary, ignored);
  if (!error && !sync_folder(file.parent_path())) error = std::make_error_code(std::errc::io_error);
  return error;
}

/// For a file that cannot be renamed. If the write fails, the old content is put back.
[[nodiscard]] inline std::error_code write_in_place(const std::filesystem::path& file,
                                                    std::string_view bytes) {
  const auto write = [&](std::string_view content) {
    return write_and_close(std::fopen(file.string().c_str(), "wb"), content, true);
  };
  const std::string old = read_file(file);
  if (write(bytes)) return {};
  const std::error_code error(errno, std::generic_category());
  write(old);
  return error;
}

}  // namespace detail

KMLP_INLINE Destination destination_of(const std::filesystem::path& path) {
  namespace fs = std::filesystem;
  constexpr int most_links = 40;  // as in Linux
  std::error_code error;
  fs::path file = fs::absolute(path, error);
  for (int links = 0; links <= most_links; ++links) {
    const fs::path folder = fs::canonical(file.parent_path(), error);
    if (error) return {file};
    file = folder / file.filename();
    // An entry of /dev/fd or /proc/PID/fd looks like a link, but stands for a file that is open.
    const std::string name = folder.string();
    if (name == "/dev/fd" || (name.starts_with("/proc/") && name.ends_with("/fd"))) {
      const bool is_own =
          name == "/dev/fd" || name.starts_with(fs::canonical("/proc/self", error).string() + "/");
      return {file, true,
              is_own ? detail::parse_number<int>(file.filename().string()).value_or(-1) : -1};
    }
    if (!fs::is_symlink(file, error)) return {file, fs::is_other(file, error)};
    file = folder / fs::read_symlink(file, error);
  }
  detail::throw_unwritable(path, "its links form a loop");
}

KMLP_INLINE void check_writable(const std::filesystem::path& path) {
  namespace fs = std::filesystem;
  const Destination to = destination_of(path);
  if (to.is_stream) return;
  std::error_code error;
  const fs::file_status old = fs::status(to.file, error);
  if (fs::is_directory(old)) detail::throw_unwritable(path, "it is a folder");
  if (fs::exists(old)) {
    // Renaming would need only the folder's permission, and root needs none.
    constexpr fs::perms write =
        fs::perms::owner_write | fs::perms::group_write | fs::perms::others_write;
    if ((old.permissions() & write) == fs::perms::none || !detail::may_write(to.file))
      detail::throw_unwritable(path, "it is read-only");
  }
  if (!detail::may_write(to.file.parent_path()) && !detail::is_mount_point(to.file))
    detail::throw_unwritable(path, "its folder is missing or read-only");
}

KMLP_INLINE void replace_file(const std::filesystem::path& path, std::string_view bytes) {
  check_writable(path);
  const Destination to = destination_of(path);
  if (to.is_stream) {
    if (to.descriptor >= 0) std::fflush(stdout);  // what the program has printed comes first
    std::FILE* stream = to.descriptor >= 0 ? detail::open_descriptor(to.descriptor)
                                           : std::fopen(to.file.string().c_str(), "ab");
    if (detail::write_and_close(stream, bytes, false)) return;
    detail::throw_unwritable(path, detail::last_system_error());
  }
  std::error_code error = detail::write_and_rename(to.file, bytes);
  const bool is_refused =
      error == std::errc::permission_denied || error == std::errc::read_only_file_system;
  if (error == std::errc::device_or_resource_busy || error == std::errc::cross_device_link ||
      (is_refused && detail::is_mount_point(to.file))) {
    error = detail::write_in_place(to.file, bytes);
  }
  if (error) detail::throw_unwritable(path, error.message());
}

}  // namespace kmlp
