#pragma once
#include <algorithm>
#include <kmlp/core/types.hpp>

/// What keeps one wild target or feature from ruining a network whose learning rates were chosen.
namespace kmlp::detail {

/// The largest squared size that counts as ordinary. It is never below what the first rows showed,
/// and it follows a stream whose values grow for good.
struct RunningLimit {
  /// The limit tends to so many times the mean square, which is six standard deviations. So it
  /// rises to meet large values only if more than one pattern in 36 has them.
  static constexpr double times_mean_square = 36;
  /// That mean is taken over about so many patterns.
  static constexpr double memory = 500;

  double least = 0;  ///< 0 means that there is no limit.
  double limit = least;

  /// Counts one more pattern. Returns 1 for an ordinary one, and else limit / square, so that the
  /// step is the shorter the wilder the pattern is.
  [[nodiscard]] double admit(double square) {
    if (least == 0) return 1;
    const double before = limit;
    const double goal = times_mean_square * std::min(square, before);
    limit = std::max(least, before + (goal - before) * (1 / memory));
    return square <= before ? 1 : before / square;
  }

  bool operator==(const RunningLimit&) const = default;

  static void fields(auto& self, auto&& visit) {
    visit("least", self.least);
    visit("limit", self.limit);
  }
};

/// A pattern's step in every weight and width is proportional to its error, and grows with its
/// sample. So each of the two has a limit.
struct StepBounds {
  RunningLimit error{};   ///< Of |t - y|^2.
  RunningLimit sample{};  ///< Of |x|^2.

  [[nodiscard]] bool is_active() const { return error.least > 0; }

  /// The factor on the learning rate for the pattern (x, t), to which the network answers y.
  template <class Scalar>
  [[nodiscard]] double factor_for(const Scalar* x, Index features, const Scalar* t, const Scalar* y,
                                  Index outputs) {
    if (!is_active()) return 1;
    Scalar squared_error = 0;
    for (Index i = 0; i < outputs; ++i) squared_error += (t[i] - y[i]) * (t[i] - y[i]);
    const Scalar squared_length = Eigen::Map<const ColumnVector<Scalar>>(x, features).squaredNorm();
    return error.admit(static_cast<double>(squared_error)) *
           sample.admit(static_cast<double>(squared_length));
  }

  bool operator==(const StepBounds&) const = default;

  static void fields(auto& self, auto&& visit) {
    visit("error", self.error);
    visit("sample", self.sample);
  }
};

}  // namespace kmlp::detail
