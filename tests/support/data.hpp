#pragma once
#include <kmlp/detail/util/random.hpp>
#include <kmlp/io/csv.hpp>
#include <string>

#include "support/catch.hpp"

namespace kmlp::test {

inline std::string hard_case(const std::string& name) {
  return KMLP_SOURCE_DIR "/tests/data/hard-cases/" + name;
}

inline Dataset example_data(const std::string& name) {
  return read_csv(KMLP_SOURCE_DIR "/examples/data/" + name + ".csv");
}

/// Evenly distributed in [-1, 1].
inline Matrix random_matrix(Index rows, Index cols, std::uint64_t seed) {
  detail::Random random{seed};
  Matrix matrix(rows, cols);
  for (Index i = 0; i < matrix.size(); ++i) matrix.data()[i] = random.uniform(-1, 1);
  return matrix;
}

/// A smooth function of the first two of `features` features.
inline Dataset smooth_problem(Index rows, Index features = 3, std::uint64_t seed = 1) {
  Dataset data{.features = random_matrix(rows, features, seed), .targets = Vector(rows)};
  for (Index row = 0; row < rows; ++row) {
    data.targets[row] = std::sin(2 * data.features(row, 0)) + 0.5 * data.features(row, 1);
  }
  return data;
}

/// That function cut into the classes 7, -2 and 3.
inline Dataset three_class_problem(Index rows, Index features = 3, std::uint64_t seed = 1) {
  Dataset data = smooth_problem(rows, features, seed);
  for (double& target : data.targets) target = target < -0.5 ? 7 : target < 0.5 ? -2 : 3;
  return data;
}

}  // namespace kmlp::test
