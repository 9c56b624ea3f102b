#pragma once
#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <istream>
#include <kmlp/core/state.hpp>
#include <string>
#include <string_view>

/// A `State` as the bytes of a model file. docs/model-files.md defines the format.
namespace kmlp::detail {

inline constexpr std::string_view archive_magic = "\x89KMLP\r\n\x1a";
inline constexpr std::uint32_t archive_version = 1;
inline constexpr std::size_t archive_header_size = 24;

/// The CRC-32 of zlib and PNG.
[[nodiscard]] inline std::uint32_t crc32(std::string_view bytes) {
  static const auto table = [] {
    std::array<std::uint32_t, 256> remainders{};
    for (std::uint32_t byte = 0; byte < 256; ++byte) {
      std::uint32_t value = byte;
      for (int bit = 0; bit < 8; ++bit) value = (value >> 1U) ^ ((value & 1U) * 0xEDB88320U);
      remainders[byte] = value;
    }
    return remainders;
  }();
  std::uint32_t crc = ~0U;
  for (const char c : bytes)
    crc = table[(crc ^ static_cast<unsigned char>(c)) & 0xFFU] ^ (crc >> 8U);
  return ~crc;
}

template <class Number>
void put_bytes(std::string& bytes, Number number) {
  auto raw = std::bit_cast<std::array<char, sizeof number>>(number);
  if constexpr (std::endian::native == std::endian::big) std::reverse(raw.begin(), raw.end());
  bytes.append(raw.data(), raw.size());
}

inline void put_bytes(std::string& bytes, const std::string& text) {
  put_bytes<std::uint64_t>(bytes, text.size());
  bytes += text;
}

class ByteReader {
 public:
  explicit ByteReader(std::string_view bytes) : bytes_(bytes) {}

  [[nodiscard]] bool at_end() const { return bytes_.empty(); }

  template <class T>
  T take() {
    if constexpr (std::same_as<T, std::string>) {
      return T(take_bytes(take<std::uint64_t>()));
    } else {
      std::array<char, sizeof(T)> raw{};
      take_bytes(sizeof(T)).copy(raw.data(), raw.size());
      if constexpr (std::endian::native == std::endian::big) std::reverse(raw.begin(), raw.end());
      return std::bit_cast<T>(raw);
    }
  }

  /// The count is checked against the bytes that are left, before anything is allocated.
  template <class T>
  std::vector<T> take_many(std::uint64_t count) {
    require(count <= bytes_.size() / std::min(sizeof(T), sizeof(std::uint64_t)));
    std::vector<T> items(count);
    for (T& item : items) item = take<T>();
    return items;
  }

  static void require(bool holds) {
    if (!holds) throw FileError("the model is damaged: an entry has an impossible size or type");
  }

 private:
  std::string_view take_bytes(std::uint64_t count) {
    require(count <= bytes_.size());
    const std::string_view taken = bytes_.substr(0, count);
    bytes_.remove_prefix(count);
    return taken;
  }

  std::string_view bytes_;
};

/// Puts the header before the entries, and their checksum after them.
[[nodiscard]] inline std::string wrap_archive(std::string_view entries,
                                              std::uint32_t version = archive_version) {
  std::string bytes(archive_magic);
  put_bytes(bytes, version);
  put_bytes<std::uint64_t>(bytes, entries.size());
  put_bytes(bytes, crc32(bytes));
  bytes += entries;
  put_bytes(bytes, crc32(entries));
  return bytes;
}

[[nodiscard]] inline std::string encode_archive(const State& state) {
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
  if (header.take<std::uint32_t>() != crc32(bytes.substr(0, archive_header_size - 4)) ||
      version == 0 || size >> 62U != 0) {
    throw FileError("the model is damaged: its header fails the checksum");
  }
  if (version > archive_version) {
    throw FileError("the model has the newer format ", version, ", and this kmlp reads up to ",
                    archive_version, "; update kmlp");
  }
  return archive_header_size + size + 4;
}

[[nodiscard]] inline StateArray take_array(ByteReader& in) {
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

[[nodiscard]] inline State decode_archive(std::string_view bytes) {
  const std::uint64_t size = archive_size(bytes);
  if (bytes.size() < size)
    throw FileError("the model is cut short, after ", bytes.size(), " of ", size, " bytes");
  if (bytes.size() > size)
    throw FileError("the model is damaged: ", bytes.size() - size, " bytes follow its end");
  const std::string_view entries =
      bytes.substr(archive_header_size, size - archive_header_size - 4);
  if (ByteReader(bytes.substr(size - 4)).take<std::uint32_t>() != crc32(entries)) {
    throw FileError("the model is damaged: its content fails the checksum");
  }
  State state;
  for (ByteReader in(entries); !in.at_end();) {
    auto path = in.take<std::string>();
    ByteReader::require(path.size() < 1000 &&
                        state.emplace(std::move(path), take_array(in)).second);
  }
  return state;
}

/// The bytes of one model, and no more. Memory grows with what arrives, not with what is claimed.
[[nodiscard]] inline std::string read_archive(std::istream& stream) {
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
