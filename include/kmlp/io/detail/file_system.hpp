#pragma once
#include <cerrno>
#include <cstdio>
#include <filesystem>

#if __has_include(<unistd.h>) && !defined(_WIN32)
#define KMLP_HAS_POSIX_FILES
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#endif

/// What safe writing needs beyond `std::filesystem`. Without POSIX, each call does the least that
/// is still right.
namespace kmlp::detail {

#ifdef KMLP_HAS_POSIX_FILES

/// Whether this process may write to a file, or make files in a folder. If not, `errno` says why.
[[nodiscard]] inline bool may_write(const std::filesystem::path& path) {
  return faccessat(AT_FDCWD, path.c_str(), W_OK, AT_EACCESS) == 0;
}

/// Whether a file is on another file system than its folder, or writable on a read-only one. Any
/// other mount point shows only when renaming fails.
[[nodiscard]] inline bool is_mount_point(const std::filesystem::path& file) {
  struct stat own{};
  struct stat folder{};
  if (stat(file.c_str(), &own) != 0 || stat(file.parent_path().c_str(), &folder) != 0) return false;
  return own.st_dev != folder.st_dev ||
         (!may_write(file.parent_path()) && errno == EROFS && may_write(file));
}

/// A stream that shares the position and the append mode of `descriptor`.
[[nodiscard]] inline std::FILE* open_descriptor(int descriptor) {
  const int copy = fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
  std::FILE* file = copy < 0 ? nullptr : fdopen(copy, "wb");
  if (file == nullptr && copy >= 0) close(copy);
  return file;
}

/// Only root may give a file away, but its owner may choose among their own groups.
inline void copy_owner(const std::filesystem::path& from, std::FILE* to) {
  struct stat old{};
  if (stat(from.c_str(), &old) != 0 || fchown(fileno(to), old.st_uid, old.st_gid) == 0) return;
  [[maybe_unused]] const int refused = fchown(fileno(to), static_cast<uid_t>(-1), old.st_gid);
}

[[nodiscard]] inline bool sync_file(std::FILE* file) { return fsync(fileno(file)) == 0; }

/// Waits until the folder's names are on the disk. That a folder cannot be opened, or that its file
/// system has no such call, is no failure.
[[nodiscard]] inline bool sync_folder(const std::filesystem::path& folder) {
  const int descriptor = open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (descriptor < 0) return true;
  const bool failed = fsync(descriptor) != 0 && errno == EIO;
  close(descriptor);
  return !failed;
}

#else

[[nodiscard]] inline bool may_write(const std::filesystem::path&) { return true; }
[[nodiscard]] inline bool is_mount_point(const std::filesystem::path&) { return false; }
[[nodiscard]] inline std::FILE* open_descriptor(int) { return nullptr; }
inline void copy_owner(const std::filesystem::path&, std::FILE*) {}
[[nodiscard]] inline bool sync_file(std::FILE*) { return true; }
[[nodiscard]] inline bool sync_folder(const std::filesystem::path&) { return true; }

#endif

}  // namespace kmlp::detail

#undef KMLP_HAS_POSIX_FILES
