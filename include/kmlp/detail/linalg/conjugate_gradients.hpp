#pragma once
#include <algorithm>
#include <cmath>
#include <kmlp/core/control.hpp>
#include <kmlp/core/types.hpp>
#include <kmlp/detail/util/finite.hpp>
#include <kmlp/detail/util/function_ref.hpp>
#include <optional>
#include <vector>

namespace kmlp::detail {

/// Preconditioned conjugate gradients (Hestenes and Stiefel, 1952). It solves A x = b for a
/// symmetric positive semi-definite A, with a preconditioner M that resembles A. Several systems
/// share each product with A. Each has one row in these matrices:
///
///     x   the solution             r = b - A x   the residual
///     p   the search direction     z = M^-1 r    the preconditioned residual
template <class T>
struct ConjugateGradients {
  using Vectors = RowMatrix<T>;
  /// Writes A p for each row p, or returns a reason to stop.
  using Multiply = FunctionRef<std::optional<FitStatus>(const Vectors& p, Vectors& a_p)>;
  /// Returns M^-1 r for each row r.
  using Precondition = FunctionRef<Vectors(const Vectors& r)>;
  /// Is told the steps so far, and an estimate of the share that is done.
  using Observe = FunctionRef<void(Index steps, double done)>;

  struct Result {
    Vectors solutions;
    Vectors residuals;
    FitStatus status = FitStatus::iteration_limit;
    Index steps = 0;
  };

  /// Starts at x = 0, and goes on until r'z <= `goals[i]` in each system i. The status is
  /// `precision_limit` if A is not positive along a search direction.
  [[nodiscard]] static Result solve(Multiply multiply, Precondition precondition, const Vectors& b,
                                    const std::vector<T>& goals, Index max_steps, Observe observe) {
    Vectors x = Vectors::Zero(b.rows(), b.cols());
    Vectors r = b;
    Vectors p = x;
    Vectors a_p = x;
    // r'z of each system. It is 0 once the system is solved, which then takes no more steps.
    std::vector<T> rho(goals.size(), 1);
    Convergence convergence;

    for (Index step = 0;; ++step) {
      const auto result = [&](FitStatus status) { return Result{x, r, status, step}; };
      const Vectors z = precondition(r);
      T excess = 0;  // log(r'z / goal), of the system that is furthest from its goal
      for (Index i = 0; i < b.rows(); ++i) {
        const T new_rho = r.row(i).dot(z.row(i));
        if (!is_finite(new_rho)) throw NumericalError("a residual overflowed; scale the data");
        // beta = r'z / (r'z of the step before),  p = z + beta p
        if (rho[i] > 0) p.row(i) = z.row(i) + new_rho / rho[i] * p.row(i);
        rho[i] = 0;
        if (new_rho <= goals[i]) continue;
        rho[i] = new_rho;
        excess = std::max(excess, std::log(new_rho / goals[i]));
      }
      observe(step, convergence.share_done(excess));
      if (excess == 0) return result(FitStatus::converged);
      if (step == max_steps) return result(FitStatus::iteration_limit);

      if (const std::optional<FitStatus> stop = multiply(p, a_p)) return result(*stop);
      if (!advance(rho, p, a_p, x, r)) return result(FitStatus::precision_limit);
    }
  }

 private:
  /// Moves each unsolved system to the minimum along its direction. False if there is none.
  static bool advance(const std::vector<T>& rho, const Vectors& p, const Vectors& a_p, Vectors& x,
                      Vectors& r) {
    for (Index i = 0; i < x.rows(); ++i) {
      if (rho[i] == 0) continue;
      // alpha = r'z / p'A p,  x += alpha p,  r -= alpha A p
      const T curvature = p.row(i).dot(a_p.row(i));
      if (!is_greater(curvature, 0)) return false;
      const T alpha = rho[i] / curvature;
      x.row(i) += alpha * p.row(i);
      r.row(i) -= alpha * a_p.row(i);
    }
    return true;
  }

  /// The residual falls about geometrically, so its logarithm measures the progress.
  struct Convergence {
    T largest_excess = 0;
    T done = 0;

    T share_done(T excess) {
      largest_excess = std::max(largest_excess, excess);
      done = std::max(done, excess > 0 ? 1 - excess / largest_excess : 1);
      return done;
    }
  };
};

}  // namespace kmlp::detail
