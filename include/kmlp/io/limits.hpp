#pragma once
#include <kmlp/core/types.hpp>

/// What the readers refuse to go beyond. docs/data-files.md lists these too.
namespace kmlp::detail {

inline constexpr std::size_t max_line_bytes = 100'000'000;
inline constexpr Index max_columns = 1'000'000;
inline constexpr Index max_categories = 10'000;  ///< In one column, the target included.
inline constexpr Index max_feature_index = 1'000'000'000;
inline constexpr Index max_dense_features = 10'000'000;

}  // namespace kmlp::detail
