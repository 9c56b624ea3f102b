#pragma once
#include <algorithm>
#include <kmlp/detail/util/checks.hpp>
#include <kmlp/detail/util/finite.hpp>

namespace kmlp::detail {

KMLP_INLINE bool all_positive(const std::vector<double>& values) {
  return !values.empty() && all_finite(values.data(), std::ssize(values)) &&
         *std::min_element(values.begin(), values.end()) > 0;
}

template <class Scalar>
[[noreturn]] void throw_not_finite(std::string_view what, Scalar value, Index row, Index col) {
  const char* infinite =
      std::same_as<Scalar, float> ? "infinity (or a number too large for float)" : "infinity";
  throw InvalidData(what, " holds ", is_nan(value) ? "NaN" : infinite, " at row ", row, ", column ",
                    col, " (counted from 0); remove or replace it");
}

template <class Scalar>
void check_finite(std::string_view what, const MatrixView<Scalar>& values) {
  if (all_finite(values)) return;
  Index at = 0;
  while (is_finite(values.data()[at])) ++at;
  throw_not_finite(what, values.data()[at], at / values.cols(), at % values.cols());
}

template <class Scalar>
void check_finite(std::string_view what, const FeatureView<Scalar>& values) {
  if (!values.is_sparse()) return check_finite(what, values.dense());
  for (Index row = 0; row < values.rows(); ++row) {
    for (const auto [column, value] : values.sparse()[row]) {
      if (!is_finite(value)) throw_not_finite(what, value, row, column);
    }
  }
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

KMLP_INLINE void require_share(std::string_view name, double value) {
  if (!is_greater(value, 0.0) || !is_greater(1.0, value))
    throw InvalidParameter(name, " must lie between 0 and 1, as 0.9 does, but is ", value);
}

KMLP_INLINE void check_row(Index row, Index rows) {
  if (row < 0 || row >= rows)
    throw InvalidData("row ", row, " was asked for, but there are ", rows, " rows");
}

KMLP_INLINE void throw_wrong_room(Index room, Index outputs) {
  if (room == 1) {
    throw InvalidData("the model has ", outputs,
                      " outputs; call predict_one(x, outputs) with a span of that size");
  }
  throw InvalidData("the model has ", outputs, " outputs, but the span has room for ", room);
}

KMLP_INLINE void check_gradient_room(Index room, Index outputs, Index features) {
  if (room == outputs * features) return;
  throw InvalidData("the gradient has ", outputs, " x ", features,
                    " values, but the span has room for ", room);
}

}  // namespace kmlp::detail
