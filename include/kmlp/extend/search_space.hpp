#pragma once
#include <kmlp/core/parameters.hpp>
#include <kmlp/detail/util/finite.hpp>
#include <string>
#include <vector>

/// Where `tune` looks when it is given neither a grid nor ranges. Each model says so itself,
/// through
///
///     extend::SearchSpace search_space(const Samples&, const MatrixView<double>& targets,
///                                      const SampleWeights&) const;
///
/// Two optional constants of a model, each a `static constexpr std::string_view`, speed up a
/// search:
///
///     effort_parameter       names the option that successive halving shortens, such as "epochs"
///     warm_start_parameter   names the option along which each fit starts the next, such as "c"
namespace kmlp::extend {

/// The values to try for one parameter: centre * 4^p, for p from `lowest_power` to `highest_power`.
struct SearchAxis {
  std::string parameter{};  ///< The full path, such as "kernel.gamma".
  double centre = 1;        ///< The value at the power 0.
  int lowest_power = -1;    ///< The first power of 4.
  int highest_power = 1;    ///< The last one.
  bool is_refined = true;   ///< Whether half and twice the best value are then tried too.
  double upper_bound = detail::huge<double>;  ///< Refining stays below it.
};

/// The default grid of a model on some data.
struct SearchSpace {
  std::vector<SearchAxis> axes{};  ///< Those that name no parameter of the model are ignored.
  double full_effort = 0;          ///< What a fit would choose for an unset `effort_parameter`.
};

/// The axes for the widths among a kernel's parameters, which are those named `gamma` or `length`.
/// `suggested` has, by full path, the values that suit the data. A length enters a kernel squared,
/// and so needs half as many powers.
[[nodiscard]] inline std::vector<SearchAxis> kernel_axes(const Parameters& suggested) {
  std::vector<SearchAxis> axes;
  for (const auto& [path, value] : suggested) {
    if (path.ends_with(".gamma")) axes.push_back({path, value, -2, 2});
    if (path.ends_with(".length")) axes.push_back({path, value, -1, 1});
  }
  return axes;
}

/// The sizes in which the penalties of a kernel expansion are measured.
struct ProblemScale {
  double kernel_size = 1;       ///< The mean of |k(x, x)|.
  double target_deviation = 1;  ///< The standard deviation of the targets in regression, else 1.
};

/// The usual axis of a ridge penalty: 4^-6 to 4^2 times the mean of k(x, x).
[[nodiscard]] inline SearchAxis lambda_axis(const ProblemScale& scale) {
  return {
      .parameter = "lambda", .centre = scale.kernel_size, .lowest_power = -6, .highest_power = 2};
}

}  // namespace kmlp::extend
