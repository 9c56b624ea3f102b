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
    coordinates_.reserve(problem.variables.size());
    for (const Variable& v : problem.variables) {
      coordinates_.push_back({v, samples_[v.row], gram.diagonal(v.row)});
      if (v.value != 0) samples_.add(samples_[v.row], v.value, w_);
      excess_[v.group] += v.value;
      rho_ += gram.diagonal(v.row);
    }
    rho_ *= relative_penalty / static_cast<double>(coordinates_.size());
  }

  /// Ends well within the tolerance, when it has become slow, or when `goes_on()` says no.
  void run(double tolerance, FunctionRef<bool()> goes_on) {
    const Index count = std::ssize(coordinates_);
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
      if (all_active) break;
      active = first_indices(count);
    }
    for (Index t = 0; t < count; ++t) problem_.variables[t].value = coordinates_[t].variable.value;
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
  static constexpr std::size_t variable_lookahead = 12;
  static constexpr std::size_t sample_lookahead = 4;

  /// All that a step reads, apart from the sample's numbers, in one place in memory.
  struct Coordinate {
    Variable variable;
    Query<Scalar> x;
    double diagonal;  ///< K_tt
  };

  /// One step for each active variable. Returns the largest violation.
  double sweep(std::vector<Index>& active, double last_violation) {
    const double epsilon = problem_.epsilon;
    double largest = 0;
    std::size_t kept = 0;
    for (std::size_t k = 0; k < active.size(); ++k) {
      if (k + variable_lookahead < active.size()) {
        const Coordinate& later = coordinates_[active[k + variable_lookahead]];
        prefetch(&later.variable);
        prefetch(&later.diagonal);
      }
      if (k + sample_lookahead < active.size())
        samples_.prefetch_row(coordinates_[active[k + sample_lookahead]].x);
      const Index t = active[k];
      auto& [v, x, diagonal] = coordinates_[t];

      // 1. The negative gradient: F_t = y_t - w.x_t - b - rho e
      const double residual =
          v.target - samples_.dot(x, w_) - biases_[v.group] - rho_ * excess_[v.group];
      const double up = residual + v.up_offset(epsilon);
      const double low = residual + v.low_offset(epsilon);

      // 2. The size of the projected gradient, where it is positive: max(up_t, -low_t)
      const double violation = std::max(up, -low);

      // 3. Shrinking: a variable leaves if the gradient holds it firmly against its bound.
      if (violation > -last_violation) active[kept++] = t;
      if (!(violation > 0)) continue;
      largest = std::max(largest, violation);

      // 4. The Newton step d = violation / (K_tt + rho), clipped at the bound.
      const double d = violation / (diagonal + rho_);
      const double moved = up > 0 ? std::min(v.value + d, v.limit_above(epsilon))
                                  : std::max(v.value - d, v.limit_below(epsilon));

      // 5. w += (change of c_t) x_t
      samples_.add(x, moved - v.value, w_);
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
  std::vector<Coordinate> coordinates_;
  double rho_ = 0;
  std::array<double, max_groups> excess_{};  ///< e
  std::array<double, max_groups> biases_{};  ///< b
};

}  // namespace kmlp::detail
