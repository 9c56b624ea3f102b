#pragma once
#include <cmath>
#include <kmlp/core/random.hpp>
#include <kmlp/core/types.hpp>
#include <kmlp/kernels/setting.hpp>

/// Where training starts.
namespace kmlp::detail {

/// Rows of length 1, in evenly distributed directions.
template <class Scalar>
[[nodiscard]] RowMatrix<Scalar> random_unit_rows(Index rows, Index cols, Random& random) {
  RowMatrix<Scalar> weights(rows, cols);
  std::vector<double> direction(static_cast<std::size_t>(cols));
  Scalar* out = weights.data();
  for (Index row = 0; row < rows; ++row) {
    double squared_length = 0;
    for (double& value : direction) {
      value = random.normal();
      squared_length += value * value;
    }
    for (const double value : direction) {
      *out++ = static_cast<Scalar>(value / std::sqrt(squared_length));
    }
  }
  return weights;
}

/// The scale of a kernel between a random unit vector and inputs of that mean squared length.
[[nodiscard]] inline DataScale scale_against_unit_weights(double squared_length, Index size) {
  return {.variance = (squared_length + 1) / 2,
          .dot_product = std::sqrt(squared_length / static_cast<double>(size))};
}

}  // namespace kmlp::detail
