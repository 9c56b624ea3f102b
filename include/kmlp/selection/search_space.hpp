#pragma once
#include <algorithm>
#include <cmath>
#include <kmlp/core/chain.hpp>
#include <kmlp/selection/search_types.hpp>
#include <string>
#include <vector>

/// Where a search looks.
namespace kmlp::detail {

inline constexpr double max_candidates = 1e6;

/// One parameter of a search: a list of values, or an interval.
struct Dimension {
  std::string path{};
  std::vector<double> values{};
  double low = 0;
  double high = 0;
  bool is_logarithmic = true;
  bool is_integer = false;

  /// The value at `share` of the way from `low` to `high`, or through the list.
  [[nodiscard]] double at(double share) const {
    if (!values.empty()) {
      return values[std::min(values.size() - 1,
                             static_cast<std::size_t>(share * static_cast<double>(values.size())))];
    }
    const double value =
        is_logarithmic ? low * std::pow(high / low, share) : low + (high - low) * share;
    return std::clamp(is_integer ? std::round(value) : value, low, high);
  }

  /// For an interval, the edge is its outer twentieth.
  [[nodiscard]] bool is_edge(double value) const {
    if (low == high) return false;
    return values.empty() ? value <= at(0.05) || value >= at(0.95) : value == low || value == high;
  }
};

using SearchSpace = std::vector<Dimension>;

[[nodiscard]] inline Dimension dimension_of(const Choices& choices,
                                            const std::vector<Parameter>& all) {
  const Parameter& parameter = find_parameter(all, choices.parameter);
  if (choices.values.empty()) throw InvalidParameter("the grid has no values for ", parameter.path);
  for (const double value : choices.values) require_finite(parameter.path, value);
  const auto [low, high] = std::minmax_element(choices.values.begin(), choices.values.end());
  return {parameter.path, choices.values, *low, *high, *low > 0, parameter.is_integer};
}

[[nodiscard]] inline Dimension dimension_of(const Range& range, const std::vector<Parameter>& all) {
  const Parameter& parameter = find_parameter(all, range.parameter);
  const bool is_logarithmic = range.spacing == Spacing::logarithmic;
  require_finite(concat("the low end of ", parameter.path), range.low);
  require_at_least(concat("the high end of ", parameter.path), range.high, range.low);
  if (is_logarithmic)
    require_positive(concat("the low end of the logarithmic range of ", parameter.path), range.low);
  return {parameter.path, {}, range.low, range.high, is_logarithmic, parameter.is_integer};
}

[[nodiscard]] inline SearchSpace given_space(const SearchOptions& options,
                                             const std::vector<Parameter>& all) {
  SearchSpace space;
  for (const Choices& choices : options.grid) space.push_back(dimension_of(choices, all));
  for (const Range& range : options.ranges) space.push_back(dimension_of(range, all));
  for (auto it = space.begin(); it != space.end(); ++it) {
    if (std::any_of(space.begin(), it,
                    [&](const Dimension& other) { return other.path == it->path; })) {
      throw InvalidParameter("the search names ", it->path, " twice");
    }
  }
  return space;
}

/// Powers of 4 around what the data suggests, for the parameters that most decide a model's score.
[[nodiscard]] inline SearchSpace default_space(const std::vector<Parameter>& all,
                                               const SearchScales& scales, Task task) {
  SearchSpace space;
  const auto add = [&](const std::string& path, double centre, int lowest, int highest) {
    if (std::none_of(all.begin(), all.end(), [&](const Parameter& p) { return p.path == path; }))
      return;
    Choices choices{path};
    for (int power = lowest; power <= highest; ++power)
      choices.values.push_back(std::ldexp(centre, 2 * power));
    space.push_back(dimension_of(choices, all));
  };
  for (const auto& [path, value] : scales.kernel) {
    if (path.ends_with(".gamma")) add(path, value, -2, 2);
    if (path.ends_with(".length")) add(path, value, -1, 1);
  }
  add("c", scales.target_deviation / scales.kernel_size, -1, task == Task::regression ? 3 : 4);
  add("epsilon", 0.1 * scales.target_deviation, -1, 1);
  add("nu", 0.15, -1, 1);
  add("lambda", scales.kernel_size, -6, 2);
  if (scales.learning_rate > 0) add("learning_rate", scales.learning_rate, -1, 1);
  if (scales.weight_decay > 0) add("weight_decay", scales.weight_decay, -1, 1);
  if (space.empty())
    throw InvalidParameter("none of the usual parameters is left to tune; give a grid or ranges");
  return space;
}

/// Every combination. The last dimension changes fastest.
[[nodiscard]] inline std::vector<Parameters> grid_points(const SearchSpace& space) {
  double count = 1;
  for (const Dimension& dimension : space) {
    if (dimension.values.empty())
      throw InvalidParameter("a grid search needs values for ", dimension.path, ", not a range");
    count *= static_cast<double>(dimension.values.size());
  }
  if (count > max_candidates)
    throw InvalidParameter("the grid has ", count, " points, above the limit of ", max_candidates);
  std::vector<Parameters> points(1);
  for (const Dimension& dimension : space) {
    std::vector<Parameters> longer;
    for (const Parameters& point : points) {
      for (const double value : dimension.values)
        longer.emplace_back(point)[dimension.path] = value;
    }
    points = std::move(longer);
  }
  return points;
}

/// `shares` has a number from 0 to 1 for each dimension.
[[nodiscard]] inline Parameters point_at(const SearchSpace& space,
                                         const std::vector<double>& shares) {
  Parameters point;
  for (std::size_t i = 0; i < space.size(); ++i) point[space[i].path] = space[i].at(shares[i]);
  return point;
}

}  // namespace kmlp::detail
