#pragma once
#include <cstdint>
#include <kmlp/core/batch_source.hpp>

namespace kmlp {

/// `count` random rows of positive weight, or all if there are fewer, in their order. It takes one
/// pass.
[[nodiscard]] Dataset sample_rows(const BatchSource& source, Index count, std::uint64_t seed = 0);

}  // namespace kmlp

#ifndef KMLP_COMPILED
#include <kmlp/io/sample_rows.ipp>
#endif
