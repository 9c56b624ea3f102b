#pragma once
#include <algorithm>
#include <array>
#include <functional>
#include <kmlp/core/random.hpp>
#include <kmlp/gram/source.hpp>
#include <kmlp/svm/problem.hpp>
#include <vector>

namespace kmlp::detail {

/// Brings a `DualProblem` with K = F F' near its optimum by dual coordinate descent (Hsieh et al.,
/// 2008), whose steps cost one row of F each. The sums of the groups are held only by an augmented
/// Lagrangian, so the result is a start for the exact solver and no more.
template <class Scalar>
class LinearDescent {
 public:
  LinearDescent(const GramSource<Scalar>& gram, DualProblem& problem)
      : factor_(*gram.factor()), problem_(problem), w_(factor_.origin()) {
    for (int group = 0; group < max_groups; ++group) excess_[group] = -problem.sums[group];
    for (const Variable& v : problem.variables) {
      if (v.value != 0) factor_.add(v.row, v.value, w_);
      excess_[v.group] += v.value;
      stiffness_ += diagonal_.emplace_back(gram.diagonal(v.row));
    }
    stiffness_ *= 0.1 / static_cast<double>(diagonal_.size());
  }

  /// Ends at the tolerance, when it has become slow, or when `goes_on()` says no.
  void run(double tolerance, const std::function<bool()>& goes_on) {
    std::vector<Index> active = first_indices(std::ssize(diagonal_));
    double worst = unbounded;
    double mark = unbounded;
    double work = 0;  // in passes over all variables, since `worst` last halved
    Random random;
    while (stiffness_ > 0 && work < 20 && goes_on()) {
      const bool is_whole = active.size() == diagonal_.size();
      work += std::max(0.02,
                       static_cast<double>(active.size()) / static_cast<double>(diagonal_.size()));
      random.shuffle(active);
      worst = sweep(active, worst);
      if (worst < mark / 2) mark = worst, work = 0;
      if (worst > tolerance / 4) continue;
      if (is_whole) return;
      active = first_indices(std::ssize(diagonal_));
    }
  }

 private:
  /// Returns the largest violation. Variables further than `margin` from one leave `active`.
  double sweep(std::vector<Index>& active, double margin) {
    const double epsilon = problem_.epsilon;
    double worst = 0;
    std::size_t kept = 0;
    for (std::size_t k = 0; k < active.size(); ++k) {
      if (k + 4 < active.size()) prefetch(&problem_.variables[active[k + 4]]);
      if (k + 2 < active.size()) factor_.prefetch_row(problem_.variables[active[k + 2]].row);
      const Index i = active[k];
      Variable& v = problem_.variables[i];
      const double residual =
          v.target - factor_.dot(v.row, w_) - levels_[v.group] - stiffness_ * excess_[v.group];
      const double gain = residual + v.rise(epsilon);
      const double loss = residual + v.fall(epsilon);
      const double violation = std::max(gain, -loss);
      if (violation > -margin) active[kept++] = i;
      if (!(violation > 0)) continue;
      worst = std::max(worst, violation);
      const double step = violation / (diagonal_[i] + stiffness_);
      const double moved = gain > 0 ? std::min(v.value + step, v.ceiling(epsilon))
                                    : std::max(v.value - step, v.floor(epsilon));
      factor_.add(v.row, moved - v.value, w_);
      excess_[v.group] += moved - v.value;
      v.value = moved;
    }
    active.resize(kept);
    for (int group = 0; group < max_groups; ++group) levels_[group] += stiffness_ * excess_[group];
    return worst;
  }

  const GramFactor<Scalar>& factor_;
  DualProblem& problem_;
  std::vector<double> w_;  ///< F'c
  std::vector<double> diagonal_;
  double stiffness_ = 0;                     ///< Of the penalty on `excess_`.
  std::array<double, max_groups> excess_{};  ///< Of each group's sum.
  std::array<double, max_groups> levels_{};  ///< The multipliers: with one group, the intercept.
};

}  // namespace kmlp::detail
