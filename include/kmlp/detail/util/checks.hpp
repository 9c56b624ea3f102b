#pragma once
#include <algorithm>
#include <cmath>
#include <kmlp/core/error.hpp>
#include <kmlp/core/feature_view.hpp>
#include <kmlp/core/views.hpp>
#include <kmlp/detail/util/finite.hpp>
#include <limits>
#include <span>
#include <string_view>
#include <vector>

/// The checks that every model makes of its arguments.
namespace kmlp::detail {

template <class Scalar>
[[nodiscard]] bool all_finite(const Scalar* values, Index size) {
  int bad = 0;  // no early exit, so that the loop vectorises
  for (Index i = 0; i < size; ++i) bad |= static_cast<int>(!is_finite(values[i]));
  return bad == 0;
}

template <class Matrix>
[[nodiscard]] bool all_finite(const Matrix& matrix) {
  return all_finite(matrix.data(), static_cast<Index>(matrix.size()));
}

/// Whether there are values, all finite and above 0.
[[nodiscard]] bool all_positive(const std::vector<double>& values);

/// Throws `InvalidData`, naming `what` and the place of the first NaN or infinity.
template <class Scalar>
void check_finite(std::string_view what, const MatrixView<Scalar>& values);

template <class Scalar>
void check_finite(std::string_view what, const FeatureView<Scalar>& values);

/// For a `MatrixView` or a `FeatureView`.
void check_training_samples(const auto& samples) {
  if (samples.rows() == 0) throw InvalidData("X has no rows; training needs at least one sample");
  if (samples.cols() == 0) throw InvalidData("X has no columns; training needs a feature");
  check_finite("X", samples);
}

template <class Sample>
void check_training_samples(const SampleView<Sample>& samples) {
  if (samples.rows() == 0) throw InvalidData("X has no rows; training needs at least one sample");
}

template <class Scalar>
void check_targets(const MatrixView<Scalar>& targets, Index rows);

template <class Scalar>
void check_square(const MatrixView<Scalar>& kernel_matrix);

void check_queries(const auto& samples, Index features) {
  if (samples.cols() != features) {
    throw InvalidData("X has ", samples.cols(), " columns, but the model was fitted on ", features,
                      samples.cols() == 1
                          ? "; for a single sample, call predict_one or pass a matrix of one row"
                          : "");
  }
  check_finite("X", samples);
}

template <class Scalar>
void check_vector(std::string_view what, const VectorView<Scalar>& values, Index size) {
  if (values.size() != size) {
    throw InvalidData(what, " has ", values.size(), " values, but the model was fitted on ", size);
  }
  if (!all_finite(values)) check_finite(what, values);
}

/// Throws `InvalidParameter` unless 0 < value < 1.
void require_share(std::string_view name, double value);

void check_row(Index row, Index rows);

[[noreturn]] void throw_wrong_room(Index room, Index outputs);

/// Throws `InvalidData` unless a span for the outputs of one sample has their number.
inline void check_room(Index room, Index outputs) {
  if (room != outputs) throw_wrong_room(room, outputs);
}

/// The same for their gradients.
void check_gradient_room(Index room, Index outputs, Index features);

/// Finite input can still overflow, and a NaN must not pass for a prediction.
template <class Scalar>
void check_predictions(const Scalar* values, Index size) {
  if (!all_finite(values, size)) {
    throw NumericalError("a prediction overflowed; the input lies far outside the training data");
  }
}

}  // namespace kmlp::detail

#ifndef KMLP_COMPILED
#include <kmlp/detail/util/checks.ipp>
#endif
