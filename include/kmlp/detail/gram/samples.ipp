#pragma once
#include <algorithm>
#include <cmath>
#include <kmlp/detail/gram/samples.hpp>
#include <kmlp/detail/util/checks.hpp>

namespace kmlp::detail {

template <class Scalar>
void check_symmetric(const MatrixView<Scalar>& matrix) {
  constexpr auto relative_tolerance = Scalar(1e-4);  // It admits a matrix that was saved as text.
  Scalar largest = 0;
  for (const Scalar value : std::span(matrix.data(), matrix.size()))
    largest = std::max(largest, std::abs(value));
  for (Index i = 0; i < matrix.rows(); ++i) {
    for (Index j = 0; j < i; ++j) {
      if (std::abs(matrix(i, j) - matrix(j, i)) <= relative_tolerance * largest) continue;
      throw InvalidData("a precomputed kernel matrix must be symmetric, but (", i, ", ", j, ") is ",
                        matrix(i, j), " and (", j, ", ", i, ") is ", matrix(j, i));
    }
  }
}

template <class Scalar>
void AnySamples<Scalar>::check_for_training(SampleKind kind) const {
  if (rows_ == 0) throw InvalidData("X has no rows; training needs at least one sample");
  if (kind == SampleKind::objects) return;
  check_training_samples(numbers());
  if (kind == SampleKind::features) return;
  check_square(numbers().dense());
  check_symmetric(numbers().dense());
}

}  // namespace kmlp::detail
