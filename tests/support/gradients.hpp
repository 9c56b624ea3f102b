#pragma once
#include <kmlp/core/model.hpp>
#include <kmlp/detail/util/function_ref.hpp>

#include "support/catch.hpp"

namespace kmlp::test {

/// Central differences of `outputs`, which maps rows to rows: a row for each output.
inline Matrix differences_at(const Matrix& x, detail::FunctionRef<Matrix(const Matrix&)> outputs,
                             double step) {
  Matrix gradient(outputs(x).cols(), x.cols());
  for (Index k = 0; k < x.cols(); ++k) {
    Matrix moved = x.replicate(2, 1);
    moved(0, k) += step;
    moved(1, k) -= step;
    const Matrix values = outputs(moved);
    for (Index o = 0; o < gradient.rows(); ++o)
      gradient(o, k) = (values(0, o) - values(1, o)) / (2 * step);
  }
  return gradient;
}

/// Compares `input_gradient` at the one row `x` with differences. A model in float needs a longer
/// step, and agrees less closely.
template <class M>
void check_input_gradient(const M& model, const Matrix& x, double step = 1e-5,
                          double tolerance = 1e-5) {
  const auto outputs = [&](const Matrix& rows) -> Matrix {
    if constexpr (requires { model.decision_function(rows); }) {
      return MatrixView<double>(model.decision_function(rows)).matrix();
    } else if constexpr (requires { model.predict(rows); }) {
      return MatrixView<double>(model.predict(rows)).matrix();
    } else {
      return model.transform(rows);
    }
  };
  const Matrix expected = differences_at(x, outputs, step);
  REQUIRE(expected.norm() > 0);
  CHECK(distance(MatrixView<double>(model.input_gradient(x)).matrix(), expected) <
        tolerance * expected.norm());
}

}  // namespace kmlp::test
