#pragma once
#include <algorithm>
#include <array>
#include <kmlp/detail/gram/source.hpp>
#include <kmlp/detail/util/function_ref.hpp>
#include <kmlp/detail/util/random.hpp>
#include <kmlp/svm/detail/problem.hpp>
#include <vector>

namespace kmlp::detail {

/// Brings a `DualProblem` with the linear kernel near its optimum by dual coordinate descent, the
/// method of LIBLINEAR (Hsieh et al., 2008). It keeps w = sum_t c_t x_t, so a step costs one
/// sample. problem.hpp has the notation.
///
/// That method moves one variable at a time, and so cannot keep a sum. Each group's constraint is
/// held by an augmented Lagrangian instead: with the excess e = (sum of c) - (the sum required),
/// the steps minimise f(c) + b e + rho e^2 / 2, and the multiplier b tends to the bias. The result
/// is not quite feasible, and serves as a start for the exact solver.
template <class Scalar>
class DualCoordinateDescent {
 public:
  DualCoordinateDescent(const GramSource<Scalar>& gram, DualProblem& problem)
      : samples_(*gram.factor()), problem_(problem), w_(samples_.origin()) {
    for (int group = 0; group < max_groups; ++group) excess_[group] = -problem.sums[group];
    for (const Variable& v : problem.variables) {
      if (v.value != 0) samples_.add(v.row, v.value, w_);
      excess_[v.group] += v.value;
      diagonal_.push_back(gram.diagonal(v.row));
      rho_ += diagonal_.back();
    }
    rho_ *= relative_penalty / static_cast<double>(diagonal_.size());
  }

  /// Ends well within the tolerance, when it has become slow, or when `goes_on()` says no.
  void run(double tolerance, FunctionRef<bool()> goes_on) {
    const Index count = std::ssize(diagonal_);
    std::vector<Index> active = first_indices(count);
    double violation = unbounded;
    double violation_at_halving = unbounded;
    double passes_since_halving = 0;
    Random random;
    while (rho_ > 0 && passes_since_halving < patience && goes_on()) {
      const bool all_active = std::ssize(active) == count;
      passes_since_halving +=
          std::max(least_pass, static_cast<double>(active.size()) / static_cast<double>(count));
      random.shuffle(active);
      violation = sweep(active, violation);
      if (violation < violation_at_halving / 2) {
        violation_at_halving = violation;
        passes_since_halving = 0;
      }
      if (violation > tolerance * share_of_tolerance) continue;
      if (all_active) return;
      active = first_indices(count);
    }
  }

 private:
  static constexpr double relative_penalty = 0.1;  ///< rho, as a share of the mean K_tt.
  /// It gives up if the violation has not halved in this many passes over all variables.
  static constexpr double patience = 20;
  static constexpr double least_pass = 0.02;  ///< What a sweep over few variables counts as.
  /// A violation here is measured from b, so m - M can be twice as large. Half of that is a
  /// reserve.
  static constexpr double share_of_tolerance = 0.25;
  /// How many steps ahead a variable, and then its sample, is fetched from memory.
  static constexpr std::size_t variable_lookahead = 4;
  static constexpr std::size_t sample_lookahead = 2;

  /// One step for each active variable. Returns the largest violation.
  double sweep(std::vector<Index>& active, double last_violation) {
    const double epsilon = problem_.epsilon;
    double largest = 0;
    std::size_t kept = 0;
    for (std::size_t k = 0; k < active.size(); ++k) {
      if (k + variable_lookahead < active.size())
        prefetch(&problem_.variables[active[k + variable_lookahead]]);
      if (k + sample_lookahead < active.size())
        samples_.prefetch_row(problem_.variables[active[k + sample_lookahead]].row);
      const Index t = active[k];
      Variable& v = problem_.variables[t];

      // 1. The negative gradient: F_t = y_t - w.x_t - b - rho e
      const double residual =
          v.target - samples_.dot(v.row, w_) - biases_[v.group] - rho_ * excess_[v.group];
      const double up = residual + v.up_offset(epsilon);
      const double low = residual + v.low_offset(epsilon);

      // 2. The size of the projected gradient, where it is positive: max(up_t, -low_t)
      const double violation = std::max(up, -low);

      // 3. Shrinking: a variable leaves if the gradient holds it firmly against its bound.
      if (violation > -last_violation) active[kept++] = t;
      if (!(violation > 0)) continue;
      largest = std::max(largest, violation);

      // 4. The Newton step d = violation / (K_tt + rho), clipped at the bound.
      const double d = violation / (diagonal_[t] + rho_);
      const double moved = up > 0 ? std::min(v.value + d, v.limit_above(epsilon))
                                  : std::max(v.value - d, v.limit_below(epsilon));

      // 5. w += (change of c_t) x_t
      samples_.add(v.row, moved - v.value, w_);
      excess_[v.group] += moved - v.value;
      v.value = moved;
    }
    active.resize(kept);
    // The method of multipliers: b += rho e
    for (int group = 0; group < max_groups; ++group) biases_[group] += rho_ * excess_[group];
    return largest;
  }

  const GramFactor<Scalar>& samples_;
  DualProblem& problem_;
  std::vector<double> w_;
  std::vector<double> diagonal_;  ///< K_tt
  double rho_ = 0;
  std::array<double, max_groups> excess_{};  ///< e
  std::array<double, max_groups> biases_{};  ///< b
};

}  // namespace kmlp::detail
