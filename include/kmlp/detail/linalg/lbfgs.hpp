#pragma once
#include <kmlp/core/control.hpp>
#include <kmlp/core/types.hpp>
#include <kmlp/detail/util/finite.hpp>
#include <kmlp/detail/util/function_ref.hpp>
#include <optional>
#include <vector>

namespace kmlp::detail {

struct LbfgsOptions {
  double tolerance = 1e-5;  ///< It has converged when no element of the gradient is larger.
  Index max_iterations = 200;
  double longest_step = 1;    ///< No element of x changes by more in one step.
  double least_decrease = 0;  ///< It has also converged when a step lowers f by less.
};

/// Minimises a smooth function f by the limited-memory BFGS method (Liu and Nocedal, 1989). The
/// letters are the usual ones: g is the gradient, p the search direction, alpha the step length,
/// and H the approximation of the inverse Hessian. `T` is always `double`; see `dense.hpp`.
template <class T>
class Lbfgs {
 public:
  using Vector = ColumnVector<T>;

  /// x, f(x) and g(x). Where f is not defined, the value is infinite or NaN.
  struct Point {
    Vector x{};
    T value = huge<T>;
    Vector gradient{};
  };

  struct Result {
    Point point{};  ///< The lowest one so far.
    FitStatus status = FitStatus::iteration_limit;
    Index iterations = 0;
  };

  /// Fills in the value and the gradient at `point.x`.
  using Function = FunctionRef<void(Point& point)>;
  /// Is called before each step, and may return a reason to stop.
  using Observe = FunctionRef<std::optional<FitStatus>(const Result&)>;

  /// The status is `precision_limit` if f is not defined at `start`, or if no step lowers it.
  [[nodiscard]] static Result minimize(Function f, const Vector& start, const LbfgsOptions& options,
                                       Observe observe);
  [[nodiscard]] static Result minimize(Function f, const Vector& start,
                                       const LbfgsOptions& options);

 private:
  /// What one step has shown of the curvature.
  struct Correction {
    Vector s;  ///< x_{k+1} - x_k
    Vector y;  ///< g_{k+1} - g_k
  };
  using History = std::vector<Correction>;  ///< The newest first.

  [[nodiscard]] static Point evaluate(Function f, Vector x);
  [[nodiscard]] static Vector two_loop_recursion(const History& history, const Vector& g);
  [[nodiscard]] static std::optional<Point> line_search(Function f, const Point& from,
                                                        const Vector& p, T longest_step);
  static void remember(History& history, Correction correction);
};

}  // namespace kmlp::detail

#ifndef KMLP_COMPILED
#include <kmlp/detail/linalg/lbfgs.ipp>
#endif
