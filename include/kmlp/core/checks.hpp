#pragma once
#include <algorithm>
#include <cmath>
#include <kmlp/core/error.hpp>
#include <kmlp/core/feature_view.hpp>
#include <kmlp/core/views.hpp>
#include <limits>
#include <span>
#include <string_view>
#include <vector>

/// The checks that every model makes of its arguments.
namespace kmlp::detail {

template <class Scalar>
[[nodiscard]] bool all_finite(const Scalar* values, Index size) {
  int bad = 0;  // no early exit, so that the loop vectorises
  for (Index i = 0; i < size; ++i) {
    bad |= static_cast<int>(!(std::abs(values[i]) <= std::numeric_limits<Scalar>::max()));
  }
  return bad == 0;
}

template <class Matrix>
[[nodiscard]] bool all_finite(const Matrix& matrix) {
  return all_finite(matrix.data(), static_cast<Index>(matrix.size()));
}

/// Whether there are values, all finite and above 0.
[[nodiscard]] inline bool all_positive(const std::vector<double>& values) {
  return !values.empty() && all_finite(values.data(), std::ssize(values)) &&
         *std::min_element(values.begin(), values.end()) > 0;
}

template <class Scalar>
[[noreturn]] void throw_not_finite(std::string_view what, Scalar value, Index row, Index col) {
  const char* infinite =
      std::same_as<Scalar, float> ? "infinity (or a number too large for float)" : "infinity";
  throw InvalidData(what, " holds ", std::isnan(value) ? "NaN" : infinite, " at row ", row,
                    ", column ", col, " (counted from 0); remove or replace it");
}

template <class Scalar>
void check_finite(std::string_view what, const MatrixView<Scalar>& values) {
  if (all_finite(values)) return;
  Index at = 0;
  while (std::isfinite(values.data()[at])) ++at;
  throw_not_finite(what, values.data()[at], at / values.cols(), at % values.cols());
}

template <class Scalar>
void check_finite(std::string_view what, const FeatureView<Scalar>& values) {
  if (!values.is_sparse()) return check_finite(what, values.dense());
  for (Index row = 0; row < values.rows(); ++row) {
    for (const auto [column, value] : values.sparse()[row]) {
      if (!std::isfinite(value)) throw_not_finite(what, value, row, column);
    }
  }
}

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
void check_targets(const MatrixView<Scalar>& targets, Index rows) {
  if (targets.rows() != rows) {
    throw InvalidData("X has ", rows, " rows, but y has ", targets.rows(),
                      "; each sample needs its target");
  }
  if (targets.cols() == 0) throw InvalidData("y has no columns");
  check_finite("y", targets);
}

template <class Scalar>
void check_square(const MatrixView<Scalar>& kernel_matrix) {
  if (kernel_matrix.rows() != kernel_matrix.cols()) {
    throw InvalidData("a precomputed kernel matrix for training must be square, but is ",
                      kernel_matrix.rows(), " x ", kernel_matrix.cols());
  }
}

void check_queries(const auto& samples, Index features) {
  if (samples.cols() != features) {
    throw InvalidData("X has ", samples.cols(), " columns, but the model was fitted on ", features,
                      samples.cols() == 1 ? "; for a single sample, call predict_one" : "");
  }
  check_finite("X", samples);
}

template <class Scalar>
void check_vector(std::string_view what, const VectorView<Scalar>& values, Index size) {
  if (values.size() != size) {
    throw InvalidData(what, " has ", values.size(), " values, but the model was fitted on ", size);
  }
  check_finite(what, values);
}

inline void check_room(Index room, Index outputs) {
  if (room != outputs)
    throw InvalidData("the model has ", outputs,
                      " outputs; call predict_one(x, outputs) with a span of that size");
}

/// Finite input can still overflow, and a NaN must not pass for a prediction.
template <class Scalar>
void check_predictions(const Scalar* values, Index size) {
  if (!all_finite(values, size)) {
    throw NumericalError("a prediction overflowed; the input lies far outside the training data");
  }
}

}  // namespace kmlp::detail
