#pragma once
#include <algorithm>
#include <cmath>
#include <deque>
#include <functional>
#include <kmlp/core/control.hpp>
#include <kmlp/core/types.hpp>
#include <limits>
#include <optional>
#include <utility>

namespace kmlp::detail {

/// A point of a function. The value is infinite, or NaN, where the function is not defined.
struct Probe {
  ColumnVector<double> x;
  double value = std::numeric_limits<double>::infinity();
  ColumnVector<double> gradient{};
};

struct MinimizeOptions {
  double tolerance = 1e-5;  ///< On the largest element of the gradient.
  Index max_iterations = 200;
  double longest_step = 1;  ///< In any one element.
  double least_gain = 0;    ///< A step that gains less also counts as convergence.
};

struct Minimum {
  Probe point;
  FitStatus status = FitStatus::iteration_limit;
  Index iterations = 0;
};

/// L-BFGS (Liu and Nocedal, 1989), with a line search by bisection for the weak Wolfe conditions.
class Minimizer {
 public:
  using Vector = ColumnVector<double>;
  /// Fills in the value and the gradient.
  using Function = std::function<void(Probe&)>;
  /// Told of each step. It may give a reason to stop.
  using Watcher = std::function<std::optional<FitStatus>(const Minimum&)>;

  Minimizer(Function function, const MinimizeOptions& options)
      : function_(std::move(function)), options_(options) {}

  [[nodiscard]] Minimum run(const Vector& start, const Watcher& watch = {}) {
    history_.clear();
    Minimum result{at(start)};
    double gain = options_.least_gain;
    while (std::isfinite(result.point.value)) {
      const bool is_flat = gain < options_.least_gain ||
                           result.point.gradient.cwiseAbs().maxCoeff() <= options_.tolerance;
      const auto interruption = watch ? watch(result) : std::nullopt;
      if (interruption || is_flat) {
        result.status = interruption.value_or(FitStatus::converged);
        return result;
      }
      if (result.iterations >= options_.max_iterations) return result;
      const double before = result.point.value;
      if (step(result.point)) {
        ++result.iterations;
      } else if (!history_.empty()) {  // once more, straight downhill
        history_.clear();
        continue;
      } else {
        break;
      }
      gain = before - result.point.value;
    }
    result.status = FitStatus::precision_limit;
    return result;
  }

 private:
  struct Change {
    Vector x;
    Vector gradient;
  };

  [[nodiscard]] Probe at(Vector x) const {
    Probe probe{std::move(x)};
    function_(probe);
    if (!std::isfinite(probe.value) || !probe.gradient.allFinite())
      probe.value = std::numeric_limits<double>::infinity();
    return probe;
  }

  /// The two-loop recursion.
  [[nodiscard]] Vector direction(const Vector& gradient) const {
    if (history_.empty()) return gradient * (-options_.longest_step / 2 / gradient.norm());
    Vector d = -gradient;
    std::vector<double> shares;
    for (const Change& change : history_) {
      shares.push_back(change.x.dot(d) / change.x.dot(change.gradient));
      d -= shares.back() * change.gradient;
    }
    d *= history_[0].x.dot(history_[0].gradient) / history_[0].gradient.squaredNorm();
    for (std::size_t i = history_.size(); i-- > 0;) {
      const Change& change = history_[i];
      d += (shares[i] - change.gradient.dot(d) / change.x.dot(change.gradient)) * change.x;
    }
    return d;
  }

  /// False if no point along the direction is lower.
  bool step(Probe& point) {
    const Vector d = direction(point.gradient);
    const double slope = d.dot(point.gradient);
    const double longest = options_.longest_step / d.cwiseAbs().maxCoeff();
    std::optional<Probe> best;
    double low = 0;
    double high = std::numeric_limits<double>::infinity();
    double length = std::min(1.0, longest);
    for (int trial = 0; trial < 20 && slope < 0; ++trial) {
      Probe probe = at(point.x + length * d);
      if (probe.value < point.value && probe.value <= point.value + 1e-4 * length * slope) {
        best = std::move(probe);
        low = length;
        if (d.dot(best->gradient) >= 0.9 * slope || length >= longest) break;
      } else {
        high = length;
      }
      length = std::isinf(high) ? std::min(4 * length, longest) : low + (high - low) / 3;
    }
    if (!best) return false;
    Change change{best->x - point.x, best->gradient - point.gradient};
    if (change.x.dot(change.gradient) > 1e-10 * change.x.norm() * change.gradient.norm())
      history_.push_front(std::move(change));
    if (history_.size() > 30) history_.pop_back();
    point = std::move(*best);
    return true;
  }

  Function function_;
  MinimizeOptions options_;
  std::deque<Change> history_;  ///< The newest first.
};

}  // namespace kmlp::detail
