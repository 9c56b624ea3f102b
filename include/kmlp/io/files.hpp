#pragma once
#include <cerrno>
#include <filesystem>
#include <fstream>
#include <istream>
#include <kmlp/core/error.hpp>
#include <string>
#include <system_error>

namespace kmlp::detail {

[[nodiscard]] inline std::string last_system_error() {
  return std::generic_category().message(errno);
}

/// All that is left in `stream`. `name` is for messages.
[[nodiscard]] inline std::string read_all(std::istream& stream, const std::string& name,
                                          std::size_t expected_size = 0) {
  if (!stream) throw FileError("cannot read ", name, ": the stream has failed");
  std::string bytes;
  for (std::size_t piece = std::max<std::size_t>(expected_size + 1, 1U << 16U); stream;
       piece = bytes.size()) {
    const std::size_t filled = bytes.size();
    bytes.resize(filled + piece);
    stream.read(bytes.data() + filled, static_cast<std::streamsize>(piece));
    bytes.resize(filled + static_cast<std::size_t>(stream.gcount()));
  }
  if (stream.bad()) throw FileError("cannot read ", name, ": ", last_system_error());
  return bytes;
}

[[nodiscard]] inline std::string read_file(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) throw FileError("cannot open ", path.string(), ": ", last_system_error());
  std::error_code unknown;
  const auto size = std::filesystem::file_size(path, unknown);
  return read_all(file, path.string(), unknown ? 0 : size);
}

}  // namespace kmlp::detail
