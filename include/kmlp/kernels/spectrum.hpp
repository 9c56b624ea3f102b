#pragma once
#include <algorithm>
#include <bit>
#include <cstdint>
#include <kmlp/core/error.hpp>
#include <kmlp/core/views.hpp>
#include <string>
#include <string_view>

namespace kmlp {

/// Spectrum kernel (Leslie, Eskin and Noble, 2002): the number of pairs of equal words of
/// `word_size` bytes, one from each string, wherever they stand. Positive semi-definite.
struct Spectrum {
  /// What it compares.
  using Sample = std::string;

  int word_size = 3;  ///< At least 1.

  /// Counts the words of `a` in a hash table, and looks up those of `b`.
  [[nodiscard]] double value(std::string_view a, std::string_view b) const {
    const auto size = static_cast<std::size_t>(word_size);
    if (a.size() < size || b.size() < size) return 0;
    struct Slot {
      std::size_t start;
      std::size_t count;
    };
    const std::size_t slots = std::bit_ceil(2 * a.size());
    detail::SmallBuffer<Slot, 512> buffer;
    Slot* table = buffer.reserve(static_cast<Index>(slots));
    std::fill_n(table, slots, Slot{0, 0});
    const auto slot_of = [&](std::string_view word) -> Slot& {
      std::uint64_t hash = 0;
      for (const char letter : word)
        hash = (hash + static_cast<unsigned char>(letter)) * 0x9e3779b97f4a7c15U;
      for (std::size_t at = hash >> 32U;; ++at) {
        Slot& slot = table[at & (slots - 1)];
        if (slot.count == 0 || a.substr(slot.start, size) == word) return slot;
      }
    };
    for (std::size_t i = 0; i + size <= a.size(); ++i) {
      Slot& slot = slot_of(a.substr(i, size));
      slot = {i, slot.count + 1};
    }
    std::size_t pairs = 0;
    for (std::size_t i = 0; i + size <= b.size(); ++i) pairs += slot_of(b.substr(i, size)).count;
    return static_cast<double>(pairs);
  }

  /// Its name in model files and messages.
  static constexpr std::string_view name = "spectrum";
  /// Lists the parameters by name, for files and searches.
  static void parameters(auto& self, auto&& visit) { visit("word_size", self.word_size); }
  /// Throws `InvalidParameter` for a value out of range.
  void validate() const { require_at_least("Spectrum::word_size", word_size, 1); }
};

}  // namespace kmlp
