#pragma once
#include <algorithm>
#include <array>
#include <cmath>
#include <kmlp/core/control.hpp>
#include <kmlp/core/types.hpp>
#include <limits>
#include <vector>

/// The one quadratic programme to which every support vector machine reduces:
///
///     minimise  c'Kc / 2 - y'c + epsilon sum |c_i|
///     subject to  lower_i <= c_i <= upper_i,  and a fixed sum of c in each group.
///
/// With the residual F = y - Kc, raising c_i gains F_i + rise_i and lowering it loses F_i + fall_i,
/// where the offsets are -epsilon or +epsilon by the side of 0, and infinite at a bound. The gap of
/// a group is its largest gain minus its smallest loss, and c is optimal when no gap is positive.
namespace kmlp::detail {

inline constexpr double unbounded = std::numeric_limits<double>::infinity();

struct Variable {
  Index row = 0;  ///< Of the kernel matrix.
  double target = 0;
  double lower = 0;
  double upper = 0;
  int group = 0;
  double value = 0;  ///< c_i: where the solver starts, and then its result.

  [[nodiscard]] double rise(double epsilon) const {
    return value >= upper ? -unbounded : value >= 0 ? -epsilon : epsilon;
  }
  [[nodiscard]] double fall(double epsilon) const {
    return value <= lower ? unbounded : value > 0 ? -epsilon : epsilon;
  }
  /// How far c_i can go before a bound, or the kink of |c_i|.
  [[nodiscard]] double ceiling(double epsilon) const {
    return value < 0 && epsilon > 0 ? 0 : upper;
  }
  [[nodiscard]] double floor(double epsilon) const { return value > 0 && epsilon > 0 ? 0 : lower; }
};

/// The nu formulations have a group for each sign; the others have one.
inline constexpr int max_groups = 2;

struct DualProblem {
  std::vector<Variable> variables{};  ///< Group by group.
  std::array<double, max_groups> sums{};
  double epsilon = 0;

  /// Kc at each variable, which a solve leaves for the next to start from. May be empty.
  std::vector<double> products{};
  double path_length = 0;  ///< Of `Residuals`, behind those products.

  /// Starts from the solution of a problem on the same rows.
  void continue_from(DualProblem&& solved) {
    if (solved.products.size() != variables.size()) return;
    for (std::size_t i = 0; i < variables.size(); ++i)
      variables[i].value = solved.variables[i].value;
    products = std::move(solved.products);
    path_length = solved.path_length;
  }

  /// Moves the values, whatever they are, to a feasible point near them.
  void make_feasible() {
    for (Variable& v : variables) v.value = std::clamp(v.value, v.lower, v.upper);
    for (int group = 0; group < max_groups; ++group) repair_sum(group);
  }

 private:
  /// First takes from values that pull the wrong way, then fills others up to their bounds. Those
  /// between their bounds go first, since moving them disturbs a warm start least.
  void repair_sum(int group) {
    double missing = sums[group];
    double size = std::abs(missing);
    for (const Variable& v : variables) {
      missing -= v.group == group ? v.value : 0;
      size += v.group == group ? std::abs(v.value) : 0;
    }
    const double negligible = 1e-14 * size;
    for (int pass = 0; pass < 3; ++pass) {
      for (Variable& v : variables) {
        if (std::abs(missing) <= negligible) return;
        const bool inside = v.value > v.lower && v.value < v.upper;
        if (v.group != group || (pass == 0 && !inside) || (pass < 2 && v.value * missing >= 0)) {
          continue;
        }
        const double limit = pass < 2 ? 0 : missing > 0 ? v.upper : v.lower;
        const bool reaches = std::abs(limit - v.value) <= std::abs(missing) + negligible;
        const double moved = reaches ? limit : v.value + missing;
        missing -= moved - v.value;
        v.value = moved;
      }
    }
  }
};

struct SolverSettings {
  double tolerance = 1e-3;
  bool shrinking = true;
  Index max_iterations = 0;  ///< 0: max(10^7, 100 x variables).
};

struct SolverResult {
  FitReport report{};
  double gap = 0;
  /// For each group, the residual that its free variables share: with one group, the intercept.
  std::array<double, max_groups> levels{};
};

/// Sums up the report of a fit that solves several problems. Its status is the worst.
inline void add_report(FitReport& total, const FitReport& part) {
  total.status = std::max(total.status, part.status);
  total.iterations += part.iterations;
  total.objective += part.objective;
}

}  // namespace kmlp::detail
