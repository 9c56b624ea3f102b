#pragma once
#include <algorithm>
#include <array>
#include <cmath>
#include <kmlp/core/types.hpp>
#include <utility>
#include <vector>

/// The one quadratic programme to which every support vector machine reduces:
///
///     minimise    f(c) = c'Kc / 2 - y'c + epsilon sum |c_t|
///     subject to  lower_t <= c_t <= upper_t,  and a fixed sum of c in each group.
///
/// The notation is that of Chang and Lin, "LIBSVM: a library for support vector machines", and of
/// Fan, Chen and Lin (2005), with one change: the variables are the signed coefficients of the
/// decision function. That is c_t = y_t alpha_t in classification, and the difference of a row's
/// two alphas in regression, which halves the number of variables. The residual
///
///     F_t = y_t - (Kc)_t
///
/// is then the papers' -y_t grad f(alpha)_t, apart from epsilon. Within each group,
///
///     I_up  = {t : c_t < upper_t}        the variables that can rise,
///     I_low = {t : c_t > lower_t}        the variables that can fall,
///     up_t  = F_t + up_offset_t          how fast f falls as c_t rises,
///     low_t = F_t + low_offset_t         how fast f rises as c_t falls,
///     m = max of up_t over I_up,         M = min of low_t over I_low.
///
/// The offsets are the derivative of -epsilon |c_t| on either side of c_t, so in classification
/// up_t = low_t = F_t. Raising c_i and lowering c_j by the same amount keeps the sum, and lowers f
/// if up_i > low_j: (i, j) is then a violating pair. So c is optimal when m <= M, the violation is
/// m - M, and at the optimum the bias b is any number with m <= b <= M.
namespace kmlp::detail {

/// Stands for infinity, which -ffast-math does not keep. Adding a residual to it changes nothing.
inline constexpr double unbounded = 1e300;

/// A variable that comes within this relative distance of a bound is put on it. Otherwise rounding
/// would leave it free, and it would count towards the bias. This is 64 units in the last place.
inline constexpr double bound_tolerance = 0x1p-46;

struct Variable {
  Index row = 0;      ///< Of the kernel matrix.
  double target = 0;  ///< y_t
  double lower = 0;
  double upper = 0;
  int group = 0;
  double value = 0;  ///< c_t: where the solver starts, and then its result.

  /// up_t - F_t. It is -infinity outside I_up, so that a maximum needs no test of membership.
  [[nodiscard]] double up_offset(double epsilon) const {
    if (value >= upper) return -unbounded;
    return value >= 0 ? -epsilon : epsilon;
  }

  /// low_t - F_t. It is +infinity outside I_low.
  [[nodiscard]] double low_offset(double epsilon) const {
    if (value <= lower) return unbounded;
    return value > 0 ? -epsilon : epsilon;
  }

  /// Where a step up must stop: at the bound, or at 0 where the slope of epsilon |c_t| changes.
  [[nodiscard]] double limit_above(double epsilon) const {
    return value < 0 && epsilon > 0 ? 0 : upper;
  }

  /// Where a step down must stop.
  [[nodiscard]] double limit_below(double epsilon) const {
    return value > 0 && epsilon > 0 ? 0 : lower;
  }
};

/// The nu formulations have two equality constraints, and so a group for each sign, as in LIBSVM's
/// Solver_NU. The others have one group.
inline constexpr int max_groups = 2;

struct DualProblem {
  std::vector<Variable> variables{};      ///< Group by group.
  std::array<double, max_groups> sums{};  ///< What c must sum to in each group.
  double epsilon = 0;

  /// Kc at each variable, which a solve leaves for the next to start from. May be empty.
  std::vector<double> products{};
  double path_length = 0;  ///< `Residuals::path_length` of those products.
  /// If they were computed in a lower precision than the model's, an estimate of their error.
  double error_of_products = 0;

  /// A warm start from the solution of a problem on the same rows.
  void continue_from(DualProblem&& solved) {
    if (solved.products.size() != variables.size()) return;
    for (std::size_t t = 0; t < variables.size(); ++t)
      variables[t].value = solved.variables[t].value;
    products = std::move(solved.products);
    path_length = solved.path_length;
    error_of_products = solved.error_of_products;
  }

  /// Moves the values, whatever they are, to a feasible point near them.
  void make_feasible() {
    for (Variable& v : variables) v.value = std::clamp(v.value, v.lower, v.upper);
    for (int group = 0; group < max_groups; ++group) repair_sum(group);
  }

 private:
  /// The ways to make up a sum, in the order in which they least disturb a warm start. The first
  /// two move values of the wrong sign towards 0.
  enum class Repair { shrink_free, shrink_any, fill_to_bound };

  void repair_sum(int group) {
    constexpr double rounding_of_sum = 1e-14;  // Relative to the sum of the magnitudes.
    double missing = sums[group];
    double magnitude = std::abs(missing);
    for (const Variable& v : variables) {
      if (v.group != group) continue;
      missing -= v.value;
      magnitude += std::abs(v.value);
    }
    const double negligible = rounding_of_sum * magnitude;
    for (const Repair repair : {Repair::shrink_free, Repair::shrink_any, Repair::fill_to_bound}) {
      for (Variable& v : variables) {
        if (std::abs(missing) <= negligible) return;
        if (v.group != group) continue;
        const double limit = limit_in(repair, v, missing);
        const bool reaches_limit = std::abs(limit - v.value) <= std::abs(missing) + negligible;
        const double moved = reaches_limit ? limit : v.value + missing;
        missing -= moved - v.value;
        v.value = moved;
      }
    }
  }

  /// How far `repair` may move `v` to make up what is `missing`.
  static double limit_in(Repair repair, const Variable& v, double missing) {
    if (repair == Repair::fill_to_bound) return missing > 0 ? v.upper : v.lower;
    const bool is_free = v.value > v.lower && v.value < v.upper;
    const bool has_wrong_sign = v.value * missing < 0;
    return has_wrong_sign && (is_free || repair == Repair::shrink_any) ? 0 : v.value;
  }
};

}  // namespace kmlp::detail
