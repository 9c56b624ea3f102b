#pragma once
#include <algorithm>
#include <cmath>
#include <kmlp/detail/linalg/lbfgs.hpp>
#include <kmlp/detail/util/checks.hpp>
#include <kmlp/detail/util/finite.hpp>
#include <utility>

namespace kmlp::detail {

template <class T>
auto Lbfgs<T>::minimize(Function f, const Vector& start, const LbfgsOptions& options,
                        Observe observe) -> Result {
  Result result{evaluate(f, start)};
  Point& point = result.point;
  const auto finish = [&](FitStatus status) {
    result.status = status;
    return std::move(result);
  };
  if (is_huge(point.value)) return finish(FitStatus::precision_limit);

  History history;
  T decrease = huge<T>;
  while (true) {
    const Vector& g = point.gradient;
    if (const std::optional<FitStatus> stop = observe(result)) return finish(*stop);
    if (decrease < options.least_decrease || g.cwiseAbs().maxCoeff() <= options.tolerance)
      return finish(FitStatus::converged);
    if (result.iterations >= options.max_iterations) return finish(FitStatus::iteration_limit);

    // p = -H g. With no history, it is steepest descent, scaled to half of the longest step.
    const Vector p = history.empty() ? Vector(g * (-options.longest_step / 2 / g.norm()))
                                     : two_loop_recursion(history, g);
    // x_{k+1} = x_k + alpha p
    std::optional<Point> next = line_search(f, point, p, options.longest_step);
    if (!next) {
      if (history.empty()) return finish(FitStatus::precision_limit);
      history.clear();  // H may be at fault, so steepest descent gets a try.
      continue;
    }
    remember(history, {.s = next->x - point.x, .y = next->gradient - g});
    decrease = point.value - next->value;
    point = std::move(*next);
    ++result.iterations;
  }
}

template <class T>
auto Lbfgs<T>::minimize(Function f, const Vector& start, const LbfgsOptions& options) -> Result {
  return minimize(f, start, options, [](const Result&) { return std::optional<FitStatus>(); });
}

/// -H g, without forming H.
template <class T>
auto Lbfgs<T>::two_loop_recursion(const History& history, const Vector& g) -> Vector {
  Vector q = -g;
  std::vector<T> alpha(history.size());
  for (Index i = 0; i < std::ssize(history); ++i) {
    // alpha_i = s_i'q / s_i'y_i,  q -= alpha_i y_i
    const auto& [s, y] = history[i];
    alpha[i] = s.dot(q) / s.dot(y);
    q -= alpha[i] * y;
  }
  // H_0 = (s'y / y'y) I, from the newest step
  q *= history[0].s.dot(history[0].y) / history[0].y.squaredNorm();
  for (Index i = std::ssize(history) - 1; i >= 0; --i) {
    // beta = y_i'q / s_i'y_i,  q += (alpha_i - beta) s_i
    const auto& [s, y] = history[i];
    const T beta = y.dot(q) / s.dot(y);
    q += (alpha[i] - beta) * s;
  }
  return q;
}

/// Brackets a step length alpha that meets the weak Wolfe conditions:
///
///     f(x + alpha p) <= f(x) + c1 alpha g'p      sufficient decrease
///     g(x + alpha p)'p >= c2 g'p                 curvature
///
/// It settles for the first alone at the longest step, or when the trials run out. The result is
/// empty if no trial met that.
template <class T>
auto Lbfgs<T>::line_search(Function f, const Point& from, const Vector& p, T longest_step)
    -> std::optional<Point> {
  constexpr T c1 = 1e-4;  // These two are the customary values for quasi-Newton methods.
  constexpr T c2 = 0.9;
  constexpr int max_trials = 20;
  constexpr T expansion = 4;    // Alpha grows by this factor until a step is too long.
  constexpr T contraction = 3;  // Then each trial lies a third of the way into the bracket.

  const T slope = p.dot(from.gradient);
  if (!is_greater(-slope, 0)) return std::nullopt;
  const T largest_alpha = longest_step / p.cwiseAbs().maxCoeff();
  T too_short = 0;
  T too_long = huge<T>;
  T alpha = std::min<T>(1, largest_alpha);
  std::optional<Point> best;
  for (int trial = 0; trial < max_trials; ++trial) {
    Point point = evaluate(f, from.x + alpha * p);
    if (point.value < from.value && point.value <= from.value + c1 * alpha * slope) {
      best = std::move(point);
      if (p.dot(best->gradient) >= c2 * slope || alpha >= largest_alpha) break;
      too_short = alpha;
    } else {
      too_long = alpha;
    }
    alpha = is_huge(too_long) ? std::min(expansion * alpha, largest_alpha)
                              : too_short + (too_long - too_short) / contraction;
  }
  return best;
}

template <class T>
void Lbfgs<T>::remember(History& history, Correction correction) {
  // Evaluating f costs far more than the recursion here, so the memory is long.
  constexpr std::size_t memory = 30;
  // H stays positive definite only if s'y > 0, and by more than rounding.
  constexpr T least_cosine = 1e-10;
  const auto& [s, y] = correction;
  if (!is_greater(s.dot(y), least_cosine * s.norm() * y.norm())) return;
  if (history.size() == memory) history.pop_back();
  history.insert(history.begin(), std::move(correction));
}

/// The value is infinite unless it and the whole gradient are finite.
template <class T>
auto Lbfgs<T>::evaluate(Function f, Vector x) -> Point {
  Point point{std::move(x)};
  f(point);
  if (is_huge(point.value) || !all_finite(point.gradient)) point.value = huge<T>;
  return point;
}

}  // namespace kmlp::detail
