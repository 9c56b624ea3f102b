#pragma once
#include <istream>
#include <kmlp/io/detail/archive/archive.hpp>
#include <limits>

namespace kmlp::detail {

inline constexpr std::size_t checksum_size = 4;
inline constexpr std::size_t max_path_size = 1000;

KMLP_INLINE std::uint32_t crc32(std::string_view bytes) {
  static const auto table = [] {
    constexpr std::uint32_t polynomial = 0xEDB88320U;  // of ISO 3309, with its bits reversed
    std::array<std::uint32_t, 256> remainders{};
    for (std::uint32_t byte = 0; byte < 256; ++byte) {
      std::uint32_t value = byte;
      for (int bit = 0; bit < 8; ++bit) value = (value >> 1U) ^ ((value & 1U) * polynomial);
      remainders[byte] = value;
    }
    return remainders;
  }();
  std::uint32_t crc = ~0U;
  for (const char c : bytes)
    crc = table[(crc ^ static_cast<unsigned char>(c)) & 0xFFU] ^ (crc >> 8U);
  return ~crc;
}

KMLP_INLINE std::string wrap_archive(std::string_view entries, std::uint32_t version) {
  std::string bytes(archive_magic);
  put_bytes(bytes, version);
  put_bytes<std::uint64_t>(bytes, entries.size());
  put_bytes(bytes, crc32(bytes));
  bytes += entries;
  put_bytes(bytes, crc32(entries));
  return bytes;
}

KMLP_INLINE std::string encode_archive(const State& state) {
  std::string entries;
  for (const auto& [path, array] : state) {
    put_bytes(entries, path);
    put_bytes(entries, static_cast<std::uint8_t>(array.items.index()));
    put_bytes<std::int64_t>(entries, array.rows);
    put_bytes<std::int64_t>(entries, array.cols);
    std::visit(
        [&](const auto& items) {
          for (const auto& item : items) put_bytes(entries, item);
        },
        array.items);
  }
  return wrap_archive(entries);
}

/// The size of the whole file, from its header.
[[nodiscard]] inline std::uint64_t archive_size(std::string_view bytes) {
  if (bytes.starts_with("svm_type"))
    throw FileError("this is a LIBSVM model; open it with import_libsvm");
  if (bytes.substr(0, archive_magic.size()) != archive_magic.substr(0, bytes.size())) {
    throw FileError("this is not a kmlp model, or its first bytes are damaged");
  }
  if (bytes.size() < archive_header_size)
    throw FileError("the model is cut short, after ", bytes.size(), " bytes");
  ByteReader header(bytes.substr(archive_magic.size()));
  const auto version = header.take<std::uint32_t>();
  const auto size = header.take<std::uint64_t>();
  if (header.take<std::uint32_t>() != crc32(bytes.substr(0, archive_header_size - checksum_size)) ||
      version == 0 || size >> 62U != 0) {
    throw FileError("the model is damaged: its header fails the checksum");
  }
  if (version > archive_version) {
    throw FileError("the model has the newer format ", version, ", and this kmlp reads up to ",
                    archive_version, "; update kmlp");
  }
  return archive_header_size + size + checksum_size;
}

[[nodiscard]] inline StateArray take_array(ByteReader& in) {
  // The type is the position among the alternatives of `StateArray::items`.
  const auto type = in.take<std::uint8_t>();
  StateArray array{.rows = in.take<std::int64_t>(), .cols = in.take<std::int64_t>()};
  constexpr Index most = std::numeric_limits<int>::max();
  ByteReader::require(type < 4 && array.rows >= 0 && array.rows <= most && array.cols >= 0 &&
                      array.cols <= most);
  const auto count = static_cast<std::uint64_t>(array.rows * array.cols);
  if (type == 0) array.items = in.take_many<std::int64_t>(count);
  if (type == 1) array.items = in.take_many<float>(count);
  if (type == 2) array.items = in.take_many<double>(count);
  if (type == 3) array.items = in.take_many<std::string>(count);
  return array;
}

KMLP_INLINE State decode_archive(std::string_view bytes) {
  const std::uint64_t size = archive_size(bytes);
  if (bytes.size() < size)
    throw FileError("the model is cut short, after ", bytes.size(), " of ", size, " bytes");
  if (bytes.size() > size)
    throw FileError("the model is damaged: ", bytes.size() - size, " bytes follow its end");
  const std::string_view entries =
      bytes.substr(archive_header_size, size - archive_header_size - checksum_size);
  if (ByteReader(bytes.substr(size - checksum_size)).take<std::uint32_t>() != crc32(entries)) {
    throw FileError("the model is damaged: its content fails the checksum");
  }
  State state;
  for (ByteReader in(entries); !in.at_end();) {
    auto path = in.take<std::string>();
    ByteReader::require(path.size() < max_path_size &&
                        state.emplace(std::move(path), take_array(in)).second);
  }
  return state;
}

KMLP_INLINE std::string read_archive(std::istream& stream) {
  if (!stream) throw FileError("the stream has failed");
  std::string bytes;
  const auto read_up_to = [&](std::uint64_t size) {
    while (stream && bytes.size() < size) {
      const std::size_t filled = bytes.size();
      bytes.resize(std::min<std::uint64_t>(size, 2 * filled + 65536));
      stream.read(bytes.data() + filled, static_cast<std::streamsize>(bytes.size() - filled));
      bytes.resize(filled + static_cast<std::size_t>(stream.gcount()));
    }
  };
  read_up_to(archive_header_size);
  read_up_to(archive_size(bytes));
  return bytes;
}

}  // namespace kmlp::detail
