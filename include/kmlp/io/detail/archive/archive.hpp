#pragma once
#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <iosfwd>
#include <kmlp/detail/model/state.hpp>
#include <string>
#include <string_view>

/// A `State` as the bytes of a model file. docs/model-files.md defines the format.
namespace kmlp::detail {

inline constexpr std::string_view archive_magic = "\x89KMLP\r\n\x1a";
inline constexpr std::uint32_t archive_version = 1;
inline constexpr std::size_t archive_header_size = 24;

/// The CRC-32 of zlib and PNG.
[[nodiscard]] std::uint32_t crc32(std::string_view bytes);

/// Appends a number in little-endian order.
template <class Number>
void put_bytes(std::string& bytes, Number number) {
  auto raw = std::bit_cast<std::array<char, sizeof number>>(number);
  if constexpr (std::endian::native == std::endian::big) std::reverse(raw.begin(), raw.end());
  bytes.append(raw.data(), raw.size());
}

/// Appends a text after its length.
inline void put_bytes(std::string& bytes, const std::string& text) {
  put_bytes<std::uint64_t>(bytes, text.size());
  bytes += text;
}

/// Reads what `put_bytes` wrote.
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
[[nodiscard]] std::string wrap_archive(std::string_view entries,
                                       std::uint32_t version = archive_version);

[[nodiscard]] std::string encode_archive(const State& state);
[[nodiscard]] State decode_archive(std::string_view bytes);

/// The bytes of one model, and no more. Memory grows with what arrives, not with what is claimed.
[[nodiscard]] std::string read_archive(std::istream& stream);

}  // namespace kmlp::detail

#ifndef KMLP_COMPILED
#include <kmlp/io/detail/archive/archive.ipp>
#endif
