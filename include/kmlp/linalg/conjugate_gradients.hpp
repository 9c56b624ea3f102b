#pragma once
#include <cmath>
#include <functional>
#include <kmlp/core/control.hpp>
#include <kmlp/core/types.hpp>
#include <optional>
#include <vector>

namespace kmlp::detail {

/// Solves A x = b for a symmetric positive semi-definite A, and for several b at once, by
/// preconditioned conjugate gradients. Vectors are the rows of matrices.
struct ConjugateGradients {
  using Vectors = RowMatrix<double>;

  /// Writes A v for each v, or answers with the reason to stop.
  std::function<std::optional<FitStatus>(const Vectors& vectors, Vectors& products)> multiply;
  /// P^-1 r for each r, where P resembles A.
  std::function<Vectors(const Vectors&)> precondition;
  /// Told the steps so far, and the share done.
  std::function<void(Index, double)> observe;
  Index max_steps = 0;

  struct Result {
    Vectors solutions;
    Vectors residuals;  ///< b - A x
    FitStatus status = FitStatus::iteration_limit;
    Index steps = 0;
  };

  /// From x = 0, until r' P^-1 r <= `goals[i]` for each b_i. It reports `precision_limit` where A
  /// is not positive along a direction of search.
  [[nodiscard]] Result solve(const Vectors& b, const std::vector<double>& goals) const {
    Result result{Vectors::Zero(b.rows(), b.cols()), b};
    Vectors directions = result.solutions;
    Vectors products = directions;
    std::vector<double> sizes(goals.size(), 1);
    double first_excess = 0;
    double done = 0;
    for (;; ++result.steps) {
      const Vectors z = precondition(result.residuals);
      double excess = 0;  // of the worst system, in logarithms
      for (Index i = 0; i < b.rows(); ++i) {
        const double size = result.residuals.row(i).dot(z.row(i));
        if (!std::isfinite(size)) throw NumericalError("a residual overflowed; scale the data");
        if (size > goals[i]) excess = std::max(excess, std::log(size / goals[i]));
        if (sizes[i] > 0) directions.row(i) = z.row(i) + size / sizes[i] * directions.row(i);
        sizes[i] = size > goals[i] ? size : 0;  // a solved system rests
      }
      first_excess = std::max(first_excess, excess);
      observe(result.steps, done = std::max(done, excess > 0 ? 1 - excess / first_excess : 1));
      std::optional<FitStatus> end;
      if (excess == 0) end = FitStatus::converged;
      if (!end && result.steps == max_steps) end = FitStatus::iteration_limit;
      if (!end) end = multiply(directions, products);
      if (!end) end = step(sizes, directions, products, result);
      if (end) return result.status = *end, result;
    }
  }

 private:
  static std::optional<FitStatus> step(const std::vector<double>& sizes, const Vectors& directions,
                                       const Vectors& products, Result& result) {
    for (Index i = 0; i < directions.rows(); ++i) {
      if (sizes[i] == 0) continue;
      const double curvature = directions.row(i).dot(products.row(i));
      if (!(curvature > 0)) return FitStatus::precision_limit;
      result.solutions.row(i) += sizes[i] / curvature * directions.row(i);
      result.residuals.row(i) -= sizes[i] / curvature * products.row(i);
    }
    return std::nullopt;
  }
};

}  // namespace kmlp::detail
