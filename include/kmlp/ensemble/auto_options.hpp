#pragma once
#include <cstdint>
#include <kmlp/core/error.hpp>

namespace kmlp {

/// Of `AutoRegressor` and `AutoClassifier`. None of them needs tuning.
struct AutoOptions {
  int networks = 4;        ///< So many Kernel MLPs are averaged. More cost time, and gain little.
  std::uint64_t seed = 0;  ///< Of the random choices.
  int threads = 0;         ///< 0 means all cores.

  /// Throws `InvalidParameter` for a value out of range.
  void validate() const {
    require_at_least("networks", networks, 0);
    require_at_least("threads", threads, 0);
  }

  /// Lists the members by name, for files and searches.
  static void fields(auto& self, auto&& visit) {
    visit("networks", self.networks);
    visit("seed", self.seed);
    visit("threads", self.threads);
  }
};

}  // namespace kmlp
