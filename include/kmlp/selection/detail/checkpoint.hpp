#pragma once
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <kmlp/detail/util/ranks.hpp>
#include <kmlp/io/detail/archive/archive.hpp>
#include <kmlp/io/files.hpp>
#include <map>
#include <mutex>
#include <string>
#include <utility>

namespace kmlp::detail {

/// The results of a search's jobs, by a fingerprint of all that each depends on. They come from
/// this process, from other ranks, and from the file that an earlier run left.
///
/// A record is a mark, a string (the key and the result) and its checksum. Each is appended in one
/// write. One that was torn by a kill, or by another rank's write, is passed over and done again.
class Checkpoint {
 public:
  /// `path` may be empty.
  Checkpoint(std::filesystem::path path, const Ranks& ranks)
      : path_(std::move(path)), ranks_(ranks) {
    std::error_code unknown;
    if (!path_.empty() && exists(path_, unknown)) unshared_ = read_file(path_);
    if (!mark.starts_with(std::string_view(unshared_).substr(0, mark.size())))
      throw FileError(path_.string(), " is no checkpoint of a search; name another file");
    // A new file starts with the mark. This also shows early whether it can be written.
    append(unshared_.size() < mark.size() ? mark.substr(unshared_.size()) : "");
    share();
  }

  /// Null if it is not known.
  [[nodiscard]] const std::string* find(std::uint64_t key) const {
    const auto found = results_.find(key);
    return found == results_.end() ? nullptr : &found->second;
  }

  /// From any thread. It can be found after `share`. Only a finished job goes to the file.
  void add(std::uint64_t key, const std::string& result, bool is_finished) {
    std::string content;
    put_bytes(content, key);
    put_bytes(content, result);
    std::string record(mark);
    put_bytes(record, content);
    put_bytes(record, crc32(content));
    const std::scoped_lock lock(mutex_);
    unshared_ += record;
    if (is_finished) append(record);
  }

  /// Exchanges the new records with all other ranks.
  void share() {
    for (const std::string& records : ranks_.gather(std::exchange(unshared_, {}))) {
      for (std::size_t at = records.find(mark); at != std::string::npos;
           at = records.find(mark, at)) {
        at += mark.size();
        take(std::string_view(records).substr(at));
      }
    }
  }

 private:
  /// Part of the file's format.
  static constexpr std::string_view mark = "\x89KMLP chain 1\n";

  void take(std::string_view record) try {
    ByteReader in(record);
    const auto content = in.take<std::string>();
    if (in.take<std::uint32_t>() != crc32(content)) return;
    ByteReader parts(content);
    const auto key = parts.take<std::uint64_t>();
    results_.emplace(key, parts.take<std::string>());
  } catch (const FileError&) {  // NOLINT(*-empty-catch): a torn record
  }

  void append(std::string_view bytes) const {
    if (path_.empty()) return;
    std::FILE* file = std::fopen(path_.string().c_str(), "ab");
    if (file != nullptr) std::setvbuf(file, nullptr, _IONBF, 0);
    if (!write_and_close(file, bytes, false))
      throw FileError("cannot write ", path_.string(), ": ", last_system_error());
  }

  std::filesystem::path path_;
  const Ranks& ranks_;
  std::map<std::uint64_t, std::string> results_;
  std::string unshared_;
  std::mutex mutex_;
};

}  // namespace kmlp::detail
