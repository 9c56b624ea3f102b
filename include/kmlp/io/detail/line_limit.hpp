#pragma once
#include <algorithm>
#include <kmlp/core/error.hpp>
#include <kmlp/io/detail/limits.hpp>
#include <string>
#include <string_view>

namespace kmlp::detail {

/// Refuses a line of more than `max_line_bytes`, without its line end, in a text that arrives in
/// pieces of any size.
class LineLimit {
 public:
  void add(std::string_view bytes, const std::string& source) {
    // A block is shorter than the limit, so only its first line can be too long.
    constexpr std::size_t block_size = 65536;
    while (!bytes.empty()) {
      const std::string_view block = bytes.substr(0, block_size);
      const std::size_t first_end = std::min({block.find('\n'), block.find('\r'), block.size()});
      length_ += first_end;
      if (length_ > max_line_bytes)
        throw FileError(source, " has a line past the limit of ", max_line_bytes, " bytes");
      if (first_end < block.size()) length_ = block.size() - block.find_last_of("\r\n") - 1;
      bytes.remove_prefix(block.size());
    }
  }

 private:
  std::size_t length_ = 0;  ///< Of the last line so far.
};

}  // namespace kmlp::detail
