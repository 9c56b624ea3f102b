#pragma once
#include <algorithm>
#include <cstdint>
#include <kmlp/detail/stream/stream.hpp>
#include <kmlp/detail/util/random.hpp>
#include <vector>

namespace kmlp::detail {

/// Each row that counts has a random ticket in [0, 1), which depends only on its number among
/// those. The rows with the lowest tickets are a sample that is the same however the rows are cut
/// into batches or shards.
struct RowSampler {
  std::uint64_t seed = 0;

  [[nodiscard]] double ticket(Index counted) const {
    Random random{Random{seed}.next()};
    random.skip(counted);
    return random.uniform();
  }

  /// The positions of the `count` lowest tickets, in rising order.
  [[nodiscard]] static std::vector<Index> winners(const std::vector<double>& tickets, Index count);
};

/// The winners of a `RowSampler` among the rows of a stream, in their order.
struct StreamSample {
  StreamSummary summary{};  ///< Of the whole stream.
  Dataset data{};
  std::vector<double> tickets{};
  std::vector<Index> rows{};
};

/// Takes one pass.
[[nodiscard]] StreamSample sample_of(Stream& stream, RowSampler sampler, Index count);

}  // namespace kmlp::detail

#ifndef KMLP_COMPILED
#include <kmlp/detail/stream/sampling.ipp>
#endif
