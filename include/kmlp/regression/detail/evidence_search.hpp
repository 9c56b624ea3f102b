#pragma once
#include <cmath>
#include <kmlp/detail/linalg/lbfgs.hpp>
#include <kmlp/detail/util/finite.hpp>
#include <kmlp/detail/util/heartbeat.hpp>
#include <kmlp/regression/detail/posterior.hpp>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace kmlp::detail {

/// A positive hyperparameter that is learned, as floor + exp(x).
struct Hyperparameter {
  double* value = nullptr;
  Index position = 0;  ///< In the gradient of the log likelihood.
  double floor = 0;
  std::string path{};      ///< Within the kernel, after a leading dot. Empty for the noise.
  bool is_open = false;    ///< Whether it was left to the data, so that its start means little.
  bool has_prior = false;  ///< See `EvidenceSearch::add_prior`.
};

/// Maximises a log likelihood over the logarithms x of some hyperparameters, by L-BFGS. It keeps
/// the best point of all its runs with its posterior, so an interruption at any moment loses
/// little.
template <class T>
class EvidenceSearch {
 public:
  using Vector = ColumnVector<T>;
  /// The posterior at the present values, if there is one.
  using Condition = FunctionRef<std::optional<Posterior<T>>()>;
  /// The derivatives of its log likelihood by those values.
  using Differentiate = FunctionRef<std::vector<T>(const Posterior<T>&)>;

  /// `first` is the posterior at the present values. The callbacks are borrowed.
  EvidenceSearch(const std::vector<Hyperparameter>& learned, Posterior<T> first,
                 Condition condition, Differentiate differentiate, const Heartbeat& check)
      : learned_(learned),
        condition_(condition),
        differentiate_(differentiate),
        check_(check),
        start_(Vector::Zero(std::ssize(learned) + 1)),
        best_posterior_(std::move(first)) {
    for (Index i = 0; i < size(); ++i) start_[i] = std::log(*learned[i].value - learned[i].floor);
    best_x_ = start_;
  }

  /// An x has one more element than there are hyperparameters: the centre of their prior.
  [[nodiscard]] const Vector& start() const { return start_; }
  [[nodiscard]] const Vector& best_x() const { return best_x_; }
  [[nodiscard]] const Posterior<T>& best_posterior() const { return best_posterior_; }
  /// Of the run that found the best point, with the iterations of all.
  [[nodiscard]] const FitReport& report() const { return report_; }

  void move_to(const Vector& x) const {
    for (Index i = 0; i < size(); ++i) *learned_[i].value = learned_[i].floor + std::exp(x[i]);
  }

  /// One run from `x`. It is given up after `patience` steps unless it has found the best point.
  void run(const Vector& x, double tolerance, Index max_iterations, Index patience) {
    constexpr T longest_step = 3;  // A step changes a hyperparameter at most 20-fold.
    const LbfgsOptions settings{.tolerance = tolerance,
                                .max_iterations = max_iterations,
                                .longest_step = longest_step,
                                .least_decrease = tolerance / 1000};
    const T earlier_best = best_value_;
    const Index earlier_iterations = report_.iterations;
    const auto observe = [&](const typename Lbfgs<T>::Result& now) -> std::optional<FitStatus> {
      // The number of steps is not known, so each counts as a thirtieth of what is left.
      report_.iterations = earlier_iterations + now.iterations;
      check_.report(report_.iterations, best_value_,
                    1 - std::pow(1 - 1.0 / 30, report_.iterations));
      check_();
      if (now.iterations < patience || best_value_ < earlier_best) return std::nullopt;
      return FitStatus::iteration_limit;
    };
    const FitStatus status =
        Lbfgs<T>::minimize([this](Point& point) { evaluate(point); }, x, settings, observe).status;
    if (best_value_ < earlier_best - tolerance || earlier_best == unknown) report_.status = status;
  }

 private:
  using Point = typename Lbfgs<T>::Point;
  static constexpr T unknown = huge<T>;

  [[nodiscard]] Index size() const { return std::ssize(learned_); }

  /// The negative log likelihood, with the prior. Where it stays infinite, the line search backs
  /// away.
  void evaluate(Point& point) {
    constexpr T longest_distance = 60;  // No hyperparameter changes by more than e^60, or 1e26.
    if ((point.x - start_).cwiseAbs().maxCoeff() > longest_distance) return;
    move_to(point.x);
    try {
      const std::optional<Posterior<T>> posterior = condition_();
      if (!posterior || !is_finite(posterior->log_likelihood())) return;
      Vector gradient = Vector::Zero(size() + 1);
      const T value = add_prior(point.x, gradient) - posterior->log_likelihood();
      if (value < best_value_) {
        best_posterior_ = *posterior;
        best_x_ = point.x;
        best_value_ = value;
      }
      // d/dx = exp(x) d/d(value)
      const std::vector<T> by_value = differentiate_(*posterior);
      for (Index i = 0; i < size(); ++i)
        gradient[i] -= std::exp(point.x[i]) * by_value[learned_[i].position];
      point.value = value;
      point.gradient = std::move(gradient);
    } catch (const NumericalError&) {  // The kernel has overflowed.
      return;
    }
  }

  /// A Cauchy prior on how far each length has moved from its start, about a centre m that is
  /// learned too. Its narrow peak ties together the lengths of which the data says little, and its
  /// heavy tails free those of which it says much. Returns the negative logarithm,
  ///
  ///     sum_i log(1 + u_i^2),   with u_i = (x_i - start_i - m) / width,
  ///
  /// and adds its derivatives to `gradient`.
  [[nodiscard]] T add_prior(const Vector& x, Vector& gradient) const {
    constexpr T width = 0.2;
    T sum = 0;
    for (Index i = 0; i < size(); ++i) {
      if (!learned_[i].has_prior) continue;
      const T u = (x[i] - start_[i] - x[size()]) / width;
      const T slope = 2 * u / (width * (1 + u * u));
      sum += std::log1p(u * u);
      gradient[i] += slope;
      gradient[size()] -= slope;
    }
    return sum;
  }

  const std::vector<Hyperparameter>& learned_;
  Condition condition_;
  Differentiate differentiate_;
  const Heartbeat& check_;
  Vector start_;
  Vector best_x_;
  T best_value_ = unknown;
  Posterior<T> best_posterior_;
  FitReport report_;
};

}  // namespace kmlp::detail
