#pragma once
#include <cstdint>
#include <kmlp/core/error.hpp>
#include <span>
#include <string>
#include <vector>

namespace kmlp::detail {

/// The processes that share a job: here one alone, and in mpi/ those of a communicator. All must
/// make the same calls in the same order, from the thread that began the job.
class Ranks {
 public:
  Ranks() = default;
  Ranks(const Ranks&) = delete;
  Ranks& operator=(const Ranks&) = delete;
  virtual ~Ranks() = default;

  [[nodiscard]] static const Ranks& alone() {
    static const Ranks one;
    return one;
  }

  [[nodiscard]] virtual int rank() const { return 0; }
  [[nodiscard]] virtual int size() const { return 1; }

  /// The bytes of every rank, in order.
  [[nodiscard]] virtual std::vector<std::string> gather(const std::string& bytes) const {
    return {bytes};
  }

  /// Replaces the values by their sums over the ranks, which get the same bits.
  virtual void sum(std::span<double> /*values*/) const {}

  /// `what` names what the fingerprint stands for.
  void require_same(std::uint64_t fingerprint, std::string_view what) const {
    const std::vector<std::uint64_t> all = join<std::uint64_t>({fingerprint});
    for (int other = 1; other < size(); ++other) {
      if (all[other] != all[0]) throw InvalidData("rank ", other, " and rank 0 differ in ", what);
    }
  }

  /// The items of all ranks, joined in order. They travel as their bytes.
  template <class Item>
  [[nodiscard]] std::vector<Item> join(const std::vector<Item>& own) const {
    static_assert(std::is_trivially_copyable_v<Item>);
    std::vector<Item> all;
    const auto* first = reinterpret_cast<const char*>(own.data());
    for (const std::string& bytes : gather({first, first + own.size() * sizeof(Item)})) {
      const std::size_t filled = all.size();
      all.resize(filled + bytes.size() / sizeof(Item));
      bytes.copy(reinterpret_cast<char*>(all.data() + filled), bytes.size());
    }
    return all;
  }
};

}  // namespace kmlp::detail
