#pragma once
#include <kmlp/core/error.hpp>
#include <kmlp/core/types.hpp>
#include <string>

/// What the readers refuse to go beyond. docs/data-files.md lists these too.
namespace kmlp::detail {

inline constexpr std::size_t max_line_bytes = 100'000'000;
inline constexpr Index max_columns = 1'000'000;
inline constexpr Index max_categories = 10'000;  ///< In one column, the target included.
inline constexpr Index max_feature_index = 1'000'000'000;
inline constexpr Index max_dense_features = 10'000'000;

/// For a LIBSVM file whose rows are to be held dense.
inline void check_dense_width(Index width, int first_index, const std::string& source) {
  const Index last_index = width - 1 + first_index;
  if (last_index <= max_dense_features) return;
  throw FileError(source, " has the feature index ", last_index, ", above the limit of ",
                  max_dense_features, " for dense data");
}

}  // namespace kmlp::detail
